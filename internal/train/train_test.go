package train

import (
	"context"
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"mmforge/internal/disk"
)

func stepsKept(t *testing.T, dir string) string {
	steps, err := Metrics(dir)
	check(t, err)
	var numbers []int
	for _, s := range steps {
		numbers = append(numbers, s.Step)
	}
	return fmt.Sprint(numbers)
}

func TestStepsAreReportedAndKept(t *testing.T) {
	b := newBench(t)
	var seen []Step
	b.options.OnStep = func(s Step) { seen = append(seen, s) }
	t.Setenv("AIHUBMIX_API_KEY", "secret")
	c := b.mustSolve()

	equal(t, c, Checkpoint{Dir: filepath.Join(b.options.Dir, "checkpoint-5"), Step: 5, Kind: KindSolver, Base: DefaultSolver, Resolution: 1024})
	equal(t, seen[3], Step{Step: 4, Total: 5, Loss: 0.25, Reward: 0.25, Injected: 0.5})
	kept, err := Metrics(b.options.Dir)
	check(t, err)
	equal(t, slices.Equal(kept, seen), true)
	log, _ := os.ReadFile(filepath.Join(b.options.Dir, logFile))
	equal(t, strings.Contains(string(log), "chatter"), true)

	told := b.lastCall()
	equal(t, told.Job.Examples[0], b.problems[0])
	equal(t, told.Job.Grader[1], "grade")
	equal(t, told.Job.TRL != "", true)
	equal(t, slices.Contains(told.Env, "AIHUBMIX_API_KEY=secret"), false)

	b.mustSolve()
	equal(t, b.recipesRun(), "probe solver") // a finished training starts nothing
	b.options.Steps = 7
	b.mustSolve()
	equal(t, stepsKept(t, b.options.Dir), "[1 2 3 4 5 6 7]")
}

func TestCancelSavesFirstAndResumes(t *testing.T) {
	b := newBench(t)
	b.WaitAt = 3
	b.arm()
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	b.options.OnStep = func(s Step) {
		if s.Step == 3 {
			cancel()
		}
	}
	c, err := Solver(ctx, b.problems, b.options)
	refused(t, err, "after step 3")
	equal(t, errors.Is(err, context.Canceled), true)

	b.mustSolve()
	equal(t, b.lastCall().Job.Resume, c.Dir)
	equal(t, stepsKept(t, b.options.Dir), "[1 2 3 4 5]")
}

func TestCrashResumesFromTheLastWholeCheckpoint(t *testing.T) {
	b := newBench(t)
	b.FaultAt = 4
	c, err := b.solve()
	refused(t, err, "last words", logFile)
	equal(t, c.Step, 2)
	metrics := filepath.Join(b.options.Dir, metricsFile)
	data, _ := os.ReadFile(metrics)
	check(t, os.WriteFile(metrics, append(data, `{"step":4,"to`...), 0o600))

	// The run is moved as well.
	moved := filepath.Join(b.Dir, "moved")
	check(t, os.Rename(b.options.Dir, moved))
	b.options.Dir, b.FaultAt, b.problems[0].Picture = moved, 0, b.picture("copy.png", 8)
	equal(t, b.mustSolve().Step, 5)
	equal(t, stepsKept(t, moved), "[1 2 3 4 5]")
}

func TestFaultsAreExplained(t *testing.T) {
	for kind, want := range map[string]string{
		"missing": `pip install "accelerate==`,
		"memory":  "lower the batch",
		"refusal": "two lines (see ",
		"crash":   "solver recipe failed: two lines",
	} {
		b := newBench(t)
		b.Fault, b.FaultAt = event{Event: "error", Kind: kind, Text: "two\n\x1b[1mlines"}, 1
		_, err := b.solve()
		refused(t, err, want)
		equal(t, errors.Is(err, ErrNoPython), kind == "missing")
	}
}

func TestResumeRefusesOtherSettings(t *testing.T) {
	b := newBench(t)
	b.FaultAt = 1
	_, _ = b.solve()
	b.FaultAt, b.options.Rank = 0, 4 // with nothing saved, anything may change
	b.mustSolve()

	b.options.Rank, b.options.NoReference = 8, true
	_, err := b.solve()
	refused(t, err, "rank 4 (not 8), no reference false (not true):")
	b.options.Rank, b.options.NoReference = 4, false
	b.picture("a.png", 9)
	_, err = b.solve()
	refused(t, err, "with other examples:")
	equal(t, stepsKept(t, b.options.Dir), "[1 2 3 4 5]")
}

func TestWorkFolderIsNotShared(t *testing.T) {
	b := newBench(t)
	var second error
	b.options.OnStep = func(Step) { _, second = b.solve() }
	b.mustSolve()
	refused(t, second, "another training")

	b.options.Dir = filepath.Join(b.Dir, "theirs")
	theirs := filepath.Join(b.options.Dir, "checkpoint-500")
	check(t, os.MkdirAll(theirs, 0o755))
	_, err := b.solve()
	refused(t, err, "holds other files")
	equal(t, disk.Exists(theirs), true)
}

func TestTrainingBuildsOnAnEarlierOne(t *testing.T) {
	for _, full := range []bool{false, true} {
		b := newBench(t)
		b.options.Full = full
		first := b.mustSolve()
		b.options.Model, b.options.Dir = b.options.Dir, filepath.Join(b.Dir, "next")
		b.mustSolve()
		want := weights{Base: DefaultSolver, Adapter: first.Dir}
		if full {
			want = weights{Base: first.Dir}
		}
		equal(t, b.lastCall().Job.weights, want)
	}
}

func TestReferencesEndAsARightReply(t *testing.T) {
	picture := newBench(t).problems[0].Picture
	for _, c := range []struct {
		reference, answer, want string
		off                     bool
	}{
		{reference: ` So \boxed{3}. `, answer: "3", want: `So \boxed{3}.`},
		{reference: "Add.", answer: `\( \frac12 \)`, want: "Add.\n\n\\boxed{\\frac12}"},
		{reference: "Add.", answer: `$$3$$`, want: "Add.\n\n\\boxed{3}"},
		{reference: "Add.", answer: `$1$ or $2$`, want: "Add.\n\n\\boxed{$1$ or $2$}"},
		{reference: " ", answer: "3"},
		{reference: "Add.", answer: "3", off: true},
	} {
		given := []Problem{{Picture: picture, Question: "?", Answer: c.answer, Reference: c.reference}}
		got, _, err := prepareProblems(given, c.off)
		check(t, err)
		equal(t, got[0].Reference, c.want)
		equal(t, given[0].Reference, c.reference)
	}
}

func TestBadInputStartsNothing(t *testing.T) {
	for want, spoil := range map[string]func(*bench){
		"nothing to train on":    func(b *bench) { b.problems = nil },
		"problem 1 has no":       func(b *bench) { b.problems[0].Answer = " " },
		"gone.png":               func(b *bench) { b.problems[0].Picture = "gone.png" },
		"unknown format":         func(b *bench) { b.problems[0].Picture = "train.go" },
		"at least 2 samples":     func(b *bench) { b.options.Group = 1 },
		"negative":               func(b *bench) { b.options.Batch = -1 },
		"learning rate":          func(b *bench) { b.options.LearningRate = math.NaN() },
		"needs a work folder":    func(b *bench) { b.options.Dir = "" },
		"neither a folder nor":   func(b *bench) { b.options.Model = "./gone" },
		"nope is no interpreter": func(b *bench) { b.options.Python = "./nope" },
		"install uv":             func(b *bench) { b.options.Python = ""; b.t.Setenv("PATH", b.Dir) },
	} {
		t.Run(want, func(t *testing.T) {
			b := newBench(t)
			spoil(b)
			_, err := b.solve()
			refused(t, err, want)
			equal(t, b.recipesRun(), "")
		})
	}
}

func TestSeveralGPUsGoThroughAccelerate(t *testing.T) {
	b := newBench(t)
	b.Machine.GPUs = []gpu{{"a", 80 * gibibyte}, {"b", 80 * gibibyte}, {"c", 1}}
	b.options.GPUs = 4
	_, err := b.solve()
	refused(t, err, "4 GPUs, but found 3")

	b.options.GPUs, b.options.Steps, b.problems = 2, 0, slices.Repeat(b.problems, 5)
	equal(t, b.mustSolve().Step, 3) // two passes over 5, at 2 a step on each GPU
	told := b.lastCall()
	equal(t, strings.Contains(strings.Join(told.Args, " "), "accelerate.commands.launch --multi_gpu --num_machines 1 --num_processes 2"), true)
	equal(t, slices.Contains(told.Env, "CUDA_VISIBLE_DEVICES=a,b"), true)
}

func TestSmallMachineIsRefusedBeforeLoading(t *testing.T) {
	b := newBench(t)
	b.Machine.Parts[""] = 16 * gibibyte
	_, err := b.solve()
	refused(t, err, DefaultSolver, "36.0 GiB of memory without a GPU", "has 16.0 GiB")
	equal(t, errors.Is(err, ErrTooSmall), true)
	equal(t, b.recipesRun(), "probe")
	b.options.SkipCheck = true
	b.mustSolve()
}

func TestFits(t *testing.T) {
	solver := map[string]int64{"": 16 * gibibyte, "onnx": 99 * gibibyte}
	generator := map[string]int64{"transformer": 40 * gibibyte, "text_encoder": 16 * gibibyte}
	card := func(size int64) []gpu { return []gpu{{Memory: 200 * gibibyte}, {Memory: size * gibibyte}} }
	for _, c := range []struct {
		machine
		use
		want string
	}{
		{machine{Parts: solver, GPUs: card(24)}, use{kind: KindSolver, training: true}, ""},
		{machine{Parts: solver, GPUs: card(16)}, use{kind: KindSolver, training: true}, "18.0 GiB of memory on each GPU"},
		{machine{Parts: solver, GPUs: card(80)}, use{kind: KindSolver, training: true, full: true}, "144.0 GiB"},
		{machine{Parts: solver, Memory: 36 * gibibyte}, use{kind: KindSolver}, ""},
		{machine{Parts: solver, GPUs: card(80), Download: 2 * gibibyte, Disk: gibibyte}, use{kind: KindSolver}, "2.0 GiB of disk"},
		{machine{Parts: generator, GPUs: card(48)}, use{kind: KindGenerator, training: true}, ""},
		{machine{Parts: generator, Memory: 100 * gibibyte}, use{kind: KindGenerator}, "126.0 GiB"},
	} {
		if err := c.fits("m", c.use); c.want == "" {
			check(t, err)
		} else {
			refused(t, err, c.want)
		}
	}
}

func TestGeneratorTrainsAndDraws(t *testing.T) {
	b := newBench(t)
	b.arm()
	pairs := []Drawing{{Instruction: "A square.", Picture: b.problems[0].Picture}}
	o := b.options.Options
	o.Resolution = 100
	_, err := Generator(t.Context(), pairs, o)
	refused(t, err, "multiple of 16")
	o.Resolution = 512
	_, err = Generator(t.Context(), pairs, o)
	refused(t, err, "not a diffusers model")

	b.Machine.Pipeline = true
	b.arm()
	wanted := []Drawing{{"A circle.", filepath.Join(b.Dir, "new", "1.png")}, {"A line.", filepath.Join(b.Dir, "2.PNG")}}
	var drawn []Drawing
	with := DrawOptions{Runtime: o.Runtime, Model: o.Dir, OnDrawn: func(d Drawing) { drawn = append(drawn, d) }}
	equal(t, errors.Is(Draw(t.Context(), wanted, with), ErrNoCheckpoint), true)

	c, err := Generator(t.Context(), pairs, o)
	check(t, err)
	check(t, Draw(t.Context(), wanted, with))
	equal(t, slices.Equal(drawn, wanted), true)
	equal(t, b.lastCall().Job.weights, weights{Base: DefaultGenerator, Adapter: c.Dir})
	equal(t, b.lastCall().Job.Resolution, 512)

	refused(t, Draw(t.Context(), append(wanted, wanted[0]), with), "two pictures")
	refused(t, Draw(t.Context(), []Drawing{{"A line.", "a.jpg"}}, with), ".png")
	_, err = Serve(t.Context(), ServeOptions{Runtime: o.Runtime, Model: o.Dir})
	refused(t, err, "holds a generator")
}
