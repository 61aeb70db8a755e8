package answer

import (
	"slices"
	"strings"
	"unicode/utf8"
)

// phrases gives the formula that a whole phrase stands for.
var phrases = lookup(`no_solution,no_solutions,no_real_solution,no_real_solutions,no_real_roots,empty_set,无解,空集,无实数解,无实根:∅
	all_real_numbers,all_reals,any_real_number,全体实数,一切实数,任意实数:ℝ half,one_half,a_half,一半:1/2 one_third,a_third:1/3
	two_thirds:2/3 one_quarter,a_quarter,one_fourth:1/4 three_quarters,three_fourths:3/4 noon:12:00pm midnight:12:00am`)

// meanings gives the family and member of each word from a closed family. Two members of one family
// are different answers; any other two words might be synonyms.
var meanings = lookup(`yes,true,correct,是,对,正确,是的,能,存在:truth/yes no,false,incorrect,否,错,错误,不是,不能:truth/no
	even,偶数:parity/even odd,奇数:parity/odd positive,正数:sign/+ increasing,递增:trend/up decreasing,递减:trend/down
	constant:trend/flat left,左:side/left right,右:side/right up,top,上:side/up down,bottom,下:side/down
	north,北:compass/n south,南:compass/s east,东:compass/e west,西:compass/w northeast:compass/ne northwest:compass/nw
	southeast:compass/se southwest:compass/sw clockwise,顺时针:turn/cw counterclockwise,anticlockwise,counter_clockwise,逆时针:turn/ccw
	red,红,红色:colour/red blue,蓝,蓝色:colour/blue green,绿,绿色:colour/green yellow,黄,黄色:colour/yellow black,黑色:colour/black
	white,白色:colour/white gray,grey,灰色:colour/grey orange:colour/orange purple:colour/purple brown:colour/brown pink:colour/pink
	monday:day/1 tuesday:day/2 wednesday:day/3 thursday:day/4 friday:day/5 saturday:day/6 sunday:day/7
	january:month/1 february:month/2 march:month/3 april:month/4 may:month/5 june:month/6 july:month/7 august:month/8
	september:month/9 october:month/10 november:month/11 december:month/12
	acute,锐角:angle/acute obtuse,钝角:angle/obtuse parallel,平行:lines/parallel perpendicular,垂直:lines/perpendicular
	convex:curve/convex concave:curve/concave converges,convergent:limit/yes diverges,divergent:limit/no
	triangle,三角形:shape/3 square,正方形:shape/4 pentagon,五边形:shape/5 hexagon,六边形:shape/6 octagon:shape/8 circle,圆:shape/0
	does_not_exist,dne,不存在:existence/no`)

// doubtWords deny or hedge what stands near them.
var doubtWords = wordSet(`not no never neither nor cannot can't isn't wrong incorrect false except maybe perhaps possibly probably
	might could either unless if whether assuming suppose guess alternatively otherwise unknown unclear unsure depending`)

// shortWords would otherwise read as products of letters.
var shortWords = wordSet(`am an as at be by do go he if in is it me my no of on or so to up us we ok pm all any add art act ask try why dry sky fly`)

// isProduct reports whether a run of letters is variables side by side, like xy or abc, and not a word.
func isProduct(s string) bool {
	if utf8.RuneCountInString(s) == 1 {
		return !isHan([]rune(s)[0])
	}
	return all(s, isLatin) && !shortWords()[strings.ToLower(s)] &&
		(len(s) == 2 || len(s) <= 5 && !strings.ContainsAny(s[1:], "aeiou") && !strings.ContainsAny(s[:1], "eiouAEIOU"))
}

func isProse(n node) bool {
	return n.kind == han || n.kind == word && !all(n.text, isUpper) && (!isProduct(n.text) || n.upright && len(n.text) > 2)
}

// phrase is r as lower-case words, if it is a few words and nothing else.
func phrase(r row) (string, bool) {
	const mostWords, mostBytes = 5, 48
	if !slices.ContainsFunc(r, isProse) {
		return "", false
	}
	var words []string
	for _, n := range r {
		switch {
		case n.kind == word || n.kind == han:
			words = append(words, strings.ToLower(n.text))
		case !n.among(`'"!.“‘`) && (!n.is("-") || n.spaced || len(words) == 0):
			return "", false
		}
	}
	if len(words) > 1 && words[0] == "the" {
		words = words[1:]
	}
	text := strings.Join(words, " ")
	return text, len(words) <= mostWords && len(text) <= mostBytes
}

func hasDoubt(r row) bool {
	return slices.ContainsFunc(r, func(n node) bool {
		return n.among("∨?") || n.kind == word && doubtWords()[strings.ToLower(n.text)] || n.kind == han && strings.ContainsAny(n.text, "不或非错")
	})
}

func compareWords(a, b string) Result {
	x, y := meanings()[a], meanings()[b]
	familyX, _, _ := strings.Cut(x, "/")
	familyY, _, _ := strings.Cut(y, "/")
	switch {
	case a == b || x != "" && x == y:
		return equal("the same words")
	case x != "" && familyX == familyY:
		return different("the words differ")
	}
	return unsure("other words may mean the same")
}

func isOption(n node) bool {
	return n.kind == word && len(n.text) == 1 && n.text >= "A" && n.text <= "H"
}

// option reads "B", "(B)", "option B", "B. 30°" or "30° (B)". It returns nil for anything else.
func (rd *reader) option(r row) *expr {
	if lead := strings.ToLower(r.at(0).text); lead == "option" || lead == "choice" || lead == "选" || lead == "选项" || lead == "故选" {
		r = r[1:]
	}
	var letter node
	var rest row
	switch last := len(r) - 1; {
	case len(r) == 1 && isOption(r[0]):
		letter = r[0]
	case r.at(0).among("([") && isOption(r.at(1)) && r.at(2).among(")]"):
		letter, rest = r[1], r[3:]
	case isOption(r.at(0)) && r.at(1).among(".):"):
		letter, rest = r[0], r[2:]
	case last > 2 && r[last-2].is("(") && r[last-2].spaced && isOption(r[last-1]) && r[last].is(")") && r[last-3].kind != function:
		letter, rest = r[last-1], r[:last-2]
	default:
		return nil
	}
	if rest.at(0).among(".:") {
		rest = rest[1:]
	}
	if len(rest) == 0 {
		return build(opChoice, letter.text)
	}
	if hasDoubt(rest) || slices.ContainsFunc(rest, isOption) || !startsOperand(rest[0]) && !rest[0].among("-$±") {
		return nil
	}
	beside, err := rd.tryList(rest)
	if err != nil {
		return build(opChoice, letter.text)
	}
	return build(opChoice, letter.text, beside)
}

// compareChoices compares two answers of which the first is an option letter.
func (c *comparer) compareChoices(a, b *expr) Result {
	switch {
	case b.op == opChoice && a.name != b.name:
		return different("another option")
	case b.op == opChoice && len(a.args)+len(b.args) == 2 && c.compare(a.args[0], b.args[0]).Verdict == Different:
		return unsure("the same option with another value beside it")
	case b.op == opChoice:
		return equal("the same option")
	case b.op == opVariable && len(b.name) == 1 && !strings.EqualFold(a.name, b.name):
		return different("another option")
	case b.op == opVariable && strings.EqualFold(a.name, b.name):
		return equal("the same option")
	case len(a.args) == 1:
		return c.compare(a.args[0], b)
	case b.op == opLabelled:
		return c.compareChoices(a, b.args[1])
	case b.op == opList && b.has(hasVariable) && !b.has(hasText) && len(variables(b)) > 1:
		return different("one option against several")
	}
	return unsure("an option letter, and the options are not known")
}

// plainText joins the tokens' own text.
func plainText(r row) string {
	var s strings.Builder
	for _, n := range r {
		if n.text == "" {
			return ""
		}
		s.WriteString(n.text)
	}
	return s.String()
}
