package answer

import "slices"

// A cursor reads one formula by recursive descent.
type cursor struct {
	*reader
	r     row
	i     int
	inAbs bool
}

func (rd *reader) formula(r row) *expr {
	c := cursor{reader: rd, r: r}
	e := c.setOperation()
	if c.i < len(r) {
		c.stuck()
	}
	return e
}

func (rd *reader) tryFormula(r row) (e *expr, err error) {
	defer catch(&err)
	return rd.formula(r), nil
}

// inner reads a command's argument.
func (rd *reader) inner(r row) *expr { return rd.formula(rd.joinThousands(tokens(r), true)) }

func (c *cursor) peek() node { return c.r.at(c.i) }

func (c *cursor) next() node {
	c.i++
	return c.r.at(c.i - 1)
}

func (c *cursor) accept(signs string) bool {
	if !c.peek().among(signs) {
		return false
	}
	c.i++
	return true
}

func (c *cursor) stuck() {
	if c.i >= len(c.r) {
		fail("the formula ends too soon")
	}
	fail("cannot read %q", clip(unicodeRow(c.r[c.i:min(c.i+3, len(c.r))])))
}

func (c *cursor) setOperation() *expr {
	e := c.proportion()
	for c.peek().among("∪∩∖") {
		e = build(opSetOp, c.next().text, e, c.proportion())
	}
	return e
}

func (c *cursor) proportion() *expr {
	first := c.sum()
	if !c.peek().is(":") {
		return first
	}
	parts := []*expr{first}
	for c.accept(":") {
		parts = append(parts, c.sum())
	}
	return build(opRatio, "", parts...)
}

func (c *cursor) sum() *expr {
	e := c.signed(c.term)
	for c.peek().among("+-±∓") {
		if next := c.r.at(c.i + 1); c.peek().is("-") && next.is("{") {
			c.i++
			e = build(opSetOp, "∖", e, c.term())
			continue
		}
		e = addAny(e, c.signed(c.term))
	}
	return e
}

func (c *cursor) signed(operand func() *expr) *expr {
	first := c.i
	for c.accept("+-±∓") {
	}
	signs := c.r[first:c.i]
	e := operand()
	for _, sign := range slices.Backward(signs) {
		switch {
		case sign.is("+"):
		case !sign.is("-") && e.op == opInfinity:
			fail("cannot read ±∞")
		case !sign.is("-"):
			e = build(opPlusMinus, sign.text, e)
		case e.op == opInfinity:
			e = build(opInfinity, map[string]string{"+": "-", "-": "+"}[e.name])
		case e.isScalar():
			e = build(opNeg, "", e)
		default:
			e = multiplyAny(integer(-1), e)
		}
	}
	return e
}

func (c *cursor) term() *expr {
	e := c.factor()
	for {
		switch {
		case c.accept("×·*"):
			e = multiplyAny(e, c.signed(c.factor))
		case c.accept("/÷"):
			divisor := c.signed(c.factor)
			// π/3° is (π/3)°, and 100/3% is a third.
			if divisor.op == opScaled && !e.has(hasScale) || divisor.op == opDegrees && !e.has(hasDegrees) {
				e = divisor.withArgs(ratio(e, divisor.args[0]))
				continue
			}
			for c.startsFactor() && !c.peek().spaced && c.second(tightSlash) {
				divisor = product(divisor, c.factor())
			}
			e = divideAny(e, divisor)
		case c.startsFactor():
			e = c.juxtapose(e)
		default:
			return e
		}
	}
}

// juxtapose multiplies e by the factor that follows it without a sign.
func (c *cursor) juxtapose(e *expr) *expr {
	n, before := c.peek(), c.r.at(c.i-1)
	if n.kind == number && before.kind != sup && !before.among(")!") && before.text != "π" && before.kind != root {
		c.stuck() // "2 3" and "x2" are not products
	}
	next := c.factor()
	if n.is("(") && n.spaced && c.i == len(c.r) && e.isConstant() && next.isConstant() && next.op != opAdd {
		fail("a bracket may hold a factor or a remark")
	}
	if next.op == opTuple && e.op == opVariable && all(e.name, isUpper) {
		return build(opRelation, "=", e, next) // the point A(1, 2)
	}
	return multiplyAny(e, next)
}

func (c *cursor) startsFactor() bool {
	n := c.peek()
	if n.kind == symbol {
		return n.among("([⌊⌈∠△") || n.is("|") && !c.inAbs
	}
	return n.kind != end && n.kind != sup && n.kind != sub
}

// factor reads an operand with its exponent and other marks after it.
func (c *cursor) factor() *expr {
	front, e := c.primary()
	for {
		switch n := c.peek(); {
		case n.kind == sup:
			e = c.raise(e)
		case c.accept("!"):
			name := "!"
			if c.accept("!") {
				name = "!!"
			}
			e = build(opCall, name, e)
		case c.accept("°"):
			e = c.degrees(e)
		case n.kind != end && scales()[n.text] != "":
			c.i++
			e = scaled(e, n.text)
		case front != nil:
			return product(front, e)
		default:
			return e
		}
	}
}

// raise reads the exponents after base; a tower goes from the top down.
func (c *cursor) raise(base *expr) *expr {
	first := c.i
	for c.peek().kind == sup {
		c.i++
	}
	if c.i-first > maxDepth {
		panic(failure{errTooLarge})
	}
	if mark := plainText(tokens(c.r[first].args[0])); !base.isScalar() && (mark == "T" || mark == "⊤") && c.i == first+1 {
		return transpose(base)
	}
	exponent := c.inner(c.r[c.i-1].args[0])
	for _, n := range slices.Backward(c.r[first : c.i-1]) {
		exponent = build(opPow, "", c.inner(n.args[0]), exponent)
	}
	return build(opPow, "", base, exponent)
}

// degrees reads the minutes and seconds that may follow a degree sign.
func (c *cursor) degrees(e *expr) *expr {
	for i, marks := range [...][2]string{{"'", "分"}, {`"`, "秒"}} {
		if mark := c.r.at(c.i + 1).text; c.peek().kind == number && (mark == marks[0] || mark == marks[1]) {
			e = build(opAdd, "", e, ratio(decimal(c.next().text), integer([]int64{60, 3600}[i])))
			c.i++
		}
	}
	return build(opDegrees, "", e)
}

// primary reads one operand. Of a run such as xy, the last letter takes any exponent, so the rest comes apart as front.
func (c *cursor) primary() (front, e *expr) {
	c.steps++
	if c.depth++; c.depth > 2*maxDepth || c.steps > maxNodes {
		panic(failure{errTooLarge})
	}
	defer func() { c.depth-- }()
	switch n := c.next(); n.kind {
	case number:
		return nil, c.number(n)
	case word:
		return c.letters(n)
	case function:
		return nil, c.function(n.text)
	case fraction:
		return nil, divideAny(c.inner(n.args[0]), c.inner(n.args[1]))
	case binomial:
		return nil, build(opCall, "choose", c.inner(n.args[0]), c.inner(n.args[1]))
	case root:
		index := integer(2)
		if len(n.args[1]) > 0 {
			index = c.inner(n.args[1])
		}
		return nil, nthRoot(c.inner(n.args[0]), index)
	case accent:
		return nil, c.accented(n)
	case table:
		return nil, c.table(n)
	case symbol:
		if e := c.sign(n); e != nil {
			return nil, e
		}
	}
	c.i--
	c.stuck()
	return nil, nil
}

func nthRoot(radicand, index *expr) *expr {
	return build(opPow, "", radicand, ratio(integer(1), index))
}

// sign reads an operand that starts with a symbol, or returns nil.
func (c *cursor) sign(n node) *expr {
	switch {
	case n.is("∞"):
		return build(opInfinity, "+")
	case n.is("∅"):
		return build(opSet, "")
	case n.among("∠△"):
		return c.figure(n.text)
	case n.is("|"):
		outer := c.inAbs
		c.inAbs = true
		e := c.sum()
		if c.inAbs = outer; !c.accept("|") {
			c.stuck()
		}
		if e.op == opVariable && len(e.name) == 2 && all(e.name, isUpper) {
			return e // the length |AB| is AB
		}
		return build(opCall, "abs", e)
	case n.among(openers):
		return c.bracket()
	}
	return nil
}

// bracket reads from the opening bracket just passed to its partner.
func (c *cursor) bracket() *expr {
	first, last := c.i-1, matching(c.r, c.i-1)
	if last < 0 {
		if c.r[first].is("{") && c.peek().kind == table && c.i == len(c.r)-1 {
			return c.system(c.next())
		}
		fail("a bracket is not closed")
	}
	c.i = last + 1
	brackets, inside := c.r[first].text+c.r[last].text, c.r[first+1:last]
	if brackets == "{}" {
		return c.set(inside)
	}
	parts, signs := splitTop(c.joinThousands(inside, false), ",;")
	if parts == nil {
		e := c.item(c.joinThousands(inside, false))
		switch brackets {
		case "()", "[]":
			return e
		case "⌊⌋":
			return build(opCall, "floor", e)
		case "⌈⌉":
			return build(opCall, "ceil", e)
		}
		fail("the brackets %s do not match", brackets)
	}
	members := make([]*expr, len(parts))
	for i, part := range parts {
		members[i] = c.item(part)
	}
	if slices.Contains(signs, ";") && slices.Contains(signs, ",") {
		return matrixOfLines(members, signs)
	}
	if !slices.Contains([]string{"()", "[]", "⟨⟩"}, brackets) && (len(members) != 2 || brackets != "[)" && brackets != "(]") {
		fail("the brackets %s do not match", brackets)
	}
	return build(opTuple, brackets, members...)
}

// set reads what stands between braces: members, or a variable and its condition.
func (c *cursor) set(inside row) *expr {
	if len(inside) == 0 {
		return build(opSet, "")
	}
	bar := slices.IndexFunc(inside, func(n node) bool { return n.among("|∣:") })
	overReals := bar == 3 && inside[1].is("∈") && (inside[2].text == "ℝ" || inside[2].text == "R")
	if (bar == 1 || overReals) && inside[0].kind == word {
		condition := c.list(inside[bar+1:])
		if !condition.mentions(inside[0].text) || !slices.ContainsFunc(inside[bar:], func(n node) bool { return n.among(relationSigns) }) {
			fail("a set's condition does not bound its variable")
		}
		return condition
	}
	members, _ := c.items(c.joinThousands(inside, false))
	return build(opSet, "", members...)
}
