package tui

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestExportFromTheApp(t *testing.T) {
	t.Chdir(t.TempDir())
	synthesize(t, "run", 4)
	d := drive(t, Options{Dir: "run"}, 80, 24)
	d.until(func() bool { return d.run.problems.shown != nil })
	for _, step := range [][2]string{
		{"E right", "Hugging Face"},
		{"down right enter", "nothing to export"}, // nobody has accepted a problem
		{"left enter", "as imagefolder"},
	} {
		d.press(step[0])
		d.until(func() bool { return strings.Contains(d.text(), step[1]) })
	}
	d.press("enter")
	rows, err := os.ReadFile(filepath.Join("exports", "run-imagefolder", "train", "metadata.jsonl"))
	if err != nil || !strings.Contains(string(rows), `"file_name"`) || len(d.dialogs) > 0 {
		t.Errorf("%v, %d dialogs, rows %s", err, len(d.dialogs), rows)
	}
}

func TestATildeInAFormIsTheHomeFolder(t *testing.T) {
	home := t.TempDir()
	t.Setenv("HOME", home)
	t.Setenv("USERPROFILE", home)
	t.Chdir(t.TempDir())
	synthesize(t, "run", 4)
	d := drive(t, Options{Dir: "run"}, 80, 24)
	d.until(func() bool { return d.run.problems.shown != nil })
	d.press("E up ~ / s e t enter")
	d.until(func() bool { return strings.Contains(d.text(), "Exported") })
	_, err := os.Stat(filepath.Join(home, "set"))
	must(t, err)
}
