package picture

import (
	"image"
	"image/color"
	"slices"
)

// A dot says what one braille dot stands for. In a cell, the highest kind sets the colour.
type dot = uint8

const (
	blank  dot = iota
	shade      // a tint or a faint line, which a label may cover
	filled     // the rim of an area, or the inside of a dark one
	solid
	letter
)

// A canvas holds the kind and the colour of each dot in a box.
type canvas struct {
	plane
	colours *image.NRGBA
}

func newCanvas(size image.Point) *canvas {
	return &canvas{newPlane(size), image.NewNRGBA(image.Rectangle{Max: size})}
}

func (c *canvas) put(at image.Point, kind dot, colour rgb) {
	if at.In(c.colours.Rect) {
		c.row(at.Y)[at.X] = kind
		c.colours.SetNRGBA(at.X, at.Y, color.NRGBA{uint8(colour[0]), uint8(colour[1]), uint8(colour[2]), 255})
	}
}

func (c *canvas) hasLine(area image.Rectangle) bool {
	area = area.Intersect(c.colours.Rect)
	for y := area.Min.Y; y < area.Max.Y; y++ {
		if slices.ContainsFunc(c.row(y)[area.Min.X:area.Max.X], func(d dot) bool { return d > shade }) {
			return true
		}
	}
	return false
}

func (c *canvas) clearShading(area image.Rectangle) {
	area = area.Intersect(c.colours.Rect)
	for y := area.Min.Y; y < area.Max.Y; y++ {
		for x := area.Min.X; x < area.Max.X; x++ {
			if at := &c.row(y)[x]; *at == shade {
				*at = blank
			}
		}
	}
}

// dots draws a part of the picture, size dots large, in the middle of a box of dots.
func (s *source) dots(part image.Rectangle, size, box image.Point, darkTerminal bool) *canvas {
	pixels, height := s.pixels, s.letterHeight*size.Y/part.Dy()
	goal := s.letterGoal(box)
	lettered := goal > 0 && height < largeLetter
	if lettered {
		pixels = s.bare
		if margin := min(goal, 9) - height; margin > 0 && part == pixels.Rect { // room for the outer labels to grow
			fit := min(1, float64(box.X-2*margin)/float64(size.X), float64(box.Y-2*margin)/float64(size.Y))
			size = image.Pt(max(1, round(float64(size.X)*fit)), max(1, round(float64(size.Y)*fit)))
		}
	}
	small := resize(pixels, part, size)
	var kinds plane
	if s.photo {
		kinds = dither(small, darkTerminal)
	} else {
		kinds = s.trace(small, min(float64(size.X)/float64(part.Dx()), float64(size.Y)/float64(part.Dy())))
	}
	c, area := newCanvas(box), small.Rect.Add(box.Sub(size).Div(2))
	for y := range size.Y {
		for x, kind := range kinds.row(y) {
			if kind != blank {
				c.put(area.Min.Add(image.Pt(x, y)), kind, rgbAt(small, x, y))
			}
		}
	}
	if lettered {
		s.letter(c, part, area, goal)
	}
	return c
}
