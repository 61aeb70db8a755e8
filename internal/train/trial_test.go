//go:build trial

package train

// The trial trains for real. scripts/train-trial.sh runs it.

import (
	"context"
	"encoding/base64"
	"encoding/json"
	"errors"
	"image/png"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/sashabaranov/go-openai"
)

func trialPath(name string) string { return filepath.Join(os.Getenv("TRIAL_DIR"), name) }

func trialRuntime(t *testing.T) Runtime {
	return Runtime{Python: os.Getenv("TRIAL_PYTHON"), OnStatus: func(line string) { t.Log(line) }}
}

func trialProblems(t *testing.T) (problems []Problem) {
	check(t, readJSON(trialPath("problems.json"), &problems))
	return problems
}

func trialSolver(t *testing.T, name string) SolverOptions {
	check(t, os.RemoveAll(trialPath(name)))
	return SolverOptions{
		Options: Options{
			Runtime: trialRuntime(t), Dir: trialPath(name), Model: trialPath("solver-base"),
			Steps: 6, Batch: 1, LearningRate: 5e-4, Rank: 8, OnStep: func(s Step) { t.Logf("%+v", s) },
		},
		Grader: []string{trialPath("mmforge"), "grade"}, Group: 2, MaxTokens: 16,
	}
}

func TestTrialInjection(t *testing.T) {
	problems := trialProblems(t)

	// The training with injection is stopped and resumed on its way.
	with := trialSolver(t, "with")
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	with.OnStep = func(s Step) { t.Logf("%+v", s); cancel() }
	stopped, err := Solver(ctx, problems, with)
	if !errors.Is(err, context.Canceled) || stopped.Step == 0 {
		t.Fatalf("stopped at step %d: %v", stopped.Step, err)
	}
	t.Log(err)
	injected, err := Solver(t.Context(), problems, with)
	check(t, err)
	if steps, _ := Metrics(with.Dir); len(steps) != with.Steps {
		t.Errorf("recorded %d steps of %d", len(steps), with.Steps)
	}

	without := trialSolver(t, "without")
	without.NoReference = true
	plain, err := Solver(t.Context(), problems, without)
	check(t, err)

	measure := append(strings.Fields(os.Getenv("TRIAL_MEASURE")), "likelihood", trialPath(""), injected.Dir, plain.Dir)
	out, err := exec.Command(measure[0], measure[1:]...).Output()
	check(t, err)
	var figures [3]float64
	check(t, json.Unmarshal(out, &figures))
	t.Logf("log-probability of a reference token: %.4f at first, %.4f with injection, %.4f without", figures[0], figures[1], figures[2])
	if figures[1] < figures[0]+0.3 || math.Abs(figures[2]-figures[0]) > 0.01 {
		t.Error("it should rise with injection alone")
	}
}

func TestTrialServe(t *testing.T) {
	problems := trialProblems(t)
	o := trialSolver(t, "sighted")
	o.Model, o.Steps = trialPath("sighted-base"), 1
	_, err := Solver(t.Context(), problems, o)
	check(t, err)
	server, err := Serve(t.Context(), ServeOptions{Runtime: o.Runtime, Model: o.Dir})
	check(t, err)
	defer server.Stop()
	config := openai.DefaultConfig("")
	config.BaseURL = server.BaseURL
	ask := func(p Problem, question string) string {
		picture, err := os.ReadFile(p.Picture)
		check(t, err)
		url := "data:image/png;base64," + base64.StdEncoding.EncodeToString(picture)
		reply, err := openai.NewClientWithConfig(config).CreateChatCompletion(t.Context(), openai.ChatCompletionRequest{
			Model: server.Model, MaxTokens: 16, //nolint:staticcheck // the name that transformers serve reads
			Messages: []openai.ChatCompletionMessage{{Role: "user", MultiContent: []openai.ChatMessagePart{
				{Type: "image_url", ImageURL: &openai.ChatMessageImageURL{URL: url}}, {Type: "text", Text: question},
			}}},
		})
		check(t, err)
		t.Logf("%s, %q: %q", filepath.Base(p.Picture), question, reply.Choices[0].Message.Content)
		return reply.Choices[0].Message.Content
	}
	for _, p := range problems {
		colour := strings.TrimSuffix(filepath.Base(p.Picture), ".png")
		if !strings.Contains(strings.ToLower(ask(p, "What color is the square?")), colour) {
			t.Errorf("the solver does not see that the square is %s", colour)
		}
	}
}

// The default solver's architecture, on pictures of two shapes and on text that holds its own special tokens.
func TestTrialQwen(t *testing.T) {
	problems := trialProblems(t)
	problems[0].Instructions, problems[0].Question = "Think.", "In <|image_pad|>, find the area."
	problems[1].Picture, problems[1].Reference = newBench(t).picture("large.png", 300), ""
	model := trialPath("qwen-base")
	for _, name := range []string{"qwen-lora", "qwen-more", "qwen-full"} {
		o := trialSolver(t, name)
		o.Model, o.Full, o.Steps, o.Batch, o.Group, o.MaxTokens = model, name == "qwen-full", 2, 2, 4, 24
		_, err := Solver(t.Context(), problems, o)
		check(t, err)
		steps, err := Metrics(o.Dir)
		check(t, err)
		equal(t, steps[1].Injected, 0.5)
		model = o.Dir
	}
	server, err := Serve(t.Context(), ServeOptions{Runtime: trialRuntime(t), Model: model})
	check(t, err)
	server.Stop()
}

func TestTrialGenerator(t *testing.T) {
	var drawings []Drawing
	for _, p := range trialProblems(t) {
		drawings = append(drawings, Drawing{Instruction: "A square: " + filepath.Base(p.Picture), Picture: p.Picture})
	}
	o := Options{
		Runtime: trialRuntime(t), Dir: trialPath("generator"), Model: trialPath("generator-base"),
		Batch: 1, LearningRate: 5e-3, Resolution: 64, SaveEvery: 100,
	}
	check(t, os.RemoveAll(o.Dir))
	for _, o.Steps = range []int{100, 200} { // the second resumes the first
		_, err := Generator(t.Context(), drawings, o)
		check(t, err)
	}
	steps, err := Metrics(o.Dir)
	check(t, err)
	var first, last float64
	for i := range 20 {
		first, last = first+steps[i].Loss/20, last+steps[len(steps)-1-i].Loss/20
	}
	t.Logf("mean loss: %.3f over the first 20 steps, %.3f over the last 20 of %d", first, last, len(steps))
	if last > 0.8*first {
		t.Error("the loss should fall")
	}

	var pictures []string
	for _, model := range []string{o.Dir, o.Model} {
		d := Drawing{Instruction: drawings[0].Instruction, Picture: model + ".png"}
		check(t, Draw(t.Context(), []Drawing{d}, DrawOptions{Runtime: o.Runtime, Model: model, Steps: 8, Resolution: 64}))
		data, err := os.ReadFile(d.Picture)
		check(t, err)
		if size, err := png.DecodeConfig(strings.NewReader(string(data))); err != nil || size.Width != 64 {
			t.Errorf("%s: %+v, %v", d.Picture, size, err)
		}
		pictures = append(pictures, string(data))
	}
	if pictures[0] == pictures[1] {
		t.Error("the LoRA does not change the picture")
	}
}
