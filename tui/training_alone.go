package tui

import (
	"context"
	"errors"
	"strings"
	"time"

	tea "charm.land/bubbletea/v2"

	"mmforge/internal/plain"
	"mmforge/themes"
)

// WatchTraining shows the training until work returns. The first q or Ctrl-C calls stop, and the second abort.
func WatchTraining(ctx context.Context, options Options, t *Training, stop, abort func(), work func() error) error {
	screen := &trainingScreen{Training: t, theme: options.Theme, styles: options.Theme.Styles(true), stop: stop, abort: abort}
	program := tea.NewProgram(screen, options.program(context.WithoutCancel(ctx))...)
	ended := make(chan error, 1)
	go func() {
		ended <- work()
		program.Quit()
	}()
	if _, err := program.Run(); err != nil {
		stop()
		return errors.Join(err, <-ended)
	}
	return <-ended
}

type trainingScreen struct {
	*Training
	theme         themes.Choice
	styles        *themes.Styles
	width, height int
	stop, abort   func()
	stopping      bool
}

type trainingTick struct{}

func (m *trainingScreen) Init() tea.Cmd {
	return tea.Batch(tea.RequestBackgroundColor, func() tea.Msg { return trainingTick{} })
}

func (m *trainingScreen) Update(msg tea.Msg) (tea.Model, tea.Cmd) {
	switch msg := msg.(type) {
	case trainingTick:
		return m, tea.Tick(250*time.Millisecond, func(time.Time) tea.Msg { return trainingTick{} })
	case tea.WindowSizeMsg:
		m.width, m.height = msg.Width, msg.Height
	case tea.BackgroundColorMsg:
		m.styles = m.theme.Styles(msg.IsDark())
	case tea.KeyPressMsg:
		switch key := msg.String(); {
		case key != "q" && key != interruptKey:
		case m.stopping:
			m.abort()
		default:
			m.stopping = true
			m.stop()
		}
	}
	return m, nil
}

func (m *trainingScreen) View() tea.View {
	s := m.styles
	state, hint := s.Good.Render("● training"), s.Hint("q", "save a checkpoint and quit")
	if m.stopping {
		state, hint = s.Warning.Render("stopping after this step"), s.Hint("q", "leave at once, without a checkpoint")
	}
	lines := []string{s.Badge.Render("mmforge") + " " + s.Strong.Render(plain.Line(m.Title)) + "  " + state}
	if m.width >= minWidth && m.height >= minHeight {
		lines = append(lines, m.lines(s, m.width, m.height-2)...)
	}
	lines = append(lines, " "+hint)
	for i, line := range lines {
		lines[i] = themes.Fit(line, m.width)
	}
	view := tea.NewView(strings.Join(lines, "\n"))
	view.AltScreen, view.BackgroundColor = true, s.Background
	return view
}
