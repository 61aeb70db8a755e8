package ingest

import (
	"fmt"
	"slices"
)

const mostShapes = 1000

// A group is the records of one batch that have the same field names.
type group struct {
	*mapping
	shape  string
	sample []object
}

func groupsOf(batch []record) (groups []*group) {
	byShape := map[string]*group{}
	for _, rec := range batch {
		if rec.skip != nil {
			continue
		}
		g := byShape[rec.shape]
		if g == nil {
			g = &group{shape: rec.shape}
			byShape[rec.shape], groups = g, append(groups, g)
		}
		g.sample = append(g.sample, rec.fields)
	}
	return groups
}

// mapBatch gives each shape in a batch its mapping. It refuses a first batch in which no row has a question and an answer.
func (d *dataset) mapBatch(batch []record, first bool) (err error) {
	if len(d.mappings) > mostShapes {
		clear(d.mappings)
	}
	groups := groupsOf(batch)
	for _, g := range groups {
		if g.mapping = d.mappings[g.shape]; g.mapping == nil {
			if g.mapping, err = choose(g.sample, d.Input); err != nil {
				return fmt.Errorf("%s: %w", d.Path, err)
			}
			d.mappings[g.shape] = g.mapping
		}
	}
	for _, g := range groups {
		if g.style != unknownStyle {
			continue
		}
		if g.style, err = g.learnStyle(g.sample, d.OptionBase, d.usualStyle(g, groups)); err != nil && !d.Unlabelled {
			return fmt.Errorf("%s: %w", d.Path, err)
		}
		d.note(g.mapping)
	}
	usable := func(g *group) bool { return g.missing() == "" || g.missing() == answer && d.Unlabelled }
	if first && groups != nil && !slices.ContainsFunc(groups, usable) {
		return d.noField(groups[0].missing(), groups[0].sample[0])
	}
	return nil
}

// usualStyle is that of all the rows that keep their answer and options where g does. A few rows with one more field
// are too few to tell an option's number from its text.
func (d *dataset) usualStyle(g *group, groups []*group) answerStyle {
	place := g.answerPlace()
	if d.styles[place] == unknownStyle {
		var sample []object
		for _, other := range groups {
			if other.answerPlace() == place {
				sample = append(sample, other.sample...)
			}
		}
		d.styles[place], _ = g.learnStyle(sample, d.OptionBase, unknownStyle) // g reports it, if its own rows do not tell
	}
	return d.styles[place]
}

func (m *mapping) answerPlace() string { return fmt.Sprint(m.fields[answer], m.fields[options]) }

// note adds a mapping to the report.
func (d *dataset) note(m *mapping) {
	for r := range m.fields {
		d.mapped[r] = true
	}
	if text := m.String(); m.missing() == "" && len(d.layout.Mappings) < mostShapes && !slices.Contains(d.layout.Mappings, text) {
		d.layout.Mappings = append(d.layout.Mappings, text)
	}
}
