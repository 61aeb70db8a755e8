package ingest

import (
	"slices"
	"strconv"
	"strings"
	"unicode"
)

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
