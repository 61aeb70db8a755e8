package ingest

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"
)

// jsonText buffers the file, with Python's NaN for a missing value turned into an empty string.
func (f *dataFile) jsonText() (text *bufio.Reader, head []byte, err error) {
	raw, err := f.text()
	if err != nil {
		return nil, nil, err
	}
	var inString, escaped bool
	nan := 0 // letters of it seen
	text, head, err = f.peek(readerFunc(func(p []byte) (int, error) {
		n, err := raw.Read(p)
		for i, c := range p[:n] {
			switch {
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

// A jsonStream finds the records of a document without holding more than one of them.
type jsonStream struct {
	*json.Decoder
	file *dataFile
	send func(record) error
	rows int
}

func streamJSON(f *dataFile, text io.Reader, head []byte, send func(record) error) error {
	lines := 1
	s := &jsonStream{file: f, send: send, Decoder: newDecoder(readerFunc(func(p []byte) (int, error) {
		n, err := text.Read(p)
		lines += bytes.Count(p[:n], []byte("\n"))
		return n, err
	}))}
	err := s.document(f.startsWithRecord(head))
	if err == nil {
		return nil
	}
	unread, _ := io.ReadAll(s.Buffered())
	var syntax *json.SyntaxError
	switch {
	case errors.Is(err, io.EOF), errors.Is(err, io.ErrUnexpectedEOF):
		return fmt.Errorf("line %d: the JSON is cut short: copy or download the file again", lines)
	case errors.As(err, &syntax):
		if errors.As(json.Unmarshal(unread, new(any)), &syntax) && syntax.Error() == err.Error() {
			unread = unread[syntax.Offset-1:]
		}
		return fmt.Errorf("line %d: %w: fix the JSON there", lines-bytes.Count(unread, []byte("\n")), err)
	}
	return fmt.Errorf("line %d: %w", lines, err)
}

// startsWithRecord tells an object that is a record from one that holds records.
func (in Input) startsWithRecord(head []byte) bool {
	dec := json.NewDecoder(bytes.NewReader(head))
	if first, _ := dec.Token(); first != json.Delim('{') {
		return false
	}
	for dec.More() {
		key, err := dec.Token()
		if err != nil {
			return false
		}
		name, _ := key.(string)
		if in.namesQuestion(name) && !strings.ContainsAny(name, "0123456789") { // "problem_7" is an id
			return true
		}
		var value any
		after := bytes.TrimLeft(head[dec.InputOffset():], ": \t\r\n")
		if _, isPicture := rank(picture, name); isPicture && bytes.HasPrefix(after, []byte(`"`)) {
			return true
		}
		if dec.Decode(&value) != nil {
			return false
		}
		if subjectIsQuestion(name, value) {
			return true
		}
	}
	return false
}

func (s *jsonStream) emit(value any, key string, alone bool) error {
	s.rows++
	rec := recordOf(value, s.rows)
	rec.key, rec.alone, rec.progress = key, alone, s.file.endRow()
	return s.send(rec)
}

func (s *jsonStream) document(bareRecords bool) error {
	for s.More() {
		var err error
		if bareRecords {
			var value any
			if err = s.Decode(&value); err == nil {
				err = s.emit(value, "", s.rows == 0 && !s.More())
			}
		} else {
			err = s.collection()
		}
		if err != nil {
			return err
		}
	}
	if _, err := s.Token(); !errors.Is(err, io.EOF) {
		return err
	}
	return nil
}

func (s *jsonStream) collection() error {
	switch open, err := s.Token(); {
	case err != nil:
		return err
	case open == json.Delim('['):
		return s.elements(func(value any) error { return s.emit(value, "", false) })
	case open == json.Delim('{'):
		return s.members()
	}
	return errors.New("not a JSON list or object: check the file's kind")
}

func (s *jsonStream) elements(visit func(any) error) error {
	for s.More() {
		var value any
		if err := s.Decode(&value); err != nil {
			return err
		}
		if err := visit(value); err != nil {
			return err
		}
	}
	_, err := s.Token()
	return err
}

// members reads an object keyed by id, or one with lists of records among other things.
func (s *jsonStream) members() error {
	var example object // to name the fields if nothing holds a question
	scalars := object{}
	before := s.rows
	var keyed sieve
	for s.More() {
		token, err := s.Token()
		if err != nil {
			return err
		}
		key, _ := token.(string)
		if token, err = s.Token(); err != nil {
			return err
		}
		switch token {
		case json.Delim('['):
			var listed sieve
			err = s.elements(func(value any) error { return listed.pass(s, value, "") })
			if listed.first != nil && len(listed.first) > len(example) {
				example = listed.first
			}
		case json.Delim('{'):
			var fields object
			if fields, err = s.restOfObject(); err == nil {
				err = keyed.passObject(s, fields, key)
			}
		default:
			if s.file.endRow(); len(scalars) < 100 {
				scalars[key] = token
			}
		}
		if err != nil {
			return err
		}
	}
	if _, err := s.Token(); err != nil || s.rows > before {
		return err
	}
	for _, other := range []object{keyed.first, scalars} {
		if len(other) > len(example) {
			example = other
		}
	}
	if example == nil {
		return nil
	}
	return s.emit(example, "", false)
}

func (s *jsonStream) restOfObject() (object, error) {
	fields := object{}
	for s.More() {
		token, err := s.Token()
		if err != nil {
			return nil, err
		}
		var value any
		if err := s.Decode(&value); err != nil {
			return nil, err
		}
		key, _ := token.(string)
		fields[key] = value
	}
	_, err := s.Token()
	return fields, err
}

// A sieve passes the values that hold a question, and those that lack one but share fields with them.
type sieve struct {
	first, model object
	held         []record
}

// passObject also takes an object that is itself keyed by id.
func (v *sieve) passObject(s *jsonStream, fields object, key string) error {
	if s.file.holdsQuestion(fields) || s.file.nested(object{key: fields}) == "" {
		return v.pass(s, fields, key)
	}
	keys, values := entries(fields)
	for i, value := range values {
		if err := v.pass(s, value, keys[i]); err != nil {
			return err
		}
	}
	return nil
}

func (v *sieve) pass(s *jsonStream, value any, key string) error {
	s.file.endRow()
	fields, ok := value.(object)
	if !ok {
		return nil
	}
	if v.first == nil {
		v.first = fields
	}
	isRecord := s.file.holdsQuestion(fields) || s.file.nested(fields) != ""
	if v.model == nil && !isRecord {
		if len(v.held) < 20 {
			v.held = append(v.held, record{fields: fields, key: key})
		}
		return nil
	}
	if v.model == nil {
		v.model = fields
	}
	for _, rec := range v.held {
		if sharesField(rec.fields, v.model) {
			if err := s.emit(rec.fields, rec.key, false); err != nil {
				return err
			}
		}
	}
	v.held = nil
	if !isRecord && !sharesField(fields, v.model) {
		return nil
	}
	return s.emit(fields, key, false)
}

func sharesField(a, b object) bool {
	for name := range a {
		if _, ok := b[name]; ok {
			return true
		}
	}
	return false
}
