package pipeline_test

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"mmforge/internal/config"
	"mmforge/internal/demo"
	"mmforge/internal/demo/starter"
	"mmforge/internal/llm"
	"mmforge/pipeline/engine"
	"mmforge/runstore"
)

// TestLiveWeakModel gives roles to a real, weak vision model on this machine, and the rest to the simulated provider.
// See docs/providers.md.
func TestLiveWeakModel(t *testing.T) {
	weak := config.RoleSettings{
		Model: os.Getenv("MMFORGE_LIVE_MODEL"), BaseURL: os.Getenv("MMFORGE_LIVE_URL"),
		TokenCapField: "max_tokens", MaxTokens: 48, Temperature: new(0.7), Concurrency: 1,
	}
	if weak.Model == "" || !llm.IsLocal(weak.BaseURL) {
		t.Skip("set MMFORGE_LIVE_MODEL, and MMFORGE_LIVE_URL to a server on loopback")
	}
	for name, roles := range map[string][]config.Role{"every role": config.Roles, "verifier": {config.Verify}, "target": {config.Target}} {
		t.Run(name, func(t *testing.T) {
			w := &world{T: t, dir: filepath.Join(t.TempDir(), "run"), settings: config.Defaults()}
			provider, err := demo.Start(demo.Options{Seed: 1})
			w.must(err)
			defer provider.Close()
			s := &w.settings
			s.BaseURL, s.SeedDir, s.PerImage, s.Attempts = provider.URL, t.TempDir(), 3, 2
			w.must(starter.Write(s.SeedDir, 1))
			for _, role := range roles {
				*s.Table(role) = weak
			}
			err = w.try()
			t.Logf("the run ended with: %v", err)
			if err != nil && !errors.Is(err, engine.ErrWorkLeft) {
				t.Error("want a finished run, or work left open")
			}
			seed := starter.Seeds()[0]
			if w.logReplies(seed.ID, weak.Model) == 0 {
				t.Error("the weak model never replied")
			}
			for _, p := range w.problems(seed.ID) {
				t.Logf("%q is %q, answer %s; %s", p.Question, string(p.Status)+p.DropKind, p.Answer, p.StatusReason)
				if p.Qualifies() && !isSound(p, seed) {
					t.Errorf("an unsound problem qualified: %+v", p)
				}
			}
		})
	}
}

func isSound(p runstore.Problem, seed starter.Seed) bool {
	return slices.ContainsFunc(seed.More, func(known starter.Problem) bool {
		return known.Question == p.Question && runstore.GradeByRules(known.Answer, p.Answer).Verdict == runstore.Right
	})
}

func (w *world) logReplies(imageID, model string) int {
	run := w.store()
	calls, err := run.CallsOf(imageID)
	w.must(err)
	calls = slices.DeleteFunc(calls, func(call runstore.Call) bool { return call.Model != model })
	for _, call := range calls {
		exchange, err := run.Reply(&call)
		w.must(err)
		w.Logf("%s, %s (%.0f s) %s: %q", call.Role, call.Step, call.Seconds, call.Fault, exchange.Reply)
	}
	return len(calls)
}
