package answer

import (
	"math"
	"strings"
	"testing"
)

func TestNumber(t *testing.T) {
	for text, want := range map[string]float64{
		`18-4\pi`: 18 - 4*math.Pi, `\dfrac{3+\sqrt{5}}{2}`: (3 + math.Sqrt(5)) / 2, `\frac12+\sqrt3`: 0.5 + math.Sqrt(3), `2^{10}`: 1024,
		`\frac{1}{1+\frac{1}{2\pi}}`: 1 / (1 + 1/(2*math.Pi)), `\left(6+2\sqrt{2}\right)\text{ cm}^2`: 6 + 2*math.Sqrt2, `67.5^{\circ}`: 67.5,
		`2\frac{1}{2}`: 2.5, `\sqrt[3]{2}`: math.Cbrt(2), `10\sin 20^\circ`: 10 * math.Sin(math.Pi/9), `x = 12.5\%`: 12.5, `$1{,}200$`: 1200,
	} {
		if got, ok := Number(text); !ok || math.Abs(got-want) > 1e-12 {
			t.Errorf("%s is %v, want %v", text, got, want)
		}
	}
	for _, text := range []string{"", "x", `\frac{1}`, `3 \text{ or } 4`, "3, 4", `\pm 2`, `1/0`, `2i`, `10^{400}`, strings.Repeat(`\sqrt{`, 5000)} {
		if got, ok := Number(text); ok {
			t.Errorf("%.20s reads as %v", text, got)
		}
	}
}
