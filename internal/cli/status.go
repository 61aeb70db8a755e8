package cli

import (
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"mmforge/internal/config"
	"mmforge/internal/plain"
	"mmforge/pipeline"
	"mmforge/pipeline/eval"
	"mmforge/runstore"
)

func statusCommand() *cobra.Command {
	var dir string
	var asJSON bool
	cmd := &cobra.Command{
		Use:     "status DIR",
		Short:   "Print a run's funnel, cost and what is left",
		Long:    "Prints a run's funnel, its cost by role, the spot check and what a resume would do. It needs no key, and works while the run goes on.\nOf an evaluation, it prints the score.",
		Example: "  mmforge status output/first\n  mmforge status --run-dir output/first --json",
		Args:    folderArgument,
		RunE:    func(cmd *cobra.Command, _ []string) error { return printStatus(cmd, dir, asJSON) },
	}
	cmd.Flags().StringVar(&dir, "run-dir", "", "the run's folder")
	cmd.Flags().BoolVar(&asJSON, "json", false, "print JSON")
	_ = cmd.MarkFlagRequired("run-dir")
	return cmd
}

func printStatus(cmd *cobra.Command, dir string, asJSON bool) error {
	run, err := runstore.Open(dir)
	if err != nil {
		return err
	}
	defer run.Close()
	if run.Manifest.Command == eval.Command {
		result, err := eval.ReadResult(dir)
		if err != nil {
			return err
		}
		return printResult(cmd.OutOrStdout(), dir, result, asJSON)
	}
	status, err := pipeline.ReadStatus(run)
	if err != nil {
		return err
	}
	if !asJSON {
		return writeStatus(cmd.OutOrStdout(), run, status)
	}
	report, err := status.Report()
	if err == nil {
		_, err = fmt.Fprintf(cmd.OutOrStdout(), "%s\n", report)
	}
	return err
}

func writeStatus(out io.Writer, run *runstore.Run, s *pipeline.Status) error {
	c, pictures, total := s.Funnel.Counts, s.Funnel.Pictures, s.Spend.Total
	state := s.State()
	if s.Simulated {
		state += ", simulated"
	}
	fmt.Fprintf(out, "%s (%s)\n", plain.Line(run.Dir), state)
	table := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	row := func(name string, parts ...string) {
		fmt.Fprintf(table, "  %s\t%s\n", name, dotted(parts...))
	}
	done := func(stage runstore.Stage) string {
		return fmt.Sprintf("%d/%d pictures", pictures[stage.Index()], s.Images)
	}
	if s.Evolution != nil {
		writeRounds(row, run, s)
	} else {
		row("generate", done(runstore.Generate), pipeline.Count(int(c.Generated), "problem"))
		row("verify", done(runstore.Verify), fmt.Sprintf("%d kept", c.Verified), some(c.Corrected, "corrected"),
			some(c.VerifySkipped, "not verified"), fmt.Sprintf("%d dropped", c.Dropped))
		row("difficulty", done(runstore.Difficulty), fmt.Sprintf("%d qualified", c.Qualified), some(c.Disputed, "disputed"), some(c.Solved, "solved"),
			some(c.TooHard, "too hard"), some(c.Exhausted, "exhausted"), some(c.Unverified, "unverified"), some(c.Undetermined, "undetermined"))
	}
	if c.Accepted+c.Rejected > 0 {
		row("review", fmt.Sprintf("%d accepted", c.Accepted), fmt.Sprintf("%d rejected", c.Rejected))
	}
	if c.Sampled > 0 {
		row("spot check", c.SpotCheck().String())
	}
	cost, each := total.Cost(), ""
	if s.Budget > 0 {
		cost += " of " + runstore.Dollars(s.Budget)
	}
	if c.Qualified > 0 {
		each = total.CostEach(int(c.Qualified)) + " a qualified problem"
	}
	row("cost", cost, each, pipeline.Count(total.Calls, "call"), some(int32(total.Spoiled), "spoiled"), fmt.Sprintf("%.0f%% of input cached", 100*total.CachedShare()))
	for _, role := range slices.SortedFunc(maps.Keys(s.Spend.Roles), func(a, b string) int {
		return slices.Index(config.Roles, config.Role(a)) - slices.Index(config.Roles, config.Role(b))
	}) {
		tally := s.Spend.Roles[role]
		row("  "+plain.Line(role), tally.Cost(), pipeline.Count(tally.Calls, "call"), fmt.Sprintf("%d tokens in, %d out", tally.PromptTokens, tally.CompletionTokens))
	}
	if s.Left.Pictures > s.Left.Unreadable {
		row("left", pipeline.Count(s.Left.Pictures, "picture"), stagesLeft(&s.Left))
		for _, line := range s.Left.Redone() {
			row("", line)
		}
	}
	if s.Left.DriedUp {
		row("goal", pipeline.DriedUp(s.Funnel, &run.Manifest.Settings))
	}
	for _, trouble := range s.Troubles {
		row("not done", trouble.ImageID+": "+trouble.Cause)
	}
	return table.Flush()
}

// dotted puts the parts that are not empty on one line.
func dotted(parts ...string) string {
	return plain.Line(strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), " · "))
}

// some words a count that is worth a mention only when it is not zero.
func some(n int32, what string) string {
	if n == 0 {
		return ""
	}
	return fmt.Sprintf("%d %s", n, what)
}

func stagesLeft(plan *pipeline.Plan) string {
	var parts []string
	for at, pictures := range plan.Stages {
		if pictures > 0 {
			parts = append(parts, fmt.Sprintf("%s %d", runstore.Chain[at], pictures))
		}
	}
	return strings.Join(parts, ", ")
}
