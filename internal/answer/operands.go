package answer

import (
	"math/big"
	"slices"
	"strconv"
	"strings"
	"unicode"
)

func powerOfTen(n int) *big.Int {
	return new(big.Int).Exp(big.NewInt(10), big.NewInt(int64(n)), nil)
}

// decimal is the number that digits, with at most one point, spell.
func decimal(digits string) *expr {
	if n, err := strconv.ParseInt(digits, 10, 64); err == nil {
		return integer(n)
	}
	units, places, _ := strings.Cut(digits, ".")
	n, _ := new(big.Int).SetString("0"+units+places, 10)
	if places == "" {
		return literal(new(big.Rat).SetInt(n))
	}
	if len(places) > maxPlaces {
		panic(failure{errTooLarge})
	}
	scale := powerOfTen(len(places))
	e := literal(new(big.Rat).SetFrac(n, scale))
	e.traits, e.last = hasDecimal, new(big.Rat).SetFrac(big.NewInt(1), scale)
	return e
}

const maxPlaces = 2000

// scaled applies a percent sign or a word such as "million". The number before one is often rounded, even if whole.
func scaled(e *expr, mark string) *expr {
	if e.op == opNumber && e.last == nil {
		e = &expr{op: opNumber, q: e.q, last: one.exact, traits: hasDecimal, size: 1}
	}
	result := build(opScaled, "", e)
	result.q, _ = new(big.Rat).SetString(scales()[mark])
	return result
}

// number reads a numeral with what belongs to it: a base, a repetend, an exponent or the fraction of a mixed number.
func (c *cursor) number(n node) *expr {
	next, second, third := c.peek(), c.r.at(c.i+1), c.r.at(c.i+2)
	if !isWhole(n) {
		if e := c.repeating(n.text); e != nil {
			return e
		}
	}
	e := decimal(n.text)
	switch {
	case next.kind == sub && isWhole(n):
		return build(opNumeral, n.text, c.inner(c.next().args[0]))
	case next.kind == word && strings.EqualFold(next.text, "e") && !next.spaced && !second.spaced &&
		(isWhole(second) || second.among("+-") && isWhole(third) && !third.spaced) && !c.second(letterE):
		c.i++
		return product(e, build(opPow, "", integer(10), c.signed(func() *expr { return decimal(c.next().text) })))
	case !isWhole(n) || c.r.at(c.i-2).among("/÷"):
	case isProper(next) && second.kind != sup:
		_, part := c.primary()
		return build(opAdd, "", e, part)
	case next.kind == fraction && isWhole(trimmed(next.args[0]).at(0)) && isWhole(trimmed(next.args[1]).at(0)) &&
		len(trimmed(next.args[0]))+len(trimmed(next.args[1])) == 2 && c.second(mixedTimes):
		_, part := c.primary()
		return build(opAdd, "", e, part)
	case isWhole(next) && second.is("/") && isWhole(third) && digitsLess(next.text, third.text):
		c.i += 3
		return build(opAdd, "", e, ratio(decimal(next.text), decimal(third.text)))
	}
	return e
}

// repeating reads the repetend after a decimal: 0.\overline{3}, 0.\dot{1}4\dot{2}, 0.1(6) or 0.333…
func (c *cursor) repeating(digits string) *expr {
	under := func(n node, mark string) string {
		if n.kind != accent || accents()[n.text] != mark {
			return ""
		}
		return plainText(trimmed(n.args[0]))
	}
	next, second, third := c.peek(), c.r.at(c.i+1), c.r.at(c.i+2)
	var repetend string
	switch {
	case under(next, "‾") != "":
		repetend = under(c.next(), "‾")
	case under(next, "˙") != "":
		for under(c.peek(), "˙") != "" || isWhole(c.peek()) && under(c.r.at(c.i+1), "˙") != "" {
			if n := c.next(); n.kind == number {
				repetend += n.text
			} else {
				repetend += under(n, "˙")
			}
		}
	case next.is("(") && !next.spaced && isWhole(second) && third.is(")") && (strings.HasSuffix(digits, ".") || !c.second(bracketTail)):
		repetend, c.i = second.text, c.i+3
	case c.accept("…⋯"):
		_, places, _ := strings.Cut(digits, ".")
		for n := 1; n <= min(len(places)/2, 20) && repetend == ""; n++ {
			if tail := places[len(places)-n:]; strings.HasSuffix(places, strings.Repeat(tail, max(2, 4-n))) {
				repetend = tail
			}
		}
	}
	if repetend == "" {
		return nil
	}
	if !all(repetend, isDigit) || len(repetend) > maxPlaces {
		fail("a repeating decimal repeats something other than digits")
	}
	_, places, _ := strings.Cut(digits, ".")
	nines := decimal(strings.Repeat("9", len(repetend)) + strings.Repeat("0", len(places)))
	return build(opAdd, "", literal(decimal(digits).q), ratio(decimal(repetend), nines))
}

// letters reads a constant, a variable, a named point or segment, or a run of variables.
func (c *cursor) letters(n node) (front, e *expr) {
	switch {
	case n.text == "m" && (c.peek().is("∠") || c.peek().kind == accent && len(plainText(trimmed(c.peek().args[0]))) > 1):
		return c.primary() // "the measure of"
	case n.text == "ℝ" || n.text == "R" && c.peek().is("∖"):
		return nil, build(opTuple, "()", build(opInfinity, "-"), build(opInfinity, "+"))
	case strings.ContainsAny(n.text, "ℤℕℚℂ"):
		return nil, build(opText, n.text)
	case len(n.text) == 1 && strings.ContainsAny(n.text, "CAP"):
		if e := c.counting(n.text); e != nil {
			return nil, e
		}
	case all(n.text, isUpper):
	case isProse(n), !isMathLetter([]rune(n.text)[0]):
		c.i--
		c.stuck()
	case len(n.text) > 1 && isLatin(rune(n.text[0])):
		last := len(n.text) - 1
		front = c.variable(n.text[:1])
		for _, letter := range n.text[1:last] {
			front = product(front, c.variable(string(letter)))
		}
		n.text = n.text[last:]
	}
	name := n.text + c.suffix()
	if c.peek().is("(") && c.namesFunction(name) {
		return front, build(opCall, name, c.arguments()...)
	}
	return front, c.variable(name)
}

// isMathLetter is false for alphabets in which a run of letters is a word, never a product.
func isMathLetter(r rune) bool { return isLatin(r) || unicode.In(r, unicode.Greek, unicode.Common) }

// suffix reads the subscripts and primes that are part of a name.
func (c *cursor) suffix() string {
	var s strings.Builder
	for {
		switch n := c.peek(); {
		case n.kind == sub:
			s.WriteString("_" + strings.ReplaceAll(unicodeRow(c.next().args[0]), " ", ""))
		case n.among(`'"`):
			s.WriteString(c.next().text)
		case n.kind == sup && c.r.at(c.i+1).kind == sub: // x^2_1 is x_1^2
			c.r = slices.Clone(c.r)
			c.r[c.i], c.r[c.i+1] = c.r[c.i+1], c.r[c.i]
			c.depth++ // each swap copies the row, so they count against the limit
		default:
			return s.String()
		}
		if c.depth > 2*maxDepth {
			panic(failure{errTooLarge})
		}
	}
}

// namesFunction tells f(x) and T(10) from the product a(b + c).
func (c *cursor) namesFunction(name string) bool {
	last := matching(c.r, c.i)
	if last < 0 {
		return false
	}
	inside := c.r[c.i+1 : last]
	if name[0] == 'f' || strings.Contains(name, "'") {
		return true
	}
	alone := c.i <= 2 && last == len(c.r)-1 && c.r[0].kind == word && len(c.r[0].text) <= 2
	return len(inside) == 1 && (alone || name == "g") || alone && name == "g" && !isSum(inside)
}

func (c *cursor) variable(name string) *expr {
	if name == "π" || name == "e" || name == "i" {
		return build(opConstant, name)
	}
	if strings.ContainsFunc(name, isUpper) && c.second(looseNames) {
		letters := []rune(strings.ToLower(name))
		slices.Sort(letters)
		name = string(letters)
	}
	return build(opVariable, name)
}

// counting reads C_5^2 and A_5^2, and C(5, 2) where 5 and 2 cannot be a point's coordinates. It returns nil for anything else.
func (c *cursor) counting(letter string) *expr {
	name := "arrange"
	if letter == "C" {
		name = "choose"
	}
	a, b := c.peek(), c.r.at(c.i+1)
	if a.kind == sup {
		a, b = b, a
	}
	if a.kind == sub && b.kind == sup {
		n, k := c.inner(a.args[0]), c.inner(b.args[0])
		if n.op == opNumber && k.op == opNumber && n.q.Cmp(k.q) < 0 {
			return nil
		}
		c.i += 2
		return build(opCall, name, n, k)
	}
	if letter == "C" && a.is("(") && c.r.at(c.i+2).is(",") && c.r.at(c.i+4).is(")") && !c.second(bracketTail) {
		return build(opCall, name, c.arguments()...)
	}
	return nil
}

// figure reads the name after ∠ or △. ∠ABC is ∠CBA.
func (c *cursor) figure(sign string) *expr {
	var name strings.Builder
	for n := c.peek(); n.kind == word && all(n.text, isUpper) || name.Len() == 0 && (isWhole(n) || n.kind == word); n = c.peek() {
		name.WriteString(c.next().text + c.suffix())
	}
	letters := name.String()
	if letters == "" {
		c.stuck()
	}
	if sign == "∠" && len(letters) == 3 && all(letters, isUpper) && letters[0] > letters[2] {
		letters = string([]byte{letters[2], letters[1], letters[0]})
	}
	return c.variable(sign + letters)
}

func (c *cursor) accented(n node) *expr {
	under := trimmed(n.args[0])
	if len(under) == 0 || under[0].kind != word || isSum(under) {
		fail(`cannot read \%s here`, n.text)
	}
	name, mark := strings.ReplaceAll(unicodeRow(under), " ", ""), accents()[n.text]
	if mark == "‾" && len(name) == 2 && all(name, isUpper) {
		return c.variable(name)
	}
	return c.variable(mark + name + c.suffix())
}

// arguments reads the bracket at the cursor as a function's arguments.
func (c *cursor) arguments() []*expr {
	c.i++
	e := c.bracket()
	if e.op == opTuple || e.op == opSet && len(e.args) > 0 {
		return e.args
	}
	return []*expr{e}
}

var (
	trigonometric = wordSet(`sin cos tan cot sec csc`)
	unary         = wordSet(`arcsin arccos arctan arccot sinh cosh tanh coth ln exp abs floor ceil !`)
)

func (c *cursor) function(name string) *expr {
	var base, exponent *expr
	for range 2 {
		if c.peek().kind == sub && name == "log" {
			base = c.inner(c.next().args[0])
		} else if c.peek().kind == sup {
			exponent = c.inner(c.next().args[0])
		}
	}
	if name == "log" && base == nil && isWhole(c.peek()) && !c.peek().spaced && c.r.at(c.i+1).is("(") {
		base = decimal(c.next().text) // log2(8)
	}
	if exponent != nil && exponent.op == opNeg && exponent.args[0].op == opNumber && exponent.args[0].q.Cmp(one.exact) == 0 {
		name, exponent = "arc"+name, nil
	}
	bracketed := c.peek().among("([") || c.peek().is("{") && (name == "max" || name == "min")
	var args []*expr
	if bracketed {
		args = c.arguments()
	} else {
		args = []*expr{c.bareArgument(name)}
	}
	e := c.apply(name, base, args)
	if exponent != nil {
		return build(opPow, "", e, exponent)
	}
	if bracketed && c.peek().kind == sup && len(args) == 1 && name != "sqrt" && c.second(tightSlash) { // ln(x)^2
		return c.apply(name, base, []*expr{c.raise(args[0])})
	}
	return e
}

// bareArgument reads an argument without brackets: the 2x of sin 2x, up to the next function.
func (c *cursor) bareArgument(name string) *expr {
	if name == "sqrt" || name == "cbrt" {
		front, e := c.primary()
		if front != nil {
			fail("a root's reach is unclear")
		}
		return e
	}
	e := c.signed(c.factor)
	for c.startsFactor() && c.peek().kind != function && (!c.peek().among(openers) && !e.has(hasDegrees) || c.second(tightSlash)) {
		e = c.juxtapose(e)
	}
	if c.peek().is("/") && c.r.at(c.i+1).kind != function && c.second(tightSlash) != e.has(hasPi) {
		c.i++
		e = ratio(e, c.factor())
	}
	return e
}

func (c *cursor) apply(name string, base *expr, args []*expr) *expr {
	switch {
	case name == "choose" && len(args) == 2, (name == "max" || name == "min" || name == "gcd" || name == "lcm") && len(args) > 1:
		return build(opCall, name, args...)
	case len(args) != 1:
	case name == "sqrt":
		return nthRoot(args[0], integer(2))
	case name == "cbrt":
		return nthRoot(args[0], integer(3))
	case name == "log" && base == nil && c.second(naturalLog):
		return build(opCall, "ln", args[0])
	case name == "log" || name == "lg":
		if base == nil {
			base = integer(10)
		}
		return ratio(build(opCall, "ln", args[0]), build(opCall, "ln", base))
	case trigonometric()[name] && args[0].op == opNumber && bits(args[0].q) > 3 && c.second(bareDegrees):
		return build(opCall, name, build(opDegrees, "", args[0]))
	case trigonometric()[name] || unary()[name]:
		return build(opCall, name, args[0])
	}
	fail("cannot work out %s", clip(name))
	return nil
}
