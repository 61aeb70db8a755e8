package tui

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"mmforge/runstore"
	"mmforge/runstore/index"
	"mmforge/themes"
	"mmforge/tui/chart"
)

// A runChart draws one run's figures with the labels and the scale of all that are compared. It draws nil if it has nothing to say.
type runChart struct {
	title, note string
	draw        func(s *themes.Styles, f *figures, all []*figures, width int) []string
}

func charts() []runChart {
	const yields = "yield, and cost per qualified problem"
	return []runChart{
		{"Funnel", "", func(s *themes.Styles, f *figures, _ []*figures, width int) []string {
			return funnelChart(s, f.Funnel.Counts, width)
		}},
		{"Drop reasons", "", dropChart},
		{"By transform", yields, yieldChart(index.Transform)}, {"By type", yields, yieldChart(index.Type)},
		{"By style", yields, yieldChart(index.Style)}, {"By source", yields, yieldChart(index.Source)},
		{"Difficulty", "problems by share of failed attempts", difficultyChart},
		{"Spend over time", "", spendChart},
	}
}

func split(text string) []string {
	if text == "" {
		return nil
	}
	return strings.Split(text, "\n")
}

func funnelChart(s *themes.Styles, c runstore.Counts, width int) []string {
	var bars []chart.Bar
	add := func(label string, n int32) {
		bars = append(bars, chart.Bar{Label: label, Value: float64(n), Text: number(n)})
	}
	add("generated", c.Generated)
	add("verified", c.Verified)
	add("qualified", c.Qualified)
	rest := dotted(some(c.Solved, "solved"), some(c.Disputed, "disputed"), some(c.Rejected, "rejected"), some(c.TooHard, "too hard"),
		some(c.Exhausted, "exhausted"), some(c.Unverified, "unverified"), some(c.Undetermined, "undetermined"))
	return append(split(chart.Funnel(s, bars, width)), paint(s.Faint, wrap(rest, width))...)
}

// maxBars keeps a corpus of many sources to its largest.
const maxBars = 12

// aligned returns a run's yields for the words that any of the runs has, in one order.
func aligned(f *figures, all []*figures, facet index.Facet, rank func(index.Yield) float64) []index.Yield {
	var sums []index.Yield
	find := func(yields []index.Yield, word string) int {
		return slices.IndexFunc(yields, func(y index.Yield) bool { return y.Word == word })
	}
	for _, run := range all {
		for _, y := range run.Yields[facet] {
			if at := find(sums, y.Word); at >= 0 {
				sums[at].Problems, sums[at].Qualified = sums[at].Problems+y.Problems, sums[at].Qualified+y.Qualified
			} else {
				sums = append(sums, y)
			}
		}
	}
	slices.SortStableFunc(sums, func(x, y index.Yield) int { return y.Problems - x.Problems })
	sums = sums[:min(len(sums), maxBars)]
	slices.SortStableFunc(sums, func(x, y index.Yield) int { return cmp.Compare(rank(y), rank(x)) })
	for i, sum := range sums {
		sums[i] = index.Yield{Word: sum.Word}
		if at := find(f.Yields[facet], sum.Word); at >= 0 {
			sums[i] = f.Yields[facet][at]
		}
	}
	return sums
}

func yieldChart(facet index.Facet) func(*themes.Styles, *figures, []*figures, int) []string {
	rate := func(y index.Yield) float64 { return share(y.Qualified, y.Problems) }
	return func(s *themes.Styles, f *figures, all []*figures, width int) []string {
		var top float64
		for _, run := range all {
			for _, y := range aligned(run, all, facet, rate) {
				top = max(top, rate(y))
			}
		}
		var bars []chart.Bar
		for _, y := range aligned(f, all, facet, rate) {
			cost := partOf(f.Spend.Total, y.CostUSD)
			bars = append(bars, chart.Bar{
				Label: spaced(y.Word), Value: rate(y), Text: percent(rate(y)), Series: int(facet),
				Note: dotted(chart.Compact(float64(y.Qualified))+"/"+chart.Compact(float64(y.Problems)), only(y.Qualified > 0, cost.CostEach(y.Qualified))),
			})
		}
		return split(chart.BarsTo(s, bars, top, width))
	}
}

func dropChart(s *themes.Styles, f *figures, all []*figures, width int) []string {
	var top float64
	for _, run := range all {
		for _, y := range run.Yields[index.DropKind] {
			top = max(top, share(y.Problems, int(run.Funnel.Counts.Generated)))
		}
	}
	var bars []chart.Bar
	for _, y := range aligned(f, all, index.DropKind, func(y index.Yield) float64 { return float64(y.Problems) }) {
		part := share(y.Problems, int(f.Funnel.Counts.Generated))
		bars = append(bars, chart.Bar{Label: spaced(y.Word), Value: part, Text: number(y.Problems), Note: percent(part), Series: 4})
	}
	return split(chart.BarsTo(s, bars, top, width))
}

func difficultyChart(s *themes.Styles, f *figures, _ []*figures, width int) []string {
	steps, tried := clamp(f.manifest.Settings.Attempts, 1, 8), 0
	bins := make([]chart.Bar, steps+1)
	for failed, n := range f.Difficulty {
		bins[(failed*steps+50)/100].Value += float64(n)
		tried += n
	}
	for i := range bins {
		bins[i].Label, bins[i].Series = percent(share(i, steps)), 2
	}
	if tried == 0 {
		return nil
	}
	return split(chart.Histogram(s, bins, width, 10))
}

func spendChart(s *themes.Styles, f *figures, _ []*figures, width int) []string {
	total := f.Spend.Total
	if total.KnownUSD == 0 {
		return []string{s.Faint.Render(fmt.Sprintf("%s; cost %s", counted(total.Calls, "call"), total.Cost()))}
	}
	points := []chart.Point{{}}
	f.Timeline.Each(func(worked time.Duration, usd float64) {
		points = append(points, chart.Point{X: worked.Seconds(), Y: usd})
	})
	axes := chart.Axes{X: func(seconds float64) string { return clock(time.Duration(seconds) * time.Second) }, Y: runstore.Dollars}
	return split(chart.Line(s, []chart.Series{{Points: points}}, axes, width, 11))
}
