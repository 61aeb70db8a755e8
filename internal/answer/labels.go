package answer

import (
	"slices"
	"strings"
)

// settle tells the three uses of "=" apart: a label (x = 3), a calculation (2·3 = 6) and an equation.
func (c *comparer) settle(e *expr) *expr {
	switch e.op {
	case opList, opSet, opTuple, opChoice:
		e = mapEntries(e, func(_ int, member *expr) *expr { return c.settle(member) })
		if e.op == opList {
			return groupSolutions(e)
		}
	case opRelation:
		if e.name == "∈" && labelOf(e.args[0]) != "" {
			return build(opLabelled, labelOf(e.args[0]), e.args...)
		}
		if strings.Trim(e.name, "=≈ ") == "" {
			return c.settleChain(e)
		}
	}
	return e
}

func (c *comparer) settleChain(e *expr) *expr {
	sides := e.args
	if len(sides) == 2 && !sides[0].has(hasVariable) && sides[1].op == opVariable {
		sides = []*expr{sides[1], sides[0]}
	}
	label, values := labelOf(sides[0]), sides
	if label != "" {
		values = sides[1:]
	}
	last := values[len(values)-1]
	if len(values) > 1 && !last.has(hasVariable) && (label != "" || !values[0].has(hasVariable)) {
		// x = y = 2 names two things; S = πr² = 4π shows a step.
		for labelOf(values[0]) != "" && len(values) > 1 {
			label, values = label+"="+labelOf(values[0]), values[1:]
		}
		values = []*expr{c.commonValue(slices.DeleteFunc(slices.Clone(values), func(e *expr) bool { return e.has(hasVariable) }))}
	} else if label != "" && len(values) > 1 && labelOf(values[0]) == "" && c.compare(values[0], last).Verdict == Equal {
		values = values[:1]
	}
	switch {
	case len(values) > 1, sides[0].op == opVariable && values[0].mentions(sides[0].name):
		return e
	case label == "":
		return values[0]
	}
	return build(opLabelled, label, sides[0], values[0])
}

// commonValue is the most exact of values that were set equal.
func (c *comparer) commonValue(values []*expr) *expr {
	best := values[0]
	for _, e := range values[1:] {
		if c.compare(best, e).Verdict == Different {
			fail("the sides of an equals sign differ")
		}
		if best.has(hasDecimal) && !e.has(hasDecimal) {
			best = e
		}
	}
	return best
}

// labelOf is the name that e gives when it stands before "=", or "" if it is a formula: x, f(x), sin A, AB:CD, (x, y).
func labelOf(e *expr) string {
	parts := make([]string, len(e.args))
	for i, arg := range e.args {
		if parts[i] = labelOf(arg); arg.op == opNumber && e.op == opCall && isUnknownFunction(e) {
			parts[i] = arg.q.RatString()
		}
		if parts[i] == "" {
			return ""
		}
	}
	inner := strings.Join(parts, ",")
	switch {
	case e.op == opVariable:
		return e.name
	case e.op == opCall && (e.name != "abs" || strings.HasPrefix(inner, "→")), e.op == opTuple:
		return strings.Trim(e.name, "()[]") + "(" + inner + ")"
	case e.op == opRatio, e.op == opDiv && len(parts[0]) > 1 && len(parts[1]) > 1:
		return strings.Join(parts, ":")
	}
	return ""
}

func isUnknownFunction(e *expr) bool {
	return e.op == opCall && e.name[0] != '!' && (len(e.name) == 1 || strings.ContainsAny(e.name, "_'"))
}

// groupSolutions turns "x = 1, y = 2 or x = 3, y = 4" into two points.
func groupSolutions(list *expr) *expr {
	var members []*expr
	for _, e := range list.args {
		if e.op == opList { // a system in braces
			members = append(members, e.args...)
		} else {
			members = append(members, e)
		}
	}
	stems := make([]string, len(members))
	for i, e := range members {
		if e.op != opLabelled {
			return list
		}
		stems[i] = stem(e.name)
	}
	width := slices.Index(stems[1:], stems[0]) + 1
	if width < 2 || len(members)%width != 0 || !slices.Equal(stems[width:], stems[:len(stems)-width]) {
		return list
	}
	var points []*expr
	for solution := range slices.Chunk(members, width) {
		solution = slices.SortedFunc(slices.Values(solution), func(a, b *expr) int { return strings.Compare(a.name, b.name) })
		var names, values []*expr
		for _, e := range solution {
			names, values = append(names, build(opVariable, stem(e.name))), append(values, e.args[1])
		}
		point := build(opTuple, "()", names...)
		points = append(points, build(opLabelled, labelOf(point), point, build(opTuple, "()", values...)))
	}
	return list.withArgs(points...)
}

// stem is x for x_1.
func stem(name string) string {
	if base, index, _ := strings.Cut(name, "_"); all(index, isDigit) {
		return base
	}
	return name
}

func unlabelled(e *expr) *expr {
	if e.op == opLabelled {
		return e.args[1]
	}
	return e
}

func asEquation(e *expr) *expr {
	if e.op == opLabelled {
		return build(opRelation, "=", e.args...)
	}
	return e
}

// compareLabelled compares two answers of which at least one is like "x = 3".
func (c *comparer) compareLabelled(gold, pred *expr) Result {
	if gold.op == opRelation || pred.op == opRelation {
		return c.compareRelations(asEquation(gold), asEquation(pred))
	}
	if gold.op != pred.op || gold.name == pred.name {
		return c.compare(unlabelled(gold), unlabelled(pred))
	}
	nameA, a, nameB, b := gold.args[0], gold.args[1], pred.args[0], pred.args[1]
	isRule := func(name *expr) bool { return isUnknownFunction(name) && name.args[0].op == opVariable }
	switch {
	case a.mentions(pred.name) || b.mentions(gold.name):
		return c.compareRelations(asEquation(gold), asEquation(pred))
	case isRule(nameA) && isRule(nameB) && nameA.name == nameB.name && !b.mentions(nameA.args[0].name):
		return c.compare(a, b.substitute(nameB.args[0].name, nameA.args[0]))
	case isRule(nameA) && pred.name == "y", isRule(nameB) && gold.name == "y", stem(gold.name) == pred.name, stem(pred.name) == gold.name:
		return c.compare(a, b)
	case nameA.op == opTuple && nameB.op == opTuple:
		return c.compareCollections(gold, pred)
	}
	return atBestUnsure(c.compare(a, b), "the same value under another name")
}
