package figure

import (
	"math"
	"slices"
)

// The usual size of the drawing in pixels, before labels.
const drawingWidth, drawingHeight = 460, 370

// render draws the scene at the smallest of a few sizes that is legible.
func (s *scene) render() ([]byte, error) {
	fonts := newFonts()
	var fault *ProgramError
	for _, zoom := range []float64{1, 1.3, 1.7} {
		v := &canvas{zoom: zoom, fonts: fonts}
		if fault = s.layOut(v); fault == nil {
			return v.encode()
		}
	}
	panic(fault)
}

func (s *scene) layOut(v *canvas) (fault *ProgramError) {
	defer catch(func(caught *ProgramError) {
		if fault = caught; fault.Line == 0 {
			fault.Line = v.line
		}
	})
	if s.chart != nil {
		v.line = s.chart.line
		s.chart.draw(s.chart, v)
	} else {
		s.drawGeometry(v)
	}
	v.placeLabels()
	return nil
}

func (s *scene) bounds() box {
	b := boxAround(places(s.visiblePoints())...)
	for _, a := range s.arcs {
		b = b.with(a.path()...)
	}
	for _, g := range s.segments {
		b = b.with(g.ends())
	}
	for _, region := range s.shades {
		b = b.with(region.outline...)
	}
	if s.axes != nil {
		b = b.with(s.axes.window.low, s.axes.window.high)
	}
	return b
}

func (s *scene) drawGeometry(v *canvas) {
	bounds := s.bounds()
	if !finite(norm(bounds.size())) {
		failf("a shaded region has no finite outline")
	}
	v.origin = bounds.center()
	across, up := v.zoom*drawingWidth/real(bounds.size()), v.zoom*drawingHeight/imag(bounds.size())
	if s.axes == nil || !s.axes.stretch {
		across = min(across, up)
		up = across
	}
	v.scale = complex(across, up)
	if s.axes != nil {
		v.line = s.axes.line
		s.axes.draw(v)
	}
	visible := s.visiblePoints()
	if v.symbols = mapped(places(visible), v.at); len(visible) > 2 {
		v.middle = centroid(v.symbols)
	}
	s.checkLegible(v, visible)
	for _, region := range s.shades {
		v.shapes = append(v.shapes, shape{pen{color: region.color}, shadeLayer, mapped(region.outline, v.at)})
	}
	for _, a := range s.arcs {
		v.stroke(pen{ink, 2.2, a.dashed}, mapped(a.path(), v.at)...)
	}
	for _, g := range s.segments {
		from, to := g.ends()
		from, to = v.at(from), v.at(to)
		v.stroke(pen{ink, 2.2, g.dashed}, from, to)
		if g.before {
			v.arrowhead(from, unit(from-to))
		}
		if g.after {
			v.arrowhead(to, unit(to-from))
		}
	}
	for _, p := range visible {
		if p.dotted || p.endsMark && !s.isCorner(p) || p.labelled && (s.axes != nil || len(s.arcs) > 0 || !s.isCorner(p)) {
			v.dot(v.at(p.at()), 3.6, ink)
		}
	}
	for _, m := range s.marks {
		v.line = m.line
		m.draw(v)
	}
}

// isCorner reports whether a segment ends at p, so that p needs no dot.
func (s *scene) isCorner(p *point) bool {
	return slices.ContainsFunc(s.segments, func(g *segment) bool { return g.a == p && !g.before || g.b == p && !g.after })
}

// checkLegible refuses near misses, which a reader would take for hits.
func (s *scene) checkLegible(v *canvas, visible []*point) {
	const pointGap, strokeGap = 7, 3
	for i, p := range visible {
		at := v.at(p.at())
		for _, q := range visible[:i] {
			if norm(at-v.at(q.at())) < pointGap && !coincide(p.at(), q.at()) {
				failAt(p.line, "%s and %s are too close to tell apart; choose less extreme proportions", q, p)
			}
		}
		for _, g := range s.segments {
			if from, to := g.ends(); segmentDistance(at, v.at(from), v.at(to)) < strokeGap && !onSegment(p.at(), from, to) {
				failAt(p.line, "%s looks as if it were on %s but is not; construct it on the line, or move it away", p, g)
			}
		}
		for _, a := range s.arcs {
			k := a.circle
			nearest := k.center.at() + scaled(unit(p.at()-k.center.at()), k.radius)
			if math.Abs(k.excess(p.at()))*real(v.scale) < strokeGap && !k.holds(p.at()) && a.holds(nearest) {
				failAt(p.line, "%s looks as if it were on %s but is not; construct it on the circle, or move it away", p, k)
			}
		}
	}
}
