package ingest

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"
)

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
			err = s.restOfObject(&keyed, key)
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

// restOfObject reads a record, or an object that is itself keyed by id. A large one of those is not held whole.
func (s *jsonStream) restOfObject(keyed *sieve, key string) error {
	const largeMembers, largeBytes = 100, 1 << 20
	fields := object{}
	keyedByID := func() bool { return !s.file.holdsQuestion(fields) && s.file.nested(object{key: fields}) != "" }
	passHeld := func() error {
		keys, values := entries(fields)
		clear(fields)
		for i, value := range values {
			if err := keyed.pass(s, value, keys[i]); err != nil {
				return err
			}
		}
		return nil
	}
	var tested, streaming bool
	for s.More() {
		token, err := s.Token()
		if err != nil {
			return err
		}
		var value any
		if err := s.Decode(&value); err != nil {
			return err
		}
		name, _ := token.(string)
		if fields[name] = value; !tested && (len(fields) == largeMembers || len(fields) > 1 && s.file.rowBytes > largeBytes) {
			tested, streaming = true, keyedByID()
		}
		if streaming {
			if err := passHeld(); err != nil {
				return err
			}
		}
	}
	if _, err := s.Token(); err != nil {
		return err
	}
	if streaming || keyedByID() {
		return passHeld()
	}
	return keyed.pass(s, fields, key)
}

// A sieve passes the values that hold a question, and those that lack one but share fields with them.
type sieve struct {
	first, model object
	held         []record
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
