package figure

import (
	"math"
	"slices"
	"strings"

	"go.starlark.net/starlark"
)

// A mark is drawn in pixels, once the figure's size is known.
type mark struct {
	line int
	draw func(*canvas)
}

func (c *call) mark(draw func(*canvas)) { c.marks = append(c.marks, mark{line: c.line, draw: draw}) }

// marks both print a fact and give it.
func marks() map[string]builtin {
	return map[string]builtin{
		"mark_length":       markLength,
		"mark_angle":        markAngle,
		"mark_right":        markRight,
		"mark_arc":          markArc,
		"mark_area":         markArea,
		"mark_point":        markPoint,
		"mark_equal":        markSides(0, congruent, drawTick),
		"mark_parallel":     markSides(1, parallel, drawChevron),
		"mark_equal_angles": markEqualAngles,
	}
}

// printed takes the value that a mark prints for q, gives it, and returns its text. "?" gives nothing.
func (c *call) printed(q *quantity) string {
	v, digits, unit := c.value(), c.digits(), c.textOption("unit")
	if v == starlark.String("?") {
		return "?"
	}
	if strings.ContainsAny(unit, "0123456789") {
		failf("a unit has no digits; write cm² for square centimeters")
	}
	if _, ok := v.(*quantity); ok {
		failf(`prints a number or a text such as "2x+5", not a measurement`)
	}
	value := c.statedValue(v, q)
	c.giveValue(q, value, digits, true)
	text := value.String()
	if q.unit != "" && strings.ContainsAny(text, "+-−/") && !strings.HasSuffix(text, ")") {
		text = "(" + text + ")"
	}
	return strings.TrimSpace(typeset(text) + q.unit + " " + unit)
}

// needSides draws the sides that a mark sits on, unless they are drawn already.
func (c *call) needSides(path ...*point) {
	show(path...)
	for i, b := range path[1:] {
		a := path[i]
		if !slices.ContainsFunc(c.straightLines(), func(l [2]vec) bool { return onSegment(a.at(), l[0], l[1]) && onSegment(b.at(), l[0], l[1]) }) {
			c.join(run{a, b}, false)
		}
	}
}

func markLength(c *call) starlark.Value {
	a, b := c.pair()
	c.needSides(a, b)
	a.endsMark, b.endsMark = true, true
	text := c.printed(lengthOf(a, b))
	c.mark(func(v *canvas) {
		from, to := v.at(a.at()), v.at(b.at())
		out := unit(to-from) * 1i
		if dot(out, (from+to)/2-v.middle) < 0 {
			out = -out
		}
		if !c.divided(a.at(), b.at()) {
			v.label(valueLabel, text, beside(from, to, out))
			return
		}
		// Beside a divided segment, a bare number could mean the whole or a part.
		from, to = from+out*40, to+out*40
		v.stroke(fine, from, to)
		v.stroke(fine, from-out*6, from+out*6)
		v.stroke(fine, to-out*6, to+out*6)
		v.label(valueLabel, text, beside(from, to, out))
	})
	return starlark.None
}

// divided reports whether a visible point lies strictly between a and b.
func (s *scene) divided(a, b vec) bool {
	return slices.ContainsFunc(places(s.visiblePoints()), func(p vec) bool { return onSegment(p, a, b) && !coincide(p, a) && !coincide(p, b) })
}

func markAngle(c *call) starlark.Value {
	a, vertex, b := c.corner()
	c.needSides(a, vertex, b)
	text := c.textOption("name")
	if text == "" {
		text = c.printed(angleOf(a, vertex, b))
	} else if len([]rune(text)) > 1 {
		failf(`name= is one character, such as "1"; give a value as the fourth argument`)
	}
	c.mark(func(v *canvas) {
		w := v.wedge(a.at(), vertex.at(), b.at(), 1)
		v.label(angleLabel, text, w.spots)
	})
	return starlark.None
}

func markRight(c *call) starlark.Value {
	a, vertex, b := c.corner()
	c.needSides(a, vertex, b)
	c.giveValue(angleOf(a, vertex, b), constant(90), nil, true)
	c.mark(func(v *canvas) {
		at := v.at(vertex.at())
		u, w := unit(v.at(a.at())-at)*15, unit(v.at(b.at())-at)*15
		v.stroke(accent, at+u, at+u+w, at+w)
	})
	return starlark.None
}

func markArc(c *call) starlark.Value {
	a := c.arc()
	show(a.a, a.b)
	text := c.printed(a.angle())
	c.mark(func(v *canvas) {
		path, center := mapped(a.path(), v.at), v.at(a.circle.center.at())
		v.stroke(pen{color: accent.color, width: 3.5}, path...)
		v.label(valueLabel, text, func(size vec) (spots []vec) {
			for _, share := range []float64{0.5, 0.4, 0.6, 0.3, 0.7} {
				at := path[int(share*float64(len(path)))]
				spots = append(spots, outside(at, unit(at-center), size, 8))
			}
			return spots
		})
	})
	return starlark.None
}

func markArea(c *call) starlark.Value {
	corners := run(toPoints(spread(c.value()), 3))
	c.needSides(append(corners, corners[0])...)
	text := "area = " + c.printed(areaOf(corners))
	c.mark(func(v *canvas) { v.label(angleLabel, text, near(v.at(centroid(places(corners))), v.middle)) })
	return starlark.None
}

func markPoint(c *call) starlark.Value {
	p := c.point()
	if p.printedAt != "" {
		failf("this point has its coordinates already")
	}
	show(p)
	x, y := c.printed(p.coordinate("x", &p.x)), c.printed(p.coordinate("y", &p.y))
	p.dotted, p.printedAt = true, "("+x+", "+y+")"
	c.labelPoint(p)
	return starlark.None
}

// group returns how many strokes the next group of a kind of mark gets.
func (s *scene) group(kind int) int {
	if s.markGroups[kind]++; s.markGroups[kind] > 4 {
		failf("at most 4 groups can be told apart; state the rest with given")
	}
	return s.markGroups[kind]
}

func markSides(kind int, relation func(g, h *segment) *condition, symbol func(v *canvas, at, along vec)) builtin {
	return func(c *call) starlark.Value {
		sides := []*segment{c.side(), c.side()}
		for c.more() {
			sides = append(sides, c.side())
		}
		strokes := c.group(kind)
		for i, g := range sides {
			c.needSides(g.a, g.b)
			if i > 0 {
				c.give(relation(sides[0], g), c.line, true)
			}
			c.mark(func(v *canvas) {
				from, to := v.at(g.a.at()), v.at(g.b.at())
				if dot(g.direction(), sides[0].direction()) < 0 {
					from, to = to, from
				}
				at, along := v.clearSpot(from, to), unit(to-from)
				for n := range strokes {
					symbol(v, at+scaled(along, 7*float64(n)-3.5*float64(strokes-1)), along)
				}
			})
		}
		return starlark.None
	}
}

func drawTick(v *canvas, at, along vec) { v.stroke(accent, at-along*7i, at+along*7i) }

func drawChevron(v *canvas, at, along vec) {
	v.stroke(accent, at+along*(-5+6i), at+along*4, at+along*(-5-6i))
}

func markEqualAngles(c *call) starlark.Value {
	// One plain arc belongs to angles that carry a value, so equal angles get a tick as well.
	strokes := c.group(2)
	var first *quantity
	for i := 0; i < 2 || c.more(); i++ {
		a, vertex, b := c.corner()
		c.needSides(a, vertex, b)
		if q := angleOf(a, vertex, b); i == 0 {
			first = q
		} else {
			c.giveValue(first, q, nil, true)
		}
		c.mark(func(v *canvas) {
			w := v.wedge(a.at(), vertex.at(), b.at(), strokes)
			out := w.from * heading(w.degrees/2)
			v.stroke(accent, w.vertex+scaled(out, w.radius-float64(5*strokes)), w.vertex+scaled(out, w.radius+5))
		})
	}
	return starlark.None
}

// A wedge is a marked angle, in pixels.
type wedge struct {
	vertex, from    vec
	degrees, radius float64
}

// wedge draws an angle's arcs, wider than those of any angle that it touches or overlaps.
func (v *canvas) wedge(a, vertex, b vec, arcs int) wedge {
	w := wedge{vertex: v.at(vertex)}
	from, to := unit(v.at(a)-w.vertex), unit(v.at(b)-w.vertex)
	if cross(from, to) < 0 {
		from, to = to, from
	}
	w.from, w.degrees = from, turn(from, to)
	w.radius = min(44, max(20, 1300/w.degrees))
	for _, other := range v.wedges {
		touches := turn(other.from, from) < other.degrees+1 || turn(from, other.from) < w.degrees+1
		if coincide(other.vertex, w.vertex) && touches && math.Abs(other.radius-w.radius) < 7 {
			w.radius = other.radius + 7
		}
	}
	for i := range arcs {
		v.stroke(accent, sweep(w.vertex, scaled(from, w.radius+float64(5*i)), w.degrees)...)
	}
	w.radius += float64(5 * (arcs - 1))
	v.wedges = append(v.wedges, w)
	return w
}

// spots lie inside the angle, from the arc outwards.
func (w wedge) spots(size vec) (spots []vec) {
	for gap := 4.0; gap < 90; gap += 5 {
		for _, share := range []float64{0.5, 0.4, 0.6, 0.27, 0.73} {
			out := w.from * heading(w.degrees*share)
			spots = append(spots, outside(w.vertex+scaled(out, w.radius), out, size, gap))
		}
	}
	return spots
}
