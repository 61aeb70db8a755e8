package answer

import (
	"strings"
	"testing"
)

func TestUnicode(t *testing.T) {
	for source, want := range map[string]string{
		`If $\angle ABC = 60^\circ$, find $\frac{2\sqrt{39}}{3}$.`: "If ∠ABC = 60°, find 2√39/3.",
		`It costs $5 and then $7, or \$12.`:                        "It costs $5 and then $7, or $12.",
		`Find m \angle A B C in the figure.`:                       "Find m ∠ABC in the figure.",
		`\(\frac{a+b}{2c}\) and \[\frac12 x\]`:                     "(a + b)/(2c) and (1/2)x",
		`$\sqrt{3}x$, $\sqrt{3x}$, $2\frac13$`:                     "√3·x, √(3x), 2 1/3",
		`$x^{n+1}+a_{1}-e^{\pi t}$`:                                "xⁿ⁺¹ + a₁ − e^(πt)",
		`$\begin{pmatrix}1&2\\3&4\end{pmatrix}$`:                   "(1, 2; 3, 4)",
		`$\begin{cases}x & x>0\\0 & x\le0\end{cases}$`:             "{x, x > 0; 0, x ≤ 0}",
		`已知$\overrightarrow{AB}$的长为$3\text{ cm}$`:                  "已知vec(AB)的长为3 cm",
		`$\nosuch{x}$ in my_file and $\frac{1}{$`:                  `$\nosuch{x}$ in my_file and $\frac{1}{$`,
	} {
		if got := Unicode(source); got != want {
			t.Errorf("Unicode(%q) = %q, want %q", source, got, want)
		}
	}
}

func TestHTMLKeepsTextAsText(t *testing.T) {
	got := HTML(`<script>a</script> $\frac{1}{2}<\text{<b>}$`)
	checkMarkup(t, got)
	if !strings.HasPrefix(got, "&lt;script&gt;") || !strings.Contains(got, "<mfrac>") {
		t.Errorf("got %s", got)
	}
}
