package prompts

import (
	"bytes"
	"errors"
	"fmt"
	"strings"
	"sync"
	"text/template"
)

// A Prompt is what one call says.
type Prompt struct {
	Instructions string // the same for every call of a role, so that providers can cache it
	Text         string // what varies; it follows the picture
}

// divider is the line of a role's template that ends its instructions.
const divider = "=== each call ==="

// maxTrialSize stops a template that loops while Override tries it.
const maxTrialSize = 4 * maxFileSize

// A role says what Override demands of the template <name>.tmpl.
type role struct {
	samples []any    // data that the template must render; together they take each usual branch
	shows   []string // what the first sample's Text must contain
	asksFor []string // what the prompt must mention, or no reply could be read
}

// roles has each template by its name.
var roles = map[string]role{
	"generate": generateRole,
	"verify":   verifyRole,
	"target":   solverRole,
	"blind":    solverRole,
	"judge":    judgeRole,
	"diagram":  diagramRole,
	Transcribe: teacherRole([]string{"the engine's error"}, "<program>"),
	Diagnose:   teacherRole([]string{"the attempts"}, "<mistake>", "<key_holds>"),
	Analyze:    teacherRole([]string{"the mistake"}, "<weakness>", "<change>"),
	Invent:     teacherRole([]string{"the program", "the change", "the engine's error"}, "<program>", "<question>", "<solution>", "<answer>", "<instruction>"),
}

type compiled struct {
	instructions string
	text         *template.Template
	hash         string
}

func compile(name string, files map[string]string) (*compiled, error) {
	file := name + ".tmpl"
	head, tail, found := strings.Cut(files[file], divider)
	if !found || strings.Contains(tail, divider) {
		return nil, fmt.Errorf("%s needs the line %q, once, between its instructions and what varies", file, divider)
	}

	used := []string{files[file]}
	include := func(part string) (string, error) {
		text, ok := files[part]
		if !ok || !strings.HasSuffix(part, ".txt") {
			return "", fmt.Errorf("%q is not one of the .txt prompt files", part)
		}
		used = append(used, text)
		return strings.TrimSpace(text), nil
	}
	fixed, err := template.New(file).Funcs(template.FuncMap{"include": include}).Parse(head)
	if err != nil {
		return nil, err
	}
	var instructions cappedBuilder
	if err := fixed.Execute(&instructions, instructionsHaveNoFields{}); err != nil {
		return nil, err
	}

	// Blank lines stand in for the instructions, so that errors give the file's own line numbers.
	text, err := template.New(file).Option("missingkey=error").Parse(strings.Repeat("\n", strings.Count(head, "\n")) + tail)
	if err != nil {
		return nil, err
	}
	return &compiled{strings.TrimSpace(instructions.String()), text, fingerprint(used...)}, nil
}

// instructionsHaveNoFields is named for the error that a field above the divider gives.
type instructionsHaveNoFields struct{}

type cappedBuilder struct{ strings.Builder }

func (b *cappedBuilder) Write(p []byte) (int, error) {
	if b.Len()+len(p) > maxTrialSize {
		return 0, errors.New("a template writes more than 4 MiB")
	}
	return b.Builder.Write(p)
}

func (s *Set) role(name string) (*compiled, error) {
	load, ok := s.compiled[name]
	if !ok {
		return nil, fmt.Errorf("there is no prompt for the role %q", name)
	}
	return load()
}

var renderings = sync.Pool{New: func() any { return new(bytes.Buffer) }}

// Render fills in a role's template. Pass text from users, datasets and models through Quote first.
func (s *Set) Render(role string, data any) (Prompt, error) {
	c, err := s.role(role)
	if err != nil {
		return Prompt{}, err
	}
	text := renderings.Get().(*bytes.Buffer)
	defer renderings.Put(text)
	text.Reset()
	if err := c.text.Execute(text, data); err != nil {
		return Prompt{}, err
	}
	return Prompt{c.instructions, strings.TrimSpace(text.String())}, nil
}

// check refuses a template that would fail during a run, or whose calls would be wasted.
func (s *Set) check(name string) error {
	c, err := s.role(name)
	if err != nil {
		return err
	}
	r := roles[name]
	var first string
	for i, sample := range r.samples {
		var text cappedBuilder
		if err := c.text.Execute(&text, sample); err != nil {
			return err
		}
		if i == 0 {
			first = text.String()
		}
	}
	for _, want := range r.shows {
		if !strings.Contains(first, want) {
			return fmt.Errorf("%s.tmpl never shows the model %s", name, want)
		}
	}
	for _, want := range r.asksFor {
		if !strings.Contains(c.instructions, want) && !strings.Contains(first, want) {
			return fmt.Errorf("%s.tmpl never asks for %s, so no reply could be read", name, want)
		}
	}
	return nil
}

// Quote makes text safe to put between a request's tags: whatever looks like a tag gets a
// space after its "<". Mathematics such as a<b>c keeps its meaning.
func Quote(text string) string {
	text = strings.TrimSpace(text)
	var quoted strings.Builder
	done := 0
	for t, ok := nextTag(text, 0); ok; t, ok = nextTag(text, t.start+1) {
		quoted.WriteString(text[done : t.start+1])
		quoted.WriteByte(' ')
		done = t.start + 1
	}
	if done == 0 {
		return text
	}
	return quoted.String() + text[done:]
}
