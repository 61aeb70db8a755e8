package answer

import (
	"html"
	"strings"
	"unicode/utf8"
)

// mathML renders a formula in MathML Core, which browsers set without scripts.
func mathML(r row, block bool) string {
	if block {
		return `<math display="block">` + markupRow(r) + "</math>"
	}
	return "<math>" + markupRow(r) + "</math>"
}

func element(name, content string) string { return "<" + name + ">" + content + "</" + name + ">" }

const thinSpace = `<mspace width="0.2em"></mspace>`

// markupRow gives one element. Each bracket pair gets its own row, so that it grows with its content alone.
func markupRow(r row) string { return markupNodes(inline(r), 0) }

func markupNodes(r row, depth int) string {
	var out strings.Builder
	for i := 0; i < len(r); i++ {
		n, base := r[i], "<mrow></mrow>"
		if i > 0 && n.kind != symbol && !r[i-1].among(binarySigns+relationSigns+",;") && gapBefore(r, i) {
			out.WriteString(thinSpace)
		}
		switch last := closerOf(r, i, depth); {
		case last > 0:
			base = element("mrow", fence(n.text)+markupNodes(r[i+1:last], depth+1)+fence(r[last].text))
			i = last
		case n.is("{") && r.at(i+1).kind == table:
			base = fence("{")
		case n.among("+-±∓") && !isInfix(r, i):
			base = `<mo form="prefix">` + setNode(r, i) + "</mo>"
		case n.kind == sup || n.kind == sub:
			i--
		default:
			base = markupNode(n)
		}
		names := [...]string{"msub", "msup", "msubsup"}
		if n.among("∑∏") || n.kind == function && n.text == "lim" {
			names = [...]string{"munder", "mover", "munderover"}
		}
		for ; r.at(i+1).kind == sup || r.at(i+1).kind == sub; i++ {
			script, other := r[i+1], r.at(i+2)
			switch {
			case script.kind == sub && other.kind == sup:
				base = element(names[2], base+markupRow(script.args[0])+markupRow(other.args[0]))
				i++
			case script.kind == sup && other.kind == sub:
				base = element(names[2], base+markupRow(other.args[0])+markupRow(script.args[0]))
				i++
			case script.kind == sub:
				base = element(names[0], base+markupRow(script.args[0]))
			default:
				base = element(names[1], base+markupRow(script.args[0]))
			}
		}
		out.WriteString(base)
	}
	return element("mrow", out.String())
}

func closerOf(r row, i, depth int) int {
	if !r[i].among(openers) || depth > maxDepth {
		return -1
	}
	return matching(r, i)
}

func fence(bracket string) string {
	if bracket == "" {
		return ""
	}
	return element("mo", bracket)
}

func markupNode(n node) string {
	text := html.EscapeString(setPlain(n))
	switch n.kind {
	case number:
		return element("mn", text)
	case word:
		if n.upright || utf8.RuneCountInString(n.text) > 3 && !all(n.text, isUpper) {
			return `<mi mathvariant="normal">` + text + "</mi>"
		}
		return element("mrow", "<mi>"+strings.Join(strings.Split(n.text, ""), "</mi><mi>")+"</mi>")
	case function:
		return element("mi", text)
	case han:
		return element("mtext", text)
	case styled:
		return element("mtext", strings.ReplaceAll(html.EscapeString(setRow(n.args[0], true)), " ", "\u00a0"))
	case space:
		return thinSpace
	case fraction:
		return element("mfrac", markupRow(n.args[0])+markupRow(n.args[1]))
	case binomial:
		return element("mrow", fence("(")+`<mfrac linethickness="0">`+markupRow(n.args[0])+markupRow(n.args[1])+"</mfrac>"+fence(")"))
	case root:
		if len(n.args[1]) == 0 {
			return element("msqrt", markupRow(n.args[0]))
		}
		return element("mroot", markupRow(n.args[0])+markupRow(n.args[1]))
	case accent:
		return markupAccent(n)
	case table:
		return markupTable(n)
	}
	if n.among(relationSigns + binarySigns + ",;:·∑∏∫") {
		return element("mo", text)
	}
	return `<mo stretchy="false" lspace="0" rspace="0">` + text + "</mo>"
}

func setPlain(n node) string {
	if n.kind > symbol {
		return ""
	}
	return setNode(row{n}, 0)
}

func markupAccent(n node) string {
	base := markupRow(n.args[0])
	// Browsers stretch a bar only with a math font; a border needs none.
	switch mark := accents()[n.text]; mark {
	case "‾":
		return `<mrow style="border-top:1px solid;padding-top:0.1em">` + base + "</mrow>"
	case "_":
		return `<mrow style="border-bottom:1px solid;min-width:2em">` + base + "</mrow>"
	default:
		return `<mover accent="true">` + base + element("mo", mark) + "</mover>"
	}
}

func markupTable(n node) string {
	open := "<mtd>"
	if !isMatrix(n) {
		open = `<mtd style="text-align:left">`
	}
	var lines strings.Builder
	for _, line := range n.cells {
		lines.WriteString("<mtr>")
		for _, cell := range line {
			lines.WriteString(open + markupRow(cell) + "</mtd>")
		}
		lines.WriteString("</mtr>")
	}
	left, right, _ := strings.Cut(tableFences()[n.text], "/")
	return element("mrow", fence(left)+element("mtable", lines.String())+fence(right))
}
