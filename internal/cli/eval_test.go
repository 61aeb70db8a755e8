package cli

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"testing"

	"github.com/spf13/cobra"

	"mmforge/internal/config"
	"mmforge/internal/demo/starter"
	"mmforge/pipeline"
)

func TestFoldersAndEvaluations(t *testing.T) {
	enterWorkplace(t)
	if err := starter.Write("other", 1); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile("other/multimodal_math.json", []byte(`[{"question": "How many?", "answer": "3", "image": "`+onlyFile(t, "other/images")+`"}]`), 0o600); err != nil {
		t.Fatal(err)
	}
	const exam = "eval --no-judge --run-dir before --input "
	walk(t, []step{
		{"run --budget 0.001", exitWorkLeft, "the same command with --run-dir output"},
		{"run --budget 0.001 --run-dir poor", exitWorkLeft, "the same command resumes"},
		{"run poor", exitUsage, "name the run's folder with --run-dir"},
		{"status poor", 0, "poor (unfinished)"},
		{"status poor other", exitUsage, "name one run"},
		{"review poor", exitError, "needs a terminal"},
		{exam + "multimodal_math_seed --solver-model first", 0, "before: first"},
		{exam + "multimodal_math_seed --model second", exitError, "holds the score of first"},
		{exam + "other", exitError, "holds the score on another input"},
		{exam + "multimodal_math_seed", 0, "before: first"},
		{exam + "other --option-base 7", exitUsage, "choose 0 or 1"},
		{"status before", 0, "mean@1"},
		{"status before --json", 0, `"mean_at_1"`},
		{"review before", exitError, "is an evaluation"},
		{"status --help", 0, "--json  "},
	})
}

func TestAModelNeverJudgesItselfUnasked(t *testing.T) {
	enterWorkplace(t)
	// Like llama.cpp's server, it answers to any name.
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Method == http.MethodGet {
			fmt.Fprint(w, `{"data": [{"id": "mine"}]}`)
			return
		}
		w.Header().Set("Content-Type", "text/event-stream")
		fmt.Fprint(w, `data: {"choices": [{"delta": {"content": "1234"}, "finish_reason": "stop"}]}`+"\n\ndata: [DONE]\n\n")
	}))
	defer server.Close()
	for flags, want := range map[string]string{
		"--base-url " + server.URL:                         "does not list the judge",
		"--base-url " + server.URL + " --no-judge":         "8 wrong",
		"--base-url " + server.URL + " --judge-model mine": "the judge is mine at " + server.URL,
		"--solver-url " + server.URL:                       "-pro at " + os.Getenv("MMFORGE_BASE_URL"),
	} {
		code, out := invoke("eval --input multimodal_math_seed --model mine " + flags)
		if !strings.Contains(out, want) || (code != 0) != strings.Contains(want, "not list") {
			t.Errorf("%s: exit %d\n%s", flags, code, out)
		}
	}
}

func onlyFile(t *testing.T, dir string) string {
	t.Helper()
	files, err := os.ReadDir(dir)
	if err != nil {
		t.Fatal(err)
	}
	return files[0].Name()
}

func TestAScriptNeedsABudgetForALargeSpendElsewhere(t *testing.T) {
	settings := config.Defaults()
	settings.Solver.BaseURL = "http://127.0.0.1:8000/v1"
	if !allLocal(&settings, []config.Role{config.Solver}) || allLocal(&settings, []config.Role{config.Solver, config.Judge}) {
		t.Error("only the solver is on this machine")
	}
	enterWorkplace(t)
	ownServer := strings.Split(os.Getenv("MMFORGE_BASE_URL"), "/")[2]
	walk(t, []step{
		{"eval --input multimodal_math_seed --samples 26 --no-judge", 0, "8 problems"},
		{"run --all --passes 100 --temporal " + ownServer, exitError, "not started, since the cost may be large"},
	})
}

func TestAGoalIsCostedByThePassesThatItNeeds(t *testing.T) {
	enterWorkplace(t)
	for goal, want := range map[string]bool{"5": false, "5000": true} {
		cmd := &cobra.Command{}
		cmd.SetContext(t.Context())
		flags := addRunFlags(cmd)
		if err := cmd.ParseFlags([]string{"--until-qualified", goal}); err != nil {
			t.Fatal(err)
		}
		l, err := flags.propose(order{span: pipeline.Whole})
		if err != nil {
			t.Fatal(err)
		}
		if l.large() != want {
			t.Errorf("a goal of %s: large is %v\n%s", goal, !want, l.describe())
		}
		l.close()
	}
}
