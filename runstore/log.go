package runstore

import (
	"bufio"
	"errors"
	"io"
	"io/fs"
	"os"
	"sync"

	"github.com/goccy/go-json"

	"mmforge/internal/disk"
)

// A sharedLog is a file that several processes append lines to.
type sharedLog struct {
	path string
	lock *fileLock
	file *os.File
}

// append adds the lines in one write, and returns where they end. A line that a crash tore stays on a line of its own.
func (l *sharedLog) append(lines []byte, durable bool) (end int64, err error) {
	unlock, err := l.lock.lock()
	if err != nil {
		return 0, err
	}
	defer unlock()
	if l.file == nil {
		if l.file, err = os.OpenFile(l.path, os.O_RDWR|os.O_CREATE, 0o644); err != nil {
			return 0, err
		}
	}
	size, err := l.file.Seek(0, io.SeekEnd)
	if err != nil {
		return 0, err
	}
	last := []byte{'\n'}
	if size > 0 {
		if _, err := l.file.ReadAt(last, size-1); err != nil {
			return 0, err
		}
	}
	if last[0] != '\n' {
		lines = append([]byte{'\n'}, lines...)
	}
	if _, err = l.file.Write(lines); err == nil && durable {
		err = l.file.Sync()
	}
	return size + int64(len(lines)), err
}

func (l *sharedLog) close() error {
	if l.file == nil {
		return nil
	}
	return l.file.Close()
}

// ErrLogShrank means that a log was cut or replaced since a reader last saw it. The reader starts again from nothing.
var ErrLogShrank = errors.New("a log of the run is shorter than it was")

var tailBuffers = sync.Pool{New: func() any { return bufio.NewReaderSize(nil, 64<<10) }}

// tail visits each whole line from *offset on, and moves *offset past it. A line is valid only during its visit.
func tail(path string, offset *int64, visit func(line []byte, at int64) error) error {
	info, err := os.Stat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist) && *offset == 0, err == nil && info.Size() == *offset:
		return nil
	case errors.Is(err, fs.ErrNotExist), err == nil && info.Size() < *offset:
		return ErrLogShrank
	}
	file, err := disk.Open(path, os.O_RDONLY)
	if err != nil {
		return err
	}
	defer file.Close()
	reader := tailBuffers.Get().(*bufio.Reader)
	defer tailBuffers.Put(reader)
	reader.Reset(io.NewSectionReader(file, *offset, 1<<62))
	var long []byte
	for {
		line, err := reader.ReadSlice('\n')
		switch {
		case errors.Is(err, bufio.ErrBufferFull):
			long = append(long, line...)
			continue
		case errors.Is(err, io.EOF):
			return nil
		case err != nil:
			return err
		case long != nil:
			line, long = append(long, line...), nil
		}
		if err := visit(line, *offset); err != nil {
			return err
		}
		*offset += int64(len(line))
	}
}

// tailRecords is tail over the lines that parse.
func tailRecords[T any](path string, offset *int64, visit func(*T) error) error {
	return tail(path, offset, func(line []byte, _ int64) error {
		record := new(T)
		if json.Unmarshal(line, record) != nil {
			return nil //nolint:nilerr // a torn line was never acknowledged to anyone
		}
		return visit(record)
	})
}
