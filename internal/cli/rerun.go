package cli

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"mmforge/pipeline"
	"mmforge/runstore"
)

func rerunCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "rerun",
		Short: "Do one stage afresh for one picture, then what follows it",
		Long: `Makes new calls for one stage of one picture and for the stages after it. What it replaces is kept in the
run's history, and stays in force if the rerun fails. Models, prompts and settings given here apply to this
picture alone, and resumes leave its result as it is.`,
		Example: `  mmforge rerun --run-dir output/first --image geo_0412 --stage generate
  mmforge rerun --run-dir output/first --image geo_0412 --stage difficulty --model gpt-5.5`,
	}
	var request pipeline.Rerun
	cmd.Flags().StringArrayVar(&request.Images, "image", nil, "the picture's id; repeat it for several")
	cmd.Flags().StringVar((*string)(&request.Stage), "stage", "", "generate, verify or difficulty; evolve in a run of evolve")
	cmd.Flags().StringVar(&request.Model, "model", "", "another model for that stage")
	flags := addRunFlags(cmd)
	cmd.Flag("run-dir").Usage = "the run's folder"
	hideFlags(cmd, "num-images", "all", "category", "source", "passes", "until-qualified", "yes")
	for _, name := range []string{"run-dir", "image", "stage"} {
		_ = cmd.MarkFlagRequired(name)
	}
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		o := order{dir: flags.dir, span: pipeline.Whole, rerun: true, evolve: evolves(flags.dir)}
		switch {
		case o.evolve && request.Stage != runstore.Evolve:
			return usagef("--stage is %q, and a run of evolve has only the stage evolve", request.Stage)
		case o.evolve:
		case !slices.Contains(runstore.Chain, request.Stage):
			return usagef("--stage is %q; choose generate, verify or difficulty", request.Stage)
		default:
			if own := cmd.Flag(string(pipeline.RoleOf(request.Stage)) + "-model"); own.Changed {
				request.Model = cmp.Or(request.Model, own.Value.String())
			}
		}
		return flags.rerun(o, request)
	}
	return cmd
}

func (f *runFlags) rerun(o order, request pipeline.Rerun) error {
	l, err := f.propose(o)
	if err != nil {
		return err
	}
	defer l.close()
	estimate, err := l.costOf(request)
	if err != nil {
		return err
	}
	plan := fmt.Sprintf("rerun %s for %s; estimated cost %s", request.Stage, pipeline.Count(len(request.Images), "picture"), estimate)
	if !showPlan(f.cmd, f.dryRun, []string{plan}) {
		return nil
	}
	return f.watch(l, func(attended bool) (*shift, error) {
		s, err := l.start(attended)
		if err == nil {
			s.Run = func(ctx context.Context) error { return s.Rerun(ctx, request) }
		}
		return s, err
	})
}
