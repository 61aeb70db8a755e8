package answer

import (
	"slices"
	"strings"
)

var mirrored = lookup(`<:> >:< ≤:≥ ≥:≤ =:= ≠:≠ ≈:≈ ⊥:⊥ ∥:∥ ≅:≅ ≌:≌ ∼:∼ ∽:∽`)

// mirror reads a chain of relations from right to left, or returns nil if it has no such reading.
func mirror(e *expr) *expr {
	signs, sides := e.signs(), slices.Clone(e.args)
	slices.Reverse(signs)
	slices.Reverse(sides)
	for i, sign := range signs {
		if signs[i] = mirrored()[sign]; signs[i] == "" {
			return nil
		}
	}
	return build(opRelation, strings.Join(signs, " "), sides...)
}

// compareRelations compares two answers of which at least one is an equation or inequality.
func (c *comparer) compareRelations(a, b *expr) Result {
	if a.op != opRelation {
		a, b = b, a
	}
	if b.op != opRelation {
		if strings.Trim(a.name, "=≈ ") == "" && len(variables(a)) > 1 && b.isConstant() && c.compare(a.args[len(a.args)-1], b).Verdict == Different {
			return otherValue
		}
		return unsure("a relation against a value")
	}
	for _, turned := range []*expr{b, mirror(b)} {
		if turned != nil && turned.name == a.name && c.inOrder(a.args, turned.args).Verdict == Equal {
			return equal("the same relation")
		}
	}
	if isComparison(a) && isComparison(b) {
		return c.compareSolutions(a, b)
	}
	isOrdering := func(e *expr) bool {
		return strings.Trim(e.name, "<>≤≥= ") == "" && !slices.ContainsFunc(e.args, func(side *expr) bool {
			return side.op != opVariable && (!side.isConstant() || side.has(hasDecimal))
		})
	}
	if isOrdering(a) && isOrdering(b) && len(a.args) == len(b.args) && !strings.Contains(a.name+b.name, "=") {
		return different("the orders differ")
	}
	return unsure("the relations have different forms")
}

func isComparison(e *expr) bool {
	return len(e.args) == 2 && strings.ContainsAny(e.name, "=≠<>≤≥") && e.has(hasVariable) && e.args[0].isScalar() && e.args[1].isScalar()
}

// compareSolutions compares equations or inequalities by moving everything to one side.
func (c *comparer) compareSolutions(a, b *expr) Result {
	f, g := minus(a.args[0], a.args[1]), minus(b.args[0], b.args[1])
	proportional := c.compareValues(product(f, g.elsewhere()), product(f.elsewhere(), g))
	if proportional.Verdict == Unsure {
		return proportional
	}
	if proportional.Verdict == Equal {
		sign, relation := c.signOf(product(f, g)), b.name
		if sign < 0 {
			relation = mirrored()[relation]
		}
		switch {
		case sign == 0:
			return unsure("a relation holds for all values")
		case relation != a.name:
			return different("the signs of the relations differ")
		case c.compareValues(f, f.elsewhere()).Verdict != Different:
			return unsure("a relation does not depend on its variables")
		}
		return equal("one relation is a multiple of the other")
	}
	if !slices.Equal(variables(f), variables(g)) && (len(variables(f)) == 1 || strings.ContainsFunc(strings.Join(variables(f, g), ""), isUpper)) {
		return unsure("the relations are in other variables")
	}
	equations := a.name == "=" && b.name == "="
	conics := equations && f.degree() == 2 && g.degree() == 2 && len(variables(f, g)) > 1
	if max(f.degree(), g.degree()) == 1 || conics || equations && (c.refutes(a, b) || c.refutes(b, a)) {
		return different("the relations have different solutions")
	}
	return unsure("the relations may have the same solutions")
}

// refutes reports whether solved is like y = 2x, and its solutions fail the other equation.
func (c *comparer) refutes(solved, other *expr) bool {
	name, value := solved.args[0], solved.args[1]
	if name.op != opVariable || value.mentions(name.name) || !other.mentions(name.name) || minus(other.args[0], other.args[1]).degree() == notPolynomial {
		return false
	}
	other = other.substitute(name.name, value)
	return c.compareValues(other.args[0], other.args[1]).Verdict == Different
}
