package tui

import (
	tea "charm.land/bubbletea/v2"

	"mmforge/runstore/index"
)

// search narrows a browser's list as the operator types.
type search struct {
	browser *browser
	before  string
	input   *field
}

func newSearch(b *browser) *search {
	return &search{b, b.query.Text, lineField("", b.query.Text, "words that must all occur")}
}

func (s *search) typed(a *app, msg tea.Msg) {
	s.input.typed(a, msg)
	s.browser.query.Text = s.input.value()
}

// box is one bare line, which leaves the results in sight.
func (s *search) box(a *app, room rect) (string, []string, int) {
	return "", []string{a.styles.Key.Render(" / ") + s.input.draw(a.styles, room.w, 1, true)[0]}, 0
}

func searchKeys() section {
	end := func(a *app, s *search, text string) {
		a.dismiss(s)
		s.browser.query.Text = text
		if b := s.browser; b.loading || b.listed != b.query {
			b.load(a, true, firstUnreviewed)
		}
	}
	return bind("Searching",
		action[*search]{keys: "enter", hint: "keep", help: "keep the results", run: func(a *app, s *search) { end(a, s, s.input.value()) }},
		action[*search]{keys: "esc", hint: "cancel", help: "cancel the search", run: func(a *app, s *search) { end(a, s, s.before) }},
		action[*search]{keys: "up | down", hint: "move", help: "move through the results", pick: func(a *app, s *search, n int) { s.browser.move(a, sign(n)) }},
	)
}

var facetNames = [...]string{index.Transform: "Transform", index.Type: "Type", index.Style: "Style", index.Source: "Source", index.DropKind: "Drop reason"}

func (b *browser) openFilter(a *app) {
	now, filter := a.run.now, b.query.Filter
	await(a, func() (*index.Insight, error) { return now.Insight(), nil }, func(insight *index.Insight, _ error) {
		review := choiceField("Review", string(filter.Review), "", string(index.Unreviewed), string(index.Accepted), string(index.Rejected))
		correction := choiceField("Answer", string(filter.Correction), "", string(index.Corrected), string(index.Uncorrected))
		var facets []*field
		for facet, yields := range insight.Yields {
			words := []string{""}
			for _, yield := range yields {
				words = append(words, yield.Word)
			}
			facets = append(facets, choiceField(facetNames[facet], filter.Words[facet], words...))
		}
		a.open(&form{title: "Filter", verb: "apply", fields: append([]*field{review, correction}, facets...), submit: func(f *form) error {
			filter.Review, filter.Correction = index.Trait(review.value()), index.Trait(correction.value())
			for facet, field := range facets {
				filter.Words[facet] = field.value()
			}
			a.dismiss(f)
			b.narrow(a, filter)
			return nil
		}})
	})
}
