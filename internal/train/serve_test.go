package train

import (
	"context"
	"errors"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"mmforge/internal/disk"
)

func (b *bench) serve(ctx context.Context, model string) (*Server, error) {
	b.arm()
	return Serve(ctx, ServeOptions{Runtime: b.options.Runtime, Model: model})
}

func TestServeMergesOnceAndOutlivesItsContext(t *testing.T) {
	b := newBench(t)
	c := b.mustSolve()
	for _, model := range []string{b.options.Dir, c.Dir} {
		ctx, cancel := context.WithCancel(t.Context())
		server, err := b.serve(ctx, model)
		cancel()
		check(t, err)
		equal(t, server.Model, filepath.Join(c.Dir, "merged"))
		equal(t, strings.HasPrefix(server.BaseURL, "http://127.0.0.1:"), true)
		equal(t, server.answers(t.Context()), true)
		server.Stop()
		server.Stop()
		equal(t, server.answers(t.Context()), false)
	}
	equal(t, b.recipesRun(), "probe solver probe merge serve probe serve")
}

func TestServerThatDiesIsQuoted(t *testing.T) {
	b := newBench(t)
	b.FaultAt, b.options.Log = 1, filepath.Join(b.Dir, "serve.log")
	_, err := b.serve(t.Context(), "some/model")
	refused(t, err, "last words", "serve.log")
}

func TestAnotherModelOnThePortIsNoAnswer(t *testing.T) {
	b := newBench(t)
	b.Lists = "another/model"
	ctx, cancel := context.WithCancel(t.Context())
	go func() {
		defer cancel()
		for ctx.Err() == nil && !disk.Exists(filepath.Join(b.Dir, "asked")) {
			time.Sleep(pollEvery)
		}
	}()
	_, err := b.serve(ctx, "some/model")
	equal(t, errors.Is(err, context.Canceled), true)
}
