package cluster

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"image"
	"image/png"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"go.temporal.io/sdk/activity"
	"go.temporal.io/sdk/converter"
	"go.temporal.io/sdk/log"
	"go.temporal.io/sdk/testsuite"
	"go.temporal.io/sdk/workflow"

	"mmforge/corpus"
	"mmforge/internal/config"
	"mmforge/internal/llm"
	"mmforge/internal/llm/loopback"
	"mmforge/pipeline"
	"mmforge/pipeline/engine"
	"mmforge/runstore"
)

const centsAPicture = 3

// A site is a submitted run, a provider whose every call costs a cent, and one real worker.
type site struct {
	*testing.T
	dir    string
	worker *Worker
	calls  atomic.Int32
	broke  atomic.Bool
	onCall func(model string)
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func newSite(t *testing.T, pictures int) *site {
	t.Helper()
	s := &site{T: t, dir: filepath.Join(t.TempDir(), "run")}
	server, err := loopback.Start(func(_ context.Context, call loopback.Call) loopback.Answer {
		if s.broke.Load() {
			return loopback.Answer{Status: 402}
		}
		n := s.calls.Add(1)
		if s.onCall != nil {
			s.onCall(call.Model)
		}
		return loopback.Answer{Usage: llm.Usage{Completion: 1000}, Text: map[string]string{
			"generate": fmt.Sprintf("<problem><question>Find SECRET %d.</question><solution>So.</solution><answer>5</answer></problem>", n),
			"verify":   `<verdict id="1"><solution>So 5.</solution><valid>yes</valid><needs_image>yes</needs_image><answer>5</answer></verdict>`,
			"target":   `\boxed{5}`,
		}[call.Model]}
	})
	must(t, err)
	t.Cleanup(server.Close)

	settings := config.Defaults()
	settings.SeedDir, settings.All, settings.PerImage, settings.BaseURL = t.TempDir(), true, 1, "http://127.0.0.1:1/v1"
	for _, role := range config.Roles {
		*settings.Table(role) = config.RoleSettings{Model: string(role), Price: &config.Price{Output: 10}}
	}
	var seeds []corpus.Seed
	files := map[string][]byte{}
	for i := range pictures {
		var file bytes.Buffer
		must(t, png.Encode(&file, image.NewGray(image.Rect(0, 0, 32+i, 32))))
		name := fmt.Sprintf("p%d.png", i)
		seeds, files[name] = append(seeds, corpus.Seed{ID: name, Image: name, Question: "Find x.", Answer: "1"}), file.Bytes()
	}
	_, err = corpus.Add(t.Context(), settings.SeedDir, seeds, files)
	must(t, err)
	proposal, err := pipeline.Propose(t.Context(), pipeline.Launch{Dir: s.dir, Settings: &settings, Span: pipeline.Whole})
	must(t, err)
	forge, err := proposal.Start(engine.Options{})
	must(t, errors.Join(err, forge.Leave()))

	own := config.Defaults()
	own.BaseURL = server.URL
	s.worker = &Worker{Settings: &own, Stages: runstore.Chain, Log: func(string) {}}
	s.worker.prepare(t.Context(), nil)
	t.Cleanup(s.worker.seats.close)
	return s
}

func (s *site) environment() *testsuite.TestWorkflowEnvironment {
	var suite testsuite.WorkflowTestSuite
	suite.SetLogger(log.NewStructuredLogger(slog.New(slog.DiscardHandler)))
	env := suite.NewTestWorkflowEnvironment().SetTestTimeout(time.Minute)
	s.worker.register(env)
	env.RegisterActivityWithOptions(s.worker.work, activity.RegisterOptions{Name: workActivity})
	env.SetOnActivityStartedListener(func(_ *activity.Info, _ context.Context, args converter.EncodedValues) {
		var payload json.RawMessage
		if err := args.Get(&payload); err != nil || bytes.Contains(payload, []byte("SECRET")) {
			s.Errorf("an activity was sent %s (%v)", payload, err)
		}
	})
	return env
}

func (s *site) start(budget float64) *runState {
	return &runState{Dir: s.dir, Window: 3, Budget: budget, Next: &runstore.Place{}}
}

func (s *site) finish(env *testsuite.TestWorkflowEnvironment, state *runState) (end ending) {
	s.Helper()
	env.ExecuteWorkflow(runWorkflowName, state)
	must(s.T, env.GetWorkflowResult(&end))
	return end
}

func (s *site) status() *pipeline.Status {
	s.Helper()
	run, err := runstore.Open(s.dir)
	must(s.T, err)
	defer run.Close()
	status, err := pipeline.ReadStatus(run)
	must(s.T, err)
	return status
}

func (s *site) expectWhole(pictures int) {
	s.Helper()
	if status := s.status(); int(status.Funnel.Counts.Solved) != pictures || int(s.calls.Load()) != centsAPicture*pictures || status.State() != "finished" {
		s.Errorf("%s with %+v after %d calls", status.State(), status.Funnel.Counts, s.calls.Load())
	}
}

func TestTheBudgetHoldsAndAResumePaysForNothingTwice(t *testing.T) {
	s := newSite(t, 21)
	for range 2 {
		end := s.finish(s.environment(), s.start(0.31))
		if finished := s.status().Funnel.Pictures[2]; !end.OverBudget || s.calls.Load() > 32 || finished < 9 {
			t.Errorf("%+v after %d cents and %d pictures", end, s.calls.Load(), finished)
		}
	}
	s.finish(s.environment(), s.start(0))
	s.expectWhole(21)
}

// whenPaused checks the cause of the pause that the run must come to, then sends an order.
func (s *site) whenPaused(env *testsuite.TestWorkflowEnvironment, cause string, then func() order) {
	env.RegisterDelayedCallback(func() {
		var state view
		answer, err := env.QueryWorkflow(stateQuery)
		if err != nil || answer.Get(&state) != nil || !state.Paused || !strings.Contains(state.Cause, cause) {
			s.Errorf("the run is %+v (%v), not paused for %q", state, err, cause)
		}
		env.SignalWorkflow(orderSignal, then())
	}, time.Hour)
}

func TestAnEmptyBalancePausesTheRunUntilItIsResumed(t *testing.T) {
	s := newSite(t, 3)
	s.broke.Store(true)
	env := s.environment()
	s.whenPaused(env, "balance", func() order {
		s.broke.Store(false)
		return order{Resume: true}
	})
	s.finish(env, s.start(0))
	s.expectWhole(3)
}

func TestAWorkerThatCannotDoTheRunSaysWhy(t *testing.T) {
	for cause, spoil := range map[string]func(dir string) error{
		"can't see the run folder": os.RemoveAll,
		"prompts are not those": func(dir string) error {
			return os.WriteFile(filepath.Join(dir, runstore.PromptsDir, "figures.txt"), []byte("Measure freely."), 0o644)
		},
		"format version 2": func(dir string) error {
			return os.WriteFile(filepath.Join(dir, "run.json"), []byte(`{"format_version": 2}`), 0o644)
		},
	} {
		s := newSite(t, 1)
		must(t, spoil(s.dir))
		env := s.environment()
		s.whenPaused(env, cause, func() order { return order{Stop: true} })
		if s.finish(env, s.start(0)); s.calls.Load() != 0 {
			t.Errorf("%s: calls were made", cause)
		}
	}
}

func TestARerunThatIsDeliveredTwiceIsPaidOnce(t *testing.T) {
	s := newSite(t, 1)
	s.finish(s.environment(), s.start(0))
	rerun := batch{Afresh: true, Pictures: []pipeline.Ref{{ID: "p0", From: runstore.Verify}}}
	s.finish(s.environment(), &runState{Dir: s.dir, Window: 3, Queue: []batch{rerun, rerun}})
	if calls := s.calls.Load(); calls != centsAPicture+2 {
		t.Errorf("%d calls", calls)
	}
}

func TestARerunWithAnUnpricedModelIsRefusedUnderABudget(t *testing.T) {
	s := newSite(t, 1)
	must(t, s.worker.seats.with(s.worker, s.dir, func(forge *pipeline.Forge) error {
		forge.Settings().Budget = 1 // as the submitter's forge has it
		remote := &Remote{forge: forge}
		err := remote.Rerun(t.Context(), pipeline.Rerun{Images: []string{"p0"}, Stage: runstore.Difficulty, Model: "home-grown"})
		if err == nil || !strings.Contains(err.Error(), "the price of home-grown is unknown") {
			t.Errorf("got %v", err)
		}
		return nil
	}))
}

func TestAWorkerThatWasGivenUpForDeadCommitsNothing(t *testing.T) {
	s := newSite(t, 1)
	successor, err := runstore.Open(s.dir)
	must(t, err)
	defer successor.Close()
	s.onCall = func(string) { _ = successor.Take("p0", "2") }
	work := func(lease runstore.Lease) int {
		must(t, s.worker.seats.with(s.worker, s.dir, func(forge *pipeline.Forge) error {
			_, err := forge.Work(t.Context(), pipeline.Batch{Pictures: []pipeline.Ref{{ID: "p0"}}, Span: pipeline.Whole, Lease: lease})
			return err
		}))
		return s.status().Funnel.Pictures[0]
	}
	for _, when := range []string{"while it worked", "before it began"} {
		if work("1") != 0 {
			t.Error("a lease committed that was lost", when)
		}
	}
	work("2")
	s.expectWhole(1)
}

func TestALongRunHandsOverToAFreshHistory(t *testing.T) {
	var suite testsuite.WorkflowTestSuite
	suite.SetLogger(log.NewStructuredLogger(slog.New(slog.DiscardHandler)))
	env := suite.NewTestWorkflowEnvironment()
	env.RegisterWorkflowWithOptions(runWorkflow, workflow.RegisterOptions{Name: runWorkflowName})
	env.RegisterWorkflowWithOptions(func(ctx workflow.Context, parent, _ string, _ batch) error {
		return workflow.SignalExternalWorkflow(ctx, parent, "", reportSignal, report{Child: workflow.GetInfo(ctx).WorkflowExecution.ID}).Get(ctx, nil)
	}, workflow.RegisterOptions{Name: batchWorkflowName})
	env.RegisterActivityWithOptions(func(request planRequest) (p page, _ error) {
		for i := range request.Pictures / batchSize {
			p.Batches = append(p.Batches, batch{Pictures: []pipeline.Ref{{ID: fmt.Sprint(request.From.Ordinal + i)}}})
		}
		p.Next = &runstore.Place{Ordinal: request.From.Ordinal + len(p.Batches)} // a run without end
		return p, nil
	}, activity.RegisterOptions{Name: planActivity})
	env.ExecuteWorkflow(runWorkflowName, &runState{Window: 8, Next: &runstore.Place{}})

	next, continued := errors.AsType[*workflow.ContinueAsNewError](env.GetWorkflowError())
	if !continued {
		t.Fatal(env.GetWorkflowError())
	}
	var state runState
	must(t, converter.GetDefaultDataConverter().FromPayloads(next.Input, &state))
	if state.Serial != batchesPerHistory || state.Serial+len(state.Queue) != state.Next.Ordinal || len(state.Queue) > pageBatches || len(state.Lent) > 8 {
		t.Errorf("the state handed over is %+v", state)
	}
}
