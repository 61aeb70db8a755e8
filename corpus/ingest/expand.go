package ingest

import (
	"cmp"
	"iter"
	"maps"
	"slices"
	"strconv"
)

// expand splits a record that holds several: a picture with a list of questions, or a table stored by column.
func (in Input) expand(rec record) iter.Seq[record] {
	count, part := in.byColumn(rec)
	if count == 0 {
		count, part = in.byQuestion(rec)
	}
	return func(yield func(record) bool) {
		if count*len(rec.fields) > MaxRowValues {
			rec.fields, rec.skip = nil, skipf(TooLarge, "%d questions with %d fields each, over the limit of %d values: save it as JSON Lines, a question a line",
				count, len(rec.fields), MaxRowValues)
			count = 0
		}
		if count == 0 {
			yield(rec)
		}
		for i := range count {
			next := part(i)
			if next.place.Part = i + 1; !yield(next) {
				return
			}
		}
	}
}

// byQuestion gives each of a record's questions the record's other fields.
func (in Input) byQuestion(rec record) (count int, part func(int) record) {
	name := in.nested(rec.fields)
	if name == "" {
		return 0, nil
	}
	keys, values := entries(rec.fields[name])
	_, keyed := rec.fields[name].(object)
	return len(values), func(i int) record {
		part := rec
		if part.fields = maps.Clone(rec.fields); keyed {
			part.key = keys[i]
		}
		delete(part.fields, name)
		inner, _ := values[i].(object)
		maps.Copy(part.fields, inner)
		return part
	}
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
			if len(value) > 1 {
				first = value[slices.MinFunc(slices.Collect(maps.Keys(value)), byNumber)]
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
func (in Input) byColumn(rec record) (count int, part func(int) record) {
	var keys []string
	for name, value := range rec.fields {
		if isText(value) || !in.namesQuestion(name) {
			continue
		}
		if k, values := entries(value); len(k) > 0 && isNumber(k[0]) && isText(values[0]) {
			keys = k
		}
	}
	return len(keys), func(i int) record {
		row := rec
		row.fields = object{}
		for name, value := range rec.fields {
			if list, ok := value.([]any); ok && len(list) == len(keys) {
				value = list[i]
			} else if column, ok := value.(object); ok {
				if cell, ok := column[keys[i]]; ok {
					value = cell
				}
			}
			row.fields[name] = value
		}
		return row
	}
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
		keys = slices.SortedFunc(maps.Keys(value), byNumber)
		for _, key := range keys {
			values = append(values, value[key])
		}
	}
	return keys, values
}

func byNumber(a, b string) int { return cmp.Or(len(a)-len(b), cmp.Compare(a, b)) }
