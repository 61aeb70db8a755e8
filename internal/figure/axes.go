package figure

import (
	"fmt"
	"math"

	"go.starlark.net/starlark"

	"mmforge/internal/figure/formula"
)

// axes make the figure a coordinate plane.
type axes struct {
	window        box
	step          vec
	grid, stretch bool
	line          int
}

// A graph is the curve y = f(x).
type graph struct {
	opaque
	text    string
	x       float64
	formula formula.Func
}

func (g *graph) String() string { return "y = " + g.text }
func (g *graph) Type() string   { return "graph" }
func (g *graph) Name() string   { return "graph" }

func (g *graph) y(x float64) float64 {
	g.x = x
	return g.formula()
}

func (g *graph) CallInternal(_ *starlark.Thread, args starlark.Tuple, _ []starlark.Tuple) (result starlark.Value, err error) {
	defer catch(func(fault *ProgramError) { err = fmt.Errorf("graph: %s", fault.Message) })
	c := &call{args: args}
	x := c.quantity()
	c.finish()
	q := derived(phrase("(%s at x = %s)", g.text, x), func() float64 { return g.y(x.eval()) }, x)
	q.constant = false
	return q, nil
}

func onGraph(p *point, g *graph) *condition {
	return equation(phrase("%s is on %s", p, g), func() float64 { return p.y - g.y(p.x) })
}

func plots() map[string]builtin {
	return map[string]builtin{"axes": declareAxes, "graph": plot, "integral": integral}
}

func declareAxes(c *call) starlark.Value {
	left, right, bottom, top := c.number(), c.number(), c.number(), c.number()
	a := &axes{window: box{complex(left, bottom), complex(right, top)}, grid: c.flag("grid", true), stretch: c.flag("stretch", false), line: c.line}
	width, height := right-left, top-bottom
	if c.axes != nil || !a.window.holds(0) || min(width, height) < 1e-3 || max(width, height) > maxCoordinate {
		failf("call it once, as axes(xmin, xmax, ymin, ymax), with the origin inside and sides from 0.001 to %g", maxCoordinate)
	}
	if !a.stretch {
		width = max(width, height)
		height = width
	}
	a.step = complex(gridStep(width), gridStep(height))
	c.axes = a
	return starlark.None
}

// gridStep is 1 wherever whole numbers fit, so that lattice points can be read.
func gridStep(span float64) float64 {
	if span >= 3 && span <= 24 {
		return 1
	}
	return roundStep(span / 16)
}

// roundStep is the least of 1, 2, 5, 10, 20 and so on that is at least the given step.
func roundStep(least float64) float64 {
	power := math.Pow(10, math.Floor(math.Log10(least)))
	for _, factor := range []float64{1, 2, 5} {
		if factor*power >= least {
			return factor * power
		}
	}
	return 10 * power
}

// ticks lists the multiples of step from low to high.
func ticks(low, high, step float64) (values []float64) {
	for n := math.Ceil(low/step - tolerance); n*step <= high+tolerance*step; n++ {
		values = append(values, n*step)
	}
	return values
}

func plot(c *call) starlark.Value {
	if c.axes == nil {
		failf("call axes first")
	}
	g := &graph{text: c.text()}
	var err error
	g.formula, err = formula.Parse(g.text, func(letter rune) *float64 {
		if letter == 'x' {
			return &g.x
		}
		if u := c.unknowns[letter]; u != nil && finite(u.value) {
			return &u.value
		}
		return nil
	})
	if err != nil {
		failf(`%v; write a formula in x such as "ax^2 - 3", after a = unknown("a", 2)`, err)
	}
	pieces := g.pieces(c.axes.window)
	if len(pieces) == 0 {
		failf("the curve does not pass through the axes' window")
	}
	shown, style := c.flag("show", true), pen{color: seriesColor(len(c.graphs)), width: 2.5}
	c.graphs = append(c.graphs, g)
	c.give(equation(phrase("the curve is %s", g)), c.line, shown)
	c.mark(func(v *canvas) {
		var path []vec
		for _, piece := range pieces {
			path = mapped(piece, v.at)
			v.stroke(style, path...)
		}
		if shown {
			v.label(valueLabel, typeset(g.String()), alongside(path))
		}
	})
	return g
}

// pieces traces the parts of the curve that lie in the window.
func (g *graph) pieces(window box) (pieces [][]vec) {
	const samples = 300
	inside := func(x float64) bool { return window.holds(complex(x, g.y(x))) }
	var piece []vec
	add := func(x float64) { piece = append(piece, complex(x, g.y(x))) }
	edge := func(in, out float64) float64 {
		for range 20 {
			if middle := (in + out) / 2; inside(middle) {
				in = middle
			} else {
				out = middle
			}
		}
		return in
	}
	step := real(window.size()) / samples
	for i := 0; i <= samples+1; i++ {
		switch x := real(window.low) + float64(i)*step; {
		case inside(x):
			if piece == nil && i > 0 {
				add(edge(x, x-step))
			}
			add(x)
		case piece != nil:
			add(edge(x-step, x))
			pieces, piece = append(pieces, piece), nil
		}
	}
	return pieces
}

// integral measures the signed area under a graph by Simpson's rule, and can shade it.
func integral(c *call) starlark.Value {
	const strips = 2000
	g, from, to := next[*graph](c, "a graph"), c.quantity(), c.quantity()
	if c.flag("shade", false) {
		a, b := complex(toNumber(from), 0), complex(toNumber(to), 0)
		outline := []vec{b, a}
		for i := range 101 {
			x := real(lerp(a, b, float64(i)/100))
			outline = append(outline, complex(x, g.y(x)))
		}
		c.shades = append(c.shades, shade{outline, shading})
	}
	q := derived(phrase("the integral of %s from %s to %s", g.text, from, to), func() (sum float64) {
		a := from.eval()
		width := (to.eval() - a) / strips
		for i := range strips {
			x := a + float64(i)*width
			sum += g.y(x) + 4*g.y(x+width/2) + g.y(x+width)
		}
		return sum * width / 6
	}, from, to)
	q.constant = false
	return q
}

func (a *axes) draw(v *canvas) {
	low, high := a.window.low, a.window.high
	origin := v.at(0)
	for _, axis := range []struct {
		name                  string
		along, out            vec
		low, high, step       float64
		acrossLow, acrossHigh vec
	}{
		{"x", 1, 1i, real(low), real(high), real(a.step), complex(0, imag(low)), complex(0, imag(high))},
		{"y", 1i, -1, imag(low), imag(high), imag(a.step), complex(real(low), 0), complex(real(high), 0)},
	} {
		direction := unit(v.at(axis.along) - origin)
		tip := v.at(scaled(axis.along, axis.high)) + direction*22
		v.stroke(rule, v.at(scaled(axis.along, axis.low)), tip)
		v.arrowhead(tip, direction)
		v.label(pointLabel, axis.name, func(size vec) []vec { return []vec{outside(tip, direction, size, 6)} })
		every := math.Ceil(30 / norm(v.at(scaled(axis.along, axis.step))-origin))
		for _, value := range ticks(axis.low, axis.high, axis.step) {
			place := scaled(axis.along, value)
			if a.grid {
				v.guide(v.at(place+axis.acrossLow), v.at(place+axis.acrossHigh))
			}
			at := v.at(place)
			v.stroke(rule, at-axis.out*3, at+axis.out*3)
			if value != 0 && multiple(value, every*axis.step) {
				v.label(tickLabel, typeset(formula.Text(value)), func(size vec) []vec {
					return []vec{outside(at, axis.out, size, 7)}
				})
			}
		}
	}
}
