package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"mmforge/internal/plain"
	"mmforge/pipeline"
	"mmforge/runstore/export"
)

func exportCommand() *cobra.Command {
	var o export.Options
	var band string
	var formats strings.Builder
	for _, name := range export.Formats() {
		fmt.Fprintf(&formats, "\n  %-14s%s", name, export.About(name))
	}
	cmd := &cobra.Command{
		Use:   "export --run-dir DIR… --format F --out DIR",
		Short: "Write runs' problems as a trainer loads them",
		Long: `Writes the qualified problems of one or more runs, after review, with a dataset card.
Duplicates are merged, and no picture is in both train and test. It needs no key, works
while a run goes on, and replaces only what an earlier export wrote.

Formats:` + formats.String(),
		Example: `  mmforge export --run-dir output/first --format verl --out data/verl
  mmforge export --run-dir output/run_* --format imagefolder --out data/all --exclude mathvista/ geometry3k/test
  mmforge export --run-dir output/first --format html --status all --out share`,
	}
	flags := cmd.Flags()
	flags.SortFlags = false
	lists := &listFlags{set: flags}
	lists.add(&o.Runs, "run-dir", "the runs' `folders`")
	flags.StringVar(&o.Format, "format", "", "the `format`; see above")
	flags.StringVar(&o.Out, "out", "", "the `folder` to write: new, empty, or an earlier export")
	flags.Float64Var(&o.TestShare, "test-share", export.DefaultTestShare, "the `share` of pictures to hold out; 0 for none")
	lists.add(&o.Statuses, "status", "the `statuses` to export: "+strings.Join(export.Statuses(), ", ")+", or all for any but rejected (default qualified)")
	flags.StringVar(&band, "difficulty", "", "only this `band` of the share of failed attempts, such as 0.5-0.9")
	flags.BoolVar(&o.Accepted, "accepted", false, "only problems that a reviewer accepted")
	lists.add(&o.Exclude, "exclude", "`benchmarks` whose pictures and questions stay out; anything that ingest reads")
	for _, name := range []string{"run-dir", "format", "out"} {
		_ = cmd.MarkFlagRequired(name)
	}
	_ = cmd.RegisterFlagCompletionFunc("format", cobra.FixedCompletions(export.Formats(), cobra.ShellCompDirectiveNoFileComp))
	cmd.Args = func(_ *cobra.Command, args []string) error { return lists.distribute(args) }
	cmd.RunE = func(cmd *cobra.Command, _ []string) (err error) {
		o.Format = strings.ToLower(o.Format)
		o.Statuses = strings.Fields(strings.NewReplacer(",", " ", "-", "_").Replace(strings.ToLower(strings.Join(o.Statuses, " "))))
		if o.Difficulty, err = export.ParseBand(band); err == nil {
			err = o.Validate()
		}
		if err != nil {
			return usageError{err}
		}
		bar := newIngestBar(cmd.ErrOrStderr())
		o.Progress = bar.show
		report, err := export.Write(cmd.Context(), o)
		bar.clear()
		if errors.Is(err, context.Canceled) {
			return fmt.Errorf("the export was interrupted, and %s is as it was: %w", o.Out, err)
		}
		if err == nil {
			printExportReport(cmd.OutOrStdout(), report, o)
		}
		return err
	}
	return cmd
}

// listFlags each take several values after one flag. The parser leaves all but the first among the arguments.
type listFlags struct {
	set  *pflag.FlagSet
	uses []listUse
}

type listUse struct {
	values *[]string
	first  string
	after  int // arguments
}

type listValue struct {
	flags  *listFlags
	values *[]string
}

func (v listValue) String() string { return "" }
func (v listValue) Type() string   { return "strings" }

func (v listValue) Set(value string) error {
	v.flags.uses = append(v.flags.uses, listUse{v.values, value, v.flags.set.NArg()})
	return nil
}

func (l *listFlags) add(values *[]string, name, usage string) {
	l.set.Var(listValue{l, values}, name, usage)
}

// distribute gives each argument to the last list flag before it.
func (l *listFlags) distribute(args []string) error {
	if len(args) > 0 && (l.uses == nil || l.uses[0].after > 0) {
		return fmt.Errorf("unexpected argument %q: name runs with --run-dir", args[0])
	}
	for i, use := range l.uses {
		end := len(args)
		if i+1 < len(l.uses) {
			end = l.uses[i+1].after
		}
		*use.values = append(append(*use.values, use.first), args[use.after:end]...)
	}
	return nil
}

func printExportReport(out io.Writer, r *export.Report, o export.Options) {
	fmt.Fprintf(out, "Exported %s as %s to %s\n", pipeline.Count(r.Total(), "problem"), o.Format, plain.Line(o.Out))
	for _, line := range r.Lines(o, 10) {
		fmt.Fprintf(out, "  %-10s%s\n", line[0], plain.Line(line[1]))
	}
}
