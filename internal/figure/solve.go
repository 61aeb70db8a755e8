package figure

import (
	"math"

	"mmforge/internal/linear"
)

// A system is equations in variables, solved in place.
type system struct {
	variables []variable
	equations []equationRow
}

type variable struct {
	value *float64
	home  float64 // its value in the drawing
	scale float64 // the size of a large change
}

type equationRow struct {
	zero   func() float64
	target float64 // not 0 for a rounded given, which is kept at its measured value
	weight float64
	inputs []int // the variables it depends on
	slopes []float64
}

func (s *system) reset() {
	for _, v := range s.variables {
		*v.value = v.home
	}
}

// prepare finds what each equation depends on, and weighs them all alike.
func (s *system) prepare() {
	for j, v := range s.variables {
		*v.value = math.NaN()
		for i := range s.equations {
			if e := &s.equations[i]; math.IsNaN(e.zero()) {
				e.inputs, e.slopes = append(e.inputs, j), append(e.slopes, 0)
			}
		}
		*v.value = v.home
	}
	for i := range s.equations {
		e := &s.equations[i]
		e.weight = 1
		s.differentiate(e)
		steepness := 0.0
		for _, slope := range e.slopes {
			steepness += slope * slope
		}
		if steepness > 1e-8 {
			e.weight = 1 / math.Sqrt(steepness)
		}
	}
}

func (s *system) differentiate(e *equationRow) {
	const step = 1e-6
	for n, j := range e.inputs {
		v := s.variables[j]
		at := *v.value
		*v.value = at + step*v.scale
		above := e.zero()
		*v.value = at - step*v.scale
		e.slopes[n] = e.weight * (above - e.zero()) / (2 * step)
		*v.value = at
	}
}

// solve moves the variables a short way to where the equations hold, by damped Gauss-Newton steps,
// and returns the error that is left.
func (s *system) solve() (miss float64) {
	n := len(s.variables)
	normal, step, errs := make([]float64, n*n), make([]float64, n), make([]float64, len(s.equations))
	for round, before := 0, math.Inf(1); ; round++ {
		miss = 0
		for i, e := range s.equations {
			errs[i] = e.weight * (e.zero() - e.target)
			miss += errs[i] * errs[i]
		}
		miss = math.Sqrt(miss)
		stalled := miss > 0.7*before && (round > 12 || miss < 1e-12)
		if !(miss > 1e-14) || stalled || round == 60 {
			return miss
		}
		before = miss
		clear(normal)
		clear(step)
		for i := range s.equations {
			e := &s.equations[i]
			s.differentiate(e)
			for a, j := range e.inputs {
				step[j] -= e.slopes[a] * errs[i]
				for b, k := range e.inputs[:a+1] {
					normal[j*n+k] += e.slopes[a] * e.slopes[b]
				}
			}
		}
		for j := range n {
			normal[j*n+j] += miss*miss + 1e-13
		}
		linear.Solve(normal, step)
		for j, v := range s.variables {
			*v.value += step[j] * v.scale
		}
	}
}
