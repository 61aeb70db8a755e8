package cli

import (
	"fmt"

	"github.com/spf13/cobra"

	"mmforge/internal/config"
	"mmforge/pipeline"
	"mmforge/pipeline/cluster"
	"mmforge/runstore"
)

func runCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "run",
		Short: "Generate, verify and gate problems; on an existing --run-dir, resume",
		Long: `Takes pictures from the corpus through all three stages, under the live dashboard.
On an existing --run-dir it does only what is missing or stale, and pays for no reply twice.`,
		Example: `  mmforge run --num-images 5 --per-image 6
  mmforge run --all --budget 50 --dry-run
  mmforge run --run-dir output/run_20270102_141000 --attempts 8`,
	}
	makeRun(cmd)
	return cmd
}

// makeRun gives a command the flags and the work of `run`.
func makeRun(cmd *cobra.Command) *runFlags {
	flags := addRunFlags(cmd)
	server := addServerFlags(cmd.Flags())
	window := cmd.Flags().Int("temporal-batches", cluster.DefaultWindow, "batches of four pictures that a cluster works on at a time")
	cmd.RunE = func(*cobra.Command, []string) error {
		if server.Address != "" {
			return flags.submit(server, *window)
		}
		return flags.work(order{dir: flags.dir, span: pipeline.Whole})
	}
	return flags
}

func stageCommand(stage runstore.Stage, short, example string) *cobra.Command {
	cmd := &cobra.Command{
		Use:     string(stage),
		Short:   short,
		Long:    short + ".\nIt redoes what is missing or stale in this one stage, or everything with --force.",
		Example: fmt.Sprintf("  mmforge %s %s", stage, example),
	}
	flags := addRunFlags(cmd)
	cmd.Flags().BoolVar(&flags.force, "force", false, "redo the stage for every picture, with new calls")
	if stage != runstore.Generate {
		_ = cmd.MarkFlagRequired("run-dir")
	}
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		if cmd.Flags().Changed("until-qualified") {
			return usagef("--until-qualified needs all three stages; use `mmforge run`")
		}
		o := order{dir: flags.dir, span: pipeline.Span{From: stage, Through: stage}}
		if stage == runstore.Verify && !cmd.Flags().Changed("skip-verify") {
			o.adjust = func(s *config.Settings) { s.SkipVerify = false } // to ask for the stage is to want it
		}
		return flags.work(o)
	}
	return cmd
}
