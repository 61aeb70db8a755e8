package ingest

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
)

// expand splits a record that holds several: a picture with a list of questions, or a table stored by column.
func (in Input) expand(rec record) []record {
	if rows := in.byColumn(rec); rows != nil {
		return rows
	}
	name := in.nested(rec.fields)
	if name == "" {
		return []record{rec}
	}
	keys, values := entries(rec.fields[name])
	parts := make([]record, len(values))
	for i, value := range values {
		part := rec
		part.place.Part, part.fields = i+1, maps.Clone(rec.fields)
		if _, keyed := rec.fields[name].(object); keyed {
			part.key = keys[i]
		}
		delete(part.fields, name)
		inner, _ := value.(object)
		maps.Copy(part.fields, inner)
		parts[i] = part
	}
	return parts
}

// nested names the field with a record's questions, if it has no question and answer of its own.
func (in Input) nested(fields object) string {
	found := ""
	for name, value := range fields {
		var first any
		switch value := value.(type) {
		case []any:
			if len(value) > 0 {
				first = value[0]
			}
		case object:
			if _, values := entries(value); len(values) > 1 {
				first = values[0]
			}
		}
		if inner, ok := first.(object); ok && (found == "" || name < found) && in.holdsQuestion(inner) && turnsOf(value) == nil {
			found = name
		}
	}
	if found != "" && (in.Map != nil && in.mapsInto(found) || in.holdsQuestion(fields) && in.holdsAnswer(fields)) {
		return ""
	}
	return found
}

func (in Input) mapsInto(name string) bool {
	for _, field := range in.Map {
		if path := splitPath(field); len(path) > 1 && normal(path[0]) == normal(name) {
			return true
		}
	}
	return false
}

// byColumn turns {"question": [...], "answer": [...]} into rows. pandas writes objects keyed by row number instead.
func (in Input) byColumn(rec record) []record {
	var keys []string
	for name, value := range rec.fields {
		if _, isText := value.(string); isText || !in.namesQuestion(name) {
			continue
		}
		if k, values := entries(value); len(k) > 0 && isNumber(k[0]) && isText(values[0]) {
			keys = k
		}
	}
	if keys == nil {
		return nil
	}
	rows := make([]record, len(keys))
	for i, key := range keys {
		rows[i] = rec
		rows[i].place.Part, rows[i].fields = i+1, object{}
		for name, value := range rec.fields {
			if list, ok := value.([]any); ok && len(list) == len(keys) {
				value = list[i]
			} else if column, ok := value.(object); ok {
				if cell, ok := column[key]; ok {
					value = cell
				}
			}
			rows[i].fields[name] = value
		}
	}
	return rows
}

// entries lists a list's or an object's values, with numbers in their order.
func entries(value any) (keys []string, values []any) {
	switch value := value.(type) {
	case []any:
		for i := range value {
			keys = append(keys, strconv.Itoa(i))
		}
		return keys, value
	case object:
		keys = slices.SortedFunc(maps.Keys(value), func(a, b string) int { return cmp.Or(len(a)-len(b), cmp.Compare(a, b)) })
		for _, key := range keys {
			values = append(values, value[key])
		}
	}
	return keys, values
}
