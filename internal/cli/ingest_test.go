package cli

import (
	"bytes"
	"image"
	"image/png"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestIngestCommand(t *testing.T) {
	dir := t.TempDir()
	var picture bytes.Buffer
	_ = png.Encode(&picture, image.NewGray(image.Rect(0, 0, 20, 20)))
	rows := "frage;antwort;bild\nFind \x1b[31mx.;1/2;a.png\nFind y.;3;gone.png\n"
	for name, data := range map[string][]byte{"a.png": picture.Bytes(), "exam.csv": []byte(rows)} {
		if err := os.WriteFile(filepath.Join(dir, name), data, 0o666); err != nil {
			t.Fatal(err)
		}
	}
	const mapped = "--map question=frage answer=antwort"
	for _, step := range []struct {
		args string
		code int
		want string
	}{
		{"", exitError, "--map question=FIELD from antwort, bild, frage"},
		{"--map frage", exitUsage, "ROLE=FIELD"},
		{mapped + " --dedup all", exitUsage, "pixels or text"},
		{"--map question=frage answer=bild image=antwort", exitError, "--images"},
		{mapped + " --dry-run", 0, "Q: Find x.\n    A: 1/2"},
		{mapped, 0, "exam.csv row 3: no picture: gone.png not found\n\n1 added"},
		{mapped, 0, "0 added (0 new pictures), 1 duplicate, 1 skipped"},
	} {
		var out bytes.Buffer
		args := append([]string{"ingest", "--input", filepath.Join(dir, "exam.csv"), "--seed-dir", filepath.Join(dir, "seeds")}, strings.Fields(step.args)...)
		if code := Main(args, Streams{Out: &out, Err: &out}, nil); code != step.code || !strings.Contains(out.String(), step.want) {
			t.Errorf("%s: exit %d\n%s", step.args, code, &out)
		}
	}
}
