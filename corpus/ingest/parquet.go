package ingest

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math/big"
	"strconv"
	"unicode/utf8"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/format"
)

func readParquet(f *dataFile, send func(record) error) error {
	var file *parquet.File
	err := guarded(func() (err error) {
		file, err = parquet.OpenFile(f.File, f.size, parquet.SkipBloomFilters(true), parquet.SkipPageIndex(true), parquet.ReadBufferSize(1<<16))
		return err
	})
	if err != nil {
		return fmt.Errorf("not a whole Parquet file (%w): download it again, with `git lfs pull` if it is in Git", err)
	}
	done := 0
	for i, group := range file.RowGroups() {
		if err := checkRowSize(file.Metadata().RowGroups[i]); err != nil {
			return fmt.Errorf("row %d: %w", done+1, err)
		}
		err := eachParquetRow(file.Root(), group, func(fields object) error {
			done++
			return send(record{fields: fields, place: Place{Row: done}, progress: float64(done) / float64(file.NumRows())})
		})
		if err != nil {
			return fmt.Errorf("row %d: %w: download the file again", done+1, err)
		}
	}
	return nil
}

// checkRowSize holds a row group's average row to the limits.
func checkRowSize(group format.RowGroup) error {
	var values int64
	for _, column := range group.Columns {
		values += column.MetaData.NumValues
	}
	switch rows := max(group.NumRows, 1); {
	case group.TotalByteSize/rows > MaxRowBytes:
		return errRowTooLarge
	case values/rows > MaxRowValues:
		return errTooManyValues
	}
	return nil
}

// guarded turns the library's panics on damaged files into errors.
func guarded(step func() error) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("damaged data: %v", cause)
		}
	}()
	return step()
}

func eachParquetRow(root *parquet.Column, group parquet.RowGroup, visit func(object) error) error {
	rows := group.Rows()
	defer rows.Close()
	buffer := make([]parquet.Row, 1)
	for range group.NumRows() {
		var fields object
		err := guarded(func() error {
			if n, err := rows.ReadRows(buffer); n == 0 {
				return errors.Join(io.ErrUnexpectedEOF, err)
			}
			var columns assembler
			buffer[0].Range(func(_ int, values []parquet.Value) bool { columns = append(columns, values); return true })
			fields = columns.group(root)
			return nil
		})
		if err != nil {
			return err
		}
		if err := visit(fields); err != nil {
			return err
		}
	}
	return nil
}

// An assembler rebuilds a nested row from the values that each leaf column has left.
type assembler [][]parquet.Value

func firstLeaf(c *parquet.Column) int {
	for !c.Leaf() {
		c = c.Columns()[0]
	}
	return c.Index()
}

func (a assembler) group(c *parquet.Column) object {
	fields := make(object, len(c.Columns()))
	for _, child := range c.Columns() {
		fields[child.Name()] = a.field(child)
	}
	return fields
}

func (a assembler) field(c *parquet.Column) any {
	leaf := firstLeaf(c)
	if a[leaf][0].DefinitionLevel() < c.MaxDefinitionLevel() {
		a.skip(c)
		return nil
	}
	if !c.Repeated() {
		return a.value(c)
	}
	list := []any{a.value(c)}
	for len(a[leaf]) > 0 && a[leaf][0].RepetitionLevel() == c.MaxRepetitionLevel() {
		list = append(list, a.value(c))
	}
	return list
}

func (a assembler) skip(c *parquet.Column) {
	if c.Leaf() {
		a[c.Index()] = a[c.Index()][1:]
	}
	for _, child := range c.Columns() {
		a.skip(child)
	}
}

func (a assembler) value(c *parquet.Column) any {
	children := c.Columns()
	switch {
	case c.Leaf():
		defer a.skip(c)
		return parquetScalar(a[c.Index()][0], c)
	case len(children) == 1 && (children[0].Repeated() || c.Repeated() && c.Name() == "list"): // a list's two wrappers
		return a.field(children[0])
	}
	return a.group(c)
}

func parquetScalar(v parquet.Value, c *parquet.Column) any {
	logical := c.Type().LogicalType()
	if logical != nil {
		if d, ok := logical.Value.(*format.DecimalType); ok {
			return decimal(v, int(d.Scale))
		}
	}
	switch v.Kind() {
	case parquet.Boolean:
		return v.Boolean()
	case parquet.Int32, parquet.Int64:
		return json.Number(v.String())
	case parquet.Float:
		return float(float64(v.Float()), 32)
	case parquet.Double:
		return float(v.Double(), 64)
	case parquet.ByteArray, parquet.FixedLenByteArray:
		if logical != nil || utf8.Valid(v.ByteArray()) {
			return string(v.ByteArray())
		}
		return append([]byte(nil), v.ByteArray()...)
	}
	return nil
}

func float(x float64, bits int) any {
	if text := strconv.FormatFloat(x, 'f', -1, bits); text != "NaN" {
		return json.Number(text)
	}
	return nil
}

func decimal(v parquet.Value, scale int) json.Number {
	digits := new(big.Int)
	if v.Kind() == parquet.Int32 || v.Kind() == parquet.Int64 {
		digits.SetString(v.String(), 10)
	} else if raw := v.ByteArray(); digits.SetBytes(raw).Bit(max(8*len(raw)-1, 0)) == 1 { // two's complement
		digits.Sub(digits, new(big.Int).Lsh(big.NewInt(1), uint(8*len(raw))))
	}
	scale = min(max(scale, 0), 76)
	unit := new(big.Int).Exp(big.NewInt(10), big.NewInt(int64(scale)), nil)
	return json.Number(new(big.Rat).SetFrac(digits, unit).FloatString(scale))
}
