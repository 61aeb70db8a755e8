package tui

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/charmbracelet/x/ansi"

	"mmforge/internal/plain"
	"mmforge/pipeline/socratic"
	"mmforge/runstore"
	"mmforge/runstore/index"
	"mmforge/tui/chart"
)

// lineage is a teacher's run: its rounds, each seed's family tree, and one problem beside its parent.
// A browser of all problems holds the selection, so that the review keys are the same as everywhere.
type lineage struct {
	cursor
	loader
	browser *browser
	family  *socratic.Family
	tree    []branch
	rows    map[string]int // by picture
	pair    *pair
	pairs   loader
	text    pager
	// following moves to each new invention, until the operator takes over.
	following bool
	since     int // the count of inputs when following began
	arrived   time.Time
}

// A branch is one row of the tree.
type branch struct {
	*socratic.Member
	stem string
}

func newLineage(store *runstore.Run, inputs int) *lineage {
	return &lineage{browser: &browser{query: index.Query{Shelf: index.Generated}}, family: socratic.NewFamily(store), following: true, since: inputs}
}

func (l *lineage) reviewing() *browser   { return l.browser }
func (l *lineage) inSight() *pictureView { return l.browser.inSight() }
func (l *lineage) reading() *pager       { return &l.text }
func (l *lineage) rowsInSight() int      { return l.height }

// grow orders the members as trees. One whose parent is gone starts a tree of its own.
func grow(members []*socratic.Member) (tree []branch) {
	present, children := map[string]bool{}, map[string][]*socratic.Member{}
	for _, m := range members { // parents come first
		parent := socratic.ImageOf(m.ParentID)
		parent = only(present[parent], parent)
		present[m.ImageID], children[parent] = true, append(children[parent], m)
	}
	var add func(m *socratic.Member, stem, below string)
	add = func(m *socratic.Member, stem, below string) {
		tree = append(tree, branch{m, stem})
		for i, child := range children[m.ImageID] {
			if i == len(children[m.ImageID])-1 {
				add(child, below+"└ ", below+"  ")
			} else {
				add(child, below+"├ ", below+"│ ")
			}
		}
	}
	for _, root := range children[""] {
		add(root, "", "")
	}
	return tree
}

func (l *lineage) refresh(a *app) {
	b := l.browser
	if !l.loading && l.outdated(a) {
		var rows map[string]int
		load(a, &l.loader, false, func() ([]branch, error) {
			err := l.family.Refresh()
			tree := grow(l.family.Members())
			rows = make(map[string]int, len(tree))
			for at, row := range tree {
				rows[row.ImageID] = at
			}
			return tree, err
		}, func(tree []branch) { l.replace(a, tree, rows) })
	}
	if b.refresh(a); b.shown == nil {
		return
	}
	if at, listed := l.rows[b.shown.ID]; listed {
		l.at = at
	}
	if shown, store := b.shown, a.run.store; !l.pairs.loading && (l.pair == nil || l.pair.subject != shown) {
		moved := l.pair == nil || l.pair.key != shown.key
		load(a, &l.pairs, moved && !l.following, func() (*pair, error) { return readPair(store, shown), nil }, func(p *pair) {
			if l.pair = p; moved {
				l.text.top = 0
			}
		})
	}
}

// replace takes a new tree, and follows the work to an invention that the old one lacked.
func (l *lineage) replace(a *app, tree []branch, rows map[string]int) {
	fresh := slices.IndexFunc(tree, func(row branch) bool {
		_, known := l.rows[row.ImageID]
		return !known && row.Round > 0
	})
	first := l.rows == nil
	l.tree, l.rows = tree, rows
	// Any key ends it, since the next one may be a decision on what is in sight.
	if l.following = l.following && a.inputs == l.since; first && len(tree) > 0 {
		l.selectRow(a, 0, true) // keys typed ahead start from there
	} else if l.following && fresh >= 0 && (time.Since(l.arrived) > dwell || !a.run.live()) {
		l.arrived = time.Now()
		l.selectRow(a, fresh, false)
	}
}

func (l *lineage) selectRow(a *app, at int, asked bool) {
	l.browser.load(a, asked, toProblem(a.run.now.KeyOf(l.tree[at].ID), l.browser.stay()))
}

func (l *lineage) move(a *app, by int) {
	if l.following = false; len(l.tree) > 0 {
		l.selectRow(a, clamp(l.at+by, 0, len(l.tree)-1), true)
	}
}

// toSeed moves to the next or the previous family.
func (l *lineage) toSeed(a *app, step int) {
	for at := l.at + step; at >= 0 && at < len(l.tree); at += step {
		if l.tree[at].stem == "" {
			l.move(a, at-l.at)
			return
		}
	}
}

func (l *lineage) draw(a *app, area rect) {
	lines := append(l.roundLines(a, area.w-2, area.h >= 30), a.stepLine(area.w-2))
	top, area := area.cutTop(len(lines))
	a.canvas.put(top.inset(1, 0), lines...)
	if line := a.newsLine(); line != "" {
		var foot rect
		area, foot = area.cutTop(-1)
		a.canvas.put(foot.inset(1, 0), line)
	}
	left, right := area.cutLeft(clamp(area.w*3/10, 28, 56))
	inner := a.panel(left, "families", dotted(only(l.following && l.since == a.inputs && a.run.live(), "following"), l.note(len(l.tree))), true)
	a.drawList(inner, &l.cursor, len(l.tree), l, func(at int) string { return a.branchRow(l.tree[at], inner.w-2) })
	if l.pair == nil {
		a.notice(a.panel(right, "", "", false), only(len(l.tree) == 0, "No seed yet"), "")
		return
	}
	l.pair.draw(a, right, &l.text)
}

// roundLines has a line for each round, or with little room for the latest alone.
func (l *lineage) roundLines(a *app, width int, roomy bool) (lines []string) {
	s, begun, goals := a.styles, a.run.evolution.Rounds, a.run.manifest().Settings.Evolve.Goals()
	all := max(len(goals), len(begun))
	kept, refused := make([]int, all+1), make([]int, all+1)
	for _, row := range l.tree {
		switch {
		case row.Round > all:
		case row.Qualifies:
			kept[row.Round]++
		case row.Refusal != "":
			refused[row.Round]++
		}
	}
	var rows [][]string
	var remarks []string
	for at, size := 0, kept[0]; at < all; at++ {
		round := runstore.Round{Number: at + 1}
		if at < len(begun) {
			round = begun[at]
		} else {
			round.Size = goals[at]
		}
		mark, reached, remark := s.Faint.Render("·"), "", ""
		switch {
		case round.Done:
			mark = s.Good.Render("✓")
		case at == len(begun)-1 && a.working():
			mark = s.Accent.Render(a.spinner())
		}
		done := 0.0
		if at < len(begun) {
			done, size = share(kept[at+1], round.Size-size), size+kept[at+1]
			reached = number(size)
			remark = fitting(width, s.Faint.Render(" · "), s.Good.Render(number(kept[at+1])+" kept"), s.Faint.Render(number(refused[at+1])+" refused"),
				only(round.Tried > 0, s.Text.Render(fmt.Sprintf("solver failed %s of %s", number(round.Failed), number(round.Tried)))))
		}
		rows = append(rows, []string{mark + s.Strong.Render(" round "+number(at+1)), chart.Progress(s, s.Series(at), min(done, 1), clamp(width/5, 6, 36)),
			s.Text.Render(cmp.Or(reached, "–")) + s.Faint.Render("/"+number(round.Size))})
		remarks = append(remarks, remark)
	}
	for at, line := range table(rows, 2) {
		lines = append(lines, line+"  "+remarks[at])
	}
	const mostShown = 5
	latest := max(len(begun)-1, 0)
	from, to := latest, latest+1
	if roomy {
		from = clamp(latest-mostShown/2, 0, all-mostShown)
		to = from + mostShown
	}
	lines = lines[min(from, len(lines)):min(to, len(lines))]
	if len(begun) > 0 && begun[latest].Note != "" {
		lines = append(lines, paint(s.Warning, wrapTo(begun[latest].Note, width, 2))...)
	}
	return lines
}

// stepLine counts the problems that are at each step now.
func (a *app) stepLine(width int) string {
	s, at := a.styles, map[string]int{}
	for _, step := range a.run.progress.Jobs {
		at[step]++
	}
	step := func(name string) string {
		if at[name] == 0 {
			return s.Faint.Render(name + only(a.working(), "  ·"))
		}
		return s.Title.Render(name) + s.Strong.Render(fmt.Sprintf(" %2d", at[name]))
	}
	steps := []string{step(socratic.Verify), step(socratic.Analyze), step(socratic.Invent), step(socratic.Qualify)}
	if at[socratic.Transcribe] > 0 {
		steps = slices.Insert(steps, 0, step(socratic.Transcribe))
	}
	solver, teacher := step(socratic.Solve), strings.Join(steps, s.Border.Render(" → "))
	if named := s.Text.Render("  solver  ") + solver + s.Text.Render("    teacher  ") + teacher; ansi.StringWidth(named) <= width {
		return named
	}
	return solver + s.Border.Render(" ⇒ ") + teacher
}

func (a *app) branchRow(row branch, width int) string {
	s, title := a.styles, a.styles.Text
	mark := s.Status(cmp.Or(only(row.Decision == runstore.Accept, "accepted"), only(row.Decision == runstore.Reject, "rejected"), string(row.Status), "dropped")).Icon()
	text, outcome := plain.Line(a.prose(cmp.Or(row.Change, row.Question))), ""
	switch step, busy := a.run.progress.Jobs[row.ImageID]; {
	case busy:
		outcome = s.Accent.Render(a.workMark() + " " + step)
	case row.Refusal != "":
		text = plain.Line(row.RefusalKind)
	case row.Solved:
		outcome = s.Faint.Render("solved")
	case row.Failed:
		outcome = s.Special.Render("failed")
	}
	switch {
	case row.Round == 0:
		text, title = plain.Line(row.ImageID), s.Strong
	case !row.Qualifies:
		title = s.Faint
	}
	return spread(s.Border.Render(row.stem)+mark+" "+only(row.Round > 0, s.Faint.Render(number(row.Round)+" "))+title.Render(text), outcome, width+1)
}

func lineageKeys() section {
	return bind("Evolve",
		action[*lineage]{keys: "left h | right l", hint: "family", help: "move to the previous or next seed", pick: func(a *app, l *lineage, n int) { l.toSeed(a, sign(n)) }},
		action[*lineage]{keys: "F", help: "follow the work again: move to each new invention", whyNot: notLive[*lineage],
			run: func(a *app, l *lineage) { l.following, l.since = true, a.inputs }},
		action[*lineage]{keys: "P", help: "move to the parent",
			whyNot: func(_ *app, l *lineage) string {
				return only(l.at >= len(l.tree) || l.tree[l.at].stem == "", "This problem has no parent.")
			},
			run: func(a *app, l *lineage) { l.move(a, l.rows[socratic.ImageOf(l.tree[l.at].ParentID)]-l.at) }},
	)
}
