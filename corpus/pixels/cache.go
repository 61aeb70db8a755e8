package pixels

import (
	"encoding/binary"
	"os"
	"path/filepath"
	"sync"

	"mmforge/corpus"
	"mmforge/internal/disk"
)

// The number must change with printOf. The file holds Prints, then their digest.
const cacheFile = ".pixels-2"

// A Cache knows each file's Print, so that no file is decoded twice, in this process or a later one.
// Being keyed by content, it is never stale, and its file can be deleted. It is safe for concurrent use.
type Cache struct {
	dir  string
	lent func() map[Digest]*Print

	mu    sync.Mutex
	known map[Digest]*Print
	grown bool
}

// OpenCache reads the cache in dir. Before it decodes a file, it looks in the cache in lender, if one is named.
func OpenCache(dir, lender string) *Cache {
	return &Cache{dir: dir, known: readCache(dir), lent: sync.OnceValue(func() map[Digest]*Print {
		if lender == "" {
			return nil
		}
		return readCache(lender)
	})}
}

func readCache(dir string) map[Digest]*Print {
	known := map[Digest]*Print{}
	data, _ := os.ReadFile(filepath.Join(dir, cacheFile))
	end := len(data) - len(Digest{})
	if end < 0 || Digest(data[end:]) != DigestOf(data[:end]) {
		return known
	}
	prints := make([]Print, end/binary.Size(Print{}))
	if _, err := binary.Decode(data, binary.LittleEndian, prints); err == nil {
		for i := range prints {
			known[prints[i].File] = &prints[i]
		}
	}
	return known
}

// Of returns a picture file's Print. It fails where corpus.Decode would.
func (c *Cache) Of(file []byte) (*Print, error) {
	key := DigestOf(file)
	c.mu.Lock()
	p := c.known[key]
	c.mu.Unlock()
	if p != nil {
		return p, nil
	}
	if p = c.lent()[key]; p == nil {
		if err := corpus.WithRaster(file, func(r *corpus.Raster) { p = printOf(r) }); err != nil {
			return nil, err
		}
		p.File = key
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.known[key], c.grown = p, true
	return p, nil
}

// Save writes the cache, after the last call of Of. If it cannot, the next process is only slower.
func (c *Cache) Save() {
	if !c.grown || os.MkdirAll(c.dir, 0o777) != nil {
		return
	}
	data := make([]byte, 0, binary.Size(Print{})*len(c.known)+len(Digest{}))
	for _, p := range c.known {
		data, _ = binary.Append(data, binary.LittleEndian, p)
	}
	checksum := DigestOf(data)
	_ = disk.Replace(filepath.Join(c.dir, cacheFile), append(data, checksum[:]...))
}
