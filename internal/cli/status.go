package cli

import (
	"fmt"
	"io"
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
	var asJSON bool
	cmd := &cobra.Command{
		Use:     "status [DIR]",
		Short:   "Print a run's funnel, cost and what is left",
		Long:    "Prints a run's funnel, its cost by role, the spot check and what a resume would do. It needs no key, and works while the run goes on.\nOf an evaluation, it prints the score.",
		Example: "  mmforge status\n  mmforge status output/first\n  mmforge status --run-dir output/first --json",
	}
	dir := addRunToRead(cmd)
	cmd.Flags().BoolVar(&asJSON, "json", false, "print JSON")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error { return printStatus(cmd, *dir, asJSON) }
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

// A rowWriter adds a line to a status: a name, and the parts that are not empty.
type rowWriter func(name string, parts ...string)

func writeStatus(out io.Writer, run *runstore.Run, s *pipeline.Status) error {
	state, c := s.State(), s.Funnel.Counts
	if s.Simulated {
		state += ", simulated"
	}
	fmt.Fprintf(out, "%s (%s)\n", plain.Line(run.Dir), state)
	table := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	row := func(name string, parts ...string) { fmt.Fprintf(table, "  %s\t%s\n", name, dotted(parts...)) }
	if s.Evolution != nil {
		writeRounds(row, run, s)
	} else {
		writeStages(row, s)
	}
	if c.Accepted+c.Rejected > 0 {
		row("review", fmt.Sprintf("%d accepted", c.Accepted), fmt.Sprintf("%d rejected", c.Rejected))
	}
	if c.Sampled > 0 {
		row("spot check", c.SpotCheck().String())
	}
	writeCosts(row, s)
	writeLeft(row, run, s)
	if s.State() == "finished" && c.Disputed > 0 {
		row("next", fmt.Sprintf("settle %s in `mmforge review %s`", pipeline.Count(int(c.Disputed), "dispute"), run.Dir))
	}
	return table.Flush()
}

func writeStages(row rowWriter, s *pipeline.Status) {
	c := s.Funnel.Counts
	done := func(stage runstore.Stage) string {
		return fmt.Sprintf("%d/%d pictures", s.Funnel.Pictures[stage.Index()], s.Images)
	}
	row("generate", done(runstore.Generate), pipeline.Count(int(c.Generated), "problem"))
	row("verify", done(runstore.Verify), fmt.Sprintf("%d kept", c.Verified), some(c.Corrected, "corrected"),
		some(c.VerifySkipped, "not verified"), fmt.Sprintf("%d dropped", c.Dropped))
	row("difficulty", done(runstore.Difficulty), fmt.Sprintf("%d qualified", c.Qualified), some(c.Disputed, "disputed"), some(c.Solved, "solved"),
		some(c.TooHard, "too hard"), some(c.Exhausted, "exhausted"), some(c.Unverified, "unverified"), some(c.Undetermined, "undetermined"))
}

func writeRounds(row rowWriter, run *runstore.Run, s *pipeline.Status) {
	e, c := s.Evolution, s.Funnel.Counts
	row("seeds", pipeline.Count(e.Seeds, "problem"))
	for _, r := range e.Rounds {
		name := fmt.Sprintf("round %d", r.Number)
		if !r.Done && r.Note == "" {
			row(name, fmt.Sprintf("under way, towards %d", r.Size))
			continue
		}
		row(name, fmt.Sprintf("solver failed %d of %d", r.Failed, r.Tried), fmt.Sprintf("%d kept", r.Kept), fmt.Sprintf("%d refused", r.Refused), fmt.Sprintf("size %d of %d", r.Reached, r.Size))
		if r.Note != "" {
			row("", r.Note)
		}
	}
	row("curriculum", pipeline.Count(int(c.Qualified), "problem"), some(c.Disputed, "disputed"), some(c.Dropped, "dropped"), run.CurriculumPath())
	if s.State() == "unfinished" {
		row("left", some(s.Lost, "missing folders"), "`mmforge evolve --run-dir "+run.Dir+"` resumes")
	}
}

func writeCosts(row rowWriter, s *pipeline.Status) {
	total := s.Spend.Total
	cost, each := total.Cost(), ""
	if s.Budget > 0 {
		cost += " of " + runstore.Dollars(s.Budget)
	}
	if qualified := int(s.Funnel.Counts.Qualified); qualified > 0 {
		each = total.CostEach(qualified) + " a qualified problem"
	}
	row("cost", cost, each, pipeline.Count(total.Calls, "call"), some(total.Spoiled, "spoiled"), fmt.Sprintf("%.0f%% of input cached", 100*total.CachedShare()))
	for _, role := range config.Roles {
		if tally, called := s.Spend.Roles[string(role)]; called {
			row("  "+string(role), tally.Cost(), pipeline.Count(tally.Calls, "call"), fmt.Sprintf("%d tokens in, %d out", tally.PromptTokens, tally.CompletionTokens))
		}
	}
}

func writeLeft(row rowWriter, run *runstore.Run, s *pipeline.Status) {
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
