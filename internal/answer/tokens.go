package answer

import (
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"
)

// spelledSigns are words that stand for a sign or a letter.
var spelledSigns = lookup(`or,或,或者:∨ and,和,且,与,及,并且:∧ degree,degrees,deg,度:° percent,pct:% pi:π infinity,infty,inf,oo,无穷大:∞
	alpha:α beta:β gamma:γ theta:θ lambda:λ phi:φ omega:ω plus:+ minus,negative,负:- 比:: 等于:= 大于:> 小于:< 不等于:≠
	approximately,approx,about,约,大约,约为:≈`)

var spelledFunctions = lookup(`sqrt,根号:sqrt cbrt:cbrt abs:abs floor:floor ceil,ceiling:ceil asin:arcsin acos:arccos
	atan,arctg:arctan tg:tan ctg:cot cosec:csc binom,binomial,comb:choose factorial:!`)

var numberWords = lookup(`zero,零:0 one,一:1 two,二,两:2 three,三:3 four,四:4 five,五:5 six,六:6 seven,七:7 eight,八:8 nine,九:9
	ten,十:10 eleven:11 twelve:12 thirteen:13 fourteen:14 fifteen:15 sixteen:16 seventeen:17 eighteen:18 nineteen:19 twenty:20
	thirty:30 forty:40 fifty:50 sixty:60 seventy:70 eighty:80 ninety:90`)

var scales = lookup(`%:1/100 ‰:1/1000 dozen:12 hundred:100 thousand:1000 million:1000000 billion:1000000000
	trillion:1000000000000 万:10000 亿:100000000`)

// tokens prepares a row for reading: styles and blanks go, and words become the signs they stand for.
func tokens(r row) row {
	if len(r) == 1 && r[0].kind == number {
		return r
	}
	flat := flatten(make(row, 0, len(r)), r, false)
	out := make(row, 0, len(flat))
	for i := 0; i < len(flat); i++ {
		n := flat[i]
		switch {
		case n.kind == han:
			out = append(out, splitHan(n)...)
		case n.kind == word && n.text == "for":
			if length := quantifierLength(flat[i:]); length > 0 {
				i += length - 1
			} else {
				out = append(out, n)
			}
		case n.kind == word && strings.EqualFold(n.text, "U") && flat.at(i-1).among(closers) && flat.at(i+1).among(openers):
			out = append(out, atom("∪"))
		case n.kind == word && n.text == "x" && n.spaced && flat.at(i-1).kind == number && flat.at(i+1).kind == number && flat[i+1].spaced:
			out = append(out, atom("×"))
		case n.kind == word && len(n.text) > 1 && isLatin(rune(n.text[0])):
			out = appendWord(out, n)
		case n.kind == function && n.text == "deg":
			out = append(out, atom("°"))
		case n.is("∘") && flat.at(i-1).kind == number && flat.at(i+1).kind != number:
			out = append(out, atom("°"))
		default:
			out = append(out, n)
		}
	}
	return out
}

func flatten(out, r row, upright bool) row {
	spaced := false
	for _, n := range inline(r) {
		n.spaced, n.upright = n.spaced || spaced, n.upright || upright
		switch spaced = n.kind == space; n.kind {
		case space:
		case styled:
			first := len(out)
			if out = flatten(out, n.args[0], true); len(out) > first {
				out[first].spaced = out[first].spaced || n.spaced
			}
			spaced = n.args[0].at(len(n.args[0])-1).kind == space
		default:
			out = append(out, n)
		}
	}
	return out
}

// quantifierLength measures "for all x ∈ ℝ", which adds nothing to a formula in x.
func quantifierLength(r row) int {
	if !slices.Contains([]string{"all", "any", "every"}, r.at(1).text) {
		return 0
	}
	i := 2
	for slices.Contains([]string{"real", "reals", "integer", "integers", "number", "numbers"}, r.at(i).text) {
		i++
	}
	if r.at(i).kind != word || len(r[i].text) != 1 {
		return 0
	}
	if i++; r.at(i).is("∈") && r.at(i+1).kind == word {
		for i += 2; r.at(i).kind == sub || r.at(i).kind == sup; i++ {
		}
	}
	if i < len(r) && !r[i].among(",.") && r[i].text != "and" && r[i].text != "or" {
		return 0
	}
	return i
}

func appendWord(out row, n node) row {
	if all(n.text, isUpper) {
		return append(out, n)
	}
	lower := strings.ToLower(n.text)
	if spelled, ok := spell(n, lower); ok {
		// "twenty-one" and "twenty one" are one number.
		tens := len(out) - 1
		if out.at(tens).is("-") && !out[tens].spaced {
			tens--
		}
		if t := out.at(tens); spelled.kind == number && len(spelled.text) == 1 && t.kind == number && t.upright && len(t.text) == 2 && t.text[1] == '0' {
			out[tens].text = t.text[:1] + spelled.text
			return out[:tens+1]
		}
		return append(out, spelled)
	}
	// sinx, xlnx and pir are written without blanks.
	for _, name := range [...]string{"arcsin", "arccos", "arctan", "sqrt", "sin", "cos", "tan", "cot", "log", "ln", "lg", "pi"} {
		before, after, found := strings.Cut(n.text, name)
		if found && !n.upright && areVariables(before) && areVariables(after) {
			middle, _ := spell(node{}, name)
			parts := slices.DeleteFunc(row{{kind: word, text: before}, middle, {kind: word, text: after}}, func(n node) bool { return n.text == "" })
			parts[0].spaced = n.spaced
			return append(out, parts...)
		}
	}
	return append(out, n)
}

func areVariables(s string) bool {
	return s == "" || len(s) == 1 && strings.ContainsAny(s, "abhrxyzABCD") || s == "rh" || s == "ab" || s == "xy"
}

// spell gives the token that a word stands for.
func spell(n node, text string) (node, bool) {
	var token node
	if sign, ok := spelledSigns()[text]; ok {
		token = atom(sign)
	} else if name, ok := spelledFunctions()[text]; ok {
		token = node{kind: function, text: name}
	} else if digits, ok := numberWords()[text]; ok {
		token = node{kind: number, text: digits, upright: true}
	} else if functionNames()[text] && text != "min" && text != "sec" { // those two are also units
		token = node{kind: function, text: text}
	} else {
		return n, false
	}
	token.spaced = n.spaced
	return token, true
}

// splitHan cuts a run of Chinese into known words, or leaves it whole if a part is unknown.
func splitHan(n node) row {
	if _, ok := phrases()[n.text]; ok {
		return row{n}
	}
	if bottom, top, ok := strings.Cut(n.text, "分之"); ok {
		if a, b := hanNumber(top), hanNumber(bottom); a != "" && b != "" {
			return row{{kind: fraction, args: []row{{{kind: number, text: a}}, {{kind: number, text: b}}}}}
		}
	}
	var parts row
	for rest := n.text; rest != ""; {
		length := min(len(rest), 4*len("米"))
		for ; length > 0; length -= utf8.RuneLen('米') {
			text := rest[:length]
			if digits := hanNumber(text); digits != "" {
				parts = append(parts, node{kind: number, text: digits})
				break
			}
			if token, ok := spell(node{}, text); ok {
				parts = append(parts, token)
				break
			}
			if unitNames()[text] != "" || scales()[text] != "" || unitPowers()[text] != "" {
				parts = append(parts, node{kind: word, text: text, upright: true})
				break
			}
		}
		if length == 0 {
			return row{n}
		}
		rest = rest[length:]
	}
	return parts
}

// hanNumber gives the digits of a Chinese numeral below 100, or "".
func hanNumber(s string) string {
	tens, ones, found := strings.Cut(s, "十")
	if !found {
		return numberWords()[s]
	}
	digit := func(s, missing string) string {
		if s == "" {
			return missing
		}
		return numberWords()[s]
	}
	digits := digit(tens, "1") + digit(ones, "0")
	if _, err := strconv.Atoi(digits); err != nil || len(digits) != 2 || len(digit(tens, "1")) != 1 {
		return ""
	}
	return digits
}

// splitTop cuts r at the signs that stand outside all brackets, and returns the signs too.
func splitTop(r row, signs string) (parts []row, between []string) {
	open, start := 0, 0
	for i, n := range r {
		switch {
		case n.kind != symbol:
		case n.among(openers):
			open++
		case n.among(closers):
			open--
		case open == 0 && n.among(signs):
			parts, between, start = append(parts, r[start:i]), append(between, n.text), i+1
		}
	}
	if parts == nil {
		return nil, nil
	}
	return append(parts, r[start:]), between
}
