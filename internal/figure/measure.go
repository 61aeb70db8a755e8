package figure

import (
	"math"
	"slices"

	"go.starlark.net/starlark"
)

func measurements() map[string]builtin {
	return map[string]builtin{
		"dist":      distance,
		"angle":     func(c *call) starlark.Value { return angleOf(c.corner()) },
		"arc_angle": func(c *call) starlark.Value { return c.arc().angle() },
		"radius": func(c *call) starlark.Value {
			k := c.circle()
			return measured(phrase("the radius of %s", k), func() float64 { return k.radius })
		},
		"area": func(c *call) starlark.Value {
			if nextIs[*circle](c) {
				k := c.circle()
				return measured(phrase("the area of %s", k), func() float64 { return math.Pi * k.radius * k.radius })
			}
			return areaOf(c.restPoints(3))
		},
		"perimeter": func(c *call) starlark.Value {
			if nextIs[*circle](c) {
				k := c.circle()
				return measured(phrase("the circumference of %s", k), func() float64 { return 2 * math.Pi * k.radius })
			}
			corners := run(c.restPoints(3))
			use(corners...)
			return measured(phrase("perimeter(%s)", corners), func() float64 { return corners.around(func(a, b vec) float64 { return norm(b - a) }) })
		},
		"arc_length": func(c *call) starlark.Value {
			a := c.arc()
			return measured(phrase("the length of %s", a), func() float64 { return a.degrees() * degree * a.circle.radius })
		},
		"sector_area": func(c *call) starlark.Value {
			a := c.arc()
			return measured(phrase("the area of the sector on %s", a), func() float64 { return a.degrees() * degree * a.circle.radius * a.circle.radius / 2 })
		},
		"slope": func(c *call) starlark.Value {
			a, b := c.pair()
			use(a, b)
			return measured(phrase("slope(%s%s)", a, b), func() float64 { return (b.y - a.y) / (b.x - a.x) })
		},
		"circumradius":    ofTriangle(func(a, b, c vec) float64 { return norm(a - circumcenter(a, b, c)) }),
		"inradius":        ofTriangle(func(a, b, c vec) float64 { return math.Abs(offset(incenter(a, b, c), a, b)) }),
		"count":           count,
		"count_triangles": func(c *call) starlark.Value { return measured(phrase("the number of triangles"), c.countTriangles) },
	}
}

func distance(c *call) starlark.Value {
	p, a := c.point(), c.point()
	if !c.more() {
		return lengthOf(p, a)
	}
	b := c.point()
	apart(a, b)
	use(p, a, b)
	return measured(phrase("the distance from %s to line %s%s", p, a, b), func() float64 { return math.Abs(offset(p.at(), a.at(), b.at())) })
}

func lengthOf(a, b *point) *quantity {
	use(a, b)
	return measured(run{a, b}.String, func() float64 { return norm(b.at() - a.at()) })
}

func angleOf(a, vertex, b *point) *quantity {
	use(a, vertex, b)
	q := measured(phrase("∠%s", run{a, vertex, b}), func() float64 { return angleAt(a.at(), vertex.at(), b.at()) })
	q.unit = "°"
	return q
}

func areaOf(corners run) *quantity {
	use(corners...)
	corners.checkSimple()
	return measured(phrase("area(%s)", corners), func() float64 {
		origin := corners[0].at()
		return math.Abs(corners.around(func(a, b vec) float64 { return cross(a-origin, b-origin) })) / 2
	})
}

// around sums over the sides of a polygon.
func (r run) around(side func(a, b vec) float64) (total float64) {
	for i, p := range r {
		total += side(p.at(), r[(i+1)%len(r)].at())
	}
	return total
}

// checkSimple refuses a polygon that is flat or crosses itself, which has no area in the usual sense.
func (r run) checkSimple() {
	at, flat := places(r), true
	straddles := func(a, b, p, q vec) bool {
		left, right := offset(p, a, b), offset(q, a, b)
		return min(left, right) < -tolerance && max(left, right) > tolerance
	}
	for i, a := range at {
		b := at[(i+1)%len(at)]
		apart(r[i], r[(i+1)%len(r)])
		flat = flat && areParallel(b-a, at[1]-at[0])
		for j, p := range at[:i] {
			if straddles(a, b, p, at[j+1]) && straddles(p, at[j+1], a, b) {
				failf("the polygon crosses itself; list its corners in order")
			}
		}
	}
	if flat {
		failf("the polygon is degenerate: its corners lie on one line")
	}
}

func ofTriangle(measure func(a, b, c vec) float64) builtin {
	return func(c *call) starlark.Value {
		t := c.triangle()
		use(t...)
		return measured(phrase("%s(%s)", c.name, t), func() float64 { return measure(t[0].at(), t[1].at(), t[2].at()) })
	}
}

// looseTolerance decides what counts as holding once the points have been moved, which is less exact than placing them.
const looseTolerance = 1e-6

func count(c *call) starlark.Value {
	conditions := mapped(c.rest(), toCondition)
	return measured(phrase("count(%s)", listed(conditions)), func() (total float64) {
		for _, condition := range conditions {
			if condition.holds(looseTolerance) {
				total++
			}
		}
		return total
	})
}

// countTriangles counts the triples of straight lines in the drawing that cross in three different points.
func (s *scene) countTriangles() (total float64) {
	lines := s.straightLines()
	meeting := func(g, h [2]vec) (vec, bool) {
		p := crossing(g[0], g[1], h[0], h[1])
		return p, max(segmentDistance(p, g[0], g[1]), segmentDistance(p, h[0], h[1])) < looseTolerance*norm(g[1]-g[0])
	}
	for i, f := range lines {
		for j, g := range lines[:i] {
			p, ok := meeting(f, g)
			for _, h := range lines[:j] {
				q, meetsF := meeting(f, h)
				if _, meetsG := meeting(g, h); ok && meetsF && meetsG && norm(p-q) > looseTolerance*norm(f[1]-f[0]) {
					total++
				}
			}
		}
	}
	return total
}

// straightLines joins the drawn segments that continue one another.
func (s *scene) straightLines() (lines [][2]vec) {
	for _, g := range s.segments {
		a, b := g.ends()
		for i := 0; i < len(lines); i++ {
			p, q := lines[i][0], lines[i][1]
			from, to := min(position(p, a, b), position(q, a, b)), max(position(p, a, b), position(q, a, b))
			if max(math.Abs(offset(p, a, b)), math.Abs(offset(q, a, b))) < looseTolerance*norm(b-a) && from < 1+looseTolerance && to > -looseTolerance {
				a, b = lerp(a, b, min(0, from)), lerp(a, b, max(1, to))
				lines, i = slices.Delete(lines, i, i+1), -1
			}
		}
		lines = append(lines, [2]vec{a, b})
	}
	return lines
}
