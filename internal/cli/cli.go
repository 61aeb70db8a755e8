// Package cli is the command line: it parses flags, wires the packages together and picks the exit code.
package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/spf13/cobra"

	"mmforge/internal/plain"
)

// Streams are the process's standard files. Results go to Out, progress to Err.
type Streams struct {
	In       io.Reader
	Out, Err io.Writer
}

// Main runs one command line and returns its exit code.
func Main(args []string, streams Streams, signals <-chan os.Signal) int {
	ctx, release := watchSignals(context.Background(), signals)
	defer release()

	root := rootCommand()
	root.SetArgs(args)
	root.SetIn(streams.In)
	root.SetOut(streams.Out)
	root.SetErr(streams.Err)
	// Whatever fails before this hook is a mistake in the command line.
	parsed := false
	root.PersistentPreRunE = func(cmd *cobra.Command, _ []string) error {
		err := errors.Join(cmd.ValidateRequiredFlags(), cmd.ValidateFlagGroups())
		parsed = err == nil
		return err
	}
	cmd, err := root.ExecuteContextC(ctx)
	if err == nil {
		return 0
	}
	if !parsed {
		err = usageError{err}
	}
	code, message := exitCode(err), plain.Line(err.Error())
	if code == exitUsage {
		message += fmt.Sprintf(" (see `%s --help`)", cmd.CommandPath())
	}
	fmt.Fprintln(streams.Err, "mmforge:", message)
	return code
}
