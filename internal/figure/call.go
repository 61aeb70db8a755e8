package figure

import (
	"math"
	"slices"

	"go.starlark.net/starlark"
)

const maxItems = 200

// A call hands a builtin its arguments, one after another.
type call struct {
	*scene
	name    string
	line    int
	args    starlark.Tuple
	options []starlark.Tuple
	taken   int
}

func (c *call) more() bool { return c.taken < len(c.args) }

func (c *call) finish() {
	if c.more() {
		failf("takes %d arguments here, not %d", c.taken, len(c.args))
	}
	if len(c.options) > 0 {
		failf("has no option %s here", c.options[0][0])
	}
}

func nextIs[T starlark.Value](c *call) bool {
	if !c.more() {
		return false
	}
	_, ok := c.args[c.taken].(T)
	return ok
}

func next[T starlark.Value](c *call, kind string) T {
	if !c.more() {
		failf("argument %d is missing: %s", c.taken+1, kind)
	}
	c.taken++
	return as[T](c.args[c.taken-1], kind)
}

func as[T starlark.Value](v starlark.Value, kind string) T {
	typed, ok := v.(T)
	if !ok {
		failf("expected %s, not a value of type %s", kind, v.Type())
	}
	return typed
}

func (c *call) value() starlark.Value { return next[starlark.Value](c, "a value") }
func (c *call) point() *point         { return next[*point](c, "a point") }
func (c *call) compass() *circle      { return next[*circle](c, "a circle") }
func (c *call) quantity() *quantity   { return toQuantity(c.value()) }
func (c *call) number() float64       { return toNumber(c.value()) }
func (c *call) text() string          { return toText(c.value()) }

// circle takes a circle that becomes part of the problem, unlike a compass, which only places points.
func (c *call) circle() *circle {
	k := c.compass()
	if !slices.Contains(c.circles, k) {
		if len(c.circles) >= maxCircles {
			failf("a figure may have at most %d circles", maxCircles)
		}
		c.circles = append(c.circles, k)
	}
	return k
}

// pair takes two points that must differ, as the ends of a segment do.
func (c *call) pair() (a, b *point) {
	a, b = c.point(), c.point()
	apart(a, b)
	return a, b
}

// corner takes the three points of an angle, with the vertex in the middle.
func (c *call) corner() (a, vertex, b *point) {
	a, vertex = c.pair()
	b = c.point()
	apart(vertex, b)
	return a, vertex, b
}

func apart(a, b *point) {
	if coincide(a.at(), b.at()) {
		failf("two of the points are in the same place, %s", coordinates(a.at()))
	}
}

// rest takes the remaining arguments, with each list among them spread out.
func (c *call) rest() []starlark.Value {
	var values []starlark.Value
	for c.more() {
		values = append(values, spread(c.value())...)
	}
	if len(values) > maxItems {
		failf("takes at most %d values", maxItems)
	}
	return values
}

func (c *call) restPoints(atLeast int) []*point { return toPoints(c.rest(), atLeast) }

// option returns a keyword argument, or nil.
func (c *call) option(name string) starlark.Value {
	for i, pair := range c.options {
		if pair[0] == starlark.String(name) {
			c.options = slices.Concat(c.options[:i], c.options[i+1:])
			return pair[1]
		}
	}
	return nil
}

func (c *call) flag(name string, otherwise bool) bool {
	if v := c.option(name); v != nil {
		return bool(v.Truth())
	}
	return otherwise
}

func (c *call) textOption(name string) string {
	if v := c.option(name); v != nil {
		return toText(v)
	}
	return ""
}

// digits returns the decimals to which a value is declared as rounded, or nil.
func (c *call) digits() *int {
	v := c.option("digits")
	if v == nil {
		return nil
	}
	digits, err := starlark.AsInt32(v)
	if err != nil || digits < 0 || digits > 8 {
		failf("digits must be a whole number from 0 to 8")
	}
	return &digits
}

func spread(v starlark.Value) []starlark.Value {
	list, ok := v.(starlark.Sequence)
	if !ok {
		return []starlark.Value{v}
	}
	if list.Len() > maxItems {
		failf("takes at most %d values", maxItems)
	}
	return slices.Collect(starlark.Elements(list))
}

func toPoints(values []starlark.Value, atLeast int) []*point {
	points := mapped(values, func(v starlark.Value) *point { return as[*point](v, "a point") })
	if len(points) < atLeast {
		failf("needs at least %d points", atLeast)
	}
	return points
}

// toNumber freezes a quantity at its present value.
func toNumber(v starlark.Value) float64 {
	number := toQuantity(v).eval()
	if !finite(number) {
		failf("a value is not a finite number, or is an unknown that no label has given a value yet")
	}
	return number
}

func toText(v starlark.Value) string {
	if s, ok := starlark.AsString(v); ok {
		if len(s) > 80 {
			failf("a text may have at most 80 characters")
		}
		return s
	}
	return toQuantity(v).String()
}

func finite(v float64) bool { return !math.IsNaN(v) && !math.IsInf(v, 0) }

func mapped[From, To any](items []From, convert func(From) To) []To {
	converted := make([]To, len(items))
	for i, item := range items {
		converted[i] = convert(item)
	}
	return converted
}
