package figure

import (
	"math"
	"slices"
)

// readPicture adds the givens that anyone reads off a drawing: which points lie on which lines and curves.
func (s *scene) readPicture() {
	if s.chart != nil {
		s.readChart()
		return
	}
	if len(s.segments)+len(s.arcs)+len(s.graphs) == 0 && s.axes == nil {
		failf("the program draws nothing; call draw, polygon, axes or a chart")
	}
	lines := s.straightLines()
	for _, p := range s.pointsWhere(func(p *point) bool { return p.used }) {
		through := s.curvesThrough(p)
		strokes := len(through)
		for _, l := range lines {
			if onSegment(p.at(), l[0], l[1]) {
				strokes++
			}
		}
		// A crossing is there for all to see, even if nothing marks it. A circle's center is never found that way.
		isCenter := slices.ContainsFunc(s.circles, func(k *circle) bool { return k.center == p })
		if p.visible = p.visible || strokes > 1 && !isCenter; p.visible {
			for _, k := range append(s.segmentsThrough(p), through...) {
				s.give(k, p.line, true)
			}
		}
	}
	s.readCoincidences()
	s.readStraightJoins()
	s.readCenters()
	if s.axes != nil {
		s.readAxes()
	}
}

func (s *scene) segmentsThrough(p *point) (through []*condition) {
	for _, g := range s.segments {
		if a, b := g.ends(); p != g.a && p != g.b && onSegment(p.at(), a, b) {
			through = append(through, onLine(p, g))
		}
	}
	return through
}

func (s *scene) curvesThrough(p *point) (through []*condition) {
	for _, k := range s.circles {
		if slices.ContainsFunc(s.arcs, func(a *arc) bool { return a.circle == k && a.holds(p.at()) }) {
			through = append(through, onCircle(p, k))
		}
	}
	for _, g := range s.graphs {
		if k := onGraph(p, g); k.holds(tolerance) {
			through = append(through, k)
		}
	}
	return through
}

func (s *scene) readCoincidences() {
	visible := s.visiblePoints()
	for i, p := range visible {
		for _, q := range visible[:i] {
			switch same := coincide(p.at(), q.at()); {
			case p.labelled && q.labelled && same:
				failAt(p.line, "%s and %s are in the same place; label only one, or change the construction", q, p)
			case p.labelled && q.labelled && p.name == q.name:
				failAt(p.line, "two points are labelled %s; rename one", p)
			case same:
				s.give(equation(phrase("%s is %s", p, q), vanishes(func() vec { return p.at() - q.at() })...), p.line, true)
			}
		}
	}
}

// readStraightJoins finds segments that meet end to end and look like one line.
func (s *scene) readStraightJoins() {
	for i, g := range s.segments {
		for _, h := range s.segments[:i] {
			for _, ends := range [][2]*point{{h.a, h.b}, {h.b, h.a}} {
				joint, far := ends[0].at(), ends[1]
				joined := coincide(joint, g.a.at()) || coincide(joint, g.b.at())
				if joined && areParallel(g.direction(), h.direction()) && !onSegment(far.at(), g.a.at(), g.b.at()) {
					s.give(onLine(far, g), g.line, true)
				}
			}
		}
	}
}

// readCenters reports what circles assume by sharing their center with something else. No picture shows that.
func (s *scene) readCenters() {
	for i, k := range s.circles {
		switch {
		case k.center.used && len(s.circles) == 1:
			s.give(equation(phrase("%s is the center of the circle", k.center)), k.center.line, false)
		case slices.ContainsFunc(s.circles[:i], func(l *circle) bool { return l.center == k.center }):
			s.give(equation(phrase("the circles about %s are concentric", k.center)), k.center.line, false)
		case k.center.used:
			s.give(equation(phrase("%s is the center of a circle", k.center)), k.center.line, false)
		}
		use(k.center)
	}
}

// readAxes gives the points on an axis, and the coordinates of those at a crossing of the grid.
func (s *scene) readAxes() {
	a := s.axes
	for _, p := range s.visiblePoints() {
		if !a.window.holds(p.at()) {
			failAt(p.line, "%s at %s is outside the axes and would be clipped; widen them", p, coordinates(p.at()))
		}
		onTicks := multiple(p.x, real(a.step)) && multiple(p.y, imag(a.step))
		onX, onY := equal(p.y, 0), equal(p.x, 0)
		switch {
		case onTicks && (a.grid || onX || onY):
			s.give(located(p, p.at()), p.line, true)
		case onX:
			s.give(equation(phrase("%s is on the x-axis", p), func() float64 { return p.y }), p.line, true)
		case onY:
			s.give(equation(phrase("%s is on the y-axis", p), func() float64 { return p.x }), p.line, true)
		}
	}
}

func multiple(v, step float64) bool { return equal(v/step, math.Round(v/step)) }

func located(p *point, at vec) *condition {
	return equation(phrase("%s = %s", p, coordinates(at)), vanishes(func() vec { return p.at() - at })...)
}
