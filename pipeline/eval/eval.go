// Package eval scores a served model on a dataset, or drawn diagrams against their instructions.
// It calls, journals, budgets and resumes through the same engine as a run.
package eval

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"sync"

	"mmforge/corpus/ingest"
	"mmforge/internal/config"
	"mmforge/internal/llm"
	"mmforge/pipeline/engine"
	"mmforge/prompts"
	"mmforge/runstore"
	"mmforge/runstore/export"
)

// Command is the Manifest.Command of an evaluation's folder.
const Command = "eval"

// A Source streams a dataset's rows, in the same order each time.
type Source func(ctx context.Context, visit func(ingest.Row) error) error

// Dataset reads anything that ingest reads.
func Dataset(input ingest.Input) Source {
	return func(ctx context.Context, visit func(ingest.Row) error) error {
		_, err := ingest.Read(ctx, input, visit)
		return err
	}
}

// TestSplit reads the problems of a run that export and train hold out.
func TestSplit(runDir string, share float64) Source {
	return func(ctx context.Context, visit func(ingest.Row) error) error {
		_, rows, err := export.Split(ctx, runDir, share)
		if err != nil {
			return err
		}
		if len(rows) == 0 {
			return fmt.Errorf("%s holds out no problem; that takes qualified problems on two pictures or more, and a --test-share above 0", runDir)
		}
		for i, held := range rows {
			row := ingest.Row{Place: ingest.Place{File: held.Run, Row: i + 1}, ID: held.ID, Question: held.Question, Answer: held.Answer, Category: held.Category}
			if row.Picture, err = os.ReadFile(held.Picture); err != nil {
				return err
			}
			if err := visit(row); err != nil {
				return err
			}
		}
		return nil
	}
}

// An Exam is one evaluation.
type Exam struct {
	Source   Source
	Settings *config.Settings // the solver role is the model under test
	Prompts  *prompts.Set
	Samples  int
	Diagrams bool
	// NoJudge counts as wrong whatever the rules can't call right.
	NoJudge bool

	mu    sync.Mutex
	items []Item
}

// Roles lists those that the exam may call.
func (x *Exam) Roles() []config.Role {
	switch {
	case x.Diagrams:
		return []config.Role{config.Judge}
	case x.NoJudge:
		return []config.Role{config.Solver}
	}
	return []config.Role{config.Solver, config.Judge}
}

// Model names the model under test, or the judge of diagrams.
func (x *Exam) Model() string { return x.Settings.Of(x.Roles()[0]).Model }

// A Census counts a dataset's rows before any is paid for.
type Census struct {
	Usable  int
	Skipped map[string]int // by reason
	keys    map[string]bool
}

// Count reads the whole source, so that a fault in it shows before the first call.
func (x *Exam) Count(ctx context.Context) (Census, error) {
	census := Census{Skipped: map[string]int{}, keys: map[string]bool{}}
	var first *ingest.Row
	err := x.Source(ctx, func(row ingest.Row) error {
		if !x.usable(&row) {
			census.Skipped[string(row.Skip.Reason)]++
			first = cmp.Or(first, &row)
		} else {
			census.Usable++
			census.keys[keyOf(&row)] = true
		}
		return nil
	})
	switch {
	case err != nil || census.Usable > 0:
		return census, err
	case first != nil:
		return census, fmt.Errorf("no row can be scored (%s: %s); `mmforge ingest --dry-run` shows how the input is read", first.Place, first.Skip)
	}
	return census, errors.New("the input has no rows to score; check --input")
}

func keyOf(row *ingest.Row) string {
	return runstore.Fingerprint(row.WithOptions(), row.Answer, string(row.Picture))
}

// MayReplace refuses a folder that holds the score of another model or input, which a resume would overwrite.
func (x *Exam) MayReplace(dir string, census Census) error {
	earlier, _ := ReadResult(dir)
	if earlier == nil || earlier.Problems == 0 {
		return nil
	}
	if earlier.Model != x.Model() {
		return fmt.Errorf("%s holds the score of %s; name a new --run-dir, and `mmforge eval --compare` the two", dir, earlier.Model)
	}
	if items, _ := readItems(dir); items != nil && !slices.ContainsFunc(items, func(item Item) bool { return census.keys[item.Key] }) {
		return fmt.Errorf("%s holds the score on another input; name a new --run-dir", dir)
	}
	return nil
}

func (x *Exam) usable(row *ingest.Row) bool {
	return row.Skip == nil || x.Diagrams && row.Skip.Reason == ingest.NoAnswer && row.Picture != nil
}

// Guess is what one row may cost, for want of any that has been scored.
func (x *Exam) Guess() (usd float64, known bool) {
	price := x.Settings.PriceOf(x.Roles()[0])
	if price == nil {
		return 0, false
	}
	return float64(x.Samples) * price.Cost(llm.Usage{Prompt: 1500, Completion: 1500}), true
}

// Scored is how many rows are done so far.
func (x *Exam) Scored() int {
	x.mu.Lock()
	defer x.mu.Unlock()
	return len(x.items)
}

// Run scores every row, and writes the result into the run's folder even if it had to stop early.
func (x *Exam) Run(ctx context.Context, e *engine.Engine, run *runstore.Run, census Census) (*Result, error) {
	defer e.Expect(census.Usable)()
	cost := &engine.Average{}
	cost.Guess, _ = x.Guess()
	stopped := errors.New("stopped")
	var unread error
	err := e.Each(ctx, func(yield func(engine.Job) bool) {
		order := 0
		unread = x.Source(ctx, func(row ingest.Row) error {
			if !x.usable(&row) {
				return nil
			}
			order++
			item := Item{Key: keyOf(&row), ID: row.ID, Place: row.Place.String(), Category: row.Category, order: order}
			if x.Diagrams {
				item.Instruction = row.Question
			}
			earlier, err := run.CallsOf(item.Key)
			if err != nil {
				return err
			}
			do := func(ctx context.Context, session *engine.Session) error {
				err := x.score(ctx, session, &row, item)
				if err == nil {
					cost.Add(session.Cost())
				}
				return err
			}
			if !yield(engine.Job{ID: item.Key, Estimate: cost.Estimate, Started: earlier != nil, Do: do}) {
				return stopped
			}
			return nil
		})
	})
	if !errors.Is(unread, stopped) {
		err = cmp.Or(err, unread)
	}
	slices.SortFunc(x.items, func(a, b Item) int { return a.order - b.order })
	result := x.summarise(census, e.Progress().Spend.Total)
	if err == nil && result.Failed > 0 {
		err = fmt.Errorf("%d calls failed and are left out of the score (%s); %w", result.Failed, result.FirstFailure, engine.ErrWorkLeft)
	}
	return result, cmp.Or(engine.StoreFailure(result.save(run)), err)
}

func (x *Exam) score(ctx context.Context, session *engine.Session, row *ingest.Row, item Item) error {
	session.Enter(Command)
	picture, err := session.NewPicture(ctx, row.Picture)
	if _, unreadable := errors.AsType[engine.Unreadable](err); unreadable {
		item.Samples, err = []Sample{{Verdict: Failed, Cause: err.Error()}}, nil
	} else if err == nil {
		item.Samples = make([]Sample, x.Samples)
		err = engine.Together(x.Samples, func(i int) (err error) {
			if x.Diagrams {
				item.Samples[i], err = x.inspect(ctx, session, row, picture, i)
			} else {
				item.Samples[i], err = x.attempt(ctx, session, row, picture, i)
			}
			if _, gaveUp := errors.AsType[*engine.GaveUp](err); gaveUp {
				item.Samples[i], err = Sample{Verdict: Failed, Cause: err.Error()}, nil
			}
			return err
		})
	}
	if err == nil {
		x.mu.Lock()
		defer x.mu.Unlock()
		x.items = append(x.items, item)
	}
	return err
}
