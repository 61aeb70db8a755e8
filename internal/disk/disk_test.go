package disk

import (
	"bytes"
	"os"
	"path/filepath"
	"testing"
)

func TestReplaceLeavesLinksAloneAndNoDraft(t *testing.T) {
	dir := t.TempDir()
	path, link := filepath.Join(dir, "a"), filepath.Join(dir, "b")
	for _, err := range []error{Replace(path, []byte("old")), LinkOrCopy(path, link), Replace(path, []byte("new"))} {
		if err != nil {
			t.Fatal(err)
		}
	}
	replaced, _ := Read(path)
	linked, _ := Read(link)
	if entries, _ := os.ReadDir(dir); string(replaced) != "new" || string(linked) != "old" || len(entries) != 2 {
		t.Errorf("got %q, %q and %v", replaced, linked, entries)
	}
}

func TestAFailedReplaceChangesNothing(t *testing.T) {
	dir := t.TempDir()
	kept := filepath.Join(dir, "folder", "kept")
	if err := os.MkdirAll(kept, 0o755); err != nil {
		t.Fatal(err)
	}
	err := Replace(filepath.Dir(kept), []byte("new"))
	if entries, _ := os.ReadDir(dir); err == nil || len(entries) != 1 || !Exists(kept) {
		t.Errorf("got %v and %v", err, entries)
	}
}

func TestWriteNewNeverOverwrites(t *testing.T) {
	path := filepath.Join(t.TempDir(), "a")
	first, second := WriteNew(path, []byte("one")), WriteNew(path, []byte("two"))
	if data, _ := Read(path); first != nil || !os.IsExist(second) || string(data) != "one" {
		t.Errorf("got %v, %v and %q", first, second, data)
	}
}

func TestWhatWasReadOutlivesTheNextRead(t *testing.T) {
	dir := t.TempDir()
	var wanted, got [][]byte
	for i, size := range []int{0, 10, 60 << 10, 64<<10 - 1, 64 << 10, 200 << 10, 64 << 10} {
		path, content := filepath.Join(dir, "file"), bytes.Repeat([]byte{byte(i)}, size)
		if err := os.WriteFile(path, content, 0o644); err != nil {
			t.Fatal(err)
		}
		data, err := Read(path)
		if err != nil {
			t.Fatal(err)
		}
		wanted, got = append(wanted, content), append(got, data)
	}
	for i := range wanted {
		if !bytes.Equal(got[i], wanted[i]) {
			t.Errorf("the file of %d bytes has changed", len(wanted[i]))
		}
	}
}
