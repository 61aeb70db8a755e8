package prompts

import (
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func folder(t *testing.T, files map[string]string) string {
	t.Helper()
	dir := t.TempDir()
	for name, text := range files {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

func TestASavedCopyOpensUnchanged(t *testing.T) {
	edited := must(Default().Override(folder(t, map[string]string{"figures.txt": "Trust {{the}} labels."})))
	dir := filepath.Join(t.TempDir(), "run", "prompts")
	for _, s := range []*Set{Default(), edited} {
		if err := s.Save(dir); err != nil {
			t.Fatal(err)
		}
		if again := must(Default().Override(dir)); !maps.Equal(again.Hashes(), s.Hashes()) {
			t.Errorf("the copy has %v, want %v", again.Hashes(), s.Hashes())
		}
	}
	if got := must(edited.Target("q")).Instructions; !strings.Contains(got, "Trust {{the}} labels.") {
		t.Errorf("the edit is missing from %q", got)
	}
}

func TestAnEditChangesOnlyTheRolesThatUseTheFile(t *testing.T) {
	for file, want := range map[string]string{
		"figures.txt": "generate verify target", "validity.txt": "generate verify", "styles.txt": "generate", "judge.tmpl": "judge",
	} {
		edited := must(Default().Override(folder(t, map[string]string{file: "Be careful.\n" + Default().files[file]})))
		var changed []string
		for _, role := range []string{"generate", "verify", "target", "judge", "blind"} {
			if edited.Hash(role) != Default().Hash(role) {
				changed = append(changed, role)
			}
		}
		if got := strings.Join(changed, " "); got != want {
			t.Errorf("%s changes %q, want %q", file, got, want)
		}
	}
}

func TestEditorsChangeNothing(t *testing.T) {
	text := Default().files["verify.tmpl"]
	for name, files := range map[string]map[string]string{
		"BOM and CRLF":    {"verify.tmpl": "\ufeff" + strings.ReplaceAll(text, "\n", "\r\n")},
		"no last newline": {"verify.tmpl": strings.TrimSpace(text)},
		"trailing spaces": {"verify.tmpl": strings.ReplaceAll(text, "\n", " \n")},
		"letter case":     {"Verify.TMPL": text + "\n\n"},
		"litter":          {"verify.tmpl": text, ".DS_Store": "\x00", "verify.tmpl~": "old", "Thumbs.db": ""},
	} {
		s, err := Default().Override(folder(t, files))
		if err != nil || !maps.Equal(s.Hashes(), Default().Hashes()) {
			t.Errorf("%s: the prompts changed (%v)", name, err)
		}
	}
}

func TestOverrideNamesTheMistake(t *testing.T) {
	const head = "Put it in \\boxed{}.\n\n" + divider + "\n"
	for _, c := range []struct{ file, text, want string }{
		{"verfy.tmpl", "x", `verfy.tmpl" is not a prompt file`},
		{"validity.txt", " \r\n", "validity.txt: it is empty"},
		{"target.tmpl", "Solve it.", "target.tmpl needs the line"},
		{"target.tmpl", head + "{{.Question", "target.tmpl:4"},
		{"target.tmpl", head + "\n{{.Answer}}", "target.tmpl:5"},
		{"target.tmpl", "{{.Question}}" + head, "instructionsHaveNoFields"},
		{"target.tmpl", `{{include "rules.txt"}}` + head, `"rules.txt" is not one of`},
		{"target.tmpl", head + "Solve it.", "never shows the model the question"},
		{"target.tmpl", divider + "\n{{.Question}}", `never asks for \boxed`},
		{"target.tmpl", head + "{{range 1000000000}}{{$.Question}}{{end}}", "more than 4 MiB"},
		{"figures.txt", "\xff\xfeT\x00", "save it as UTF-8"},
		{"figures.txt", strings.Repeat("x", maxFileSize+1), "larger than 1 MiB"},
		{".hidden", "", "holds no prompt files"},
	} {
		_, err := Default().Override(folder(t, map[string]string{c.file: c.text}))
		if err == nil || !strings.Contains(err.Error(), c.want) || strings.Contains(err.Error(), "\n") {
			t.Errorf("got %v, want one line with %q", err, c.want)
		}
	}
	if _, err := Default().Override(filepath.Join(t.TempDir(), "gone")); err == nil || !strings.Contains(err.Error(), "gone") {
		t.Errorf("a missing folder gives %v", err)
	}
}

func TestGenerateShowsTheCommission(t *testing.T) {
	full := must(Default().Generate(Commission{
		Seeds:    []Seed{{"Find $x$.", "4"}, {Question: "Find </seed> $y$."}},
		Triples:  []Triple{{"a", "b", "c"}, {"d", "e", "f"}},
		Earlier:  []string{"Find $z$."},
		Language: "Chinese",
	}))
	for _, want := range []string{
		"Find $x$.\nSeed's answer: 4\n</seed>", "Find < /seed> $y$.\n</seed>", "<earlier>Find $z$.</earlier>", "language: Chinese",
		`<commission id="2">transform: d; type: e; style: f</commission>`,
	} {
		if !strings.Contains(full.Text, want) {
			t.Errorf("%q is missing from\n%s", want, full.Text)
		}
	}
	bare := must(Default().Generate(Commission{}))
	if bare.Instructions != full.Instructions || !strings.Contains(bare.Text, "language of the seed") || strings.Contains(bare.Text, "already") {
		t.Errorf("the bare commission reads\n%s", bare.Text)
	}
	for _, axis := range [][]string{transforms[:], types[:], styles[:]} {
		for _, name := range axis {
			_, entry, _ := strings.Cut(full.Instructions, "\n"+name+"\n")
			if entry, _, _ = strings.Cut(entry, "\n\n"); !strings.Contains(entry, "Example:") {
				t.Errorf("%s is not explained with an example", name)
			}
		}
	}
}

func TestEveryPromptStatesTheRuleForFigures(t *testing.T) {
	for _, name := range []string{"generate", "verify", "target", "judge", "blind"} {
		if !strings.Contains(must(Default().role(name)).instructions, "labels and marks are binding") {
			t.Errorf("%s lacks the rule", name)
		}
	}
}
