package runstore

import (
	"bytes"
	"fmt"
	"sync"

	"github.com/goccy/go-json" // records come by the million, and encoding/json takes four times as long

	"mmforge/internal/disk"
)

var scratches = sync.Pool{New: func() any { return new(bytes.Buffer) }}

// scratch lends an empty buffer, until recycle.
func scratch() *bytes.Buffer { return scratches.Get().(*bytes.Buffer) }

func recycle(buffer *bytes.Buffer) {
	if buffer.Cap() <= 1<<20 {
		buffer.Reset()
		scratches.Put(buffer)
	}
}

// appendLine leaves the < and > of mathematics readable.
func appendLine(lines *bytes.Buffer, value any) error {
	encoder := json.NewEncoder(lines)
	encoder.SetEscapeHTML(false)
	return encoder.Encode(value)
}

// EncodeLines writes JSON Lines.
func EncodeLines[T any](values ...T) ([]byte, error) {
	var lines bytes.Buffer
	for i := range values {
		if err := appendLine(&lines, &values[i]); err != nil {
			return nil, err
		}
	}
	return lines.Bytes(), nil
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
		values = append(values, *new(T))
		if err := json.Unmarshal(line, &values[len(values)-1]); err != nil {
			return nil, fmt.Errorf("%s line %d: %w", path, number, err)
		}
	}
	return values, nil
}
