package cli

import (
	"bytes"
	"log"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"mmforge/internal/demo"
	"mmforge/internal/demo/starter"
	"mmforge/internal/figure"
)

func TestMain(m *testing.M) {
	figure.ServeChild()
	if n := len(os.Args); filepath.Base(os.Args[0]) == "uv" {
		if err := playRecipe(os.Args[n-2], os.Args[n-1]); err != nil {
			log.Fatal(err)
		}
		return
	}
	demoPace = 0
	// No test may reach a real provider, whatever the developer's shell has set.
	for _, name := range []string{"AIHUBMIX_API_KEY", "MMFORGE_API_KEY", "MMFORGE_BASE_URL", "TEMPORAL_API_KEY"} {
		_ = os.Unsetenv(name)
	}
	os.Exit(m.Run())
}

// succeed runs a command line as main does, and returns what it printed on stdout.
func succeed(t *testing.T, args ...string) string {
	t.Helper()
	var out, problems bytes.Buffer
	if code := Main(args, Streams{In: strings.NewReader(""), Out: &out, Err: &problems}, nil); code != 0 {
		t.Fatalf("%v exited %d: %s", args, code, &problems)
	}
	return out.String()
}

// invoke runs a command line, and returns its exit code and all that it printed.
func invoke(line string) (int, string) { return invokeWords(strings.Fields(line)) }

func invokeWords(args []string) (int, string) {
	var out bytes.Buffer
	code := Main(args, Streams{In: strings.NewReader(""), Out: &out, Err: &out}, nil)
	return code, out.String()
}

// A step is a command line, its exit code and a part of what it prints.
type step struct {
	line string
	code int
	want string
}

func walk(t *testing.T, steps []step) {
	t.Helper()
	for _, step := range steps {
		if code, out := invoke(step.line); code != step.code || !strings.Contains(out, step.want) {
			t.Errorf("%s: exit %d\n%s", step.line, code, out)
		}
	}
}

// startProvider returns the base URL of a simulated provider, for the three stages or for the teacher's loop.
func startProvider(t *testing.T, evolve bool) string {
	t.Helper()
	provider, err := demo.Start(demo.Options{Seed: 1, Evolve: evolve})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(provider.Close)
	return provider.URL
}

// enterWorkplace moves into a new folder with a corpus of eight pictures, served by the simulated provider.
func enterWorkplace(t *testing.T) {
	t.Helper()
	t.Chdir(t.TempDir())
	t.Setenv("MMFORGE_BASE_URL", startProvider(t, false))
	if err := starter.Write("multimodal_math_seed", 8); err != nil {
		t.Fatal(err)
	}
}
