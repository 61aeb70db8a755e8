package picture

import (
	"image/color"
	"strings"

	"github.com/charmbracelet/x/ansi"
	"github.com/lucasb-eyer/go-colorful"

	"mmforge/themes"
	"mmforge/tui/braille"
)

// braille writes a canvas of whole cells as lines of equal width.
func (s *source) braille(c *canvas, styles *themes.Styles) string {
	var text strings.Builder
	codes := map[pen]string{}
	for top := 0; top < c.h; top += braille.Height {
		if top > 0 {
			text.WriteByte('\n')
		}
		held := noPen
		for left := 0; left < c.w; left += braille.Width {
			cell, kind, mean := c.gather(left, top)
			if cell != 0 && !styles.NoColor {
				if next := s.pen(mean, kind); next != held {
					if held = next; codes[held] == "" {
						codes[held] = ansi.Style{}.ForegroundColor(held.colour(styles)).String()
					}
					text.WriteString(codes[held])
				}
			}
			text.WriteRune(cell.Rune())
		}
		if held != noPen {
			text.WriteString(ansi.ResetStyle)
		}
	}
	return text.String()
}

// gather returns a cell's raised dots, their highest kind, and the mean colour of that kind.
func (c *canvas) gather(left, top int) (cell braille.Cell, kind dot, mean rgb) {
	count := 0
	for y := top; y < top+braille.Height; y++ {
		for x := left; x < left+braille.Width; x++ {
			d := c.v[y*c.w+x]
			if d == blank {
				continue
			}
			cell |= braille.Dot(x, y)
			if d > kind {
				kind, mean, count = d, rgb{}, 0
			}
			if d == kind {
				mean, count = mean.plus(rgbAt(c.colours, x, y)), count+1
			}
		}
	}
	return cell, kind, mean.over(max(1, count))
}

// A pen is a hue in degrees, or one of the following.
type pen int

const (
	noPen pen = -1 - iota
	textPen
	faintPen
)

// pen keeps a colour's hue, since problems speak of "the red line".
func (s *source) pen(c rgb, kind dot) pen {
	grey := c.chroma() < 30
	if !s.photo { // a thin line is mostly paper, so its tint counts relative to its strength
		tint := min(c.chroma(), rgb{c[0] - s.paper[0], c[1] - s.paper[1], c[2] - s.paper[2]}.chroma())
		grey = tint < 12 || 5*tint < c.distance(s.paper)
	}
	switch {
	case grey && kind <= filled:
		return faintPen
	case grey:
		return textPen
	}
	hue, _, _ := colorful.Color{R: float64(c[0]) / 255, G: float64(c[1]) / 255, B: float64(c[2]) / 255}.Hsv()
	return pen(round(hue/15) % 24 * 15) // few hues make long runs of one pen
}

// colour has a lightness that shows on the terminal.
func (p pen) colour(styles *themes.Styles) color.Color {
	switch {
	case p == faintPen:
		return styles.Theme.Faint
	case p == textPen:
		return styles.Theme.Text
	case styles.Dark:
		return colorful.Hsv(float64(p), 0.55, 1)
	}
	return colorful.Hsv(float64(p), 0.95, 0.55)
}
