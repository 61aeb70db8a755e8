package tui

import (
	"fmt"
	"math"
	"strings"

	"mmforge/runstore"
	"mmforge/runstore/index"
)

// spotCheck reviews a seeded random sample of the qualified problems, in the order drawn.
type spotCheck struct{ *browser }

func newSpotCheck() spotCheck { return spotCheck{&browser{query: index.Query{Sample: true}}} }

func (v spotCheck) draw(a *app, area rect) {
	if v.list == nil {
		return
	}
	top, area := area.cutTop(4)
	inner := a.panel(top, "precision of the qualified problems", "", false).inset(1, 0)
	a.canvas.put(inner, a.precisionLines(a.run.funnel().Counts.SpotCheck(), inner.w)...)
	if v.list.Len() == 0 {
		a.notice(a.panel(area, "", "", false), "Nothing to draw from", "The sample comes from the qualified problems that nobody has reviewed by choice.")
		return
	}
	v.drawPanels(a, area, "random sample")
}

func (a *app) precisionLines(check runstore.SpotCheck, width int) []string {
	s, goal := a.styles, percent(runstore.PrecisionGoal)
	if check.Reviewed == 0 {
		return []string{
			s.Text.Render("Accept each drawn problem that is sound as it stands, and reject the others."),
			s.Faint.Render(fmt.Sprintf("%d sound ones in a row show %s. Problems that you choose do not count.", check.Needed, goal)),
		}
	}
	verdict, style := fmt.Sprintf("%s more sound would show %s", number(check.Needed), goal), s.Accent
	switch {
	case check.Needed == 0:
		verdict, style = "✓ at least "+goal+" are sound", s.Good
	case check.High < runstore.PrecisionGoal:
		verdict, style = "✗ fewer than "+goal+" are sound", s.Bad
	}
	figures := s.Strong.Render(fmt.Sprintf("%.1f%%", 100*check.Precision)) + s.Text.Render(fmt.Sprintf("  %d of %d sound", check.Sound, check.Reviewed))
	interval := s.Faint.Render(fmt.Sprintf("95%% interval %.1f–%.1f%%", 100*check.Low, 100*check.High))

	// The scale runs from 0 to 100%, with the interval thick and the goal as a tick.
	cells := make([]string, min(width-36, 80))
	cell := func(share float64) int { return int(math.Round(share * float64(len(cells)-1))) }
	for i := range cells {
		cells[i] = s.Border.Render("─")
		if i >= cell(check.Low) && i <= cell(check.High) {
			cells[i] = style.Render("━")
		}
	}
	cells[cell(runstore.PrecisionGoal)] = s.Warning.Render("┃")
	cells[cell(check.Precision)] = style.Render("●")
	return []string{
		spread(figures, style.Render(verdict), width),
		spread(s.Faint.Render("0 ")+strings.Join(cells, "")+s.Faint.Render(" 100%"), interval, width),
	}
}
