package cli

import (
	"bytes"
	"errors"
	"maps"
	"net"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/spf13/cobra"
	"github.com/xuri/excelize/v2"

	"mmforge/internal/demo"
)

var (
	codeBlock = regexp.MustCompile("(?s)```(?:sh|console)\n(.*?)```")
	shellWord = regexp.MustCompile(`'[^']*'|"[^"]*"|\S+`)
	docLink   = regexp.MustCompile(`\]\(([^):#]+)[#)]`)
)

func manual(t *testing.T) map[string]string {
	t.Helper()
	paths, _ := filepath.Glob("../../docs/*.md")
	pages := map[string]string{}
	for _, path := range append(paths, "../../README.md") {
		text, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		pages[path] = string(text)
	}
	return pages
}

// commandsIn returns the arguments of each mmforge command among the lines, without comments and redirections.
func commandsIn(lines string) (commands [][]string) {
	for line := range strings.Lines(strings.NewReplacer("\\\n", " ", "go run . ", "mmforge ").Replace(lines)) {
		words := shellWord.FindAllString(strings.TrimPrefix(strings.TrimSpace(line), "$ "), -1)
		if len(words) == 0 || words[0] != "mmforge" {
			continue
		}
		if end := slices.IndexFunc(words, func(word string) bool { return slices.Contains([]string{"#", "<", ">", "|", "&"}, word) }); end >= 0 {
			words = words[:end]
		}
		for i, word := range words {
			words[i] = strings.Trim(word, `'"`)
		}
		commands = append(commands, words[1:])
	}
	return commands
}

// setTheScene makes the files that the manual takes for granted.
func setTheScene(t *testing.T, figurePage string) {
	t.Helper()
	succeed(t, "init", "--prompts", "my-prompts")
	succeed(t, "run", "--run-dir", "output/first", "--num-images", "8")
	succeed(t, "run", "--run-dir", "output/other", "--num-images", "3", "--seed", "2")
	for _, dataset := range []string{"geometry3k", "mathvista"} {
		succeed(t, "export", "--run-dir", "output/other", "--format", "imagefolder", "--status", "all", "--out", dataset)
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

// The commands run page by page against the simulated provider. Those that need Python, Temporal, a terminal or real eyes
// run as far as saying so: the trials under scripts/ and the app's tests take them further.
func TestEveryCommandInTheManualRuns(t *testing.T) {
	if testing.Short() {
		t.Skip("it runs the whole product")
	}
	pages := manual(t)
	provider, err := demo.Start(demo.Options{Seed: 1})
	if err != nil {
		t.Fatal(err)
	}
	defer provider.Close()
	closed, err := net.Listen("tcp", "127.0.0.1:0")
	if err = errors.Join(err, closed.Close()); err != nil {
		t.Fatal(err)
	}
	t.Chdir(t.TempDir())
	t.Setenv("MMFORGE_BASE_URL", provider.URL)
	t.Setenv("PATH", "")
	setTheScene(t, pages["../../docs/figures.md"])

	needs := regexp.MustCompile("picture, .* said .This is a simulated|this needs Python|no Temporal server|needs a terminal|no generator has been trained|drawn.metadata")
	for _, page := range slices.Sorted(maps.Keys(pages)) {
		for _, block := range codeBlock.FindAllStringSubmatch(pages[page], -1) {
			for _, written := range commandsIn(block[1]) {
				var args []string
				for i, word := range written {
					switch previous := written[max(i-1, 0)]; {
					case previous == "--base-url":
						args = append(args, provider.URL)
					case previous == "--temporal":
						args = append(args, closed.Addr().String())
					case strings.Contains(word, "*"):
						matches, _ := filepath.Glob(word)
						args = append(args, matches...)
					default:
						args = append(args, word)
					}
				}
				var said bytes.Buffer
				code := Main(args, Streams{In: strings.NewReader(""), Out: &said, Err: &said}, nil)
				budgeted := code == exitWorkLeft && slices.Contains(args, "--budget")
				if code != 0 && !budgeted && !needs.Match(said.Bytes()) {
					t.Errorf("%s: %v exited %d: %s", filepath.Base(page), written, code, &said)
				}
			}
		}
	}
}

func TestEveryLinkInTheManualLeadsSomewhere(t *testing.T) {
	for page, text := range manual(t) {
		for _, link := range docLink.FindAllStringSubmatch(text, -1) {
			if _, err := os.Stat(filepath.Join(filepath.Dir(page), link[1])); err != nil {
				t.Errorf("%s links to %s", page, link[1])
			}
		}
	}
}

func TestEveryCommandHasHelpWithExamplesThatParse(t *testing.T) {
	var check func(*cobra.Command)
	check = func(cmd *cobra.Command) {
		if cmd.Long == "" || !strings.Contains(cmd.Example, cmd.CommandPath()) {
			t.Errorf("%s lacks a description or an example", cmd.CommandPath())
		}
		for _, example := range commandsIn(cmd.Example) {
			found, flags, err := rootCommand().Find(example)
			if err == nil {
				err = errors.Join(found.ParseFlags(flags), found.ValidateArgs(found.Flags().Args()), found.ValidateRequiredFlags())
			}
			if err != nil {
				t.Errorf("%v: %v", example, err)
			}
		}
		for _, sub := range cmd.Commands() {
			check(sub)
		}
	}
	check(rootCommand())
	for _, shell := range []string{"bash", "zsh", "fish"} {
		if !strings.Contains(succeed(t, "completion", shell), "mmforge") {
			t.Errorf("no completion for %s", shell)
		}
	}
}
