package tui

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/charmbracelet/x/ansi"

	"mmforge/internal/config"
	"mmforge/internal/plain"
	"mmforge/pipeline"
	"mmforge/runstore"
	"mmforge/themes"
)

// home lists the runs.
type home struct {
	cursor
	runs            []runRow
	loading, listed bool
}

type runRow struct {
	dir, name string
	manifest  runstore.Manifest
	version   string           // of the run when status was read
	status    *pipeline.Status // nil until it is read
	err       error
}

// listRuns finds the runs in a folder, newest first.
func listRuns(dir string) (runs []runRow, err error) {
	entries, err := os.ReadDir(dir)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	for _, entry := range entries {
		row := runRow{dir: filepath.Join(dir, entry.Name()), name: entry.Name()}
		if entry.Type().IsRegular() {
			continue
		}
		run, err := runstore.Open(row.dir)
		if errors.Is(err, runstore.ErrNoRun) {
			continue
		}
		if row.err = err; err == nil {
			row.manifest, row.version = run.Manifest, run.Version()+only(run.Busy(), time.Now().String())
			_ = run.Close() // it wrote nothing
		}
		runs = append(runs, row)
	}
	slices.SortFunc(runs, func(x, y runRow) int {
		return cmp.Or(y.manifest.Created.Compare(x.manifest.Created), cmp.Compare(y.name, x.name))
	})
	return runs, nil
}

// scanRuns keeps the statuses that still hold, and reads others for a moment, so that a large run holds up no list.
func scanRuns(dir string, known []runRow) ([]runRow, error) {
	runs, err := listRuns(dir)
	start := time.Now()
	for i := range runs {
		row := &runs[i]
		at := slices.IndexFunc(known, func(old runRow) bool { return old.dir == row.dir && old.status != nil })
		unread := slices.ContainsFunc(known, func(old runRow) bool { return old.status == nil && old.err == nil })
		switch {
		case row.err != nil:
		case at >= 0 && (known[at].version == row.version || unread):
			row.status, row.version = known[at].status, known[at].version
		case known != nil && (at >= 0 || time.Since(start) < 50*time.Millisecond):
			row.status, row.err = readStatus(row.dir)
		}
	}
	return runs, err
}

func readStatus(dir string) (*pipeline.Status, error) {
	run, err := runstore.Open(dir)
	if err != nil {
		return nil, err
	}
	defer run.Close()
	return pipeline.ReadStatus(run)
}

func (h *home) refresh(a *app) {
	if h.loading {
		return
	}
	known, wait := h.runs, time.Duration(0)
	if h.listed && !slices.ContainsFunc(known, func(r runRow) bool { return r.status == nil && r.err == nil }) {
		wait = 2 * time.Second
	}
	h.loading = true
	read(a, !h.listed && known == nil, func() ([]runRow, error) {
		if err := sleep(a.ctx, wait); err != nil {
			return nil, err
		}
		return scanRuns(a.options.Runs, known)
	}, func(runs []runRow, err error) {
		a.fail(err)
		if selected := h.selected(); selected != nil {
			h.at = max(slices.IndexFunc(runs, func(r runRow) bool { return r.dir == selected.dir }), 0)
		}
		h.runs, h.loading, h.listed = runs, false, true
	})
}

func (h *home) selected() *runRow {
	if h.at >= len(h.runs) {
		return nil
	}
	return &h.runs[h.at]
}

func (h *home) move(_ *app, by int) { h.at = clamp(h.at+by, 0, len(h.runs)-1) }
func (h *home) rowsInSight() int    { return h.height }

func (h *home) draw(a *app, area rect) {
	s := a.styles
	if len(h.runs) == 0 {
		if h.listed {
			h.drawWelcome(a, area)
		}
		return
	}
	top, bottom := area.cutTop(-9)
	inner := a.panel(top, "runs in "+plain.Line(a.options.Runs), h.note(len(h.runs)), true)
	wide := inner.w >= 120
	rows := [][]string{paint(s.Faint, []string{"run", "state", only(wide, "started"), only(wide, "pictures"), "generated", only(wide, "verified"),
		"qualified", only(wide, "disputed"), "cost", only(wide, "each")})}
	for i := range h.runs {
		rows = append(rows, a.runCells(&h.runs[i], wide, inner.w))
	}
	lines := table(rows, 3, 4, 5, 6, 7, 8, 9)
	head, list := inner.cutTop(1)
	a.canvas.put(head, " "+lines[0])
	a.drawList(list, &h.cursor, len(h.runs), h, func(at int) string { return lines[at+1] })
	a.drawRunSummary(h.selected(), bottom)
}

func (a *app) runCells(r *runRow, wide bool, width int) []string {
	s := a.styles
	name := s.Text.Render(ansi.Truncate(plain.Line(r.name), width/3-4, "…")) + only(r.manifest.Simulated, s.Special.Render(" simulated"))
	switch {
	case r.err != nil:
		return []string{name, s.Bad.Render("! unreadable")}
	case r.status == nil:
		return []string{name, s.Faint.Render("reading…")}
	}
	state := map[string]string{"running": s.Good.Render("● running"), "finished": s.Faint.Render("✓ finished"), "unfinished": s.Warning.Render("◌ unfinished")}
	c, total := r.status.Funnel.Counts, r.status.Spend.Total
	extra := func(text string) string { return only(wide, s.Text.Render(text)) }
	return []string{
		name, state[r.status.State()], extra(r.manifest.Created.Local().Format("Jan 2 15:04")), extra(number(r.status.Images)),
		s.Text.Render(number(c.Generated)), extra(number(c.Verified)), s.Good.Render(number(c.Qualified)), extra(number(c.Disputed)),
		s.Text.Render(total.Cost()), extra(total.CostEach(int(c.Qualified))),
	}
}

func (a *app) drawRunSummary(r *runRow, area rect) {
	inner := a.panel(area, plain.Line(r.name), "", false).inset(1, 0)
	if r.err != nil {
		a.notice(inner, "This run can't be read", r.err.Error())
	}
	if r.status == nil || r.err != nil {
		return
	}
	left, right := inner.cutLeft(inner.w / 2)
	c, total := r.status.Funnel.Counts, r.status.Spend.Total
	p := a.page(left.w - 3)
	p.add(funnelChart(a.styles, c, p.width)...)
	p.gap()
	p.text(p.Text, dotted(total.Cost()+only(r.status.Budget > 0, " of "+runstore.Dollars(r.status.Budget)), only(c.Qualified > 0, total.CostEach(int(c.Qualified))+" / qualified")))
	undone := counted(r.status.Left.Pictures, "picture") + " left to do"
	if e := r.status.Evolution; e != nil {
		undone = fmt.Sprintf("stopped in round %d of %d", max(len(e.Rounds), 1), len(r.manifest.Settings.Evolve.Goals()))
	}
	p.text(p.Warning, only(r.status.State() == "unfinished", undone))
	a.canvas.put(left, p.lines...)
	p = a.page(right.w)
	for _, setting := range settingsOf(&r.manifest)[:5] {
		p.field(setting[0], p.Text, setting[1])
	}
	p.field("sample", p.Text, only(c.Sampled > 0, c.SpotCheck().String()))
	a.canvas.put(right, p.lines...)
}

func (h *home) drawWelcome(a *app, area rect) {
	s := a.styles
	choices := table([][]string{
		{s.Key.Render("d"), s.Strong.Render("Watch the demo"), s.Faint.Render("simulated models: no key, no cost")},
		{s.Key.Render("n"), s.Strong.Render("Start a run"), s.Faint.Render("your corpus and key; shows the cost first")},
		{s.Key.Render("e"), s.Strong.Render("Evolve"), s.Faint.Render("a teacher draws new figures; D is its demo")},
	})
	for i := range choices { // so that all are centred alike
		choices[i] = themes.Fit(choices[i], 64)
	}
	a.centre(a.panel(area, "", "", false),
		s.Title.Render("No runs yet"), "",
		s.Text.Render("One model writes problems for your pictures, a stronger one verifies"),
		s.Text.Render("them, and those that your target model fails are kept for training."), "",
		choices[0], choices[1], choices[2], "", s.Faint.Render("No corpus? `mmforge init` writes a small one."))
}

func homeKeys() section {
	noRun := func(_ *app, h *home) string {
		return only(h.selected() == nil, "There is no run yet. d shows the demo, and n starts one.")
	}
	return bind("Home",
		action[*home]{keys: "enter", hint: "open", help: "open the run; one that is running is followed live", whyNot: noRun, run: func(a *app, h *home) {
			dir := h.selected().dir
			await(a, func() (*runstore.Run, error) { return runstore.Open(dir) }, func(store *runstore.Run, err error) {
				if !a.fail(err) {
					a.enter(store, nil)
				}
			})
		}},
		action[*home]{keys: "R r", hint: "resume", help: "resume the run, after showing what that costs",
			whyNot: func(a *app, h *home) string {
				r := h.selected()
				return cmp.Or(noRun(a, h), only(r != nil && r.status != nil && r.status.Busy, "Another process is running it. enter follows it live."))
			},
			run: func(a *app, h *home) { a.resume(h.selected().dir, h.selected().manifest.Settings.Budget) }},
		action[*home]{keys: "n", hint: "new run", help: "start a new run, after showing what it costs", run: func(a *app, _ *home) { a.askNewRun(a.newRunForm) }},
		action[*home]{keys: "e", hint: "evolve", help: "start a teacher's run, from the corpus or the selected run, after showing what it costs", run: func(a *app, h *home) {
			selected := h.selected()
			a.askNewRun(func(from *config.Settings) *form { return a.newEvolveForm(from, selected) })
		}},
		action[*home]{keys: "d", hint: "demo", help: "run the demo, with simulated models", run: func(a *app, _ *home) { a.propose(Order{Demo: true}, nil) }},
		action[*home]{keys: "D", help: "run the demo of a teacher's run", run: func(a *app, _ *home) { a.propose(Order{Demo: true, Evolve: true}, nil) }},
	)
}
