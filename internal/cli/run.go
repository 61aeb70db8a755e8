package cli

import (
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"mmforge/internal/config"
	"mmforge/pipeline"
	"mmforge/pipeline/cluster"
	"mmforge/pipeline/socratic"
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
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		if server.Address != "" {
			return submit(cmd, flags, server, *window)
		}
		return runStages(cmd, flags, order{dir: flags.dir, span: pipeline.Whole})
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
		return runStages(cmd, flags, o)
	}
	return cmd
}

func runStages(cmd *cobra.Command, flags *runFlags, o order) error {
	l, err := flags.propose(o)
	if err != nil {
		return err
	}
	defer l.close()
	if l.Plan.Waiting > 0 && l.Plan.Waiting == l.run.Manifest.Seeds.Pictures {
		return fmt.Errorf("no picture of %s is ready for %s; run `mmforge %s` first", l.dir, o.span.From, runstore.Chain[o.span.From.Index()-1])
	}
	if err := l.Ready(); err != nil && !flags.dryRun {
		return err
	}
	if goOn, err := flags.announce(l, o.span); !goOn {
		return err
	}
	return flags.watch(cmd, l, func(ctx context.Context, forge *pipeline.Forge) error { return forge.Run(ctx, o.span) })
}

// announce prints the plan, and reports whether to go on with it.
func (f *runFlags) announce(l *launch, span pipeline.Span) (bool, error) {
	if f.dryRun {
		printLines(f.cmd.OutOrStdout(), l.describe(span))
		return false, nil
	}
	printLines(f.cmd.ErrOrStderr(), l.describe(span))
	if !l.large() || f.yes {
		return true, nil
	}
	roles := span.Roles(l.settings)
	if l.rounds != nil {
		roles = socratic.Roles
	}
	err := askToSpend(f.cmd, l.settings, roles...)
	return err == nil, err
}

// watch starts the launch, shows the work until it ends, and prints the run's status.
func (f *runFlags) watch(cmd *cobra.Command, l *launch, work func(context.Context, *pipeline.Forge) error) error {
	if !f.headless && hasScreen(cmd) {
		return f.watchInApp(cmd, l, work)
	}
	forge, err := l.start(false)
	if err != nil {
		return err
	}
	err = followPlainly(cmd, forge, func() string { return funnelLine(forge) }, func(ctx context.Context) error { return work(ctx, forge) })
	l.close()
	return errors.Join(err, printStatus(cmd, l.dir, false))
}
