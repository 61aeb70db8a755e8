package tui

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/charmbracelet/x/ansi"

	"mmforge/internal/plain"
	"mmforge/runstore"
	"mmforge/runstore/index"
	"mmforge/themes"
	"mmforge/tui/chart"
)

// dwell is how long the dashboard stays on a picture while it follows the work.
const dwell = 2500 * time.Millisecond

// The dashboard is the stages' progress, the list of pictures, and one picture with its problems.
type dashboard struct {
	cursor
	loader
	rows     window[index.Picture]
	shown    *pictureView
	problems pager
	// following moves the cursor to each new result, until the operator takes over.
	following bool
	arrived   time.Time
}

// A pictureView is one picture, as its folders have it.
type pictureView struct {
	index.Picture
	path     string
	problems []runstore.Problem
}

func readPictureView(s *session, manifest *runstore.Manifest, row index.Picture) *pictureView {
	results, err := s.store.Picture(row.ID)
	view := &pictureView{Picture: row, path: results.Path(), problems: results.Problems()}
	if view.path == "" && row.Entry.Image != "" {
		view.path = row.Entry.Path(manifest.Settings.SeedDir)
	}
	if err != nil && view.Trouble == "" {
		view.Trouble = err.Error()
	}
	return view
}

func (d *dashboard) refresh(a *app) {
	s := a.run
	if d.loading {
		return
	}
	if d.following && s.live() && d.at != s.now.Latest && len(a.dialogs) == 0 && time.Since(d.arrived) > dwell {
		d.load(a, s.now.Latest, false)
	} else if d.outdated(a) || d.height > 0 && d.shown != nil && !d.rows.covers(d.at, d.height, s.now.Pictures) {
		d.load(a, d.at, false)
	}
}

func (d *dashboard) move(a *app, by int) {
	d.following = false
	d.load(a, d.at+by, true)
}

func (d *dashboard) rowsInSight() int { return d.height }

func (d *dashboard) load(a *app, at int, asked bool) {
	s, manifest, rows, reach := a.run, a.run.manifest(), d.rows, a.height
	at = clamp(at, 0, s.now.Pictures-1)
	if at != d.at || !d.loaded {
		d.arrived = time.Now()
	}
	current := !d.outdated(a) && !d.loading && rows.covers(at, reach, s.now.Pictures)
	load(a, &d.loader, asked, func() (view *pictureView, err error) {
		if !current {
			rows, err = readWindow(at, max(reach, minHeight), s.index.Pictures)
		}
		if row := rows.get(at); row != nil && err == nil {
			return readPictureView(s, manifest, *row), nil
		}
		return nil, err
	}, func(view *pictureView) {
		if at != d.at {
			d.problems.top = 0
		}
		d.at, d.rows, d.shown = at, rows, view
	})
}

func (d *dashboard) reading() *pager       { return &d.problems }
func (d *dashboard) inSight() *pictureView { return d.shown }

func (d *dashboard) draw(a *app, area rect) {
	roomy := area.h >= 32
	if roomy {
		_, area = area.cutTop(1)
	}
	stages := a.stageLines(area.w - 2)
	top, area := area.cutTop(len(stages))
	a.canvas.put(top.inset(1, 0), stages...)
	var foot rect
	if roomy {
		_, area = area.cutTop(1)
	}
	if p := &a.run.progress; roomy && len(p.Lanes)+len(p.Errors) > 0 {
		area, foot = area.cutTop(-6)
		a.drawTraffic(foot)
	} else if line := a.newsLine(); line != "" {
		area, foot = area.cutTop(-1)
		a.canvas.put(foot.inset(1, 0), line)
	}
	left, right := area.cutLeft(clamp(area.w*2/7, 32, 44))
	total := a.run.now.Pictures
	following := d.following && a.run.live()
	inner := a.panel(left, "pictures", dotted(only(following, "following"), d.note(total)), true)
	a.drawList(inner, &d.cursor, total, d, func(at int) string { return a.pictureRow(d.rows.get(at), inner.w-2) })
	if d.shown == nil {
		a.notice(a.panel(right, "", "", false), only(total == 0, "No picture yet"), only(total == 0, "Each one appears here with its first result."))
		return
	}
	d.drawPicture(a, right)
}

func (s *session) stages() []runstore.Stage {
	switch {
	case !s.seeded():
		return []runstore.Stage{runstore.Evolve}
	case s.funnel().Pictures[runstore.Evolve.Index()] > 0:
		return runstore.Stages
	}
	return runstore.Chain
}

func (a *app) stageLines(width int) []string {
	s, run := a.styles, a.run
	funnel, spend := run.funnel(), run.spend()
	c := funnel.Counts
	qualified, disputed := s.Good.Render(number(c.Qualified)+" qualified"), only(c.Disputed > 0, s.Warning.Render(some(c.Disputed, "disputed")))
	faint := func(n int32, what string) string { return only(n > 0, s.Faint.Render(some(n, what))) }
	results := [][]string{
		{s.Text.Render(counted(c.Generated, "problem"))},
		{s.Text.Render(number(c.Verified) + " kept"), faint(c.Dropped, "dropped"), faint(c.Corrected, "corrected")},
		{qualified, disputed, faint(c.Solved, "solved"), faint(c.Undetermined, "undetermined")},
		{qualified, disputed, faint(c.Solved, "solved"), faint(c.Dropped, "dropped")},
	}
	var counts, costs [][]string
	var shares []float64
	for _, stage := range run.stages() {
		done, total := funnel.Pictures[stage.Index()], run.manifest().Seeds.Pictures
		if stage == runstore.Evolve {
			total = done + max(run.progress.Total-run.progress.Done, 0)
		}
		active, tally := run.progress.InFlight[string(stage)], spend.Stages[string(stage)]
		calls := only(run.crew != nil, strings.Repeat(" ", len("99 active")))
		if active > 0 {
			calls = s.Accent.Render(number(active) + " active")
		}
		tokens := fmt.Sprintf("%5s in %5s out", chart.Compact(float64(tally.PromptTokens)), chart.Compact(float64(tally.CompletionTokens)))
		shares = append(shares, share(done, total))
		counts = append(counts, []string{s.Text.Render(number(done)) + s.Faint.Render("/"+number(total)), calls})
		costs = append(costs, []string{only(width >= 108, s.Faint.Render(tokens)), s.Text.Render(tally.Cost())})
	}
	left, right := table(counts, 0, 1), table(costs, 0, 1)
	const nameWidth = 11
	room := width - nameWidth - ansi.StringWidth(left[0]+right[0]) - 5
	bar := clamp(room-28, 6, width/4)
	lines := make([]string, len(left))
	for i, stage := range run.stages() {
		line := s.Strong.Render(themes.Fit(string(stage), nameWidth)) + chart.Progress(s, s.Series(stage.Index()), shares[i], bar) + "  " + left[i]
		lines[i] = spread(line+"  "+fitting(room-bar, s.Faint.Render(" · "), results[stage.Index()]...), right[i], width)
	}
	return lines
}

func (a *app) pictureRow(p *index.Picture, width int) string {
	if p == nil {
		return ""
	}
	s := a.styles
	working, busy := a.run.progress.Jobs[p.ID]
	stages := runstore.Chain
	if p.Entry.Image == "" {
		stages = []runstore.Stage{runstore.Evolve}
	}
	var marks []string
	trouble := p.Trouble != "" && !busy
	for _, stage := range stages {
		switch done := p.Funnel.Pictures[stage.Index()] > 0; {
		case busy && (working == string(stage) || stage == runstore.Evolve):
			marks = append(marks, s.Accent.Render(a.workMark()))
		case trouble && (!done || stage == stages[len(stages)-1]):
			marks, trouble = append(marks, s.Bad.Render("!")), false
		case done:
			marks = append(marks, s.Good.Render("✓"))
		default:
			marks = append(marks, s.Faint.Render("·"))
		}
	}
	c, yield := p.Funnel.Counts, ""
	if p.Funnel.Pictures[stages[len(stages)-1].Index()] > 0 {
		yield = fmt.Sprintf("%d of %d", c.Qualified, c.Generated)
	}
	style := s.Faint
	if c.Qualified > 0 {
		style = s.Good
	}
	return spread(s.Text.Render(plain.Line(p.ID)), strings.Join(marks, " ")+style.Render(fmt.Sprintf(" %7s", yield)), width)
}

func (d *dashboard) drawPicture(a *app, area rect) {
	view := d.shown
	inner := area.inset(2, 1)
	var image, text rect
	if inner.w >= 84 {
		image, text = inner.cutLeft(max(inner.w*2/5, min(inner.w-60, inner.w/2)))
		_, text = text.cutLeft(2)
		_, text = text.cutTop(inner.h / 26)
	} else {
		image, text = inner.cutTop(-clamp(len(view.problems), 6, inner.h/2))
	}
	type content struct {
		view *pictureView
		rows int
	}
	lines := d.problems.layOut(a, text.w, text.h, content{view, text.h}, func(p *page) { a.writeProblems(p, view, text.h) })
	var source string
	if seeds := view.Entry.Seeds; len(seeds) > 0 {
		source = dotted(seeds[0].Category, seeds[0].Source)
	}
	a.panel(area, plain.Line(dotted(view.ID, source)), d.problems.note(), false)
	a.showPicture(a.picture(), view.path, image)
	a.canvas.put(text, lines...)
	a.canvas.listen(zone{rect: text, wheel: d.problems.scroll, click: func(int) { a.dispatch("enter") }})
}

// writeProblems gives each of a picture's problems as many lines as the room allows.
func (a *app) writeProblems(p *page, view *pictureView, rows int) {
	p.text(p.Bad, view.Trouble)
	if len(view.problems) == 0 {
		p.text(p.Faint, "No problems yet.")
		for _, seed := range view.Entry.Seeds {
			p.field("seed", p.Text, a.prose(seed.Question))
		}
		return
	}
	each := (rows - len(p.lines) + 1) / len(view.problems)
	for i := range view.problems {
		problem := &view.problems[i]
		mark, question := p.Status(index.StateOf(problem)), a.prose(problem.Question)
		if each < 3 {
			p.add(indent(mark.Icon()+" ", "  ", paint(p.Text, wrapTo(question, p.width-2, max(each, 1))))...)
			continue
		}
		outcome := p.Faint.Render("= ") + p.Strong.Render(a.formula(problem.Answer))
		if problem.AnswerCorrected {
			outcome += p.Faint.Render(" (corrected from " + a.formula(problem.OriginalAnswer) + ")")
		}
		if problem.DropReason != "" {
			outcome = p.Faint.Render(plain.Line(a.prose(problem.DropReason)))
		}
		p.add(spread(mark.String()+"  "+outcome, fitting(p.width, "  ", a.reviewMark(problem), a.attemptMarks(problem)), p.width))
		p.add(indent("  ", "  ", paint(p.Text, wrapTo(question, p.width-2, max(each-2, 2))))...)
		if i < len(view.problems)-1 {
			p.gap()
		}
	}
	if len(p.lines) > rows {
		p.lines = slices.DeleteFunc(p.lines, func(line string) bool { return line == "" })
	}
}

func dashboardKeys() section {
	return bind("Dashboard",
		action[*dashboard]{keys: "enter", hint: "open", help: "browse this picture's problems",
			whyNot: func(_ *app, d *dashboard) string {
				return only(d.shown == nil || len(d.shown.problems) == 0, "This picture has no problems yet.")
			},
			run: func(a *app, d *dashboard) {
				d.following = false
				a.show(a.run.problems)
				a.run.problems.ask(a, index.Query{Shelf: index.Generated, Filter: index.Filter{Picture: d.shown.ID}})
			}},
		action[*dashboard]{keys: "/", help: "search all problems", run: func(a *app, _ *dashboard) {
			a.show(a.run.problems)
			a.run.problems.ask(a, index.Query{Shelf: index.Generated})
			a.open(newSearch(a.run.problems))
		}},
		action[*dashboard]{keys: "F", help: "follow the work: move to each new result",
			whyNot: notLive[*dashboard],
			run:    func(_ *app, d *dashboard) { d.following, d.arrived = !d.following, time.Time{} }},
	)
}
