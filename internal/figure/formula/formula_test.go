package formula

import (
	"math"
	"math/rand/v2"
	"testing"
)

func onlyX(letter rune) *float64 {
	if letter == 'x' {
		return new(3.0)
	}
	return nil
}

func TestParse(t *testing.T) {
	for text, want := range map[string]float64{
		"2x+5": 11, "(2x − 1)°": 5, "-x^2": -9, "2^-1": 0.5, "x²-x**2": 0, "3√4x": 18, "1/2x": 1.5,
		"2(x+1)(x-1)": 16, "sqrt(x+1)": 2, "cos(pi)": -1, "10-3-2": 5, "abs(1-x)^3": 8,
	} {
		if f, err := Parse(text, onlyX); err != nil || math.Abs(f()-want) > 1e-12 {
			t.Errorf("%s is not %v (%v)", text, want, err)
		}
	}
	for _, text := range []string{"", "2y", "(x", "x)", "2 3", "1..2", "6 cm", "sin x", "x+", "1,5", "x\x00"} {
		if _, err := Parse(text, onlyX); err == nil {
			t.Errorf("%q was read", text)
		}
	}
}

func TestExactForms(t *testing.T) {
	for want, v := range map[string]float64{
		`\frac{2\sqrt{39}}{3}`: 2 * math.Sqrt(39) / 3, `36\pi`: 36 * math.Pi, `-\frac{3}{5}`: -0.6, `-\sqrt{2}`: -math.Sqrt2, `0`: -1e-15,
	} {
		if exact, ok := Recognize(v); !ok || exact.TeX() != want {
			t.Errorf("%v is %s, want %s", v, exact.TeX(), want)
		}
	}
	for _, v := range []float64{math.E, 1 + math.Sqrt2, math.NaN(), math.Inf(1)} {
		if exact, ok := Recognize(v); ok {
			t.Errorf("%v is not %s", v, exact)
		}
	}
}

func TestTextReadsBack(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	for range 2000 {
		v := float64(random.IntN(200)-100) / float64(1+random.IntN(30)) * []float64{1, math.Pi, math.Sqrt(float64(random.IntN(50)))}[random.IntN(3)]
		if f, err := Parse(Text(v), nil); err != nil || math.Abs(f()-v) > 1e-9*max(1, math.Abs(v)) {
			t.Fatalf("%v was written %s (%v)", v, Text(v), err)
		}
	}
}
