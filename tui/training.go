package tui

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"charm.land/lipgloss/v2"

	"mmforge/internal/plain"
	"mmforge/internal/train"
	"mmforge/themes"
	"mmforge/tui/chart"
)

// A Training is what is known of a training in progress. Its trainer writes to it, and never waits for the screen.
type Training struct {
	Title  string
	Solver bool // has a reward and injected groups, beside the loss

	mu     sync.Mutex
	steps  []train.Step
	status string
	// The ETA rests on the steps of this sitting after its first, which includes loading the model.
	firstAt   time.Time
	firstStep int
}

// Begin starts the charts afresh from steps that were taken earlier.
func (t *Training) Begin(earlier []train.Step) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.steps, t.firstAt = earlier, time.Time{}
}

// Step adds a step, in the place of any that a crash left beyond it.
func (t *Training) Step(step train.Step) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if n := len(t.steps); n > 0 && t.steps[n-1].Step >= step.Step {
		t.steps = slices.DeleteFunc(slices.Clone(t.steps), func(old train.Step) bool { return old.Step >= step.Step })
	}
	if t.steps = append(t.steps, step); t.firstAt.IsZero() {
		t.firstAt, t.firstStep = time.Now(), step.Step
	}
}

// Status says what is going on. The line stays, since it may be a warning.
func (t *Training) Status(line string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.status = plain.Line(line)
}

// lines draws the progress and the charts, in exactly so many rows.
func (t *Training) lines(s *themes.Styles, width, height int) []string {
	t.mu.Lock()
	steps, status, firstAt, firstStep := slices.Clip(t.steps), t.status, t.firstAt, t.firstStep
	t.mu.Unlock()
	var last train.Step
	if len(steps) > 0 {
		last = steps[len(steps)-1]
	}
	count := fmt.Sprintf("step %d of %d", last.Step, last.Total)
	if taken := last.Step - firstStep; taken > 0 && !firstAt.IsZero() {
		count += "  ETA " + clock(time.Since(firstAt)*time.Duration(last.Total-last.Step)/time.Duration(taken))
	}
	lines := []string{
		" " + chart.Progress(s, s.Accent, share(last.Step, last.Total), max(width-len(count)-4, 1)) + "  " + s.Text.Render(only(last.Total > 0, count)),
		" " + s.Faint.Render(status),
	}
	panel := func(title string, rows int, format chart.Format, series ...chart.Series) {
		body := chart.Line(s, series, chart.Axes{X: func(x float64) string { return strconv.Itoa(int(x)) }, Y: format}, width-4, rows-2)
		lines = append(lines, strings.Split(s.Panel(title, lipgloss.NewStyle().PaddingLeft(1).Render(body), width, rows, false), "\n")...)
	}
	rows := height - len(lines)
	if t.Solver {
		panel("reward "+percent(last.Reward)+" · injected groups "+percent(last.Injected), rows*3/5, percent,
			seriesOf("reward", steps, width, func(step train.Step) float64 { return step.Reward }),
			seriesOf("injected", steps, width, func(step train.Step) float64 { return step.Injected }))
	}
	panel(fmt.Sprintf("loss %.4g", last.Loss), height-len(lines), func(y float64) string { return strconv.FormatFloat(y, 'g', 2, 64) },
		seriesOf("", steps, width, func(step train.Step) float64 { return step.Loss }))
	return lines
}

func (*Training) refresh(*app) {}

func (t *Training) draw(a *app, area rect) { a.canvas.put(area, t.lines(a.styles, area.w, area.h)...) }

// seriesOf averages the steps into about as many points as there are columns.
func seriesOf(name string, steps []train.Step, columns int, value func(train.Step) float64) chart.Series {
	series := chart.Series{Name: name}
	for group := range slices.Chunk(steps, 1+len(steps)/max(columns, 1)) {
		sum := 0.0
		for _, step := range group {
			sum += value(step)
		}
		series.Points = append(series.Points, chart.Point{X: float64(group[len(group)-1].Step), Y: sum / float64(len(group))})
	}
	return series
}
