package corpus

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"sync"
	"testing"
)

func corpusOf(t *testing.T, text string) string {
	t.Helper()
	dir := t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, SeedFile), []byte(text), 0o666); err != nil {
		t.Fatal(err)
	}
	return dir
}

func TestLoadGroupsSeedsByPicture(t *testing.T) {
	dir := corpusOf(t, "\ufeff"+`[{"id":7,"image":"images\\b.png","question":"q","answer":1e3,"category":"Area","extra":{}},
		{"id":"x","image":"a.png","category":"angle"}, {"image":"./b.png","answer":null,"category":"area"}]`)
	got, err := Load(dir, Filter{Category: "AREA"})
	want := []Entry{{"b", "b.png", []Seed{
		{ID: "7", Image: `images\b.png`, Question: "q", Answer: "1e3", Category: "Area"},
		{ID: "b-2", Image: "./b.png", Category: "area"},
	}}}
	if err != nil || !reflect.DeepEqual(got, want) {
		t.Fatalf("got %+v, %v", got, err)
	}
}

func TestLoadNamesTheCause(t *testing.T) {
	for text, want := range map[string]string{
		"[\n{\"image\":\"a.png\"},\n{\"image\" 1}]": "line 3",
		"[\n{\"image\":\"a.png\"}":                  "line 2",
		"[{\"image\":\"a.png\"}]\n[]":               "line 2",
		"[\n{\"image\":\"caf\xe9.png\"}]":           "line 2: not UTF-8",
		`{"a":1}`:                                   "mmforge ingest",
		`[]`:                                        "mmforge init",
		`[3]`:                                       "seed 1: not a JSON object",
		`[{"question":"q"}]`:                        `no "image"`,
		`[{"image":"a.png"},{"image":"A.jpg"}]`:     `"a.png" and "A.jpg"`,
		`[{"image":"images/../../a.png"}]`:          "outside images/",
		`[{"image":"/a.png"}]`:                      "outside images/",
		`[{"image":".a.png"}]`:                      "cannot name a folder",
		`[{"image":"a.png","source":"mine"}]`:       `--source from ["mine"]`,
	} {
		if _, err := Load(corpusOf(t, text), Filter{Source: "other"}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", text, err, want)
		}
	}
	if _, err := Load(t.TempDir(), Filter{}); err == nil || !strings.Contains(err.Error(), "mmforge init") {
		t.Errorf("no corpus: %v", err)
	}
}

func TestWritersAtOnceKeepEverySeed(t *testing.T) {
	const old = `[ {"id":1, "image":"a.png", "mine":[1.0]}`
	dir := corpusOf(t, old+" ]")
	var group sync.WaitGroup
	for i := range 6 {
		group.Go(func() {
			name := fmt.Sprint(i%3, ".png")
			if _, err := Add(t.Context(), dir, []Seed{{ID: name, Image: name}}, map[string][]byte{name: {1}}); err != nil {
				t.Error(err)
			}
		})
	}
	group.Wait()
	if _, err := Add(t.Context(), dir, []Seed{{ID: "new", Image: "0.png"}}, map[string][]byte{"0.png": {2}}); !errors.Is(err, ErrNameTaken) {
		t.Errorf("replacing a picture: %v", err)
	}
	entries, err := Load(dir, Filter{})
	text, _ := os.ReadFile(filepath.Join(dir, SeedFile))
	if err != nil || len(entries) != 4 || !strings.HasPrefix(string(text), old) || strings.Count(string(text), `"id"`) != 4 {
		t.Fatalf("%v\n%s", err, text)
	}
}
