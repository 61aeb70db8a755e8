package pixels

import (
	"bytes"
	"image"
	"image/png"
	"os"
	"path/filepath"
	"testing"
)

func TestACacheIsKeptAndLentUnlessItIsDamaged(t *testing.T) {
	var file bytes.Buffer
	_ = png.Encode(&file, image.NewGray(image.Rect(0, 0, 30, 20)))
	width := func(c *Cache) int32 {
		p, err := c.Of(file.Bytes())
		if err != nil {
			t.Fatal(err)
		}
		return p.Width
	}
	const mark = 77 // which no decoding would give
	dir, other := t.TempDir(), t.TempDir()
	first := OpenCache(dir, "")
	p, _ := first.Of(file.Bytes())
	p.Width = mark
	first.Save()
	if kept, lent := width(OpenCache(dir, "")), width(OpenCache(other, dir)); kept != mark || lent != mark {
		t.Errorf("the file was decoded again: %d, %d", kept, lent)
	}
	data, _ := os.ReadFile(filepath.Join(dir, cacheFile))
	data[len(Digest{})]++
	if err := os.WriteFile(filepath.Join(dir, cacheFile), data, 0o666); err != nil || width(OpenCache(dir, "")) != 30 {
		t.Error("a damaged cache was believed", err)
	}
}
