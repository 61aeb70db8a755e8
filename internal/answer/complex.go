package answer

import "math/big"

// A value is a complex number.
type value struct{ re, im scalar }

func onAxis(x scalar) value { return value{x, zero} }

func (v value) isZero() bool { return v.re.sign() == 0 && v.im.sign() == 0 }
func (v value) neg() value   { return value{v.re.neg(), v.im.neg()} }

// realPart is v for a function that takes only real numbers.
func (v value) realPart() scalar {
	if v.im.sign() != 0 {
		panic(failure{errUndefined})
	}
	return v.re
}

func (c *calculator) plus(a, b value) value { return value{c.add(a.re, b.re), c.add(a.im, b.im)} }

func (c *calculator) times(a, b value) value {
	if a.im.sign() == 0 && b.im.sign() == 0 {
		return onAxis(c.mul(a.re, b.re))
	}
	return value{c.sub(c.mul(a.re, b.re), c.mul(a.im, b.im)), c.add(c.mul(a.re, b.im), c.mul(a.im, b.re))}
}

func (c *calculator) over(a, b value) value {
	if b.im.sign() != 0 {
		conjugate := value{b.re, b.im.neg()}
		a, b = c.times(a, conjugate), c.times(b, conjugate)
	}
	return value{c.div(a.re, b.re), c.div(a.im, b.re)}
}

func (c *calculator) modulus(v value) scalar {
	if v.im.sign() == 0 {
		return v.re.abs()
	}
	return c.sqrt(c.add(c.mul(v.re, v.re), c.mul(v.im, v.im)))
}

func (c *calculator) exponential(v value) value {
	size := c.exp(v.re)
	return value{c.mul(size, c.cos(v.im)), c.mul(size, c.sin(v.im))}
}

func (c *calculator) logarithm(v value) value {
	if c.realOnly {
		return onAxis(c.ln(v.realPart()))
	}
	return value{c.ln(c.modulus(v)), c.angle(v.re, v.im)}
}

// power takes the real root where there is one, as school mathematics does, else the principal value.
func (c *calculator) power(base, exponent value) value {
	if base.isZero() {
		if exponent.realPart().sign() <= 0 {
			panic(failure{errUndefined})
		}
		return base
	}
	if exponent.im.sign() == 0 {
		if n, ok := c.integer(exponent.re); ok {
			return c.wholePower(base, n)
		}
	}
	if q := exponent.re.exact; q != nil && exponent.im.sign() == 0 && base.im.sign() == 0 {
		negative := base.re.sign() < 0
		switch {
		case q.Denom().Cmp(two.exact.Num()) == 0 && !negative:
			return c.wholePower(onAxis(c.sqrt(base.re)), q.Num())
		case negative && q.Denom().Bit(0) == 1:
			return c.times(c.wholePower(onAxis(one.neg()), q.Num()), c.power(base.neg(), exponent))
		}
	}
	return c.exponential(c.times(exponent, c.logarithm(base)))
}

func (c *calculator) wholePower(base value, n *big.Int) value {
	exact := base.re.exact != nil && base.im.exact != nil
	if exact {
		size := max(bits(base.re.exact), bits(base.im.exact)) - 1
		if size > 0 && (n.BitLen() > 20 || size*int(max(n.Int64(), -n.Int64())) > maxBits) {
			panic(failure{errTooLarge})
		}
	}
	c.strainIf(!exact && n.BitLen() > int(c.precision)/8)
	result, count := onAxis(one), new(big.Int).Abs(n)
	for i := count.BitLen() - 1; i >= 0; i-- {
		result = c.times(result, result)
		if count.Bit(i) == 1 {
			result = c.times(result, base)
		}
	}
	if n.Sign() < 0 {
		return c.over(onAxis(one), result)
	}
	return result
}
