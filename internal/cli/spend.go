package cli

import (
	"bufio"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"mmforge/internal/config"
	"mmforge/internal/llm"
	"mmforge/pipeline"
)

// isLarge reports whether a person should confirm the cost of work on so many pictures.
func isLarge(settings *config.Settings, estimate pipeline.Estimate, pictures int) bool {
	const usd, unpricedPictures = 100, 200
	return settings.Budget == 0 && (estimate.Likely > usd || estimate.Unpriced != "" && pictures > unpricedPictures)
}

// showPlan prints a plan, as the result of a dry run or else as progress, and reports whether to go on.
func showPlan(cmd *cobra.Command, dryRun bool, plan []string) bool {
	if dryRun {
		printLines(cmd.OutOrStdout(), plan)
	} else {
		printLines(cmd.ErrOrStderr(), plan)
	}
	return !dryRun
}

func allLocal(settings *config.Settings, roles []config.Role) bool {
	return !slices.ContainsFunc(roles, func(role config.Role) bool { return !llm.IsLocal(settings.Of(role).BaseURL) })
}

// askToSpend asks before a large spend with no budget. With no terminal to ask on, as in a script, the answer is no
// unless every model is served on this machine.
func askToSpend(cmd *cobra.Command, local bool) error {
	agreed := local
	if isTerminal(cmd.InOrStdin()) {
		agreed = confirm(cmd, "There is no --budget. Start all the same?")
	}
	if !agreed {
		return errors.New("not started, since the cost may be large and there is no budget; set --budget, or pass --yes")
	}
	return nil
}

// confirm asks on the terminal. Ctrl-C is a no.
func confirm(cmd *cobra.Command, question string) bool {
	fmt.Fprint(cmd.ErrOrStderr(), question, " [y/N] ")
	answered := make(chan string, 1)
	go func() {
		line, _ := bufio.NewReader(cmd.InOrStdin()).ReadString('\n')
		answered <- line
	}()
	select {
	case line := <-answered:
		return strings.HasPrefix(strings.ToLower(strings.TrimSpace(line)), "y")
	case <-cmd.Context().Done():
		return false
	}
}
