package cli

import (
	"encoding/json"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"mmforge/corpus"
	"mmforge/runstore"
)

// expectStatus holds every field that the stored status has; a later release may add others.
func expectStatus(t *testing.T, run, when string) {
	t.Helper()
	var got, want map[string]any
	stored, _ := os.ReadFile(run + ".status.json")
	if json.Unmarshal(stored, &want) != nil || json.Unmarshal([]byte(succeed(t, "status", "--run-dir", run, "--json")), &got) != nil {
		t.Fatal("a status does not parse")
	}
	for field := range want {
		if !reflect.DeepEqual(got[field], want[field]) {
			t.Errorf("%s %s: %s is %v, and was %v", run, when, field, got[field], want[field])
		}
	}
}

func TestFormatVersion1OpensWhole(t *testing.T) {
	dir := t.TempDir()
	if err := os.CopyFS(dir, os.DirFS("testdata/format1")); err != nil {
		t.Fatal(err)
	}
	t.Chdir(dir)
	if entries, err := corpus.Load("corpus", corpus.Filter{}); err != nil || len(entries) != 3 || entries[0].Seeds[0].Program == "" {
		t.Errorf("the corpus has %+v: %v", entries, err)
	}
	for run, c := range map[string]struct {
		command, folder string
		rows            int
	}{"run": {"run", "3_difficulty", 2}, "evolved": {"evolve", "4_evolve/*_r1-*", 5}} {
		expectStatus(t, run, "as stored")
		succeed(t, "export", "--run-dir", run, "--format", "jsonl", "--test-share", "0", "--out", "from-"+run)
		if rows, _ := os.ReadFile("from-" + run + "/train.jsonl"); strings.Count(string(rows), "\n") != c.rows {
			t.Errorf("%s exports %s", run, rows)
		}
		folders, _ := filepath.Glob(filepath.Join(run, c.folder))
		if err := os.RemoveAll(folders[0]); err != nil {
			t.Fatal(err)
		}
		succeed(t, c.command, "--run-dir", run)
		expectStatus(t, run, "rebuilt from its journal")
	}

	run, err := runstore.Open("run")
	if err != nil {
		t.Fatal(err)
	}
	defer run.Close()
	if undone, err := run.Undo(); err != nil || undone.Note != "a test of the format" {
		t.Errorf("undid %+v: %v", undone, err)
	}
	if err := run.GoBack("trapezoid-1", 1); err != nil {
		t.Error(err)
	}
}
