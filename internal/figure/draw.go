package figure

import (
	"image/color"
	"math"
	"slices"
	"strings"
	"unicode"

	"go.starlark.net/starlark"
)

// A segment is the straight stroke from a to b. A line or a ray runs on past one or both, to an arrowhead.
type segment struct {
	a, b          *point
	before, after bool
	dashed        bool
	line          int
}

const overshoot = 0.15

func (g *segment) String() string  { return run{g.a, g.b}.String() }
func (g *segment) direction() vec  { return g.b.at() - g.a.at() }
func (g *segment) length() float64 { return norm(g.direction()) }

func (g *segment) ends() (from, to vec) {
	from, to = g.a.at(), g.b.at()
	if g.before {
		from -= g.direction() * overshoot
	}
	if g.after {
		to += g.direction() * overshoot
	}
	return from, to
}

// An arc runs counterclockwise from a to b. Without them it is the whole circle.
type arc struct {
	opaque
	circle *circle
	a, b   *point
	dashed bool
}

func (a *arc) Type() string   { return "arc" }
func (a *arc) String() string { return "arc " + run{a.a, a.b}.String() + " (counterclockwise)" }

func (a *arc) start() vec {
	if a.a == nil {
		return complex(a.circle.radius, 0)
	}
	return a.a.at() - a.circle.center.at()
}

func (a *arc) degrees() float64 {
	if a.a == nil {
		return 360
	}
	return turn(a.start(), a.b.at()-a.circle.center.at())
}

func (a *arc) angle() *quantity {
	q := measured(a.String, a.degrees)
	q.unit = "°"
	return q
}

func (a *arc) path() []vec { return sweep(a.circle.center.at(), a.start(), a.degrees()) }

func (a *arc) holds(p vec) bool {
	return a.circle.holds(p) && math.Mod(turn(a.start(), p-a.circle.center.at())+1e-6, 360) <= a.degrees()+2e-6
}

func (c *call) arc() *arc {
	k := c.circle()
	a, b := c.pair()
	if !k.holds(a.at()) || !k.holds(b.at()) {
		failf("both ends of an arc must lie on its circle")
	}
	use(a, b)
	return &arc{circle: k, a: a, b: b}
}

type shade struct {
	outline []vec
	color   color.RGBA
}

func drawings() map[string]builtin {
	return map[string]builtin{
		"draw": draw,
		"polygon": func(c *call) starlark.Value {
			corners := run(c.restPoints(3))
			corners.checkSimple()
			c.join(append(corners, corners[0]), c.flag("dashed", false))
			return starlark.None
		},
		"line": extended(true),
		"ray":  extended(false),
		"arc": func(c *call) starlark.Value {
			a := c.arc()
			a.dashed = c.flag("dashed", false)
			show(a.a, a.b)
			c.arcs = append(c.arcs, a)
			return a
		},
		"dot": func(c *call) starlark.Value {
			for _, p := range c.restPoints(1) {
				show(p)
				p.dotted = true
			}
			return starlark.None
		},
		"shade": shadeRegion,
		"label": label,
		"text":  caption,
	}
}

func draw(c *call) starlark.Value {
	dashed := c.flag("dashed", false)
	if !nextIs[*circle](c) {
		c.join(c.restPoints(2), dashed)
	}
	for c.more() {
		c.arcs = append(c.arcs, &arc{circle: c.circle(), dashed: dashed})
	}
	return starlark.None
}

func (c *call) join(path []*point, dashed bool) {
	for i, p := range path[1:] {
		apart(path[i], p)
		c.addSegment(&segment{a: path[i], b: p, dashed: dashed, line: c.line})
	}
}

func (s *scene) addSegment(g *segment) {
	if len(s.segments) >= maxItems {
		failf("a figure may have at most %d segments", maxItems)
	}
	show(g.a, g.b)
	s.segments = append(s.segments, g)
}

func extended(bothWays bool) builtin {
	return func(c *call) starlark.Value {
		g := c.side()
		g.before, g.after, g.dashed = bothWays, true, c.flag("dashed", false)
		c.addSegment(g)
		return starlark.None
	}
}

func shadeRegion(c *call) starlark.Value {
	fill := shading
	if c.flag("erase", false) {
		fill = color.RGBA{255, 255, 255, 255}
	}
	var outline []vec
	for _, part := range c.rest() {
		switch part := part.(type) {
		case *circle:
			outline = append(outline, (&arc{circle: part}).path()...)
		case *arc:
			path := part.path()
			if n := len(outline); n > 0 && norm(outline[n-1]-part.b.at()) < norm(outline[n-1]-part.a.at()) {
				slices.Reverse(path)
			}
			outline = append(outline, path...)
		default:
			p := as[*point](part, "a point, an arc or a circle")
			show(p)
			outline = append(outline, p.at())
		}
	}
	if len(outline) < 3 {
		failf("needs a circle, or an outline of points and arcs")
	}
	c.shades = append(c.shades, shade{outline, fill})
	return starlark.None
}

func label(c *call) starlark.Value {
	points, name := c.restPoints(1), c.textOption("name")
	if name != "" && len(points) > 1 {
		failf("name= goes with one point")
	}
	for _, p := range points {
		show(p)
		if name != "" {
			p.name = pointName(name)
		}
		c.labelPoint(p)
	}
	return starlark.None
}

// labelPoint prints a point's name once, however often it is called.
func (c *call) labelPoint(p *point) {
	if p.labelled {
		return
	}
	p.labelled = true
	c.mark(func(v *canvas) {
		if p.name == "" {
			failf(`a labelled point needs a name: keep it in a top-level variable, or use label(p, name="A")`)
		}
		v.label(pointLabel, p.name+p.printedAt, around(v.at(p.at()), v.middle))
	})
}

func caption(c *call) starlark.Value {
	p, text := c.point(), c.text()
	if strings.ContainsFunc(text, unicode.IsNumber) {
		failf("may print no digits, because nothing would check them; use a mark_ function")
	}
	c.mark(func(v *canvas) { v.label(valueLabel, text, near(v.at(p.at()), v.middle)) })
	return starlark.None
}
