package cli

import (
	"encoding/json"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"mmforge/internal/plain"
)

// progressTo returns a log for work that reports a line at a time.
func progressTo(cmd *cobra.Command) func(line string) {
	return func(line string) { printLines(cmd.ErrOrStderr(), []string{line}) }
}

func printJSON(out io.Writer, value any) error {
	encoder := json.NewEncoder(out)
	encoder.SetIndent("", "  ")
	return encoder.Encode(value)
}

// dotted puts the parts that are not empty on one line.
func dotted(parts ...string) string {
	return plain.Line(strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), " · "))
}

// some words a count that is worth a mention only when it is not zero.
func some[N int | int32](n N, what string) string {
	if n == 0 {
		return ""
	}
	return fmt.Sprintf("%d %s", n, what)
}

func printLines(out io.Writer, lines []string) {
	for _, line := range lines {
		fmt.Fprintln(out, plain.Line(line))
	}
}

func isTerminal(stream any) bool {
	file, ok := stream.(*os.File)
	return ok && term.IsTerminal(int(file.Fd()))
}
