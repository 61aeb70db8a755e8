package ingest

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
)

// jsonText buffers the file, with Python's NaN for a missing value turned into an empty string.
func (f *dataFile) jsonText() (text *bufio.Reader, head []byte, err error) {
	raw, err := f.text(jsonMarks)
	if err != nil {
		return nil, nil, err
	}
	var inString, escaped bool
	nan := 0 // letters of it seen
	text, head, err = f.peek(readerFunc(func(p []byte) (int, error) {
		n, err := raw.Read(p)
		for i, c := range p[:n] {
			switch {
			case c == '\n' || c == '\r': // no string holds one, so a broken line does not spoil the next
				inString, escaped, nan = false, false, 0
			case escaped:
				escaped = false
			case inString:
				inString, escaped = c != '"', c == '\\'
			case c == "NaN"[nan]:
				p[i], nan = `"" `[nan], (nan+1)%3
			default:
				inString, nan = c == '"', 0
			}
		}
		return n, err
	}))
	return text, bytes.TrimSpace(head), err
}

func newDecoder(r io.Reader) *json.Decoder {
	dec := json.NewDecoder(r)
	dec.UseNumber()
	return dec
}

func recordOf(value any, row int) record {
	if fields, ok := value.(object); ok {
		return record{fields: fields, place: Place{Row: row}}
	}
	if list, ok := value.([]any); ok && turnsOf(list) != nil {
		return record{fields: object{"messages": list}, place: Place{Row: row}}
	}
	return record{place: Place{Row: row}, skip: skipf(Unreadable, "not a JSON object")}
}

func readJSONLines(f *dataFile, send func(record) error) error {
	text, head, err := f.jsonText()
	if err != nil {
		return err
	}
	first, rest, _ := bytes.Cut(head, []byte("\n"))
	first = bytes.TrimSpace(first)
	if string(first) == "{" || bytes.HasPrefix(first, []byte("[")) && !bytes.HasPrefix(rest, []byte("[")) {
		return streamJSON(f, text, head, send)
	}
	for row := 1; ; row++ {
		line, err := text.ReadBytes('\n')
		if err != nil && !errors.Is(err, io.EOF) {
			return fmt.Errorf("line %d: %w", row, err)
		}
		progress := f.endRow()
		if line = bytes.TrimRight(line, ", \t\r\n"); len(line) > 0 {
			var value any
			dec := newDecoder(bytes.NewReader(line))
			bad := dec.Decode(&value)
			rec := recordOf(value, row)
			if bad != nil {
				rec.skip = skipf(Unreadable, "not valid JSON: %v", bad)
			} else if dec.InputOffset() < int64(len(line)) {
				rec.skip = skipf(Unreadable, "text follows the JSON object: put one object on each line")
			}
			rec.progress = progress
			if err := send(rec); err != nil {
				return err
			}
		}
		if errors.Is(err, io.EOF) {
			return nil
		}
	}
}

func readJSON(f *dataFile, send func(record) error) error {
	text, head, err := f.jsonText()
	if err != nil {
		return err
	}
	return streamJSON(f, text, head, send)
}
