//go:build trial

package train

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"mmforge/internal/demo"
	"mmforge/runstore"
)

// The teacher, the verifier and the first round's solver are simulated. The training and the second round's solver are real.
func TestTrialCycle(t *testing.T) {
	provider, err := demo.Start(demo.Options{Seed: 1, Evolve: true})
	check(t, err)
	defer provider.Close()
	dir := trialPath("cycle")
	check(t, os.RemoveAll(dir))
	check(t, os.MkdirAll(dir, 0o755))
	check(t, os.WriteFile(filepath.Join(dir, "mmforge.toml"), []byte("[solver]\nmax_tokens = 128\ntoken_cap_field = 'max_tokens'\nconcurrency = 1\n"), 0o644))
	for _, args := range [][]string{{"init"}, {
		"evolve", "--base-url", provider.URL, "--run-dir", "run", "--num-images", "4", "--sizes", "6,8", "--attempts", "1",
		"--train", "--train-model", trialPath("qwen-base"), "--python", os.Getenv("TRIAL_PYTHON"), "--test-share", "0",
		"--full", "--learning-rate", "0.01", "--steps", "60", "--batch", "1", "--group", "2", "--max-tokens", "128", "--resolution", "112",
	}} {
		command := exec.CommandContext(t.Context(), trialPath("mmforge"), args...)
		command.Dir, command.Stdout, command.Stderr = dir, t.Output(), t.Output()
		check(t, command.Run())
	}
	run, err := runstore.Open(filepath.Join(dir, "run"))
	check(t, err)
	defer run.Close()
	served := 0
	check(t, run.Calls(runstore.Cursor{}, func(call *runstore.Call) error {
		if call.Role == "solver" && strings.Contains(call.Model, "round-1") {
			served++
		}
		return nil
	}))
	if _, err := Latest(run.Path("train", "round-2")); err != nil || served == 0 {
		t.Errorf("the first checkpoint answered %d calls, and the second is %v", served, err)
	}
}
