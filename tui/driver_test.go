package tui

import (
	"bytes"
	"image"
	"image/png"
	"strings"
	"testing"
	"time"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/x/ansi"
)

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func triangle(t testing.TB) []byte {
	drawing := image.NewGray(image.Rect(0, 0, 300, 300))
	for i := range drawing.Pix {
		if x, y := i%300, i/300; x > y || x < 20 || y > 280 || x > 22 && y < 278 && y > x+3 {
			drawing.Pix[i] = 255
		}
	}
	var file bytes.Buffer
	must(t, png.Encode(&file, drawing))
	return file.Bytes()
}

// A driver plays Bubble Tea's part, with no terminal, so that a test can look at the app between any two messages.
type driver struct {
	*app
	t       testing.TB
	inbox   chan tea.Msg
	stopped chan struct{}
}

func drive(t testing.TB, options Options, width, height int) *driver {
	a, err := newApp(t.Context(), options)
	must(t, err)
	d := &driver{a, t, make(chan tea.Msg), make(chan struct{})}
	t.Cleanup(d.stop)
	d.start(a.Init())
	d.send(tea.WindowSizeMsg{Width: width, Height: height})
	return d
}

func (d *driver) stop() {
	if d.app != nil {
		close(d.stopped)
		d.close()
		d.app = nil
	}
}

func (d *driver) start(cmd tea.Cmd) {
	if cmd == nil {
		return
	}
	go func() {
		select {
		case d.inbox <- cmd():
		case <-d.stopped:
		}
	}()
}

func (d *driver) send(msg tea.Msg) {
	if batch, ok := msg.(tea.BatchMsg); ok {
		for _, cmd := range batch {
			d.start(cmd)
		}
		return
	}
	_, cmd := d.Update(msg)
	d.start(cmd)
}

// until passes messages on until the condition holds. It gives up only so that a failure ends.
func (d *driver) until(holds func() bool) {
	d.t.Helper()
	for giveUp := time.After(time.Minute); !holds(); {
		select {
		case msg := <-d.inbox:
			d.send(msg)
		case <-giveUp:
			d.t.Fatalf("the app is stuck at:\n%s", d.text())
		}
	}
}

func (d *driver) text() string { return ansi.Strip(d.View().Content) }

// press sends each named key, and waits for all that it brings about.
func (d *driver) press(names string) {
	special := map[string]rune{
		"up": tea.KeyUp, "down": tea.KeyDown, "left": tea.KeyLeft, "right": tea.KeyRight, "pgdown": tea.KeyPgDown,
		"enter": tea.KeyEnter, "esc": tea.KeyEscape, "tab": tea.KeyTab, "space": tea.KeySpace,
	}
	for name := range strings.FieldsSeq(names) {
		name, shifted := strings.CutPrefix(name, "shift+")
		key := tea.KeyPressMsg{Code: special[name]}
		if key.Code == 0 {
			key.Code, key.Text = []rune(name)[0], name
		} else if shifted {
			key.Mod = tea.ModShift
		}
		d.send(key)
		d.until(func() bool { return d.holds == 0 })
	}
}
