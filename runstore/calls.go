package runstore

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"slices"
	"strings"
	"sync"

	"github.com/goccy/go-json"

	"mmforge/internal/disk"
)

// A Cursor is how far each journal has been read.
type Cursor map[string]int64

// journals visits each journal's new lines.
func (r *Run) journals(cursor Cursor, visit func(journal string, line []byte, at int64) error) error {
	entries, err := os.ReadDir(r.Path(journalDir))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	found := 0
	for _, entry := range entries {
		name, ok := strings.CutSuffix(entry.Name(), callsSuffix)
		if !ok {
			continue
		}
		offset := cursor[name]
		err := tail(r.Path(journalDir, entry.Name()), &offset, func(line []byte, at int64) error { return visit(name, line, at) })
		if cursor[name] = offset; err != nil {
			return err
		}
		found++
	}
	if found < len(cursor) {
		return ErrLogShrank
	}
	return nil
}

// Calls visits the calls past the cursor, and moves it along. See ErrLogShrank.
func (r *Run) Calls(cursor Cursor, visit func(*Call) error) error {
	return r.journals(cursor, func(journal string, line []byte, _ int64) error {
		call := Call{Journal: journal}
		if json.Unmarshal(line, &call) != nil {
			return nil //nolint:nilerr // a torn line was never used
		}
		return visit(&call)
	})
}

// A callIndex finds a picture's calls, at eight bytes a call.
type callIndex struct {
	mu       sync.Mutex
	cursor   Cursor
	journals []string
	places   map[string][]uint64 // a journal's number above offsetBits, a line's offset below
}

const offsetBits = 44

func (x *callIndex) find(r *Run, imageID string) (journals []string, places []uint64, err error) {
	x.mu.Lock()
	defer x.mu.Unlock()
	if x.cursor == nil {
		x.cursor, x.journals, x.places = Cursor{}, nil, map[string][]uint64{}
	}
	number := -1
	err = r.journals(x.cursor, func(journal string, line []byte, at int64) error {
		if number < 0 || x.journals[number] != journal {
			if number = slices.Index(x.journals, journal); number < 0 {
				number, x.journals = len(x.journals), append(x.journals, journal)
			}
		}
		if id, ok := leadingID(line); ok {
			x.places[id] = append(x.places[id], uint64(number)<<offsetBits|uint64(at))
		}
		return nil
	})
	if err != nil {
		x.cursor = nil
	}
	return x.journals, x.places[imageID], err
}

// leadingID reads the image_id that opens a line.
func leadingID(line []byte) (string, bool) {
	rest, ok := bytes.CutPrefix(line, []byte(`{"image_id":"`))
	if id, _, closed := bytes.Cut(rest, []byte{'"'}); ok && closed && bytes.IndexByte(id, '\\') < 0 {
		return string(id), true
	}
	var record struct {
		ImageID string `json:"image_id"`
	}
	err := json.Unmarshal(line, &record)
	return record.ImageID, err == nil
}

// CallsOf returns every journalled call for a picture, from all processes, oldest first.
func (r *Run) CallsOf(imageID string) ([]Call, error) {
	journals, places, err := r.calls.find(r, imageID)
	if err != nil {
		return nil, err
	}
	var calls []Call
	for _, place := range places {
		call := Call{Journal: journals[place>>offsetBits]}
		err := readLineAt(r.Path(journalDir, call.Journal+callsSuffix), int64(place&(1<<offsetBits-1)), &call)
		if err == nil {
			calls = append(calls, call)
		} else if !errors.Is(err, ErrDamaged) {
			return nil, err
		}
	}
	slices.SortStableFunc(calls, func(a, b Call) int { return a.At.Compare(b.At) })
	return calls, nil
}

// Reply reads a call's text, without its instructions. The error wraps ErrDamaged if the journal has lost it.
func (r *Run) Reply(call *Call) (exchange Exchange, err error) {
	err = readLineAt(r.Path(journalDir, call.Journal+repliesSuffix), call.ReplyAt, &exchange)
	return exchange, err
}

// Exchange reads all of a call's text.
func (r *Run) Exchange(call *Call) (Exchange, error) {
	exchange, err := r.Reply(call)
	if err == nil {
		err = readLineAt(r.Path(journalDir, call.Journal+repliesSuffix), call.InstructionsAt, &exchange)
	}
	return exchange, err
}

func readLineAt(path string, offset int64, value any) error {
	file, err := disk.Open(path, os.O_RDONLY)
	if errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("the journal %w: %w", ErrDamaged, err)
	}
	if err != nil {
		return err
	}
	defer file.Close()
	line, err := bufio.NewReader(io.NewSectionReader(file, max(offset, 0), 1<<62)).ReadBytes('\n')
	if err != nil && !errors.Is(err, io.EOF) {
		return err
	}
	if json.Unmarshal(line, value) != nil {
		return fmt.Errorf("%s %w at byte %d", path, ErrDamaged, offset)
	}
	return nil
}
