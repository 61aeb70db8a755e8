package figure

import (
	"math"

	"go.starlark.net/starlark"
)

// constructions place points and circles. They draw nothing and give nothing.
func constructions() map[string]builtin {
	return map[string]builtin{
		"point": func(c *call) starlark.Value { return c.newPoint(complex(c.number(), c.number())) },
		"polar": func(c *call) starlark.Value {
			from, distance := c.point(), c.number()
			return c.newPoint(from.at() + scaled(heading(c.number()), distance))
		},
		"along": func(c *call) starlark.Value {
			a, b := c.pair()
			return c.newPoint(lerp(a.at(), b.at(), c.number()))
		},
		"midpoint": func(c *call) starlark.Value {
			a, b := c.pair()
			return c.built(func() vec { return (a.at() + b.at()) / 2 })
		},
		"foot": func(c *call) starlark.Value {
			p := c.point()
			a, b := c.pair()
			return c.built(func() vec { return foot(p.at(), a.at(), b.at()) })
		},
		"rotate": func(c *call) starlark.Value {
			p, center, by := c.point(), c.point(), heading(c.number())
			return c.built(func() vec { return center.at() + (p.at()-center.at())*by })
		},
		"translate": func(c *call) starlark.Value {
			p, from, to := c.point(), c.point(), c.point()
			return c.built(func() vec { return p.at() + to.at() - from.at() })
		},
		"on_circle": func(c *call) starlark.Value {
			k := c.compass()
			return c.newPoint(k.center.at() + scaled(heading(c.number()), k.radius))
		},
		"circle": func(c *call) starlark.Value {
			center := c.point()
			if nextIs[*point](c) {
				return newCircle(center, norm(c.point().at()-center.at()))
			}
			return newCircle(center, c.number())
		},
		"circumcircle": func(c *call) starlark.Value {
			center, corners := c.triangleCenter(circumcenter)
			return newCircle(center, norm(corners[0].at()-center.at()))
		},
		"incircle": func(c *call) starlark.Value {
			center, corners := c.triangleCenter(incenter)
			return newCircle(center, math.Abs(offset(center.at(), corners[0].at(), corners[1].at())))
		},
		"circumcenter": centerOf(circumcenter),
		"incenter":     centerOf(incenter),
		"centroid":     centerOf(func(a, b, c vec) vec { return (a + b + c) / 3 }),
		"orthocenter":  centerOf(func(a, b, c vec) vec { return a + b + c - 2*circumcenter(a, b, c) }),
		"bisector":     centerOf(func(a, vertex, b vec) vec { return crossing(vertex, incenter(a, vertex, b), a, b) }),
		"triangle":     triangleFromSides,
		"regular":      regularPolygon,
		"reflect":      reflection,
		"meet":         meet,
		"touch":        touch,
	}
}

func centerOf(find func(a, b, c vec) vec) builtin {
	return func(c *call) starlark.Value {
		center, _ := c.triangleCenter(find)
		return center
	}
}

func (c *call) triangle() run {
	a, b, d := c.corner()
	if areParallel(a.at()-b.at(), d.at()-b.at()) {
		failf("the three points lie on one line")
	}
	return run{a, b, d}
}

func (c *call) triangleCenter(find func(a, b, c vec) vec) (*point, run) {
	t := c.triangle()
	return c.built(func() vec { return find(t[0].at(), t[1].at(), t[2].at()) }), t
}

func triangleFromSides(c *call) starlark.Value {
	ab, bc, ca := c.number(), c.number(), c.number()
	if 2*max(ab, bc, ca) >= ab+bc+ca {
		failf("no triangle has the sides %g, %g and %g", ab, bc, ca)
	}
	end := complex(bc, 0)
	return starlark.Tuple{c.newPoint(apex(0, end, ab, ca)), c.newPoint(0), c.newPoint(end)}
}

func regularPolygon(c *call) starlark.Value {
	n, side := c.number(), c.number()
	if n < 3 || n > 24 || n != math.Trunc(n) || side <= 0 {
		failf("needs 3 to 24 corners and a side above 0")
	}
	var corners []starlark.Value
	for i := range int(n) {
		corners = append(corners, c.newPoint(scaled(heading((360*float64(i)-180)/n-90), side/2/math.Sin(math.Pi/n))))
	}
	return starlark.NewList(corners)
}

func reflection(c *call) starlark.Value {
	p, a := c.point(), c.point()
	if !c.more() {
		return c.built(func() vec { return 2*a.at() - p.at() })
	}
	b := c.point()
	apart(a, b)
	return c.built(func() vec { return 2*foot(p.at(), a.at(), b.at()) - p.at() })
}

// meet intersects two lines, a line and a circle, or two circles.
func meet(c *call) starlark.Value {
	if nextIs[*circle](c) {
		k, l := c.compass(), c.compass()
		return c.both("the circles do not meet", func() (vec, vec) {
			return apex(k.center.at(), l.center.at(), k.radius, l.radius), apex(l.center.at(), k.center.at(), l.radius, k.radius)
		})
	}
	a, b := c.pair()
	if nextIs[*circle](c) {
		k := c.compass()
		return c.both("the line misses the circle", func() (vec, vec) {
			middle := foot(k.center.at(), a.at(), b.at())
			half := scaled(unit(b.at()-a.at()), halfChord(k.radius, norm(middle-k.center.at())))
			return middle - half, middle + half
		})
	}
	p, q := c.pair()
	if areParallel(b.at()-a.at(), q.at()-p.at()) {
		failf("the lines are parallel")
	}
	return c.built(func() vec { return crossing(a.at(), b.at(), p.at(), q.at()) })
}

func touch(c *call) starlark.Value {
	p, k := c.point(), c.compass()
	return c.both("the point is inside the circle, so it has no tangent", func() (vec, vec) {
		length := halfChord(norm(p.at()-k.center.at()), k.radius)
		return apex(p.at(), k.center.at(), length, k.radius), apex(k.center.at(), p.at(), k.radius, length)
	})
}

func (c *call) both(otherwise string, find func() (vec, vec)) starlark.Value {
	if first, _ := find(); !finite(norm(first)) {
		failf("%s", otherwise)
	}
	return starlark.Tuple{
		c.built(func() vec { first, _ := find(); return first }),
		c.built(func() vec { _, second := find(); return second }),
	}
}
