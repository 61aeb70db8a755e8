package cli

import (
	"errors"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/spf13/cobra"
)

var (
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
