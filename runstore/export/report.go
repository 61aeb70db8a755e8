package export

import (
	"bufio"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"mmforge/corpus/overlap"
	"mmforge/internal/plain"
)

// A Reason is why a chosen problem is not in the export.
type Reason string

// The reasons.
const (
	Duplicate         Reason = "duplicate"
	Conflict          Reason = "answers conflict"
	RejectedElsewhere Reason = "rejected as a copy"
	InBenchmark       Reason = "in a benchmark"
	BadPicture        Reason = "unreadable picture"
	Ungradable        Reason = "ungradable answer"
	NoSolution        Reason = "no solution"
	NoInstruction     Reason = "no instruction"
)

// An Omission is a chosen problem that was left out.
type Omission struct {
	Run, ID string
	Reason  Reason
	Detail  string
}

// A Report accounts for every chosen problem.
type Report struct {
	Rows, Pictures [2]int // by Side
	LeftOut        []Omission
	Benchmarks     []overlap.Coverage
	Simulated      bool
	Batch          int      // a batch size that fits, if the format is a trainer's
	Notes          []string // what the user should know before training
}

// Total is the number of rows written.
func (r *Report) Total() int { return r.Rows[Train] + r.Rows[Test] }

// Omitted counts what was left out, by reason.
func (r *Report) Omitted() string {
	counts := map[Reason]int{}
	for _, omission := range r.LeftOut {
		counts[omission.Reason]++
	}
	var parts []string
	for _, reason := range slices.Sorted(maps.Keys(counts)) {
		parts = append(parts, fmt.Sprintf("%s: %d", reason, counts[reason]))
	}
	return strings.Join(parts, ", ")
}

// The files that every export has, the second only if it would not be empty.
const (
	CardFile    = "README.md"
	LeftOutFile = "left-out.txt"
)

// Lines words the report as labels and their text, and names up to mostListed of the problems that were left out.
func (r *Report) Lines(o Options, mostListed int) (lines [][2]string) {
	add := func(label, format string, args ...any) {
		lines = append(lines, [2]string{label, fmt.Sprintf(format, args...)})
	}
	for _, side := range []Side{Train, Test} {
		if r.Rows[side] > 0 {
			add(side.String(), "%s on %s", counted(r.Rows[side], "problem"), counted(r.Pictures[side], "picture"))
		}
	}
	for _, coverage := range r.Benchmarks {
		add("checked", "%s", coverage)
	}
	if len(r.LeftOut) > 0 {
		add("left out", "%d (%s), listed in %s", len(r.LeftOut), r.Omitted(), LeftOutFile)
	}
	for _, omission := range r.LeftOut {
		if omission.Reason != Duplicate && mostListed > 0 {
			add("", "%s: %s", omission.ID, omission.Detail)
			mostListed--
		}
	}
	if o.Format == "html" {
		add("page", "%s", filepath.Join(o.Out, PageFile))
	}
	add("card", "%s", filepath.Join(o.Out, CardFile))
	if r.Batch > 0 {
		add("batch", "%d, as in the trainer's command on the card", r.Batch)
	}
	for _, note := range r.Notes {
		add("note", "%s", note)
	}
	return lines
}

func counted(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprint(n, " ", noun)
}

func listOmissions(out *bufio.Writer, omissions []Omission) {
	for _, o := range omissions {
		fmt.Fprintf(out, "%s\t%s\t%s\t%s\n", o.Reason, plain.Line(o.Run), plain.Line(o.ID), plain.Line(o.Detail))
	}
}
