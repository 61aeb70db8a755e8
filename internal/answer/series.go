package answer

import (
	"math/big"
	"sync"
)

// Elementary functions by their power series, which math/big lacks. Each works with guard bits
// and shrinks its argument first, so that few terms are needed.

const guardBits = 64

func floatOf(precision uint, n int64) *big.Float {
	return new(big.Float).SetPrec(precision).SetInt64(n)
}

// series sums first + first·ratio/d(1) + first·ratio²/(d(1)·d(2)) + …
func series(first, ratio *big.Float, divisor func(k int64) (up, down int64)) *big.Float {
	precision := first.Prec()
	sum, term, n := new(big.Float).Set(first), new(big.Float).Set(first), new(big.Float)
	scratch := new(big.Float).SetPrec(precision)
	for k := int64(1); term.Sign() != 0 && term.MantExp(nil) > sum.MantExp(nil)-int(precision); k++ {
		up, down := divisor(k)
		scratch.Mul(term, ratio)
		if up != 1 {
			scratch.Mul(scratch, n.SetInt64(up))
		}
		term.Quo(scratch, n.SetInt64(down))
		if term.Sign() == 0 || term.MantExp(nil) < sum.MantExp(nil)-int(precision) {
			break
		}
		sum, scratch = scratch.Add(sum, term), sum
	}
	return sum
}

// oddSeries is atanh x for sign 1 and atan x for sign -1.
func oddSeries(x *big.Float, sign int64) *big.Float {
	ratio := new(big.Float).Mul(x, x)
	return series(x, ratio, func(k int64) (int64, int64) { return sign * (2*k - 1), 2*k + 1 })
}

func inverseSeries(n, sign, times int64) *big.Float {
	const precision = highPrecision + 2*guardBits
	x := oddSeries(new(big.Float).Quo(floatOf(precision, 1), floatOf(precision, n)), sign)
	return x.Mul(x, floatOf(precision, times))
}

var (
	piDigits  = sync.OnceValue(func() *big.Float { return new(big.Float).Sub(inverseSeries(5, -1, 16), inverseSeries(239, -1, 4)) })
	ln2Digits = sync.OnceValue(func() *big.Float { return inverseSeries(3, 1, 2) })
)

func (c *calculator) pi() scalar { return scalar{float: c.newFloat().Set(piDigits())} }

// guarded pays for a series and returns x with guard bits.
func (c *calculator) guarded(x scalar) *big.Float {
	f := c.float(x)
	c.strainIf(f.MantExp(nil) < -int(c.precision)/6)
	c.charge(15_000 + int(c.precision*c.precision)/12)
	return new(big.Float).SetPrec(c.precision + guardBits).Set(f)
}

func (c *calculator) rounded(f *big.Float) scalar { return c.inexact(c.newFloat().Set(f)) }

func (c *calculator) exp(x scalar) scalar {
	if x.sign() == 0 {
		return one
	}
	f := c.guarded(x)
	if f.MantExp(nil) > 19 {
		panic(failure{errTooLarge})
	}
	halvings := max(f.MantExp(nil)+12, 0)
	f.SetMantExp(f, -halvings)
	sum := series(floatOf(f.Prec(), 1), f, func(k int64) (int64, int64) { return 1, k })
	for range halvings {
		sum.Mul(sum, sum)
	}
	return c.rounded(sum)
}

func (c *calculator) ln(x scalar) scalar {
	if x.sign() <= 0 {
		panic(failure{errUndefined})
	}
	if c.sub(x, one).sign() == 0 {
		return zero
	}
	f := c.guarded(x)
	exponent := f.MantExp(nil)
	if exponent == 1 {
		exponent = 0 // near 1, the two terms below would cancel
	}
	f.SetMantExp(f, -exponent)
	const roots = 3
	for range roots {
		f.Sqrt(f)
	}
	unit := floatOf(f.Prec(), 1)
	sum := oddSeries(new(big.Float).Quo(new(big.Float).Sub(f, unit), new(big.Float).Add(f, unit)), 1)
	sum.SetMantExp(sum, roots+1)
	return c.rounded(sum.Add(sum, unit.Mul(ln2Digits(), floatOf(64, int64(exponent)))))
}

func (c *calculator) sin(x scalar) scalar {
	if x.sign() == 0 {
		return zero
	}
	f := c.guarded(x)
	size := f.MantExp(nil)
	if size > 32 {
		panic(failure{errTooLarge})
	}
	scratch := new(big.Float).SetPrec(f.Prec())
	quotient, _ := scratch.Quo(f, piDigits()).Float64()
	halfTurns := int64(quotient + 0.5*float64(f.Sign()))
	f.Sub(f, scratch.Mul(piDigits(), floatOf(64, halfTurns)))
	if halfTurns%2 != 0 {
		f.Neg(f)
	}
	sum := series(f, scratch.Mul(f, f), func(k int64) (int64, int64) { return 1, -2 * k * (2*k + 1) })
	return c.remainder(c.newFloat().Set(sum), size)
}

func (c *calculator) cos(x scalar) scalar {
	if x.sign() == 0 {
		return one
	}
	c.strainIf(c.float(x).MantExp(nil) < -int(c.precision)/6)
	return c.sin(c.add(x, c.div(c.pi(), two)))
}

func (c *calculator) atan(x scalar) scalar {
	if x.sign() == 0 {
		return zero
	}
	f := c.guarded(x)
	c.strainIf(f.MantExp(nil) > int(c.precision)/6)
	unit, scratch := floatOf(f.Prec(), 1), new(big.Float).SetPrec(f.Prec())
	const halvings = 4
	for range halvings {
		scratch.Add(scratch.Mul(f, f), unit)
		f.Quo(f, scratch.Add(scratch.Sqrt(scratch), unit))
	}
	sum := oddSeries(f, -1)
	return c.rounded(sum.SetMantExp(sum, halvings))
}

// angle is the direction of the point (x, y), in (-π, π].
func (c *calculator) angle(x, y scalar) scalar {
	switch {
	case x.sign() > 0:
		return c.atan(c.div(y, x))
	case x.sign() == 0:
		return c.mul(c.div(c.pi(), two), whole(int64(y.sign())))
	case y.sign() < 0:
		return c.sub(c.atan(c.div(y, x)), c.pi())
	}
	return c.add(c.atan(c.div(y, x)), c.pi())
}
