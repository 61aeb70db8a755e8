package answer

import (
	"hash/fnv"
	"math/big"
)

// A point gives each variable a value.
type point map[string]scalar

func (c *calculator) evaluate(e *expr, at point) value {
	c.charge(50)
	arg := func(i int) value { return c.evaluate(e.args[i], at) }
	switch e.op {
	case opNumber:
		return onAxis(scalar{exact: e.q})
	case opVariable:
		if x, ok := at[e.name]; ok {
			return onAxis(x)
		}
	case opConstant:
		switch e.name {
		case "π":
			return onAxis(c.pi())
		case "e":
			return onAxis(c.exp(one))
		}
		return value{zero, one}
	case opAdd:
		return c.plus(arg(0), arg(1))
	case opNeg:
		return arg(0).neg()
	case opMul:
		return c.times(arg(0), arg(1))
	case opDiv:
		return c.over(arg(0), arg(1))
	case opPow:
		if e.args[0].op == opConstant && e.args[0].name == "e" {
			return c.exponential(arg(1))
		}
		return c.power(arg(0), arg(1))
	case opDegrees:
		return c.times(arg(0), onAxis(c.div(c.pi(), whole(180))))
	case opScaled:
		return c.times(arg(0), onAxis(scalar{exact: e.q}))
	case opCall:
		args := make([]value, len(e.args))
		for i := range args {
			args[i] = arg(i)
		}
		return c.call(e.name, args)
	}
	fail("a part has no single value")
	return value{}
}

func (c *calculator) call(name string, args []value) value {
	switch name {
	case "abs":
		return onAxis(c.modulus(args[0]))
	case "exp":
		return c.exponential(args[0])
	case "ln":
		return c.logarithm(args[0])
	case "!", "!!", "choose", "arrange", "gcd", "lcm":
		return onAxis(c.count(name, args))
	case "max", "min":
		best := args[0].realPart()
		for _, arg := range args[1:] {
			if c.less(best, arg.realPart()) == (name == "max") {
				best = arg.re
			}
		}
		return onAxis(best)
	}
	if x, ok := c.elementary(name, args[0].realPart()); ok {
		return onAxis(x)
	}
	// An unknown function stands for one arbitrary curve, chosen by its name.
	result := onAxis(scalar{exact: big.NewRat(int64(hash(name, 0)%9973)+1009, 1009)})
	for _, arg := range args {
		shifted := c.plus(arg, result)
		result = c.over(c.plus(c.wholePower(shifted, big.NewInt(3)), onAxis(c.pi())), c.plus(c.times(arg, arg), onAxis(two)))
	}
	return result
}

func (c *calculator) elementary(name string, x scalar) (scalar, bool) {
	switch name {
	case "floor":
		return c.floor(x), true
	case "ceil":
		return c.floor(x.neg()).neg(), true
	case "sin":
		return c.sin(x), true
	case "cos":
		return c.cos(x), true
	case "tan":
		return c.div(c.sin(x), c.cos(x)), true
	case "cot":
		return c.div(c.cos(x), c.sin(x)), true
	case "sec":
		return c.div(one, c.cos(x)), true
	case "csc":
		return c.div(one, c.sin(x)), true
	case "arcsin":
		return c.angle(c.sqrt(c.sub(one, c.mul(x, x))), x), true
	case "arccos":
		return c.angle(x, c.sqrt(c.sub(one, c.mul(x, x)))), true
	case "arctan":
		return c.atan(x), true
	case "arccot":
		return c.angle(x, one), true
	case "sinh", "cosh", "tanh", "coth":
		up := c.exp(x)
		sinh, cosh := c.sub(up, c.div(one, up)), c.add(up, c.div(one, up))
		parts := map[string][2]scalar{"sinh": {sinh, two}, "cosh": {cosh, two}, "tanh": {sinh, cosh}, "coth": {cosh, sinh}}[name]
		return c.div(parts[0], parts[1]), true
	}
	return scalar{}, false
}

// count works out the functions of whole numbers.
func (c *calculator) count(name string, args []value) scalar {
	whole := make([]*big.Int, len(args))
	for i, arg := range args {
		n, ok := c.integer(arg.realPart())
		if !ok && name == "choose" && i == 0 {
			continue // a falling product needs no whole top
		}
		if !ok || n.Sign() < 0 {
			panic(failure{errUndefined})
		}
		whole[i] = n
	}
	n := args[0].re
	switch name {
	case "!":
		return c.falling(n, whole[0], 1)
	case "!!":
		return c.falling(n, new(big.Int).Rsh(new(big.Int).Add(whole[0], big.NewInt(1)), 1), 2)
	case "arrange":
		return c.falling(n, whole[1], 1)
	case "choose":
		k := whole[1]
		if whole[0] != nil {
			if rest := new(big.Int).Sub(whole[0], k); rest.Sign() < 0 {
				return zero
			} else if rest.Cmp(k) < 0 {
				k = rest
			}
		}
		return c.div(c.falling(n, k, 1), c.falling(scalar{exact: new(big.Rat).SetInt(k)}, k, 1))
	}
	result := scalar{exact: new(big.Rat).SetInt(whole[0])}
	for _, m := range whole[1:] {
		next := scalar{exact: new(big.Rat).SetInt(m)}
		c.chargeExact(result.exact, next.exact, true)
		divisor := scalar{exact: new(big.Rat).SetInt(new(big.Int).GCD(nil, nil, result.exact.Num(), m))}
		if name == "gcd" {
			result = divisor
		} else {
			result = c.div(c.mul(result, next), divisor)
		}
	}
	return result
}

// falling is the product of count factors that start at top and go down by step.
func (c *calculator) falling(top scalar, count *big.Int, step int64) scalar {
	if count.BitLen() > 13 {
		panic(failure{errTooLarge})
	}
	var between func(from, to int64) scalar
	between = func(from, to int64) scalar {
		switch to - from {
		case 0:
			return one
		case 1:
			return c.sub(top, whole(from*step))
		}
		return c.mul(between(from, (from+to)/2), between((from+to)/2, to))
	}
	return between(0, count.Int64())
}

// hash mixes a name and a number into a seed, the same on every run.
func hash(name string, n int) uint64 {
	h := fnv.New64a()
	_, _ = h.Write(append([]byte(name), byte(n))) // a hash never fails to write
	x := h.Sum64()
	x = (x ^ x>>31) * 0x9e3779b97f4a7c15
	return x ^ x>>29
}
