package tui

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"mmforge/internal/config"
	"mmforge/internal/llm"
	"mmforge/internal/plain"
	"mmforge/pipeline/engine"
	"mmforge/tui/chart"
)

// activity is the traffic to the models: each one's limit, what each role has cost, and what went wrong.
type activity struct{ pager }

func (*activity) refresh(*app) {}

func (v *activity) draw(a *app, area rect) {
	v.laidOut = layout{} // it is short, and changes all the time
	v.pager.draw(a, area, "", false, nil, func(p *page) {
		progress := &a.run.progress
		p.heading("Models", "calls in flight, of the limit that has been found")
		p.add(a.laneLines(p.width)...)
		if len(progress.Lanes) == 0 {
			p.text(p.Faint, "This process has called no model.")
		}
		p.heading("Spending", "over all resumes")
		p.add(a.roleLines(p.width >= 90)...)
		p.heading("Recent errors", "newest first; a failed call is never a verdict")
		if a.run.ended != nil {
			p.text(p.Warning, a.run.ended.Error())
		}
		for _, event := range slices.Backward(progress.Errors) {
			p.add(indent(p.Faint.Render(event.At.Format(time.TimeOnly))+"  ", strings.Repeat(" ", 10), paint(p.Text, wrapTo(eventText(event), p.width-10, 4)))...)
		}
		if len(progress.Errors) == 0 && a.run.ended == nil {
			p.text(p.Faint, "None.")
		}
	})
}

func eventText(event engine.Event) string {
	return plain.Line(fmt.Sprintf("%s %s: %s", event.Job, event.Kind, event.Text))
}

var whereabouts = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\S+ at \S+: `) })

// briefly leaves out the model and its host, which would push the cause off a short line.
func briefly(event engine.Event) string { return whereabouts().ReplaceAllString(eventText(event), "") }

func (a *app) laneLines(width int) []string {
	s := a.styles
	var rows [][]string
	for _, lane := range a.run.progress.Lanes {
		why := s.Faint
		if throttled(lane) {
			why = s.Warning
		}
		rows = append(rows, []string{
			s.Text.Render(plain.Line(lane.Model)), chart.Progress(s, s.Accent, share(lane.InFlight, lane.Limit), clamp(width/14, 4, 16)),
			s.Text.Render(number(lane.InFlight)) + s.Faint.Render("/"+number(lane.Limit)), why.Render(waiting(lane)),
		})
	}
	return table(rows, 2)
}

func throttled(lane llm.Lane) bool { return lane.Why != "" && lane.Limit < lane.Ceiling }

func waiting(lane llm.Lane) string {
	if lane.Why == "" {
		return only(lane.Limit < lane.Ceiling, "at most "+number(lane.Ceiling))
	}
	return only(lane.Waiting > 0, number(lane.Waiting)+" wait: ") + plain.Line(lane.Why)
}

func (a *app) roleLines(wide bool) []string {
	s, spend := a.styles, a.run.spend()
	rows := [][]string{paint(s.Faint, []string{"role", "model", "calls", "spoiled", "in", only(wide, "cached"), "out", "cost"})}
	for _, role := range slices.SortedFunc(maps.Keys(spend.Roles), func(x, y string) int {
		return slices.Index(config.Roles, config.Role(x)) - slices.Index(config.Roles, config.Role(y))
	}) {
		t, model := spend.Roles[role], ""
		if slices.Contains(config.Roles, config.Role(role)) {
			model = a.run.manifest().Settings.Of(config.Role(role)).Model
		}
		rows = append(rows, paint(s.Text, []string{
			plain.Line(role), plain.Line(model), number(t.Calls), number(t.Spoiled), chart.Compact(float64(t.PromptTokens)),
			only(wide, percent(t.CachedShare())), chart.Compact(float64(t.CompletionTokens)), t.Cost(),
		}))
	}
	return table(rows, 2, 3, 4, 5, 6, 7)
}

// drawTraffic is the dashboard's foot, where there is room for one.
func (a *app) drawTraffic(area rect) {
	s, events := a.styles, a.run.progress.Errors
	left, right := area.cutLeft(area.w * 11 / 20)
	inner := a.panel(left, "models", "in flight / limit", false).inset(1, 0)
	a.canvas.put(inner, a.laneLines(inner.w)...)
	var lines []string
	if news := a.standstill(); news != "" {
		lines = append(lines, news)
	}
	for _, event := range slices.Backward(events[max(len(events)-area.h, 0):]) {
		lines = append(lines, s.Faint.Render(event.At.Format(time.TimeOnly))+" "+s.Text.Render(briefly(event)))
	}
	if lines == nil {
		lines = []string{s.Faint.Render("None.")}
	}
	a.canvas.put(a.panel(right, "recent errors", "", false).inset(1, 0), lines...)
}

// standstill says why no work goes on although some is left.
func (a *app) standstill() string {
	s, run := a.styles, a.run
	switch {
	case run.crew != nil && run.progress.Cause != "":
		return s.Hint("p", "go on  ") + s.Warning.Render(plain.Line(run.progress.Cause))
	case run.live() || !run.unfinished() || !run.resumable():
		return ""
	case run.ended != nil:
		return s.Hint("R", "resume  ") + s.Warning.Render(plain.Line(run.ended.Error()))
	}
	return s.Hint("R", "resume  ") + s.Warning.Render("This run has work left.")
}

// newsLine is the dashboard's foot in one line: the most pressing thing to know.
func (a *app) newsLine() string {
	s, run := a.styles, a.run
	p, total := &run.progress, run.spend().Total
	news := a.standstill()
	if at := slices.IndexFunc(p.Lanes, throttled); at >= 0 && run.crew != nil {
		lane := p.Lanes[at]
		news = cmp.Or(news, s.Warning.Render(fmt.Sprintf("%s is limited to %d · %s", plain.Line(lane.Model), lane.Limit, waiting(lane))))
	}
	if n := len(p.Errors); n > 0 && run.crew != nil && time.Since(p.Errors[n-1].At) < 10*time.Second {
		news = cmp.Or(news, s.Warning.Render(briefly(p.Errors[n-1])))
	}
	return cmp.Or(news, s.Faint.Render(dotted(
		counted(total.Calls, "call"), some(run.inFlight(), "in flight"), some(total.Spoiled, "spoiled"),
		chart.Compact(float64(total.PromptTokens))+" tokens in", chart.Compact(float64(total.CompletionTokens))+" out",
	)))
}
