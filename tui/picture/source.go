package picture

import (
	"errors"
	"fmt"
	"image"
	"io/fs"
	"math"
	"os"
	"slices"
	"sync"

	"github.com/kovidgoyal/imaging"

	"mmforge/corpus"
)

const (
	maxFileBytes = 256 << 20
	keptPixels   = 3_000_000 // more than a terminal shows at once
	cacheBytes   = 32 << 20
	cacheFiles   = 64
)

// A source is a decoded file without its margins.
type source struct {
	pixels   *image.NRGBA
	original image.Point
	paper    rgb
	photo    bool
}

type rgb [3]int

func rgbAt(img *image.NRGBA, x, y int) rgb {
	p := img.Pix[y*img.Stride+4*x:]
	return rgb{int(p[0]), int(p[1]), int(p[2])}
}

func (c rgb) luma() int { return (77*c[0] + 150*c[1] + 29*c[2]) >> 8 }

// distance is the largest difference in any channel.
func (c rgb) distance(d rgb) int { return max(abs(c[0]-d[0]), abs(c[1]-d[1]), abs(c[2]-d[2])) }

func (c rgb) plus(d rgb) rgb { return rgb{c[0] + d[0], c[1] + d[1], c[2] + d[2]} }

func (c rgb) over(n int) rgb { return rgb{c[0] / n, c[1] / n, c[2] / n} }

func abs(n int) int { return max(n, -n) }

func newSource(img image.Image) *source {
	s := &source{original: img.Bounds().Size()}
	if shrink := math.Sqrt(keptPixels / float64(s.original.X*s.original.Y)); shrink < 1 {
		size := image.Pt(max(1, round(float64(s.original.X)*shrink)), max(1, round(float64(s.original.Y)*shrink)))
		s.pixels = resize(img, size, imaging.Box)
	} else {
		s.pixels = imaging.Clone(img)
	}
	s.findPaper()
	if !s.photo {
		s.pixels = imaging.Crop(s.pixels, s.inked())
	}
	return s
}

// A tally counts colours, with near ones as one.
type tally struct {
	counts map[rgb]int
	total  int
}

func (t *tally) add(c rgb) {
	t.counts[c.over(4)]++
	t.total++
}

// commonest returns the commonest colour, and the share that the n commonest have together.
func (t *tally) commonest(n int) (colour rgb, share float64) {
	var counts []int
	most := 0
	for c, count := range t.counts {
		counts = append(counts, count)
		if count > most || count == most && slices.Compare(c[:], colour[:]) > 0 {
			most, colour = count, c
		}
	}
	slices.Sort(counts)
	for _, count := range counts[max(0, len(counts)-n):] {
		share += float64(count) / float64(t.total)
	}
	return rgb{colour[0] * 255 / 63, colour[1] * 255 / 63, colour[2] * 255 / 63}, share
}

// findPaper tells a drawing, which is mostly a few flat colours, from a photograph, and finds its ground.
func (s *source) findPaper() {
	size := s.pixels.Rect.Size()
	all, rim := tally{counts: map[rgb]int{}}, tally{counts: map[rgb]int{}}
	step := size.Div(100).Add(image.Pt(1, 1))
	for y := 0; y < size.Y; y += step.Y {
		for x := 0; x < size.X; x += step.X {
			c := rgbAt(s.pixels, x, y)
			all.add(c)
			if min(x, size.X-1-x) <= size.X/25 || min(y, size.Y-1-y) <= size.Y/25 {
				rim.add(c)
			}
		}
	}
	inside, flat := all.commonest(6)
	s.photo = flat < 0.55
	// The rim decides, since a filled shape can outweigh the ground; but a tinted panel is ground too.
	if s.paper, _ = rim.commonest(1); s.paper.distance(inside) < 32 {
		s.paper = inside
	}
}

// inked bounds all that differs from the paper, with a little air.
func (s *source) inked() image.Rectangle {
	whole := s.pixels.Rect
	found := image.Rectangle{Min: whole.Max}
	for y := range whole.Dy() {
		for x := range whole.Dx() {
			if rgbAt(s.pixels, x, y).distance(s.paper) > 28 {
				found.Min = image.Pt(min(found.Min.X, x), min(found.Min.Y, y))
				found.Max = image.Pt(max(found.Max.X, x+1), y+1)
			}
		}
	}
	if found.Empty() {
		return whole
	}
	return found.Inset(-2 - max(found.Dx(), found.Dy())/100).Intersect(whole)
}

// A cache keeps the sources that were used last.
type cache struct {
	limit int

	decoding sync.Mutex // one file at a time bounds memory
	mu       sync.Mutex
	entries  []cached // the oldest first
}

type cached struct {
	file fs.FileInfo
	*source
}

func (c *cache) load(path string) (*source, error) {
	info, err := os.Stat(path)
	if err != nil {
		return nil, err
	}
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
	c.keep(cached{info, s})
	return s, nil
}

// find goes by the file's identity, so a picture's hard links in other stage folders share an entry.
func (c *cache) find(file fs.FileInfo) *source {
	c.mu.Lock()
	defer c.mu.Unlock()
	for i, entry := range c.entries {
		if entry.file.Size() == file.Size() && entry.file.ModTime().Equal(file.ModTime()) && os.SameFile(entry.file, file) {
			c.entries = append(slices.Delete(c.entries, i, i+1), entry)
			return entry.source
		}
	}
	return nil
}

func (c *cache) keep(entry cached) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.entries = append(c.entries, entry)
	for len(c.entries) > cacheFiles || len(c.entries) > 1 && c.bytes() > c.limit {
		c.entries = slices.Delete(c.entries, 0, 1)
	}
}

func (c *cache) bytes() (total int) {
	for _, entry := range c.entries {
		total += len(entry.pixels.Pix)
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
