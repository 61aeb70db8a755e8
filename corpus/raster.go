package corpus

import (
	"context"
	"image"
	"runtime"
	"slices"

	"github.com/kovidgoyal/imaging/nrgba"
	"github.com/kovidgoyal/imaging/types"
	"golang.org/x/sync/semaphore"
)

// pixelBudget bounds the decoded pictures that all cores hold at once. A larger picture is decoded alone.
const pixelBudget = 16_000_000

var decoding = semaphore.NewWeighted(pixelBudget)

// A Raster gives what Decode would, a line at a time, and so needs no second copy of a large picture.
type Raster struct {
	Size image.Point
	JPEG bool
	AsIs bool // Prepare would return the file unchanged

	stored      image.Image
	opaque      bool
	orientation int
	scanner     types.Scanner
	line        []byte
}

// WithRaster decodes a picture file for use, within a memory budget that all its callers share.
func WithRaster(file []byte, use func(*Raster)) error {
	h, err := inspect(file)
	if err != nil {
		return err
	}
	share := min(area(h.size()), pixelBudget)
	if err := decoding.Acquire(context.Background(), share); err != nil {
		return err
	}
	defer decoding.Release(share)
	if share == pixelBudget {
		defer runtime.GC() // or the next large picture would be allocated beside this one's garbage
	}
	img, err := decodePixels(file)
	if err != nil {
		return err
	}
	r := &Raster{Size: img.Bounds().Size(), JPEG: h.format == "jpeg", stored: img, opaque: h.portable && !h.mayBeTransparent || opaque(img)}
	r.AsIs = r.opaque && h.acceptable(file)
	if h.orientation <= 8 {
		r.orientation = h.orientation
	}
	if r.orientation >= 5 {
		r.Size.X, r.Size.Y = r.Size.Y, r.Size.X
	}
	use(r)
	return nil
}

// Image is the whole picture, as Decode returns it.
func (r *Raster) Image() image.Image { return upright(flatten(r.stored), r.orientation) }

// Line returns a line as RGBA bytes, which are valid until the next call.
func (r *Raster) Line(y int) []byte {
	if img, ok := r.stored.(*image.RGBA); ok && r.opaque && r.orientation <= 1 {
		return img.Pix[y*img.Stride:][:4*r.Size.X]
	}
	if r.scanner == nil {
		r.scanner, r.line = nrgba.NewNRGBAScanner(r.stored), make([]byte, 4*r.Size.X)
	}
	// EXIF's orientations 5 to 8 turn columns into lines. Some take them from the far side, and some backwards.
	if slices.Contains([]int{3, 4, 7, 8}, r.orientation) {
		y = r.Size.Y - 1 - y
	}
	if r.orientation >= 5 {
		r.scanner.Scan(y, 0, y+1, r.Size.X, r.line)
	} else {
		r.scanner.Scan(0, y, r.Size.X, y+1, r.line)
	}
	if slices.Contains([]int{2, 3, 6, 7}, r.orientation) {
		r.scanner.ReverseRow(&image.NRGBA{Pix: r.line, Stride: len(r.line), Rect: image.Rect(0, 0, r.Size.X, 1)}, 0)
	}
	if !r.opaque {
		whiten(r.line)
	}
	return r.line
}
