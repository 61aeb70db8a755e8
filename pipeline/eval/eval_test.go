package eval

import (
	"bytes"
	"context"
	"errors"
	"image"
	"image/png"
	"math"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"mmforge/corpus/ingest"
	"mmforge/internal/config"
	"mmforge/internal/llm"
	"mmforge/internal/llm/loopback"
	"mmforge/pipeline/engine"
	"mmforge/prompts"
	"mmforge/runstore"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// sit runs an exam in dir on the rows, against a provider that answers by reply.
func sit(t *testing.T, dir string, x *Exam, rows []ingest.Row, reply func(loopback.Call) loopback.Answer) (*Result, error) {
	t.Helper()
	server, err := loopback.Start(func(_ context.Context, call loopback.Call) loopback.Answer { return reply(call) })
	must(t, err)
	defer server.Close()
	var picture bytes.Buffer
	must(t, png.Encode(&picture, image.NewGray(image.Rect(0, 0, 32, 32+len(rows)))))
	settings := config.Defaults()
	if settings.Judge.Model = "judge"; x.Settings != nil {
		settings = *x.Settings
	}
	settings.BaseURL, settings.Solver.Model = server.URL, "solver"
	x.Settings, x.Prompts, x.Samples = &settings, prompts.Default(), max(x.Samples, 1)
	x.Source = func(_ context.Context, visit func(ingest.Row) error) (err error) {
		for _, row := range rows {
			row.Picture = picture.Bytes()
			err = errors.Join(err, visit(row))
		}
		return err
	}
	run, err := runstore.Open(dir)
	if err != nil {
		run, err = runstore.Create(dir, runstore.Manifest{})
		must(t, errors.Join(err, run.SaveManifest()))
	}
	defer run.Close()
	e, err := engine.New(run, &settings, engine.Options{RetryWait: time.Microsecond})
	must(t, err)
	defer e.Close()
	census, err := x.Count(t.Context())
	must(t, err)
	return x.Run(t.Context(), e, run, census)
}

func TestFailedCallsStandApartAndAResumeMakesOnlyThose(t *testing.T) {
	rows := []ingest.Row{
		{Question: "Q-right", Answer: "12", Category: "a"}, {Question: "Q-wrong", Answer: "12", Category: "a"},
		{Question: "Q-prose", Answer: "12", Category: "b"}, {Question: "Q-refused", Answer: "12", Category: "b"},
		{Question: "Q-down", Answer: "12", Category: "b"}, {Skip: &ingest.Skip{Reason: ingest.NoPicture}},
	}
	var votes, calls atomic.Int32
	down := true
	reply := func(call loopback.Call) loopback.Answer {
		calls.Add(1)
		has := func(text string) bool { return strings.Contains(call.Text, text) }
		switch {
		case call.Model == "judge" && has("Q-prose"):
			return loopback.Answer{Text: "<equal>" + []string{"yes", "no", "yes"}[votes.Add(1)-1] + "</equal>"}
		case call.Model == "judge":
			return loopback.Answer{Text: "<equal>none</equal>"}
		case has("Q-down") && down:
			return loopback.Answer{Status: 500}
		case has("Q-wrong"):
			return loopback.Answer{Text: `\boxed{13}`}
		case has("Q-prose"):
			return loopback.Answer{Text: "I count a dozen of them"}
		case has("Q-refused"):
			return loopback.Answer{Text: "I cannot tell."}
		}
		return loopback.Answer{Text: `\boxed{\frac{24}{2}}`}
	}
	dir := t.TempDir()
	r, err := sit(t, dir, &Exam{}, rows, reply)
	if !errors.Is(err, engine.ErrWorkLeft) || *r.Mean != 0.5 || r.Problems != 4 || r.Failed != 1 || r.Wrong != 2 || r.Skipped["no picture"] != 1 || votes.Load() != 3 {
		t.Errorf("%+v, %v", r, err)
	}
	down = false
	calls.Store(0)
	r, err = sit(t, dir, &Exam{}, rows, reply)
	if err != nil || *r.Mean != 0.6 || r.Categories["b"].Problems != 3 || calls.Load() != 1 {
		t.Errorf("%+v, %v after %d calls", r, err, calls.Load())
	}
}

func TestMultipleChoiceIsGradedByLetterOrByTheOptionsValue(t *testing.T) {
	row := &ingest.Row{Options: []string{"30", "45", `\frac{1}{2}`, "A"}, Letter: "C", Answer: `\frac{1}{2}`}
	for want, answers := range map[runstore.Verdict][]string{
		runstore.Right:  {"C", "(C)", `\text{C}`, `\textbf{(C)}`, "C.", `C. \frac{1}{2}`, "(C) 0.5", "0.5", `\text{Option C}`, "choice (C)", `\text{Option } C`},
		runstore.Wrong:  {"A", "B: 45", "45", "A, C", "A and C", "Option B"},
		runstore.Unsure: {"E", "C. 45", "(C) or (B)", "Option C or B", "17"},
	} {
		for _, given := range answers {
			if got := byRules(row, given); got != want {
				t.Errorf("%q is %s, not %s", given, got, want)
			}
		}
	}
}

func TestDiagramsScoreStrictAndRelaxed(t *testing.T) {
	r, err := sit(t, t.TempDir(), &Exam{Diagrams: true}, []ingest.Row{{Question: "Draw well."}, {Question: "Draw badly."}}, func(call loopback.Call) loopback.Answer {
		second, spelling := "yes", "2"
		if strings.Contains(call.Text, "badly") {
			second, spelling = "No", "1"
		}
		return loopback.Answer{Text: "<constraint>yes: a circle</constraint><constraint>" + second + ": a chord</constraint><spelling>" + spelling +
			"</spelling><consistency>2</consistency><readability>2</readability>"}
	})
	if err != nil || *r.Strict != 0.5 || math.Abs(*r.Relaxed-(1+0.6)/2) > 1e-9 {
		t.Errorf("%+v, %v", r, err)
	}
}

func TestTwoResultsCompareProblemByProblem(t *testing.T) {
	var rows []ingest.Row
	for _, name := range strings.Fields("Q-a Q-b Q-c Q-d Q-e Q-f Q-g Q-h Q-i Q-j Q-k Q-l") {
		rows = append(rows, ingest.Row{ID: name, Question: name, Answer: "1"})
	}
	solving := func(letters string) string {
		dir := t.TempDir()
		_, err := sit(t, dir, &Exam{}, rows, func(call loopback.Call) loopback.Answer {
			_, name, _ := strings.Cut(call.Text, "Q-")
			return loopback.Answer{Text: map[bool]string{true: `\boxed{1}`, false: `\boxed{2}`}[strings.Contains(letters, name[:1])]}
		})
		must(t, err)
		return dir
	}
	c, err := Compare(solving("ab"), solving("bcdefghijk"))
	must(t, err)
	// Nine against one: twice the chance of at most one head in ten tosses.
	if len(c.BetterInB) != 9 || c.BetterInA[0] != "Q-a" || math.Abs(c.P-22.0/1024) > 1e-12 || math.Abs(c.Difference-8.0/12) > 1e-12 {
		t.Errorf("%+v", c)
	}
}

func TestRunningOutOfTokensScoresAsWrongUntilTheCapIsRaised(t *testing.T) {
	rows := []ingest.Row{{Question: "Q-easy", Answer: "1"}, {Question: "Q-hard", Answer: "1"}}
	var calls atomic.Int32
	reply := func(call loopback.Call) loopback.Answer {
		if calls.Add(1); strings.Contains(call.Text, "Q-hard") && call.MaxTokens < 1000 {
			return loopback.Answer{Text: "Let me think", Finish: "length", Usage: llm.Usage{Prompt: 9, Completion: call.MaxTokens}}
		}
		return loopback.Answer{Text: `\boxed{1}`}
	}
	dir, settings := t.TempDir(), config.Defaults()
	for _, sitting := range []struct{ limit, cutOff, calls int }{{100, 1, 3}, {100, 1, 0}, {1000, 0, 1}, {100, 0, 0}} {
		calls.Store(0)
		settings.Solver.MaxTokens = sitting.limit
		r, err := sit(t, dir, &Exam{Settings: &settings}, rows, reply)
		if err != nil || r.CutOff != sitting.cutOff || *r.Mean != 1-float64(sitting.cutOff)/2 || int(calls.Load()) != sitting.calls {
			t.Errorf("%+v: %+v, %v after %d calls", sitting, r, err, calls.Load())
		}
	}
}

func TestAJudgeThatOnlyOneSideHadMakesNoDifference(t *testing.T) {
	rows := []ingest.Row{{Question: "How many?", Answer: "12"}}
	judged, unjudged := t.TempDir(), t.TempDir()
	for dir, x := range map[string]*Exam{judged: {}, unjudged: {NoJudge: true}} {
		_, err := sit(t, dir, x, rows, func(call loopback.Call) loopback.Answer {
			return loopback.Answer{Text: map[string]string{"solver": "I count a dozen of them", "judge": "<equal>yes</equal>"}[call.Model]}
		})
		must(t, err)
	}
	if c, err := Compare(judged, unjudged); err != nil || !c.RulesOnly || c.Difference != 0 {
		t.Errorf("%+v, %v", c, err)
	}
	if c, err := Compare(judged, judged); err != nil || c.RulesOnly || c.MeanA != 1 {
		t.Errorf("%+v, %v", c, err)
	}
}

func TestTwoGeneratorsCompareByInstructionUnderOneJudge(t *testing.T) {
	inspected := func(judge, met string, rows ...ingest.Row) string {
		dir, settings := t.TempDir(), config.Defaults()
		settings.Judge.Model = judge
		_, err := sit(t, dir, &Exam{Diagrams: true, Settings: &settings}, rows, func(loopback.Call) loopback.Answer {
			return loopback.Answer{Text: "<constraint>" + met + ": a circle</constraint><spelling>2</spelling><consistency>2</consistency><readability>2</readability>"}
		})
		must(t, err)
		return dir
	}
	circle, square := ingest.Row{Question: "Draw a circle."}, ingest.Row{Question: "Draw a square."}
	before := inspected("judge", "no", circle) // with another number of rows, the pictures differ
	if c, err := Compare(before, inspected("judge", "yes", square, circle)); err != nil || c.Problems != 1 || c.Difference != 1 {
		t.Errorf("%+v, %v", c, err)
	}
	if _, err := Compare(before, inspected("another", "yes", circle)); err == nil || !strings.Contains(err.Error(), "one --judge-model") {
		t.Errorf("two judges gave %v", err)
	}
}
