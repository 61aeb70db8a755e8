package ingest

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"image"
	"io"
	"math"
	"os"
	"path/filepath"
	"sync"

	"github.com/kovidgoyal/imaging/nrgba"
	"github.com/natefinch/atomic"
	"golang.org/x/sync/semaphore"

	"mmforge/corpus"
)

type digest [16]byte

func digestOf(data []byte) digest {
	sum := sha256.Sum256(data)
	return digest(sum[:16])
}

// pixelBudget bounds the decoded pictures that all cores hold at once. A larger picture is decoded alone.
const pixelBudget = 16_000_000

var decoding = semaphore.NewWeighted(pixelBudget)

// WithPixels decodes a picture file for use, within a memory budget that all its callers share.
func WithPixels(file []byte, use func(image.Image)) error {
	_, size, err := corpus.Sniff(file)
	if err != nil {
		return err
	}
	share := min(int64(size.X*size.Y), pixelBudget)
	if err := decoding.Acquire(context.Background(), share); err != nil {
		return err
	}
	defer decoding.Release(share)
	img, err := corpus.Decode(file)
	if err == nil {
		use(img)
	}
	return err
}

// Lines gives the lines of an opaque picture as RGBA bytes, each valid until the next call.
func Lines(img image.Image) func(y int) []byte {
	width := img.Bounds().Dx()
	inPlace := func(pix []byte, stride int) func(int) []byte {
		return func(y int) []byte { return pix[y*stride : y*stride+4*width] }
	}
	switch img := img.(type) {
	case *image.RGBA:
		return inPlace(img.Pix, img.Stride)
	case *image.NRGBA:
		return inPlace(img.Pix, img.Stride)
	}
	scanner, line := nrgba.NewNRGBAScanner(img), make([]byte, 4*width)
	return func(y int) []byte {
		scanner.Scan(0, y, width, y+1, line)
		return line
	}
}

// inked leaves out a line's white margins, which are most of a figure.
func inked(line []byte) (start, end int) {
	for end = len(line); end >= 8 && binary.LittleEndian.Uint64(line[end-8:]) == math.MaxUint64; {
		end -= 8
	}
	for start+8 <= end && binary.LittleEndian.Uint64(line[start:]) == math.MaxUint64 {
		start += 8
	}
	return start, end
}

// pixels identify a picture whatever file it is in. The fields are exported for encoding/binary.
type pixels struct {
	Digest        digest
	Width, Height int32
	JPEG          bool
	Inked         int32     // how many are not white
	Sketch        [16]int32 // darkness summed under pseudo-random signs, which roughly preserves distances
}

func pixelsOf(img image.Image) pixels {
	size := img.Bounds().Size()
	p := pixels{Width: int32(size.X), Height: int32(size.Y)}
	hash := sha256.New()
	fmt.Fprint(hash, size)
	lineAt, place := Lines(img), make([]byte, 0, 8)
	for y := range size.Y {
		line := lineAt(y)
		start, end := inked(line)
		hash.Write(binary.LittleEndian.AppendUint64(place, uint64(start)<<32|uint64(end)))
		hash.Write(line[start:end])
		for x := start; x < end; x += 4 {
			rgba := binary.LittleEndian.Uint32(line[x:])
			if rgba == math.MaxUint32 {
				continue
			}
			darkness := 255 - int32(77*(rgba&255)+150*(rgba>>8&255)+29*(rgba>>16&255)+128)>>8
			random := uint64(y*len(line)+x) * 0x9E3779B97F4A7C15
			random = (random ^ random>>32) * 0xD6E8FEB86659FD93
			p.Sketch[random>>60] += darkness * (int32(random>>58&2) - 1)
			p.Inked++
		}
	}
	p.Digest = digest(hash.Sum(nil))
	return p
}

// decodedFrom is true of a JPEG and a lossless copy of it. Their digests differ, because JPEG decoders round differently.
func (p *pixels) decodedFrom(other *pixels) bool {
	const meanSquareError = 8
	return p.JPEG != other.JPEG && p.Width == other.Width && p.Height == other.Height &&
		p.distance(other) <= meanSquareError*float64(min(p.Inked, other.Inked))
}

// distance estimates the sum of the squared differences in brightness.
func (p *pixels) distance(other *pixels) (sum float64) {
	for i := range p.Sketch {
		difference := float64(p.Sketch[i]) - float64(other.Sketch[i])
		sum += difference * difference
	}
	return sum
}

// A pixelCache knows the pixels of a file by its digest, so that no file is decoded twice,
// in this ingest or a later one. Being keyed by content, it is never stale, and it can be deleted.
// The number in its file name must change with pixelsOf.
type pixelCache struct {
	file  string
	mu    sync.Mutex
	known map[digest]*pixels
	grown bool
}

type cacheEntry struct {
	File   digest
	Pixels pixels
}

func loadPixelCache(dir string) *pixelCache {
	c := &pixelCache{file: filepath.Join(dir, ".pixels-1"), known: map[digest]*pixels{}}
	data, _ := os.ReadFile(c.file)
	if len(data) < len(digest{}) || digest(data) != digestOf(data[len(digest{}):]) {
		return c
	}
	data = data[len(digest{}):]
	entries := make([]cacheEntry, len(data)/binary.Size(cacheEntry{}))
	if _, err := binary.Decode(data, binary.LittleEndian, entries); err == nil {
		for i := range entries {
			c.known[entries[i].File] = &entries[i].Pixels
		}
	}
	return c
}

func (c *pixelCache) of(file []byte) (*pixels, error) {
	key := digestOf(file)
	c.mu.Lock()
	p := c.known[key]
	c.mu.Unlock()
	if p != nil {
		return p, nil
	}
	if err := WithPixels(file, func(img image.Image) { p = new(pixelsOf(img)) }); err != nil {
		return nil, err
	}
	p.JPEG = bytes.HasPrefix(file, []byte("\xff\xd8"))
	c.mu.Lock()
	defer c.mu.Unlock()
	c.known[key], c.grown = p, true
	return p, nil
}

func (c *pixelCache) save() {
	if !c.grown {
		return
	}
	data := make([]byte, 0, binary.Size(cacheEntry{})*len(c.known))
	for key, p := range c.known {
		data, _ = binary.Append(data, binary.LittleEndian, &cacheEntry{key, *p})
	}
	checksum := digestOf(data)
	// Without the file, the next ingest is only slower.
	_ = atomic.WriteFile(c.file, io.MultiReader(bytes.NewReader(checksum[:]), bytes.NewReader(data)))
}
