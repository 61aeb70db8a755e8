package tui

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"mmforge/internal/plain"
	"mmforge/runstore"
	"mmforge/runstore/index"
)

// insight charts a run, alone or beside another.
type insight struct {
	pager
	loader
	own, other *figures
	opening    *index.Index // the other run's, while it catches up
	giveUp     context.CancelFunc
}

// figures is all that is charted of one run.
type figures struct {
	name string
	index.Totals
	*index.Insight
	manifest *runstore.Manifest
}

func figuresOf(name string, now *index.Snapshot) *figures {
	return &figures{plain.Line(name), now.Totals, now.Insight(), now.Manifest}
}

func (v *insight) refresh(a *app) {
	if name, now := a.run.name, a.run.now; !v.loading && v.outdated(a) {
		load(a, &v.loader, false, func() (*figures, error) { return figuresOf(name, now), nil }, func(own *figures) { v.own = own })
	}
}

func (v *insight) draw(a *app, area rect) {
	switch {
	case v.opening != nil:
		a.drawIndexing(area, v.opening)
	case v.own == nil:
	case v.own.Funnel.Counts.Generated == 0:
		a.notice(a.panel(area, "", "", false), "Nothing to chart yet", "Charts appear with the first problems.")
	case v.other != nil:
		v.pager.draw(a, area, v.own.name+" beside "+v.other.name, false, [2]*figures{v.own, v.other}, func(p *page) { a.writeComparison(p, v.own, v.other) })
	default:
		v.pager.draw(a, area, "", false, v.own, func(p *page) { a.writeInsight(p, v.own) })
	}
}

const chartGap = "    "

// writeInsight puts each chart in the column that is shortest so far.
func (a *app) writeInsight(p *page, f *figures) {
	columns := make([]*page, clamp(p.width/72, 1, 3))
	width := (p.width - (len(columns)-1)*len(chartGap)) / len(columns)
	for i := range columns {
		columns[i] = a.page(width)
	}
	for _, c := range charts() {
		if lines := c.draw(a.styles, f, []*figures{f}, width); lines != nil {
			column := slices.MinFunc(columns, func(x, y *page) int { return len(x.lines) - len(y.lines) })
			column.heading(c.title, c.note)
			column.add(lines...)
		}
	}
	lines := make([][]string, len(columns))
	for i, column := range columns {
		lines[i] = column.lines
	}
	p.add(beside(width, chartGap, lines...)...)
}

func (a *app) writeComparison(p *page, own, other *figures) {
	both := []*figures{own, other}
	rows := [][]string{{"", p.Title.Render(own.name), p.Title.Render(other.name)}}
	add := func(label string, value func(*figures) string) {
		rows = append(rows, []string{p.Faint.Render(label), p.Text.Render(plain.Line(value(own))), p.Text.Render(plain.Line(value(other)))})
	}
	add("qualified", func(f *figures) string {
		return number(f.Funnel.Counts.Qualified) + " of " + number(f.Funnel.Counts.Generated) + only(f.manifest.Simulated, ", simulated")
	})
	add("yield", func(f *figures) string {
		c := f.Funnel.Counts
		low, high := runstore.Wilson(int(c.Qualified), int(c.Generated))
		return fmt.Sprintf("%.1f%% (%.1f–%.1f%%)", 100*share(c.Qualified, c.Generated), 100*low, 100*high)
	})
	add("cost", func(f *figures) string {
		return f.Spend.Total.Cost() + ", " + f.Spend.Total.CostEach(int(f.Funnel.Counts.Qualified)) + " each"
	})
	add("spot check", func(f *figures) string {
		check := f.Funnel.Counts.SpotCheck()
		return cmp.Or(only(check.Reviewed > 0, fmt.Sprintf("%d of %d sound", check.Sound, check.Reviewed)), "not done")
	})
	for _, setting := range settingsOf(own.manifest) {
		value := func(f *figures) string {
			all := settingsOf(f.manifest)
			return all[slices.IndexFunc(all, func(s [2]string) bool { return s[0] == setting[0] })][1]
		}
		if value(own) != value(other) {
			add(setting[0], value)
		}
	}
	p.add(table(rows)...)
	var changed []string
	for name, hash := range own.manifest.Prompts {
		if other.manifest.Prompts[name] != hash {
			changed = append(changed, name)
		}
	}
	slices.Sort(changed)
	p.text(p.Faint, cmp.Or(only(changed != nil, "Prompts that differ: "+strings.Join(changed, ", ")+"."), "The prompts are the same.")+
		" Yields have 95% intervals; where these overlap widely, chance may be all the difference.")
	width := (p.width - len(chartGap)) / 2
	for _, c := range charts() {
		if lines := beside(width, chartGap, c.draw(a.styles, own, both, width), c.draw(a.styles, other, both, width)); lines != nil {
			p.heading(c.title, c.note)
			p.add(lines...)
		}
	}
}

// settingsOf lists the settings that most change a run's results.
func settingsOf(m *runstore.Manifest) [][2]string {
	s := &m.Settings
	if m.Evolves() {
		return [][2]string{
			{"teacher", s.Teacher.Model}, {"verifier", s.Verify.Model}, {"solver", s.Solver.Model}, {"attempts", fmt.Sprint(s.Evolve.Attempts)},
			{"sizes", sizesText(s)}, {"seed", fmt.Sprint(s.Seed)},
		}
	}
	return [][2]string{
		{"generator", s.Generate.Model}, {"verifier", s.Verify.Model}, {"target", s.Target.Model},
		{"attempts", fmt.Sprintf("%d, at most %d right", s.Attempts, s.MaxCorrect)},
		{"problems", fmt.Sprintf("%d a picture", s.PerImage*s.Passes)}, {"seed", fmt.Sprint(s.Seed)},
	}
}

func (v *insight) chooseOther(a *app) {
	dir, name := a.run.store.Dir, a.run.name
	await(a, func() ([]runRow, error) { return listRuns(filepath.Join(dir, "..")) }, func(runs []runRow, err error) {
		runs = slices.DeleteFunc(runs, func(r runRow) bool { return r.name == name || r.err != nil })
		if len(runs) == 0 {
			a.fail(cmp.Or(err, errors.New("there is no other run beside this one to compare it with")))
			return
		}
		var rows [][]string
		for _, r := range runs {
			rows = append(rows, []string{plain.Line(r.name), r.manifest.Created.Local().Format("Jan 2 15:04"), counted(r.manifest.Seeds.Pictures, "picture")})
		}
		a.open(&menu{title: "Compare with", items: table(rows, 2), choose: func(at int) { v.compare(a, runs[at].dir) }})
	})
}

func (v *insight) compare(a *app, dir string) {
	var run *runstore.Run
	await(a, func() (x *index.Index, err error) {
		if run, err = runstore.Open(dir); err != nil {
			return nil, err
		}
		return index.Open(run)
	}, func(x *index.Index, err error) {
		if a.fail(err) {
			return
		}
		ctx, cancel := context.WithCancel(a.run.ctx)
		v.opening, v.giveUp = x, cancel
		chore(a, func() (*figures, error) {
			defer cancel()
			defer run.Close()
			defer x.Close()
			now, err := x.CatchUp(ctx)
			if err != nil {
				return nil, err
			}
			return figuresOf(run.Name(), now), nil
		}, func(other *figures, err error) {
			if v.opening == x {
				a.fail(err)
				v.other, v.opening, v.top = other, nil, 0
			}
		})
	})
}

func insightKeys() section {
	return bind("Insight",
		action[*insight]{keys: "c", hint: "compare", help: "compare with another run, side by side",
			when: func(_ *app, v *insight) bool { return v.opening == nil }, run: func(a *app, v *insight) { v.chooseOther(a) }},
		action[*insight]{keys: "esc", hint: "this run alone", help: "end the comparison",
			when: func(_ *app, v *insight) bool { return v.other != nil || v.opening != nil },
			run: func(_ *app, v *insight) {
				v.giveUp()
				v.other, v.opening, v.top = nil, nil, 0
			}},
	)
}
