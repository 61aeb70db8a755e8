package picture

import (
	"image"
	"image/color"

	"github.com/kovidgoyal/imaging"
	"github.com/kovidgoyal/imaging/nrgba"
)

// resize returns a part of a picture as a new one, whose corner is at 0, 0.
func resize(img *image.NRGBA, part image.Rectangle, size image.Point) *image.NRGBA {
	if size.X > part.Dx() || size.Y > part.Dy() {
		// Calling it opaque would give three bytes a pixel, which are slow to convert back.
		return imaging.AsNRGBA(imaging.ResizeWithOpacity(img.SubImage(part), size.X, size.Y, imaging.CatmullRom, false))
	}
	return shrink(part.Size(), size, func(y int) []uint8 { return img.Pix[img.PixOffset(part.Min.X, part.Min.Y+y):] })
}

// shrink gives each new pixel the mean of the area that it covers, so no hairline is lost. It reads
// rows of four bytes a pixel, and is several times faster than a general filter.
func shrink(from, to image.Point, row func(y int) []uint8) *image.NRGBA {
	out := image.NewNRGBA(image.Rectangle{Max: to})
	columns := make([]uint32, 4*from.X)
	for y := range to.Y {
		clear(columns)
		for source := y * from.Y / to.Y; source*to.Y < (y+1)*from.Y; source++ {
			weight := uint32(overlap(y, from.Y, source, to.Y))
			for i, v := range row(source)[:len(columns)] {
				columns[i] += uint32(v) * weight
			}
		}
		whole, source := uint64(from.X)*uint64(from.Y), 0
		for x := range to.X {
			r, g, b := whole/2, whole/2, whole/2
			for ; source*to.X < (x+1)*from.X; source++ {
				weight, c := uint64(overlap(x, from.X, source, to.X)), columns[4*source:4*source+3]
				r, g, b = r+uint64(c[0])*weight, g+uint64(c[1])*weight, b+uint64(c[2])*weight
			}
			source-- // the last one may reach into the next pixel
			p := out.Pix[y*out.Stride+4*x:]
			p[0], p[1], p[2], p[3] = uint8(r/whole), uint8(g/whole), uint8(b/whole), 255
		}
	}
	return out
}

// reduced copies an opaque picture at a size no larger than its own.
func reduced(img image.Image, size image.Point) *image.NRGBA {
	from := img.Bounds()
	if size == from.Size() {
		return imaging.Clone(img)
	}
	row := make([]uint8, 4*from.Dx())
	planes, ok := img.(*image.YCbCr)
	if !ok || from.Min != (image.Point{}) {
		scanner := nrgba.NewNRGBAScanner(img)
		return shrink(from.Size(), size, func(y int) []uint8 {
			scanner.Scan(0, y, from.Dx(), y+1, row)
			return row
		})
	}
	// A JPEG is shrunk as it is stored, so that only the pixels that are kept need converting.
	chroma := make([]int, from.Dx())
	for x := range chroma {
		chroma[x] = planes.COffset(x, 0)
	}
	out := shrink(from.Size(), size, func(y int) []uint8 {
		luma, blue, red := planes.Y[planes.YOffset(0, y):], planes.Cb[planes.COffset(0, y):], planes.Cr[planes.COffset(0, y):]
		for x, c := range chroma {
			p := row[4*x : 4*x+3]
			p[0], p[1], p[2] = luma[x], blue[c], red[c]
		}
		return row
	})
	for p := out.Pix; len(p) >= 4; p = p[4:] {
		p[0], p[1], p[2] = color.YCbCrToRGB(p[0], p[1], p[2])
	}
	return out
}
