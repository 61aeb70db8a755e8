package lessons

import (
	"context"
	"errors"
	"fmt"
	"os"
	"time"

	"mmforge/internal/disk"
	"mmforge/internal/train"
	"mmforge/pipeline/engine"
	"mmforge/pipeline/socratic"
	"mmforge/runstore"
)

// A Coach closes the loop: after each round it trains the solver on the curriculum, and serves it for the next.
type Coach struct {
	// Options.Model is what the first round's training starts from. Each later one goes on from the one before.
	Options   train.SolverOptions
	TestShare float64
	Rounds    int
	// OnBegin, if set, gets the steps that a round's training has taken before.
	OnBegin func(earlier []train.Step)

	loop   *socratic.Loop
	server *train.Server
}

// Run runs the loop with training, and leaves no server behind.
func (c *Coach) Run(ctx context.Context, loop *socratic.Loop) error {
	c.loop, loop.AfterRound = loop, c.afterRound
	if err := os.MkdirAll(c.dir(1), 0o755); err != nil { // for Coached
		return engine.StoreFailure(err)
	}
	defer c.stopServer()
	return loop.Run(ctx)
}

func (c *Coach) stopServer() {
	if c.server != nil {
		c.server.Stop()
	}
}

func (c *Coach) dir(round int) string { return roundDir(c.loop.Store(), round) }

func roundDir(run *runstore.Run, round int) string { return run.Path(Dir, fmt.Sprint("round-", round)) }

// Coached reports whether a coach has had the run, so that its later rounds are meant for a trained solver.
func Coached(run *runstore.Run) bool { return disk.Exists(roundDir(run, 1)) }

func (c *Coach) afterRound(hard context.Context, round int) (next *socratic.Solver, err error) {
	c.stopServer() // training needs its memory
	ctx, cancel := context.WithCancel(hard)
	defer cancel()
	go func() { // a stop of the loop is a clean stop of the training
		for ticks := time.Tick(250 * time.Millisecond); ctx.Err() == nil; <-ticks {
			if c.loop.Progress().State == engine.Stopped {
				cancel()
			}
		}
	}()
	checkpoint, err := c.train(ctx, round, hard.Done())
	if err == nil && round < c.Rounds {
		c.loop.Say("round %d: serving the trained solver", round)
		if c.server, err = train.Serve(ctx, train.ServeOptions{Runtime: c.Options.Runtime, Model: checkpoint.Dir}); err == nil {
			next = &socratic.Solver{BaseURL: c.server.BaseURL, Model: c.server.Model, Tag: fmt.Sprintf("round-%d-step-%d", round, checkpoint.Step)}
		}
	}
	if errors.Is(err, context.Canceled) {
		err = engine.ErrInterrupted
	}
	return next, err
}

func (c *Coach) train(ctx context.Context, round int, abort <-chan struct{}) (train.Checkpoint, error) {
	options := c.Options
	options.Dir, options.Abort = c.dir(round), abort
	for before := 1; before < round; before++ {
		if _, err := train.Latest(c.dir(before)); err == nil { // some rounds may have run without --train
			options.Model = c.dir(before)
		}
	}
	earlier, _ := train.Metrics(options.Dir) // a new training has none
	if c.OnBegin != nil {
		c.OnBegin(earlier)
	}
	// A finished training stands, although the curriculum has grown since.
	if checkpoint, err := train.Latest(options.Dir); err == nil && len(earlier) > 0 && checkpoint.Step >= earlier[len(earlier)-1].Total {
		c.loop.Say("round %d: its training is finished, and stands; to train again, remove %s", round, options.Dir)
		return checkpoint, nil
	}
	lesson, err := From(ctx, c.loop.Store(), train.KindSolver, c.TestShare)
	if err != nil {
		return train.Checkpoint{}, err
	}
	c.loop.Say("round %d: training the solver on %d problems; %s", round, lesson.Size(), lesson.LeftOut)
	checkpoint, err := lesson.Teach(ctx, options)
	if err == nil {
		c.loop.Say("round %d: the trained solver is in %s", round, checkpoint.Dir)
	}
	return checkpoint, err
}
