package ingest

import (
	"fmt"
	"slices"
	"strings"

	"github.com/xuri/excelize/v2"
)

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
		at, score := f.findHeader(top)
		if score == 0 {
			continue
		}
		t, err := newTable(top[at])
		if err != nil {
			return err
		}
		if slices.ContainsFunc(t.names, f.namesQuestion) {
			sheets = append(sheets, sheet{name, at + 1, t})
		} else {
			others = append(others, sheet{name, at + 1, t})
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
