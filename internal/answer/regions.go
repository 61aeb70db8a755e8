package answer

import (
	"slices"
	"strings"
)

// A cut is a place on the number line: just before a value, or just after it.
type cut struct {
	at    *expr
	after bool
}

// A region is a set of real numbers: sorted cuts, where it starts and stops in turn.
type region []cut

func lowest() cut  { return cut{at: build(opInfinity, "-")} }
func highest() cut { return cut{at: build(opInfinity, "+")} }

// isRegion reports whether e can only be a set of real numbers; (1, 2) alone may be a point.
func isRegion(e *expr) bool {
	switch e.op {
	case opSetOp:
		return true
	case opRelation:
		return subjectOf(e) != ""
	case opList:
		return slices.ContainsFunc(e.args, isRegion) && len(variables(e)) <= 1
	}
	return false
}

// subjectOf finds the variable that a chain of inequalities bounds, or "".
func subjectOf(e *expr) string {
	if strings.Trim(e.name, "<>≤≥≠ ") != "" || len(e.args) > 3 {
		return ""
	}
	side := slices.IndexFunc(e.args, func(e *expr) bool { return e.has(hasVariable) })
	if names := variables(e); len(names) == 1 && (len(e.args) == 2 || side == 1 && !e.args[2].has(hasVariable)) &&
		!slices.ContainsFunc(e.args, func(e *expr) bool { return e.has(hasVariable) && e.degree() != 1 }) {
		return names[0]
	}
	return ""
}

// compareRegions compares two answers of which at least one is an inequality or a union.
func (c *comparer) compareRegions(gold, pred *expr) Result {
	if a, b := unionParts(gold), unionParts(pred); len(a) == len(b) && len(a) > 1 && gold.has(hasVariable) && c.inAnyOrder(a, b).Verdict == Equal {
		return equal("the same intervals")
	}
	a, okA := c.regionOf(gold)
	b, okB := c.regionOf(pred)
	if !okA || !okB {
		return unsure("a range against something that is not one")
	}
	result := equal("the same set of numbers")
	if len(a) != len(b) {
		return different("the sets of numbers differ")
	}
	for i := range a {
		if a[i].after != b[i].after && a[i].at.op != opInfinity {
			return different("an end is open in one and closed in the other")
		}
		result = worse(result, c.compare(a[i].at, b[i].at))
	}
	if x, y := subject(gold), subject(pred); x != "" && y != "" && x != y {
		return atBestUnsure(result, "the same range for another variable")
	}
	return result
}

func subject(e *expr) string {
	if names := variables(e); len(names) == 1 && e.op != opTuple {
		return names[0]
	}
	return ""
}

func unionParts(e *expr) []*expr {
	if e.op == opSetOp && e.name == "∪" {
		return append(unionParts(e.args[0]), unionParts(e.args[1])...)
	}
	return []*expr{e}
}

func (c *comparer) regionOf(e *expr) (region, bool) {
	switch {
	case e.op == opLabelled, e.op == opQuantity:
		return c.regionOf(e.args[len(e.args)-1])
	case e.isConstant():
		return region{{at: e}, {at: e, after: true}}, true
	case e.op == opTuple && len(e.args) == 2 && e.name != "⟨⟩" && !e.has(hasVariable|hasText):
		from, to := cut{e.args[0], e.name[0] == '('}, cut{e.args[1], e.name[1] == ']'}
		return region{from, to}, c.order(from, to) < 0
	case e.op == opRelation:
		return c.solve(e)
	case e.op != opSetOp && e.op != opSet && e.op != opList:
		return nil, false
	}
	var union, common region
	for i, arg := range e.args {
		part, ok := c.regionOf(arg)
		if !ok {
			return nil, false
		}
		if i == 0 {
			union, common = part, part
			continue
		}
		union = c.combine(union, part, func(a, b bool) bool { return a || b })
		common = c.combine(common, part, func(a, b bool) bool { return a && b != (e.name == "∖") })
	}
	// "x > 1, x < 3" means both, but people also write "x < 1, x > 3" for either.
	conditions := e.op == opList && e.name != "or" && len(common) > 0 && slices.ContainsFunc(e.args, func(e *expr) bool { return e.op == opRelation })
	if e.name == "∩" || e.name == "∖" || conditions {
		return common, true
	}
	// Of "x < 1 or x > 3, x ≠ 5" it is unclear what the last part restricts.
	mixed := e.op == opList && len(e.args) > 2 && slices.ContainsFunc(e.args, func(e *expr) bool { return e.name == "≠" })
	return union, !mixed
}

// solve gives the solutions of linear inequalities in one variable.
func (c *comparer) solve(e *expr) (region, bool) {
	name := subjectOf(e)
	if name == "" {
		return nil, false
	}
	solutions := region{lowest(), highest()}
	for i, sign := range e.signs() {
		left, right := e.args[i], e.args[i+1]
		if !left.has(hasVariable) {
			left, right, sign = right, left, mirrored()[sign]
		}
		if right.op == opQuantity {
			right = right.args[0]
		}
		if left.op != opVariable || right.has(hasVariable) {
			at := func(x int64) *expr { return minus(left, right).substitute(name, integer(x)) }
			slope := minus(at(1), at(0))
			if c.signOf(slope) < 0 {
				sign = mirrored()[sign]
			}
			right = ratio(build(opNeg, "", at(0)), slope)
		}
		part := region{lowest(), {right, sign == "≤"}}
		switch sign {
		case ">", "≥":
			part = region{{right, sign == ">"}, highest()}
		case "≠":
			part = append(part, cut{right, true}, highest())
		}
		solutions = c.combine(solutions, part, func(a, b bool) bool { return a && b })
	}
	return solutions, len(solutions) > 0
}

// combine keeps the stretches of the line where keep holds.
func (c *comparer) combine(a, b region, keep func(inA, inB bool) bool) region {
	var out region
	for i, j := 0, 0; i < len(a) || j < len(b); {
		var order int
		switch {
		case i == len(a):
			order = 1
		case j == len(b):
			order = -1
		default:
			order = c.order(a[i], b[j])
		}
		var next cut
		if order <= 0 {
			next, i = a[i], i+1
		}
		if order >= 0 {
			next, j = b[j], j+1
		}
		c.charge(50)
		if keep(i%2 == 1, j%2 == 1) != (len(out)%2 == 1) {
			out = append(out, next)
		}
	}
	return out
}

func (c *comparer) order(a, b cut) int {
	rank := func(e *expr) int {
		if e.op != opInfinity {
			return 0
		}
		return map[string]int{"-": -1, "+": 1}[e.name]
	}
	if rank(a.at) != 0 || rank(b.at) != 0 {
		return rank(a.at) - rank(b.at)
	}
	gap := minus(a.at, b.at)
	if !a.at.has(hasPi) && !b.at.has(hasPi) {
		gap = gap.without(hasDegrees, opDegrees)
	}
	switch sign := c.signOf(gap); {
	case sign != 0 || a.after == b.after:
		return sign
	case a.after:
		return 1
	}
	return -1
}
