package tui

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"mmforge/internal/plain"
	"mmforge/runstore"
)

// calls shows the journal's raw requests and replies for one problem.
type calls struct {
	cursor
	loader
	about    *runstore.Problem
	list     []runstore.Call
	exchange *runstore.Exchange
	text     pager
	request  bool // in place of the reply
}

func (c *calls) reading() *pager  { return &c.text }
func (c *calls) rowsInSight() int { return c.height }

func (c *calls) refresh(a *app) {
	if c.loaded {
		return
	}
	store, problem := a.run.store, c.about
	a.waiting = "Reading the journal"
	load(a, &c.loader, true, func() ([]runstore.Call, error) {
		all, err := store.CallsOf(problem.ImageID)
		// A call that writes problems can't name them yet.
		return slices.DeleteFunc(all, func(call runstore.Call) bool {
			return call.Stage != string(runstore.Generate) && len(call.Problems) > 0 && !slices.Contains(call.Problems, problem.ID)
		}), err
	}, func(list []runstore.Call) {
		c.list = list
		c.move(a, 0)
	})
}

func (c *calls) move(a *app, by int) {
	if len(c.list) == 0 {
		return
	}
	store, at := a.run.store, clamp(c.at+by, 0, len(c.list)-1)
	await(a, func() (runstore.Exchange, error) { return store.Exchange(&c.list[at]) }, func(exchange runstore.Exchange, err error) {
		a.fail(err)
		c.at, c.exchange, c.text.top = at, &exchange, 0
	})
}

func callCost(call *runstore.Call) string {
	if call.CostUSD == nil {
		return "unknown"
	}
	return fmt.Sprintf("%s$%.4f", only(call.Estimated, "~"), *call.CostUSD)
}

func (c *calls) draw(a *app, area rect) {
	s := a.styles
	if c.exchange == nil {
		if !c.loading && len(c.list) == 0 {
			a.notice(area, "The journal has no call for this problem", "")
		}
		return
	}
	left, right := area.cutLeft(clamp(area.w/3, 30, 48))
	inner := a.panel(left, "calls", c.note(len(c.list)), true)
	a.drawList(inner, &c.cursor, len(c.list), c, func(at int) string {
		call, style := &c.list[at], s.Text
		if call.Fault != "" {
			style = s.Bad
		}
		name := dotted(call.Role, only(call.Step != call.Role, call.Step), string(call.Fault), only(call.Revision > 0, "rerun "+number(call.Revision)))
		return spread(style.Render(plain.Line(name)), s.Faint.Render(callCost(call)), inner.w-2)
	})
	type content struct {
		exchange *runstore.Exchange
		request  bool
	}
	c.text.draw(a, right, plain.Line(c.about.ID), false, content{c.exchange, c.request}, c.write)
}

func (c *calls) write(p *page) {
	call := &c.list[c.at]
	p.field("model", p.Strong, call.Model)
	p.field("time", p.Text, fmt.Sprintf("%s · %.1f s", call.At.Local().Format(time.DateTime), call.Seconds))
	p.field("tokens", p.Text, dotted(number(call.PromptTokens)+" in", some(call.CachedTokens, "cached"), number(call.CompletionTokens)+" out"))
	p.field("cost", p.Text, callCost(call)+only(len(call.Problems) > 1, ", shared by "+counted(len(call.Problems), "problem")))
	p.field("fault", p.Bad, string(call.Fault))
	parts := [][2]string{{"Reply", cmp.Or(c.exchange.Reply, "(empty)")}, {"Reasoning", c.exchange.Reasoning}}
	if c.request {
		parts = [][2]string{{"Request", c.exchange.Request}, {"Instructions", c.exchange.Instructions}}
	}
	for _, part := range parts {
		if part[1] != "" {
			p.heading(part[0], "")
			p.text(p.Text, part[1])
		}
	}
}

func callsKeys() section {
	return bind("Calls", action[*calls]{keys: "enter left right h l", hint: "request or reply", help: "switch between the reply and the request",
		run: func(_ *app, c *calls) { c.request, c.text.top = !c.request, 0 }})
}
