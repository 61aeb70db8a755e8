package figure

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"go.starlark.net/starlark"
)

const (
	maxPoints     = 200
	maxCircles    = 50
	maxCoordinate = 1e6
)

// A scene is all that one program has declared.
type scene struct {
	points   []*point
	circles  []*circle
	unknowns map[rune]*unknown
	values   []*float64 // the unknowns and chart data, in the order declared

	facts  []*fact
	frees  []*declared
	asked  *declared
	digits *int
	named  []Measurement

	segments []*segment
	arcs     []*arc
	graphs   []*graph
	shades   []shade
	marks    []mark
	axes     *axes
	chart    *chart
	// markGroups counts the groups of each kind of equality mark, so that each group looks different.
	markGroups [3]int
}

// declared is a quantity and the line that declared something of it.
type declared struct {
	*quantity
	line int
}

// opaque supplies the part of starlark.Value that this package's values share.
type opaque struct{}

func (opaque) Freeze()               {}
func (opaque) Truth() starlark.Bool  { return true }
func (opaque) Hash() (uint32, error) { return 0, nil }

// A point is two free coordinates. How it was built binds nothing: only givens do.
type point struct {
	opaque
	x, y float64
	name string
	line int
	// rebuild repeats the construction that placed the point, to tell an author what the givens failed to keep.
	rebuild func() vec
	builder string
	// used: some measurement or given names it. visible: the picture shows it.
	used, visible, labelled, dotted bool
	// endsMark: a length is printed up to it. printedAt is the coordinates that mark_point prints after its name.
	endsMark  bool
	printedAt string
}

func (p *point) at() vec             { return complex(p.x, p.y) }
func (p *point) Type() string        { return "point" }
func (p *point) AttrNames() []string { return []string{"x", "y"} }

func (p *point) String() string {
	if p.name == "" {
		return "[the point from line " + fmt.Sprint(p.line) + "]"
	}
	return p.name
}

func (p *point) Attr(name string) (starlark.Value, error) {
	switch name {
	case "x":
		return p.coordinate(name, &p.x), nil
	case "y":
		return p.coordinate(name, &p.y), nil
	}
	return nil, nil
}

func (p *point) coordinate(name string, value *float64) *quantity {
	use(p)
	return measured(phrase("%s(%s)", name, p), func() float64 { return *value })
}

func (c *call) newPoint(at vec) *point {
	if !(norm(at) <= maxCoordinate) {
		failf("the point does not exist, or lies more than %g from the origin", maxCoordinate)
	}
	if len(c.points) >= maxPoints {
		failf("a figure may have at most %d points", maxPoints)
	}
	p := &point{x: real(at), y: imag(at), line: c.line}
	c.points = append(c.points, p)
	return p
}

// built makes a point that a construction defines.
func (c *call) built(construct func() vec) *point {
	p := c.newPoint(construct())
	p.rebuild, p.builder = construct, c.name
	return p
}

func use(points ...*point) {
	for _, p := range points {
		p.used = true
	}
}

func show(points ...*point) {
	for _, p := range points {
		p.used, p.visible = true, true
	}
}

func places(points []*point) []vec { return mapped(points, (*point).at) }

func (s *scene) pointsWhere(keep func(*point) bool) []*point {
	return slices.DeleteFunc(slices.Clone(s.points), func(p *point) bool { return !keep(p) })
}

func (s *scene) visiblePoints() []*point {
	return s.pointsWhere(func(p *point) bool { return p.visible })
}

// A run of points prints as ABC.
type run []*point

func (r run) String() string { return strings.Join(mapped(r, (*point).String), "") }

// A circle is a center and a free radius.
type circle struct {
	opaque
	center *point
	radius float64
	name   string
}

func (k *circle) Type() string        { return "circle" }
func (k *circle) AttrNames() []string { return []string{"center"} }

func (k *circle) String() string {
	switch {
	case k.center.labelled:
		return "circle " + k.center.name
	case k.name != "":
		return "circle " + k.name
	}
	return "the circle"
}

func (k *circle) Attr(name string) (starlark.Value, error) {
	if name == "center" {
		return k.center, nil
	}
	return nil, nil
}

// excess is how far p lies outside the circle.
func (k *circle) excess(p vec) float64 { return norm(p-k.center.at()) - k.radius }

func (k *circle) holds(p vec) bool { return math.Abs(k.excess(p)) <= tolerance*max(1, k.radius) }

func newCircle(center *point, radius float64) *circle {
	if !(radius > tolerance && radius <= maxCoordinate) {
		failf("the radius must be above 0 and at most %g", maxCoordinate)
	}
	return &circle{center: center, radius: radius}
}

// words is text that is put together late, because points get their names when the program ends.
type words func() string

func (w words) String() string { return w() }

func phrase(format string, args ...any) words {
	return func() string { return fmt.Sprintf(format, args...) }
}

// adoptNames names each point and circle after the variable that holds it, and notes the named quantities.
func (s *scene) adoptNames(globals starlark.StringDict) {
	// A loop variable such as p also holds a point, so capitals go first.
	for _, name := range globals.Keys() {
		switch v := globals[name].(type) {
		case *point:
			if v.name == "" {
				v.name = pointName(name)
			}
		case *circle:
			if len(s.circles) > 1 {
				v.name = name
			}
		case *quantity:
			if value := v.eval(); finite(value) {
				s.named = append(s.named, Measurement{name, value})
			}
		}
	}
}

// pointName prints A1 as A₁ and A_ as A′.
func pointName(variable string) string {
	return strings.Map(func(r rune) rune {
		switch {
		case r >= '0' && r <= '9':
			return '₀' + r - '0'
		case r == '_', r == '\'':
			return '′'
		}
		return r
	}, variable)
}

func (s *scene) report() *Figure {
	f := &Figure{Asked: s.asked.String(), Answer: s.asked.eval(), Digits: s.digits, Measurements: s.named}
	if !finite(f.Answer) {
		failAt(s.asked.line, "%s has no finite value; look for a division by zero, a pole or an unknown that no label uses", f.Asked)
	}
	for _, fact := range s.facts {
		if given := (Given{fact.String(), fact.shown}); !slices.Contains(f.Givens, given) {
			f.Givens = append(f.Givens, given)
		}
	}
	for _, g := range s.segments {
		if g.a.name != "" && g.b.name != "" {
			f.Measurements = append(f.Measurements, Measurement{g.String(), g.length()})
		}
	}
	f.Labels = mapped(s.pointsWhere(func(p *point) bool { return p.labelled }), (*point).String)
	return f
}
