package eval

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"mmforge/internal/config"
	"mmforge/internal/disk"
	"mmforge/runstore"
)

const (
	resultFile = "result.json"
	itemsFile  = "items.jsonl"
)

// An Item is one row's outcome. Its Key is the same in every evaluation of the same row.
type Item struct {
	Key      string `json:"key"`
	ID       string `json:"id,omitempty"`
	Place    string `json:"place"`
	Category string `json:"category,omitempty"`
	// Instruction is what a diagram was drawn from. Two generators' pictures share it, and no Key.
	Instruction string   `json:"instruction,omitempty"`
	Samples     []Sample `json:"samples"`
	order       int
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
	Judge string `json:"judge"` // "" if only the rules graded
	Score
	Categories map[string]Score `json:"categories"`
	Samples    int              `json:"samples"`
	// These count samples. Those that were cut off score as wrong, and so do unsure ones, which only --no-judge leaves.
	Right        int            `json:"right"`
	Wrong        int            `json:"wrong"`
	Unsure       int            `json:"unsure"`
	CutOff       int            `json:"cut_off"`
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
		Model: x.Model(), Score: scoreOf(x.items, x.Diagrams), Categories: map[string]Score{}, Samples: x.Samples,
		NotReached: census.Usable - len(x.items), Skipped: census.Skipped, Calls: spend.Calls, Cost: spend.Cost(), items: x.items,
	}
	if slices.Contains(x.Roles(), config.Judge) {
		r.Judge = x.Settings.Judge.Model
	}
	if spend.Unpriced == 0 {
		r.CostUSD = &spend.KnownUSD
	}
	counters := map[runstore.Verdict]*int{runstore.Right: &r.Right, runstore.Wrong: &r.Wrong, runstore.Unsure: &r.Unsure, CutOff: &r.CutOff, Failed: &r.Failed}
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

func readItems(dir string) ([]Item, error) {
	items, err := runstore.ReadLines[Item](filepath.Join(dir, itemsFile))
	if errors.Is(err, os.ErrNotExist) {
		return nil, fmt.Errorf("%s holds no evaluation; name the folder that `mmforge eval` printed", dir)
	}
	return items, err
}
