package cli

import (
	"fmt"

	"github.com/spf13/cobra"

	"mmforge/pipeline/eval"
	"mmforge/runstore"
)

func reviewCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "review [DIR]",
		Short: "Open a run in the app, on its qualified problems",
		Long: `Opens a run to browse, review and chart it, also while another process is running it.
It needs a key only if you rerun or resume from there. Press ? for the keys.`,
		Example: `  mmforge review
  mmforge review output/first
  mmforge review --run-dir output/first --graphics braille --theme light`,
	}
	dir := addRunToRead(cmd)
	flags := addSettingsFlags(cmd, lookFlags)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		run, err := runstore.Open(*dir)
		if err != nil {
			return err
		}
		_ = run.Close() // it wrote nothing
		if run.Manifest.Command == eval.Command {
			return fmt.Errorf("%s is an evaluation, with no problems to review; `mmforge status %[1]s` prints its score, and its items.jsonl has each answer", *dir)
		}
		if !hasScreen(cmd) {
			return fmt.Errorf("review needs a terminal; without one, use `mmforge status %s`", *dir)
		}
		return flags.openApp(cmd, run.Dir)
	}
	return cmd
}
