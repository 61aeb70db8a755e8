package answer

import (
	"errors"
	"slices"
	"strings"
)

// A reading is a set of notations that can mean two things, each taken in its second sense.
type reading uint16

const (
	// Where one sense of these matches the other answer, that was the sense meant.
	commaParts  reading = 1 << iota // 1,234 is two numbers
	letterUnit                      // the m of 3 m is a variable
	letterE                         // 2e-1 has Euler's number
	bracketTail                     // 0.1(6) is a product

	// With these, the verdict must hold in both senses.
	tightSlash  // 1/2x is 1/(2x), and sin x/2 is sin(x/2)
	naturalLog  // log is to base e
	linkedSigns // every ± takes the same sign
	looseNames  // AB is BA, and R is r
	bareDegrees // sin 30 is in degrees
	mixedTimes  // 2\frac{3}{2} is a sum

	lenient = tightSlash - 1
)

// A reader finds the meaning of parsed notation.
type reader struct {
	senses reading // which second senses to take
	met    reading // which notations came up
	depth  int
	steps  int // operands read; a failed try at a unit reads some twice
}

// second notes an ambiguous notation and reports whether to take its second sense.
func (rd *reader) second(notation reading) bool {
	rd.met |= notation
	return rd.senses&notation != 0
}

// answer reads a whole answer.
func (rd *reader) answer(parsed row) *expr {
	if len(parsed) > 0 && len(parsed) < 8 && parsed[0].kind != number && parsed[0].kind != fraction {
		if text, ok := phrase(flatten(nil, parsed, false)); ok {
			if formula := phrases()[text]; formula != "" {
				parsed, _ = parse(formula)
			} else if meanings()[text] != "" || text == "negative" {
				return build(opText, text)
			}
		}
	}
	r := tokens(parsed)
	for len(r) > 0 && r[len(r)-1].among(".,;") {
		r = r[:len(r)-1]
	}
	if e := rd.option(r); e != nil {
		return e
	}
	return rd.list(r)
}

func (rd *reader) tryList(r row) (e *expr, err error) {
	defer catch(&err)
	return rd.list(r), nil
}

// list reads one item, or several between commas, "and" or "or".
func (rd *reader) list(r row) *expr {
	items, between := rd.items(rd.joinThousands(r, true))
	if len(items) == 1 {
		return items[0]
	}
	if slices.Contains(between, "∨") {
		return build(opList, "or", items...)
	}
	return build(opList, "", items...)
}

const separators = ",;、∧∨"

// items reads the members of a list or set, with each ± written out.
func (rd *reader) items(r row) (items []*expr, between []string) {
	parts, between := splitTop(r, separators)
	if parts == nil {
		return rd.bothSigns(rd.item(r)), nil
	}
	for i, part := range parts {
		if len(part) == 0 && i > 0 && i < len(between) || i > 0 && isCounterRange(part) && items[0].has(hasVariable) {
			continue
		}
		e := rd.item(part)
		if last := len(items) - 1; last >= 0 && between[i-1] == "∧" && continues(items[last], e) {
			items[last] = addQuantities(items[last], e)
			continue
		}
		items = append(items, rd.bothSigns(e)...)
		if len(items) == 0 || len(items) > maxItems {
			panic(failure{errTooLarge})
		}
	}
	return items, between
}

const maxItems = 500

// isCounterRange matches the "k ∈ ℤ" after a family of solutions.
func isCounterRange(r row) bool {
	return len(r) == 3 && isCounter(r[0].text) && r[1].is("∈") && (r[2].text == "ℤ" || r[2].text == "Z")
}

// joinThousands makes one number of 1,234 and 1 234. Inside brackets a comma parts coordinates, unless a zero follows it.
func (rd *reader) joinThousands(r row, top bool) row {
	if len(r) < 2 || !slices.ContainsFunc(r[1:], func(n node) bool { return n.kind == number && span(n.text, isDigit) == 3 }) {
		return r
	}
	out, open := make(row, 0, len(r)), 0
	for i := 0; i < len(r); i++ {
		n := r[i]
		if n.among(openers) {
			open++
		} else if n.among(closers) {
			open--
		}
		inList := r.at(i-1).is(",") && !n.spaced && r.at(i-2).kind == number
		if isWhole(n) && len(n.text) <= 3 && n.text[0] != '0' && !inList {
			if digits, last := thousands(r, i); last > i && (!r[i+1].is(",") || r[i+2].text[0] == '0' || top && open == 0 && !rd.second(commaParts)) {
				n.text, i = digits, last
			}
		}
		out = append(out, n)
	}
	return out
}

// thousands joins the groups of three digits after r[i] and returns the index of the last.
func thousands(r row, i int) (digits string, last int) {
	groups, last := []string{r[i].text}, i
	for isWhole(r[last]) {
		next := last + 1
		comma := r.at(next).is(",")
		if comma {
			next++
		}
		n := r.at(next)
		if n.kind != number || comma == n.spaced {
			break
		}
		if span(n.text, isDigit) != 3 || !comma && r.at(next+1).among("/") {
			return "", i
		}
		groups, last = append(groups, n.text), next
	}
	return strings.Join(groups, ""), last
}

// bothSigns writes out the ± signs of e.
func (rd *reader) bothSigns(e *expr) []*expr {
	if !e.has(hasPlusMinus) {
		return []*expr{e}
	}
	count, opposed := 0, false
	e.rewrite(hasPlusMinus, func(e *expr) *expr {
		if e.op == opPlusMinus {
			count, opposed = count+1, opposed || e.name == "∓"
		}
		return e
	})
	free := count
	if count > 1 && (opposed || rd.second(linkedSigns)) {
		free = 1
	}
	if free > 4 {
		panic(failure{errTooLarge})
	}
	var out []*expr
	for signs := range 1 << free {
		seen := 0
		out = append(out, e.rewrite(hasPlusMinus, func(e *expr) *expr {
			if e.op != opPlusMinus {
				return e
			}
			seen++
			if (signs>>(seen%free)&1 == 1) != (e.name == "∓") {
				return build(opNeg, "", e.args[0])
			}
			return e.args[0]
		}))
	}
	return out
}

// item reads a value, or a chain of relations between values.
func (rd *reader) item(r row) *expr {
	if rd.depth++; rd.depth > maxDepth {
		panic(failure{errTooLarge})
	}
	defer func() { rd.depth-- }()
	if r.at(0).among("=≈") {
		r = r[1:]
	}
	if n := len(r); n > 5 && r[n-5].is("(") && isCounterRange(r[n-4:n-1]) {
		r = r[:n-5]
	}
	parts, signs := splitTop(r, relationSigns)
	if parts == nil {
		return rd.side(r)
	}
	sides := make([]*expr, len(parts))
	for i, part := range parts {
		if text, ok := phrase(part); ok && i == 0 && !hasDoubt(part) {
			sides[i] = build(opVariable, "“"+text+"”")
		} else {
			sides[i] = rd.side(part)
		}
	}
	return build(opRelation, strings.Join(signs, " "), sides...)
}

// side reads a value with its unit.
func (rd *reader) side(r row) *expr {
	if len(r) == 0 {
		fail("a value is missing")
	}
	if text, ok := phrase(r); ok {
		return build(opText, text)
	}
	if e := clock(r); e != nil {
		return e
	}
	sign := 0
	if r[0].is("-") {
		sign = 1
	}
	if r.at(sign).among("$¥€£") {
		amount := rd.item(slices.Concat(r[:sign], r[sign+1:]))
		if amount.op == opQuantity {
			return amount
		}
		return quantity(amount, namedUnit(r[sign].text))
	}
	if e := rd.measured(bareUnit(r)); e != nil {
		return e
	}
	return rd.formula(r)
}

// measured reads an amount and its unit, or a sum such as "1 h 30 min". It returns nil if there is no unit.
func (rd *reader) measured(r row) *expr {
	for i := 1; i < len(r); i++ {
		n := r[i]
		if n.among(openers) || r[i-1].among(openers) {
			if i = max(matching(r, i-1), matching(r, i), i); !r[i].among(closers) {
				continue
			}
		}
		if n = r[i]; n.kind != word && n.kind != function && !n.among("°℃℉¢€$") || !endsOperand(r[i-1]) || r[i-1].kind == function {
			continue
		}
		u, length := readUnit(r[i:])
		rest := r[i+length:]
		if u == nil || len(rest) > 0 && rest[0].kind != number || n.text == "分" && r.at(i-2).is("°") {
			continue
		}
		amount, err := rd.tryFormula(r[:i])
		if errors.Is(err, errTooLarge) {
			panic(failure{err})
		}
		if err != nil || isFalseOrdinal(r[:i], n.text) {
			return nil
		}
		if n.kind == word && !n.upright && isProduct(n.text) && !surelyUnits()[n.text] {
			if amount.has(hasVariable) || rd.second(letterUnit) {
				return nil
			}
			u.doubtful = length == 1 && len(n.text) == 1 && (!n.spaced || n.text != "m" && amount.op != opNumber) || !n.spaced && (n.text == "mg" || len(n.text) == 1 && r.at(i+1).kind == sup)
		}
		e := quantity(amount, u)
		if len(rest) == 0 {
			return e
		}
		if smaller := rd.item(rest); continues(e, smaller) {
			return addQuantities(e, smaller)
		}
		return nil
	}
	return nil
}

// bareUnit takes the brackets off a closing unit, as in 12(cm²).
func bareUnit(r row) row {
	last := len(r) - 1
	for i := last - 2; i > 0 && i >= last-6 && r[last].is(")"); i-- {
		if !r[i].is("(") {
			continue
		}
		if _, length := readUnit(r[i+1 : last]); length == last-i-1 {
			return slices.Concat(r[:i], r[i+1:last])
		}
	}
	return r
}

// continues reports whether b is the smaller part of a, as 30 minutes is of 1 hour.
func continues(a, b *expr) bool {
	return a.op == opQuantity && b.op == opQuantity && a.args[0].op == opNumber && a.unit.sameKind(b.unit) && a.unit.scale.Cmp(b.unit.scale) > 0
}

func addQuantities(a, b *expr) *expr {
	return quantity(build(opAdd, "", a.args[0], ratio(inBaseUnits(b), literal(a.unit.scale))), a.unit)
}

// clock reads a time of day such as 3:05, 15:30:10 or 7 p.m. It returns nil for anything else.
func clock(r row) *expr {
	if !isWhole(r[0]) || len(r[0].text) > 2 || digitsLess("24", r[0].text) || len(r) > 9 {
		return nil
	}
	parts, i := []*expr{decimal(r[0].text)}, 1
	for ; r.at(i).is(":") && isWhole(r.at(i+1)) && len(r[i+1].text) == 2 && r[i+1].text < "60"; i += 2 {
		parts = append(parts, decimal(r[i+1].text))
	}
	half := strings.ToLower(strings.ReplaceAll(plainText(r[i:]), ".", ""))
	if half != "am" && half != "pm" && half != "o'clock" && (i < len(r) || len(parts) == 1) || len(parts) > 3 {
		return nil
	}
	if len(parts) == 1 {
		parts = append(parts, integer(0))
	}
	return build(opClock, strings.TrimSuffix(half, "o'clock"), parts...)
}
