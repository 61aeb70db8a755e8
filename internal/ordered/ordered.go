// Package ordered spreads a stream of jobs over all cores and keeps their order.
package ordered

import (
	"context"
	"runtime"

	"golang.org/x/sync/errgroup"
	"golang.org/x/sync/semaphore"
)

// The jobs that are under way hold at most this many bytes. A larger one runs alone.
const mostBytes = 32 << 20

// Jobs passes each job to send, with roughly the bytes that it holds, and returns send's first error.
type Jobs[Job any] func(send func(job Job, bytes int) error) error

// Each sends the items of a list, which is in memory anyway.
func Each[Job any](list []Job) Jobs[Job] {
	return func(send func(Job, int) error) error {
		for _, job := range list {
			if err := send(job, 0); err != nil {
				return err
			}
		}
		return nil
	}
}

// Map runs work on all cores, a bounded stretch ahead of visit, which gets the results in order from one goroutine.
// The first error ends it and is returned.
func Map[Job, Result any](ctx context.Context, jobs Jobs[Job], work func(Job) (Result, error), visit func(Result) error) error {
	type task struct {
		job    Job
		bytes  int64
		result Result
		done   chan error
	}
	cores, room := runtime.GOMAXPROCS(0), semaphore.NewWeighted(mostBytes)
	order := make(chan *task, 4*cores)
	todo := make(chan *task, cap(order)+1) // so that a task in order never waits for it
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error {
		defer close(order)
		defer close(todo)
		return jobs(func(job Job, bytes int) error {
			t := &task{job: job, bytes: int64(min(bytes, mostBytes)), done: make(chan error, 1)}
			if err := room.Acquire(ctx, t.bytes); err != nil {
				return err
			}
			select {
			case order <- t:
				todo <- t
				return nil
			case <-ctx.Done():
				return ctx.Err()
			}
		})
	})
	for range cores {
		group.Go(func() error {
			for t := range todo {
				err := ctx.Err()
				if err == nil {
					t.result, err = work(t.job)
				}
				t.done <- err
			}
			return nil
		})
	}
	group.Go(func() error {
		for t := range order {
			if err := <-t.done; err != nil {
				return err
			}
			if err := visit(t.result); err != nil {
				return err
			}
			room.Release(t.bytes)
		}
		return nil
	})
	return group.Wait()
}
