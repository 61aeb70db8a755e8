package figure

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"go.starlark.net/starlark"
	"go.starlark.net/syntax"

	"mmforge/internal/figure/formula"
)

const maxTerms = 2000

// A quantity is a number that follows the figure: eval measures it wherever the points are now.
type quantity struct {
	opaque
	words
	eval     func() float64
	terms    int
	binding  int // how loosely its text holds together: 0 atom, 1 product, 2 sum
	constant bool
	unit     string // "°" or nothing
}

func measured(text words, eval func() float64) *quantity {
	return &quantity{words: text, eval: eval, terms: 1}
}

func constant(v float64) *quantity {
	q := measured(func() string { return formula.Text(v) }, func() float64 { return v })
	q.constant = true
	if v != math.Trunc(v) {
		q.binding = strings.Count(formula.Text(v), "/")
	}
	return q
}

func derived(text words, eval func() float64, parts ...*quantity) *quantity {
	q := measured(text, eval)
	q.constant = true
	for _, part := range parts {
		q.terms += part.terms
		q.constant = q.constant && part.constant
	}
	if q.terms > maxTerms {
		failf("a quantity may have at most %d terms", maxTerms)
	}
	return q
}

func toQuantity(v starlark.Value) *quantity {
	if number, ok := starlark.AsFloat(v); ok {
		return constant(number)
	}
	return as[*quantity](v, "a number or a measurement")
}

func (q *quantity) Type() string { return "quantity" }

func (q *quantity) within(binding int) words {
	if q.binding > binding {
		return phrase("(%s)", q)
	}
	return q.words
}

func (q *quantity) Unary(op syntax.Token) (starlark.Value, error) {
	if op != syntax.MINUS {
		return nil, nil
	}
	return q.Binary(syntax.STAR, starlark.MakeInt(-1), starlark.Right)
}

func (q *quantity) Binary(op syntax.Token, other starlark.Value, side starlark.Side) (result starlark.Value, err error) {
	defer catch(func(fault *ProgramError) { err = fmt.Errorf("%s: %s", op, fault.Message) })
	a, b := q, toQuantity(other)
	if side == starlark.Right {
		a, b = b, a
	}
	var r *quantity
	switch op {
	case syntax.PLUS:
		r = derived(phrase("%s + %s", a, b), func() float64 { return a.eval() + b.eval() }, a, b)
		r.binding, r.unit = 2, q.unit
	case syntax.MINUS:
		r = derived(phrase("%s − %s", a, b.within(1)), func() float64 { return a.eval() - b.eval() }, a, b)
		r.binding, r.unit = 2, q.unit
	case syntax.STAR:
		r = derived(phrase("%s · %s", a.within(1), b.within(1)), func() float64 { return a.eval() * b.eval() }, a, b)
		r.binding = 1
	case syntax.SLASH:
		r = derived(phrase("%s / %s", a.within(1), b.within(0)), func() float64 { return a.eval() / b.eval() }, a, b)
		r.binding = 1
	default:
		failf("measurements combine with + - * / and pow(a, b)")
	}
	return r, nil
}

// arithmetic holds the functions that take numbers and measurements alike. Angles are in degrees.
func arithmetic() map[string]builtin {
	sum := func(v []float64) (total float64) {
		for _, x := range v {
			total += x
		}
		return total
	}
	return map[string]builtin{
		"sqrt": unary(math.Sqrt),
		"abs":  unary(math.Abs),
		"sin":  unary(func(x float64) float64 { return math.Sin(x * degree) }),
		"cos":  unary(func(x float64) float64 { return math.Cos(x * degree) }),
		"tan":  unary(func(x float64) float64 { return math.Tan(x * degree) }),
		"asin": unary(func(x float64) float64 { return math.Asin(x) / degree }),
		"acos": unary(func(x float64) float64 { return math.Acos(x) / degree }),
		"atan": unary(func(x float64) float64 { return math.Atan(x) / degree }),
		"pow": func(c *call) starlark.Value {
			return c.apply(func(v []float64) float64 { return math.Pow(v[0], v[1]) }, c.quantity(), c.quantity())
		},
		"sum":  aggregate(sum),
		"min":  aggregate(slices.Min[[]float64]),
		"max":  aggregate(slices.Max[[]float64]),
		"mean": aggregate(func(v []float64) float64 { return sum(v) / float64(len(v)) }),
		"median": aggregate(func(v []float64) float64 {
			slices.Sort(v)
			// The sum carries a NaN through, which is how the solver learns what depends on what.
			return (v[(len(v)-1)/2]+v[len(v)/2])/2 + 0*sum(v)
		}),
	}
}

func unary(f func(float64) float64) builtin {
	return func(c *call) starlark.Value {
		return c.apply(func(v []float64) float64 { return f(v[0]) }, c.quantity())
	}
}

func aggregate(f func([]float64) float64) builtin {
	return func(c *call) starlark.Value {
		parts := mapped(c.rest(), toQuantity)
		if len(parts) == 0 {
			failf("needs at least one value")
		}
		return c.apply(f, parts...)
	}
}

// apply gives a plain number for plain numbers, and otherwise a quantity.
func (c *call) apply(f func([]float64) float64, parts ...*quantity) starlark.Value {
	q := derived(phrase("%s(%s)", c.name, listed(parts)), func() float64 {
		return f(mapped(parts, func(part *quantity) float64 { return part.eval() }))
	}, parts...)
	if !q.constant {
		return q
	}
	v := toNumber(q)
	if v == math.Trunc(v) && math.Abs(v) < 1e15 {
		return starlark.MakeInt64(int64(v)) // so that range(max(a, b)) works
	}
	return starlark.Float(v)
}

func listed[T fmt.Stringer](items []T) words {
	return func() string { return strings.Join(mapped(items, T.String), ", ") }
}
