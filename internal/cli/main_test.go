package cli

import (
	"bytes"
	"os"
	"strings"
	"testing"

	"mmforge/internal/figure"
)

func TestMain(m *testing.M) {
	figure.ServeChild()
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
