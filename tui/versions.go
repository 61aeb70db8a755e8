package tui

import (
	"slices"
	"time"

	"mmforge/internal/plain"
	"mmforge/runstore"
	"mmforge/runstore/index"
)

// versions shows what a rerun replaced beside what it made, and can put the old results back.
type versions struct {
	pager
	loader
	images []string
	at     int // in images
	back   int // how many versions before the latest earlier one
	shown  *comparison
}

type comparison struct {
	numbers  []int
	number   int
	old, new runstore.Picture
}

func (v *versions) refresh(a *app) {
	if !v.loading && v.outdated(a) {
		v.load(a, false)
	}
}

func (v *versions) load(a *app, asked bool) {
	store, id, back := a.run.store, v.images[v.at], v.back
	load(a, &v.loader, asked, func() (c *comparison, err error) {
		c = &comparison{}
		if c.numbers, err = store.Versions(id); err != nil || c.numbers == nil {
			return c, err
		}
		c.number = c.numbers[max(len(c.numbers)-1-back, 0)]
		if c.old, err = store.Earlier(id, c.number); err == nil {
			c.new, err = store.Picture(id)
		}
		return c, err
	}, func(c *comparison) { v.shown = c })
}

func (v *versions) draw(a *app, area rect) {
	title := dotted(plain.Line(v.images[v.at]), only(len(v.images) > 1, "picture "+number(v.at+1)+" of "+number(len(v.images))))
	switch c := v.shown; {
	case c == nil:
	case c.numbers == nil:
		a.notice(a.panel(area, title, "", true), "This picture has no earlier results", "A rerun keeps what it replaces, and that shows here.")
	default:
		v.pager.draw(a, area, title, true, c, func(p *page) { c.write(a, p) })
	}
}

func (c *comparison) write(a *app, p *page) {
	p.halves(func(left, right *page) {
		a.writeVersionHead(left, "Before", only(len(c.numbers) > 1, "version "+number(c.number)+" of "+number(len(c.numbers))), c.old)
		a.writeVersionHead(right, "Now", "", c.new)
	})
	card := func(p *page, problem *runstore.Problem, note string) {
		if p.add(""); problem != nil {
			a.writeCard(p, problem, note)
			p.text(p.Faint, a.prose(problem.DropReason))
		}
	}
	for _, row := range matchUp(c.old.Problems(), c.new.Problems()) {
		p.halves(func(left, right *page) {
			card(left, row.old, "")
			card(right, row.new, row.note())
		})
	}
}

// A match is an old problem beside a new one. Either may be nil.
type match struct{ old, new *runstore.Problem }

// matchUp sets a problem that both versions have on one row, and pairs the others in order.
func matchUp(olds, news []runstore.Problem) []match {
	rows := make([]match, len(olds))
	for i := range olds {
		rows[i].old = &olds[i]
	}
	var fresh []*runstore.Problem
	for i := range news {
		if at := findProblem(olds, news[i].ID); at >= 0 {
			rows[at].new = &news[i]
		} else {
			fresh = append(fresh, &news[i])
		}
	}
	for _, problem := range fresh {
		if at := slices.IndexFunc(rows, func(row match) bool { return row.new == nil }); at >= 0 {
			rows[at].new = problem
		} else {
			rows = append(rows, match{new: problem})
		}
	}
	return rows
}

func findProblem(problems []runstore.Problem, id string) int {
	return slices.IndexFunc(problems, func(p runstore.Problem) bool { return p.ID == id })
}

func (m match) note() string {
	if m.old == nil || m.new == nil || m.old.ID != m.new.ID {
		return "new"
	}
	return only(index.StateOf(m.old) != index.StateOf(m.new) || m.old.Answer != m.new.Answer, "changed")
}

func (a *app) writeVersionHead(p *page, title, note string, picture runstore.Picture) {
	var at time.Time
	var usd float64
	var chosen []string
	for _, stage := range runstore.Stages {
		if result := picture[stage]; result != nil {
			at, usd = result.Stamp.At, usd+result.Stamp.CostUSD
			chosen = append(chosen, only(result.Stamp.Model != "", string(stage)+" by "+result.Stamp.Model))
		}
	}
	c := index.FunnelOf(picture).Counts
	p.heading(title, note)
	p.text(p.Strong, dotted(number(c.Qualified)+" of "+number(c.Generated)+" qualified", some(c.Disputed, "disputed"), some(c.Dropped, "dropped")))
	p.text(p.Faint, dotted(at.Local().Format("Jan 2 15:04:05"), partOf(a.run.spend().Total, usd).Cost(), dotted(chosen...)))
}

func (v *versions) goBack(a *app) {
	dir, id, number := a.run.store.Dir, v.images[v.at], v.shown.number
	store(a, func() (any, error) {
		run, err := runstore.Open(dir) // with the manifest as it is now
		if err != nil {
			return nil, err
		}
		defer run.Close()
		return nil, run.GoBack(id, number)
	}, func(_ any, err error) {
		if !a.fail(err) {
			a.say("The earlier results of " + id + " are in force again. What they replaced is now on the left.")
			v.back = 0
			v.load(a, true)
		}
	})
}

func versionsKeys() section {
	return bind("Old beside new",
		action[*versions]{keys: "B", hint: "go back to before", help: "put the earlier results back in force", run: func(a *app, v *versions) { v.goBack(a) },
			whyNot: func(a *app, v *versions) string {
				if _, busy := a.run.progress.Jobs[v.images[v.at]]; busy {
					return "This picture is being worked on. Let that end first."
				}
				return only(v.shown == nil || v.shown.numbers == nil, "This picture has no earlier results.")
			}},
		action[*versions]{keys: "left h | right l", hint: "picture", help: "show the rerun's previous or next picture",
			whyNot: func(_ *app, v *versions) string { return only(len(v.images) == 1, "There is only this picture.") },
			pick: func(a *app, v *versions, n int) {
				v.at, v.back, v.top = clamp(v.at+sign(n), 0, len(v.images)-1), 0, 0
				v.load(a, true)
			}},
		action[*versions]{keys: "[ | ]", hint: "version", help: "show an older or a newer version on the left",
			whyNot: func(_ *app, v *versions) string {
				return only(v.shown == nil || len(v.shown.numbers) < 2, "There is no other version.")
			},
			pick: func(a *app, v *versions, n int) {
				v.back = clamp(v.back-sign(n), 0, len(v.shown.numbers)-1)
				v.load(a, true)
			}},
	)
}
