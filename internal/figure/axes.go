package figure

import (
	"math"

	"go.starlark.net/starlark"

	"mmforge/internal/figure/formula"
)

// axes make the figure a coordinate plane.
type axes struct {
	window        box
	step          vec
	grid, stretch bool
	line          int
}

func plots() map[string]builtin {
	return map[string]builtin{"axes": declareAxes, "graph": plot, "integral": integral}
}

func declareAxes(c *call) starlark.Value {
	left, right, bottom, top := c.number(), c.number(), c.number(), c.number()
	a := &axes{window: box{complex(left, bottom), complex(right, top)}, grid: c.flag("grid", true), stretch: c.flag("stretch", false), line: c.line}
	width, height := right-left, top-bottom
	if c.axes != nil || !a.window.holds(0) || min(width, height) < 1e-3 || max(width, height) > maxCoordinate {
		failf("call it once, as axes(xmin, xmax, ymin, ymax), with the origin inside and sides from 0.001 to %g", maxCoordinate)
	}
	if !a.stretch {
		width = max(width, height)
		height = width
	}
	a.step = complex(gridStep(width), gridStep(height))
	c.axes = a
	return starlark.None
}

// gridStep is 1 wherever whole numbers fit, so that lattice points can be read.
func gridStep(span float64) float64 {
	if span >= 3 && span <= 24 {
		return 1
	}
	return roundStep(span / 16)
}

// roundStep is the least of 1, 2, 5, 10, 20 and so on that is at least the given step.
func roundStep(least float64) float64 {
	power := math.Pow(10, math.Floor(math.Log10(least)))
	for _, factor := range []float64{1, 2, 5} {
		if factor*power >= least {
			return factor * power
		}
	}
	return 10 * power
}

// ticks lists the multiples of step from low to high.
func ticks(low, high, step float64) (values []float64) {
	for n := math.Ceil(low/step - tolerance); n*step <= high+tolerance*step; n++ {
		values = append(values, n*step)
	}
	return values
}

func (a *axes) draw(v *canvas) {
	low, high := a.window.low, a.window.high
	origin := v.at(0)
	for _, axis := range []struct {
		name                  string
		along, out            vec
		low, high, step       float64
		acrossLow, acrossHigh vec
	}{
		{"x", 1, 1i, real(low), real(high), real(a.step), complex(0, imag(low)), complex(0, imag(high))},
		{"y", 1i, -1, imag(low), imag(high), imag(a.step), complex(real(low), 0), complex(real(high), 0)},
	} {
		direction := unit(v.at(axis.along) - origin)
		tip := v.at(scaled(axis.along, axis.high)) + direction*22
		v.stroke(rule, v.at(scaled(axis.along, axis.low)), tip)
		v.arrowhead(tip, direction)
		v.label(pointLabel, axis.name, func(size vec) []vec { return []vec{outside(tip, direction, size, 6)} })
		every := math.Ceil(30 / norm(v.at(scaled(axis.along, axis.step))-origin))
		for _, value := range ticks(axis.low, axis.high, axis.step) {
			place := scaled(axis.along, value)
			if a.grid {
				v.guide(v.at(place+axis.acrossLow), v.at(place+axis.acrossHigh))
			}
			at := v.at(place)
			v.stroke(rule, at-axis.out*3, at+axis.out*3)
			if value != 0 && multiple(value, every*axis.step) {
				v.label(tickLabel, typeset(formula.Text(value)), func(size vec) []vec {
					return []vec{outside(at, axis.out, size, 7)}
				})
			}
		}
	}
}
