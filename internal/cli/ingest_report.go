package cli

import (
	"fmt"
	"io"
	"slices"

	"github.com/charmbracelet/x/ansi"

	"mmforge/corpus/ingest"
	"mmforge/internal/plain"
)

func printIngestReport(out io.Writer, r ingest.Report, o ingest.Options, verbose bool) {
	count := func(n int, noun string) string {
		if n != 1 {
			noun += "s"
		}
		return fmt.Sprint(n, " ", noun)
	}
	list := func(title string, n, most int, item func(i int) string) {
		if n == 0 {
			return
		}
		fmt.Fprintf(out, "\n%s\n", title)
		for i := range n {
			if i == most && !verbose {
				fmt.Fprintf(out, "  and %d more (--verbose lists all)\n", n-i)
				break
			}
			fmt.Fprintf(out, "  %s\n", plain.Line(item(i)))
		}
	}

	fmt.Fprintf(out, "Read %s from %s in %s\n", count(r.Rows, "row"), count(r.Files, "file"), plain.Line(o.Path))
	list("Fields", len(r.Mappings), 5, func(i int) string { return r.Mappings[i] })
	list("Ignored "+count(len(r.Ignored), "file")+" without questions", len(r.Ignored), 2, func(i int) string { return r.Ignored[i] })
	if o.DryRun && len(r.Examples) > 0 {
		fmt.Fprintln(out, "\nFirst seeds")
		for _, s := range r.Examples {
			fmt.Fprintf(out, "  %s\n    Q: %s\n    A: %s\n", plain.Line(s.ID+" "+s.Image+" "+s.Category),
				ansi.Truncate(plain.Line(s.Question), 160, "…"), ansi.Truncate(plain.Line(s.Answer), 72, "…"))
		}
	}
	list("Duplicates", len(r.Duplicates), 5, func(i int) string {
		return fmt.Sprintf("%s repeats %s", r.Duplicates[i].Place, r.Duplicates[i].Of)
	})
	var reasons []ingest.Reason
	byReason := map[ingest.Reason][]ingest.Skipped{}
	for _, s := range r.Skipped {
		if !slices.Contains(reasons, s.Reason) {
			reasons = append(reasons, s.Reason)
		}
		byReason[s.Reason] = append(byReason[s.Reason], s)
	}
	for _, reason := range reasons {
		rows := byReason[reason]
		list(fmt.Sprintf("Skipped %s (%s)", count(len(rows), "row"), reason), len(rows), 20, func(i int) string {
			return fmt.Sprintf("%s: %s", rows[i].Place, rows[i].Skip)
		})
	}
	list("Conflicts: same question and picture, another answer (both are kept)", len(r.Conflicts), 20, func(i int) string {
		c := r.Conflicts[i]
		return fmt.Sprintf("%s: %s says %s, but %s says %s", c.Place, c.ID, c.Answer, c.Other, c.OtherAnswer)
	})

	fmt.Fprintf(out, "\n%d added (%s), %s, %d skipped\n", r.Added, count(r.NewPictures, "new picture"), count(len(r.Duplicates), "duplicate"), len(r.Skipped))
	if o.DryRun {
		fmt.Fprintln(out, "Dry run: nothing was written.")
	} else if r.Added > 0 {
		fmt.Fprintf(out, "The corpus is in %s.\n", plain.Line(o.SeedDir))
	}
}
