package figure

import (
	"fmt"

	"go.starlark.net/starlark"

	"mmforge/internal/figure/formula"
)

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
		switch x, before := real(window.low)+float64(i)*step, real(window.low)+float64(i-1)*step; {
		case inside(x):
			if piece == nil && i > 0 {
				add(edge(x, before))
			}
			add(x)
		case piece != nil:
			add(edge(before, x))
			pieces, piece = append(pieces, piece), nil
		}
	}
	return pieces
}

// integral measures the signed area under a graph, and can shade it.
func integral(c *call) starlark.Value {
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
	q := derived(phrase("the integral of %s from %s to %s", g.text, from, to), func() float64 { return formula.Integral(g.y, from.eval(), to.eval()) }, from, to)
	q.constant = false
	return q
}
