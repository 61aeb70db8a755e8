package corpus

import (
	"bytes"
	"encoding/base64"
	"encoding/binary"
	"hash/crc32"
	"image"
	"image/color"
	"image/draw"
	"image/gif"
	"image/jpeg"
	"image/png"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

// marked is white with a black top left quarter.
func marked(width, height int) *image.NRGBA {
	img := image.NewNRGBA(image.Rect(0, 0, width, height))
	draw.Draw(img, img.Rect, image.White, image.Point{}, draw.Src)
	draw.Draw(img, image.Rect(0, 0, width/2, height/2), image.Black, image.Point{}, draw.Src)
	return img
}

func encoded(img image.Image, format string) []byte {
	var out bytes.Buffer
	switch format {
	case "png":
		_ = png.Encode(&out, img)
	case "jpeg":
		_ = jpeg.Encode(&out, img, nil)
	case "gif":
		_ = gif.Encode(&out, img, nil)
	}
	return out.Bytes()
}

// turned is a JPEG with an EXIF orientation.
func turned(img image.Image, orientation byte) []byte {
	exif := []byte("\xff\xe1\x00\x1eExif\x00\x00MM\x00*\x00\x00\x00\x08\x00\x01\x01\x12\x00\x03\x00\x00\x00\x01\x00")
	return slices.Insert(encoded(img, "jpeg"), 2, append(exif, orientation, 0, 0)...)
}

func prepared(t *testing.T, file []byte) image.Image {
	t.Helper()
	p, err := Prepare(file)
	if err != nil {
		t.Fatal(err)
	}
	img, format, err := image.Decode(bytes.NewReader(p.Data))
	if err != nil || p.MIME != "image/"+format || format == "gif" || img.Bounds().Size() != image.Pt(p.Width, p.Height) {
		t.Fatalf("%s %d×%d is %s: %v", p.MIME, p.Width, p.Height, format, err)
	}
	return img
}

func dark(img image.Image, x, y int) bool {
	return color.GrayModel.Convert(img.At(x, y)).(color.Gray).Y < 128
}

func TestPrepareKeepsAGoodFileAndRefusesEveryCut(t *testing.T) {
	for _, format := range []string{"png", "jpeg"} {
		file := encoded(marked(40, 20), format)
		if p, err := Prepare(file); err != nil || &p.Data[0] != &file[0] || p.MIME != "image/"+format {
			t.Errorf("%s: %s, %v", format, p.MIME, err)
		}
		for n := range len(file) {
			if _, err := Prepare(file[:n]); err == nil {
				t.Fatalf("%s cut at %d of %d passed", format, n, len(file))
			}
		}
	}
}

func TestPrepareMends(t *testing.T) {
	clear := image.NewNRGBA(image.Rect(0, 0, 20, 20))
	clear.Set(1, 1, color.Black)
	if img := prepared(t, encoded(clear, "png")); !opaque(img) || dark(img, 0, 0) || !dark(img, 1, 1) {
		t.Error("transparency is not flattened on white")
	}
	if img := prepared(t, turned(marked(40, 20), 6)); img.Bounds().Dx() != 20 || !dark(img, 18, 2) || dark(img, 2, 2) {
		t.Error("orientation 6 is not turned clockwise")
	}
	if size := prepared(t, encoded(marked(3000, 4), "png")).Bounds().Size(); size != image.Pt(3000, 21) {
		t.Errorf("a strip is padded to %v", size)
	}
	if img := prepared(t, encoded(marked(20, 20), "gif")); !dark(img, 2, 2) {
		t.Error("a GIF lost its drawing")
	}
}

func TestHugePictureIsRefusedByItsHeader(t *testing.T) {
	file := encoded(marked(20, 20), "png")
	binary.BigEndian.PutUint32(file[16:], 50_000)
	binary.BigEndian.PutUint32(file[20:], 50_000)
	binary.BigEndian.PutUint32(file[29:], crc32.ChecksumIEEE(file[12:29]))
	if _, err := Decode(file); err == nil || !strings.Contains(err.Error(), "50000×50000") {
		t.Fatal(err)
	}
}

func TestAnyChangedByteOfAPNGIsNoticed(t *testing.T) {
	good := encoded(marked(40, 20), "png")
	rapid.Check(t, func(t *rapid.T) {
		file := slices.Clone(good)
		file[rapid.IntRange(0, len(file)-1).Draw(t, "at")] ^= rapid.ByteMin(1).Draw(t, "bits")
		if _, err := Prepare(file); err == nil {
			t.Fatal("passed")
		}
	})
}

func BenchmarkPrepare(b *testing.B) {
	for _, format := range []string{"png", "jpeg"} {
		file := encoded(marked(800, 600), format)
		b.Run(format, func(b *testing.B) {
			for b.Loop() {
				if _, err := Prepare(file); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}

func TestLossyWebPKeepsItsWhite(t *testing.T) {
	file, _ := base64.StdEncoding.DecodeString("UklGRiQAAABXRUJQVlA4IBgAAAAwAQCdASoQABAAAUAmJaQAA3AA/vz0AAA=")
	if white := color.GrayModel.Convert(prepared(t, file).At(8, 8)).(color.Gray).Y; white < 253 {
		t.Errorf("white became %d", white)
	}
}
