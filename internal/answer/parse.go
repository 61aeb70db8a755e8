package answer

import (
	"errors"
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"
)

const (
	maxFormula = 20_000 // bytes in one formula or short answer
	maxNodes   = 3000   // numbers, words and signs in one
	maxDepth   = 60     // levels of braces or brackets
)

// errTooLarge marks input past a limit of size, nesting or arithmetic.
var errTooLarge = errors.New("too large to work out")

type kind uint8

const (
	end      kind = iota // past the last node of a row
	number               // digits, with at most one point
	word                 // a run of Latin letters, or one other letter
	han                  // a run of Chinese characters
	function             // \sin, \operatorname{lcm}
	symbol
	space // a gap that the writer asked for
	group
	styled // text is the style: "text", "rm", "bf" or "box"
	fraction
	binomial
	root // args are the radicand and the index, which may be empty
	sup
	sub
	accent // text is the command's name
	table  // text is the environment's name
)

// A node is one piece of notation as written. Scripts follow their base and brackets are plain
// symbols, so anything that TeX can set has a tree, whether or not it has a value.
type node struct {
	kind    kind
	spaced  bool // white space came before it
	upright bool // it stood in \text or \mathrm
	text    string
	args    []row
	cells   [][]row
}

type row []node

func (n node) is(sym string) bool { return n.kind == symbol && n.text == sym }

func (r row) at(i int) node {
	if i < 0 || i >= len(r) {
		return node{}
	}
	return r[i]
}

// A failure carries an error up through a recursive descent; catch turns it back into one.
type failure struct{ error }

func fail(format string, args ...any) { panic(failure{fmt.Errorf(format, args...)}) }

func catch(err *error) {
	switch r := recover().(type) {
	case nil:
	case failure:
		*err = r.error
	default:
		panic(r)
	}
}

type parser struct {
	rest  string
	depth int
	nodes int
}

// parse reads a formula in LaTeX, plain text or Unicode. Math delimiters inside it are skipped.
func parse(source string) (r row, err error) {
	if len(source) > maxFormula {
		return nil, errTooLarge
	}
	defer catch(&err)
	p := parser{rest: strings.Map(halfWidth, source)}
	r = p.row("")
	return r, nil
}

// halfWidth turns full-width forms and look-alike signs into the usual ones.
func halfWidth(r rune) rune {
	if r < utf8.RuneSelf {
		return r
	}
	if r >= '！' && r <= '～' {
		return r - '！' + '!'
	}
	if usual, ok := lookAlikes()[r]; ok {
		return usual
	}
	return r
}

func (p *parser) take(prefix string) (found bool) {
	p.rest, found = strings.CutPrefix(p.rest, prefix)
	return found
}

func (p *parser) takeN(n int) (taken string) {
	taken, p.rest = p.rest[:n], p.rest[n:]
	return taken
}

func (p *parser) skipSpace() bool {
	before := len(p.rest)
	p.rest = strings.TrimLeftFunc(p.rest, unicode.IsSpace)
	return len(p.rest) < before
}

const cellEnd = "cell"

func (p *parser) enter() {
	p.nodes++
	if p.depth++; p.depth > maxDepth || p.nodes > maxNodes {
		panic(failure{errTooLarge})
	}
}

// row reads up to and including closer: "}", "]", "" for the end, or cellEnd, which it leaves unread.
func (p *parser) row(closer string) row {
	r := make(row, 0, min(len(p.rest)/2+1, 4))
	for spaced := false; ; {
		spaced = p.skipSpace() || spaced
		switch {
		case p.rest == "" && closer == "":
			return r
		case p.rest == "":
			fail("a brace or environment is not closed")
		case closer == cellEnd && (p.rest[0] == '&' || strings.HasPrefix(p.rest, `\\`) || strings.HasPrefix(p.rest, `\end`)):
			return r
		case len(closer) == 1 && p.take(closer):
			if spaced {
				r = append(r, node{kind: space})
			}
			return r
		}
		n := p.node()
		switch {
		case n.kind == end:
			continue
		case (n.kind == fraction || n.kind == binomial) && n.args == nil: // \over, \choose
			p.enter()
			n.args = []row{r, p.row(closer)}
			p.depth--
			return row{n}
		}
		n.spaced, spaced = spaced, false
		r = append(r, n)
	}
}

// node reads one node; its kind is end for markup that shows nothing.
func (p *parser) node() node {
	p.enter()
	defer func() { p.depth-- }()
	c, size := utf8.DecodeRuneInString(p.rest)
	switch {
	case isDigit(c) || c == '.' && len(p.rest) > 1 && isDigit(rune(p.rest[1])):
		return p.number()
	case isLatin(c):
		return node{kind: word, text: p.takeN(span(p.rest, isLatin))}
	case isHan(c):
		return node{kind: han, text: p.takeN(span(p.rest, isHan))}
	case c == '\\':
		return p.command()
	case c == '}':
		fail("a brace closes nothing")
	case p.take("{"):
		return node{kind: group, args: []row{p.row("}")}}
	case p.take("^"), p.take("**"):
		return p.superscript()
	case strings.HasPrefix(p.rest, "__"):
		return node{kind: symbol, text: p.takeN(span(p.rest, func(r rune) bool { return r == '_' }))}
	case p.take("_"):
		return node{kind: sub, args: []row{p.operand(false)}}
	case p.take("$"), p.take("&"):
		return node{}
	case p.take("~"):
		return node{kind: space}
	case c >= utf8.RuneSelf:
		if n, ok := p.unicodeNode(c, size); ok {
			return n
		}
	}
	for _, pair := range digraphs {
		if p.take(pair[0]) {
			return node{kind: symbol, text: pair[1]}
		}
	}
	return atom(p.takeN(size))
}

// atom is the node for a letter or sign.
func atom(text string) node {
	if c, _ := utf8.DecodeRuneInString(text); unicode.IsLetter(c) {
		return node{kind: word, text: text}
	}
	return node{kind: symbol, text: text}
}

func (p *parser) unicodeNode(c rune, size int) (node, bool) {
	if index, ok := map[rune]string{'√': "", '∛': "3", '∜': "4"}[c]; ok {
		p.takeN(size)
		n := node{kind: root, args: []row{p.operand(true), nil}}
		if index != "" {
			n.args[1] = row{{kind: number, text: index}}
		}
		return n, true
	}
	if top, bottom, ok := strings.Cut(vulgarFractions()[c], "/"); ok {
		p.takeN(size)
		return node{kind: fraction, args: []row{{{kind: number, text: top}}, {{kind: number, text: bottom}}}}, true
	}
	for _, script := range scripts() {
		if script.plain[c] != 0 {
			raised := p.takeN(span(p.rest, func(r rune) bool { return script.plain[r] != 0 }))
			inner := parser{rest: strings.Map(func(r rune) rune { return script.plain[r] }, raised), depth: p.depth}
			return node{kind: script.kind, args: []row{inner.row("")}}, true
		}
	}
	if unicode.Is(unicode.Cf, c) {
		p.takeN(size)
		return node{}, true
	}
	return node{}, false
}

// number reads digits, joining groups that TeX marks as one number: 10{,}000, 3,\!250 and 1\,000.
func (p *parser) number() node {
	var digits strings.Builder
	digits.WriteString(p.takeN(span(p.rest, isDigit)))
	for joined := digits.Len() <= 3; joined; {
		joined = false
		for _, separator := range [...]string{"{,}", `,\!`, `\,`, "\u2009", "\u202f"} {
			after, ok := strings.CutPrefix(p.rest, separator)
			if after = strings.TrimLeft(after, " "); ok && span(after, isDigit) == 3 {
				digits.WriteString(after[:3])
				p.rest, joined = after[3:], true
			}
		}
	}
	if after, ok := strings.CutPrefix(p.rest, "."); ok && (span(after, isDigit) > 0 || startsRepetend(after)) {
		p.rest = after
		digits.WriteString("." + p.takeN(span(after, isDigit)))
	}
	return node{kind: number, text: digits.String()}
}

func startsRepetend(s string) bool {
	if inner, ok := strings.CutPrefix(s, "("); ok {
		n := span(inner, isDigit)
		return n > 0 && strings.HasPrefix(inner[n:], ")")
	}
	return strings.HasPrefix(s, `\overline`) || strings.HasPrefix(s, `\bar`) || strings.HasPrefix(s, `\dot`)
}

func (p *parser) superscript() node {
	arg := p.operand(true)
	only := arg.at(0)
	for (only.kind == styled || only.kind == group) && len(only.args[0]) == 1 {
		only = only.args[0][0]
	}
	switch {
	case len(arg) == 1 && (only.is("∘") || only.is("°") || only.kind == word && only.text == "o"):
		return node{kind: symbol, text: "°"}
	case len(arg) == 1 && only.is("'"):
		return only
	case len(arg) == 2 && only.is("'") && arg[1].is("'"):
		return node{kind: symbol, text: `"`}
	}
	return node{kind: sup, args: []row{arg}}
}

// operand reads what follows ^, _ or a radical as people mean it: 2^10, 10^-3 and √(x+1) take it all.
func (p *parser) operand(signed bool) row {
	p.skipSpace()
	switch {
	case p.rest != "" && isDigit(rune(p.rest[0])):
		return row{p.number()}
	case strings.HasPrefix(p.rest, "("), strings.HasPrefix(p.rest, `\left(`):
		return p.parenthesized()
	case signed && len(p.rest) > 1 && p.rest[0] == '-' && (isDigit(rune(p.rest[1])) || isLatin(rune(p.rest[1]))):
		return append(row{atom(p.takeN(1))}, p.operand(false)...)
	}
	return p.argument()
}

// parenthesized reads a bracket and returns what it holds.
func (p *parser) parenthesized() row {
	var r row
	for open := 0; ; {
		spaced := p.skipSpace()
		if p.rest == "" {
			fail("a bracket is not closed")
		}
		n := p.node()
		n.spaced = spaced
		if n.is("(") {
			open++
		} else if n.is(")") {
			if open--; open == 0 {
				return r[1:]
			}
		}
		if n.kind != end {
			r = append(r, p.whole(n))
		}
	}
}

// argument reads a command's argument as TeX does: a braced group or one token.
func (p *parser) argument() row {
	p.skipSpace()
	switch {
	case p.rest == "":
		fail("an argument is missing")
	case p.take("{"):
		return p.row("}")
	case isDigit(rune(p.rest[0])):
		return row{{kind: number, text: p.takeN(1)}}
	case isLatin(rune(p.rest[0])):
		return row{atom(p.takeN(1))}
	}
	return row{p.whole(p.node())}
}

// whole refuses a node that cannot stand alone.
func (p *parser) whole(n node) node {
	if n.kind == end || (n.kind == fraction || n.kind == binomial) && n.args == nil {
		fail("an argument is missing")
	}
	return n
}

// span is the length in bytes of the longest prefix whose characters all pass the test.
func span(s string, test func(rune) bool) int {
	for i, r := range s {
		if !test(r) {
			return i
		}
	}
	return len(s)
}

func isDigit(r rune) bool { return r >= '0' && r <= '9' }
func isLatin(r rune) bool { return r|0x20 >= 'a' && r|0x20 <= 'z' }
func isUpper(r rune) bool { return r >= 'A' && r <= 'Z' }
func isHan(r rune) bool   { return r >= 0x3400 && r <= 0x9fff }

func all(s string, test func(rune) bool) bool { return s != "" && span(s, test) == len(s) }
