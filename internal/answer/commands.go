package answer

import (
	"strings"
	"unicode/utf8"
)

// command reads a LaTeX command with its arguments.
func (p *parser) command() node {
	p.takeN(1)
	length := span(p.rest, isLatin)
	if length == 0 {
		return p.escape()
	}
	name := p.takeN(length)
	if text, ok := symbols()[name]; ok {
		return atom(text)
	}
	if style, ok := styles()[name]; ok {
		return node{kind: styled, text: style, args: []row{p.argument()}}
	}
	if _, ok := accents()[name]; ok {
		return node{kind: accent, text: name, args: []row{p.argument()}}
	}
	if functionNames()[name] {
		return node{kind: function, text: name}
	}
	return p.structure(name)
}

func (p *parser) escape() node {
	c, size := utf8.DecodeRuneInString(p.rest)
	text := p.takeN(size)
	switch c {
	case '(', ')', '[', ']', '!':
		return node{}
	case ',', ';', ':', '>', ' ', '\n':
		return node{kind: space}
	case '\\':
		return node{kind: symbol, text: ";"}
	case '|':
		return node{kind: symbol, text: "‖"}
	case '{', '}', '%', '$', '#', '&', '_':
		return node{kind: symbol, text: text}
	}
	fail("a backslash starts no command")
	return node{}
}

func (p *parser) structure(name string) node {
	switch name {
	case "frac", "dfrac", "tfrac", "cfrac", "nicefrac", "sfrac":
		return node{kind: fraction, args: []row{p.argument(), p.argument()}}
	case "binom", "dbinom", "tbinom":
		return node{kind: binomial, args: []row{p.argument(), p.argument()}}
	case "over":
		return node{kind: fraction}
	case "choose":
		return node{kind: binomial}
	case "sqrt":
		var index row
		if p.skipSpace(); p.take("[") {
			index = p.row("]")
		}
		return node{kind: root, args: []row{p.operand(false), index}}
	case "operatorname":
		return node{kind: function, text: strings.Join(strings.Fields(p.rawArgument()), "")}
	case "mathbb", "Bbb":
		arg := p.argument()
		if letter, ok := doubleStruck()[arg.at(0).text]; ok && len(arg) == 1 {
			return atom(letter)
		}
		return node{kind: styled, text: "bf", args: []row{arg}}
	case "pmod":
		inner := append(row{atom("("), {kind: function, text: "mod"}}, p.argument()...)
		return node{kind: group, args: []row{append(row{{kind: space}}, append(inner, atom(")"))...)}}
	case "not":
		negated, ok := negations()[p.argument().at(0).text]
		if !ok {
			fail(`\not is before no relation`)
		}
		return atom(negated)
	case "overset", "stackrel":
		over, base := p.argument(), p.argument()
		if over.at(0).is("⌢") {
			return node{kind: accent, text: "overarc", args: []row{base}}
		}
		return node{kind: group, args: []row{{{kind: group, args: []row{base}}, {kind: sup, args: []row{over}}}}}
	case "begin":
		return p.environment()
	case "left", "right", "middle", "big", "Big", "bigg", "Bigg", "bigl", "bigr", "Bigl", "Bigr", "biggl", "biggr", "Biggl", "Biggr":
		p.skipSpace()
		p.take(".")
	case "quad", "qquad", "enspace", "thinspace", "space":
		return node{kind: space}
	case "hspace", "vspace", "phantom":
		p.rawArgument()
		return node{kind: space}
	case "color", "textcolor", "label", "tag", "cline":
		p.rawArgument()
	case "displaystyle", "textstyle", "scriptstyle", "limits", "nolimits", "rm", "bf", "it", "hline", "nonumber", "small", "large", "Large":
	default:
		fail(`\%s is not a known command`, clip(name))
	}
	return node{}
}

func (p *parser) rawArgument() string {
	p.skipSpace()
	length := closingBrace(p.rest)
	if length < 0 {
		fail("an argument is missing")
	}
	return p.takeN(length + 1)[1:length]
}

// closingBrace finds the brace that closes the one that s starts with, or -1.
func closingBrace(s string) int {
	if !strings.HasPrefix(s, "{") {
		return -1
	}
	for i, open := 0, 0; i < len(s); i++ {
		switch s[i] {
		case '\\':
			i++
		case '{':
			open++
		case '}':
			if open--; open == 0 {
				return i
			}
		}
	}
	return -1
}

func (p *parser) environment() node {
	n := node{kind: table, text: strings.TrimSuffix(p.rawArgument(), "*")}
	if _, ok := tableFences()[n.text]; !ok {
		fail("%s is not a known environment", clip(n.text))
	}
	if n.text == "array" || n.text == "tabular" {
		p.rawArgument()
	}
	var line []row
	for {
		line = append(line, p.row(cellEnd))
		if p.take("&") {
			continue
		}
		if len(line) > 1 || len(line[0]) > 0 {
			n.cells = append(n.cells, line)
		}
		line = nil
		if p.take(`\end`) {
			p.rawArgument()
			return n
		}
		p.take(`\\`)
		if gap, after, ok := strings.Cut(p.rest[:min(len(p.rest), 10)], "]"); ok && strings.HasPrefix(gap, "[") && isLatin(rune(gap[len(gap)-1])) && !strings.Contains(gap, ",") {
			p.takeN(min(len(p.rest), 10) - len(after)) // \\[2pt]
		}
	}
}

// clip shortens foreign text for a message.
func clip(s string) string {
	if len(s) <= 30 {
		return s
	}
	return strings.ToValidUTF8(s[:30], "") + "…"
}
