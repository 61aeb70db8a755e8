//go:build unix

package tui_test

import (
	"bytes"
	"context"
	"fmt"
	"image"
	"image/png"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/charmbracelet/x/vt"
	"github.com/creack/pty"

	"mmforge/internal/cli"
	"mmforge/internal/figure"
	"mmforge/internal/llm/loopback"
	"mmforge/runstore"
)

func TestMain(m *testing.M) {
	figure.ServeChild()
	for _, name := range []string{"AIHUBMIX_API_KEY", "MMFORGE_API_KEY", "NO_COLOR", "TMUX"} {
		_ = os.Unsetenv(name)
	}
	_ = os.Setenv("TERM", "xterm-256color")
	m.Run()
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func equal[T comparable](t *testing.T, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Fatalf("%s: got %v, want %v", what, got, want)
	}
}

// A terminal runs one command line as main does, on a pseudo-terminal.
type terminal struct {
	t       *testing.T
	keys    io.Writer
	signals chan os.Signal
	exited  chan int

	mu     sync.Mutex
	screen *vt.Emulator
	raw    bytes.Buffer
}

const (
	enter = "\r"
	tab   = "\t"
	right = "\x1b[C"
	left  = "\x1b[D"
	esc   = "\x1b[27u" // a bare escape would join the key after it
	clear = "\x05\x15" // to the end of the line, and delete back
)

func open(t *testing.T, width, height int, args ...string) *terminal {
	master, slave, err := pty.Open()
	check(t, err)
	check(t, pty.Setsize(master, &pty.Winsize{Cols: uint16(width), Rows: uint16(height)}))
	term := &terminal{t: t, keys: master, screen: vt.NewEmulator(width, height), signals: make(chan os.Signal, 2), exited: make(chan int, 1)}
	go func() { _, _ = io.Copy(master, term.screen) }() // its answers to queries
	go func() { _, _ = io.Copy(term, master) }()
	ended := make(chan struct{})
	go func() {
		defer close(ended)
		term.exited <- cli.Main(args, cli.Streams{In: slave, Out: slave, Err: slave}, term.signals)
	}()
	t.Cleanup(func() {
		for {
			select {
			case term.signals <- os.Interrupt:
			case <-ended:
				_, _ = slave.Close(), master.Close()
				return
			}
		}
	})
	return term
}

func (term *terminal) Write(data []byte) (int, error) {
	term.mu.Lock()
	defer term.mu.Unlock()
	term.raw.Write(data)
	return term.screen.Write(data)
}

func (term *terminal) text() string {
	term.mu.Lock()
	defer term.mu.Unlock()
	return term.screen.String()
}

func (term *terminal) wrote(sequence string) bool {
	term.mu.Lock()
	defer term.mu.Unlock()
	return strings.Contains(term.raw.String(), sequence)
}

// until gives up only so that a failure ends.
func (term *terminal) until(what string, holds func() bool) {
	term.t.Helper()
	for start := time.Now(); !holds(); time.Sleep(5 * time.Millisecond) {
		if time.Since(start) > time.Minute {
			term.t.Fatalf("never saw %s:\n%s", what, term.text())
		}
	}
}

// press types the keys, and waits until the screen shows all of the texts, and none of those that start with "!".
func (term *terminal) press(keys string, texts ...string) {
	term.t.Helper()
	_, err := io.WriteString(term.keys, keys)
	check(term.t, err)
	term.until(fmt.Sprintf("%q", texts), func() bool {
		screen := term.text()
		for _, text := range texts {
			if text, absent := strings.CutPrefix(text, "!"); strings.Contains(screen, text) == absent {
				return false
			}
		}
		return true
	})
}

func (term *terminal) see(texts ...string) { term.t.Helper(); term.press("", texts...) }

func (term *terminal) click(text string) {
	term.t.Helper()
	term.see(text)
	for y, line := range strings.Split(term.text(), "\n") {
		if before, _, found := strings.Cut(line, text); found {
			x := len([]rune(before)) + 1
			term.press(fmt.Sprintf("\x1b[<0;%d;%dM\x1b[<0;%[1]d;%[2]dm", x, y+1))
			return
		}
	}
}

// exit waits for the command's end, and checks that it has restored the terminal.
func (term *terminal) exit(keys string, code int) {
	term.t.Helper()
	term.press(keys)
	term.until("the exit", func() bool { return len(term.exited) > 0 })
	equal(term.t, "exit code", <-term.exited, code)
	term.until("the terminal restored", func() bool {
		term.mu.Lock()
		defer term.mu.Unlock()
		return !term.screen.IsAltScreen() && !term.screen.CursorHidden()
	})
}

// A world is a corpus and a scripted provider. Each picture gets a problem for each of fates.
type world struct {
	t           *testing.T
	url         string
	seeds, dir  string
	made, calls atomic.Int64
	// interfere, if it returns an answer, takes the place of the script.
	interfere atomic.Pointer[func(context.Context, loopback.Call) *loopback.Answer]
}

var (
	fates  = []string{"hard", "amended", "contested", "easy", "broken"}
	marker = regexp.MustCompile(`(hard|amended|contested|easy|broken)-\d+`)
)

func newWorld(t *testing.T, pictures int) *world {
	root := t.TempDir()
	w := &world{t: t, seeds: filepath.Join(root, "seeds"), dir: filepath.Join(root, "output", "first")}
	check(t, os.MkdirAll(filepath.Join(w.seeds, "images"), 0o755))
	var seeds []string
	for i := range pictures {
		drawing := image.NewGray(image.Rect(0, 0, 60, 60+i))
		for at := range drawing.Pix {
			drawing.Pix[at] = uint8(255 * min(at%61, 1))
		}
		var file bytes.Buffer
		check(t, png.Encode(&file, drawing))
		check(t, os.WriteFile(filepath.Join(w.seeds, "images", fmt.Sprintf("pic%d.png", i)), file.Bytes(), 0o644))
		seeds = append(seeds, fmt.Sprintf(`{"id":"s%d","image":"pic%[1]d.png","question":"How long is the seed's line?","answer":"3","source":"book%d"}`, i, i%2))
	}
	check(t, os.WriteFile(filepath.Join(w.seeds, "multimodal_math.json"), []byte("["+strings.Join(seeds, ",")+"]"), 0o644))
	server, err := loopback.Start(w.answer)
	check(t, err)
	t.Cleanup(server.Close)
	w.url = server.URL
	return w
}

func (w *world) answer(ctx context.Context, call loopback.Call) loopback.Answer {
	w.calls.Add(1)
	if interfere := w.interfere.Load(); interfere != nil {
		if answer := (*interfere)(ctx, call); answer != nil {
			return *answer
		}
	}
	var reply strings.Builder
	asked := marker.FindAllStringSubmatch(call.Text, -1)
	switch {
	case call.Model == "doubao-seed-2-1-turbo":
		for i, fate := range fates {
			n := w.made.Add(1)
			fmt.Fprintf(&reply, `<problem id="%d"><question>%s-%d: $\angle ABC = %d^\circ$. Find the %s side. 求面积%s</question><solution>A first try.</solution><answer>%s</answer></problem>`,
				i+1, fate, n, n, fate, "\x1b]0;retitled\a", map[bool]string{false: "12", true: "11"}[fate == "amended"])
		}
	case call.Model == "gpt-5.5":
		for i, match := range asked {
			solution, answer := "The verifier's way.", "12"
			if match[1] == "contested" && len(asked) == 1 {
				solution, answer = "Another way.", "13"
			}
			fmt.Fprintf(&reply, `<verdict id="%d"><solution>%s</solution><valid>%s</valid><needs_image>yes</needs_image><reason>It is as it is.</reason><answer>%s</answer></verdict>`,
				i+1, solution, map[bool]string{false: "yes", true: "no"}[match[1] == "broken"], answer)
		}
	case call.Model == "genius" || asked[0][1] == "easy":
		reply.WriteString(`Clearly \boxed{12}`)
	default:
		reply.WriteString(`I guess \boxed{7}`)
	}
	return loopback.Answer{Text: reply.String()}
}

func (w *world) access() []string {
	return []string{"--base-url", w.url, "--api-key", "right-key", "--run-dir", w.dir}
}

func (w *world) run(flags ...string) []string {
	return append(append([]string{"run", "--seed-dir", w.seeds, "--all", "--per-image", "5", "--attempts", "2"}, w.access()...), flags...)
}

func headless(args ...string) (code int, output string) {
	var out, progress strings.Builder
	code = cli.Main(args, cli.Streams{In: strings.NewReader(""), Out: &out, Err: &progress}, nil)
	return code, out.String() + progress.String()
}

func (w *world) finish(flags ...string) *world {
	w.t.Helper()
	if code, output := headless(w.run(flags...)...); code != 0 {
		w.t.Fatal(output)
	}
	return w
}

// review opens the run with no key.
func (w *world) review(flags ...string) *terminal {
	term := open(w.t, 140, 40, append([]string{"review", "--run-dir", w.dir}, flags...)...)
	term.see("shelf")
	return term
}

// hold keeps a model's replies back until release is called.
func (w *world) hold(model string) (held *atomic.Int64, release func()) {
	gate, held := make(chan struct{}), new(atomic.Int64)
	w.interfere.Store(new(func(ctx context.Context, call loopback.Call) *loopback.Answer { //nolint:unparam // it only delays
		if call.Model == model {
			held.Add(1)
			select {
			case <-gate:
			case <-ctx.Done():
			}
		}
		return nil
	}))
	return held, func() { close(gate) }
}

// qualified counts the lines of all qualified.jsonl files that hold a text.
func (w *world) qualified(text string) (n int) {
	files, err := filepath.Glob(filepath.Join(w.dir, runstore.Difficulty.Folder(), "pic*", "qualified.jsonl"))
	check(w.t, err)
	for _, file := range files {
		data, err := os.ReadFile(file)
		check(w.t, err)
		for line := range strings.Lines(string(data)) {
			if strings.Contains(line, text) {
				n++
			}
		}
	}
	return n
}
