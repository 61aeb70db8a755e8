package eval

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"

	"mmforge/internal/disk"
	"mmforge/runstore"
)

const (
	resultFile = "result.json"
	itemsFile  = "items.jsonl"
)

// An Item is one row's outcome. Its Key is the same in every evaluation of the same row.
type Item struct {
	Key      string   `json:"key"`
	ID       string   `json:"id,omitempty"`
	Place    string   `json:"place"`
	Category string   `json:"category,omitempty"`
	Samples  []Sample `json:"samples"`
	order    int
}

// mean averages value over the samples that did not fail, and reports whether there were any.
func (item *Item) mean(value func(Sample) float64) (float64, bool) {
	sum, n := 0.0, 0
	for _, sample := range item.Samples {
		if sample.Verdict != Failed {
			sum, n = sum+value(sample), n+1
		}
	}
	return sum / float64(max(n, 1)), n > 0
}

func rightness(sample Sample) float64 {
	if sample.Verdict == runstore.Right {
		return 1
	}
	return 0
}

// A Score is the mean over problems of each one's share of right samples, with its 95% Wilson interval.
// The interval counts problems, not samples, so with several samples it is on the wide side.
type Score struct {
	Problems int        `json:"problems"`
	Mean     *float64   `json:"mean_at_1"` // nil if nothing was scored
	Interval [2]float64 `json:"interval"`
	Strict   *float64   `json:"strict,omitempty"`
	Relaxed  *float64   `json:"relaxed,omitempty"`
}

func scoreOf(items []Item, diagrams bool) (score Score) {
	var right, lenient float64
	for i := range items {
		share, scored := items[i].mean(rightness)
		if !scored {
			continue
		}
		score.Problems, right = score.Problems+1, right+share
		if diagrams {
			share, _ = items[i].mean(func(sample Sample) float64 { return relaxed(sample.Inspection) })
			lenient += share
		}
	}
	score.Interval[0], score.Interval[1] = runstore.Wilson(right, float64(score.Problems))
	if n := float64(score.Problems); n > 0 {
		if score.Mean = new(right / n); diagrams {
			score.Strict, score.Relaxed = score.Mean, new(lenient/n)
		}
	}
	return score
}

// A Result is result.json.
type Result struct {
	Model string `json:"model"` // under test, or the judge of diagrams
	Score
	Categories map[string]Score `json:"categories"`
	Samples    int              `json:"samples"`
	// Right, Wrong, Failed and Unsure count samples. Unsure ones, which only --no-judge leaves, score as wrong.
	Right        int            `json:"right"`
	Wrong        int            `json:"wrong"`
	Unsure       int            `json:"unsure"`
	Failed       int            `json:"failed"`
	FirstFailure string         `json:"first_failure,omitempty"`
	NotReached   int            `json:"not_reached"`
	Skipped      map[string]int `json:"skipped_rows"`
	Calls        int            `json:"calls"`
	CostUSD      *float64       `json:"cost_usd"`
	Cost         string         `json:"-"`

	items []Item
}

func (x *Exam) summarise(census Census, spend runstore.Tally) *Result {
	r := &Result{
		Model: x.Settings.Of(x.Roles()[0]).Model, Score: scoreOf(x.items, x.Diagrams), Categories: map[string]Score{}, Samples: x.Samples,
		NotReached: census.Usable - len(x.items), Skipped: census.Skipped, Calls: spend.Calls, Cost: spend.Cost(), items: x.items,
	}
	if spend.Unpriced == 0 {
		r.CostUSD = &spend.KnownUSD
	}
	counters := map[runstore.Verdict]*int{runstore.Right: &r.Right, runstore.Wrong: &r.Wrong, runstore.Unsure: &r.Unsure, Failed: &r.Failed}
	categories := map[string][]Item{}
	for _, item := range x.items {
		if item.Category != "" {
			categories[item.Category] = append(categories[item.Category], item)
		}
		for _, sample := range item.Samples {
			*counters[sample.Verdict]++
			r.FirstFailure = cmp.Or(r.FirstFailure, sample.Cause)
		}
	}
	for name, items := range categories {
		r.Categories[name] = scoreOf(items, x.Diagrams)
	}
	return r
}

func (r *Result) save(run *runstore.Run) error {
	items, err := runstore.EncodeLines(r.items...)
	summary, failure := json.MarshalIndent(r, "", "  ")
	if err = errors.Join(err, failure); err != nil {
		return err
	}
	return errors.Join(disk.Replace(run.Path(itemsFile), items), disk.Replace(run.Path(resultFile), append(summary, '\n')))
}

// ReadResult reads what the evaluation in dir wrote when it last stopped.
func ReadResult(dir string) (*Result, error) {
	path := filepath.Join(dir, resultFile)
	data, err := os.ReadFile(path)
	if errors.Is(err, os.ErrNotExist) {
		return nil, fmt.Errorf("%s has no score yet; `mmforge eval` writes one when it ends", dir)
	} else if err != nil {
		return nil, err
	}
	r := &Result{Cost: "unknown"}
	if err := json.Unmarshal(data, r); err != nil {
		return nil, fmt.Errorf("%s is damaged; run the evaluation again to rebuild it from its journal: %w", path, err)
	}
	if r.CostUSD != nil {
		r.Cost = runstore.Dollars(*r.CostUSD)
	}
	return r, nil
}

// A Comparison sets two results side by side, on the problems that both scored.
type Comparison struct {
	Problems int     `json:"problems"`
	Unpaired int     `json:"unpaired"`
	MeanA    float64 `json:"mean_at_1_a"`
	MeanB    float64 `json:"mean_at_1_b"`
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
	a, err := readItems(dirA)
	b, failure := readItems(dirB)
	if err = cmp.Or(err, failure); err != nil {
		return nil, err
	}
	inA := map[string][]float64{} // a dataset may hold a row twice
	for i := range a {
		if share, scored := a[i].mean(rightness); scored {
			inA[a[i].Key] = append(inA[a[i].Key], share)
		}
	}
	c := &Comparison{BetterInA: []string{}, BetterInB: []string{}}
	squares := 0.0
	for i := range b {
		after, scored := b[i].mean(rightness)
		if !scored || len(inA[b[i].Key]) == 0 {
			continue
		}
		before := inA[b[i].Key][0]
		inA[b[i].Key] = inA[b[i].Key][1:]
		c.Problems, c.MeanA, c.MeanB, squares = c.Problems+1, c.MeanA+before, c.MeanB+after, squares+(after-before)*(after-before)
		if name := cmp.Or(b[i].ID, b[i].Place); after > before {
			c.BetterInB = append(c.BetterInB, name)
		} else if after < before {
			c.BetterInA = append(c.BetterInA, name)
		}
	}
	if c.Problems == 0 {
		return nil, fmt.Errorf("%s and %s scored no problem in common; compare two evaluations of one input", dirA, dirB)
	}
	n := float64(c.Problems)
	c.Unpaired, c.MeanA, c.MeanB = len(a)+len(b)-2*c.Problems, c.MeanA/n, c.MeanB/n
	c.Difference = c.MeanB - c.MeanA
	reach := 1.96 * math.Sqrt(max(squares-n*c.Difference*c.Difference, 0)/max(n-1, 1)/n)
	c.Interval, c.P = [2]float64{max(c.Difference-reach, -1), min(c.Difference+reach, 1)}, signTest(len(c.BetterInA), len(c.BetterInB))
	return c, nil
}

func signTest(a, b int) float64 {
	logFactorial := func(n int) float64 { value, _ := math.Lgamma(float64(n + 1)); return value }
	n, tail := a+b, 0.0
	for k := range min(a, b) + 1 {
		tail += math.Exp(logFactorial(n) - logFactorial(k) - logFactorial(n-k) - float64(n)*math.Ln2)
	}
	return min(2*tail, 1)
}

func readItems(dir string) ([]Item, error) {
	items, err := runstore.ReadLines[Item](filepath.Join(dir, itemsFile))
	if errors.Is(err, os.ErrNotExist) {
		return nil, fmt.Errorf("%s holds no evaluation; name the folder that `mmforge eval` printed", dir)
	}
	return items, err
}
