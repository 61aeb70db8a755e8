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

	"github.com/xuri/excelize/v2"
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

func newTable(header []string) table {
	t := table{header: slices.Clone(header)}
	for i, cell := range header {
		name := strings.TrimSpace(cell)
		if name == "" {
			name = "column " + strconv.Itoa(i+1)
		}
		for slices.Contains(t.names, name) {
			name += "'"
		}
		t.names = append(t.names, name)
	}
	return t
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
	raw, err := f.text()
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
	return readRows(f, text, separator, newTable(header), send)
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
		if len(cells) > len(t.names) && !blank(cells[len(t.names):]) {
			rec.skip = skipf(Unreadable, "%d cells under a header of %d: put quotes around a cell that holds %q", len(cells), len(t.names), separator)
		}
		rec.progress = progress
		if err := send(rec); err != nil {
			return err
		}
	}
}

// readWorkbook reads each visible sheet that has a header, with cells as they are shown and pasted pictures too.
func readWorkbook(f *dataFile, send func(record) error) error {
	book, err := excelize.OpenReader(f.File, excelize.Options{UnzipSizeLimit: 1 << 30, UnzipXMLSizeLimit: 16 << 20})
	if err != nil {
		return fmt.Errorf("not a readable workbook under 1 GB (%w): save it as CSV", err)
	}
	defer book.Close()
	type sheet struct {
		name     string
		headerAt int
		table
	}
	var sheets, others []sheet
	for _, name := range book.GetSheetList() {
		if visible, _ := book.GetSheetVisible(name); !visible {
			continue
		}
		var top [][]string
		err := eachSheetRow(book, name, headerDepth, func(cells []string, _ int) error { top = append(top, cells); return nil })
		if err != nil {
			return err
		}
		if at, score := f.findHeader(top); score > 0 && slices.ContainsFunc(top[at], f.namesQuestion) {
			sheets = append(sheets, sheet{name, at + 1, newTable(top[at])})
		} else if score > 0 {
			others = append(others, sheet{name, at + 1, newTable(top[at])})
		}
	}
	if sheets == nil && others != nil {
		sheets = others[:1]
	}
	for i, s := range sheets {
		pasted, err := pastedPictures(book, s.name)
		if err != nil {
			return err
		}
		err = eachSheetRow(book, s.name, excelize.TotalRows, func(cells []string, row int) error {
			rec, ok := s.record(cells, row)
			if !ok || row <= s.headerAt {
				return nil
			}
			if len(sheets) > 1 {
				rec.place.File = " sheet " + s.name
			}
			for column, files := range pasted[row] {
				if column <= len(s.names) {
					rec.fields[s.names[column-1]] = files
				}
			}
			rec.progress = float64(i) / float64(len(sheets))
			return send(rec)
		})
		if err != nil {
			return err
		}
	}
	return nil
}

func eachSheetRow(book *excelize.File, sheet string, most int, visit func(cells []string, row int) error) error {
	rows, err := book.Rows(sheet)
	if err != nil {
		return err
	}
	defer rows.Close()
	for row := 1; row <= most && rows.Next(); row++ {
		cells, err := rows.Columns()
		if err != nil {
			return fmt.Errorf("row %d: %w", row, err)
		}
		if err := visit(cells, row); err != nil {
			return err
		}
	}
	return rows.Error()
}

// pastedPictures returns picture files by row and column. Finding them loads the sheet, so it looks for any first.
func pastedPictures(book *excelize.File, sheet string) (map[int]map[int][]any, error) {
	hasMedia := false
	book.Pkg.Range(func(part, _ any) bool {
		name, _ := part.(string)
		hasMedia = strings.HasPrefix(name, "xl/media/")
		return !hasMedia
	})
	if !hasMedia {
		return nil, nil
	}
	cells, err := book.GetPictureCells(sheet)
	if err != nil {
		return nil, err
	}
	pasted := map[int]map[int][]any{}
	for _, cell := range cells {
		column, row, err := excelize.CellNameToCoordinates(cell)
		if err != nil {
			return nil, err
		}
		pictures, err := book.GetPictures(sheet, cell)
		if err != nil {
			return nil, err
		}
		if pasted[row] == nil {
			pasted[row] = map[int][]any{}
		}
		for _, p := range pictures {
			pasted[row][column] = append(pasted[row][column], p.File)
		}
	}
	return pasted, nil
}
