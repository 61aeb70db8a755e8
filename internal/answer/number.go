package answer

import (
	"math"
	"math/big"
)

// Number returns the value of an answer that is one real number. A name, a unit, and a degree or percent sign are left off.
func Number(text string) (float64, bool) {
	r, err := parseAnswer(text)
	if err != nil {
		return 0, false
	}
	number, err := numberOf(r)
	return number, err == nil && !math.IsInf(number, 0)
}

func numberOf(r row) (number float64, err error) {
	defer catch(&err)
	c := comparer{calculator{precision: usualPrecision}}
	e := c.settle(new(reader).answer(r))
	for e.op == opLabelled || e.op == opQuantity {
		e = e.args[len(e.args)-1]
	}
	x := c.evaluate(e.without(hasDegrees, opDegrees).without(hasScale, opScaled), nil).realPart()
	if x.exact != nil {
		x.float = new(big.Float).SetRat(x.exact)
	}
	number, _ = x.float.Float64()
	return number, nil
}
