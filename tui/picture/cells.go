package picture

import (
	"image"
	"image/color"
	"strings"

	"github.com/charmbracelet/x/ansi"
	"github.com/lucasb-eyer/go-colorful"

	"mmforge/themes"
	"mmforge/tui/braille"
)

// braille draws a part of the picture in size dots, as lines of equal width.
func (s *source) braille(part image.Rectangle, size image.Point, styles *themes.Styles) []string {
	small, dots := s.dots(part, size, styles.Dark)
	var lines []string
	for top := 0; top < size.Y; top += braille.Height {
		var line strings.Builder
		var pen color.Color
		for left := 0; left < size.X; left += braille.Width {
			area := image.Rect(left, top, left+braille.Width, top+braille.Height).Intersect(small.Rect)
			cell, kind, mean := gather(small, dots, area)
			if cell != 0 && !styles.NoColor {
				if next := s.pen(mean, kind, styles); next != pen {
					pen = next
					line.WriteString(ansi.Style{}.ForegroundColor(pen).String())
				}
			}
			line.WriteRune(cell.Rune())
		}
		if pen != nil {
			line.WriteString(ansi.ResetStyle)
		}
		lines = append(lines, line.String())
	}
	return lines
}

// gather returns an area's raised dots, their highest kind, and the mean colour of that kind.
func gather(small *image.NRGBA, dots []dot, area image.Rectangle) (cell braille.Cell, kind dot, mean rgb) {
	var sums [solid + 1]rgb
	var counts [solid + 1]int
	for y := area.Min.Y; y < area.Max.Y; y++ {
		for x := area.Min.X; x < area.Max.X; x++ {
			d := dots[y*small.Rect.Dx()+x]
			sums[d], kind = sums[d].plus(rgbAt(small, x, y)), max(kind, d)
			counts[d]++
			if d != blank {
				cell |= braille.Dot(x, y)
			}
		}
	}
	return cell, kind, sums[kind].over(counts[kind])
}

// pen keeps a colour's hue, since problems speak of "the red line", at a lightness that shows on the terminal.
func (s *source) pen(c rgb, kind dot, styles *themes.Styles) color.Color {
	chroma := max(c[0], c[1], c[2]) - min(c[0], c[1], c[2])
	grey := chroma < 30
	if !s.photo {
		grey = chroma < 24 || 5*chroma < 2*c.distance(s.paper)
	}
	switch {
	case grey && kind == shade:
		return styles.Theme.Faint
	case grey:
		return styles.Theme.Text
	}
	hue, _, _ := colorful.Color{R: float64(c[0]) / 255, G: float64(c[1]) / 255, B: float64(c[2]) / 255}.Hsv()
	hue = float64(round(hue/15) % 24 * 15) // few hues make long runs of one pen
	if styles.Dark {
		return colorful.Hsv(hue, 0.55, 1)
	}
	return colorful.Hsv(hue, 0.95, 0.62)
}
