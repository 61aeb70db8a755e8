package pipeline_test

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"mmforge/internal/llm/loopback"
	"mmforge/pipeline"
	"mmforge/pipeline/engine"
	"mmforge/runstore"
)

func TestChangingOneThingRedoesOnlyThat(t *testing.T) {
	w := newWorld(t, 1, "hard", "sometimes")
	expect(t, "the first run", w.run(), "confirm:1 generate:1 target:7 verify:1")
	expect(t, "a resume", w.run(), "")
	w.settings.Attempts = 6
	expect(t, "more attempts", w.run(), "target:2")
	w.settings.Attempts, w.settings.MaxCorrect = 3, 1
	expect(t, "another --max-correct", w.run(), "confirm:1")
	expect(t, "outcomes", w.outcomes("p0"), "qualified, qualified")
	w.settings.Target.Model = "target-2"
	expect(t, "another target", w.run(), "target-2:6")
	w.settings.Passes = 2
	expect(t, "another pass", w.run(), "confirm:2 generate:1 target-2:6 verify:1")
	expect(t, "generated", w.status().Funnel.Counts.Generated, 4)
}

func TestThePlanSaysWhatIsStaleAndWhy(t *testing.T) {
	w := newWorld(t, 2, "easy")
	w.run()
	edited := t.TempDir()
	w.must(os.WriteFile(filepath.Join(edited, "target.tmpl"), []byte("Put it in \\boxed{}.\n=== each call ===\n{{.Question}}\n"), 0o644))
	w.settings.Attempts = 2
	proposal, err := pipeline.Propose(t.Context(), pipeline.Launch{Dir: w.dir, Run: w.store(), Settings: &w.settings, Span: pipeline.Whole, Prompts: edited})
	w.must(err)
	expect(t, "plan", strings.Join(proposal.Plan.Redone(), "\n"), "difficulty is stale for 2 pictures (changed: target prompt, attempts)")
}

func TestDamageIsRepairedWithoutACall(t *testing.T) {
	truncate := func(pattern string) func(string) error {
		return func(dir string) error {
			paths, _ := filepath.Glob(filepath.Join(dir, pattern))
			file, err := os.OpenFile(paths[0], os.O_APPEND|os.O_WRONLY, 0)
			if err != nil {
				return err
			}
			_, err = file.WriteString(`{"image_id":"p0","sta`)
			return errors.Join(err, file.Close(), os.RemoveAll(filepath.Join(dir, "3_difficulty")))
		}
	}
	remove := func(name string) func(string) error {
		return func(dir string) error { return os.RemoveAll(filepath.Join(dir, name)) }
	}
	write := func(name, text string) func(string) error {
		return func(dir string) error { return os.WriteFile(filepath.Join(dir, name), []byte(text), 0o644) }
	}
	for name, damage := range map[string]func(dir string) error{
		"a stage":             remove("2_verify"),
		"one picture's stage": remove("1_generate/p1"),
		"the commit log":      remove("commits.jsonl"),
		"the caches":          remove(".cache"),
		"the prompts":         remove("prompts"),
		"a file of records":   remove("3_difficulty/p1/qualified.jsonl"),
		"a stamp":             remove("2_verify/p1/.stamp.json"),
		"a picture":           remove("3_difficulty/p1/p1.png"),
		"a garbled file":      write("1_generate/p1/problems.jsonl", "{oops"),
		"an emptied file":     write("2_verify/p1/dropped.jsonl", ""),
		"a torn journal":      truncate("journal/*.calls.jsonl"),
		"a torn commit log":   truncate("commits.jsonl"),
		"a swap cut short": func(dir string) error {
			return os.Rename(filepath.Join(dir, "2_verify/p0"), filepath.Join(dir, "2_verify/.old-p0"))
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := newWorld(t, 2, "hard", "easy", "invalid")
			w.run()
			w.must(w.rerun(pipeline.Rerun{Images: []string{"p1"}, Stage: runstore.Generate}))
			before, question := w.status(), w.problems("p1")[0].Question
			files := w.files()

			moved := filepath.Join(t.TempDir(), "moved")
			w.must(errors.Join(os.Rename(w.dir, moved), os.RemoveAll(w.settings.SeedDir), damage(moved)))
			w.dir = moved
			expect(t, "calls", w.run(), "")
			expect(t, "files", w.files(), files)
			expect(t, "counts", w.status().Funnel.Counts, before.Funnel.Counts)
			expect(t, "spend", w.status().Spend.Total.Calls, before.Spend.Total.Calls)
			expect(t, "the rerun's question", w.problems("p1")[0].Question, question)
		})
	}
}

func TestARerunIsFreshKeepsWhatItReplacesAndCanBeTakenBack(t *testing.T) {
	w := newWorld(t, 2, "hard")
	w.run()
	first, other := w.problems("p0")[0], w.problems("p1")[0]

	w.must(w.rerun(pipeline.Rerun{Images: []string{"p0"}, Stage: runstore.Generate, Model: "generate-2"}))
	expect(t, "calls", w.made(), "confirm:1 generate-2:1 target:4 verify:1")
	expect(t, "a resume leaves the chosen model", w.run(), "")
	expect(t, "replaced", w.problems("p0")[0].ID != first.ID, true)
	expect(t, "the other picture", w.problems("p1")[0].ID, other.ID)

	w.must(w.store().GoBack("p0", 1))
	expect(t, "taken back", w.problems("p0")[0].ID, first.ID)
	expect(t, "a resume leaves the chosen revision", w.run(), "")
	w.must(w.rerun(pipeline.Rerun{Images: []string{"p0"}, Stage: runstore.Difficulty}))
	expect(t, "a rerun never replays", w.made(), "confirm:1 target:4")
	versions, err := w.store().Versions("p0")
	w.must(err)
	expect(t, "versions", slices.Equal(versions, []int{1, 2, 3}), true)
}

func TestAFailedRerunLeavesTheOldResultInForce(t *testing.T) {
	w := newWorld(t, 1, "hard")
	w.run()
	before := w.problems("p0")[0].ID
	w.setInterference(failing("target", loopback.Answer{Status: 500}))
	request := pipeline.Rerun{Images: []string{"p0"}, Stage: runstore.Generate}
	expect(t, "work left", errors.Is(w.rerun(request), engine.ErrWorkLeft), true)
	expect(t, "the problem", w.problems("p0")[0].ID+w.outcomes("p0"), before+"qualified")

	w.setInterference(nil)
	w.made()
	w.must(w.rerun(request))
	expect(t, "the same command resumes", w.made(), "confirm:1 target:4")
}

func TestForceRedoesAStageAndRetiresWhatNoLongerFollows(t *testing.T) {
	w := newWorld(t, 2, "hard")
	w.run()
	span := pipeline.Span{From: runstore.Generate, Through: runstore.Generate}
	w.must(w.with(pipeline.Launch{Span: span, Force: true}, engine.Options{}, func(f *pipeline.Forge) error { return f.Run(t.Context(), span) }))
	expect(t, "calls", w.made(), "generate:2")
	expect(t, "qualified from the old problems", w.status().Funnel.Counts.Qualified, 0)
	expect(t, "the rest", w.run(), "confirm:2 target:8 verify:2")
}

func TestARewrittenQuestionAloneIsVerifiedAgain(t *testing.T) {
	w := newWorld(t, 1, "hard", "easy")
	w.run()
	w.must(w.store().Decide(w.problems("p0")[0], runstore.Review{Decision: runstore.Rewrite, Question: "Find KIND-hard-99."}))
	expect(t, "qualified before it is verified", w.status().Funnel.Counts.Qualified, 0)
	w.must(w.try())
	for _, call := range w.requests {
		expect(t, "problems in a request", strings.Join(marker.FindAllString(call.Text, -1), " "), "KIND-hard-99")
	}
	expect(t, "calls", w.made(), "confirm:1 target:4 verify:1")
	expect(t, "qualified", w.status().Funnel.Counts.Qualified, 1)

	_, err := w.store().Undo()
	w.must(err)
	expect(t, "after undo", w.outcomes("p0"), "qualified, solved")
	expect(t, "a resume", w.run(), "")
}

func TestAReviewSurvivesOnlyARerunThatLeavesItsProblem(t *testing.T) {
	w := newWorld(t, 1, "hard")
	w.run()
	w.must(w.store().Decide(w.problems("p0")[0], runstore.Review{Decision: runstore.Reject}))
	w.must(w.rerun(pipeline.Rerun{Images: []string{"p0"}, Stage: runstore.Verify}))
	expect(t, "qualified after a rerun of verify", w.status().Funnel.Counts.Qualified, 0)
	w.must(w.rerun(pipeline.Rerun{Images: []string{"p0"}, Stage: runstore.Generate}))
	expect(t, "qualified after a rerun of generate", w.status().Funnel.Counts.Qualified, 1)
}

// files lists the prompts, pictures and records that are in force, with their sizes.
func (w *world) files() (list string) {
	for _, pattern := range []string{"prompts/*", "?_*/p?/[^.]*"} {
		paths, _ := filepath.Glob(filepath.Join(w.dir, pattern))
		for _, path := range paths {
			info, err := os.Stat(path)
			w.must(err)
			list += fmt.Sprintln(strings.TrimPrefix(path, w.dir), info.Size())
		}
	}
	return list
}

func TestARerunCutShortBetweenCommitsIsNotPaidTwice(t *testing.T) {
	w := newWorld(t, 1, "hard")
	w.run()
	w.must(w.rerun(pipeline.Rerun{Images: []string{"p0"}, Stage: runstore.Generate}))
	question := w.problems("p0")[0].Question
	for _, stage := range []string{"2_verify", "3_difficulty"} { // as if only the first of three folders had been swapped
		place := filepath.Join(w.dir, stage, "p0")
		w.must(errors.Join(os.RemoveAll(place), os.Rename(filepath.Join(w.dir, "history/p0/1", stage), place)))
	}
	w.must(os.Remove(filepath.Join(w.dir, "commits.jsonl")))
	expect(t, "calls", w.run(), "")
	expect(t, "the rerun's problem", w.problems("p0")[0].Question+w.outcomes("p0"), question+"qualified")
}

func TestAPictureKeepsTheModelThatARoleFlagChoseForItsRerun(t *testing.T) {
	w := newWorld(t, 1, "hard")
	w.run()
	w.settings.Target.Model = "target-2"
	w.must(w.rerun(pipeline.Rerun{Images: []string{"p0"}, Stage: runstore.Difficulty, Model: "target-2"}))
	w.settings.Target.Model = "target"
	w.must(os.RemoveAll(filepath.Join(w.dir, "3_difficulty")))
	expect(t, "calls to rebuild it", w.run(), "")
	expect(t, "its target", w.problems("p0")[0].TargetModel, "target-2")
}

func TestARunWithoutItsCorpusSaysSoAndIsNotFinished(t *testing.T) {
	w := newWorld(t, 3, "easy")
	w.must(w.with(pipeline.Launch{Span: pipeline.Whole}, engine.Options{}, func(f *pipeline.Forge) error { return f.Finish(t.Context(), "p0") }))
	moved := filepath.Join(t.TempDir(), "moved")
	w.must(os.Rename(w.settings.SeedDir, moved))
	expect(t, "the error", strings.HasPrefix(fmt.Sprint(w.try()), "2 pictures can't be started"), true)
	expect(t, "state", w.status().State(), "unfinished")
	w.settings.SeedDir = moved
	expect(t, "with the corpus again", w.run(), "generate:2 target:2 verify:2")
}

func TestStatusSeesAnEditedPrompt(t *testing.T) {
	w := newWorld(t, 1, "easy")
	w.run()
	expect(t, "before", w.status().State(), "finished")
	w.must(os.WriteFile(filepath.Join(w.dir, "prompts", "target.tmpl"), []byte("Put it in \\boxed{}.\n=== each call ===\n{{.Question}}\n"), 0o644))
	expect(t, "after", w.status().State(), "unfinished")
}

func TestAReviewDuringARerunIsKept(t *testing.T) {
	w := newWorld(t, 1, "hard")
	w.run()
	reviewer, seen := w.store(), w.problems("p0")[0]
	var failure error
	w.setInterference(func(call loopback.Call, _ int, _ string) *loopback.Answer {
		if call.Model == "confirm" {
			w.mu.Lock()
			defer w.mu.Unlock()
			failure = reviewer.Decide(seen, runstore.Review{Decision: runstore.Rewrite, Question: "Find KIND-easy-99."})
		}
		return nil
	})
	w.must(w.rerun(pipeline.Rerun{Images: []string{"p0"}, Stage: runstore.Verify}))
	w.setInterference(nil)
	w.must(failure)
	expect(t, "qualified", w.status().Funnel.Counts.Qualified, 0)
	expect(t, "calls for the new question", w.run(), "target:1 verify:1")
}
