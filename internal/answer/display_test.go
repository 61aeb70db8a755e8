package answer

import "testing"

func TestUnicode(t *testing.T) {
	for source, want := range map[string]string{
		`If $\angle ABC = 60^\circ$, find $\frac{2\sqrt{39}}{3}$.`: "If ∠ABC = 60°, find 2√39/3.",
		`It costs $5 and then $7.`:                                 "It costs $5 and then $7.",
	} {
		if got := Unicode(source); got != want {
			t.Errorf("Unicode(%q) = %q, want %q", source, got, want)
		}
	}
}
