package formula

import (
	"math"
	"strconv"
	"strings"
)

// An Exact is a fraction, perhaps times a square root or π.
type Exact struct {
	numerator, denominator, radicand int64
	pi                               bool
}

// Recognize finds the simple exact form that matches v to about eleven digits, if there is one.
func Recognize(v float64) (Exact, bool) {
	if n, d, ok := fraction(v, 2000); ok {
		return Exact{n, d, 1, false}, true
	}
	if n, d, ok := fraction(v/math.Pi, 500); ok {
		return Exact{n, d, 1, true}, true
	}
	n, d, ok := fraction(v*v, 2000)
	if !ok || n == 0 || n > 1e7 {
		return Exact{}, false
	}
	outside, radicand := int64(math.Copysign(1, v)), n*d
	for k := int64(2); k*k <= radicand; k++ {
		for radicand%(k*k) == 0 {
			outside, radicand = outside*k, radicand/(k*k)
		}
	}
	n, d, ok = fraction(float64(outside)/float64(d), d)
	return Exact{n, d, radicand, false}, ok
}

// fraction walks v's continued fraction until it matches or the denominator passes limit.
func fraction(v float64, limit int64) (n, d int64, ok bool) {
	if !(math.Abs(v) < 1e9) {
		return 0, 0, false
	}
	tolerance := 1e-11 + 1e-13*math.Abs(v)
	n, d = int64(math.Floor(v)), 1
	lastN, lastD := int64(1), int64(0)
	for rest := v - math.Floor(v); math.Abs(v-float64(n)/float64(d)) > tolerance; {
		var whole float64
		if whole, rest = math.Modf(1 / rest); whole*float64(d)+float64(lastD) > float64(limit) {
			return 0, 0, false
		}
		n, d, lastN, lastD = int64(whole)*n+lastN, int64(whole)*d+lastD, n, d
	}
	return n, d, true
}

// String writes the form as plain text, such as 2√39/3.
func (e Exact) String() string {
	sign, top := e.top("√", "", "π")
	if e.denominator == 1 {
		return sign + top
	}
	return sign + top + "/" + strconv.FormatInt(e.denominator, 10)
}

// TeX writes the form for MathJax, such as \frac{2\sqrt{39}}{3}.
func (e Exact) TeX() string {
	sign, top := e.top(`\sqrt{`, "}", `\pi`)
	if e.denominator == 1 {
		return sign + top
	}
	return sign + `\frac{` + top + "}{" + strconv.FormatInt(e.denominator, 10) + "}"
}

func (e Exact) top(openRoot, closeRoot, pi string) (sign, top string) {
	top, negative := strings.CutPrefix(strconv.FormatInt(e.numerator, 10), "-")
	if negative {
		sign = "-"
	}
	if top == "1" && (e.pi || e.radicand > 1) {
		top = ""
	}
	if e.radicand > 1 {
		top += openRoot + strconv.FormatInt(e.radicand, 10) + closeRoot
	}
	if e.pi {
		top += pi
	}
	return sign, top
}

// Text writes v as a short decimal if it is one, else in exact form, else to ten digits.
func Text(v float64) string {
	if short := math.Round(v*1e4) / 1e4; math.Abs(v-short) < 1e-11*max(1, math.Abs(v)) {
		return strconv.FormatFloat(short+0, 'f', -1, 64)
	}
	if exact, ok := Recognize(v); ok {
		return exact.String()
	}
	return strconv.FormatFloat(v, 'g', 10, 64)
}
