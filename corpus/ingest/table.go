package ingest

import (
	"bytes"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
)

// A header may lie this many rows down, under a title and notes.
const headerDepth = 30

// findHeader picks the row that looks most like field names. The score is 0 if none could be.
func (in Input) findHeader(rows [][]string) (at, score int) {
	for i, cells := range rows {
		filled, known := 0, map[role]bool{}
		for _, cell := range cells {
			if strings.TrimSpace(cell) == "" {
				continue
			}
			filled++
			for _, r := range roles {
				if _, ok := rank(r, cell); ok && len(cell) < 100 || normal(cell) != "" && normal(in.Map[string(r)]) == normal(cell) {
					known[r] = true
				}
			}
		}
		s := min(filled, 3)
		if len(known) > 1 {
			s += 10 * len(known)
		}
		if filled > 1 && s > score {
			at, score = i, s
		}
	}
	return at, score
}

// A table turns the rows under a header into records.
type table struct{ header, names []string }

const mostColumns = 2000

func newTable(header []string) (table, error) {
	t := table{header: slices.Clone(header)}
	named := len(header)
	for named > 0 && strings.TrimSpace(header[named-1]) == "" {
		named--
	}
	if named > mostColumns {
		return t, fmt.Errorf("%d columns, over the limit of %d: remove those that are not needed", named, mostColumns)
	}
	for i, cell := range header[:named] {
		name := strings.TrimSpace(cell)
		if slices.Contains(t.names, name) {
			name += "'" // so that it ties with the first
		}
		if name == "" || slices.Contains(t.names, name) {
			name = "column " + strconv.Itoa(i+1)
		}
		t.names = append(t.names, name)
	}
	return t, nil
}

func blank(cells []string) bool {
	return !slices.ContainsFunc(cells, func(cell string) bool { return strings.TrimSpace(cell) != "" })
}

// record returns false for an empty row, and for the header again, as joined files have it.
func (t table) record(cells []string, row int) (record, bool) {
	if blank(cells) || slices.Equal(cells, t.header) {
		return record{}, false
	}
	rec := record{fields: make(object, len(t.names)), place: Place{Row: row}}
	for i, name := range t.names {
		rec.fields[name] = ""
		if i < len(cells) {
			rec.fields[name] = cells[i]
		}
	}
	return rec, true
}

func newCSV(r io.Reader, separator rune, lazy bool) *csv.Reader {
	reader := csv.NewReader(r)
	reader.Comma, reader.FieldsPerRecord, reader.LazyQuotes, reader.TrimLeadingSpace = separator, -1, lazy, separator != '\t'
	return reader
}

// findSeparator returns the separator that gives the best header, and that header.
func (in Input) findSeparator(head []byte) (separator rune, header []string) {
	best := 0
	for _, candidate := range ",\t;|" {
		var rows [][]string
		for reader := newCSV(bytes.NewReader(head), candidate, true); len(rows) < headerDepth; {
			cells, err := reader.Read()
			if err != nil {
				break
			}
			rows = append(rows, cells)
		}
		if at, score := in.findHeader(rows); score > best {
			best, separator, header = score, candidate, rows[at]
		}
	}
	return separator, header
}

func readDelimited(f *dataFile, send func(record) error) error {
	raw, err := f.text(tableMarks)
	if err != nil {
		return err
	}
	text, head, err := f.peek(raw)
	if err != nil {
		return err
	}
	if start := head[:min(len(head), 8)]; bytes.IndexByte(start, 0) >= 0 { // UTF-16 without its mark
		return errNotUTF8
	}
	separator, header := f.findSeparator(head)
	if header == nil {
		return fmt.Errorf("%w: start the file with a header such as question,answer,image", errNoQuestions)
	}
	t, err := newTable(header)
	if err != nil {
		return err
	}
	return readRows(f, text, separator, t, send)
}

func readRows(f *dataFile, text io.Reader, separator rune, t table, send func(record) error) error {
	var seen bytes.Buffer // what the reader has taken but not yet returned
	reader := newCSV(io.TeeReader(text, &seen), separator, false)
	for row, offset, underHeader := 0, int64(0), false; ; {
		cells, err := reader.Read()
		if errors.Is(err, io.EOF) {
			return nil
		}
		raw := seen.Next(int(reader.InputOffset() - offset))
		offset = reader.InputOffset()
		row += 1 + bytes.Count(raw[:len(raw)-len(bytes.TrimLeft(raw, "\r\n"))], []byte("\n"))
		var parse *csv.ParseError
		switch {
		case errors.Is(err, csv.ErrBareQuote): // as in 5" long
			cells, _ = newCSV(bytes.NewReader(raw), separator, true).Read()
		case errors.As(err, &parse) && parse.StartLine == parse.Line: // as in "Twice" means two
			cells = strings.Split(strings.Trim(string(raw), "\r\n"), string(separator))
		case err != nil && parse != nil:
			return fmt.Errorf(`row %d (line %d): a quote is not closed: close it, and write "" for a quote inside a cell`, row, parse.StartLine)
		case err != nil:
			return fmt.Errorf("row %d: %w", row, err)
		}
		progress := f.endRow()
		if !underHeader {
			underHeader = slices.Equal(cells, t.header)
			continue
		}
		for i, cell := range cells {
			if len(cell) > 1 && cell[0] == '\'' && strings.IndexByte("=+-@\t\r", cell[1]) >= 0 { // the guard against formulas
				cells[i] = cell[1:]
			}
		}
		rec, ok := t.record(cells, row)
		if !ok {
			continue
		}
		if len(cells) > len(t.header) && !blank(cells[len(t.header):]) {
			rec.skip = skipf(Unreadable, "%d cells under a header of %d: put quotes around a cell that holds %q", len(cells), len(t.header), separator)
		}
		rec.progress = progress
		if err := send(rec); err != nil {
			return err
		}
	}
}
