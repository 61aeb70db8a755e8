package answer

import (
	"math/big"
	"slices"
	"strings"
)

const maxTerms = 8000 // nodes in one answer's meaning

type op uint8

// The operations up to opCall have a number for a value.
const (
	opNumber op = iota
	opVariable
	opConstant // π, e or i
	opAdd
	opNeg
	opMul
	opDiv
	opPow
	opPlusMinus // name is ± or ∓
	opDegrees
	opScaled // a percentage, or "5 million"; q is the factor
	opCall

	opInfinity // name is the sign
	opQuantity
	opNumeral // name is the digits, and the argument the base
	opClock   // name is "am", "pm" or ""; the arguments are as in a ratio
	opRatio
	opTuple // a point or an interval; name is the two brackets
	opMatrix
	opList // name is "or" if that word joins it
	opSet
	opSetOp    // name is ∪, ∩ or ∖
	opRelation // name is the signs between the arguments, split by blanks
	opLabelled // x = 3: name is the label, and the arguments are the two sides
	opChoice   // name is the option's letter; an argument is the text beside it
	opText
)

// traits say what an expression holds at any depth.
type traits uint16

const (
	hasVariable traits = 1 << iota
	hasDecimal
	hasDegrees // outside a trigonometric function
	hasScale
	hasPlusMinus
	hasPi
	hasImaginary
	hasAbs
	hasSteps // it suits whole numbers: a floor, a factorial, (-1)^n
	hasText
)

// An expr is the meaning of an answer or of a part of it. It is not changed once built.
type expr struct {
	op     op
	traits traits
	size   int
	name   string
	q      *big.Rat
	last   *big.Rat // the place value of a decimal's last digit
	unit   *unit
	args   []*expr
}

func build(o op, name string, args ...*expr) *expr {
	e := &expr{op: o, name: name, args: args, size: 1}
	for _, arg := range args {
		e.traits |= arg.traits
		e.size += arg.size
		if o <= opCall && !arg.isScalar() {
			fail("arithmetic on something that is not a number")
		}
	}
	if e.size > maxTerms {
		panic(failure{errTooLarge})
	}
	e.markTraits()
	return e
}

func (e *expr) markTraits() {
	switch e.op {
	case opVariable:
		e.traits |= hasVariable
	case opDegrees:
		e.traits |= hasDegrees
	case opScaled:
		e.traits |= hasScale
	case opPlusMinus:
		e.traits |= hasPlusMinus
	case opText:
		e.traits |= hasText
	case opConstant:
		e.traits |= map[string]traits{"π": hasPi, "i": hasImaginary}[e.name]
	case opPow:
		if e.args[0].op == opNeg && e.args[1].has(hasVariable) {
			e.traits |= hasSteps
		}
	case opCall:
		switch e.name {
		case "abs", "max", "min":
			e.traits |= hasAbs
		case "floor", "ceil", "!", "!!", "choose", "arrange", "gcd", "lcm":
			e.traits |= hasSteps
		case "sin", "cos", "tan", "cot", "sec", "csc":
			e.traits &^= hasDegrees
		}
	}
}

func literal(q *big.Rat) *expr { return &expr{op: opNumber, q: q, size: 1} }
func integer(n int64) *expr    { return literal(new(big.Rat).SetInt64(n)) }
func minus(a, b *expr) *expr   { return build(opAdd, "", a, build(opNeg, "", b)) }
func product(a, b *expr) *expr { return build(opMul, "", a, b) }
func ratio(a, b *expr) *expr   { return build(opDiv, "", a, b) }

func (e *expr) has(t traits) bool { return e.traits&t != 0 }
func (e *expr) isScalar() bool    { return e.op <= opCall }
func (e *expr) isConstant() bool  { return e.isScalar() && !e.has(hasVariable) }

// withArgs is e over other arguments.
func (e *expr) withArgs(args ...*expr) *expr {
	changed := build(e.op, e.name, args...)
	changed.q, changed.unit = e.q, e.unit
	return changed
}

// rewrite applies change, from the leaves up, to the parts of e that have the trait.
func (e *expr) rewrite(t traits, change func(*expr) *expr) *expr {
	if !e.has(t) {
		return e
	}
	if len(e.args) > 0 {
		args := make([]*expr, len(e.args))
		for i, arg := range e.args {
			args[i] = arg.rewrite(t, change)
		}
		e = e.withArgs(args...)
	}
	return change(e)
}

// without drops a mark such as a degree sign and keeps the number under it.
func (e *expr) without(t traits, mark op) *expr {
	return e.rewrite(t, func(e *expr) *expr {
		if e.op == mark {
			return e.args[0]
		}
		return e
	})
}

func (e *expr) substitute(name string, by *expr) *expr {
	return e.rewrite(hasVariable, func(e *expr) *expr {
		if e.op == opVariable && e.name == name {
			return by
		}
		return e
	})
}

// elsewhere is e at an independent point: every variable gets a new name.
func (e *expr) elsewhere() *expr {
	return e.rewrite(hasVariable, func(e *expr) *expr {
		if e.op == opVariable {
			return build(opVariable, e.name+"#")
		}
		return e
	})
}

// variables lists the names in the expressions, sorted.
func variables(exprs ...*expr) []string {
	var names []string
	var walk func(*expr)
	walk = func(e *expr) {
		if e.op == opVariable {
			names = append(names, e.name)
		}
		for _, arg := range e.args {
			if arg.has(hasVariable) {
				walk(arg)
			}
		}
	}
	for _, e := range exprs {
		walk(e)
	}
	slices.Sort(names)
	return slices.Compact(names)
}

func (e *expr) mentions(name string) bool { return slices.Contains(variables(e), name) }

func (e *expr) signs() []string { return strings.Fields(e.name) }

const notPolynomial = 1000

// degree bounds e's degree as a polynomial; it is notPolynomial for anything else.
func (e *expr) degree() int {
	if !e.has(hasVariable) {
		return 0
	}
	switch e.op {
	case opVariable:
		return 1
	case opNeg, opDegrees, opScaled:
		return e.args[0].degree()
	case opAdd:
		return max(e.args[0].degree(), e.args[1].degree())
	case opMul:
		return min(e.args[0].degree()+e.args[1].degree(), notPolynomial)
	case opDiv:
		if e.args[1].isConstant() {
			return e.args[0].degree()
		}
	case opPow:
		if n := e.args[1]; n.op == opNumber && n.q.IsInt() && bits(n.q) < 10 {
			return min(e.args[0].degree()*int(n.q.Num().Int64()), notPolynomial)
		}
	}
	return notPolynomial
}
