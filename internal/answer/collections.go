package answer

import "slices"

// members lists what an answer holds when it is set against a list. ordered is set if their order matters.
func members(e *expr) (items []*expr, ordered bool) {
	switch {
	case e.op == opLabelled && e.args[0].op == opTuple && e.args[1].op == opTuple && len(e.args[0].args) == len(e.args[1].args):
		for i, name := range e.args[0].args {
			items = append(items, build(opLabelled, labelOf(name), name, e.args[1].args[i]))
		}
		return items, true
	case e.op == opLabelled && (e.args[1].op == opSet || e.args[1].op == opList):
		return members(e.args[1])
	case e.op == opList || e.op == opSet:
		return e.args, namesSeveral(e.args)
	}
	return []*expr{e}, false
}

// namesSeveral reports whether items give values to different things, not several values to one.
func namesSeveral(items []*expr) bool {
	return !slices.ContainsFunc(items, func(e *expr) bool { return e.op != opLabelled }) &&
		slices.ContainsFunc(items, func(e *expr) bool {
			return e.name != items[0].name && (stem(e.name) != "x" || stem(items[0].name) != "x")
		})
}

func isPoint(e *expr) bool { return isArray(unlabelled(e)) }

// compareCollections compares two answers of which at least one is a list or a set.
func (c *comparer) compareCollections(gold, pred *expr) Result {
	a, orderedA := members(gold)
	b, orderedB := members(pred)
	switch {
	case isPoint(gold) && len(b) > 0 && slices.ContainsFunc(b, isPoint):
		a, orderedA = []*expr{gold}, false
	case isPoint(pred) && len(a) > 0 && slices.ContainsFunc(a, isPoint):
		b, orderedB = []*expr{pred}, false
	case len(a) == 1 && isPoint(gold) && len(b) > 1:
		return c.compareWithPoint(asTuple(unlabelled(gold)), pred, true)
	case len(b) == 1 && isPoint(pred) && len(a) > 1:
		return c.compareWithPoint(asTuple(unlabelled(pred)), gold, false)
	case len(a) == 1 && len(b) > 1:
		a = optionLetters(gold, a)
	case len(b) == 1 && len(a) > 1:
		b = optionLetters(pred, b)
	}
	if len(a) != len(b) {
		return c.compareUnequalLists(gold, pred, a, b)
	}
	if !orderedA && !orderedB {
		return c.inAnyOrder(rootsOf(a), rootsOf(b))
	}
	if orderedA && orderedB {
		if result := c.inAnyOrder(a, b); result.Verdict == Equal || !sameLabels(a, b) {
			return result
		}
		return c.inOrder(sortedByLabel(a), sortedByLabel(b))
	}
	return better(c.inOrder(a, b), atBestUnsure(c.inAnyOrder(a, b), "the same values in another order"))
}

// rootsOf renames x_1 and x_2 to x, since their numbering is free.
func rootsOf(items []*expr) []*expr {
	roots := slices.Clone(items)
	for i, e := range roots {
		if e.op == opLabelled && stem(e.name) == "x" {
			roots[i] = build(opLabelled, "x", e.args...)
		}
	}
	return roots
}

func sortedByLabel(items []*expr) []*expr {
	return slices.SortedStableFunc(slices.Values(items), func(a, b *expr) int { return slices.Compare([]byte(a.name), []byte(b.name)) })
}

func sameLabels(a, b []*expr) bool {
	return slices.EqualFunc(sortedByLabel(a), sortedByLabel(b), func(x, y *expr) bool { return x.name == y.name })
}

// optionLetters reads "ABD" as three options.
func optionLetters(e *expr, otherwise []*expr) []*expr {
	if e.op != opVariable || !all(e.name, func(r rune) bool { return r|0x20 >= 'a' && r|0x20 <= 'h' }) {
		return otherwise
	}
	var letters []*expr
	for _, letter := range e.name {
		letters = append(letters, build(opVariable, string(letter)))
	}
	return letters
}

// compareWithPoint compares (1, 2) with a list such as "1, 2" or "x = 1, y = 2".
func (c *comparer) compareWithPoint(point, list *expr, pointIsGold bool) Result {
	items, named := members(list)
	if len(items) != len(point.args) {
		return otherKind(point, list)
	}
	if named && !slices.ContainsFunc(items, func(e *expr) bool { return e.name < "x" || e.name > "z" }) {
		items = sortedByLabel(items)
	}
	result := c.inOrder(point.args, items)
	plain := point.name == "()" || point.name == "⟨⟩" || len(items) > 2
	if !plain || list.op == opSet || list.name == "or" || !named && (items[0].op == opLabelled || !pointIsGold && len(items) == 2) {
		result = atBestUnsure(result, "the same numbers, as a point or interval in one and a list in the other")
	}
	if result.Verdict == Different && list.op == opList && !pointIsGold {
		return atBestUnsure(c.inAnyOrder(point.args, items), "the same values in another order")
	}
	return result
}

func (c *comparer) compareUnequalLists(gold, pred *expr, a, b []*expr) Result {
	if len(a) == 0 || len(b) == 0 {
		if rest := slices.Concat(a, b); len(rest) == 1 && (rest[0].has(hasText|hasVariable) || rest[0].op == opNumber && rest[0].q.Sign() == 0) && rest[0].op != opLabelled {
			return unsure("the empty set against something that may mean none")
		}
		return different("only one is empty")
	}
	covered := worse(c.covers(a, b, false), c.covers(b, a, true))
	longer := gold
	if len(b) > len(a) {
		longer = pred
	}
	items, named := members(longer)
	switch {
	case covered.Verdict == Equal && !named && (longer.op == opSet || longer.name == "or"):
		return equal("the same members")
	case covered.Verdict != Different:
		return unsure("the same values, some of them repeated")
	case longer.has(hasText) || slices.ContainsFunc(slices.Concat(a, b), func(e *expr) bool { return e.op == opRelation || isFamily(unlabelled(e)) }):
		return unsure("a list holds words or conditions")
	case named && len(items) > 1 && better(c.covers(a, b, false), c.covers(b, a, true)).Verdict != Different:
		return unsure("one gives more named values than the other")
	}
	return different("the number of values differs")
}

// covers says whether each member of a is among b. swapped is set if a is the prediction.
func (c *comparer) covers(a, b []*expr, swapped bool) Result {
	result := equal("the same members")
	for _, x := range a {
		best := different("a value has no match")
		for _, y := range b {
			gold, pred := x, y
			if swapped {
				gold, pred = y, x
			}
			if best = better(best, c.compare(gold, pred)); best.Verdict == Equal {
				break
			}
		}
		if result = worse(result, best); result.Verdict == Different {
			break
		}
	}
	return result
}

// inAnyOrder pairs off two lists of one length.
func (c *comparer) inAnyOrder(a, b []*expr) Result {
	if len(a) == 1 {
		return c.compare(a[0], b[0])
	}
	var left []*expr
	b = slices.Clone(b)
	for _, x := range a {
		if i := slices.IndexFunc(b, func(y *expr) bool { return c.compare(x, y).Verdict == Equal }); i >= 0 {
			b = slices.Delete(b, i, i+1)
		} else {
			left = append(left, x)
		}
	}
	if len(left) == 0 {
		return equal("the same members")
	}
	return worse(c.covers(left, b, false), c.covers(b, left, true))
}
