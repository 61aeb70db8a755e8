package figure

import (
	"cmp"
	"image"
	"math"
	"regexp"
	"strings"
	"sync"
	"unicode"

	"codeberg.org/go-fonts/dejavu/dejavuserif"
	"codeberg.org/go-fonts/dejavu/dejavuserifitalic"
	"golang.org/x/image/font"
	"golang.org/x/image/font/opentype"
	"golang.org/x/image/math/fixed"
)

var typefaces = sync.OnceValue(func() map[bool]*opentype.Font {
	return map[bool]*opentype.Font{false: must(opentype.Parse(dejavuserif.TTF)), true: must(opentype.Parse(dejavuserifitalic.TTF))}
})

// must is for the embedded fonts, which cannot fail to load.
func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

type style struct {
	size   float64
	italic bool
}

// fonts holds one figure's faces, which are not safe to share.
type fonts struct{ faces map[style]font.Face }

func newFonts() *fonts { return &fonts{map[style]font.Face{}} }

func (f *fonts) face(s style) font.Face {
	if f.faces[s] == nil {
		f.faces[s] = must(opentype.NewFace(typefaces()[s.italic], &opentype.FaceOptions{Size: s.size, DPI: 72}))
	}
	return f.faces[s]
}

// A glyph is one character, placed from the label's top left corner.
type glyph struct {
	style
	letter rune
	at     vec
	// bar is the length of the radical's bar that starts above it, at height barY.
	bar, barY float64
}

var (
	notation = strings.NewReplacer("**", "^", "*", "·", "sqrt", "√", "pi", "π", "-", "−")
	exponent = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\^[0-9.]+\^?`) })
)

// typeset turns a typed formula into a printed one. Only a whole exponent of 2 or 3 has a raised form.
func typeset(text string) string {
	return exponent().ReplaceAllStringFunc(notation.Replace(text), func(power string) string {
		return cmp.Or(map[string]string{"^2": "²", "^3": "³"}[power], power)
	})
}

// shape sets a label as a textbook would, with variables in italics and words upright, and returns the size of its ink.
func (f *fonts) shape(text string, kind labelKind) ([]glyph, vec) {
	size := [...]float64{titleLabel: 21, chartLabel: 16, angleLabel: 19, pointLabel: 23, valueLabel: 21, tickLabel: 14}[kind]
	letters := []rune(text)
	glyphs, bounds := make([]glyph, len(letters)), boxAround()
	x, barY := 0.0, math.NaN()
	for i, letter := range letters {
		s := style{size, kind > chartLabel && isVariable(letters, i)}
		ink, advance, ok := f.face(s).GlyphBounds(letter)
		if !ok || !unicode.IsPrint(letter) {
			failf("the figure's font cannot print %q; use Latin, Greek or Cyrillic letters", letter)
		}
		glyphs[i] = glyph{style: s, letter: letter, at: complex(x, 0)}
		if !unicode.IsDigit(letter) && letter != '.' {
			barY = math.NaN()
		} else if finite(barY) {
			glyphs[i].bar, glyphs[i].barY = pixels(advance), barY
		}
		if letter == '√' {
			barY = pixels(ink.Min.Y)
		}
		bounds = bounds.with(complex(x+pixels(ink.Min.X), pixels(ink.Min.Y)), complex(x+pixels(ink.Max.X), pixels(ink.Max.Y)))
		x += pixels(advance)
	}
	if kind == chartLabel { // A row of words shares a baseline.
		bounds = bounds.with(complex(0, -0.78*size), complex(0, 0.22*size))
	}
	for i := range glyphs {
		glyphs[i].at -= bounds.low
	}
	return glyphs, bounds.size()
}

// isVariable tells the letters of 2x, ax² or AB from those of a word or a unit.
func isVariable(text []rune, i int) bool {
	if !unicode.IsLetter(text[i]) {
		return false
	}
	start, end := i, i
	for start > 0 && unicode.IsLetter(text[start-1]) {
		start--
	}
	for end < len(text) && unicode.IsLetter(text[end]) {
		end++
	}
	isUnit := start > 1 && text[start-1] == ' ' && !strings.ContainsRune("+−=,", text[start-2])
	return end-start <= 2 && !isUnit
}

func pixels(v fixed.Int26_6) float64 { return float64(v) / 64 }

func (f *fonts) write(picture *image.RGBA, glyphs []glyph, corner vec) {
	pen := font.Drawer{Dst: picture, Src: image.NewUniform(ink)}
	for _, r := range glyphs {
		x, y := real(corner+r.at), math.Round(imag(corner+r.at))
		pen.Face, pen.Dot = f.face(r.style), fixed.Point26_6{X: fixed.Int26_6(x * 64), Y: fixed.I(int(y))}
		pen.DrawString(string(r.letter))
		for column := x - 1; r.bar > 0 && column < x+r.bar; column++ {
			picture.SetRGBA(int(column), int(y+r.barY+0.5), ink)
		}
	}
}
