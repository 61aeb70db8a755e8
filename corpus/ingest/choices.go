package ingest

import (
	"strings"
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

var optionsHeading = lazyPattern(`(?i)(\b(answer )?(choices?|options?)|选项)\s*(are)?\s*[:：]\s*$`)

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
