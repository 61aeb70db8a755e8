package cli

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"mmforge/internal/config"
	"mmforge/internal/plain"
	"mmforge/pipeline"
	"mmforge/pipeline/probe"
)

func checkCommand() *cobra.Command {
	var names []string
	cmd := &cobra.Command{
		Use:   "check",
		Short: "Make one tiny call for each role, and report key, model, vision, price and latency",
		Long: `Asks each role's model for the colour of a small picture, with the settings that a run would use.
Roles that share a model and an endpoint share the call. It costs a fraction of a cent, and writes nothing.`,
		Example: `  mmforge check
  mmforge check --role target --target-model my-model --base-url http://localhost:8000/v1
  mmforge check --role solver,teacher --solver-url http://localhost:8000/v1`,
		Args: cobra.NoArgs,
	}
	cmd.Flags().StringSliceVar(&names, "role", nil, "the roles to check (default: those that a run uses)")
	flags := addSettingsFlags(cmd, modelFlags(config.Roles...))
	flags.addSolverURL()
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		settings, err := flags.load(nil)
		if err != nil {
			return err
		}
		roles := slices.DeleteFunc(slices.Clone(config.Roles), func(role config.Role) bool {
			if names != nil {
				return !slices.Contains(names, string(role))
			}
			return !slices.Contains(pipeline.Whole.Roles(settings), role)
		})
		if len(roles) < len(names) {
			return usagef("--role takes %v, each once", config.Roles)
		}
		return writeChecks(cmd, probe.Roles(cmd.Context(), settings, roles))
	}
	return cmd
}

func writeChecks(cmd *cobra.Command, findings []probe.Finding) error {
	table := tabwriter.NewWriter(cmd.OutOrStdout(), 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "role\tmodel\tendpoint\tkey\tserved\tvision\tUSD a million in/cached/out\tlatency")
	var failures []string
	for _, f := range findings {
		fmt.Fprintf(table, "%s\t%s\t%s\t%s\t%s\t%s\t%s\t%s\n", f.Role, plain.Line(f.Model), plain.Line(f.Endpoint), f.Key, f.Served, f.Vision, f.Price, f.Latency)
		if f.Err != nil {
			failures = append(failures, fmt.Sprintf("%s: %v", f.Role, f.Err))
		}
	}
	if err := errors.Join(table.Flush(), context.Cause(cmd.Context())); err != nil || failures == nil {
		return err
	}
	printLines(cmd.ErrOrStderr(), failures)
	return fmt.Errorf("%d of %s can't be used; mend the above, and check again", len(failures), pipeline.Count(len(findings), "role"))
}
