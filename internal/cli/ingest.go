package cli

import (
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"mmforge/corpus"
	"mmforge/corpus/ingest"
)

func ingestCommand() *cobra.Command {
	var o ingest.Options
	var pairs []string
	var dedup string
	var verbose bool
	cmd := &cobra.Command{
		Use:   "ingest --input FILE|DIR",
		Short: "Add a dataset's problems to the seed corpus",
		Long: `Add a dataset's problems to the seed corpus, and leave the existing seeds as they are.

Reads JSON, JSON Lines, CSV, TSV, Parquet, xlsx, chat-style rows and a folder per record.
It finds the question, answer and picture by their names and prints its choice. Every row
is reported as added, duplicate, or skipped with a reason.

Pictures are read only under the input's folder, its parent and --images. No URL is fetched.`,
		Example: `  mmforge ingest --input geometry3k/ --dry-run
  mmforge ingest --input exam.xlsx --images scans --source exam
  mmforge ingest --input rows.jsonl --map question=stem answer=meta.gt image=fig`,
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			if len(args) > 0 && len(pairs) == 0 {
				return usagef("unexpected argument %q: name one dataset with --input", args[0])
			}
			if o.Map, err = ingest.ParseMap(append(pairs, args...)); err != nil {
				return usagef("%w", err)
			}
			if o.DedupText = dedup == "text"; !o.DedupText && dedup != "pixels" {
				return usagef("--dedup %q: choose pixels or text", dedup)
			}
			if err := checkOptionBase(o.OptionBase); err != nil {
				return err
			}
			bar := newIngestBar(cmd.ErrOrStderr())
			o.Progress = bar.show
			o.Waiting = func() { fmt.Fprintln(cmd.ErrOrStderr(), "Waiting for another process to finish with the corpus…") }
			report, err := ingest.Add(cmd.Context(), o)
			bar.clear()
			if err != nil {
				return err
			}
			printIngestReport(cmd.OutOrStdout(), report, o, verbose)
			return unusableDataset(report, o)
		},
	}
	flags := cmd.Flags()
	flags.StringVar(&o.Path, "input", "", "the dataset: a `file or folder`")
	flags.StringVar(&o.Images, "images", "", "the `folder` with its pictures, if they are elsewhere")
	flags.StringArrayVar(&pairs, "map", nil, "`ROLE=FIELD` pairs for question, answer, image, options, category, solution, id and source")
	flags.StringVar(&o.Source, "source", "", "the seeds' source `name` (default: the rows' own, or the dataset's name)")
	flags.StringVar(&o.SeedDir, "seed-dir", corpus.DefaultDir, "the corpus `folder`")
	flags.StringVar(&dedup, "dedup", "pixels", "the `rule` for duplicates: pixels (question, answer and picture) or text (question and answer)")
	flags.StringVar(&o.OptionBase, "option-base", "", "answers are option numbers that start at this `number`, 0 or 1")
	flags.BoolVar(&o.DryRun, "dry-run", false, "print the report and a few seeds, and write nothing")
	flags.BoolVarP(&verbose, "verbose", "v", false, "list every duplicate and skipped row")
	_ = cmd.MarkFlagRequired("input")
	return cmd
}

func checkOptionBase(base string) error {
	if base != "" && base != "0" && base != "1" {
		return usagef("--option-base %q: choose 0 or 1", base)
	}
	return nil
}

func unusableDataset(r ingest.Report, o ingest.Options) error {
	if len(r.Skipped) < r.Rows {
		return nil
	}
	next := "check the fields, and correct them with --map"
	switch r.Skipped[0].Reason {
	case ingest.NoPicture:
		next = "give the pictures' folder with --images, or their field with --map image=FIELD"
	case ingest.Unreadable, ingest.TooLarge, ingest.SeveralPictures:
		next = "see the reasons above"
	}
	return fmt.Errorf("no row of %s can be used (%s): %s", o.Path, r.Skipped[0].Reason, next)
}

// An ingestBar redraws one line on a terminal, and writes a line now and then to a log. Quick work shows none.
type ingestBar struct {
	out             io.Writer
	terminal, drawn bool
	interval        time.Duration
	last            time.Time
}

func newIngestBar(out io.Writer) *ingestBar {
	bar := &ingestBar{out: out, interval: 5 * time.Second, last: time.Now()}
	if isTerminal(out) {
		bar.terminal, bar.interval = true, 200*time.Millisecond
	}
	return bar
}

func (b *ingestBar) show(rows int, share float64) {
	const width = 30
	if time.Since(b.last) < b.interval {
		return
	}
	b.last, b.drawn = time.Now(), true
	filled := min(max(int(share*width), 0), width)
	line := fmt.Sprintf("%s%s %3.0f%%  %d rows", strings.Repeat("█", filled), strings.Repeat("░", width-filled), 100*share, rows)
	if b.terminal {
		fmt.Fprint(b.out, "\r", line)
	} else {
		fmt.Fprintln(b.out, line)
	}
}

func (b *ingestBar) clear() {
	if b.terminal && b.drawn {
		fmt.Fprint(b.out, "\r\x1b[K")
	}
}
