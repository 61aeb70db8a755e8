package picture

import (
	"image"
	"slices"
	"sync"
)

// Heights of letters, in dots.
const (
	leastLetter = 5  // digits cannot be told apart below this
	clearLetter = 7  // from here on they are seldom mistaken
	bestLetter  = 11 // labels are enlarged up to this
	largeLetter = 14 // from here on they need no help
)

// letterGoal is the height that labels get in a box of dots, where there is room. It is 0 if they
// are best left in the figure.
func (s *source) letterGoal(box image.Point) int {
	if s.bare == nil || min(box.X, box.Y) < 32 {
		return 0
	}
	glyphs := 0
	for _, l := range s.labels {
		glyphs += len(l.glyphs)
	}
	// Text may take about a third of the box, and a letter a seventh of its side.
	goal := bestLetter
	if s.chart {
		goal -= 2
	}
	for goal > leastLetter && (3*glyphs*goal*goal > box.X*box.Y || 7*goal > min(box.X, box.Y) && goal > clearLetter) {
		goal -= 2
	}
	return goal
}

// layOut places the glyphs at a scale. Each glyph is fitted to whole dots and kept a dot away from the
// last, as a font's hinting would do.
func (l *label) layOut(scale float64) (boxes []image.Rectangle) {
	boxes = make([]image.Rectangle, len(l.glyphs))
	at := func(pixels int) int { return round(float64(pixels) * scale) }
	shift := 0
	for i, g := range l.glyphs {
		size := image.Pt(max(1, at(g.bounds.Dx())), max(1, at(g.bounds.Dy())))
		if height := at(l.height); g.letter && height >= leastLetter && 2*g.bounds.Dx() >= g.bounds.Dy() {
			size.Y = max(size.Y, min(4, height-3)) // room for the holes of 8 and °
			size.X = max(size.X, min(5, size.Y, (size.Y+4)/2))
		}
		bottom := -at(l.bounds.Max.Y - g.bounds.Max.Y)
		box := image.Rect(0, bottom-size.Y, size.X, bottom).Add(image.Pt(at(g.bounds.Min.X-l.bounds.Min.X)+shift, 0))
		for j, earlier := range l.glyphs[:i] {
			var push image.Point
			switch {
			case at(l.height) < leastLetter-1: // spacing would only make it sprawl
			case earlier.bounds.Max.X <= g.bounds.Min.X+g.bounds.Dx()/4:
				push.X = max(0, boxes[j].Max.X+1-box.Min.X)
			case earlier.bounds.Max.Y <= g.bounds.Min.Y:
				boxes[j] = boxes[j].Sub(image.Pt(0, max(0, boxes[j].Max.Y+1-box.Min.Y)))
			case earlier.bounds.Min.Y >= g.bounds.Max.Y:
				push.Y = min(0, boxes[j].Min.Y-1-box.Max.Y)
			}
			box, shift = box.Add(push), shift+push.X
		}
		boxes[i] = box
	}
	return boxes
}

func (p placing) draw(c *canvas) {
	kind := letter
	if p.height < leastLetter-1 { // only a sign that there is text
		kind = shade
	}
	for i, box := range p.boxes {
		ink := p.glyphs[i].ink.scaled(box.Size())
		peak := int(slices.Max(ink.v))
		for y := range ink.h {
			for x := range ink.w {
				if at := box.Min.Add(p.by).Add(image.Pt(x, y)); onStroke(ink, x, y, leastStroke, peak) && c.at(at.X, at.Y) <= int(kind) {
					c.put(at, kind, p.colour)
				}
			}
		}
	}
}

// nudges are the ways to move a label, the shortest first.
var nudges = sync.OnceValue(func() (all []image.Point) {
	for y := -2 * bestLetter; y <= 2*bestLetter; y++ {
		for x := -2 * bestLetter; x <= 2*bestLetter; x++ {
			all = append(all, image.Pt(x, y))
		}
	}
	slices.SortStableFunc(all, func(a, b image.Point) int { return a.X*a.X + a.Y*a.Y - b.X*b.X - b.Y*b.Y })
	return all
})

// A placing is a label on the canvas.
type placing struct {
	*label
	home   image.Point       // the middle of its true place
	boxes  []image.Rectangle // of its glyphs
	bounds image.Rectangle   // of boxes
	height float64           // of its letters, in dots
	by     image.Point       // from boxes to the canvas
}

func (p placing) area() image.Rectangle { return p.bounds.Add(p.by) }

// letter puts the labels back on a canvas that shows part of the figure in area. All start at their
// true size and grow in turns, so that neighbours share the room between them.
func (s *source) letter(c *canvas, part, area image.Rectangle, goal int) {
	scale := float64(area.Dy()) / float64(part.Dy())
	var all []placing
	for i := range s.labels {
		if l := &s.labels[i]; l.bounds.Overlaps(part) {
			from := l.bounds.Min.Add(l.bounds.Max).Sub(part.Min.Mul(2))
			p := placing{label: l, home: area.Min.Add(image.Pt(from.X*area.Dx()/part.Dx(), from.Y*area.Dy()/part.Dy()).Div(2))}
			p.rescale(scale)
			p.by = p.home.Sub(middle(p.bounds))
			if area := p.area(); l.bounds.In(part) { // hinting can widen it past the edge
				p.by.X += max(0, -area.Min.X) - max(0, area.Max.X-c.w)
				p.by.Y += max(0, -area.Min.Y) - max(0, area.Max.Y-c.h)
			}
			all = append(all, p)
		}
	}
	for height := leastLetter; height <= goal; height++ {
		for i, p := range all {
			// A lone x is shorter than a capital, and should stay so.
			larger := max(scale, float64(height)/float64(max(p.label.height, s.letterHeight*4/5)))
			if !p.label.bounds.In(part) || larger == scale && height < goal || height > clearLetter && (p.inRow || p.inColumn) {
				continue
			}
			cramped, moved := p.height < clearLetter, middle(p.area()).Sub(p.home)
			p.rescale(larger)
			// Past a quarter of the figure, a label would seem to belong to another corner.
			reach := s.reach(p, cramped, moved)
			reach = image.Pt(min(reach.X, max(4, area.Dx()/4)), min(reach.Y, max(4, area.Dy()/4)))
			if p.findRoom(c, all, reach, func(nudge image.Point) bool { return s.canMove(p.label, nudge, scale) }) {
				all[i] = p
			}
		}
	}
	for _, p := range all {
		c.clearShading(p.area().Inset(-1))
	}
	for _, p := range all {
		p.draw(c)
	}
}

func (p *placing) rescale(scale float64) {
	p.boxes, p.bounds, p.height = p.layOut(scale), image.Rectangle{}, scale*float64(p.label.height)
	for _, box := range p.boxes {
		p.bounds = p.bounds.Union(box)
	}
}

// reach is how far a label may move. One like 60° that is still cramped may go further, out
// of the tip of its angle, but not in a chart, where it would land on the next bar.
func (s *source) reach(p placing, cramped bool, moved image.Point) image.Point {
	size := p.bounds.Size()
	reach := image.Pt(max(size.X/3+2, abs(moved.X)), max(size.Y/2+2, abs(moved.Y)))
	switch {
	case s.chart:
		reach = image.Pt(size.X/4+1, size.Y/2+2)
		if p.inColumn {
			reach.X = size.X/2 + 2
		}
	case cramped && len(p.glyphs) >= 2 && len(p.glyphs) <= 4:
		reach = image.Pt(max(size.X/2+2, 2*size.Y), 5*size.Y/2)
	}
	if p.inRow {
		reach.X = 0
	}
	if p.inColumn {
		reach.Y = 0
	}
	return reach
}

// findRoom moves a label as little as it can to clear all lines and labels.
func (p *placing) findRoom(c *canvas, all []placing, reach image.Point, allowed func(nudge image.Point) bool) bool {
	air := 1
	if p.height > clearLetter+1 { // a large label gains more from air than from size
		air = 2
	}
	centred := p.home.Sub(middle(p.bounds))
	for _, nudge := range nudges() {
		if abs(nudge.X) > reach.X || abs(nudge.Y) > reach.Y {
			continue
		}
		p.by = centred.Add(nudge)
		area := p.area()
		spaced := image.Rectangle{area.Min.Sub(image.Pt(4, 1)), area.Max.Add(image.Pt(4, 1))} // or 3 and 6 read as 36
		crowds := func(other placing) bool { return other.label != p.label && other.area().Overlaps(spaced) }
		touches := func(box image.Rectangle) bool { return c.hasLine(box.Add(p.by).Inset(-air)) }
		if area.In(c.colours.Rect) && !slices.ContainsFunc(p.boxes, touches) && !c.hasLine(midline(area)) &&
			!slices.ContainsFunc(all, crowds) && allowed(nudge) {
			return true
		}
	}
	return false
}

// midline is the row through the middle of a label. A line that crosses it would split the label.
func midline(area image.Rectangle) image.Rectangle {
	return image.Rect(area.Min.X, middle(area).Y, area.Max.X, middle(area).Y+1)
}

// canMove forbids crossing a line, which would give the label to another angle or region. It walks
// the picture's own pixels along one axis at a time, so it cannot slip through a diagonal.
func (s *source) canMove(l *label, nudge image.Point, scale float64) bool {
	way := image.Pt(round(float64(nudge.X)/scale), round(float64(nudge.Y)/scale))
	steps := abs(way.X) + abs(way.Y)
	for step := 1; step <= steps; step++ {
		across := abs(way.X) * step / steps
		at := middle(l.bounds).Add(image.Pt(across*sign(way.X), (step-across)*sign(way.Y)))
		if at.In(s.bare.Rect) && rgbAt(s.bare, at.X, at.Y).inkOn(l.ground) >= faintStroke {
			return false
		}
	}
	return true
}

func sign(n int) int { return max(-1, min(1, n)) }
