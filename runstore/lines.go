package runstore

import (
	"bytes"
	"encoding/json"
	"fmt"

	"mmforge/internal/disk"

	fastjson "github.com/segmentio/encoding/json"
)

// decode and appendLine are for records by the million, at which encoding/json is several times slower.
// They do not know omitzero, so what has it is written by EncodeLines.
var decode = fastjson.Unmarshal

func appendLine(line []byte, value any) ([]byte, error) {
	line, err := fastjson.Append(line, value, 0)
	return append(line, '\n'), err
}

// EncodeLines writes JSON Lines, and leaves the < and > of mathematics readable.
func EncodeLines[T any](values ...T) ([]byte, error) {
	out := bytes.NewBuffer(make([]byte, 0, min(len(values)<<10, 16<<10)))
	encoder := json.NewEncoder(out)
	encoder.SetEscapeHTML(false)
	for i := range values {
		if err := encoder.Encode(&values[i]); err != nil {
			return nil, err
		}
	}
	return out.Bytes(), nil
}

// ReadLines reads a JSON Lines file.
func ReadLines[T any](path string) ([]T, error) {
	data, err := disk.Read(path)
	if err != nil {
		return nil, err
	}
	var values []T
	number := 0
	for line := range bytes.Lines(data) {
		number++
		if len(bytes.TrimSpace(line)) == 0 {
			continue
		}
		var value T
		if err := decode(line, &value); err != nil {
			return nil, fmt.Errorf("%s line %d: %w", path, number, err)
		}
		values = append(values, value)
	}
	return values, nil
}
