package corpus

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"mmforge/internal/disk"
)

// A Filter keeps the seeds of one category or source, in any letter case. An empty field keeps all.
type Filter struct{ Category, Source string }

func (f Filter) keeps(s Seed) bool {
	same := func(want, have string) bool { return want == "" || strings.EqualFold(want, strings.TrimSpace(have)) }
	return same(f.Category, s.Category) && same(f.Source, s.Source)
}

const howToFill = "run `mmforge init` for the starter corpus, or `mmforge ingest --input FILE` for your own data"

// Load returns the corpus's pictures in file order, each with the seeds that pass the filter.
// A seed without an id gets one from its picture. A missing picture file is not an error.
func Load(dir string, f Filter) ([]Entry, error) {
	type picture struct {
		image        string
		entry, seeds int // entry is -1 until a seed passes the filter
	}
	var entries []Entry
	pictures := map[string]picture{}
	categories, sources := map[string]bool{}, map[string]bool{}
	_, err := scan(dir, func(seed Seed, e Entry) error {
		key := strings.ToLower(e.ImageID)
		p, known := pictures[key]
		if !known {
			p = picture{image: e.Image, entry: -1}
		} else if p.image != e.Image && !sameBytes(e.Path(dir), Entry{Image: p.image}.Path(dir)) {
			return fmt.Errorf("the pictures %q and %q would share the id %q: rename one of them", p.image, e.Image, e.ImageID)
		}
		p.seeds++
		categories[seed.Category], sources[seed.Source] = true, true
		if f.keeps(seed) {
			if p.entry < 0 {
				p.entry = len(entries)
				entries = append(entries, e)
			}
			if seed.ID == "" {
				seed.ID = fmt.Sprintf("%s-%d", e.ImageID, p.seeds)
			}
			entries[p.entry].Seeds = append(entries[p.entry].Seeds, seed)
		}
		pictures[key] = p
		return nil
	})
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil, fmt.Errorf("no corpus in %s (%s is missing): %s", dir, SeedFile, howToFill)
	case err != nil:
		return nil, err
	case len(pictures) == 0:
		return nil, fmt.Errorf("the corpus in %s has no seeds: %s", dir, howToFill)
	case len(entries) == 0:
		return nil, fmt.Errorf("no seed in %s matches the filter: choose --category from %s and --source from %s",
			dir, listed(categories), listed(sources))
	}
	return entries, nil
}

// Each streams the seeds with their pictures in file order. A corpus that does not exist yet has none.
func Each(dir string, visit func(Seed, Entry) error) error {
	if !disk.Exists(filepath.Join(dir, SeedFile)) {
		return nil
	}
	_, err := scan(dir, visit)
	return err
}

func sameBytes(a, b string) bool {
	x, errX := os.ReadFile(a)
	y, errY := os.ReadFile(b)
	return errX == nil && errY == nil && bytes.Equal(x, y)
}

func listed(set map[string]bool) string {
	const most = 20
	delete(set, "")
	names := slices.Sorted(maps.Keys(set))
	if len(names) > most {
		return fmt.Sprintf("%q and %d more", names[:most], len(names)-most)
	}
	return fmt.Sprintf("%q", names)
}

// Text reads UTF-8, or UTF-16 after its byte order mark. Other bytes fail with encoding.ErrInvalidUTF8.
func Text(r io.Reader) io.Reader {
	return transform.NewReader(r, unicode.BOMOverride(encoding.UTF8Validator))
}

// scan returns the offset in the text after the last seed, or 0 if there is none.
func scan(dir string, visit func(Seed, Entry) error) (end int64, err error) {
	name := filepath.Join(dir, SeedFile)
	file, err := os.Open(name)
	if err != nil {
		return 0, err
	}
	defer file.Close()
	dec := json.NewDecoder(Text(file))
	if first, err := dec.Token(); errors.Is(err, io.EOF) {
		return 0, nil
	} else if err != nil {
		return 0, parseError(name, err)
	} else if first != json.Delim('[') {
		return 0, fmt.Errorf("%s is not a JSON list of seeds: move it away and convert it with `mmforge ingest --input FILE`", name)
	}
	for n := 1; dec.More(); n++ {
		var seed Seed
		if err := dec.Decode(&seed); errors.As(err, new(*json.UnmarshalTypeError)) {
			return 0, fmt.Errorf("%s, seed %d: not a JSON object: give it id, image, question and answer", name, n)
		} else if err != nil {
			return 0, parseError(name, err)
		}
		end = dec.InputOffset()
		entry, err := Locate(seed.Image)
		if err == nil {
			err = visit(seed, entry)
		}
		if err != nil {
			return 0, fmt.Errorf("%s, seed %d: %w", name, n, err)
		}
	}
	if _, err := dec.Token(); err != nil {
		return 0, parseError(name, err)
	}
	if _, err := dec.Token(); !errors.Is(err, io.EOF) {
		return 0, parseError(name, err)
	}
	return end, nil
}

// parseError reads the file again, because a streaming decoder does not know its line.
func parseError(name string, cause error) error {
	file, err := os.Open(name)
	if err != nil {
		return err
	}
	defer file.Close()
	text, err := io.ReadAll(Text(file))
	var syntax *json.SyntaxError
	switch {
	case errors.Is(err, encoding.ErrInvalidUTF8):
		return fmt.Errorf("%s, line %d: not UTF-8: save the file as UTF-8", name, 1+bytes.Count(text, []byte("\n")))
	case err == nil && errors.As(json.Unmarshal(text, new(any)), &syntax):
		line := 1 + bytes.Count(text[:max(syntax.Offset-1, 0)], []byte("\n"))
		return fmt.Errorf("%s, line %d: %w: fix the JSON there", name, line, syntax)
	}
	return fmt.Errorf("cannot read %s: %w", name, cause)
}
