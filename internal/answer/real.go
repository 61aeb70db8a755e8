package answer

import (
	"errors"
	"math/big"
)

const (
	maxBits     = 100_000    // in an exact numerator or denominator: about 30,000 digits
	maxExponent = 1 << 20    // binary exponent of an inexact value
	maxWork     = 12_000_000 // per comparison, in units of about a nanosecond

	usualPrecision = 256
	highPrecision  = 2048
)

var errUndefined = errors.New("an expression is undefined")

// A scalar is a real number: exact while arithmetic allows, else a float of the calculator's precision.
type scalar struct {
	exact *big.Rat
	float *big.Float
}

var (
	zero = whole(0)
	one  = whole(1)
	two  = whole(2)
)

func whole(n int64) scalar { return scalar{exact: new(big.Rat).SetInt64(n)} }

func (x scalar) sign() int {
	if x.exact != nil {
		return x.exact.Sign()
	}
	return x.float.Sign()
}

func (x scalar) neg() scalar {
	if x.exact != nil {
		return scalar{exact: new(big.Rat).Neg(x.exact)}
	}
	return scalar{float: new(big.Float).Neg(x.float)}
}

func (x scalar) abs() scalar {
	if x.sign() < 0 {
		return x.neg()
	}
	return x
}

// terminates reports whether x has a finite decimal expansion.
func (x scalar) terminates() bool {
	if x.exact == nil {
		return false
	}
	d := x.exact.Denom()
	return d.BitLen() < 4096 && new(big.Int).Exp(big.NewInt(10), big.NewInt(int64(d.BitLen())), d).Sign() == 0
}

// A calculator does arithmetic within a budget. A difference that vanishes to three quarters of
// the precision is zero. That is sound only if nothing small was swallowed on the way, so it notes
// every step that could swallow something.
type calculator struct {
	precision uint
	work      int
	realOnly  bool // a root or logarithm of a negative number is undefined
	strained  bool // a step used up much of the precision
	snapped   bool // a remainder was taken for zero
}

func (c *calculator) charge(work int) {
	if c.work += work; c.work > maxWork {
		panic(failure{errTooLarge})
	}
}

func bits(q *big.Rat) int {
	if q.IsInt() {
		return q.Num().BitLen()
	}
	return max(q.Num().BitLen(), q.Denom().BitLen())
}

// chargeExact pays for an operation on two rationals, before it is done.
func (c *calculator) chargeExact(a, b *big.Rat, reduces bool) {
	size := bits(a) + bits(b)
	if size > 2*maxBits {
		panic(failure{errTooLarge})
	}
	cost := 3 * (size / 64) * (size / 64)
	if !reduces && a.IsInt() && b.IsInt() {
		cost /= 48
	}
	c.charge(200 + size*2 + cost)
}

func (c *calculator) newFloat() *big.Float {
	c.charge(100 + int(c.precision)/2)
	return new(big.Float).SetPrec(c.precision)
}

func (c *calculator) float(x scalar) *big.Float {
	if x.exact == nil {
		return x.float
	}
	c.strainIf(bits(x.exact) > int(c.precision)*3/8)
	c.charge(bits(x.exact))
	return c.newFloat().SetRat(x.exact)
}

func (c *calculator) strainIf(strained bool) { c.strained = c.strained || strained }

func (c *calculator) inexact(f *big.Float) scalar {
	if f.Sign() == 0 {
		return zero
	}
	if e := f.MantExp(nil); e > maxExponent || e < -maxExponent {
		panic(failure{errTooLarge})
	}
	return scalar{float: f}
}

// remainder is f, or zero if f is only rounding noise beside a value of the given binary exponent.
func (c *calculator) remainder(f *big.Float, exponent int) scalar {
	lost := exponent - f.MantExp(nil)
	if f.Sign() == 0 || lost > int(c.precision)*3/4 {
		c.snapped = true
		return zero
	}
	c.strainIf(lost > int(c.precision)/6)
	return c.inexact(f)
}

func (c *calculator) add(x, y scalar) scalar {
	switch {
	case x.sign() == 0:
		return y
	case y.sign() == 0:
		return x
	case x.exact != nil && y.exact != nil:
		c.chargeExact(x.exact, y.exact, false)
		return scalar{exact: new(big.Rat).Add(x.exact, y.exact)}
	}
	a, b := c.float(x), c.float(y)
	ea, eb := a.MantExp(nil), b.MantExp(nil)
	gap := max(ea-eb, eb-ea)
	c.strainIf(gap > int(c.precision)*3/8)
	c.charge(gap / 16)
	return c.remainder(c.newFloat().Add(a, b), max(ea, eb))
}

func (c *calculator) sub(x, y scalar) scalar { return c.add(x, y.neg()) }

func (c *calculator) mul(x, y scalar) scalar {
	switch {
	case x.sign() == 0 || y.sign() == 0:
		return zero
	case x.exact != nil && y.exact != nil:
		c.chargeExact(x.exact, y.exact, false)
		return scalar{exact: new(big.Rat).Mul(x.exact, y.exact)}
	}
	return c.inexact(c.newFloat().Mul(c.float(x), c.float(y)))
}

func (c *calculator) div(x, y scalar) scalar {
	switch {
	case y.sign() == 0:
		panic(failure{errUndefined})
	case x.sign() == 0:
		return zero
	case x.exact != nil && y.exact != nil:
		c.chargeExact(x.exact, y.exact, true)
		return scalar{exact: new(big.Rat).Quo(x.exact, y.exact)}
	}
	return c.inexact(c.newFloat().Quo(c.float(x), c.float(y)))
}

func (c *calculator) less(x, y scalar) bool { return c.sub(x, y).sign() < 0 }

func (c *calculator) sqrt(x scalar) scalar {
	if x.sign() < 0 {
		panic(failure{errUndefined})
	}
	if x.exact != nil {
		c.chargeExact(x.exact, x.exact, true)
		top, bottom := new(big.Int).Sqrt(x.exact.Num()), new(big.Int).Sqrt(x.exact.Denom())
		if guess := (scalar{exact: new(big.Rat).SetFrac(top, bottom)}); c.mul(guess, guess).exact.Cmp(x.exact) == 0 {
			return guess
		}
	}
	c.charge(10 * int(c.precision))
	return c.inexact(c.newFloat().Sqrt(c.float(x)))
}

func (c *calculator) floor(x scalar) scalar {
	if x.exact != nil {
		c.chargeExact(x.exact, one.exact, true)
		return scalar{exact: new(big.Rat).SetInt(new(big.Int).Div(x.exact.Num(), x.exact.Denom()))}
	}
	if x.float.MantExp(nil) > int(c.precision)/2 {
		panic(failure{errTooLarge})
	}
	toward0, _ := x.float.Int(nil)
	n := c.add(scalar{exact: new(big.Rat).SetInt(toward0)}, one)
	for c.less(x, n) {
		n = c.sub(n, one)
	}
	return n
}

// integer returns x as a whole number, if it is one.
func (c *calculator) integer(x scalar) (*big.Int, bool) {
	if x.exact != nil {
		return x.exact.Num(), x.exact.IsInt()
	}
	n := c.floor(x)
	return n.exact.Num(), c.sub(x, n).sign() == 0
}
