package ingest

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"
)

const mostOptions = 26

// optionsIn reads the options from their field or columns.
func (m *mapping) optionsIn(fields object) []string {
	paths := m.fields[options]
	if len(paths) < 2 {
		return optionsOf(m.value(options, fields))
	}
	cells := make([]any, len(paths))
	for i, path := range paths {
		cells[i] = path.in(fields)
	}
	return optionsOf(cells)
}

func optionsOf(value any) []string {
	var list []string
	switch value := unpacked(value).(type) {
	case string:
		if _, list = splitOptions(textOf(value), true); list == nil {
			for _, separator := range []string{"\n", "|", ";"} {
				if list = strings.Split(textOf(value), separator); len(list) > 1 {
					break
				}
			}
		}
	case object:
		if texts, ok := firstMember(value, "text").([]any); ok {
			return optionsOf(texts)
		}
		_, values := entries(value)
		return optionsOf(values)
	case []any:
		for _, item := range value {
			if fields, ok := item.(object); ok {
				item = firstMember(fields, "text", "value", "content", "option")
			}
			list = append(list, textOf(item))
		}
	}
	for len(list) > 0 && strings.TrimSpace(list[len(list)-1]) == "" {
		list = list[:len(list)-1]
	}
	if len(list) < 2 || len(list) > mostOptions {
		return nil
	}
	bare := make([]string, len(list))
	lettered := true
	for i := range list {
		list[i] = strings.TrimSpace(list[i])
		letter, _, size := markerAt(list[i])
		lettered = lettered && letter == i && size > 0
		bare[i] = strings.TrimSpace(list[i][size:])
	}
	if lettered {
		return bare
	}
	return list
}

// markerAt reads "(B)", "B.", "B:" or the like at the start of text. Its size is 0 if there is none.
func markerAt(text string) (letter int, style rune, size int) {
	open, width := utf8.DecodeRuneInString(text)
	bracketed := open == '(' || open == '（'
	if !bracketed {
		width = 0
	}
	if len(text) < width+2 {
		return 0, 0, 0
	}
	c := text[width]
	closer, closerWidth := utf8.DecodeRuneInString(text[width+1:])
	size = width + 1 + closerWidth
	switch {
	case bracketed && (closer == ')' || closer == '）') && c|0x20 >= 'a' && c|0x20 <= 'z':
		if strings.HasPrefix(text[size:], ". ") || strings.HasPrefix(text[size:], ":") {
			size++
		}
		return int(c | 0x20 - 'a'), '(' + rune(c&0x20), size
	case !bracketed && c >= 'A' && c <= 'Z' && strings.ContainsRune(".:)、．：", closer):
		return int(c - 'A'), closer, size
	}
	return 0, 0, 0
}

var optionsHeading = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?i)(\b(answer )?(choices?|options?)|选项)\s*(are)?\s*[:：]\s*$`)
})

type marker struct {
	letter, start, end int
	style              rune
	startsLine         bool
}

func markersIn(text string) (found []marker) {
	previous, startsLine := ' ', true
	for i, r := range text {
		if !unicode.In(previous, unicode.Latin, unicode.Digit) && !strings.ContainsRune(`(（\{_^'`, previous) {
			if letter, style, size := markerAt(text[i:]); size > 0 {
				found = append(found, marker{letter, i, i + size, style, startsLine})
			}
		}
		previous, startsLine = r, r == '\n' || startsLine && unicode.IsSpace(r)
	}
	return found
}

// splitOptions cuts lettered options out of a question. Unless they are certain to be there,
// letters inside a line must be introduced as options, since "point A. Then point B." is none.
func splitOptions(text string, certain bool) (rest string, list []string) {
	markers := markersIn(text)
	if len(markers) > 10*mostOptions {
		return text, nil
	}
	var best []marker
	for i, first := range markers {
		if first.letter != 0 {
			continue
		}
		for _, byLine := range []bool{true, false} {
			run := []marker{first}
			for _, next := range markers[i+1:] {
				alike := next.style == first.style || certain && strings.ContainsAny(text[max(next.start-2, 0):next.start], ";\n")
				if next.letter == len(run) && alike && (!byLine || next.startsLine) {
					run = append(run, next)
				}
			}
			before := strings.TrimSpace(text[:first.start])
			last, _ := utf8.DecodeLastRuneInString(before)
			introduced := certain || first.startsLine || first.style == '(' || strings.ContainsRune("?？:：)）", last) ||
				len(run) > 2 && strings.ContainsRune(".。$_", last)
			if introduced && len(run) > max(len(best), 1) {
				best = run
			}
		}
	}
	if best == nil {
		return text, nil
	}
	end := len(text)
	lastStart := best[len(best)-1].end
	lastStart += len(text[lastStart:]) - len(strings.TrimLeft(text[lastStart:], " \n"))
	if line := strings.IndexByte(text[lastStart:], '\n'); line >= 0 {
		end = lastStart + line
	}
	for i, m := range best {
		stop := end
		if i+1 < len(best) {
			stop = best[i+1].start
		}
		list = append(list, strings.TrimSpace(strings.TrimRight(text[m.end:stop], " \t\n;；,，")))
	}
	return strings.TrimSpace(optionsHeading().ReplaceAllString(text[:best[0].start], "")) + text[end:], list
}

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
func (m *mapping) learnStyle(sample []object, base string) (answerStyle, error) {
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
