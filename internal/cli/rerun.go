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
		if evolves(flags.dir) {
			return rerunEvolved(cmd, flags, request)
		}
		if !slices.Contains(runstore.Chain, request.Stage) {
			return usagef("--stage is %q; choose generate, verify or difficulty", request.Stage)
		}
		if own := string(pipeline.RoleOf(request.Stage)) + "-model"; cmd.Flags().Changed(own) {
			request.Model = cmp.Or(request.Model, cmd.Flag(own).Value.String())
		}
		l, err := flags.propose(order{dir: flags.dir, span: pipeline.Whole, rerun: true})
		if err != nil {
			return err
		}
		defer l.close()
		plan := []string{fmt.Sprintf("rerun %s for %s; estimated cost %s", request.Stage, pipeline.Count(len(request.Images), "picture"), l.Forecast.RerunCost(request))}
		if err := l.Check(request); err != nil {
			return err
		}
		if flags.dryRun {
			printLines(cmd.OutOrStdout(), plan)
			return nil
		}
		printLines(cmd.ErrOrStderr(), plan)
		return flags.watch(cmd, l, func(ctx context.Context, forge *pipeline.Forge) error { return forge.Rerun(ctx, request) })
	}
	return cmd
}
