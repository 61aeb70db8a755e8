package index

import (
	"maps"
	"slices"
	"strings"
	"time"
)

// A Yield is what became of the problems that share a facet's word.
type Yield struct {
	Word                string
	Problems, Qualified int
	CostUSD             float64
}

// An Insight is the sums that charts are drawn from.
type Insight struct {
	// Yields has, by Facet, each word in use, sorted.
	Yields [DropKind + 1][]Yield
	// Difficulty counts the tried problems by the percentage of attempts that failed.
	Difficulty [101]int
}

// Insight sums the run. It does no I/O.
func (s *Snapshot) Insight() *Insight {
	insight := &Insight{}
	var byNumber [DropKind + 1][]Yield
	for facet := range byNumber {
		byNumber[facet] = make([]Yield, len(s.words))
	}
	s.each(func(f *fact) {
		for facet := range byNumber {
			yield := &byNumber[facet][f.words[facet]]
			yield.Problems++
			yield.Qualified += int(f.marks & qualifies / qualifies)
			yield.CostUSD += float64(f.cost)
		}
		if f.difficulty >= 0 {
			insight.Difficulty[f.difficulty]++
		}
	})
	for facet, yields := range byNumber {
		for number, yield := range yields {
			if yield.Word = s.words[number]; yield.Word != "" && yield.Problems > 0 {
				insight.Yields[facet] = append(insight.Yields[facet], yield)
			}
		}
		slices.SortFunc(insight.Yields[facet], func(a, b Yield) int { return strings.Compare(a.Word, b.Word) })
	}
	return insight
}

// A Timeline is spending over time, in steps that widen as the run goes on.
type Timeline struct {
	Shift uint // a step is 2^Shift seconds
	USD   map[int64]float64
}

const maxSteps = 400

func (t *Timeline) add(at time.Time, usd float64) {
	if t.USD == nil {
		t.USD = map[int64]float64{}
	}
	t.USD[at.Unix()>>t.Shift] += usd
	if len(t.USD) > maxSteps {
		wider := map[int64]float64{}
		for step, usd := range t.USD {
			wider[step>>1] += usd
		}
		t.Shift, t.USD = t.Shift+1, wider
	}
}

// Each visits the running total. Long gaps, such as the night between two sittings, are left out of the time.
func (t Timeline) Each(visit func(worked time.Duration, usd float64)) {
	step := time.Second << t.Shift
	const longestWait = 10 * time.Minute
	var worked time.Duration
	var sum float64
	steps := slices.Sorted(maps.Keys(t.USD))
	for i, at := range steps {
		gap := step
		if since := time.Duration(at-steps[max(i-1, 0)]) * step; since <= longestWait {
			gap = max(since, step)
		}
		worked, sum = worked+gap, sum+t.USD[at]
		visit(worked, sum)
	}
}
