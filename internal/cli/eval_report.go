package cli

import (
	"fmt"
	"io"
	"maps"
	"slices"
	"text/tabwriter"

	"mmforge/internal/plain"
	"mmforge/pipeline"
	"mmforge/pipeline/eval"
)

func printResult(out io.Writer, dir string, r *eval.Result, asJSON bool) error {
	if asJSON {
		return printJSON(out, r)
	}
	printLines(out, []string{dir + ": " + r.Model})
	table := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	row := func(name string, s eval.Score) {
		score := "nothing scored"
		if s.Mean != nil {
			score = fmt.Sprintf("mean@1 %.3f (%.3f–%.3f)", *s.Mean, s.Interval[0], s.Interval[1])
		}
		if s.Relaxed != nil {
			score = fmt.Sprintf("strict %.3f (%.3f–%.3f)  relaxed %.3f", *s.Strict, s.Interval[0], s.Interval[1], *s.Relaxed)
		}
		fmt.Fprintf(table, "  %s\t%s\t%s\n", plain.Line(name), score, pipeline.Count(s.Problems, "problem"))
	}
	row("overall", r.Score)
	for _, name := range slices.Sorted(maps.Keys(r.Categories)) {
		row(name, r.Categories[name])
	}
	if err := table.Flush(); err != nil {
		return err
	}
	parts := []string{
		fmt.Sprintf("%d right", r.Right), fmt.Sprintf("%d wrong", r.Wrong), some(r.Unsure, "unsure, scored as wrong"),
		some(r.CutOff, "out of tokens (--max-tokens), scored as wrong"),
		some(r.Failed, "failed calls, not scored"), some(r.NotReached, "problems not reached"),
	}
	for _, reason := range slices.Sorted(maps.Keys(r.Skipped)) {
		parts = append(parts, fmt.Sprintf("%s skipped (%s)", pipeline.Count(r.Skipped[reason], "row"), reason))
	}
	_, err := fmt.Fprintf(out, "  %s\n", dotted(append(parts, "cost "+r.Cost)...))
	return err
}

func printComparison(out io.Writer, a, b string, asJSON bool) error {
	c, err := eval.Compare(a, b)
	if err != nil {
		return err
	}
	if asJSON {
		return printJSON(out, c)
	}
	grading := ""
	if c.RulesOnly {
		grading = "both by the rules alone, since they did not have the same judge"
	}
	printLines(out, []string{
		dotted(pipeline.Count(c.Problems, "problem")+" in common", some(c.Unpaired, "scored by only one"), grading),
		fmt.Sprintf("%s: mean@1 %.3f, better on %d", a, c.MeanA, len(c.BetterInA)),
		fmt.Sprintf("%s: mean@1 %.3f, better on %d", b, c.MeanB, len(c.BetterInB)),
		fmt.Sprintf("difference %+.3f (95%% interval %+.3f to %+.3f), paired p = %.3g", c.Difference, c.Interval[0], c.Interval[1], c.P),
	})
	return nil
}
