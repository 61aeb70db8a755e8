//go:build unix

package train

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/gofrs/flock"

	"mmforge/internal/disk"
)

func (b *bench) wantChildGone() {
	b.t.Helper()
	lock := flock.New(filepath.Join(b.Dir, "child.lock"))
	equal(b.t, disk.Exists(lock.Path()), true)
	ctx, cancel := context.WithTimeout(b.t.Context(), 30*time.Second)
	defer cancel()
	if _, err := lock.TryLockContext(ctx, time.Millisecond); err != nil {
		b.t.Fatal("the recipe's child is still running")
	}
	check(b.t, lock.Unlock())
}

func TestNoProcessIsLeft(t *testing.T) {
	for name, end := range map[string]func(*bench){
		"finished": func(b *bench) { b.mustSolve() },
		"crashed": func(b *bench) {
			b.FaultAt = 2
			_, err := b.solve()
			refused(b.t, err, "failed")
		},
		"aborted": func(b *bench) {
			b.WaitAt, b.Deaf = 1, true
			abort := make(chan struct{})
			b.options.Abort, b.options.OnStep = abort, func(Step) { close(abort) }
			c, err := b.solve()
			equal(b.t, errors.Is(err, context.Canceled), true)
			equal(b.t, c.Step, 0)
		},
		"cancelled while loading": func(b *bench) {
			b.WaitAt = -1
			b.arm()
			ctx, cancel := context.WithCancel(b.t.Context())
			defer cancel()
			b.options.OnStatus = func(line string) {
				if line == "downloading" {
					cancel()
				}
			}
			c, err := Solver(ctx, b.problems, b.options)
			equal(b.t, err, context.Canceled)
			equal(b.t, c.Step, 0)
		},
		"served": func(b *bench) {
			server, err := b.serve(b.t.Context(), "")
			check(b.t, err)
			server.Stop()
		},
	} {
		t.Run(name, func(t *testing.T) {
			b := newBench(t)
			b.Child = true
			end(b)
			b.wantChildGone()
		})
	}
}

func TestUVGetsThePinsAndVLLMNeedsAGPU(t *testing.T) {
	b := newBench(t)
	for _, name := range []string{"uv", "vllm"} {
		check(t, os.Symlink(b.options.Python, filepath.Join(b.Dir, name)))
	}
	t.Setenv("PATH", b.Dir)
	b.options.Python = ""
	b.mustSolve()
	probe, solver := strings.Join(b.calls()[0].Args, " "), strings.Join(b.calls()[1].Args, " ")
	equal(t, strings.Contains(probe, "torch"), false)
	for _, line := range Requirements() {
		equal(t, strings.Contains(line, "==") && strings.Contains(solver, "--with "+line), true)
	}

	for _, want := range []string{"", filepath.Join(b.Dir, "vllm")} {
		server, err := b.serve(t.Context(), "")
		check(t, err)
		server.Stop()
		equal(t, b.lastCall().Job.VLLM, want)
		b.Machine.GPUs = []gpu{{"a", 80 * gibibyte}}
	}
}
