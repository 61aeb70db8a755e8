package ingest

import (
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

// textOf gives a value as it was typed. A list gives its distinct items.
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
		if len(slices.Compact(slices.Clone(items))) == 1 {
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
	var parsed any
	if json.Valid([]byte(text)) && newDecoder(strings.NewReader(text)).Decode(&parsed) == nil {
		return parsed
	}
	if text = pythonToJSON(text); json.Valid([]byte(text)) && newDecoder(strings.NewReader(text)).Decode(&parsed) == nil {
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

// words splits a name at punctuation, capitals and digits: "imagePath_2" gives image, path, 2.
func words(name string) []string {
	var list []string
	start, previous := -1, ' '
	for i, r := range name + " " {
		inWord := unicode.IsLetter(r) || unicode.IsDigit(r)
		if start >= 0 && (!inWord || unicode.IsDigit(r) != unicode.IsDigit(previous) || unicode.IsUpper(r) && unicode.IsLower(previous)) {
			list, start = append(list, strings.ToLower(name[start:i])), -1
		}
		if inWord && start < 0 {
			start = i
		}
		previous = r
	}
	return list
}

// normal is a field name without its letter case and punctuation.
func normal(name string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) {
			return unicode.ToLower(r)
		}
		return -1
	}, name)
}

// A fieldPath leads through objects by name and lists by number.
type fieldPath []string

func splitPath(dotted string) fieldPath {
	return strings.FieldsFunc(dotted, func(r rune) bool { return r == '.' || r == '[' || r == ']' })
}

func (p fieldPath) String() string { return strings.Join(p, ".") }

func (p fieldPath) in(value any) any {
	found, _ := p.lookup(value)
	return found
}

func (p fieldPath) lookup(value any) (any, bool) {
	for _, step := range p {
		ok := false
		switch holder := unpacked(value).(type) {
		case object:
			value, ok = member(holder, step)
		case []any:
			i, err := strconv.Atoi(step)
			if i < 0 {
				i += len(holder)
			}
			if ok = err == nil && i >= 0 && i < len(holder); ok {
				value = holder[i]
			}
		}
		if !ok {
			return nil, false
		}
	}
	return value, len(p) > 0
}

// member prefers the exact name to one in another letter case.
func member(fields object, name string) (value any, found bool) {
	if value, found = fields[name]; found {
		return value, true
	}
	best := ""
	for key, v := range fields {
		if strings.EqualFold(strings.TrimSpace(key), name) && (!found || key < best) {
			best, value, found = key, v, true
		}
	}
	return value, found
}

// firstMember is the first of the named members that is not empty.
func firstMember(fields object, names ...string) any {
	for _, name := range names {
		if value, _ := member(fields, name); !empty(value) {
			return value
		}
	}
	return nil
}

// fieldPaths lists a record's fields, and those of the objects in it, in a fixed order.
func fieldPaths(fields object) []fieldPath {
	var paths []fieldPath
	var walk func(prefix fieldPath, fields object)
	walk = func(prefix fieldPath, fields object) {
		for name, value := range fields {
			path := slices.Concat(prefix, fieldPath{name})
			paths = append(paths, path)
			if inner, ok := value.(object); ok && len(path) < 3 && !isAlias(picture, name) && !isAlias(options, name) {
				walk(path, inner)
			}
		}
	}
	walk(nil, fields)
	slices.SortFunc(paths, slices.Compare)
	return paths
}

func fieldNames(fields object) []string {
	var names []string
	for _, path := range fieldPaths(fields) {
		names = append(names, path.String())
	}
	return names
}

// clip cuts text to a number of characters.
func clip(text string, most int) string {
	if utf8.RuneCountInString(text) <= most {
		return text
	}
	return string([]rune(text[:min(len(text), 4*most)])[:most-1]) + "…"
}
