package picture

import (
	"image"
	"image/color"
	"strings"
	"testing"

	"github.com/charmbracelet/x/ansi"
	"golang.org/x/image/font"
	"golang.org/x/image/font/gofont/goregular"
	"golang.org/x/image/font/opentype"
	"golang.org/x/image/math/fixed"
	"pgregory.net/rapid"

	"mmforge/themes"
)

// writeOn prints text with digits 13 pixels high, from the left end of its baseline.
func writeOn(t rapid.TB, img *image.NRGBA, x, y int, text string) {
	parsed, err := opentype.Parse(goregular.TTF)
	if err != nil {
		t.Fatal(err)
	}
	face, err := opentype.NewFace(parsed, &opentype.FaceOptions{Size: 18, DPI: 72})
	if err != nil {
		t.Fatal(err)
	}
	(&font.Drawer{Dst: img, Src: image.Black, Face: face, Dot: fixed.P(x, y)}).DrawString(text)
}

// drawn is a picture's dots at full screen in an 80×24 terminal.
func drawn(img *image.NRGBA) *canvas {
	s, box := newSource(img), image.Pt(156, 80)
	part, size := camera{}.window(s.pixels.Rect.Size(), box)
	return s.dots(part, size, box, true)
}

// patches finds the connected dots of letters.
func patches(c *canvas) []blot {
	only := newPlane(c.size())
	for i, d := range c.v {
		if d == letter {
			only.v[i] = 255
		}
	}
	return blots(only, 1, c.w)
}

// holes counts the gaps that letters enclose.
func holes(c *canvas) int {
	// Doubling, and thickening by one, closes the corners where dots touch diagonally.
	gaps := newPlane(c.size().Mul(2))
	for i, d := range c.v {
		if d == letter {
			gaps.row(i / c.w * 2)[i%c.w*2] = 255
		}
	}
	return len(blots(gaps.grown(1).inverted(), 1, 0)) - 1
}

func TestSmallDigitsGrowAndKeepTheirShape(t *testing.T) {
	for text, want := range map[string]int{"35": 0, "38": 2, "69": 2, "868": 5} {
		img := boxed(color.White, color.Black)
		writeOn(t, img, 280, 300, text)
		c := drawn(img)
		digits := patches(c)
		if len(digits) != len(text) || holes(c) != want {
			t.Errorf("%s has %d patches and %d holes", text, len(digits), holes(c))
		}
		for _, digit := range digits {
			if digit.bounds.Dy() < 9 {
				t.Errorf("%s: a digit is %d dots high", text, digit.bounds.Dy())
			}
		}
	}
}

func TestLabelsStayOnTheirSideOfALine(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		img, line := boxed(color.White, color.Black), rapid.IntRange(210, 390).Draw(t, "line")
		paint(img, image.Rect(150, line, 450, line+2), color.Black)
		above, baseline := rapid.Bool().Draw(t, "above"), line+19
		if above {
			baseline = line - 4
		}
		writeOn(t, img, rapid.IntRange(160, 410).Draw(t, "x"), baseline, "42")
		c := drawn(img)
		digits := patches(c)
		if len(digits) == 0 {
			t.Fatal("the label is lost")
		}
		for _, digit := range digits {
			crossed := 0 // lines between the digit and the top
			for y := range middle(digit.bounds).Y {
				if x := middle(digit.bounds).X; c.at(x, y) == int(solid) && c.at(x, y-1) != int(solid) {
					crossed++
				}
			}
			if want := map[bool]int{true: 1, false: 2}[above]; crossed != want {
				t.Fatalf("%d lines above the label, want %d", crossed, want)
			}
		}
	})
}

func TestAnAngleKeepsItsLabelInASmallPane(t *testing.T) {
	img := sheet(300, 220, color.White)
	paint(img, image.Rect(20, 20, 22, 200), color.Black)
	paint(img, image.Rect(20, 198, 280, 200), color.Black)
	for x := range 260 {
		paint(img, image.Rect(20+x, 20+x*180/260, 22+x, 22+x*180/260), color.Black)
	}
	writeOn(t, img, 29, 68, "68°")
	s, box := newSource(img), image.Pt(60, 40)
	part, size := camera{}.window(s.pixels.Rect.Size(), box)
	if len(s.labels) != 1 {
		t.Fatalf("%d labels", len(s.labels))
	}
	for _, digit := range patches(s.dots(part, size, box, true)) {
		if middle(digit.bounds).Y > box.Y*3/5 {
			t.Errorf("the label has slid to the lower corner: %v", digit.bounds)
		}
	}
}

func TestOnlyWholeLabelsAreLifted(t *testing.T) {
	marks := boxed(color.White, color.Black)
	for x := 170; x < 430; x += 20 {
		paint(marks, image.Rect(x, 200, x+12, 202), color.Black)
		paint(marks, image.Rect(x, x, x+8, x+8), color.Black)
	}
	sketch := boxed(color.White, color.Black)
	writeOn(t, sketch, 200, 300, "v")
	for x := 214; x < 430; x += 12 {
		paint(sketch, image.Rect(x, 294, x+8, 296), color.Black)
	}
	stuck := boxed(color.White, color.Black)
	writeOn(t, stuck, 149, 300, "38")
	for name, img := range map[string]*image.NRGBA{"dashes and points": marks, "a dashed arrow": sketch, "a number stuck to a line": stuck} {
		if s := newSource(img); len(s.labels) != 0 {
			t.Errorf("%s: lifted %v", name, s.labels[0].bounds)
		}
	}
}

func TestAxisNumbersStayAtTheirTicks(t *testing.T) {
	img := sheet(700, 300, color.White)
	paint(img, image.Rect(20, 200, 680, 202), color.Black)
	for x := 100; x < 600; x += 100 {
		paint(img, image.Rect(x-1, 20, x+2, 200), color.Black)
		writeOn(t, img, x-5, 222, "8")
	}
	c := drawn(img)
	digits := patches(c)
	for _, digit := range digits {
		if x := middle(digit.bounds).X; digit.bounds.Dy() < clearLetter || !c.hasLine(image.Rect(x-1, 40, x+2, 41)) {
			t.Errorf("%v is small, or not under its tick", digit.bounds)
		}
	}
	if len(digits) != 5 {
		t.Errorf("%d numbers", len(digits))
	}
}

func TestThinLinesAreOneDotWide(t *testing.T) {
	for y := 290; y < 298; y++ {
		img := boxed(color.White, color.Black)
		paint(img, image.Rect(150, y, 450, y+2), color.Black)
		c, count := drawn(img), 0
		for row := 10; row < 70; row++ {
			count += min(1, c.at(78, row))
		}
		if count != 1 {
			t.Errorf("the line at %d is %d dots wide", y, count)
		}
	}
}

func TestDullColoursKeepTheirHue(t *testing.T) {
	white, cream := rgb{255, 255, 255}, rgb{252, 246, 225}
	for _, c := range []struct {
		paper, ink rgb
		want       pen
	}{
		{white, rgb{120, 150, 105}, 105},
		{white, rgb{200, 220, 240}, 210},
		{white, rgb{90, 84, 88}, textPen},
		{cream, rgb{170, 165, 150}, textPen},
		{rgb{0, 40, 140}, white, textPen},
	} {
		if got := (&source{paper: c.paper}).pen(c.ink, solid); got != c.want {
			t.Errorf("%+v: pen %d", c, got)
		}
	}
}

func TestDarkPhotographIsStillAPhotograph(t *testing.T) {
	night := photograph(200, 100)
	for i := range night.Pix {
		if i%4 != 3 {
			night.Pix[i] /= 16
		}
	}
	if !newSource(night).photo || newSource(boxed(color.Black, color.Gray{90})).photo {
		t.Error("darkness decides what is a photograph")
	}
}

func TestGrowingFindsTheHighestNeighbour(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		p, radius := newPlane(image.Pt(rapid.IntRange(1, 12).Draw(t, "width"), rapid.IntRange(1, 12).Draw(t, "height"))), rapid.IntRange(0, 14).Draw(t, "radius")
		at := rapid.IntRange(0, len(p.v)-1).Draw(t, "at")
		p.v[at] = 9
		for i, v := range p.grown(radius).v {
			if near := max(abs(i%p.w-at%p.w), abs(i/p.w-at/p.w)) <= radius; near != (v == 9) {
				t.Fatalf("dot %d is %d", i, v)
			}
		}
	})
}

func TestShrinkingKeepsTheMean(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		from := image.Pt(rapid.IntRange(1, 60).Draw(t, "width"), rapid.IntRange(1, 60).Draw(t, "height"))
		to := image.Pt(rapid.IntRange(1, from.X).Draw(t, "new width"), rapid.IntRange(1, from.Y).Draw(t, "new height"))
		planes := image.NewYCbCr(image.Rectangle{Max: from}, image.YCbCrSubsampleRatio420)
		for i := range planes.Y {
			planes.Y[i] = uint8(80 + i*37%100)
		}
		for i := range planes.Cb {
			planes.Cb[i], planes.Cr[i] = uint8(100+i%20), uint8(150-i%30)
		}
		mean := func(img *image.NRGBA) (sum rgb) {
			for i := range len(img.Pix) / 4 {
				sum = sum.plus(rgbAt(img, i%img.Rect.Dx(), i/img.Rect.Dx()))
			}
			return sum.over(len(img.Pix) / 4)
		}
		whole := reduced(planes, from)
		for _, img := range []image.Image{planes, whole} {
			if got := mean(reduced(img, to)); got.distance(mean(whole)) > 2 {
				t.Fatalf("%T: %v, want %v", img, got, mean(whole))
			}
		}
	})
}

func TestLargeFileSaysLoadingOnceAndIsRemembered(t *testing.T) {
	large, other := save(t, photograph(600, 400)), save(t, photograph(30, 20))
	g := NewGallery(Braille, themes.Default())
	g.cache.limit = 0
	p := g.Picture("main")
	p.Show(large, 40, 10)
	next := g.Update(g.Update(nil)())
	if !strings.Contains(ansi.Strip(p.View()), "Loading") {
		t.Errorf("no notice in\n%s", p.View())
	}
	settle(g, next)
	first := p.View()
	p.Show(other, 40, 10)
	settle(g, g.Update(nil))
	p.Show(large, 40, 10)
	if frames := settle(g, g.Update(nil)); frames != 1 || p.View() != first || strings.Contains(first, "Loading") {
		t.Errorf("coming back took %d frames and shows\n%s", frames, p.View())
	}
}
