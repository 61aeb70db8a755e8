package answer

import (
	"slices"
	"strings"
)

func equal(reason string) Result     { return Result{Equal, reason} }
func different(reason string) Result { return Result{Different, reason} }
func unsure(reason string) Result    { return Result{Unsure, reason} }

var (
	sameValue       = equal("the same value")
	sameExpression  = equal("the expressions agree at every sample point")
	otherValue      = different("the values differ")
	otherExpression = different("the expressions differ at a sample point")
	rounding        = unsure("one may be the other, rounded")
)

func (r Result) rank() int { return slices.Index([]Verdict{Different, Unsure, Equal}, r.Verdict) }

func better(a, b Result) Result {
	if b.rank() > a.rank() {
		return b
	}
	return a
}

func worse(a, b Result) Result {
	if b.rank() < a.rank() {
		return b
	}
	return a
}

func atBestUnsure(r Result, reason string) Result { return worse(r, unsure(reason)) }

// A comparer compares meanings. One serves one pair of answers, so that its budget bounds the pair.
type comparer struct{ calculator }

func (c *comparer) compare(gold, pred *expr) Result {
	c.charge(100)
	either := func(o op) bool { return gold.op == o || pred.op == o }
	switch {
	case gold.isScalar() && pred.isScalar():
		if isBareName(gold) && pred.isConstant() || isBareName(pred) && gold.isConstant() {
			return unsure("a name or an option letter against a value")
		}
		return c.compareNumbers(gold, pred)
	case gold.op == opChoice:
		return c.compareChoices(gold, pred)
	case pred.op == opChoice:
		return c.compareChoices(pred, gold)
	case gold.op == opText && pred.op == opText:
		return compareWords(gold.name, pred.name)
	case isRegion(gold) || isRegion(pred):
		return c.compareRegions(gold, pred)
	case either(opList) || either(opSet):
		return c.compareCollections(gold, pred)
	case either(opLabelled):
		return c.compareLabelled(gold, pred)
	case either(opRelation):
		return c.compareRelations(gold, pred)
	case either(opText):
		return unsure("words against a formula")
	case either(opQuantity):
		return c.compareQuantities(gold, pred)
	case isArray(gold) && isArray(pred):
		return c.compareArrays(gold, pred)
	case either(opClock):
		return c.compareClocks(gold, pred)
	case either(opRatio):
		return c.compareRatios(gold, pred)
	case either(opNumeral):
		return c.compareNumerals(gold, pred)
	case gold.op == opInfinity && pred.op == opInfinity && gold.name == pred.name:
		return sameValue
	}
	return otherKind(gold, pred)
}

// isBareName matches a letter or name that the question may define: b, AB, IV.
func isBareName(e *expr) bool {
	return e.op == opVariable && (len(e.name) > 1 && isUpper(rune(e.name[0])) || len(e.name) == 1 && e.name[0] <= 'd')
}

// otherKind is the verdict on answers of unlike kinds. With a variable or a word in play, one may still describe the other.
func otherKind(a, b *expr) Result {
	if (a.traits|b.traits)&hasText != 0 || a.isScalar() && a.has(hasVariable) || b.isScalar() && b.has(hasVariable) {
		return unsure("the answers are of different kinds")
	}
	return different("the answers are of different kinds")
}

func (c *comparer) inOrder(a, b []*expr) Result {
	result := equal("every part matches")
	for i := range a {
		if result = worse(result, c.compare(a[i], b[i])); result.Verdict == Different {
			break
		}
	}
	return result
}

func (c *comparer) compareRatios(gold, pred *expr) Result {
	terms := func(e *expr) []*expr {
		if e.isScalar() {
			return []*expr{e}
		}
		if e.op != opRatio && e.op != opClock {
			return nil
		}
		last := len(e.args) - 1
		shares := make([]*expr, last)
		for i := range shares {
			shares[i] = ratio(e.args[i], e.args[last])
		}
		return shares
	}
	a, b := terms(gold), terms(pred)
	if len(a) != len(b) {
		return otherKind(gold, pred)
	}
	return c.inOrder(a, b)
}

// compareClocks compares times of day, minding that 9:16 may be a ratio.
func (c *comparer) compareClocks(gold, pred *expr) Result {
	mayBeRatio := func(e *expr) bool {
		return e.op != opClock || e.name == "" && e.args[len(e.args)-1].q.Cmp(whole(10).exact) >= 0
	}
	asRatios := mayBeRatio(gold) && mayBeRatio(pred)
	if gold.op != pred.op {
		if !asRatios {
			return unsure("a time of day against another kind of answer")
		}
		if gold.op != opClock {
			gold, pred = pred, gold
		}
		hours := ratio(integer(secondsOfDay(gold)), integer(3600))
		return better(c.compareRatios(gold, pred), atBestUnsure(c.compare(hours, pred), "a time of day against a number of hours"))
	}
	const halfDay = 12 * 3600
	a, b := secondsOfDay(gold), secondsOfDay(pred)
	knowsHalf := func(e *expr) bool { return e.name != "" || secondsOfDay(e) >= halfDay+3600 || secondsOfDay(e) < 3600 }
	switch {
	case a == b, a%halfDay == b%halfDay && (!knowsHalf(gold) && pred.name != "" || !knowsHalf(pred) && gold.name != ""):
		return equal("the same time")
	case a%halfDay == b%halfDay && (!knowsHalf(gold) || !knowsHalf(pred)):
		return unsure("the same time on a 12-hour clock")
	case asRatios && c.compareRatios(gold, pred).Verdict == Equal:
		return unsure("equal as ratios, but not as times")
	}
	return different("the times differ")
}

func secondsOfDay(e *expr) (seconds int64) {
	for i, part := range e.args {
		n := part.q.Num().Int64()
		if i == 0 && e.name != "" {
			n %= 12
		}
		seconds += n * []int64{3600, 60, 1}[i]
	}
	if e.name == "pm" {
		seconds += 12 * 3600
	}
	return seconds
}

// compareNumerals compares answers of which at least one names its base, as 204_5 does.
func (c *comparer) compareNumerals(a, b *expr) Result {
	if a.op != opNumeral {
		a, b = b, a
	}
	digits := func(e *expr) *expr { return decimal(e.name) }
	worth := func(e *expr) *expr {
		sum := integer(0)
		for _, digit := range strings.Split(e.name, "") {
			sum = build(opAdd, "", product(sum, e.args[0]), decimal(digit))
		}
		return sum
	}
	switch {
	case b.op == opNumeral && c.compare(a.args[0], b.args[0]).Verdict == Equal:
		return c.compare(digits(a), digits(b))
	case b.op == opNumeral:
		return atBestUnsure(c.compare(worth(a), worth(b)), "the same number in another base")
	}
	return atBestUnsure(better(c.compare(digits(a), b), c.compare(worth(a), b)), "only one names its base")
}
