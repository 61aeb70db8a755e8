package answer

import (
	"slices"
	"strings"
	"unicode/utf8"
)

// unicodeRow sets a formula on one line. Brackets stand in wherever TeX would group by position.
func unicodeRow(r row) string { return strings.TrimSpace(setRow(r, false)) }

// inline dissolves the groups and styles that do not act as one operand.
func inline(r row) row {
	out := make(row, 0, len(r))
	for i, n := range r {
		if n.kind != group && (n.kind != styled || n.text == "text") {
			out = append(out, n)
			continue
		}
		inner := inline(n.args[0])
		switch {
		case n.kind == group && len(inner) > 2 && slices.ContainsFunc(inner, func(n node) bool { return n.is(",") }) && !slices.ContainsFunc(inner, func(n node) bool { return n.among(openers) }):
			inner = slices.Concat(row{atom("{")}, inner, row{atom("}")})
		case (r.at(i+1).kind == sup || r.at(i+1).is("/") || r.at(i-1).is("/")) && isSum(inner):
			inner = slices.Concat(row{atom("(")}, inner, row{atom(")")})
		}
		for j := range inner {
			inner[j].upright = inner[j].upright || n.text == "rm"
		}
		if len(inner) > 0 {
			inner[0].spaced = n.spaced
		}
		out = append(out, inner...)
	}
	return out
}

// setRow renders a row; in text, blanks are kept as typed.
func setRow(r row, text bool) string {
	r = inline(r)
	var out []byte
	for i, n := range r {
		blank := n.kind == space || text && n.spaced || !text && i > 0 && gapBefore(r, i)
		piece := setNode(r, i)
		if blank || strings.HasPrefix(piece, " ") {
			out = append(out[:len(out)-trailingBlank(out)], ' ')
		}
		out = append(out, strings.TrimPrefix(piece, " ")...)
	}
	return string(out)
}

func trailingBlank(b []byte) int {
	if len(b) > 0 && b[len(b)-1] == ' ' {
		return 1
	}
	return 0
}

func gapBefore(r row, i int) bool {
	before, n := r[i-1], r[i]
	long := func(n node) bool {
		return n.kind == han || n.kind == styled || n.kind == word && (n.upright || len(n.text) > 1 && isLatin(rune(n.text[0])) && !all(n.text, isUpper))
	}
	switch {
	case n.kind == sup || n.kind == sub || before.among(openers) || n.among(closers+",;."):
		return false
	case isInfix(r, i) || isInfix(r, i-1) || before.among(";∴∵"):
		return true
	case before.is(","):
		return n.spaced || n.kind != number || span(n.text, isDigit) != 3
	case before.is(":") || before.is("."):
		return n.spaced && !before.spaced
	case n.kind == function:
		return endsOperand(before)
	case followsFunction(r, i):
		return !n.is("(") && n.kind != fraction
	case before.kind == number && n.kind == number:
		return true
	}
	return n.spaced && (long(n) && endsOperand(before) || long(before) && startsOperand(n))
}

func followsFunction(r row, i int) bool {
	for i--; r.at(i).kind == sup || r.at(i).kind == sub; i-- {
	}
	return r.at(i).kind == function || r.at(i).among("∑∏∫")
}

// isInfix tells a relation or an operator between operands from a sign.
func isInfix(r row, i int) bool {
	before := r.at(i - 1)
	if before.kind == space {
		before = r.at(i - 2)
	}
	return r[i].among(relationSigns) || r[i].among(binarySigns) && (endsOperand(before) && before.kind != function || before.is("|"))
}

func endsOperand(n node) bool {
	return n.kind != end && n.kind != space && (n.kind != symbol || n.among(closers+`°%!'"∞∅…⋯□`))
}

func startsOperand(n node) bool {
	return n.kind != end && n.kind != space && n.kind != sup && n.kind != sub && (n.kind != symbol || n.among(openers+"∠△∞"))
}

func setNode(r row, i int) string {
	n, next := r[i], r.at(i+1)
	switch n.kind {
	case space:
		return ""
	case styled:
		return setRow(n.args[0], true)
	case fraction:
		return setFraction(r, i)
	case binomial:
		return "C(" + unicodeRow(n.args[0]) + ", " + unicodeRow(n.args[1]) + ")"
	case root:
		return setRoot(n, r.at(i-1), next)
	case sup, sub:
		return setScript(n, next)
	case accent:
		return setAccent(n)
	case table:
		return setTable(n, r.at(i-1).among(openers+"|"))
	case function:
		return strings.Replace(n.text, "bmod", "mod", 1)
	}
	switch n.text {
	case "-":
		return "−"
	case "'":
		if r.at(i-1).kind != word || len(r[i-1].text) == 1 || all(r[i-1].text, isUpper) {
			return "′"
		}
	}
	return n.text
}

func setFraction(r row, i int) string {
	before, top, bottom, next := r.at(i-1), trimmed(r[i].args[0]), trimmed(r[i].args[1]), r.at(i+1)
	if next.kind == space && !r.at(i+2).upright && r.at(i+2).kind != styled {
		next = r.at(i + 2)
	}
	if before.kind == space {
		before = r.at(i - 2)
	}
	compound := isSum(top) || slices.ContainsFunc(top, func(n node) bool { return n.kind == fraction || n.kind == function || n.is("/") })
	s := bracketIf(compound, unicodeRow(top)) + "/" + bracketIf(!isAtom(bottom), unicodeRow(bottom))
	tightAfter := startsOperand(next) && next.kind != styled && next.kind != han && !next.upright || next.kind == sup || next.among("/!°%")
	if isWhole(before) && isProper(r[i]) && next.kind != sup {
		if tightAfter {
			return " " + s + " "
		}
		return " " + s
	}
	if before.kind == number {
		return "·" + bracketIf(true, s)
	}
	return bracketIf(tightAfter || endsOperand(before) && before.kind != styled && before.kind != han || before.among("/÷"), s)
}

func isWhole(n node) bool { return n.kind == number && all(n.text, isDigit) }

// isProper reports whether n is a fraction of whole numbers below one, as in a mixed number.
func isProper(n node) bool {
	if n.kind != fraction {
		return false
	}
	top, bottom := trimmed(n.args[0]), trimmed(n.args[1])
	return len(top) == 1 && len(bottom) == 1 && isWhole(top[0]) && isWhole(bottom[0]) && digitsLess(top[0].text, bottom[0].text)
}

func digitsLess(a, b string) bool { return len(a) < len(b) || len(a) == len(b) && a < b }

func trimmed(r row) row {
	return slices.DeleteFunc(inline(r), func(n node) bool { return n.kind == space })
}

// isSum reports whether an operator that binds more loosely than a product stands outside all brackets.
func isSum(r row) bool {
	open := 0
	for i, n := range r {
		switch {
		case n.among(openers):
			open++
		case n.among(closers):
			open--
		case open == 0 && (i > 0 && n.among(binarySigns) || n.among(relationSigns+",:")):
			return true
		}
	}
	return false
}

// isAtom reports whether r reads as one operand without brackets.
func isAtom(r row) bool {
	for len(r) > 1 && (r[len(r)-1].kind == sub || r[len(r)-1].kind == sup) {
		r = r[:len(r)-1]
	}
	if len(r) != 1 {
		return r.at(0).is("(") && matching(r, 0) == len(r)-1
	}
	n := r[0]
	return n.kind == number || n.kind == root && len(n.args[1]) == 0 || n.kind == symbol || n.kind == binomial ||
		n.kind == word && (utf8.RuneCountInString(n.text) == 1 || all(n.text, isUpper))
}

// matching finds the bracket that closes the one at i, of whatever shape, or -1.
func matching(r row, i int) int {
	for open := 0; i < len(r); i++ {
		if r[i].among(openers) {
			open++
		} else if r[i].among(closers) {
			if open--; open == 0 {
				return i
			}
		}
	}
	return -1
}

func bracketIf(needed bool, s string) string {
	if needed {
		return "(" + s + ")"
	}
	return s
}

func setRoot(n, before, next node) string {
	sign := "√"
	switch index := unicodeRow(n.args[1]); index {
	case "", "2":
	case "3":
		sign = "∛"
	case "4":
		sign = "∜"
	default:
		if small, ok := shrink(index, sup); ok {
			return bracketIf(endsOperand(before) || next.kind == sup, small+"√("+unicodeRow(n.args[0])+")")
		}
		return "((" + unicodeRow(n.args[0]) + ")^(1/(" + index + ")))"
	}
	radicand := trimmed(n.args[0])
	simple := len(radicand) == 1 && isAtom(radicand) && (radicand[0].kind == number || utf8.RuneCountInString(radicand[0].text) == 1)
	s := sign + bracketIf(!simple, unicodeRow(radicand))
	if simple && (next.kind == number || next.kind == word && !next.upright && !next.spaced || next.kind == word && utf8.RuneCountInString(next.text) == 1 && !next.upright) {
		return s + "·"
	}
	return bracketIf(next.kind == sup || next.is("!"), s)
}

// shrink writes s in raised or lowered characters, if all of them exist.
func shrink(s string, k kind) (string, bool) {
	small, ok := scripts()[k-sup].small, true
	s = strings.Map(func(r rune) rune {
		switch r {
		case ' ':
			return -1
		case '−':
			r = '-'
		}
		ok = ok && small[r] != 0
		return small[r]
	}, s)
	return s, ok
}

func setScript(n, next node) string {
	s := unicodeRow(n.args[0])
	if small, ok := shrink(s, n.kind); ok && next.kind != n.kind {
		return small
	}
	sign := "^"
	if n.kind == sub {
		sign = "_"
	}
	return sign + bracketIf(utf8.RuneCountInString(s) > 1 || startsOperand(next) || next.kind == sup && n.kind == sup, s)
}

func setAccent(n node) string {
	s := unicodeRow(n.args[0])
	mark, single := accents()[n.text], utf8.RuneCountInString(s) == 1
	combining := map[string]string{"‾": "\u0305", "_": "\u0332", "^": "\u0302", "~": "\u0303", "˙": "\u0307", "¨": "\u0308", "→": "\u20d7"}[mark]
	switch {
	case mark == "_" && s == "":
		return "____"
	case mark == "⌢":
		return "⌒" + bracketIf(isSum(n.args[0]), s)
	case single && combining != "":
		return s + combining
	case mark == "‾" || mark == "_":
		return strings.Join(strings.Split(s, ""), combining) + combining
	}
	name := map[string]string{"→": "vec", "←": "vec←", "↔": "line"}[mark]
	if name == "" {
		name = n.text
	}
	return name + "(" + s + ")"
}

// setTable writes rows between semicolons: [1, 2; 3, 4].
func setTable(n node, fenced bool) string {
	left, right, _ := strings.Cut(tableFences()[n.text], "/")
	between := " "
	if isMatrix(n) || n.text == "tabular" {
		between = ", "
	}
	lines := make([]string, len(n.cells))
	for i, line := range n.cells {
		cells := make([]string, len(line))
		for j, cell := range line {
			cells[j] = strings.TrimRight(unicodeRow(cell), ",;")
		}
		if left == "{" {
			between = ", "
		}
		lines[i] = strings.TrimSpace(strings.Join(cells, between))
	}
	switch {
	case left == "{":
		right = "}"
	case left == "" && !fenced && isMatrix(n):
		left, right = "[", "]"
	}
	return left + strings.Join(lines, "; ") + right
}

// isMatrix tells a grid of values from lines of equations.
func isMatrix(n node) bool {
	for _, line := range n.cells {
		for _, cell := range line {
			if slices.ContainsFunc(cell, func(n node) bool { return n.among(relationSigns) }) {
				return false
			}
		}
	}
	return strings.HasSuffix(n.text, "matrix") || n.text == "array"
}
