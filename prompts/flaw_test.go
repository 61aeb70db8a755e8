package prompts

import (
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func TestFlawDrops(t *testing.T) {
	for want, cases := range map[string][][2]string{
		"multiple choice": {
			{"Find x. (A) 3 (B) 4 (C) 5 (D) 6", "4"},
			{"What is AB?\nA. 3 cm\nB. 4 cm\nC. 5 cm", "B"},
			{"What is AB? A) 3 B) 4 C) 5", "4"},
			{"Find the angle:\n(a) 30 (b) 45 (c) 60 (d) 90", "45"},
			{`What is $x$? $\textbf{(A)}\ 1 \qquad \textbf{(B)}\ 2 \qquad \textbf{(C)}\ 3$`, "2"},
			{"The area of ABC is (A) 3 (B) 4 (C) 5 (D) 6", "(B)"},
			{"Is the path closed? Choose: (A) it does (B) it does not", "A"},
			{"Which of the following is the area?", "4"},
			{"如图，∠A的度数是（ ）A．30° B．45° C．60° D．90°", "B"},
			{"如图，AB的长为（）\nA、3 B、4 C、5 D、6", "4"},
			{"下列结论正确的是", "②"},
			{"Pick the net that folds into the cube.", `\text{Option C}`},
		},
		"proof": {
			{"Prove that AB = CD.", "AB=CD"},
			{"In the figure, show that $AB \\perp CD$.", "90"},
			{"Find x and prove that it is the least.", "3"},
			{"ABCD is a square. Show that AE = BF, and find AE.", "3"},
			{"如图，求证：AB=CD。", "AB=CD"},
			{"如图，证明四边形ABCD是菱形。", "1"},
			{"Is it so? Justify.", "Q.E.D."},
		},
		"answer is empty": {{"Find x.", ""}, {"Find x.", " $ $ "}, {"Find x.", `\boxed{}`}, {"Find x.", "N/A"}, {"Find x.", "..."}, {"求x。", "略"}},
		"yes-or-no":       {{"Is AB longer than CD?", `\text{Yes}`}},
		"question is":     {{" ", "3"}},
	} {
		for _, c := range cases {
			if got := Flaw(c[0], c[1]); !strings.Contains(got, want) {
				t.Errorf("%q, %q: got %q, want %q", c[0], c[1], got, want)
			}
		}
	}
}

func TestFlawKeeps(t *testing.T) {
	for _, question := range []string{
		"Triangle (A) has base 3, triangle (B) base 4 and triangle (C) base 5. Find the total area.",
		"Find the total area of triangle (A) with base 3, square (B) with side 2 and circle (C) with radius 1.",
		"Find the total area of the figures: (A), (B) and (C) in the picture.",
		"Look at the shapes. (A) is a square, (B) is a kite and (C) is a circle. Give the total area.",
		"Three conditions hold: (a) AB = 3; (b) BC = 4; (c) AC is an integer. How many triangles are there?",
		"Find the number of triangles such that:\n(a) AB = 3;\n(b) BC = 4;\n(c) AC is an integer.",
		"How many of these hold? (A) AB = 3 (B) BC = 4 (C) AC = 5",
		"Points A, B, C, D lie on a circle. Find AC.",
		"Find the radius. The circle passes through A. The line passes through B. They touch at C. All are on the grid.",
		"Find $P(A) + P(B) + P(C) + 1$.",
		"The graph shows that sales rose. By how much?",
		"The marks, in red, show that AB = AC. Find x.",
		"One can prove that AB = AC. Find x.",
		"Improve the route: how short can it be?",
		"How many of the following points lie on the line: (1, 2), (3, 4), (5, 6)?",
		"如图，点A、B、C、D在圆上，求∠ABC。",
		"求阴影部分的面积。其中，A、B、C、D是正方形的顶点。",
		"求阴影部分的面积。A、B、C、D是正方形的顶点。",
		"如图是证明勾股定理的弦图，求小正方形的面积。",
		"可以证明AB=AC，求x。",
	} {
		if got := Flaw(question, "12"); got != "" {
			t.Errorf("%q: %s", question, got)
		}
	}
	for _, answer := range []string{"0", "B", "-1", `\varnothing`, `\{\}`, ".5", "(a)^2"} {
		if got := Flaw("Which vertex is farthest from O?", answer); got != "" {
			t.Errorf("%q: %s", answer, got)
		}
	}
}

func TestWording(t *testing.T) {
	for _, same := range [][2]string{
		{"Find  the area\nof $ABC$.", "find the area of ABC"},
		{`Find \(\dfrac{1}{2} \angle A\) if $B=60^{\circ}$.`, `Find $\frac 1 2∠A$, if B = 60°`},
		{`$\left(x^{2}\right)$`, `(x^2)`},
		{"如图，求（ＡＢ）。", "如图,求(AB)"},
	} {
		if a, b := Wording(same[0]), Wording(same[1]); a != b {
			t.Errorf("%q and %q differ", a, b)
		}
	}
	for _, differ := range [][2]string{
		{"Find r.", "Find R."}, {"x = 1.5", "x = 15"}, {"(1, 23)", "(12, 3)"}, {"x = -2", "x = 2"}, {"a < b", "a > b"},
		{`\frac{1}{23}`, `\frac{12}{3}`}, {"x^{2}+1", "x^{2+1}"}, {"2²", "22"}, {"Find AB'.", "Find AB."}, {"5!", "5"}, {"求AB", "求AC"},
	} {
		if Wording(differ[0]) == Wording(differ[1]) {
			t.Errorf("%q and %q count as one", differ[0], differ[1])
		}
	}
}

func TestTheRulesIgnoreSurroundingSpaceInAnyText(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		question, answer := soup.Draw(t, "question"), soup.Draw(t, "answer")
		if Wording(question) != Wording(" "+question+"\n") || Flaw(question, answer) != Flaw(question+" ", " "+answer) {
			t.Fatal("space changes the result")
		}
	})
}
