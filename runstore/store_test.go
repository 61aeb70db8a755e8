package runstore_test

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"pgregory.net/rapid"

	"mmforge/runstore"
)

type failer interface {
	Helper()
	Fatal(...any)
}

func must(t failer, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func create(t *testing.T) *runstore.Run {
	t.Helper()
	run, err := runstore.Create(t.TempDir(), runstore.Manifest{})
	must(t, err)
	must(t, run.SaveManifest())
	t.Cleanup(func() { _ = run.Close() })
	return run
}

func reopen(t *testing.T, run *runstore.Run) *runstore.Run {
	t.Helper()
	other, err := runstore.Open(run.Dir)
	must(t, err)
	t.Cleanup(func() { _ = other.Close() })
	return other
}

// commit stores a picture with one problem of each status, whose answer is 1 and whose one attempt says 2.
func commit(t failer, run *runstore.Run, id string, statuses ...runstore.Status) []runstore.Problem {
	t.Helper()
	var written, tried []runstore.Problem
	for i, status := range statuses {
		p := runstore.Problem{ImageID: id, Question: fmt.Sprintf("Is %d < x?", i), Solution: "So 1."}
		p.ID = runstore.ProblemID(id, p.Question)
		p.SetAnswer("1")
		written = append(written, p)
		p.Status, p.SecondSolve = status, &runstore.SecondSolve{Answer: "3", Solution: "So 3."}
		p.SetAttempts([]runstore.Attempt{{Answer: "2", Grade: runstore.Grade{Verdict: runstore.Wrong, GradedBy: "a judge"}}})
		tried = append(tried, p)
	}
	stamp := runstore.Stamp{Image: id + ".png"}
	must(t, run.Commit(runstore.Change{ImageID: id, Files: map[string][]byte{stamp.Image: []byte("pixels")}, Results: []*runstore.Result{
		{Stage: runstore.Generate, Stamp: stamp, Problems: written},
		{Stage: runstore.Verify, Stamp: stamp, Problems: written},
		{Stage: runstore.Difficulty, Stamp: stamp, Problems: tried},
	}}))
	return tried
}

func read(t failer, run *runstore.Run, names ...string) string {
	t.Helper()
	data, err := os.ReadFile(run.Path(names...))
	must(t, err)
	return string(data)
}

func TestReviewsAndUndosAlwaysLeaveTheFilesAsAModelPredicts(t *testing.T) {
	run, pictures := create(t), 0
	statuses := []runstore.Status{runstore.Qualified, runstore.Disputed, runstore.Solved}
	rapid.Check(t, func(t *rapid.T) {
		pictures++
		id := fmt.Sprint("p", pictures)
		problems := commit(t, run, id, statuses...)
		states := []string{read(t, run, "3_difficulty", id, "problems.jsonl")}
		qualified := [][]bool{{true, false, false}}
		for _, step := range rapid.SliceOfN(rapid.IntRange(0, 7), 0, 3).Draw(t, "steps") {
			at, accept := step%3, step < 3
			decision := map[bool]runstore.Decision{true: runstore.Accept, false: runstore.Reject}[accept]
			switch {
			case step >= 6 && len(states) > 1:
				_, err := run.Undo()
				must(t, err)
				states, qualified = states[:len(states)-1], qualified[:len(qualified)-1]
				if now := read(t, run, "3_difficulty", id, "problems.jsonl"); now != states[len(states)-1] {
					t.Fatalf("undo left %s", now)
				}
			case step >= 6:
			case accept && at == 2:
				if run.Decide(problems[at], runstore.Review{Decision: decision}) == nil {
					t.Fatal("a solved problem was accepted")
				}
			default:
				must(t, run.Decide(problems[at], runstore.Review{Decision: decision}))
				next := slices.Clone(qualified[len(qualified)-1])
				next[at] = accept
				states, qualified = append(states, read(t, run, "3_difficulty", id, "problems.jsonl")), append(qualified, next)
			}
			for i, want := range qualified[len(qualified)-1] {
				if got := strings.Contains(read(t, run, "3_difficulty", id, "qualified.jsonl"), problems[i].ID); got != want {
					t.Fatalf("problem %d qualified: %v", i, got)
				}
			}
		}
	})
}

func TestANewAnswerRegradesAndTakesASolutionThatArguesForIt(t *testing.T) {
	for _, c := range []struct {
		answer, solution string
		qualifies        bool
	}{{"3", "So 3.", true}, {"4", "", true}, {"2", "", false}, {`\frac{2}{2}`, "So 1.", true}} {
		run := create(t)
		problems := commit(t, run, "p", runstore.Disputed)
		before := read(t, run, "3_difficulty/p/problems.jsonl")
		must(t, run.Decide(problems[0], runstore.Review{Decision: runstore.Accept, Answer: c.answer}))
		picture, err := run.Picture("p")
		must(t, err)
		if p := picture.Problems()[0]; p.ReferenceAnswer != c.answer || p.Solution != c.solution || p.Qualifies() != c.qualifies || p.Status != runstore.Disputed {
			t.Errorf("answer %s: got %+v", c.answer, p)
		}
		_, err = reopen(t, run).Undo()
		must(t, err)
		if after := read(t, run, "3_difficulty/p/problems.jsonl"); after != before {
			t.Errorf("undo after a restart left %s", after)
		}
	}
}

func TestAReviewThatACrashCutShortIsFinishedByRepair(t *testing.T) {
	run := create(t)
	problems := commit(t, run, "p", runstore.Qualified)
	qualified, log := read(t, run, "3_difficulty/p/qualified.jsonl"), read(t, run, "commits.jsonl")
	must(t, run.Decide(problems[0], runstore.Review{Decision: runstore.Reject}))
	must(t, os.WriteFile(run.Path("3_difficulty/p/qualified.jsonl"), []byte(qualified), 0o644))
	must(t, os.WriteFile(run.Path("commits.jsonl"), []byte(log+`{"image_id":"p","dirty":true}`+"\n"), 0o644))

	ledger, err := reopen(t, run).Ledger()
	must(t, err)
	_, err = ledger.Repair()
	must(t, err)
	if left := read(t, run, "3_difficulty/p/qualified.jsonl"); left != "" || ledger.Funnel().Counts.Rejected != 1 {
		t.Errorf("still qualified: %s", left)
	}
}

func TestPicturesAreLinkedAndMathStaysReadable(t *testing.T) {
	run := create(t)
	commit(t, run, "p", runstore.Solved)
	first, err := os.Stat(run.Path("1_generate/p/p.png"))
	must(t, err)
	last, err := os.Stat(run.Path("3_difficulty/p/p.png"))
	must(t, err)
	if !os.SameFile(first, last) || !strings.Contains(read(t, run, "1_generate/p/problems.jsonl"), "0 < x") {
		t.Error("the picture was copied, or < was escaped")
	}
}

func TestTheJournalReturnsWhatAnyWriterRecordedWhereverItIsTorn(t *testing.T) {
	run := create(t)
	texts := map[string]string{}
	var writers sync.WaitGroup
	for w, writer := range []*runstore.Run{run, reopen(t, run)} {
		for i := range 6 {
			id := fmt.Sprintf(`图 "%d" \ %d`, w, i)
			text := strings.Repeat("\\frac{1}{2}\n\x00", i*4000)
			texts[id] = text
			writers.Go(func() {
				if err := writer.Record(&runstore.Call{ImageID: id, CostUSD: new(0.5)}, runstore.Exchange{Instructions: "Be right.", Reply: text}); err != nil {
					t.Error(err)
				}
			})
		}
	}
	writers.Wait()
	paths, _ := filepath.Glob(run.Path("journal", "*.calls.jsonl"))
	whole, err := os.ReadFile(paths[0])
	must(t, err)
	rapid.Check(t, func(rt *rapid.T) {
		kept := whole[:rapid.IntRange(0, len(whole)).Draw(rt, "bytes kept")]
		must(rt, os.WriteFile(paths[0], kept, 0o644))
		reader, found := reopen(t, run), 0
		for id, text := range texts {
			calls, err := reader.CallsOf(id)
			must(rt, err)
			for _, call := range calls {
				found++
				if exchange, err := reader.Exchange(&call); err != nil || exchange != (runstore.Exchange{Instructions: "Be right.", Reply: text}) {
					rt.Fatalf("%s came back changed: %v", id, err)
				}
			}
		}
		spend, err := reader.Spend()
		must(rt, err)
		if want := 6 + bytes.Count(kept, []byte("\n")); found != want || spend.Total.KnownUSD != 0.5*float64(want) {
			rt.Fatalf("found %d calls for $%v, want %d", found, spend.Total.KnownUSD, want)
		}
	})
}

func TestOnlyOnePipelineRunsAtATime(t *testing.T) {
	first := create(t)
	second := reopen(t, first)
	if err := second.Claim(); !errors.Is(err, runstore.ErrBusy) || !second.Busy() {
		t.Errorf("a second claim gave %v", err)
	}
	must(t, first.Close())
	must(t, second.Claim())
}

func TestOpenAndCreateRefuseWhatIsNotTheirs(t *testing.T) {
	dir := t.TempDir()
	must(t, os.WriteFile(filepath.Join(dir, "thesis.tex"), nil, 0o644))
	if _, err := runstore.Create(dir, runstore.Manifest{}); !errors.Is(err, runstore.ErrNoRun) {
		t.Errorf("created in a used folder: %v", err)
	}
	if entries, _ := os.ReadDir(dir); len(entries) != 1 {
		t.Errorf("the folder changed: %v", entries)
	}
	must(t, os.WriteFile(filepath.Join(dir, "run.json"), []byte(`{"format_version": 99, "settings": 1}`), 0o644))
	if _, err := runstore.Open(dir); err == nil || !strings.Contains(err.Error(), "upgrade") {
		t.Errorf("a later format gave %v", err)
	}
	if _, err := create(t).Picture("../outside"); err == nil {
		t.Error("an id led out of the run")
	}
}

func TestTheSpotCheckNeeds73Of73(t *testing.T) {
	for counts, needed := range map[runstore.Counts]int{{}: 73, {Sampled: 73, SampledSound: 73}: 0, {Sampled: 10, SampledSound: 9}: 100} {
		if got := counts.SpotCheck().Needed; got != needed {
			t.Errorf("%d of %d: needs %d more, want %d", counts.SampledSound, counts.Sampled, got, needed)
		}
	}
}

func TestALedgerThatFollowsItsOwnCommitsAgreesWithTheFolders(t *testing.T) {
	run, pictures := create(t), 0
	writers := []*runstore.Run{run, reopen(t, run)}
	following, err := run.Ledger()
	must(t, err)
	rapid.Check(t, func(t *rapid.T) {
		pictures++
		id := fmt.Sprint("p", pictures%7)
		result := &runstore.Result{Stage: runstore.Generate, Stamp: runstore.Stamp{
			Revision: rapid.IntRange(0, 2).Draw(t, "revision"), Recipe: rapid.SampledFrom([]string{"a", "b"}).Draw(t, "recipe"),
			Input: rapid.StringMatching(`[a-c/]{0,4}`).Draw(t, "input"), CostUSD: float64(rapid.IntRange(0, 8).Draw(t, "cost")) / 4,
		}}
		must(t, rapid.SampledFrom(writers).Draw(t, "writer").Commit(runstore.Change{ImageID: id, Results: []*runstore.Result{result}}))
		if rapid.Bool().Draw(t, "looks away") {
			return
		}
		must(t, following.Refresh())
		afresh, err := run.Ledger()
		must(t, err)
		stored, err := run.Result(id, runstore.Generate)
		must(t, err)
		stored.Stamp.At = time.Time{}
		if got := following.Of(id).Stamp(runstore.Generate); *got != stored.Stamp || following.Funnel() != afresh.Funnel() {
			t.Fatalf("the ledger has %+v and %+v; the folders %+v and %+v", got, following.Funnel(), stored.Stamp, afresh.Funnel())
		}
	})
}

func TestThoseWhoLookAtARunAreNotTakenForItsPipeline(t *testing.T) {
	run := create(t)
	if !reopen(t, run).Busy() {
		t.Fatal("a claimed run looks idle")
	}
	must(t, run.Release())
	var readers sync.WaitGroup
	for range 4 {
		reader := reopen(t, run)
		readers.Go(func() {
			for range 2000 {
				if reader.Busy() {
					t.Error("an idle run looks busy")
					return
				}
			}
		})
	}
	readers.Wait()
}
