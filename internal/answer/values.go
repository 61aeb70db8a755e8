package answer

import (
	"errors"
	"math/big"
	"slices"
	"strings"
)

// An outcome is how two expressions compare at one point. The order is from best to worst.
type outcome uint8

const (
	undefined outcome = iota // one of them has no value there
	tooFine                  // the precision cannot settle it
	agree
	near // a decimal rounds the other value
	apart
)

// compareNumbers compares two expressions whose degree signs and percent signs may be left implicit on one side.
func (c *comparer) compareNumbers(a, b *expr) Result {
	result := c.compareValues(a, b)
	if result.Verdict != Equal && a.has(hasDegrees) != b.has(hasDegrees) {
		result = better(result, c.compareValues(a.without(hasDegrees, opDegrees), b.without(hasDegrees, opDegrees)))
	}
	if result.Verdict != Different {
		return result
	}
	if a.has(hasScale) != b.has(hasScale) && c.compareValues(a.without(hasScale, opScaled), b.without(hasScale, opScaled)).Verdict != Different {
		return unsure("the same number, with a percent sign or a scale on one side only")
	}
	if bareA, bareB := withoutConstant(a), withoutConstant(b); (bareA != a || bareB != b) && bareA.has(hasVariable) && bareB.has(hasVariable) &&
		c.compareValues(minus(bareA, bareA.elsewhere()), minus(bareB, bareB.elsewhere())).Verdict == Equal {
		return unsure("they differ by a constant, which C may absorb")
	}
	if isFamily(a) && isFamily(b) {
		return unsure("two families of angles may hold the same members")
	}
	return result
}

// withoutConstant drops the "+ C" of an antiderivative.
func withoutConstant(e *expr) *expr {
	if e.op == opAdd && e.args[1].op == opVariable && e.args[1].name == "C" {
		return e.args[0]
	}
	return e
}

// isFamily reports whether e looks like π/2 + kπ.
func isFamily(e *expr) bool {
	if !e.has(hasPi|hasDegrees) || e.degree() != 1 {
		return false
	}
	names := variables(e)
	return len(names) == 1 && isCounter(names[0])
}

func isCounter(name string) bool { return len(name) == 1 && strings.ContainsAny(name, "kmnN") }

func (c *comparer) compareValues(a, b *expr) Result {
	if a.has(hasVariable) || b.has(hasVariable) {
		return c.compareFunctions(a, b)
	}
	c.realOnly = false
	switch o, err := c.outcomeAt(a, b, func() point { return nil }); o {
	case agree:
		return sameValue
	case near:
		return rounding
	case apart:
		return otherValue
	case tooFine:
		return unsure("the values are too close to tell apart")
	default:
		panic(failure{err})
	}
}

// A sampling draws values from (low, high), with either sign if signed.
type sampling struct {
	low, high     float64
	whole, signed bool
	points        int
}

var (
	positiveSamples = []sampling{{low: 0.1, high: 0.9, points: 3}, {low: 1.1, high: 4, points: 3}, {low: 5, high: 40, points: 2}}
	signedSamples   = []sampling{{low: 0.1, high: 1, signed: true, points: 3}, {low: 1, high: 9, signed: true, points: 5}}
	wholeSamples    = []sampling{{low: 1, high: 13, whole: true, points: 12}, {low: 13, high: 200, whole: true, points: 12}}
	// A kink, as in |x - 100|, can lie far out.
	farSamples = []sampling{{low: 50, high: 900, signed: true, points: 2}, {low: 1e4, high: 1e7, signed: true, points: 2}}
)

// compareFunctions compares expressions in variables at seeded points.
func (c *comparer) compareFunctions(a, b *expr) Result {
	names, either := variables(a, b), a.traits|b.traits
	c.realOnly = either&hasImaginary == 0
	const enough = 3
	worst, count := c.sample(a, b, names, positiveSamples)
	if either&hasSteps != 0 {
		atWholes, wholeCount := c.sample(a, b, names, wholeSamples)
		counters := !slices.ContainsFunc(names, func(name string) bool { return !isCounter(strings.TrimRight(name, "#")) })
		switch {
		case atWholes == apart:
			return otherExpression
		case atWholes == agree && wholeCount >= enough && (counters || count == 0):
			return sameExpression
		case atWholes == agree && worst == apart:
			return unsure("the expressions agree only at whole numbers")
		}
	}
	switch {
	case worst == apart:
		return otherExpression
	case worst == near:
		return rounding
	case count < 2:
		return unsure("the expressions have a value at too few points")
	case max(a.degree(), b.degree()) < notPolynomial:
		return sameExpression
	}
	rest := signedSamples
	if either&hasAbs != 0 {
		rest = slices.Concat(rest, farSamples)
	}
	switch worst, _ = c.sample(a, b, names, rest); {
	case worst <= agree:
		return sameExpression
	case either&hasAbs != 0 && a.has(hasAbs) == b.has(hasAbs):
		return otherExpression
	}
	return unsure("the expressions agree only for some signs or sizes of the variables")
}

// sample returns the worst outcome and the number of points that gave one.
func (c *comparer) sample(a, b *expr, names []string, samplings []sampling) (worst outcome, count int) {
	seed := 0
	for _, s := range samplings {
		for i := range s.points {
			seed++
			o, _ := c.outcomeAt(a, b, func() point { return c.draw(names, s, i, seed) })
			c.charge(0) // a point that overflows is skipped, but a spent budget ends the comparison
			if worst = max(worst, o); o >= agree {
				count++
			}
			if o == apart {
				return worst, count
			}
		}
	}
	return worst, count
}

// draw picks the i-th point of a sampling. Of a signed one, the first is all negative and the second all positive.
func (c *comparer) draw(names []string, s sampling, i, seed int) point {
	at := make(point, len(names))
	for j, name := range names {
		h := hash(name, seed)
		x := s.low + (s.high-s.low)*float64(h>>11)/(1<<53)
		if s.signed && (i == 0 || i > 1 && (i+j*(i/2))%2 == 0) {
			x = -x
		}
		switch {
		case s.whole && j == 0: // steps of 1 and of 13 meet every remainder up to 12
			at[name] = whole(int64(s.low) * int64(i+1))
		case s.whole:
			at[name] = whole(int64(x))
		default:
			at[name] = scalar{float: c.newFloat().SetFloat64(x)}
		}
	}
	return at
}

// outcomeAt compares at the usual precision, and again at a higher one if that was strained.
func (c *comparer) outcomeAt(a, b *expr, draw func() point) (o outcome, err error) {
	defer catch(&err)
	for _, c.precision = range [...]uint{usualPrecision, highPrecision} {
		c.strained, c.snapped = false, false
		at := draw()
		x, y := c.evaluate(a, at), c.evaluate(b, at)
		if x.im.sign() == 0 && y.im.sign() == 0 && x.re.exact != nil && y.re.exact != nil && !c.snapped && (a.traits|b.traits)&hasDecimal == 0 {
			if x.re.exact.Cmp(y.re.exact) == 0 {
				return agree, nil
			}
			return apart, nil
		}
		gap := c.plus(x, y.neg())
		switch {
		case c.strained && (c.snapped || c.precision == usualPrecision):
		case gap.isZero():
			return agree, nil
		default:
			return min(c.closeness(a, x, y, at), c.closeness(b, y, x, at)), nil
		}
	}
	return tooFine, nil
}

// closeness says whether e, whose value is x, may be exact written to fewer digits.
func (c *comparer) closeness(e *expr, x, exact value, at point) outcome {
	gap, size := c.modulus(c.plus(x, exact.neg())), c.modulus(exact)
	within := func(limit scalar, parts int64) bool {
		return !c.less(c.mul(limit, scalar{exact: big.NewRat(1, parts)}), gap)
	}
	irrational := exact.re.exact == nil
	if !e.has(hasDecimal) {
		// A whole number of two digits or more may be "to the nearest whole", or have 3.14 for π.
		if n := e.without(hasDegrees, opDegrees); n.op == opNumber && irrational && bits(n.q) > 3 &&
			(within(c.div(x.re, scalar{exact: n.q}), 2) || within(size, 1900)) {
			return near
		}
		return apart
	}
	step, err := c.lastDigit(e, x, at)
	if err != nil {
		return apart
	}
	endless := !exact.re.terminates()
	rounds := within(step, 2)
	fullDouble := c.less(c.mul(step, whole(1e14)), size)
	switch {
	case fullDouble && endless && (rounds || within(size, 2e15)):
		return agree
	case rounds, fullDouble && within(size, 1e15):
		return near
	case endless && c.less(gap, step) && c.less(c.modulus(x), size): // cut off, not rounded
		return near
	case irrational && e.op == opNumber && c.hasRoughPi(x.re, exact.re):
		return near
	}
	return apart
}

// lastDigit is how far e's value x moves when each of its decimals goes up by one in the last place.
func (c *comparer) lastDigit(e *expr, x value, at point) (step scalar, err error) {
	defer catch(&err)
	raised := e.rewrite(hasDecimal, func(e *expr) *expr {
		if e.last == nil {
			return e
		}
		return literal(new(big.Rat).Add(e.q, e.last))
	})
	return c.modulus(c.plus(c.evaluate(raised, at), x.neg())), nil
}

// hasRoughPi reports whether x is exact with 3.14 in the place of π.
func (c *comparer) hasRoughPi(x, exact scalar) bool {
	return c.sub(c.mul(x, c.pi()), c.mul(exact, scalar{exact: big.NewRat(314, 100)})).sign() == 0
}

// signOf is the sign of e, at the first sample point where it has a value.
func (c *comparer) signOf(e *expr) int {
	c.precision, c.realOnly = usualPrecision, true
	for seed, s := range positiveSamples {
		sign, err := c.signAt(e, c.draw(variables(e), s, 0, seed))
		if err == nil {
			return sign
		}
		if !errors.Is(err, errUndefined) {
			panic(failure{err})
		}
	}
	panic(failure{errUndefined})
}

func (c *comparer) signAt(e *expr, at point) (sign int, err error) {
	defer catch(&err)
	c.strained, c.snapped = false, false
	sign = c.evaluate(e, at).realPart().sign()
	if c.strained && c.snapped {
		fail("two values are too close to tell apart")
	}
	return sign, nil
}
