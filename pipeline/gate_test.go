package pipeline_test

import (
	"bytes"
	"errors"
	"fmt"
	"image/png"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"mmforge/internal/config"
	"mmforge/internal/llm/loopback"
	"mmforge/pipeline/engine"
	"mmforge/runstore"
)

func TestEachKindOfProblemEndsWhereItShould(t *testing.T) {
	for _, c := range []struct {
		kind, want, calls string
		set               func(*config.Settings)
	}{
		{kind: "easy", want: "solved", calls: "generate:1 target:1 verify:1"},
		{kind: "hard", want: "qualified", calls: "confirm:1 generate:1 target:4 verify:1"},
		{kind: "sometimes", want: "solved", calls: "generate:1 target:3 verify:1"},
		{kind: "corrected", want: "qualified"},
		{kind: "invalid", want: "invalid", calls: "generate:1 verify:1"},
		{kind: "needless", want: "needs no picture"},
		{kind: "choice", want: "broke a rule", calls: "generate:1"},
		{kind: "affirmed", want: "broke a rule", calls: "generate:1 verify:1"},
		{kind: "shaky", want: "disputed"},
		{kind: "subtle", want: "disputed"},
		{kind: "overruled", want: "disputed"},
		{kind: "wordy", want: "solved", calls: "generate:1 judge:1 target:1 verify:1"},
		{kind: "unanswered", want: "exhausted", calls: "generate:1 target:6 verify:1"},
		{kind: "guessable", want: "qualified"},
		{kind: "hard", want: "qualified", calls: "generate:1 target:4 verify:1", set: func(s *config.Settings) { s.TrustAgreement = true }},
		{kind: "overruled", want: "disputed", set: func(s *config.Settings) { s.TrustAgreement = true }},
		{kind: "sometimes", want: "solved", calls: "generate:1 target:3 verify:1", set: func(s *config.Settings) { s.Screen = true }},
		{kind: "guessable", want: "disputed", set: func(s *config.Settings) { s.CheckPicture = true }},
		{kind: "hard", want: "qualified", set: func(s *config.Settings) { s.CheckPicture = true }},
		{kind: "overruled", want: "qualified", calls: "generate:1 target:1 verify:1", set: func(s *config.Settings) { s.Attempts, s.NoConfirm = 1, true }},
		{kind: "hard", want: "unverified", calls: "generate:1 target:4", set: func(s *config.Settings) { s.SkipVerify = true }},
		{kind: "hard", want: "too_hard", calls: "generate:1 target:8 verify:1", set: func(s *config.Settings) { _ = s.ApplyPreset("rl") }},
		{kind: "sometimes", want: "qualified", set: func(s *config.Settings) { _ = s.ApplyPreset("rl") }},
		{kind: "easy", want: "solved", calls: "generate:1 target:4 verify:1", set: func(s *config.Settings) { s.AllAttempts = true }},
		{kind: "easy", want: "solved", calls: "generate:1 target:1", set: func(s *config.Settings) { s.Screen = true }},
		{kind: "hard", want: "qualified", calls: "confirm:1 generate:1 target:4 verify:1", set: func(s *config.Settings) { s.Screen = true }},
	} {
		t.Run(c.kind+" is "+c.want, func(t *testing.T) {
			t.Parallel()
			w := newWorld(t, 1, c.kind)
			if c.set != nil {
				c.set(&w.settings)
			}
			if calls := w.run(); c.calls != "" {
				expect(t, "calls", calls, c.calls)
			}
			expect(t, "outcome", w.outcomes("p0"), c.want)
			expect(t, "counted as qualified", w.status().Funnel.Counts.Qualified == 1, c.want == "qualified")
		})
	}
}

func TestTheVerifierIsBlindAndItsAnswerStands(t *testing.T) {
	w := newWorld(t, 1, "corrected", "respelled")
	w.must(w.try())
	for _, call := range w.requests {
		seen := call.Instructions + call.Text
		if call.Model != "generate" && (strings.Contains(seen, "471") || strings.Contains(seen, "9422") || strings.Contains(seen, "SECRET") || call.Picture == nil) {
			t.Errorf("%s saw an answer or no picture: %s", call.Model, call.Text)
		}
	}
	problems := w.problems("p0")
	corrected, respelled := problems[0], problems[1]
	expect(t, "corrected answers", [3]string{corrected.Answer, corrected.ReferenceAnswer, corrected.OriginalAnswer}, [3]string{truth, truth, "4712"})
	expect(t, "solutions", corrected.Solution+corrected.OriginalSolution, "Checked: 4711.SECRET")
	expect(t, "an equal value is no correction", respelled.AnswerCorrected, false)
	expect(t, "what the records cost", runstore.Dollars(corrected.CostUSD+respelled.CostUSD), w.status().Spend.Total.Cost())
}

func TestUntilQualifiedTakesPicturesThenPasses(t *testing.T) {
	few := newWorld(t, 12, "hard", "easy")
	few.settings.UntilQualified = 3
	few.run()
	expect(t, "qualified", few.status().Funnel.Counts.Qualified, 3)
	expect(t, "state", few.status().State(), "finished")

	many := newWorld(t, 2, "hard", "easy")
	many.settings.UntilQualified = 5
	many.run()
	expect(t, "qualified after passes", many.status().Funnel.Counts.Qualified, 5)
	expect(t, "a resume", many.run(), "")

	dry := newWorld(t, 2, strings.Fields(strings.Repeat("invalid ", 30))...)
	dry.settings.UntilQualified = 1
	dry.run()
	expect(t, "generated before giving up", dry.status().Funnel.Counts.Generated, 120)
	expect(t, "a resume once it is dry", dry.run(), "")
	expect(t, "status says so", dry.status().Left.DriedUp, true)
}

func TestAGoalIsResumedInALaterPassDespiteBadPictures(t *testing.T) {
	w := newWorld(t, 3, "hard")
	w.must(os.Remove(filepath.Join(w.settings.SeedDir, "images", "p0.png")))
	w.setInterference(func(call loopback.Call, _ int, _ string) *loopback.Answer {
		if shape, _ := png.DecodeConfig(bytes.NewReader(call.Picture)); shape.Width == 33 { // p1
			return &loopback.Answer{Status: 400, Text: "This picture is not allowed."}
		}
		return nil
	})
	w.settings.UntilQualified, w.settings.Budget = 5, 0.2 // a pass over p2 costs 7 cents
	_, short := errors.AsType[engine.OverBudget](w.try())
	expect(t, "out of budget", short, true)
	expect(t, "qualified by then", w.status().Funnel.Counts.Qualified, 2)
	expect(t, "state", w.status().State(), "unfinished")
	w.settings.Budget = 1
	w.run()
	status := w.status()
	expect(t, "in the end", fmt.Sprint(status.Funnel.Counts.Qualified, " ", status.State(), " ", status.Spend.Total.Cost()), "5 finished $0.35")
}
