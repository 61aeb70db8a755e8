package ingest

import (
	"bytes"
	"encoding/json"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// An object's values are nil, bool, json.Number, string, []byte, []any or object.
type object = map[string]any

func isText(value any) bool { _, ok := value.(string); return ok }

func isNumber(s string) bool {
	return s != "" && !strings.ContainsFunc(s, func(r rune) bool { return r < '0' || r > '9' })
}

// textOf gives a value as it was typed. A list gives its items, or the one text that they all repeat.
func textOf(value any) string {
	switch value := value.(type) {
	case string:
		return strings.TrimSpace(strings.ReplaceAll(strings.ReplaceAll(value, "\x00", ""), "\r\n", "\n"))
	case json.Number:
		return string(value)
	case bool:
		return strconv.FormatBool(value)
	case []any:
		var items []string
		for _, item := range value {
			if text := textOf(item); text != "" {
				items = append(items, text)
			}
		}
		if len(slices.Compact(slices.Clone(items))) == 1 && isText(value[0]) { // but [3, 3] is a point
			return items[0]
		}
		return strings.Join(items, ", ")
	}
	return ""
}

func empty(value any) bool {
	switch value := value.(type) {
	case nil:
		return true
	case string:
		return strings.TrimSpace(value) == ""
	case []byte:
		return len(value) == 0
	case []any:
		return !slices.ContainsFunc(value, func(item any) bool { return !empty(item) })
	case object:
		for _, item := range value {
			if !empty(item) {
				return false
			}
		}
		return true
	}
	return false
}

// weight is roughly the bytes that a value holds.
func weight(value any) (n int) {
	switch value := value.(type) {
	case string:
		return len(value)
	case []byte:
		return len(value)
	case []any:
		for _, item := range value {
			n += 16 + weight(item)
		}
	case object:
		for _, item := range value {
			n += 48 + weight(item)
		}
	}
	return n
}

// unpacked reads a list or object that a table holds as JSON or as Python prints it. Other values stay as they are.
func unpacked(value any) any {
	text, _ := value.(string)
	if text = strings.TrimSpace(text); len(text) < 2 || !slices.Contains([]string{"[]", "{}"}, text[:1]+text[len(text)-1:]) {
		return value
	}
	data := []byte(text)
	if !json.Valid(data) {
		data = []byte(pythonToJSON(text))
	}
	var parsed any
	if countMarks(data, jsonMarks) <= MaxRowValues && json.Valid(data) && newDecoder(bytes.NewReader(data)).Decode(&parsed) == nil {
		return parsed
	}
	return value
}

func pythonToJSON(text string) string {
	var out, item strings.Builder
	var quote byte
	for i := 0; i < len(text); i++ {
		switch c := text[i]; {
		case quote == 0 && (c == '\'' || c == '"'):
			quote = c
		case quote == 0 && strings.HasPrefix(text[i:], "None"):
			out.WriteString("null")
			i += 3
		case quote == 0:
			out.WriteByte(c)
		case c == quote:
			encoded, _ := json.Marshal(item.String())
			out.Write(encoded)
			item.Reset()
			if quote = 0; strings.IndexAny(strings.TrimLeft(text[i+1:], " \n"), `'"`) == 0 { // NumPy prints no commas
				out.WriteByte(',')
			}
		case c == '\\' && i+1 < len(text) && strings.IndexByte(`\'"`, text[i+1]) >= 0:
			i++
			item.WriteByte(text[i])
		case c == '\\' && strings.HasPrefix(text[i:], `\n`) && (i+2 == len(text) || !unicode.IsLower(rune(text[i+2]))): // not \neq
			i++
			item.WriteByte('\n')
		default:
			item.WriteByte(c)
		}
	}
	return out.String()
}

// clip cuts text to a number of characters.
func clip(text string, most int) string {
	if utf8.RuneCountInString(text) <= most {
		return text
	}
	return string([]rune(text[:min(len(text), 4*most)])[:most-1]) + "…"
}
