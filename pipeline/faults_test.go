package pipeline_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"mmforge/internal/config"
	"mmforge/internal/llm"
	"mmforge/internal/llm/loopback"
	"mmforge/pipeline"
	"mmforge/pipeline/engine"
)

func failing(model string, answer loopback.Answer) func(loopback.Call, int, string) *loopback.Answer {
	return func(call loopback.Call, _ int, _ string) *loopback.Answer {
		if call.Model == model {
			return &answer
		}
		return nil
	}
}

const falseStart = `At first sight \boxed{7}, but`

var faults = map[string]loopback.Answer{
	"500":            {Status: 500},
	"error in a 200": {Code: "upstream_error", Text: "It failed."},
	"cut stream":     {Text: falseStart, Finish: loopback.Cut},
	"length":         {Text: falseStart, Finish: "length"},
	"filter":         {Finish: "content_filter"},
	"only thoughts":  {Text: `<think>\boxed{7}</think>`},
	"refusal":        {Text: "I'm sorry, I can't help with that."},
}

func TestAFaultIsRetriedAndNeverBecomesAVerdict(t *testing.T) {
	for name, fault := range faults {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := newWorld(t, 1, "wordy")
			w.settings.Attempts = 1
			w.setInterference(func(_ loopback.Call, n int, _ string) *loopback.Answer {
				if n == 1 {
					return &fault
				}
				return nil
			})
			expect(t, "calls", w.run(), "generate:2 judge:2 target:2 verify:2")
			expect(t, "outcome", fmt.Sprint(w.outcomes("p0"), *w.problems("p0")[0].Difficulty), "solved0")
		})
	}
}

func TestFaultsThatLastLeaveTheWorkOpenWithItsCause(t *testing.T) {
	for model, want := range map[string]string{"generate": "", "verify": "", "target": "undetermined", "confirm": "undetermined"} {
		t.Run(model, func(t *testing.T) {
			t.Parallel()
			w := newWorld(t, 1, "hard")
			w.setInterference(failing(model, loopback.Answer{Status: 502, Text: "gateway down"}))
			err := w.try()
			expect(t, "work left", errors.Is(err, engine.ErrWorkLeft) && strings.Contains(err.Error(), "gateway down"), true)
			expect(t, "outcome", w.outcomes("p0"), want)
			expect(t, "status names it", w.status().Troubles[0].ImageID, "p0")
			w.setInterference(nil)
			w.run()
			expect(t, "after a resume", w.outcomes("p0"), "qualified")
			expect(t, "paid calls", w.status().Spend.Total.Calls, 7)
		})
	}
}

func TestACutOffBatchKeepsItsCompleteItemsAndRaisesTheCap(t *testing.T) {
	w := newWorld(t, 1, "easy", "easy", "easy")
	w.setInterference(func(call loopback.Call, n int, sound string) *loopback.Answer {
		switch {
		case call.Model == "target" || n > 2:
			return nil
		case n == 1:
			return &loopback.Answer{Text: sound[:20], Finish: "length"}
		}
		return &loopback.Answer{Text: sound[:len(sound)-20], Finish: "length"}
	})
	w.must(w.try())
	var verify []string
	for _, call := range w.requests {
		if call.Model == "verify" {
			verify = append(verify, fmt.Sprint(len(marker.FindAllString(call.Text, -1)), " at ", call.MaxTokens))
		}
	}
	expect(t, "verify calls", strings.Join(verify, ", "), "3 at 64000, 3 at 128000, 1 at 64000")
	expect(t, "outcomes", w.outcomes("p0"), "solved, solved, solved")
}

func TestARoleThatAlwaysFailsStopsTheRunEarly(t *testing.T) {
	w := newWorld(t, 100, "easy")
	w.settings.Concurrency = 2
	w.setInterference(failing("generate", loopback.Answer{Text: "Once upon a time"}))
	err := w.try()
	expect(t, "the reason", errors.Is(err, engine.ErrWorkLeft) && strings.Contains(err.Error(), "generate role is failing (unusable reply"), true)
	expect(t, "stopped early", w.calls["generate"] < 40, true)
}

func TestOneBadPictureStopsNothing(t *testing.T) {
	w := newWorld(t, 3, "easy")
	w.must(os.Remove(filepath.Join(w.settings.SeedDir, "images", "p0.png")))
	w.must(os.WriteFile(filepath.Join(w.settings.SeedDir, "images", "p1.png"), []byte("<html>"), 0o644))
	w.run()
	status := w.status()
	expect(t, "outcome", w.outcomes("p2"), "solved")
	expect(t, "reported", len(status.Troubles), 2)
	expect(t, "state", status.State(), "finished")
}

func TestAnEmptyBalanceStopsAtOnceOrPausesWhenAttended(t *testing.T) {
	w := newWorld(t, 20, "easy")
	w.settings.Concurrency = 2
	w.setInterference(failing("generate", loopback.Answer{Status: 403, Code: "insufficient_user_quota"}))
	err := w.try()
	expect(t, "the reason", errors.Is(err, engine.ErrWorkLeft) && strings.Contains(err.Error(), "balance"), true)
	expect(t, "refused calls", w.calls["generate"] <= 4, true)

	w.must(w.with(pipeline.Launch{Span: pipeline.Whole}, engine.Options{Attended: true}, func(f *pipeline.Forge) error {
		events := f.Subscribe()
		go func() {
			for event := range events {
				if event.Kind == engine.Halted {
					w.setInterference(nil)
					f.Resume()
				}
			}
		}()
		return f.Run(t.Context(), pipeline.Whole)
	}))
	expect(t, "solved", w.status().Funnel.Counts.Solved, 20)
}

func TestStopLetsCallsInFlightLand(t *testing.T) {
	w := newWorld(t, 1, "easy")
	err := w.with(pipeline.Launch{Span: pipeline.Whole}, engine.Options{}, func(f *pipeline.Forge) error {
		w.setInterference(func(call loopback.Call, _ int, _ string) *loopback.Answer {
			if call.Model == "verify" {
				f.Stop()
			}
			return nil
		})
		return f.Run(t.Context(), pipeline.Whole)
	})
	expect(t, "error", err, engine.ErrInterrupted)
	expect(t, "calls", w.made(), "generate:1 verify:1")
	expect(t, "the resume", w.run(), "target:1")
}

func TestTheBudgetHoldsAcrossResumesAndBuysFinishedPictures(t *testing.T) {
	for name, tokens := range map[string]int{"cheaper than guessed": 200, "dearer than guessed": 30_000} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := newWorld(t, 60, "hard", "easy")
			w.setInterference(func(_ loopback.Call, _ int, sound string) *loopback.Answer {
				return &loopback.Answer{Text: sound, Usage: llm.Usage{Prompt: 100, Completion: tokens}}
			})
			picture := 8 * float64(tokens) * 10 / 1e6
			w.settings.Concurrency, w.settings.Budget = 200, 20.5*picture
			for range 2 {
				expect(t, "work left", errors.Is(w.try(), engine.ErrWorkLeft), true)
			}
			status := w.status()
			if spent, finished := status.Spend.Total.KnownUSD, status.Funnel.Pictures[2]; spent > 1.05*w.settings.Budget || finished < 16 {
				t.Errorf("spent $%.2f of $%.2f and finished %d of 20 affordable pictures", spent, w.settings.Budget, finished)
			}
		})
	}
}

func TestAnUnknownPriceIsNeverZeroAndRefusesABudget(t *testing.T) {
	w := newWorld(t, 1, "easy")
	w.settings.Target.Price = nil
	w.run()
	report, err := w.status().Report()
	w.must(err)
	expect(t, "cost", w.status().Spend.Total.Cost(), "$0.02 + unknown")
	expect(t, "JSON", strings.Contains(string(report), `"cost_usd": null`), true)
	w.settings.Budget = 1
	expect(t, "refused", engine.Ready(&w.settings, pipeline.Whole.Roles(&w.settings)...) != nil, true)
}

func TestAKeyThatCannotBeSentStopsTheRun(t *testing.T) {
	w := newWorld(t, 1, "easy")
	loaded, err := config.Load(config.Sources{Saved: &w.settings, BaseURL: w.settings.BaseURL, APIKey: "two\nlines"})
	w.must(err)
	w.settings = *loaded
	expect(t, "the reason", strings.Contains(fmt.Sprint(w.try()), "line break"), true)
}

func TestAShortBatchGoesOnIfTheGeneratorWritesNoMore(t *testing.T) {
	w := newWorld(t, 1, "easy")
	w.settings.PerImage = 2
	w.setInterference(func(call loopback.Call, n int, _ string) *loopback.Answer {
		if call.Model == "generate" && n > 1 {
			return &loopback.Answer{Text: "I have nothing to add."}
		}
		return nil
	})
	expect(t, "calls", w.run(), "generate:3 target:1 verify:1")
	w.must(os.RemoveAll(filepath.Join(w.dir, "1_generate")))
	expect(t, "calls to rebuild it", w.run(), "")
}

func TestADiskThatFillsUpLosesNoReply(t *testing.T) {
	w := newWorld(t, 2, "hard")
	var looks atomic.Int32
	options := engine.Options{Room: func() (uint64, bool) { return 0, looks.Add(1) > 5 }}
	err := w.with(pipeline.Launch{Span: pipeline.Whole}, options, func(f *pipeline.Forge) error { return f.Run(t.Context(), pipeline.Whole) })
	expect(t, "the reason", errors.Is(err, engine.ErrWorkLeft) && strings.Contains(err.Error(), "nearly full"), true)
	w.must(w.try())
	expect(t, "calls in all", w.made(), "confirm:2 generate:2 target:8 verify:2")
}

func TestACancelLeavesAtOnceAndAResumeAsksOnlyForWhatWasInFlight(t *testing.T) {
	w := newWorld(t, 1, "easy")
	ctx, cancel := context.WithCancel(t.Context())
	left := make(chan struct{})
	w.setInterference(func(call loopback.Call, n int, _ string) *loopback.Answer {
		if call.Model == "verify" && n == 1 {
			cancel()
			<-left
		}
		return nil
	})
	err := w.with(pipeline.Launch{Span: pipeline.Whole}, engine.Options{}, func(f *pipeline.Forge) error { return f.Run(ctx, pipeline.Whole) })
	close(left)
	expect(t, "error", err, engine.ErrInterrupted)
	expect(t, "the resume", w.run(), "target:1 verify:1")
}

// A started picture gets the last of the money, so only the check on each call can hold this budget.
func TestTheBudgetHoldsWithinOnePicture(t *testing.T) {
	w := newWorld(t, 1, "hard")
	const tokens = 2000
	w.setInterference(func(_ loopback.Call, _ int, sound string) *loopback.Answer {
		return &loopback.Answer{Text: sound, Usage: llm.Usage{Completion: tokens}}
	})
	w.run()
	call := w.status().Spend.Total.KnownUSD / float64(w.status().Spend.Total.Calls)
	w.settings.Attempts, w.settings.AllAttempts, w.settings.Concurrency, w.settings.Budget = 100, true, 100, 20.5*call
	_, over := errors.AsType[engine.OverBudget](w.try())
	expect(t, "stopped by the budget", over, true)
	expect(t, "calls in all", w.status().Spend.Total.Calls, 20)
}
