package eval

import (
	"cmp"
	"fmt"
	"math"

	"mmforge/runstore"
)

// A Comparison sets two results side by side, on the problems that both scored.
type Comparison struct {
	Problems int     `json:"problems"`
	Unpaired int     `json:"unpaired"`
	MeanA    float64 `json:"mean_at_1_a"`
	MeanB    float64 `json:"mean_at_1_b"`
	// RulesOnly means that the two had different judges, or only one had any. Then no judge's verdict counts as right.
	RulesOnly bool `json:"rules_only"`
	// Difference is B's mean less A's, with the 95% interval of the paired differences.
	Difference float64    `json:"difference"`
	Interval   [2]float64 `json:"interval"`
	// BetterInA and BetterInB name the problems on which they differ. P is the exact two-sided sign test's, which for one sample is McNemar's.
	BetterInA []string `json:"better_in_a"`
	BetterInB []string `json:"better_in_b"`
	P         float64  `json:"p_value"`
}

// Compare reads two evaluations' folders.
func Compare(dirA, dirB string) (*Comparison, error) {
	a, err := readWhole(dirA)
	b, failure := readWhole(dirB)
	if err = cmp.Or(err, failure); err != nil {
		return nil, err
	}
	c := &Comparison{RulesOnly: a.Judge != b.Judge, BetterInA: []string{}, BetterInB: []string{}}
	value := rightness
	if c.RulesOnly {
		if a.Strict != nil && b.Strict != nil {
			return nil, fmt.Errorf("%s was judged by %s and %s by %s, and each chooses its own constraints; score both with one --judge-model", dirA, a.Judge, dirB, b.Judge)
		}
		value = rightnessByRules
	}
	pairs := pairUp(a.items, b.items, value)
	if pairs == nil {
		return nil, fmt.Errorf("%s and %s scored no problem in common; compare two evaluations of one input", dirA, dirB)
	}
	c.Problems, c.Unpaired = len(pairs), len(a.items)+len(b.items)-2*len(pairs)
	c.measure(pairs)
	return c, nil
}

func readWhole(dir string) (*Result, error) {
	items, err := readItems(dir)
	if err != nil {
		return nil, err
	}
	r, err := ReadResult(dir)
	if err == nil {
		r.items = items
	}
	return r, err
}

func rightnessByRules(sample Sample) float64 {
	if sample.GradedBy != runstore.ByRules {
		return 0
	}
	return rightness(sample)
}

// A pair is one problem's score in two evaluations.
type pair struct {
	name string
	a, b float64
}

func pairUp(a, b []Item, value func(Sample) float64) (pairs []pair) {
	inA := map[string][]float64{} // a dataset may hold a row twice
	for _, item := range a {
		if share, scored := item.mean(value); scored {
			key := cmp.Or(item.Instruction, item.Key)
			inA[key] = append(inA[key], share)
		}
	}
	for _, item := range b {
		key := cmp.Or(item.Instruction, item.Key)
		if share, scored := item.mean(value); scored && len(inA[key]) > 0 {
			pairs = append(pairs, pair{cmp.Or(item.ID, item.Place), inA[key][0], share})
			inA[key] = inA[key][1:]
		}
	}
	return pairs
}

func (c *Comparison) measure(pairs []pair) {
	var sumA, sumB, squares float64
	for _, p := range pairs {
		sumA, sumB = sumA+p.a, sumB+p.b
		squares += (p.b - p.a) * (p.b - p.a)
		if p.b > p.a {
			c.BetterInB = append(c.BetterInB, p.name)
		} else if p.b < p.a {
			c.BetterInA = append(c.BetterInA, p.name)
		}
	}
	n := float64(len(pairs))
	c.MeanA, c.MeanB, c.Difference = sumA/n, sumB/n, (sumB-sumA)/n
	variance := max(squares-n*c.Difference*c.Difference, 0) / max(n-1, 1)
	reach := 1.96 * math.Sqrt(variance/n)
	c.Interval = [2]float64{max(c.Difference-reach, -1), min(c.Difference+reach, 1)}
	c.P = signTest(len(c.BetterInA), len(c.BetterInB))
}

func signTest(a, b int) float64 {
	logFactorial := func(n int) float64 { value, _ := math.Lgamma(float64(n + 1)); return value }
	n, tail := a+b, 0.0
	for k := range min(a, b) + 1 {
		tail += math.Exp(logFactorial(n) - logFactorial(k) - logFactorial(n-k) - float64(n)*math.Ln2)
	}
	return min(2*tail, 1)
}
