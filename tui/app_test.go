package tui

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/x/ansi"
	"pgregory.net/rapid"

	"mmforge/pipeline/engine"
	"mmforge/themes"
)

var update = flag.Bool("update", false, "rewrite the key reference in docs/app.md")

func TestTheKeyReferenceIsTheKeyTable(t *testing.T) {
	const path, heading = "../docs/app.md", "\n## Keys\n"
	var want strings.Builder
	want.WriteString("\n`?` lists the keys of the view in sight, and says why any is unavailable. `go test ./tui -run KeyReference -update` writes this section.\n")
	var titles []string
	rows := map[string]string{}
	for _, section := range keyTable() {
		if !slices.Contains(titles, section.title) {
			titles = append(titles, section.title)
		}
		for _, b := range section.bindings {
			rows[section.title] += fmt.Sprintf("| `%s` | %s |\n", strings.Join(b.names(), "` `"), b.help)
		}
	}
	for _, title := range titles {
		fmt.Fprintf(&want, "\n| %s | |\n|---|---|\n%s", title, rows[title])
	}
	page, err := os.ReadFile(path)
	must(t, err)
	before, got, _ := strings.Cut(strings.ReplaceAll(string(page), "\r\n", "\n"), heading)
	if *update {
		must(t, os.WriteFile(path, []byte(before+heading+want.String()), 0o644))
	} else if got != want.String() {
		t.Error("docs/app.md differs from the key table; run `go test ./tui -run KeyReference -update`")
	}
}

func TestWrapKeepsEveryCharacterWithinTheWidth(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		text, width := rapid.StringOf(rapid.RuneFrom([]rune("ab/−√  \n求面积，。"))).Draw(t, "text"), rapid.IntRange(2, 30).Draw(t, "width")
		lines := wrap(text, width)
		bare := func(s string) string { return strings.Join(strings.Fields(s), "") }
		if bare(strings.Join(lines, "")) != bare(text) || slices.ContainsFunc(lines, func(line string) bool { return ansi.StringWidth(line) > width }) {
			t.Fatalf("%q", lines)
		}
	})
	for text, want := range map[string]string{"so 2√39/3 it is": "so|2√39/3|it is", "AB 求阴影。部分": "AB 求阴|影。部分"} {
		if got := strings.Join(wrap(text, 8), "|"); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

type refusingLauncher struct{ Launcher }

func (refusingLauncher) Propose(Order) (*Offer, error) { return nil, errors.New("there is no key") }

func TestAnyKeysAtAnySizeKeepTheFrameInShape(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "run")
	synthesize(t, dir, 4)
	d := drive(t, Options{Dir: dir, Launcher: refusingLauncher{}, Theme: themes.Choice{NoColor: true}}, 80, 24)
	d.until(func() bool { return d.run.problems.shown != nil })
	views := []string{"", "enter", "c", "enter", "esc esc right", "e", "esc f", "esc r", "esc v", "esc ?", "esc z", "z", "esc / 求", "esc X", "esc tab", "tab", "tab", "tab", "r", "enter"}
	for _, keys := range views {
		d.press(keys)
		for _, size := range [][2]int{{81, 25}, {250, 70}, {3, 1}, {80, 24}} {
			d.send(tea.WindowSizeMsg{Width: size[0], Height: size[1]})
			lines := strings.Split(d.text(), "\n")
			if len(lines) != size[1] || slices.ContainsFunc(lines, func(line string) bool { return ansi.StringWidth(line) > size[0] }) {
				t.Fatalf("after %q at %v:\n%s", keys, size, d.text())
			}
			if strings.Contains(d.View().Content, "38;") {
				t.Fatalf("after %q there is colour under NO_COLOR", keys)
			}
		}
	}
	if !strings.Contains(d.text(), "there is no key") {
		t.Errorf("a rerun that can't start does not say why:\n%s", d.text())
	}
}

type brokenControl struct{ engine.Control }

func (brokenControl) Subscribe() <-chan engine.Event { return nil }
func (brokenControl) Progress() engine.Progress      { return engine.Progress{} }
func (brokenControl) Pause()                         { panic("on purpose") }

func TestAPanicRestoresTheTerminalAndEndsTheWork(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "run")
	synthesize(t, dir, 1)
	keys, typist := io.Pipe()
	defer typist.Close()
	go fmt.Fprint(typist, "\x1b[8;24;80tp")
	var out strings.Builder
	closed := false
	outcome, err := Run(t.Context(), Options{Dir: dir, In: keys, Out: &out, Crew: &Crew{
		Control: brokenControl{}, Close: func() { closed = true },
		Run: func(ctx context.Context) error { <-ctx.Done(); return ctx.Err() },
	}})
	left := strings.LastIndex(out.String(), ansi.ResetModeAltScreenSaveCursor) >= strings.LastIndex(out.String(), ansi.SetModeAltScreenSaveCursor)
	if !errors.Is(err, tea.ErrProgramPanic) || !errors.Is(outcome.Err, engine.ErrInterrupted) || !closed || !left {
		t.Errorf("error %v, outcome %v, crew closed %v, screen restored %v", err, outcome, closed, left)
	}
}
