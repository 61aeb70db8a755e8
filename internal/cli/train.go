package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"mmforge/internal/train"
	"mmforge/pipeline"
	"mmforge/pipeline/engine"
	"mmforge/pipeline/lessons"
	"mmforge/runstore"
	"mmforge/runstore/export"
	"mmforge/tui"
)

func trainCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "train",
		Short:   "Train the solver or the diagram generator on what a run made",
		Long:    "Trains on a run's qualified problems, less its test split. The gradient steps are Python recipes, started through uv or --python.",
		Example: "  mmforge train solver --run-dir output/first\n  mmforge train generator --run-dir output/evolved",
		Args:    cobra.NoArgs,
		RunE:    func(*cobra.Command, []string) error { return usagef("say what to train: solver or generator") },
	}
	cmd.AddCommand(
		learnerCommand(train.KindSolver, train.DefaultSolver, "Train a vision-language model by GRPO, rewarded by `mmforge grade`",
			"When all of a group's samples score zero, the verified solution joins the group as its one positive.", "--run-dir output/first --steps 200"),
		learnerCommand(train.KindGenerator, train.DefaultGenerator, "Train a LoRA that draws figures from their instructions",
			"It learns from the (drawing instruction, picture) pairs that evolve makes. `mmforge draw` samples from it.", "--run-dir output/evolved"),
	)
	return cmd
}

func runtimeFlags(f *pflag.FlagSet, r *train.Runtime) {
	f.StringVar(&r.Python, "python", "", "an interpreter or virtual environment with the recipes' packages (default: through uv)")
	f.BoolVar(&r.SkipCheck, "skip-memory-check", false, "go ahead even if the machine seems too small for the model")
}

func trainingFlags(f *pflag.FlagSet, o *train.SolverOptions, kind train.Kind) {
	passes, batch, rate := "2", "2", "1e-5, or 1e-6 with --full"
	if kind == train.KindGenerator {
		passes, batch, rate = "10", "4", "1e-4"
	}
	runtimeFlags(f, &o.Runtime)
	f.IntVar(&o.Steps, "steps", 0, "optimizer steps in all (default: "+passes+" passes over the examples)")
	f.IntVar(&o.Batch, "batch", 0, "examples a step on each GPU (default "+batch+")")
	f.Float64Var(&o.LearningRate, "learning-rate", 0, "the constant learning rate (default "+rate+")")
	f.IntVar(&o.Rank, "rank", 0, "the rank of a new LoRA (default 16)")
	f.IntVar(&o.Resolution, "resolution", 0, "a picture's longest side in pixels (default 1024)")
	f.IntVar(&o.SaveEvery, "save-every", 0, "steps between checkpoints (default 25)")
	f.IntVar(&o.GPUs, "gpus", 0, "how many GPUs to use (default: all)")
	if kind == train.KindSolver {
		f.IntVar(&o.Group, "group", 0, "samples for each problem (default 8)")
		f.IntVar(&o.MaxTokens, "max-tokens", 0, "the token cap of one sample (default 2048)")
		f.BoolVar(&o.NoReference, "no-reference", false, "plain GRPO, for comparison: never inject the verified solution")
		f.BoolVar(&o.Full, "full", false, "train all weights, not a LoRA")
	}
}

type learner struct {
	kind      train.Kind
	runDir    string
	testShare float64
	headless  bool
	options   train.SolverOptions
	flags     *settingsFlags
}

func learnerCommand(kind train.Kind, model, short, long, example string) *cobra.Command {
	cmd := &cobra.Command{
		Use: string(kind), Short: short, Args: noFolderArgument, Example: fmt.Sprintf("  mmforge train %s %s", kind, example),
		Long: short + ".\n" + long + "\nThe same command resumes from the latest checkpoint.",
	}
	l, f := &learner{kind: kind}, cmd.Flags()
	f.StringVar(&l.runDir, "run-dir", "", "the run to learn from")
	f.StringVar(&l.options.Model, "model", model, "a Hub name, a model's folder, or an earlier training's folder")
	f.StringVar(&l.options.Dir, "out", "", "the folder for checkpoints (default <run>/train/"+string(kind)+")")
	f.Float64Var(&l.testShare, "test-share", export.DefaultTestShare, "the share of pictures held out, as for export and eval")
	f.Uint32Var(&l.options.Seed, "seed", 1, "fixes the order of examples and the samples")
	trainingFlags(f, &l.options, kind)
	f.BoolVar(&l.headless, "headless", false, "a line for each step in place of the charts")
	l.flags = addFileFlags(cmd, lookFlags)
	_ = cmd.MarkFlagRequired("run-dir")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error { return l.run(cmd) }
	return cmd
}

func (l *learner) run(cmd *cobra.Command) error {
	run, err := runstore.Open(l.runDir)
	if err != nil {
		return err
	}
	defer run.Close()
	o, name := &l.options, string(l.kind)
	if o.NoReference {
		name += "-no-reference"
	}
	o.Dir = cmp.Or(o.Dir, run.Path(lessons.Dir, name))
	lesson, err := lessons.From(cmd.Context(), run, l.kind, l.testShare)
	if err != nil {
		return err
	}
	title := fmt.Sprintf("%s: %s from %s", l.kind, pipeline.Count(lesson.Size(), "example"), run.Name())
	if run.Manifest.Simulated {
		title += " (simulated data)"
	}
	printLines(cmd.ErrOrStderr(), []string{dotted(title, lesson.LeftOut)})

	// The first interrupt saves a checkpoint, and the second does not wait for one.
	ctx, stop := context.WithCancel(cmd.Context())
	defer stop()
	onFirstInterrupt(ctx, stop)
	aborted := make(chan struct{})
	abort := sync.OnceFunc(func() { close(aborted) })
	defer context.AfterFunc(cmd.Context(), abort)()
	o.Abort = aborted

	var checkpoint train.Checkpoint
	work := func() (err error) {
		checkpoint, err = lesson.Teach(ctx, *o)
		return err
	}
	if l.headless || !hasScreen(cmd) {
		o.OnStatus = progressTo(cmd)
		o.OnStep = func(step train.Step) { o.OnStatus(lessons.Describe(l.kind, step)) }
		err = work()
	} else {
		err = l.watch(cmd, title, stop, abort, work)
	}
	if checkpoint.Dir != "" {
		printLines(cmd.OutOrStdout(), []string{fmt.Sprintf("step %d is saved in %s", checkpoint.Step, checkpoint.Dir)})
	}
	if errors.Is(err, context.Canceled) {
		return engine.ErrInterrupted
	}
	return err
}

func (l *learner) watch(cmd *cobra.Command, title string, stop, abort func(), work func() error) error {
	settings, err := l.flags.load(nil)
	if err != nil {
		return err
	}
	options, err := l.flags.appOptions(cmd, settings)
	if err != nil {
		return err
	}
	board := &tui.Training{Title: title, Solver: l.kind == train.KindSolver}
	earlier, _ := train.Metrics(l.options.Dir) // a new training has none
	board.Begin(earlier)
	l.options.OnStep, l.options.OnStatus = board.Step, board.Status
	return tui.WatchTraining(cmd.Context(), options, board, stop, abort, work)
}
