package figure

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
)

// Small shakes find a figure that can flex. Large ones find a second, separate figure with the same givens.
const (
	smallShake, smallTrials, smallTries = 0.02, 3, 12
	largeTrials                         = 28
	// A shake that reorders close points makes another picture, so it is halved, down to one too small to matter.
	tinyShake = 0.002
	solved    = 1e-9
)

// checkDetermined shakes every point, radius and unknown, lets the givens pull them back, and measures the answer again.
func (s *scene) checkDetermined() {
	system := s.system()
	defer system.reset()
	random := rand.New(rand.NewPCG(1, 2))
	answer, layout, lengths := s.asked.eval(), s.layout(), mapped(s.segments, (*segment).length)
	freeValues := mapped(s.frees, func(d *declared) float64 { return d.eval() })
	varied := make([]bool, len(s.frees))
	// The answer's own size is no yardstick when it is 0, so note how far a bare shake moves it.
	yardstick := math.Abs(answer)

	trial := func(shake float64) bool {
		for _, v := range system.variables {
			*v.value = v.home + shake*v.scale*random.NormFloat64()
		}
		if moved := math.Abs(s.asked.eval() - answer); shake <= smallShake && moved > yardstick {
			yardstick = moved
		}
		miss := system.solve()
		if !(miss < solved) || !s.inequalitiesHold() || shake > tinyShake && !keeps(layout, s.layout()) {
			return false
		}
		// Where curves touch, a point is only as exact as the square root of the equations' error.
		blur := 1e-7 + 100*math.Sqrt(miss)
		if other := s.asked.eval(); math.Abs(other-answer) > blur*yardstick+1e-12 {
			s.refuseOpenAnswer(answer, other, lengths, shake > smallShake)
		}
		for i, d := range s.frees {
			varied[i] = varied[i] || math.Abs(d.eval()-freeValues[i]) > blur*max(1, math.Abs(freeValues[i]))
		}
		return finite(s.asked.eval())
	}

	for try, passed := 0, 0; passed < smallTrials; try++ {
		if try == smallTries {
			failAt(s.asked.line, "cannot check that the givens determine the answer, because the figure is nearly degenerate; spread the points out")
		}
		if trial(max(tinyShake, math.Ldexp(smallShake, passed-try))) {
			passed++
		}
	}
	for i := range largeTrials {
		trial([]float64{0.1, 0.2, 0.3, 1}[i%4])
	}
	if i := slices.Index(varied, false); i >= 0 {
		failAt(s.frees[i].line, "%s is declared free, but the givens fix it", s.frees[i])
	}
	s.checkRounding(system, answer)
}

func (s *scene) system() *system {
	system := new(system)
	add := func(value *float64, scale float64) {
		if finite(*value) {
			system.variables = append(system.variables, variable{value, *value, scale})
		}
	}
	size := s.size()
	for _, p := range s.pointsWhere(func(p *point) bool { return p.used }) {
		add(&p.x, size)
		add(&p.y, size)
	}
	for _, k := range s.circles {
		add(&k.radius, k.radius)
	}
	for _, value := range s.values {
		add(value, max(1, math.Abs(*value)))
	}
	for _, f := range s.facts {
		for _, zero := range f.zeros {
			row := equationRow{zero: zero}
			if f.digits != nil {
				row.target = zero()
			}
			system.equations = append(system.equations, row)
		}
	}
	system.prepare()
	return system
}

func (s *scene) size() float64 {
	if size := norm(s.bounds().size()); finite(size) && size > 0 {
		return size
	}
	return 1
}

func (s *scene) inequalitiesHold() bool {
	return !slices.ContainsFunc(s.facts, func(f *fact) bool { return f.margin != nil && !(f.margin() > 0) })
}

// layout is what a picture shows without being to scale: what lies on which side of what, and in which order.
// Each entry is 1, -1, or 0 for neither side.
func (s *scene) layout() (sides []int8) {
	note := func(v float64) {
		switch {
		case v > 1e-4:
			sides = append(sides, 1)
		case v < -1e-4:
			sides = append(sides, -1)
		default:
			sides = append(sides, 0)
		}
	}
	size, at := s.size(), places(s.visiblePoints())
	for i, p := range at {
		for j, q := range at[:i] {
			note(norm(p-q) / size / 100)
			for _, r := range at[:j] {
				note(cross(q-p, r-p) / size / size)
			}
		}
		for _, k := range s.circles {
			note(k.excess(p) / size)
		}
		if s.axes != nil {
			note(real(p) / size)
			note(imag(p) / size)
		}
	}
	for _, g := range s.segments {
		for _, p := range at {
			// The order along a line counts only for the points on it.
			t := position(p, g.a.at(), g.b.at())
			if math.Abs(offset(p, g.a.at(), g.b.at())) > looseTolerance*size {
				t = 0
			}
			note(t)
			note(t * (1 - t))
		}
	}
	for i, k := range s.circles {
		note(k.radius / size / 100)
		for _, g := range s.segments {
			// A circle is on one side only of a line that does not cut it.
			side := offset(k.center.at(), g.a.at(), g.b.at())
			if math.Abs(side) < k.radius*(1-looseTolerance) {
				side = 0
			}
			note(side / size)
		}
		for _, l := range s.circles[:i] {
			apart := norm(k.center.at() - l.center.at())
			note((apart - k.radius - l.radius) / size)
			note((apart - math.Abs(k.radius-l.radius)) / size)
		}
	}
	for _, value := range s.values {
		note(*value)
	}
	return sides
}

func keeps(layout, moved []int8) bool {
	for i, side := range layout {
		if side != 0 && moved[i] != side {
			return false
		}
	}
	return true
}

// refuseOpenAnswer says how the present figure, which keeps every given, differs from the drawing.
func (s *scene) refuseOpenAnswer(answer, other float64, lengths []float64, separate bool) {
	var lost, changed []string
	for _, p := range s.pointsWhere(func(p *point) bool { return p.used && p.rebuild != nil && p.name != "" }) {
		if len(lost) < 3 && norm(p.rebuild()-p.at()) > 1e-4*s.size() {
			lost = append(lost, fmt.Sprintf("%s is where %s() on line %d put it", p, p.builder, p.line))
		}
	}
	for i, g := range s.segments {
		if len(changed) < 4 && math.Abs(g.length()/lengths[i]-1) > 1e-4 && g.a.name != "" && g.b.name != "" {
			changed = append(changed, g.String())
		}
	}
	message := fmt.Sprintf("the problem is underdetermined: with every given kept, %s can be %.6g as well as %.6g", s.asked, other, answer)
	if len(changed) > 0 {
		message += " (" + strings.Join(changed, ", ") + " changed)"
	}
	if len(lost) > 0 {
		message += "; no given says that " + strings.Join(lost, ", or that ")
	}
	advice := "; add the missing given or mark"
	if separate {
		advice += ", or tell the two cases apart with given(greater(a, b))"
	}
	panic(&ProgramError{Line: s.asked.line, Message: message + advice, Underdetermined: true})
}

// checkRounding makes sure that a solver who works from the rounded values reaches the measured answer.
func (s *scene) checkRounding(system *system, answer float64) {
	if !slices.ContainsFunc(s.facts, func(f *fact) bool { return f.digits != nil }) {
		return
	}
	system.reset()
	for i := range system.equations {
		system.equations[i].target = 0
	}
	// Rounded values that repeat what other givens fix fit no figure exactly, and then settle nothing.
	if !(system.solve() < solved) {
		return
	}
	other := s.asked.eval()
	if s.digits != nil {
		answer, other = roundTo(answer, *s.digits), roundTo(other, *s.digits)
	}
	if math.Abs(other-answer) > looseTolerance*max(1, math.Abs(answer)) {
		failAt(s.asked.line, "the rounded givens lead to %.8g, but the figure has %.8g; build the figure from the printed values, or ask for fewer digits", other, answer)
	}
}
