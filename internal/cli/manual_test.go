//go:build unix

package cli

import (
	"bytes"
	"context"
	"errors"
	"io"
	"maps"
	"net"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/creack/pty"
	"github.com/xuri/excelize/v2"

	"mmforge/internal/llm/loopback"
)

var codeBlock = regexp.MustCompile("(?s)```(?:sh|console)\n(.*?)```")

// setTheScene makes the files that the manual takes for granted.
func setTheScene(t *testing.T, figurePage string) {
	t.Helper()
	succeed(t, "init", "--prompts", "my-prompts")
	succeed(t, "run", "--run-dir", "output/first", "--num-images", "8")
	succeed(t, "run", "--run-dir", "output/other", "--num-images", "3", "--seed", "2")
	for dataset, run := range map[string]string{"geometry3k": "output/first", "mathvista": "output/other"} {
		succeed(t, "export", "--run-dir", run, "--format", "imagefolder", "--status", "all", "--out", dataset)
	}
	const picture = "multimodal_math_seed/images/hexagon-1.png"
	_, program, _ := strings.Cut(figurePage, "```python\n")
	program, _, _ = strings.Cut(program, "```")
	exam := excelize.NewFile()
	if err := errors.Join(
		os.WriteFile("triangle.star", []byte(program), 0o644),
		os.WriteFile("rows.jsonl", []byte(`{"stem": "Find x.", "meta": {"gt": "3"}, "fig": "`+picture+`"}`), 0o644),
		exam.SetSheetRow("Sheet1", "A1", &[]string{"question", "answer", "image"}),
		exam.SetSheetRow("Sheet1", "A2", &[]string{"Find y.", "4", picture}),
		exam.SaveAs("exam.xlsx"), os.Mkdir("scans", 0o755),
	); err != nil {
		t.Fatal(err)
	}
}

// startEyes serves the two prompts that need a model which sees any picture: that of check, and that for diagrams.
func startEyes(t *testing.T) string {
	t.Helper()
	server, err := loopback.Start(func(context.Context, loopback.Call) loopback.Answer {
		return loopback.Answer{Text: "<constraint>yes: it is green</constraint><spelling>2</spelling><consistency>2</consistency><readability>2</readability>"}
	})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(server.Close)
	return server.URL
}

// onTerminal runs a command line on a pseudo-terminal, and quits the app once it shows a run's problems.
func onTerminal(t *testing.T, args []string) (int, string) {
	t.Helper()
	master, slave, err := pty.Open()
	if err != nil {
		t.Fatal(err)
	}
	defer master.Close()
	if err := pty.Setsize(master, &pty.Winsize{Cols: 120, Rows: 40}); err != nil {
		t.Fatal(err)
	}
	shown := make(chan string)
	go func() {
		var screen bytes.Buffer
		for !strings.Contains(screen.String(), "Solution") {
			if _, err := io.CopyN(&screen, master, 16); err != nil {
				break
			}
		}
		_, _ = master.WriteString("q")
		_, _ = io.Copy(&screen, master)
		shown <- screen.String()
	}()
	code := Main(args, Streams{In: slave, Out: slave, Err: slave}, nil)
	_ = slave.Close()
	return code, <-shown
}

// adapt returns a command of the manual with this test's servers in place of a user's, and no long training.
func adapt(written []string, provider, temporal string) (args []string) {
	trains := slices.Contains(written, "--train")
	for i, word := range written {
		switch previous := written[max(i-1, 0)]; {
		case previous == "--base-url", previous == "--solver-url":
			args = append(args, provider)
		case previous == "--temporal":
			args = append(args, temporal)
		case previous == "--sizes" && trains:
			args = append(args, "11,12", "--num-images", "4")
		case strings.Contains(word, "*"):
			matches, _ := filepath.Glob(word)
			args = append(args, matches...)
		default:
			args = append(args, word)
		}
	}
	return args
}

// The commands run page by page against the simulated provider, with this binary in Python's place.
// Those that need Temporal run as far as saying so: scripts/cluster_trial.py takes them further.
func TestEveryCommandInTheManualRuns(t *testing.T) {
	if testing.Short() {
		t.Skip("it runs the whole product")
	}
	pages := manual(t)
	stages, rounds, eyes := startProvider(t, false), startProvider(t, true), startEyes(t)
	closed, err := net.Listen("tcp", "127.0.0.1:0")
	if err = errors.Join(err, closed.Close()); err != nil {
		t.Fatal(err)
	}
	t.Chdir(t.TempDir())
	t.Setenv("MMFORGE_BASE_URL", stages)
	t.Setenv("TERM", "xterm-256color")
	pretendUV(t)
	setTheScene(t, pages["../../docs/figures.md"])

	const last = "../../docs/evaluation.md" // it scores what the page on training has drawn
	order := slices.DeleteFunc(slices.Sorted(maps.Keys(pages)), func(page string) bool { return page == last })
	for _, page := range append(order, last) {
		for _, block := range codeBlock.FindAllStringSubmatch(pages[page], -1) {
			for _, written := range commandsIn(block[1]) {
				has := func(word string) bool { return slices.Contains(written, word) }
				provider := stages
				if has("evolve") {
					provider = rounds
				} else if has("check") || has("--diagrams") {
					provider = eyes
				}
				t.Setenv("MMFORGE_BASE_URL", provider)
				run := invokeWords
				if has("review") {
					run = func(args []string) (int, string) { return onTerminal(t, args) }
				}
				code, said := run(adapt(written, provider, closed.Addr().String()))
				if code != 0 && (code != exitWorkLeft || !has("--budget")) && !strings.Contains(said, "no Temporal server") {
					t.Errorf("%s: %v exited %d: %s", filepath.Base(page), written, code, said)
				}
			}
		}
	}
}
