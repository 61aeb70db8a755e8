package pipeline_test

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"image"
	"image/png"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"testing"
	"time"

	"go.uber.org/goleak"

	"mmforge/corpus"
	"mmforge/internal/config"
	"mmforge/internal/llm"
	"mmforge/internal/llm/loopback"
	"mmforge/pipeline"
	"mmforge/pipeline/engine"
	"mmforge/runstore"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// A script is how the models treat one kind of problem. Empty answers mean the true one, 4711.
type script struct {
	question, proposed, verified, confirmed string
	invalid, needless, confirmInvalid       bool
	attempts                                []string // cycled through
	blind                                   string
}

const truth = "4711"

var scripts = map[string]script{
	"easy":       {},
	"hard":       {attempts: []string{"1"}},
	"sometimes":  {attempts: []string{"1", "2", truth, "3"}},
	"corrected":  {proposed: "4712", attempts: []string{"1"}},
	"respelled":  {proposed: `\frac{9422}{2}`},
	"invalid":    {invalid: true},
	"needless":   {needless: true},
	"affirmed":   {verified: "yes"},
	"shaky":      {confirmed: "5", attempts: []string{"1"}},
	"subtle":     {confirmInvalid: true, attempts: []string{"1"}},
	"overruled":  {proposed: "4712", attempts: []string{"4712"}},
	"wordy":      {attempts: []string{`\text{the number of the cologne}`}},
	"choice":     {question: "Which is it? (A) 1 (B) 2 (C) 3 (D) 4"},
	"guessable":  {attempts: []string{"1"}, blind: truth},
	"unanswered": {attempts: []string{"refuse"}},
}

var marker = regexp.MustCompile(`KIND-([a-z]+)-\d+`)

// A world is a corpus, a run folder and a provider that follows scripts. Each role's model is named after it.
type world struct {
	*testing.T
	dir      string
	settings config.Settings
	kinds    []string // of the problems in a batch
	// interfere may answer in place of the script. n counts the model's calls, from 1.
	interfere func(call loopback.Call, n int, sound string) *loopback.Answer

	mu       sync.Mutex
	calls    map[string]int
	requests []loopback.Call
	written  int
	tries    map[string]int
}

func newWorld(t *testing.T, pictures int, kinds ...string) *world {
	t.Helper()
	w := &world{T: t, dir: filepath.Join(t.TempDir(), "run"), settings: config.Defaults(), kinds: kinds, calls: map[string]int{}, tries: map[string]int{}}
	server, err := loopback.Start(w.serve)
	w.must(err)
	t.Cleanup(server.Close)
	s := &w.settings
	s.BaseURL, s.SeedDir, s.All, s.PerImage = server.URL, t.TempDir(), true, len(kinds)
	for _, role := range config.Roles {
		*s.Table(role) = config.RoleSettings{Model: string(role), Price: &config.Price{Output: 10}}
	}
	var seeds []corpus.Seed
	w.must(os.Mkdir(filepath.Join(s.SeedDir, "images"), 0o755))
	for i := range pictures {
		var file bytes.Buffer
		w.must(png.Encode(&file, image.NewGray(image.Rect(0, 0, 32+i, 32))))
		name := fmt.Sprintf("p%d.png", i)
		w.must(os.WriteFile(filepath.Join(s.SeedDir, "images", name), file.Bytes(), 0o644))
		seeds = append(seeds, corpus.Seed{ID: fmt.Sprint("s", i), Image: name, Question: "Find x.", Answer: "3"},
			corpus.Seed{ID: fmt.Sprint("t", i), Image: name, Question: "Find y.", Answer: "4"})
	}
	list, _ := json.Marshal(seeds)
	w.must(os.WriteFile(filepath.Join(s.SeedDir, corpus.SeedFile), list, 0o644))
	return w
}

func (w *world) must(err error) {
	w.Helper()
	if err != nil {
		w.Fatal(err)
	}
}

func or(answer string) string {
	if answer == "" {
		return truth
	}
	return answer
}

func (w *world) serve(_ context.Context, call loopback.Call) loopback.Answer {
	w.mu.Lock()
	w.calls[call.Model]++
	w.requests = append(w.requests, call)
	n, text, interfere := w.calls[call.Model], w.reply(call), w.interfere
	w.mu.Unlock()
	if interfere != nil {
		if answer := interfere(call, n, text); answer != nil {
			return *answer
		}
	}
	return loopback.Answer{Text: text, Usage: llm.Usage{Prompt: 100, Completion: 1000}} // a cent
}

func (w *world) reply(call loopback.Call) string {
	var reply strings.Builder
	asked := marker.FindAllStringSubmatch(call.Text, -1)
	yes := map[bool]string{true: "yes", false: "no"}
	switch role, _, _ := strings.Cut(call.Model, "-"); {
	case role == "generate":
		for _, kind := range w.kinds {
			w.written++
			fmt.Fprintf(&reply, "<problem><question>Find the length KIND-%s-%d. %s</question><solution>SECRET</solution><answer>%s</answer></problem>",
				kind, w.written, scripts[kind].question, or(scripts[kind].proposed))
		}
	case role == "judge":
		return "<equal>" + yes[strings.Contains(call.Text, "cologne")] + "</equal>"
	case role == "target":
		answers := scripts[asked[0][1]].attempts
		key := call.Model + asked[0][0]
		if w.tries[key]++; answers == nil {
			answers = []string{truth}
		}
		if given := answers[(w.tries[key]-1)%len(answers)]; given != "refuse" {
			return `So \boxed{` + given + `}`
		}
		return "I'm sorry, I can't help with that."
	case call.Picture == nil && scripts[asked[0][1]].blind == "":
		return "That can't be told without the picture."
	case call.Picture == nil:
		return `\boxed{` + truth + `}`
	default:
		for i, match := range asked {
			s := scripts[match[1]]
			if role == "confirm" {
				s.verified, s.invalid = s.confirmed, s.confirmInvalid
			}
			fmt.Fprintf(&reply, `<verdict id="%d"><solution>Checked: %s.</solution><valid>%s</valid><needs_image>%s</needs_image><reason>Because.</reason><answer>%s</answer></verdict>`,
				i+1, or(s.verified), yes[!s.invalid], yes[!s.needless], or(s.verified))
		}
	}
	return reply.String()
}

func (w *world) setInterference(interfere func(loopback.Call, int, string) *loopback.Answer) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.interfere = interfere
}

// with opens or starts the run as the command line does, and hands its forge to do.
func (w *world) with(launch pipeline.Launch, options engine.Options, do func(*pipeline.Forge) error) error {
	w.Helper()
	settings := w.settings
	launch.Dir, launch.Settings = w.dir, &settings
	if run, err := runstore.Open(w.dir); err == nil {
		launch.Run = run
		w.must(run.Claim())
	}
	proposal, err := pipeline.Propose(w.Context(), launch)
	w.must(err)
	defer proposal.Close()
	options.RetryWait = time.Microsecond
	forge, err := proposal.Start(options)
	w.must(err)
	defer func() {
		forge.Close()
		w.must(forge.Store().Close())
	}()
	return do(forge)
}

func (w *world) try() error {
	w.Helper()
	return w.with(pipeline.Launch{Span: pipeline.Whole}, engine.Options{}, func(f *pipeline.Forge) error { return f.Run(w.Context(), pipeline.Whole) })
}

// run runs the whole pipeline, which must finish, and returns the calls that it made by model.
func (w *world) run() string {
	w.Helper()
	w.made()
	w.must(w.try())
	return w.made()
}

func (w *world) rerun(request pipeline.Rerun) error {
	w.Helper()
	return w.with(pipeline.Launch{Span: pipeline.Whole, Once: true}, engine.Options{}, func(f *pipeline.Forge) error { return f.Rerun(w.Context(), request) })
}

// made lists the calls since it was last asked, such as "generate:1 verify:1".
func (w *world) made() string {
	w.mu.Lock()
	defer w.mu.Unlock()
	calls := map[string]int{}
	for _, call := range w.requests {
		calls[call.Model]++
	}
	w.requests = nil
	return strings.TrimSuffix(strings.TrimPrefix(fmt.Sprint(calls), "map["), "]")
}

func (w *world) store() *runstore.Run {
	w.Helper()
	run, err := runstore.Open(w.dir)
	w.must(err)
	w.Cleanup(func() { _ = run.Close() })
	return run
}

func (w *world) problems(imageID string) []runstore.Problem {
	w.Helper()
	picture, err := w.store().Picture(imageID)
	w.must(err)
	return picture.Problems()
}

func (w *world) status() *pipeline.Status {
	w.Helper()
	status, err := pipeline.ReadStatus(w.store())
	w.must(err)
	return status
}

// outcomes lists what became of a picture's problems.
func (w *world) outcomes(imageID string) string {
	w.Helper()
	var outcomes []string
	for _, p := range w.problems(imageID) {
		outcomes = append(outcomes, string(p.Status)+p.DropKind)
	}
	return strings.Join(outcomes, ", ")
}

func expect[T comparable](t testing.TB, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s: got %v, want %v", what, got, want)
	}
}
