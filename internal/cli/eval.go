package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"mmforge/corpus/ingest"
	"mmforge/internal/config"
	"mmforge/pipeline"
	"mmforge/pipeline/engine"
	"mmforge/pipeline/eval"
	"mmforge/pipeline/probe"
	"mmforge/runstore"
	"mmforge/runstore/export"
)

// evalTokens leaves a reasoning model more room than the solver has in a round of evolve, and fits a 32k context.
const evalTokens = 16_384

type evalFlags struct {
	*settingsFlags
	exam                         eval.Exam
	input                        ingest.Input
	pairs                        []string
	dir, prompts                 string
	testShare                    float64
	asJSON, dryRun, compare, yes bool
}

func evalCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "eval",
		Short: "Score a served model on a dataset, score drawn diagrams, or compare two results",
		Long: `Scores a model on anything that ingest reads, or on a run's test split. Multiple choice stays multiple choice.
Rules grade first, then a judge by the best of three votes. Failed calls are reported apart from wrong answers.
With the same --run-dir it resumes, and pays for no reply twice.`,
		Example: `  mmforge eval --input MathVision/data/test.jsonl --model doubao-seed-2-0-pro --run-dir output/eval/before
  mmforge eval --input output/first --model my-model --solver-url http://localhost:8000/v1 --samples 4
  mmforge eval --compare output/eval/before output/eval/after
  mmforge eval --diagrams --input drawn/metadata.jsonl`,
	}
	f, set := &evalFlags{}, cmd.Flags()
	set.StringVar(&f.input.Path, "input", "", "a dataset, or a run for its test split")
	set.StringVar(&f.input.Images, "images", "", "one more folder that pictures may come from")
	set.StringArrayVar(&f.pairs, "map", nil, "which field holds what, such as question=stem, as for ingest")
	set.StringVar(&f.input.OptionBase, "option-base", "", "0 or 1, where answers are option numbers, as for ingest")
	set.Float64Var(&f.testShare, "test-share", export.DefaultTestShare, "the size of a run's test split, as for export")
	set.IntVar(&f.exam.Samples, "samples", 1, "replies to each problem")
	set.BoolVar(&f.exam.NoJudge, "no-judge", false, "rules only: what they can't call right is wrong")
	set.BoolVar(&f.exam.Diagrams, "diagrams", false, "have the judge score the input's pictures against their instructions")
	set.BoolVar(&f.compare, "compare", false, "compare the two evaluations whose folders follow")
	set.StringVar(&f.dir, "run-dir", "", "the evaluation's folder (default "+runsDir+"/eval/eval_<timestamp>)")
	set.StringVar(&f.prompts, "prompts", "", "a folder whose templates replace those of the same name")
	set.BoolVar(&f.asJSON, "json", false, "print JSON")
	set.BoolVar(&f.dryRun, "dry-run", false, "print the plan and its cost, and do nothing")
	set.BoolVarP(&f.yes, "yes", "y", false, "start a large evaluation with no budget without asking")
	set.Bool("headless", false, "") // as in run; an evaluation always is
	_ = set.MarkHidden("headless")
	set.SetNormalizeFunc(func(_ *pflag.FlagSet, name string) pflag.NormalizedName {
		if name == "solver-model" { // its name in evolve and check
			name = "model"
		}
		return pflag.NormalizedName(name)
	})
	f.settingsFlags = addSettingsFlags(cmd, func(set *pflag.FlagSet, s *config.Settings) {
		set.StringVar(&s.Solver.Model, "model", s.Solver.Model, "the model under test; also --solver-model")
		set.IntVar(&s.Solver.MaxTokens, "max-tokens", cmp.Or(s.Solver.MaxTokens, evalTokens), "its token cap")
	}, modelFlags(config.Judge), limitFlags)
	f.addSolverURL()
	cmd.RunE = func(cmd *cobra.Command, args []string) (err error) {
		switch {
		case f.compare && len(args) == 2:
			return printComparison(cmd.OutOrStdout(), args[0], args[1], f.asJSON)
		case f.compare:
			return usagef("--compare takes two evaluations' folders")
		case len(args) > 0 && f.pairs == nil:
			return usagef("%q is no flag; name the dataset with --input", args[0])
		case f.input.Path == "":
			return usagef("name the dataset with --input")
		case f.exam.Samples < 1 || f.exam.Samples > 256:
			return usagef("--samples must be from 1 to 256")
		}
		if err := checkOptionBase(f.input.OptionBase); err != nil {
			return err
		}
		if f.input.Map, err = ingest.ParseMap(append(f.pairs, args...)); err != nil {
			return usageError{err}
		}
		return f.run(cmd)
	}
	return cmd
}

func (f *evalFlags) run(cmd *cobra.Command) error {
	f.dir = cmp.Or(f.dir, newRunDir(filepath.Join(eval.Command, eval.Command)))
	run, err := runstore.Open(f.dir)
	if err != nil && !errors.Is(err, runstore.ErrNoRun) {
		return err
	}
	if run != nil {
		defer run.Close()
		if run.Manifest.Command != eval.Command {
			return fmt.Errorf("%s is no evaluation's folder; to score a model on that run, name it with --input", f.dir)
		}
	}
	census, err := f.prepare(cmd.Context(), run)
	if err != nil {
		return err
	}
	x := &f.exam
	if err := x.MayReplace(f.dir, census); err != nil {
		return err
	}
	if !f.dryRun {
		if err := f.ready(cmd.Context(), run == nil); err != nil {
			return err
		}
	}
	plan, large := f.describe(census)
	if !showPlan(cmd, f.dryRun, plan) {
		return nil
	}
	if large && !f.yes {
		if err := askToSpend(cmd, allLocal(x.Settings, x.Roles())); err != nil {
			return err
		}
	}
	if run != nil {
		err = run.Claim()
	} else if run, err = runstore.Create(f.dir, runstore.Manifest{Command: eval.Command}); err == nil {
		defer run.Close()
	}
	if err != nil {
		return err
	}
	return f.score(cmd, run, census)
}

// ready reports why the evaluation can't start. On a server that ignores names, a judge that the user never chose
// would be the model under test, marking its own answers.
func (f *evalFlags) ready(ctx context.Context, isNew bool) error {
	x := &f.exam
	if err := engine.Ready(x.Settings, x.Roles()[0]); err != nil || !slices.Contains(x.Roles(), config.Judge) {
		return err
	}
	if err := engine.Ready(x.Settings, config.Judge); err != nil {
		return fmt.Errorf("the judge: %w; --no-judge grades by rules alone", err)
	}
	judge, err := x.Settings.Model(config.Judge)
	if err != nil || !isNew || f.set.Changed("judge-model") {
		return err
	}
	if judge.Name == config.Defaults().Judge.Model && judge.BaseURL != config.DefaultBaseURL && probe.Unlisted(ctx, judge) {
		return fmt.Errorf("%s does not list the judge, %s; name the server with --solver-url in place of --base-url, choose a --judge-model that it has, or pass --no-judge",
			judge.BaseURL, judge.Name)
	}
	return nil
}

// score sits the exam in a claimed folder, and prints the result however far it got.
func (f *evalFlags) score(cmd *cobra.Command, run *runstore.Run, census eval.Census) error {
	x := &f.exam
	if err := pipeline.SaveSetup(run, *x.Settings, x.Prompts); err != nil {
		return err
	}
	e, err := engine.New(run, x.Settings, engine.Options{})
	if err != nil {
		return err
	}
	defer e.Close()
	var result *eval.Result
	err = followPlainly(cmd, e, func() string { return fmt.Sprintf("%d/%d scored", x.Scored(), census.Usable) }, func(ctx context.Context) (err error) {
		result, err = x.Run(ctx, e, run, census)
		return err
	})
	return errors.Join(err, printResult(cmd.OutOrStdout(), f.dir, result, f.asJSON))
}

// describe says what the evaluation will do, and whether a person should confirm its cost.
func (f *evalFlags) describe(census eval.Census) (plan []string, large bool) {
	x := &f.exam
	model := x.Model()
	forecast := pipeline.Forecast{Unpriced: model}
	if usd, known := x.Guess(); known {
		forecast = pipeline.Forecast{USD: [3]float64{usd}}
	}
	estimate := forecast.Cost([3]int{census.Usable})
	plan = append(overruled(x.Settings, f.dir), fmt.Sprintf("%s: %s to score; estimated cost %s", f.dir, pipeline.Count(census.Usable, "problem"), estimate))
	for _, role := range x.Roles() {
		plan = append(plan, fmt.Sprintf("the %s is %s at %s", role, x.Settings.Of(role).Model, x.Settings.Of(role).BaseURL))
	}
	if scored := manifestOf(f.input.Path); scored.Command != "" && !scored.Evolves() && scored.Settings.Target.Model == model {
		plan = append(plan, "these problems were chosen because "+model+" failed them, so its score here understates it; measure a gain on other data")
	}
	return plan, isLarge(x.Settings, estimate, census.Usable*x.Samples)
}

// prepare reads the settings, the prompts and the whole input. run is nil for a new evaluation.
func (f *evalFlags) prepare(ctx context.Context, run *runstore.Run) (census eval.Census, err error) {
	x := &f.exam
	if x.Settings, err = f.load(run); err != nil {
		return census, err
	}
	x.Settings.Solver.MaxTokens = cmp.Or(x.Settings.Solver.MaxTokens, evalTokens)
	if x.Prompts, err = pipeline.PromptsFor(run, f.prompts); err != nil {
		return census, err
	}
	f.input.Unlabelled = x.Diagrams
	x.Source = eval.Dataset(f.input)
	if manifestOf(f.input.Path).Command != "" && !x.Diagrams {
		x.Source = eval.TestSplit(f.input.Path, f.testShare)
	}
	return x.Count(ctx)
}
