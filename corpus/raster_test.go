package corpus

import (
	"bytes"
	"image"
	"image/color"
	"image/draw"
	"slices"
	"testing"
)

func TestARastersLinesAreTheDecodedPictures(t *testing.T) {
	clear, paletted := marked(24, 16), image.NewPaletted(image.Rect(0, 0, 24, 16), color.Palette{color.Transparent, color.Black})
	clear.Set(20, 3, color.NRGBA{200, 10, 10, 100})
	paletted.Set(2, 1, color.Black)
	files := [][]byte{encoded(marked(24, 16), "png"), encoded(clear, "png"), encoded(paletted, "png"), encoded(paletted, "gif")}
	for orientation := range byte(10) {
		files = append(files, turned(marked(24, 16), orientation))
	}
	for n, file := range files {
		img, _ := Decode(file)
		want := image.NewRGBA(img.Bounds())
		draw.Draw(want, want.Rect, img, image.Point{}, draw.Src)
		ready, _ := Prepare(file)
		err := WithRaster(file, func(r *Raster) {
			var lines []byte
			for y := range r.Size.Y {
				lines = append(lines, r.Line(y)...)
			}
			if r.Size != want.Rect.Size() || !slices.Equal(lines, want.Pix) || r.AsIs != bytes.Equal(ready.Data, file) {
				t.Errorf("file %d differs: %v, as it is: %v", n, r.Size, r.AsIs)
			}
		})
		if err != nil {
			t.Fatal(err)
		}
	}
}
