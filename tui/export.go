package tui

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"strconv"
	"sync/atomic"

	"mmforge/internal/plain"
	"mmforge/runstore/export"
)

// An exporter is the export form, which stays open while its work runs, and keeps what was typed if that fails.
type exporter struct {
	form
	format, problems, share, exclude, folder *field
	running                                  bool
	percent                                  atomic.Int32
}

func (a *app) askExport() {
	e := &exporter{
		format:   choiceField("Format", "", export.Formats()...),
		problems: choiceField("Problems", "", "qualified", "accepted", export.All),
		share:    lineField("Test share", "", fmt.Sprint(export.DefaultTestShare)),
		exclude:  lineField("Exclude", "", "a benchmark's file or folder"),
		folder:   lineField("Folder", "", ""),
	}
	e.form = form{title: "Export " + plain.Line(a.run.name), verb: "export", fields: []*field{e.format, e.problems, e.share, e.exclude, e.folder},
		outro: func(p *page) {
			e.folder.line.Placeholder = plain.Line(e.usualFolder(a))
			p.field("for", p.Text, export.About(e.format.value()))
			p.field("holds", p.Text, []string{"the qualified problems, after review", "only those accepted in review", "every verified or tried problem that nobody rejected"}[e.problems.chosen])
			if e.running {
				p.field("", p.Accent, fmt.Sprintf("Exporting, %d%%", e.percent.Load()))
			}
		},
		submit: func(*form) error { return e.start(a) }}
	a.open(&e.form)
}

func (e *exporter) usualFolder(a *app) string {
	return filepath.Join("exports", a.run.name+"-"+e.format.value())
}

func (e *exporter) start(a *app) (err error) {
	if e.running {
		return nil
	}
	o := export.Options{Runs: []string{a.run.store.Dir}, Format: e.format.value(), Out: cmp.Or(e.folder.path(), e.usualFolder(a))}
	if o.TestShare, err = strconv.ParseFloat(cmp.Or(e.share.value(), e.share.line.Placeholder), 64); err != nil {
		return errors.New("write the test share as a number, such as 0.1 for a tenth")
	}
	if o.Accepted = e.problems.value() == "accepted"; !o.Accepted {
		o.Statuses = []string{e.problems.value()}
	}
	if benchmark := e.exclude.path(); benchmark != "" {
		o.Exclude = []string{benchmark}
	}
	if err := o.Validate(); err != nil {
		return err
	}
	o.Progress = func(_ int, share float64) { e.percent.Store(int32(100 * share)) }
	ctx, cancel := context.WithCancel(a.run.ctx)
	e.running, e.cancel = true, cancel
	e.percent.Store(0)
	chore(a, func() (*export.Report, error) { return export.Write(ctx, o) }, func(report *export.Report, err error) {
		cancel()
		switch e.running = false; {
		case err == nil:
			a.dismiss(&e.form)
			a.open(&exported{"Exported " + counted(report.Total(), "problem") + " as " + o.Format, report.Lines(o, 0)})
		case errors.Is(err, context.Canceled):
			a.say("The export is cancelled, and its folder is as it was.")
		default:
			e.problem = err.Error()
		}
	})
	return nil
}

// exported shows an export's report.
type exported struct {
	title string
	lines [][2]string
}

func (e *exported) box(a *app, room rect) (string, []string, int) {
	p := a.page(min(dialogWidth, room.w))
	for _, line := range e.lines {
		p.field(line[0], p.Text, plain.Line(line[1]))
	}
	p.lines = p.lines[:min(len(p.lines), max(room.h-2, 0))]
	p.gap()
	p.add(p.Hint("enter", "close"))
	return e.title, p.lines, p.width
}

func exportKeys() section {
	return bind("The work",
		action[screen]{keys: "E", help: "export the run for a trainer, a spreadsheet or a browser", when: inRun[screen], run: func(a *app, _ screen) { a.askExport() }})
}

func exportedKeys() section {
	return bind("An export's report",
		action[*exported]{keys: "enter esc q", hint: "close", help: "close the report", run: func(a *app, e *exported) { a.dismiss(e) }})
}
