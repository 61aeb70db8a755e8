package ingest

import (
	"bufio"
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/text/encoding"

	"mmforge/corpus"
)

var (
	errRowTooLarge   = fmt.Errorf("over the limit of %d MB a row: look for an unclosed quote, store its picture in a file, or save a table that is one JSON value as JSON Lines", MaxRowBytes>>20)
	errTooManyValues = fmt.Errorf("over the limit of %d values a row: remove its long lists, or save a table that is one JSON value as JSON Lines", MaxRowValues)
	errNotUTF8       = errors.New("the text is not UTF-8: save the file as UTF-8")
)

// These bytes may each start a value.
const jsonMarks, tableMarks = ",[{", ",;|\t"

// countMarks bounds the values in a text without parsing it.
func countMarks(text []byte, marks string) (n int) {
	for i := range len(marks) {
		n += bytes.Count(text, []byte{marks[i]})
	}
	return n
}

// A dataFile is an open file of a dataset.
type dataFile struct {
	*os.File
	Input
	size, read          int64
	rowBytes, rowValues int
}

type readerFunc func([]byte) (int, error)

func (f readerFunc) Read(p []byte) (int, error) { return f(p) }

// text is the file as UTF-8. It fails when more than a row's worth is read between calls of endRow.
func (f *dataFile) text(marks string) (io.Reader, error) {
	var raw io.Reader = readerFunc(func(p []byte) (int, error) {
		n, err := f.Read(p)
		f.read += int64(n)
		return n, err
	})
	if strings.EqualFold(filepath.Ext(f.Name()), ".gz") {
		var err error
		if raw, err = gzip.NewReader(raw); err != nil {
			return nil, err
		}
	}
	text := corpus.Text(raw)
	return readerFunc(func(p []byte) (int, error) {
		if f.rowBytes > MaxRowBytes {
			return 0, errRowTooLarge
		}
		if f.rowValues > MaxRowValues {
			return 0, errTooManyValues
		}
		n, err := text.Read(p)
		f.rowBytes, f.rowValues = f.rowBytes+n, f.rowValues+countMarks(p[:n], marks)
		if errors.Is(err, encoding.ErrInvalidUTF8) {
			err = errNotUTF8
		}
		return n, err
	}), nil
}

// endRow returns the progress so far.
func (f *dataFile) endRow() float64 {
	f.rowBytes, f.rowValues = 0, 0
	return float64(f.read) / float64(max(f.size, 1))
}

// peek buffers text and shows its start. If its lines end in a carriage return alone,
// as in Excel's "Macintosh" formats, they are given line feeds instead.
func (f *dataFile) peek(raw io.Reader) (text *bufio.Reader, head []byte, err error) {
	buffered := bufio.NewReaderSize(raw, int(min(4*f.size+1024, 1<<18)))
	switch head, err = buffered.Peek(buffered.Size()); {
	case errors.Is(err, errNotUTF8):
		return nil, nil, fmt.Errorf("line %d: %w", 1+bytes.Count(head, []byte("\n")), err)
	case err != nil && !errors.Is(err, io.EOF):
		return nil, nil, err
	}
	if end := bytes.IndexAny(head, "\r\n"); end < 0 || head[end] == '\n' || bytes.Contains(head, []byte("\r\n")) {
		return buffered, head, nil
	}
	feeds := func(p []byte) []byte { return bytes.ReplaceAll(p, []byte("\r"), []byte("\n")) }
	return bufio.NewReader(readerFunc(func(p []byte) (int, error) {
		n, err := buffered.Read(p)
		return copy(p, feeds(p[:n])), err
	})), feeds(head), nil
}
