package ingest

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode"
)

// An answerStyle is how a dataset names the right option.
type answerStyle int

const (
	unknownStyle answerStyle = iota
	byLetter
	byText
	fromZero
	fromOne
)

// learnStyle settles what one row cannot: whether "2" or "B" is an option's text, its letter or its number.
// The usual style holds wherever no other fits more rows.
func (m *mapping) learnStyle(sample []object, base string, usual answerStyle) (answerStyle, error) {
	switch {
	case m.fields[options] == nil || m.fields[answer] == nil:
		return byLetter, nil
	case base == "0":
		return fromZero, nil
	case base == "1":
		return fromOne, nil
	}
	rows, typed := 0, true
	var fits [fromOne + 1]int
	for _, fields := range sample {
		value := m.value(answer, fields)
		choices, text := m.optionsIn(fields), textOf(value)
		if choices == nil || text == "" {
			continue
		}
		rows, typed = rows+1, typed && !isText(value)
		for style := byLetter; style <= fromOne; style++ {
			if style.pick(text, choices) != nil {
				fits[style]++
			}
		}
	}
	name := normal(m.fields[answer][0].String())
	saysNumber := strings.HasSuffix(name, "index") || strings.HasSuffix(name, "idx") || name == "label" && typed
	numbered := max(fits[fromZero], fits[fromOne])
	switch {
	case rows == 0:
		return unknownStyle, nil
	case usual != unknownStyle && fits[usual] == slices.Max(fits[:]):
		return usual, nil
	case 10*numbered < 9*rows || numbered < fits[byText] || numbered == fits[byText] && !saysNumber:
		if fits[byText] > fits[byLetter] {
			return byText, nil
		}
		return byLetter, nil
	case fits[fromOne] > fits[fromZero]:
		return fromOne, nil
	case fits[fromZero] > fits[fromOne] || saysNumber:
		return fromZero, nil
	}
	return unknownStyle, fmt.Errorf("the field %q holds option numbers, which could start at 0 or 1: say which with --option-base", m.fields[answer][0])
}

func (s answerStyle) pick(text string, choices []string) []int {
	switch s {
	case byText:
		return pickByText(text, choices)
	case fromZero, fromOne:
		if n, err := strconv.Atoi(strings.TrimSuffix(text, ".0")); err == nil && n >= int(s-fromZero) && n-int(s-fromZero) < len(choices) {
			return []int{n - int(s-fromZero)}
		}
		return nil
	}
	return pickByLetter(text, choices)
}

func pickByText(text string, choices []string) []int {
	for _, same := range []func(a, b string) bool{func(a, b string) bool { return a == b }, strings.EqualFold} {
		if i := slices.IndexFunc(choices, func(choice string) bool { return same(choice, text) }); i >= 0 {
			return []int{i}
		}
	}
	return nil
}

// pickByLetter reads "B", "(b)", "B. 12", "C, D" and "CD".
func pickByLetter(text string, choices []string) (picked []int) {
	if letter, _, size := markerAt(text); size > 0 && letter < len(choices) {
		if rest := strings.Trim(text[size:], " ."); rest == "" || strings.EqualFold(rest, strings.Trim(choices[letter], " .")) {
			return []int{letter}
		}
	}
	if len(text) == 1 {
		text = strings.ToUpper(text)
	}
	for _, r := range strings.ReplaceAll(text, " and ", ",") {
		i := int(r - 'A')
		switch {
		case strings.ContainsRune(" \n,;、，()[]'\".$", r):
		case i < 0 || i >= len(choices) || len(picked) > 0 && i <= picked[len(picked)-1]:
			return nil
		default:
			picked = append(picked, i)
		}
	}
	if len(picked) > 1 && pickByText(text, choices) != nil { // the segment AB, not two options
		return nil
	}
	return picked
}

// resolve fills in a row's options, letter and answer text.
func (r *Row) resolve(style answerStyle) {
	stem, inline := splitOptions(r.Question, false)
	choices := r.Options
	if choices == nil {
		choices = inline
	}
	if choices == nil {
		return
	}
	picked := style.pick(r.Answer, choices)
	for _, other := range []answerStyle{byLetter, byText} {
		if picked == nil && style < fromZero {
			picked = other.pick(r.Answer, choices)
		}
	}
	if picked == nil && style < fromZero {
		picked = pickByLetter(finalAnswer(r.Answer, true), choices)
	}
	if picked == nil && r.Options == nil {
		return // lettered parts of the question, not options
	}
	if len(inline) == len(choices) && stem != "" {
		r.Question = stem
	}
	for i, choice := range choices {
		if choices[i] = stripPlaceholders(choice); choices[i] == "" { // it is drawn in the picture
			choices[i] = string(rune('A' + i))
		}
	}
	r.Options = choices
	if picked == nil {
		if isLetter := len(r.Answer) == 1 && unicode.IsUpper(rune(r.Answer[0])); isLetter || style >= fromZero && r.Answer != "" {
			r.skip(skipf(NoAnswer, "%q is none of the %d options", clip(r.Answer, 40), len(choices)))
		}
		return
	}
	var letters, texts []string
	for _, i := range picked {
		letters, texts = append(letters, string(rune('A'+i))), append(texts, choices[i])
	}
	r.Letter, r.Answer = strings.Join(letters, ","), strings.Join(texts, "; ")
}
