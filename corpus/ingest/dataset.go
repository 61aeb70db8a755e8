package ingest

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

const formats = "JSON, JSON Lines, CSV, TSV, Parquet or xlsx"

// A record is one row as its container holds it.
type record struct {
	fields   object
	place    Place
	file     string // absolute
	key      string // its name in an object keyed by id
	alone    bool   // it is all that its file holds
	skip     *Skip
	shape    string // its field names
	bytes    int
	progress float64
}

// A container sends the records of one file, with their row and their progress through it.
type container func(f *dataFile, send func(record) error) error

func containerFor(name string) container {
	name = strings.ToLower(name)
	switch filepath.Ext(name) {
	case ".parquet", ".pq":
		return readParquet
	case ".xlsx", ".xlsm":
		return readWorkbook
	}
	switch filepath.Ext(strings.TrimSuffix(name, ".gz")) {
	case ".json":
		return readJSON
	case ".jsonl", ".ndjson":
		return readJSONLines
	case ".csv", ".tsv", ".tab":
		return readDelimited
	}
	return nil
}

type dataset struct {
	Input
	root        string // absolute
	name        string
	isFolder    bool
	pictures    *finder
	layout      Layout
	mappings    map[string]*mapping    // by shape
	styles      map[string]answerStyle // by answerPlace
	mapped      map[role]bool
	strayFields object // of the first file that was ignored
}

func openDataset(in Input) (*dataset, error) {
	info, err := os.Stat(in.Path)
	if err != nil {
		return nil, fmt.Errorf("cannot read %s (%w): give a local file or folder", in.Path, errors.Unwrap(err))
	}
	d := &dataset{Input: in, isFolder: info.IsDir(), mappings: map[string]*mapping{}, styles: map[string]answerStyle{}, mapped: map[role]bool{}}
	if d.root, err = filepath.Abs(in.Path); err != nil {
		return nil, err
	}
	d.name = datasetName(d.root, d.isFolder)
	folder := d.root
	if !d.isFolder {
		folder = filepath.Dir(d.root)
	}
	d.pictures, err = newFinder(folder, in)
	return d, err
}

// datasetName is the last part of the path that says more than "data" or "test".
func datasetName(path string, isFolder bool) string {
	generic := strings.Fields(`data dataset datasets train test testmini val valid validation dev metadata qa of all
		questions problems annotations raw default main`)
	name := filepath.Base(path)
	if !isFolder {
		name = stem(strings.TrimSuffix(name, ".gz"))
	}
	for candidate, up := name, 0; up < 3; up++ {
		if slices.ContainsFunc(words(candidate), func(w string) bool { return !isNumber(w) && !slices.Contains(generic, w) }) {
			return candidate
		}
		path = filepath.Dir(path)
		candidate = filepath.Base(path)
	}
	return name
}

func stem(path string) string { return strings.TrimSuffix(filepath.Base(path), filepath.Ext(path)) }

func (d *dataset) records(ctx context.Context, send func(record) error) error {
	if !d.isFolder {
		d.layout.Files = 1
		return d.readFile(d.root, filepath.Base(d.root), send)
	}
	files, err := d.dataFiles(ctx)
	if err != nil {
		return err
	}
	for i, name := range files {
		err := d.readFolderFile(name, func(rec record) error {
			rec.progress = (float64(i) + rec.progress) / float64(len(files))
			return send(rec)
		})
		if err != nil {
			return err
		}
		if err := ctx.Err(); err != nil {
			return err
		}
	}
	return nil
}

func (d *dataset) dataFiles(ctx context.Context) (files []string, err error) {
	ignored, _ := os.Stat(d.Ignore)
	err = fs.WalkDir(os.DirFS(d.root), ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return fmt.Errorf("cannot list %s: %w", d.Path, err)
		case name == ".":
		case entry.IsDir():
			if info, err := entry.Info(); hidden(entry.Name()) || err == nil && os.SameFile(info, ignored) {
				return fs.SkipDir
			}
		case !hidden(entry.Name()) && containerFor(name) != nil:
			files = append(files, name)
		}
		return ctx.Err()
	})
	return files, err
}

func hidden(name string) bool {
	return strings.HasPrefix(name, ".") || strings.HasPrefix(name, "~$") || name == "__MACOSX"
}

var errNoQuestions = errors.New("no questions")

// readFolderFile ignores a file whose first records hold no question, such as annotations.
// A file that fails before its first question is one unreadable row; a later failure ends the reading.
func (d *dataset) readFolderFile(name string, send func(record) error) error {
	const patience = 20
	var held []record
	started := false
	path := filepath.Join(d.root, filepath.FromSlash(name))
	err := d.pictures.permits(path)
	if err == nil {
		err = d.readFile(path, name, func(rec record) error {
			held = append(held, rec)
			if started = started || d.holdsQuestion(rec.fields); !started {
				if len(held) < patience {
					return nil
				}
				return errNoQuestions
			}
			for _, rec := range held {
				if err := send(rec); err != nil {
					return err
				}
			}
			held = held[:0]
			return nil
		})
	}
	switch {
	case started:
		d.layout.Files++
		return err
	case err != nil && !errors.Is(err, errNoQuestions):
		return send(record{place: Place{File: name}, skip: skipf(Unreadable, "%s", strings.TrimPrefix(err.Error(), name+": "))})
	case len(held) > 0 && d.strayFields == nil:
		d.strayFields = held[0].fields
	}
	d.layout.Ignored = append(d.layout.Ignored, name)
	return nil
}

func (d *dataset) readFile(path, name string, send func(record) error) error {
	read := containerFor(path)
	if read == nil && strings.EqualFold(filepath.Ext(path), ".txt") { // Excel's "Unicode text"
		read = readDelimited
	}
	if read == nil {
		return fmt.Errorf("cannot read a file of the kind %q: save it as %s", filepath.Ext(path), formats)
	}
	info, err := os.Stat(path)
	if err != nil {
		return err
	}
	if !info.Mode().IsRegular() {
		return fmt.Errorf("%s is not a regular file", name)
	}
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	var stopped error
	err = read(&dataFile{File: file, Input: d.Input, size: info.Size()}, func(rec record) error {
		rec.file, rec.place.File = path, name+rec.place.File
		for part := range d.expand(rec) {
			if stopped = send(part); stopped != nil {
				return stopped
			}
		}
		return nil
	})
	if stopped != nil || err == nil {
		return stopped
	}
	return fmt.Errorf("%s: %w", name, err)
}
