package cli

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"mmforge/pipeline/engine"
)

// folderArgument lets a command that spends nothing take its --run-dir as an argument.
func folderArgument(cmd *cobra.Command, args []string) error {
	switch {
	case len(args) == 0:
		return nil
	case len(args) > 1 || cmd.Flags().Changed("run-dir"):
		return fmt.Errorf("unexpected argument %q: name one run", args[len(args)-1])
	}
	return cmd.Flags().Set("run-dir", args[0])
}

// noFolderArgument is for the commands where a stray word must not start work.
func noFolderArgument(cmd *cobra.Command, args []string) error {
	if len(args) > 0 && cmd.HasParent() {
		return fmt.Errorf("unexpected argument %q: name the run's folder with --run-dir", args[0])
	}
	return cobra.NoArgs(cmd, args)
}

// nameChosenFolder corrects the advice to repeat a command that chose its own folder: it would choose another, and pay again.
// Such a command leaves its choice in --run-dir.
func nameChosenFolder(cmd *cobra.Command) {
	flag, run := cmd.Flags().Lookup("run-dir"), cmd.RunE
	if flag == nil {
		return
	}
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		err := run(cmd, args)
		if err != nil && !flag.Changed && flag.Value.String() != "" {
			return resumeIn{err, flag.Value.String()}
		}
		return err
	}
}

type resumeIn struct {
	error
	dir string
}

func (r resumeIn) Unwrap() error { return r.error }

func (r resumeIn) Error() string {
	return strings.ReplaceAll(r.error.Error(), engine.ErrWorkLeft.Error(), "the same command with --run-dir "+r.dir+" resumes")
}
