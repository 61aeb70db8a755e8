package figure

import (
	"fmt"
	"math"
	"math/cmplx"
	"slices"
	"strings"
	"unicode"

	"go.starlark.net/starlark"

	"mmforge/internal/figure/formula"
)

// A condition holds when all its zeros are 0 and its margin, if it has one, is above 0.
type condition struct {
	opaque
	words
	zeros  []func() float64
	margin func() float64
}

func (*condition) Type() string { return "condition" }

func (k *condition) holds(within float64) bool {
	for _, zero := range k.zeros {
		if !(math.Abs(zero()) <= within) {
			return false
		}
	}
	return k.margin == nil || k.margin() > within
}

func toCondition(v starlark.Value) *condition {
	return as[*condition](v, "a condition such as parallel(A, B, C, D) or equal(a, b); == and > do not work on measurements")
}

func equation(text words, zeros ...func() float64) *condition {
	return &condition{words: text, zeros: zeros}
}

// A fact is a condition that the solver is given.
type fact struct {
	*condition
	line  int
	shown bool
	// For a value: what was measured, what was stated, and to how many decimals if it is rounded.
	measured, stated *quantity
	digits           *int
}

func (s *scene) give(k *condition, line int, shown bool) *fact {
	f := &fact{condition: k, line: line, shown: shown}
	s.facts = append(s.facts, f)
	return f
}

func (c *call) giveValue(q, value *quantity, digits *int, shown bool) {
	if q.constant && value.constant {
		failf("compares two plain numbers; one must be a measurement")
	}
	k := equality(q, value)
	if digits != nil {
		k.words = phrase("%s ≈ %s%s", q, value, q.unit)
	}
	f := c.give(k, c.line, shown)
	f.measured, f.stated, f.digits = q, value, digits
}

func equality(a, b *quantity) *condition {
	suffix := a.unit
	if b.unit != "" {
		suffix = ""
	}
	size := 1.0
	if v := math.Abs(a.eval()); v > 1 {
		size = v
	}
	return equation(phrase("%s = %s%s", a, b, suffix), func() float64 { return (a.eval() - b.eval()) / size })
}

func (s *scene) checkGivens() {
	for _, f := range s.facts {
		switch {
		case f.digits != nil && equal(roundTo(f.measured.eval(), *f.digits), f.stated.eval()):
		case f.digits == nil && f.holds(tolerance):
		case f.measured == nil:
			failAt(f.line, "the construction does not have %q; build the points so that it holds exactly", f)
		default:
			failAt(f.line, "%s is declared, but the figure has %s against %s; fix the value or the construction, or declare a rounded value with digits=",
				f, formula.Text(f.measured.eval()), formula.Text(f.stated.eval()))
		}
	}
}

func declarations() map[string]builtin {
	return map[string]builtin{
		"given":   given,
		"ask":     ask,
		"unknown": declareUnknown,
		"free": func(c *call) starlark.Value {
			for _, q := range mapped(c.rest(), toQuantity) {
				c.frees = append(c.frees, &declared{q, c.line})
			}
			return starlark.None
		},
		"equal": func(c *call) starlark.Value { return equality(c.quantity(), c.quantity()) },
		"greater": func(c *call) starlark.Value {
			a, b := c.quantity(), c.quantity()
			return &condition{words: phrase("%s > %s", a, b), margin: func() float64 { return a.eval() - b.eval() }}
		},
		"parallel":      func(c *call) starlark.Value { return parallel(c.side(), c.side()) },
		"perpendicular": func(c *call) starlark.Value { return perpendicular(c.side(), c.side()) },
		"on":            on,
		"tangent":       tangent,
		"is_midpoint": func(c *call) starlark.Value {
			m, g := c.point(), c.side()
			use(m)
			return equation(phrase("%s is the midpoint of %s", m, g), vanishes(func() vec { return (g.a.at() + g.b.at() - 2*m.at()) / g.direction() })...)
		},
		"is_parallelogram": quadrilateral("parallelogram"),
		"is_rectangle":     quadrilateral("rectangle", perpendicular),
		"is_rhombus":       quadrilateral("rhombus", congruent),
		"is_square":        quadrilateral("square", perpendicular, congruent),
		"similar":          similar,
		"is_regular":       isRegular,
	}
}

func given(c *call) starlark.Value {
	if !nextIs[*quantity](c) || len(c.args) == 1 {
		for _, k := range mapped(c.rest(), toCondition) {
			c.give(k, c.line, false)
		}
		return starlark.None
	}
	q := c.quantity()
	c.giveValue(q, c.statedValue(c.value(), q), c.digits(), false)
	return starlark.None
}

func ask(c *call) starlark.Value {
	q := c.quantity()
	if q.constant {
		failf("needs a measurement of the figure, such as dist(A, B), and not a number that the program worked out")
	}
	if c.asked != nil {
		failf("line %d already asks; a program asks for one quantity", c.asked.line)
	}
	c.asked, c.scene.digits = &declared{q, c.line}, c.digits()
	return starlark.None
}

// An unknown is a letter in labels. It is NaN until the program or its first label gives it a value.
type unknown struct{ value float64 }

func declareUnknown(c *call) starlark.Value {
	name := []rune(c.text())
	if len(name) != 1 || !unicode.IsLetter(name[0]) || name[0] == 'π' || c.unknowns[name[0]] != nil {
		failf(`needs one new letter, such as "x"`)
	}
	u := &unknown{math.NaN()}
	if c.more() {
		u.value = c.number()
	}
	c.unknowns[name[0]], c.values = u, append(c.values, &u.value)
	return measured(phrase("%c", name[0]), func() float64 { return u.value })
}

// statedValue reads what a program says q is: a number, a measurement or a formula.
// If the formula has an unknown that is still without a value, q settles it.
func (s *scene) statedValue(v starlark.Value, q *quantity) *quantity {
	if _, ok := v.(starlark.String); !ok {
		return toQuantity(v)
	}
	text, letters := toText(v), 0
	var open *float64
	f, err := formula.Parse(text, func(letter rune) *float64 {
		u := s.unknowns[letter]
		if u == nil {
			return nil
		}
		if letters++; math.IsNaN(u.value) {
			open = &u.value
		}
		return &u.value
	})
	if err != nil {
		failf(`%v; write a value such as "3√2" or "2x+5" after x = unknown("x"), and a unit with unit=`, err)
	}
	if open != nil && !settle(open, func() float64 { return f() - q.eval() }) {
		failf(`cannot solve %q for its unknown; give the value, as in unknown("x", 12)`, text)
	}
	value := measured(phrase("%s", strings.TrimSuffix(text, "°")), f)
	value.constant = letters == 0
	return value
}

// settle finds a root of miss by Newton's method.
func settle(x *float64, miss func() float64) bool {
	*x = 1.5
	for range 60 {
		at, step := miss(), 1e-6*max(1, math.Abs(*x))
		*x += step
		slope := (miss() - at) / step
		*x -= step + at/slope
	}
	return math.Abs(miss()) < tolerance
}

// side takes two points as a segment, which need not be drawn.
func (c *call) side() *segment {
	a, b := c.pair()
	use(a, b)
	return &segment{a: a, b: b, line: c.line}
}

func vanishes(v func() vec) []func() float64 {
	return []func() float64{func() float64 { return real(v()) }, func() float64 { return imag(v()) }}
}

func parallel(g, h *segment) *condition {
	return equation(phrase("%s ∥ %s", g, h), func() float64 { return cross(unit(g.direction()), unit(h.direction())) })
}

func perpendicular(g, h *segment) *condition {
	return equation(phrase("%s ⊥ %s", g, h), func() float64 { return dot(unit(g.direction()), unit(h.direction())) })
}

func congruent(g, h *segment) *condition { return equality(lengthOf(g.a, g.b), lengthOf(h.a, h.b)) }

func onLine(p *point, g *segment) *condition {
	return equation(phrase("%s is on line %s", p, g), func() float64 { return offset(p.at(), g.a.at(), g.b.at()) / g.length() })
}

func onCircle(p *point, k *circle) *condition {
	return equation(phrase("%s is on %s", p, k), func() float64 { return k.excess(p.at()) / k.radius })
}

func on(c *call) starlark.Value {
	p := c.point()
	use(p)
	switch {
	case nextIs[*circle](c):
		return onCircle(p, c.circle())
	case nextIs[*graph](c):
		return onGraph(p, next[*graph](c, "a graph"))
	}
	return onLine(p, c.side())
}

func tangent(c *call) starlark.Value {
	if nextIs[*circle](c) {
		k, l := c.circle(), c.circle()
		sign, manner := 1.0, "externally"
		if norm(k.center.at()-l.center.at()) < max(k.radius, l.radius) {
			sign, manner = -1, "internally"
		}
		return equation(phrase("%s and %s are %s tangent", k, l, manner), func() float64 {
			return (norm(k.center.at()-l.center.at()) - math.Abs(k.radius+sign*l.radius)) / k.radius
		})
	}
	g, k := c.side(), c.circle()
	return equation(phrase("%s is tangent to %s", g, k), func() float64 { return math.Abs(offset(k.center.at(), g.a.at(), g.b.at()))/k.radius - 1 })
}

// quadrilateral describes a parallelogram whose neighbouring sides also meet the given conditions.
func quadrilateral(kind string, sides ...func(g, h *segment) *condition) builtin {
	return func(c *call) starlark.Value {
		q := run(c.restPoints(4))
		if len(q) != 4 {
			failf("needs 4 points")
		}
		use(q...)
		q.checkSimple()
		g, h := &segment{a: q[0], b: q[1]}, &segment{a: q[1], b: q[2]}
		zeros := vanishes(func() vec { return (q[2].at()-q[3].at())/g.direction() - 1 })
		for _, relation := range sides {
			zeros = append(zeros, relation(g, h).zeros...)
		}
		return equation(phrase("%s is a %s", q, kind), zeros...)
	}
}

func isRegular(c *call) starlark.Value {
	r := run(c.restPoints(3))
	use(r...)
	r.checkSimple()
	bend := heading(math.Copysign(360/float64(len(r)), offset(r[2].at(), r[0].at(), r[1].at())))
	var zeros []func() float64
	for i := 2; i < len(r); i++ {
		zeros = append(zeros, vanishes(func() vec { return (r[i].at()-r[i-1].at())/(r[i-1].at()-r[i-2].at()) - bend })...)
	}
	kind := fmt.Sprintf("a regular %d-gon", len(r))
	if len(r) == 3 {
		kind = "equilateral"
	}
	return equation(phrase("%s is %s", r, kind), zeros...)
}

// similar matches two polygons corner by corner; one may be the other's mirror image.
func similar(c *call) starlark.Value {
	r, s := run(toPoints(spread(c.value()), 3)), run(toPoints(spread(c.value()), 3))
	if len(r) != len(s) {
		failf("needs two lists of as many points")
	}
	use(slices.Concat(r, s)...)
	r.checkSimple()
	s.checkSimple()
	mirrored := r.around(cross)*s.around(cross) < 0
	shape := func(of run, i int) vec { return (of[i].at() - of[0].at()) / (of[1].at() - of[0].at()) }
	var zeros []func() float64
	for i := 2; i < len(r); i++ {
		zeros = append(zeros, vanishes(func() vec {
			if mirrored {
				return shape(r, i) - cmplx.Conj(shape(s, i))
			}
			return shape(r, i) - shape(s, i)
		})...)
	}
	return equation(phrase("%s is similar to %s", r, s), zeros...)
}
