package corpus

import (
	"bytes"
	"errors"
	"fmt"
	"image"
	"image/draw"
	"image/jpeg"
	"image/png"
	"math"

	"github.com/kovidgoyal/imaging" // also registers GIF, WebP, BMP and TIFF
)

// MaxPixels is the largest picture that is decoded.
const MaxPixels = 80_000_000

// ErrTooManyPixels refuses a picture over MaxPixels.
var ErrTooManyPixels = errors.New("the picture has too many pixels")

// What the strictest provider, Volcengine Ark, accepts.
const (
	providerBytes  = 10_000_000
	providerPixels = 36_000_000
	providerSide   = 15
	providerAspect = 150
)

// A Picture is an upright, opaque PNG or JPEG that every provider accepts.
type Picture struct {
	Data          []byte
	MIME          string
	Width, Height int
}

// Prepare makes a picture file fit for a provider. Data is the file itself when nothing needs doing.
// An opaque PNG is then checked by its checksums and a JPEG by its segments, without decoding either.
func Prepare(file []byte) (Picture, error) {
	h, err := inspect(file)
	if err != nil {
		return Picture{}, err
	}
	asIs := h.acceptable(file)
	original := Picture{file, "image/" + h.format, h.Width, h.Height}
	if asIs && !h.mayBeTransparent {
		return original, nil
	}
	img, err := decodePixels(file)
	if err != nil {
		return Picture{}, err
	}
	if asIs && opaque(img) {
		return original, nil
	}
	return encodeWithinLimits(upright(flatten(img), h.orientation), h.format == "jpeg")
}

// acceptable is true of a file that every provider takes as it is, provided that it is opaque.
func (h header) acceptable(file []byte) bool {
	size := h.size()
	return h.portable && h.orientation <= 1 && len(file) < providerBytes && padded(size) == size && area(size) <= providerPixels
}

// Decode returns a picture file's pixels, upright and flattened on white.
func Decode(file []byte) (image.Image, error) {
	h, err := inspect(file)
	if err != nil {
		return nil, err
	}
	img, err := decodePixels(file)
	if err != nil {
		return nil, err
	}
	return upright(flatten(img), h.orientation), nil
}

func decodePixels(file []byte) (img image.Image, err error) {
	defer func() {
		if recover() != nil { // one bad file must not end a run
			img, err = nil, corrupt(errors.New("its decoder failed"))
		}
	}()
	img, format, err := image.Decode(bytes.NewReader(file))
	if err != nil {
		return nil, corrupt(err)
	}
	if format == "webp" {
		expandVideoRange(img)
	}
	return img, nil
}

// expandVideoRange makes a lossy WebP's white white. WebP stores brightness from 16 to 235,
// and its decoder returns that in a type that means 0 to 255.
func expandVideoRange(img image.Image) {
	planes, ok := img.(*image.YCbCr)
	if withAlpha, has := img.(*image.NYCbCrA); has {
		planes, ok = &withAlpha.YCbCr, true
	}
	if !ok {
		return
	}
	expand := func(plane []uint8, from, to, span float64) {
		var table [256]uint8
		for level := range table {
			table[level] = uint8(min(max(math.Round((float64(level)-from)*255/span+to), 0), 255))
		}
		for i, level := range plane {
			plane[i] = table[level]
		}
	}
	expand(planes.Y, 16, 0, 219)
	expand(planes.Cb, 128, 128, 224)
	expand(planes.Cr, 128, 128, 224)
}

func corrupt(cause error) error {
	return fmt.Errorf("the picture is corrupt or cut short (%w): replace the file", cause)
}

func opaque(img image.Image) bool {
	o, ok := img.(interface{ Opaque() bool })
	return ok && o.Opaque()
}

// flatten may reuse the pixels of img.
func flatten(img image.Image) image.Image {
	if opaque(img) {
		return img
	}
	straight, ok := img.(*image.NRGBA)
	if !ok {
		return onWhite(img, img.Bounds().Size())
	}
	whiten(straight.Pix)
	return &image.RGBA{Pix: straight.Pix, Stride: straight.Stride, Rect: straight.Rect}
}

// whiten lays pixels with straight alpha on white.
func whiten(pixels []byte) {
	for p := pixels; len(p) >= 4; p = p[4:] {
		if alpha := uint(p[3]); alpha != 255 {
			white := 255*(255-alpha) + 127
			p[0] = uint8((uint(p[0])*alpha + white) / 255)
			p[1] = uint8((uint(p[1])*alpha + white) / 255)
			p[2] = uint8((uint(p[2])*alpha + white) / 255)
			p[3] = 255
		}
	}
}

// onWhite centres img on a white canvas.
func onWhite(img image.Image, size image.Point) image.Image {
	canvas := image.NewRGBA(image.Rectangle{Max: size})
	draw.Draw(canvas, canvas.Rect, image.White, image.Point{}, draw.Src)
	margin := size.Sub(img.Bounds().Size()).Div(2)
	draw.Draw(canvas, canvas.Rect.Add(margin), img, img.Bounds().Min, draw.Over)
	return canvas
}

func upright(img image.Image, orientation int) image.Image {
	if orientation < 2 || orientation > 8 {
		return img
	}
	return [...]func(image.Image) image.Image{
		2: imaging.FlipH, 3: imaging.Rotate180, 4: imaging.FlipV, 5: imaging.Transpose,
		6: imaging.Rotate270, 7: imaging.Transverse, 8: imaging.Rotate90,
	}[orientation](img)
}

func area(size image.Point) int64 { return int64(size.X) * int64(size.Y) }

// padded is the smallest size around size whose sides a provider accepts.
func padded(size image.Point) image.Point {
	least := max(providerSide, max(size.X, size.Y)/providerAspect+1)
	return image.Pt(max(size.X, least), max(size.Y, least))
}

// encodeWithinLimits prefers PNG for drawings, then JPEG at full size, and only then fewer pixels.
func encodeWithinLimits(img image.Image, lossy bool) (Picture, error) {
	full := img.Bounds().Size()
	scale := 1.0
	if pixels := area(padded(full)); pixels > providerPixels {
		scale = 0.995 * math.Sqrt(providerPixels/float64(pixels))
	}
	for {
		fitted := img
		if scale < 1 {
			fitted = imaging.Resize(img, max(1, int(float64(full.X)*scale)), max(1, int(float64(full.Y)*scale)), imaging.CatmullRom)
		}
		size := padded(fitted.Bounds().Size())
		if size != fitted.Bounds().Size() {
			fitted = onWhite(fitted, size)
		}
		var out bytes.Buffer
		var err error
		mime := "image/png"
		if lossy {
			mime, err = "image/jpeg", jpeg.Encode(&out, fitted, &jpeg.Options{Quality: 92})
		} else {
			err = (&png.Encoder{CompressionLevel: png.BestSpeed}).Encode(&out, fitted)
		}
		switch {
		case err != nil:
			return Picture{}, fmt.Errorf("cannot encode the picture: %w", err)
		case out.Len() < providerBytes:
			return Picture{out.Bytes(), mime, size.X, size.Y}, nil
		case lossy:
			scale *= 0.9 * math.Sqrt(providerBytes/float64(out.Len()))
		}
		lossy = true
	}
}
