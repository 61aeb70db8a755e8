package ingest

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"
	"strings"
)

// A mapping says which fields hold what. Pictures and options may be spread over several, as image_1 or A to E.
type mapping struct {
	fields  map[role][]fieldPath
	chat    bool // the question field holds a conversation
	replies bool // whose replies can stand for answers
	worked  bool // the answer field holds a worked solution, or an answer between dollars
	style   answerStyle
}

func (m *mapping) value(r role, fields object) any {
	if paths := m.fields[r]; paths != nil {
		return paths[0].in(fields)
	}
	return nil
}

func (m *mapping) missing() role {
	switch {
	case m.fields[question] == nil:
		return question
	case m.fields[answer] == nil && !m.replies:
		return answer
	}
	return ""
}

func (m *mapping) String() string {
	var parts []string
	for _, r := range roles {
		paths := m.fields[r]
		var text string
		switch {
		case len(paths) > 1:
			text = paths[0].String() + "…" + paths[len(paths)-1].String()
		case len(paths) == 1:
			text = paths[0].String()
		case r == answer:
			text = "(the reply)"
		case r == picture:
			text = "(found by name)"
		default:
			continue
		}
		if r == answer && m.style >= fromZero {
			text += fmt.Sprintf(" (option number, from %d)", m.style-fromZero)
		}
		parts = append(parts, string(r)+"="+text)
	}
	return strings.Join(parts, "  ")
}

type candidate struct {
	path  fieldPath
	score int // lower is better
}

// Penalties on top of a name's rank.
const (
	perDepth   = 10
	byContent  = 40 // the name says nothing
	whenUnused = 100
)

// A chooser picks fields by their names, and lets a sample of their values veto or break ties.
type chooser struct {
	*mapping
	sample []object
	paths  []fieldPath
}

func choose(sample []object, in Input) (*mapping, error) {
	c := chooser{&mapping{fields: map[role][]fieldPath{}}, sample, fieldPaths(sample[0])}
	for name, field := range in.Map {
		for _, path := range []fieldPath{{field}, splitPath(field)} {
			if slices.ContainsFunc(sample, func(fields object) bool { _, ok := path.lookup(fields); return ok }) {
				c.fields[role(name)] = []fieldPath{path}
				break
			}
		}
	}
	for _, r := range []role{question, options, picture, answer, category, solution, id, source} {
		if in.Map[string(r)] != "" {
			continue
		}
		if series := c.series(r); series != nil {
			c.fields[r] = series
		} else if err := c.pick(r); err != nil && (r != answer || !in.Unlabelled) {
			return nil, err
		}
	}
	for _, fields := range sample {
		for _, t := range turnsOf(c.value(question, fields)) {
			c.chat, c.replies = true, c.replies || t.reply != ""
		}
	}
	if paths := c.fields[answer]; paths != nil {
		name := paths[0][len(paths[0])-1]
		c.worked = isAlias(answer, name) && aliasRanks()[answer][normal(name)] >= aliasRanks()[answer]["solution"]
	}
	return c.mapping, nil
}

func (c chooser) taken(path fieldPath) bool {
	for _, paths := range c.fields {
		if slices.ContainsFunc(paths, func(p fieldPath) bool { return strings.EqualFold(p.String(), path.String()) }) {
			return true
		}
	}
	return false
}

func (c chooser) values(path fieldPath) (filled []any) {
	for _, fields := range c.sample {
		if value := path.in(fields); !empty(value) {
			filled = append(filled, value)
		}
	}
	return filled
}

func most(values []any, test func(any) bool) bool {
	passed := 0
	for _, value := range values {
		if test(value) {
			passed++
		}
	}
	return 2*passed > len(values)
}

func (c chooser) pick(r role) error {
	var ranked []candidate
	for _, path := range c.paths {
		if c.taken(path) {
			continue
		}
		if score, ok := c.score(r, path); ok {
			ranked = append(ranked, candidate{path, score})
		}
	}
	if ranked == nil {
		return nil
	}
	slices.SortStableFunc(ranked, func(a, b candidate) int { return cmp.Compare(a.score, b.score) })
	best := ranked[0]
	for _, rival := range ranked[1:] {
		if rival.score == best.score && slices.Contains([]role{question, answer, picture}, r) && c.differ(r, best.path, rival.path) {
			return fmt.Errorf("the fields %q and %q could both be the %s: choose one with --map %s=FIELD", best.path, rival.path, r, r)
		}
	}
	c.fields[r] = []fieldPath{best.path}
	return nil
}

func (c chooser) differ(r role, a, b fieldPath) bool {
	return slices.ContainsFunc(c.sample, func(fields object) bool {
		x, y := a.in(fields), b.in(fields)
		if r == picture {
			return !reflect.DeepEqual(picturesOf(x), picturesOf(y))
		}
		return textOf(x) != textOf(y)
	})
}

func (c chooser) score(r role, path fieldPath) (int, bool) {
	name, depth := path[len(path)-1], len(path)-1
	score, named := rank(r, name)
	if !named && r != question && r != picture {
		return 0, false
	}
	if normal(name) != "groundtruth" { // verl keeps it under reward_model
		score += perDepth * depth
	}
	values := c.values(path)
	if len(values) == 0 {
		return score + whenUnused, named && depth == 0 && score < keywordRank
	}
	hasText := func(v any) bool { return textOf(v) != "" }
	switch r {
	case question:
		isChat := most(values, func(v any) bool { return turnsOf(v) != nil })
		if !named {
			return byContent, isChat || most(values, func(v any) bool { return subjectIsQuestion(name, v) })
		}
		return score, isChat || most(values, func(v any) bool { return isText(v) && !isNumber(textOf(v)) && !looksLikePicture(v) })
	case picture:
		return scorePicture(score, named, values)
	case answer:
		if c.namesOptions(path) {
			score -= byContent
		}
		return score, most(values, hasText)
	case solution:
		if !slices.ContainsFunc(c.sample, func(fields object) bool { return holdsWork(textOf(path.in(fields)), textOf(c.value(answer, fields))) }) {
			score += byContent // TRL and ms-swift keep the bare answer under this name
		}
	case options:
		return score, true
	case source: // a page reference is no use as a filter
		isReference := func(v any) bool { return len(textOf(v)) > 20 && pageReference().MatchString(textOf(v)) }
		return score, depth == 0 && !most(values, isReference)
	case id:
		return score, depth == 0 && most(values, hasText)
	}
	return score, most(values, hasText)
}

var pageReference = lazyPattern(`(?i)\.pdf|\bpage|://`)

// scorePicture prefers the picture itself to a path, and a path to a URL or a bare id.
func scorePicture(score int, named bool, values []any) (int, bool) {
	first := func(test func(pictureRef) bool) bool {
		return most(values, func(v any) bool { refs := picturesOf(v); return refs != nil && test(refs[0]) })
	}
	switch {
	case !named:
		return byContent, most(values, looksLikePicture)
	case first(func(ref pictureRef) bool { return ref.embedded() }) && score < keywordRank:
		return score - perDepth, true
	case first(func(ref pictureRef) bool { return isURL(ref.text) }):
		return score + 2*byContent, true
	case most(values, looksLikePicture):
		return score, true
	}
	return score + byContent + 1, score%perDepth < keywordRank && first(func(pictureRef) bool { return true })
}

// namesOptions is true of a field that picks an option where the best named one holds prose.
func (c chooser) namesOptions(path fieldPath) bool {
	picks, prose := 0, 0
	for _, fields := range c.sample {
		if choices := c.optionsIn(fields); choices != nil && len(textOf(firstMember(fields, "answer"))) > 40 &&
			pickByText(textOf(firstMember(fields, "answer")), choices) == nil {
			prose++
			if text := textOf(path.in(fields)); len(text) == 1 && (isNumber(text) || pickByLetter(text, choices) != nil) {
				picks++
			}
		}
	}
	return 2*prose > len(c.sample) && picks == prose
}

// series finds columns such as A, B, C or option_1, option_2 or image_1, image_2.
func (c chooser) series(r role) []fieldPath {
	if r != options && r != picture {
		return nil
	}
	byName := map[string]fieldPath{}
	for _, path := range c.paths {
		if len(path) == 1 {
			if isAlias(r, path[0]) && len(c.values(path)) > 0 && (r == options || most(c.values(path), looksLikePicture)) {
				return nil
			}
			byName[normal(path[0])] = path
		}
	}
	prefixes, firsts := []string{"option", "choice", "opt", "op", "选项", ""}, "a01"
	if r == picture {
		prefixes, firsts = []string{"image", "img", "figure", "fig", "picture"}, "01"
	}
	for _, prefix := range prefixes {
		for _, first := range firsts {
			var paths []fieldPath
			for next := first; byName[prefix+string(next)] != nil && (prefix != "" || first == 'a'); next++ {
				paths = append(paths, byName[prefix+string(next)])
			}
			if len(paths) > 1 {
				return paths
			}
		}
	}
	return nil
}
