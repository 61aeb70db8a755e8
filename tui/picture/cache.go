package picture

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"sync"

	"mmforge/corpus"
)

const (
	maxFileBytes = 256 << 20
	slowBytes    = 400 << 10 // a larger file takes long enough to deserve a notice
	cacheBytes   = 32 << 20
	cacheFiles   = 4 // enough to zoom, to compare two and to step back
	cacheFrames  = 128
)

// A cache keeps the sources that were used last. Braille frames are far smaller and are kept for
// longer, so that scrolling back over photographs decodes nothing.
type cache struct {
	limit int

	decoding sync.Mutex // one file at a time bounds memory
	mu       sync.Mutex
	entries  []cached[*source] // the oldest first
	frames   []cached[frame]
}

type cached[T any] struct {
	file  fs.FileInfo
	value T
}

// recall moves a match to the end. It goes by the file's identity, so a picture's hard links in
// other stage folders share an entry.
func recall[T any](entries []cached[T], file fs.FileInfo, matches func(T) bool) (value T, ok bool) {
	for i, entry := range entries {
		if entry.file.Size() == file.Size() && entry.file.ModTime().Equal(file.ModTime()) && os.SameFile(entry.file, file) && matches(entry.value) {
			copy(entries[i:], entries[i+1:])
			entries[len(entries)-1] = entry
			return entry.value, true
		}
	}
	return value, false
}

// answer draws a request. Unless patient, it answers with a loading frame before a slow decoding.
func (c *cache) answer(r request, patient bool) frame {
	file, err := os.Stat(r.path)
	if err != nil {
		return frame{request: r, err: err}
	}
	if f, ok := c.findFrame(r, file); ok {
		return f
	}
	if !patient && file.Size() > slowBytes && c.find(file) == nil {
		return frame{request: r, loading: true}
	}
	src, err := c.load(r.path, file)
	if err != nil {
		return frame{request: r, err: err}
	}
	f := r.draw(src)
	if f.pixels == nil {
		c.keepFrame(f, file)
	}
	return f
}

func (c *cache) findFrame(r request, file fs.FileInfo) (frame, bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	return recall(c.frames, file, func(f frame) bool { return f.request == r })
}

func (c *cache) keepFrame(f frame, file fs.FileInfo) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.frames = append(c.frames, cached[frame]{file, f})
	c.frames = slices.Delete(c.frames, 0, max(0, len(c.frames)-cacheFrames))
}

func (c *cache) load(path string, info fs.FileInfo) (*source, error) {
	if s := c.find(info); s != nil {
		return s, nil
	}
	c.decoding.Lock()
	defer c.decoding.Unlock()
	if s := c.find(info); s != nil {
		return s, nil
	}
	file, err := readFile(path)
	if err != nil {
		return nil, err
	}
	img, err := corpus.Decode(file)
	if err != nil {
		return nil, err
	}
	s := newSource(img)
	c.keep(cached[*source]{info, s})
	return s, nil
}

func (c *cache) find(file fs.FileInfo) *source {
	c.mu.Lock()
	defer c.mu.Unlock()
	s, _ := recall(c.entries, file, func(*source) bool { return true })
	return s
}

func (c *cache) keep(entry cached[*source]) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.entries = append(c.entries, entry)
	for len(c.entries) > cacheFiles || len(c.entries) > 1 && c.bytes() > c.limit {
		c.entries = slices.Delete(c.entries, 0, 1)
	}
}

func (c *cache) bytes() (total int) {
	for _, entry := range c.entries {
		total += len(entry.value.pixels.Pix)
		if entry.value.bare != nil {
			total += len(entry.value.bare.Pix)
		}
	}
	return total
}

func readFile(path string) ([]byte, error) {
	switch info, err := os.Stat(path); {
	case err != nil:
		return nil, err
	case !info.Mode().IsRegular():
		return nil, errors.New("it is not a file")
	case info.Size() > maxFileBytes:
		return nil, fmt.Errorf("it is larger than %d MiB: save it smaller", maxFileBytes>>20)
	}
	return os.ReadFile(path)
}
