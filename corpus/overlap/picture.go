package overlap

import (
	"bytes"
	"cmp"
	"compress/flate"
	"crypto/sha256"
	"fmt"
	"io"
	"os"
	"slices"
	"sync"
)

// Matching has three steps: a scan over 4×4 thumbnails, a ranking by 24×24 ones,
// and for the best few, a comparison fine enough to see one changed digit.
const (
	coarseSide, mediumSide = 4, 24
	mostCompared           = 24
	noPicture              = -1
)

type (
	coarse [coarseSide * coarseSide]uint8
	medium [mediumSide * mediumSide]uint8
)

func quantize(to []uint8, from gray) {
	for i, ink := range from.ink {
		to[i] = uint8(min(int32(ink+0.5), 255))
	}
}

// thumbnails rule out most pictures before any is compared.
type thumbnails struct {
	coarse
	*medium
	slack int // how far a cell of the medium one may be off; more where the drawing is only a few pixels thick
}

// thumbnailsOf frames the ink and not the picture, so that margins do not matter.
func thumbnailsOf(g gray) thumbnails {
	const reach = 2.2 // deviations
	frame := func(s spread) grid {
		return grid{s.mean - reach*s.deviation, 2 * reach * s.deviation / mediumSide, mediumSide}
	}
	x, y := g.spreads()
	t := thumbnails{medium: new(medium), slack: 20 + int(200/min(x.deviation, y.deviation))}
	small, quarters := g.on(frame(x), frame(y), 0.5), grid{0, mediumSide / coarseSide, coarseSide}
	quantize(t.medium[:], small)
	quantize(t.coarse[:], small.on(quarters, quarters, 0.4))
	return t
}

// A storedPicture keeps its fine pixels compressed, in the index's file once it is added.
type storedPicture struct {
	thumbnails
	width, height int
	fine          []byte
	offset, size  int64
	row           int
}

var compressors = sync.Pool{New: func() any { w, _ := flate.NewWriter(nil, flate.BestSpeed); return w }}

func storable(g gray) *storedPicture {
	p := &storedPicture{thumbnails: thumbnailsOf(g), width: g.width, height: g.height}
	levels := make([]byte, len(g.ink))
	quantize(levels, g)
	var packed bytes.Buffer
	w := compressors.Get().(*flate.Writer)
	defer compressors.Put(w)
	w.Reset(&packed)
	_, _ = w.Write(levels) // a buffer takes everything
	_ = w.Close()
	p.fine = packed.Bytes()
	return p
}

type pictureIndex struct {
	coarse []coarse // apart from the rest, for a quick scan
	stored []*storedPicture
	known  map[[sha256.Size]byte]int
	file   *os.File
	size   int64
}

// add returns the picture's number, which its exact copies share.
func (x *pictureIndex) add(p *storedPicture, row int) (number int, err error) {
	if x.file == nil {
		if x.file, err = os.CreateTemp("", "mmforge-benchmark-"); err != nil {
			return 0, err
		}
		_ = os.Remove(x.file.Name()) // where the system allows it, so that a crash leaves nothing
		x.known = map[[sha256.Size]byte]int{}
	}
	key := sha256.Sum256(p.fine)
	if number, known := x.known[key]; known {
		return number, nil
	}
	if _, err := x.file.Write(p.fine); err != nil {
		return 0, err
	}
	p.row, p.offset, p.size, p.fine = row, x.size, int64(len(p.fine)), nil
	x.known[key], x.size = len(x.stored), x.size+p.size
	x.coarse, x.stored = append(x.coarse, p.coarse), append(x.stored, p)
	return len(x.stored) - 1, nil
}

func (x *pictureIndex) close() {
	if x.file != nil {
		_ = x.file.Close()
		_ = os.Remove(x.file.Name())
	}
}

// near sums the squared differences, and gives up at a cell that resampling cannot explain.
func near(a, b []uint8, slack int) (distance int, ok bool) {
	for i, ink := range a {
		low, high := int(min(ink, b[i])), int(max(ink, b[i]))
		if high-low > slack+min(high/4, 2*slack) {
			return 0, false
		}
		distance += (high - low) * (high - low)
	}
	return distance, true
}

func (x *pictureIndex) find(query gray) (row int, found bool, err error) {
	type candidate struct {
		*storedPicture
		distance int
	}
	var candidates []candidate
	own := thumbnailsOf(query)
	for i := range x.coarse {
		if _, ok := near(own.coarse[:], x.coarse[i][:], 3); !ok {
			continue
		}
		if distance, ok := near(own.medium[:], x.stored[i].medium[:], max(own.slack, x.stored[i].slack)); ok {
			candidates = append(candidates, candidate{x.stored[i], distance})
		}
	}
	slices.SortStableFunc(candidates, func(a, b candidate) int { return cmp.Compare(a.distance, b.distance) })
	for _, p := range candidates[:min(len(candidates), mostCompared)] {
		if p.distance > 3*candidates[0].distance+len(medium{}) {
			break
		}
		fine, err := x.fine(p.storedPicture)
		if err != nil {
			return 0, false, fmt.Errorf("cannot read the benchmark's temporary file: %w", err)
		}
		if samePicture(query, fine) {
			return p.row, true, nil
		}
	}
	return 0, false, nil
}

func (x *pictureIndex) fine(p *storedPicture) (gray, error) {
	levels := make([]byte, p.width*p.height)
	if _, err := io.ReadFull(flate.NewReader(io.NewSectionReader(x.file, p.offset, p.size)), levels); err != nil {
		return gray{}, err
	}
	g := gray{p.width, p.height, make([]float32, len(levels))}
	for i, level := range levels {
		g.ink[i] = float32(level)
	}
	return g, nil
}
