package cli

import (
	"fmt"

	"github.com/spf13/cobra"

	"mmforge/runstore"
)

func reviewCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "review",
		Short: "Open a run in the app, on its qualified problems",
		Long: `Opens a run to browse, review and chart it, also while another process is running it.
It needs a key only if you rerun or resume from there. Press ? for the keys.`,
		Example: `  mmforge review --run-dir output/first
  mmforge review --run-dir output/first --graphics braille --theme light`,
		Args: cobra.NoArgs,
	}
	dir := cmd.Flags().String("run-dir", "", "the run's folder")
	flags := addSettingsFlags(cmd, lookFlags)
	_ = cmd.MarkFlagRequired("run-dir")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		run, err := runstore.Open(*dir)
		if err != nil {
			return err
		}
		_ = run.Close() // it wrote nothing
		if !hasScreen(cmd) {
			return fmt.Errorf("review needs a terminal; without one, use `mmforge status --run-dir %s`", *dir)
		}
		return flags.openApp(cmd, run.Dir)
	}
	return cmd
}
