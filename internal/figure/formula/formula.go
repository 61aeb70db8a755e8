// Package formula reads the short formulas printed in figures, such as 2x+5 or 3√2, integrates them, and finds exact forms of measured numbers.
package formula

import (
	"fmt"
	"math"
	"strconv"
	"strings"
	"unicode"
)

// A Func evaluates a formula at the present values of its letters.
type Func func() float64

const maxLength = 200

var spellings = strings.NewReplacer("**", "^", "²", "^2 ", "³", "^3 ", "−", "-", "·", "*", "×", "*", "÷", "/", "°", "", "sqrt", "√", "pi", "π")

var functions = []struct {
	name  string
	apply func(float64) float64
}{
	{"√", math.Sqrt}, {"sin", math.Sin}, {"cos", math.Cos}, {"tan", math.Tan},
	{"ln", math.Log}, {"exp", math.Exp}, {"abs", math.Abs},
}

// Parse compiles text, in which each letter is one variable and a product needs no sign.
// letter returns where a variable's value is kept, or nil if there is no such variable.
func Parse(text string, letter func(rune) *float64) (Func, error) {
	if len(text) > maxLength {
		return nil, fmt.Errorf("a formula may have at most %d characters", maxLength)
	}
	p := parser{rest: spellings.Replace(text), letter: letter}
	f := p.sum()
	if p.peek() != 0 || p.rest != "" {
		p.fail("unexpected %q", p.rest)
	}
	if p.err != nil {
		return nil, fmt.Errorf("cannot read %q: %w", text, p.err)
	}
	return f, nil
}

type parser struct {
	rest   string
	letter func(rune) *float64
	err    error
}

func (p *parser) fail(format string, args ...any) Func {
	if p.err == nil {
		p.err = fmt.Errorf(format, args...)
	}
	p.rest = ""
	return nil
}

func (p *parser) peek() rune {
	p.rest = strings.TrimLeft(p.rest, " ")
	for _, r := range p.rest {
		return r
	}
	return 0
}

func (p *parser) take(prefix string) (found bool) {
	p.peek()
	p.rest, found = strings.CutPrefix(p.rest, prefix)
	return found
}

func (p *parser) sum() Func {
	f := p.product()
	for {
		switch left := f; {
		case p.take("+"):
			right := p.product()
			f = func() float64 { return left() + right() }
		case p.take("-"):
			right := p.product()
			f = func() float64 { return left() - right() }
		default:
			return f
		}
	}
}

func (p *parser) product() Func {
	f := p.power()
	for {
		switch left, next := f, p.peek(); {
		case p.take("/"):
			right := p.power()
			f = func() float64 { return left() / right() }
		case p.take("*"), unicode.IsLetter(next), next == '(', next == '√':
			right := p.power()
			f = func() float64 { return left() * right() }
		default:
			return f
		}
	}
}

func (p *parser) power() Func {
	if p.take("-") {
		f := p.power()
		return func() float64 { return -f() }
	}
	base := p.atom()
	if !p.take("^") {
		return base
	}
	exponent := p.power()
	return func() float64 { return math.Pow(base(), exponent()) }
}

func (p *parser) atom() Func {
	for _, function := range functions {
		if p.take(function.name) {
			if function.name != "√" && p.peek() != '(' {
				return p.fail("%s needs parentheses", function.name)
			}
			argument := p.atom()
			return func() float64 { return function.apply(argument()) }
		}
	}
	switch next := p.peek(); {
	case p.take("("):
		f := p.sum()
		if !p.take(")") {
			return p.fail("a ) is missing")
		}
		return f
	case p.take("π"):
		return func() float64 { return math.Pi }
	case unicode.IsLetter(next):
		p.take(string(next))
		if value := p.letter(next); value != nil {
			return func() float64 { return *value }
		}
		return p.fail("%c is not a declared unknown", next)
	}
	after := strings.TrimLeft(p.rest, "0123456789.")
	value, err := strconv.ParseFloat(strings.TrimSuffix(p.rest, after), 64)
	if err != nil {
		return p.fail("expected a number or a letter at %q", p.rest)
	}
	p.rest = after
	return func() float64 { return value }
}
