package runstore

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"syscall"

	fastjson "github.com/segmentio/encoding/json"
)

// unpolled changes nothing for a file on disk, but saves Go four system calls at each opening to find that out.
const unpolled = syscall.O_NONBLOCK

func openFile(path string, flag int) (*os.File, error) {
	return os.OpenFile(path, flag|unpolled, 0o644)
}

func readFile(path string) ([]byte, error) {
	file, err := openFile(path, os.O_RDONLY)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	data := bytes.NewBuffer(make([]byte, 0, 2048))
	_, err = data.ReadFrom(file)
	return data.Bytes(), err
}

// decode and appendLine are for records by the million, at which encoding/json is several times slower.
// They do not know omitzero, so what has it is written by EncodeLines.
var decode = fastjson.Unmarshal

func appendLine(line []byte, value any) ([]byte, error) {
	line, err := fastjson.Append(line, value, 0)
	return append(line, '\n'), err
}

// writeNew creates a file and syncs it.
func writeNew(path string, data []byte) error {
	file, err := openFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL)
	if err != nil {
		return err
	}
	if len(data) > 0 {
		if _, err = file.Write(data); err == nil {
			err = file.Sync()
		}
	}
	return errors.Join(err, file.Close())
}

// ReplaceFile puts data at path whole and durably, or not at all.
func ReplaceFile(path string, data []byte) error {
	dir := filepath.Dir(path)
	draft := filepath.Join(dir, "."+filepath.Base(path)+"."+uniqueName())
	err := writeNew(draft, data)
	if err == nil {
		err = os.Rename(draft, path)
	}
	if err != nil {
		_ = os.Remove(draft)
		return err
	}
	return syncDir(dir)
}

func syncDir(path string) error {
	if runtime.GOOS == "windows" { // which can't sync a directory, and journals renames itself
		return nil
	}
	dir, err := openFile(path, os.O_RDONLY)
	if err != nil {
		return err
	}
	return errors.Join(dir.Sync(), dir.Close())
}

// linkOrCopy shares the file where the file system allows it.
func linkOrCopy(from, to string) error {
	if os.Link(from, to) == nil {
		return nil
	}
	data, err := os.ReadFile(from)
	if err != nil {
		return err
	}
	return writeNew(to, data)
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return !errors.Is(err, fs.ErrNotExist)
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
	data, err := readFile(path)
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
