package figure

import (
	"bytes"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

// Each is the start of many programs below.
const (
	rightTriangle = "A, B, C = triangle(3, 4, 5); polygon(A, B, C); label(A, B, C)\n"
	markedRight   = rightTriangle + "mark_length(A, B, 3); mark_length(B, C, 4); mark_right(A, B, C)\n"
	// Two triangles have AB = 8, BC = 5 and ∠A = 30°.
	ambiguous = `A = point(0, 0); B = polar(A, 8, 30); C, _ = meet(A, point(1, 0), circle(B, 5))
polygon(A, B, C); label(A, B, C); mark_length(A, B, 8); mark_length(B, C, 5); mark_angle(B, A, C, 30)
`
	bars = "v = bar_chart(['a', 'b', 'c'], [4, 10, 7])\n"
)

func TestMeasuredAnswers(t *testing.T) {
	for name, test := range map[string]struct{ source, want, stated string }{
		"as Windows saves it": {"\uFEFF" + strings.ReplaceAll(markedRight, "\n", "\r\n") + "ask(dist(A, C))", "5", ""},
		"unknown in a label":  {markedRight + "x = unknown('x'); mark_length(A, C, '2x-4'); ask(x)", "4.5", ""},
		"rounded":             {markedRight + "mark_angle(B, A, C, 53.1, digits=1); ask(angle(A, C, B), digits=1)", "36.9", ""},
		"scale is free":       {rightTriangle + "mark_right(A, B, C); free(dist(A, B)); ask(angle(B, A, C) + angle(A, C, B))", "90", ""},
		"one of two cases":    {ambiguous + "given(greater(angle(A, C, B), 90)); ask(dist(A, C), digits=2)", "3.93", "∠ACB > 90"},
		"undrawn point":       {markedRight + "M = midpoint(A, C); given(is_midpoint(M, A, C)); ask(dist(B, M))", "2.5", "M is the midpoint of AC"},
		"triangles counted":   {rightTriangle + "draw(A, midpoint(B, C)); draw(B, midpoint(A, C)); ask(count_triangles())", "8", ""},
		"crowded corners":     {"P = [polar(point(0, 0), 5, 9 * i) for i in range(40)]; polygon(P); ask(count_triangles())", "0", ""},
		"bars counted":        {bars + "ask(count([greater(x, 5) for x in v]))", "2", ""},
		"two series":          {"a, b = line_chart([2020, 2021], {'p': [1, 4], 'q': [3, 2]}, numbers=False); ask(a[1] - b[0])", "1", ""},
		"incircle": {markedRight + "k = incircle(A, B, C); draw(k); given(tangent(A, B, k), tangent(B, C, k), tangent(C, A, k)); ask(area(k))",
			"π", "AB is tangent to the circle; BC is tangent to the circle; CA is tangent to the circle"},
		"mirror image": {markedRight + "D, E, F = point(13, 6), point(13, 0), point(5, 0); polygon(D, E, F); mark_length(E, F, 8); given(similar([A, B, C], [D, E, F])); ask(dist(D, F))",
			"10", "ABC is similar to DEF"},
		"touching circles": {"O, P = point(0, 0), point(5, 0); k, m = circle(O, 3), circle(P, 2); draw(k, m); label(O, P); given(radius(k), 3); given(radius(m), 2); given(tangent(k, m)); ask(dist(O, P))",
			"5", "the radius of circle O = 3; the radius of circle P = 2; circle O and circle P are externally tangent; O is the center of a circle; P is the center of a circle"},
		"graphs":           {"axes(-3, 3, -1, 6); f = graph('x^2'); g = graph('x + 2'); ask(integral(g, -1, 2) - integral(f, -1, 2))", "4.5", ""},
		"half a disc":      {"axes(-3, 3, -1, 3); ask(integral(graph('sqrt(4 - x^2)'), -2, 2))", "2π", ""},
		"a kink":           {"axes(-3, 3, -1, 3); ask(integral(graph('abs(x)'), -1, 2))", "2.5", ""},
		"whole waves":      {"axes(-1, 7, -2, 2); ask(integral(graph('sin(8x)^2'), 0, 2 * pi))", "π", ""},
		"an unknown bound": {"axes(-1, 4, -1, 9); a = unknown('a', 3); given(integral(graph('x^2'), 0, a), 9); ask(a)", "3", "the integral of x^2 from 0 to a = 9"},
	} {
		t.Run(name, func(t *testing.T) {
			f := mustDraw(t, test.source)
			if stated := strings.Join(f.Stated(), "; "); f.AnswerText() != test.want || stated != test.stated {
				t.Errorf("got %s given %q, want %s given %q", f.AnswerText(), stated, test.want, test.stated)
			}
		})
	}
}

func TestFaultsNameTheirLine(t *testing.T) {
	for name, test := range map[string]struct{ source, want string }{
		"wrong length":       {rightTriangle + "mark_length(A, C, 5.00001)\nask(dist(A, C))", ":2: AC = 5.00001 is declared, but the figure has 5"},
		"wrong formula":      {markedRight + "x = unknown('x', 2); mark_length(A, C, '2x')\nask(x)", ":3: AC = 2x is declared"},
		"wrong rounding":     {markedRight + "mark_angle(B, A, C, 53.2, digits=1)\nask(dist(A, C))", ":3: ∠BAC ≈ 53.2°"},
		"rounding decides":   {rightTriangle + "mark_length(A, B, 3); mark_right(A, B, C); mark_angle(B, A, C, 53, digits=0)\nask(dist(B, C), digits=2)", ":3: the rounded givens lead to 3.98"},
		"not parallel":       {rightTriangle + "mark_parallel(A, B, A, C)\nask(dist(A, C))", `:2: the construction does not have "AB ∥ AC"`},
		"not tangent":        {markedRight + "given(tangent(A, C, circle(B, 2)))\nask(dist(A, C))", ":3: the construction does not have"},
		"computed answer":    {markedRight + "ask(sqrt(3 * 3 + 4 * 4))", ":3: ask: needs a measurement"},
		"unmarked right":     {rightTriangle + "mark_length(A, B, 3); mark_length(B, C, 4)\nask(dist(A, C))", ":3: the problem is underdetermined"},
		"unstated midpoint":  {markedRight + "M = midpoint(A, C); draw(B, M)\nask(dist(B, M))", "no given says that M is where midpoint() on line 3 put it"},
		"unseen point":       {markedRight + "draw(A, C); M = midpoint(A, C); given(dist(A, M), 2.5)\nask(dist(M, C))", ":4: the problem is underdetermined"},
		"loose unknown":      {markedRight + "x = unknown('x', 2)\nask(x)", ":4: the problem is underdetermined"},
		"two cases":          {ambiguous + "ask(dist(A, C))", "tell the two cases apart"},
		"hidden bar":         {bars + "hide(v[0])\nask(count([greater(x, 8) for x in v]))", ":3: the problem is underdetermined"},
		"off the grid":       {"axes(-1, 5, -1, 5); P = point(1.5, 2); label(P)\nask(P.x)", ":2: the problem is underdetermined"},
		"not free":           {markedRight + "free(dist(A, C))\nask(area(A, B, C))", ":3: AC is declared free"},
		"flat":               {"polygon(point(0, 0), point(1, 1), point(2, 2))", ":1: polygon: the polygon is degenerate"},
		"crossed":            {"polygon(point(0, 0), point(1, 1), point(1, 0), point(0, 1))", ":1: polygon: the polygon crosses itself"},
		"far away":           {"\npoint(1e300, 0)", ":2: point: the point does not exist, or lies more than"},
		"near miss":          {markedRight + "P = point(2, 0.005); label(P)\nask(dist(A, C))", ":3: P looks as if it were on BC"},
		"clipped":            {"axes(-1, 5, -1, 5)\nP = point(9, 2); label(P); ask(P.x)", ":2: P at (9, 2) is outside the axes"},
		"no room":            {"A = point(0, 0); B = point(9, 0); C = polar(A, 9, 2)\nmark_angle(B, A, C, 2)\nask(angle(B, A, C))", `:2: the label "2°" overlaps`},
		"unchecked number":   {markedRight + "text(A, 'AC = 7')", ":3: text: may print no digits"},
		"unreadable bar":     {"v = bar_chart(['a', 'b'], [13, 100], numbers=False)\nask(v[0])", ":1: a = 13 cannot be read"},
		"pie over 100":       {"v = pie_chart(['a', 'b'], [60, 50], unit='%')\nask(v[0])", ":1: the whole pie = 100 is declared"},
		"missing letter":     {markedRight + "text(A, '三')\nask(dist(A, C))", ":3: the figure's font cannot print"},
		"over a pole":        {"axes(-3, 3, -3, 3)\nask(integral(graph('1/x'), -1, 2))", ":2: the integral of 1/x from -1 to 2 has no finite value"},
		"unchecked fraction": {markedRight + "text(A, 'AC = ½')", ":3: text: may print no digits"},
		"python power":       {"x = 2 ** 3", "write pow(a, b)"},
		"nothing asked":      {markedRight, "asks nothing"},
	} {
		t.Run(name, func(t *testing.T) {
			_, err := Draw("test.star", []byte(test.source))
			if got := refusal(t, err).Error(); !strings.Contains(got, test.want) {
				t.Errorf("got %q, want %q", got, test.want)
			}
		})
	}
}

func TestWhatIsGivenAsShownIsInThePicture(t *testing.T) {
	const plane, marked = "axes(-1, 5, -1, 5); P = point(1.5, 2)\n", "mark_point(P, 1.5, 2)\n"
	const part = markedRight + "M = along(B, C, 0.25); mark_length(B, M, 1)\n"
	for name, same := range map[string][2]string{
		"a label keeps the coordinates": {plane + marked + "label(P)\nask(P.x)", plane + marked + "ask(P.x)"},
		"a length shows where it ends":  {part + "ask(dist(M, C))", part + "dot(M)\nask(dist(M, C))"},
	} {
		if !bytes.Equal(mustDraw(t, same[0]).PNG, mustDraw(t, same[1]).PNG) {
			t.Error(name)
		}
	}
	for typed, want := range map[string]string{"x**23": "x^23", "x^2.5 - x^2": "x^2.5 − x²", "2*x**3": "2·x³", "2^3^2": "2^3^2"} {
		if got := typeset(typed); got != want {
			t.Errorf("%s prints as %s", typed, got)
		}
	}
	if glyphs, _ := newFonts().shape("√2.5", valueLabel); glyphs[3].bar == 0 {
		t.Error("the root's bar ends before its number does")
	}
}

func TestAnyCallEndsInAFigureOrAFault(t *testing.T) {
	names, random := new(scene).language().Keys(), rand.New(rand.NewPCG(7, 7))
	points := []string{"A", "B", "C", "O", "M"}
	others := []string{"k", "k", "0", "-1", "3", "1e308", "float('nan')", "'x'", "'?'", "''", "[]", "[A, B, C]", "[1, 2]", "{}", "None", "x", "dist(A, B)"}
	const start = markedRight + "k = circumcircle(A, B, C); O = k.center; M = along(A, B, 2); x = unknown('x')\n"
	for range 1500 {
		args := make([]string, random.IntN(5))
		for i := range args {
			pool := [][]string{points, slices.Concat(points, others), others}[random.IntN(3)]
			args[i] = pool[random.IntN(len(pool))]
		}
		call := fmt.Sprintf("%s(%s)", names[random.IntN(len(names))], strings.Join(args, ", "))
		f, err := Measure("test.star", []byte(start+call+"\nask(dist(A, C))"))
		if err == nil && !f.Agrees(5) || err != nil && !errors.As(err, new(*ProgramError)) {
			t.Fatalf("%s: %v, %v", call, f, err)
		}
	}
}
