package cluster

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"time"

	"go.temporal.io/sdk/activity"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/worker"
	"go.temporal.io/sdk/workflow"

	"mmforge/internal/config"
	"mmforge/pipeline"
	"mmforge/pipeline/engine"
	"mmforge/runstore"
)

// A Worker serves stage work for any run that it can see.
type Worker struct {
	Settings *config.Settings // its own endpoints, keys and limits
	Stages   []runstore.Stage
	Engine   engine.Options
	Log      func(line string)

	name  string
	seats seats
	// hard ends calls in flight. An activity's own context only stops new ones.
	hard context.Context
	soft <-chan struct{}
}

// Serve works until stop is closed, which lets calls in flight land, or until ctx ends.
func (w *Worker) Serve(ctx context.Context, connection client.Client, stop <-chan struct{}) error {
	w.prepare(ctx, stop)
	defer w.seats.close()
	options := worker.Options{Identity: w.name, MaxHeartbeatThrottleInterval: time.Second, WorkerStopTimeout: time.Hour}
	control := worker.New(connection, controlQueue, options)
	w.register(control)
	pollers := []worker.Worker{control}

	options.DisableWorkflowWorker = true
	for _, queue := range w.queues() {
		// Take enough to keep the model busy, and leave the rest to other workers.
		concurrency := w.Settings.Concurrency
		if queue != allStages {
			concurrency = w.Settings.Of(pipeline.RoleOf(runstore.Stage(queue))).Concurrency
		}
		options.MaxConcurrentActivityExecutionSize = (concurrency+batchSize-1)/batchSize + 1
		poller := worker.New(connection, stageQueue(queue), options)
		poller.RegisterActivityWithOptions(w.work, activity.RegisterOptions{Name: workActivity})
		pollers = append(pollers, poller)
	}
	for _, poller := range pollers {
		if err := poller.Start(); err != nil {
			return fmt.Errorf("Temporal refuses this worker (%w); check --temporal-namespace and %s", err, KeyEnv) //nolint:staticcheck // a name
		}
		defer poller.Stop()
	}
	w.Log(fmt.Sprintf("worker %s serves %v", w.name, w.Stages))
	select {
	case <-stop:
	case <-ctx.Done():
	}
	return nil
}

func (w *Worker) prepare(ctx context.Context, stop <-chan struct{}) {
	host, _ := os.Hostname()
	w.name, w.hard, w.soft = fmt.Sprintf("%s-%d", host, os.Getpid()), ctx, stop
}

func (w *Worker) queues() (queues []string) {
	for _, stage := range runstore.Chain {
		if slices.Contains(w.Stages, stage) {
			queues = append(queues, string(stage))
		}
	}
	if len(queues) == len(runstore.Chain) {
		queues = append(queues, allStages)
	}
	return queues
}

type registry interface {
	RegisterWorkflowWithOptions(any, workflow.RegisterOptions)
	RegisterActivityWithOptions(any, activity.RegisterOptions)
}

func (w *Worker) register(on registry) {
	on.RegisterWorkflowWithOptions(runWorkflow, workflow.RegisterOptions{Name: runWorkflowName})
	on.RegisterWorkflowWithOptions(batchWorkflow, workflow.RegisterOptions{Name: batchWorkflowName})
	on.RegisterActivityWithOptions(w.plan, activity.RegisterOptions{Name: planActivity})
}

// beat tells Temporal that the activity lives, until the returned function is called.
func beat(ctx context.Context) (stop func()) {
	ctx, stop = context.WithCancel(ctx)
	go func() {
		for ticks := time.Tick(time.Second); ; {
			select {
			case <-ticks:
				activity.RecordHeartbeat(ctx)
			case <-ctx.Done():
				return
			}
		}
	}()
	return stop
}

// halt words what only a person can mend.
func (w *Worker) halt(err error) string {
	cause := fmt.Sprintf("worker %s: %v", w.name, err)
	w.Log(cause)
	return cause
}

func priceOf(forge *pipeline.Forge) (p price) {
	p.USD, p.Samples = forge.Project(pipeline.Whole)
	return p
}

func (w *Worker) plan(ctx context.Context, request planRequest) (page, error) {
	defer beat(ctx)()
	var p page
	err := w.seats.with(w, request.Dir, func(forge *pipeline.Forge) (err error) {
		var refs []pipeline.Ref
		if request.Pictures > 0 {
			if refs, p.Next, err = forge.Next(request.From, request.Pictures); err != nil {
				return err
			}
		}
		if p.Batches, err = batchesOf(forge, batch{}, refs, request.Costs); err != nil {
			return err
		}
		if p.Price = priceOf(forge); request.Count {
			spend, err := forge.Store().Spend()
			p.Spent = engine.Spent(spend, forge.Settings())
			return err
		}
		return nil
	})
	if err != nil {
		p = page{Halt: w.halt(err)}
	}
	return p, nil
}

// batchesOf cuts the pictures into batches like the given one.
func batchesOf(forge *pipeline.Forge, like batch, refs []pipeline.Ref, costs bool) (batches []batch, err error) {
	for pictures := range slices.Chunk(refs, batchSize) {
		if like.Pictures = pictures; costs {
			if like.Spent, err = forge.CostOf(pictures); err != nil {
				return nil, err
			}
		}
		batches = append(batches, like)
	}
	return batches, nil
}

var errLeaving = errors.New("the worker is shutting down")

func (w *Worker) work(ctx context.Context, j job) (outcome, error) {
	// The beat outlives a cancellation: while calls land, the batch must not go to another worker.
	defer beat(context.WithoutCancel(ctx))()
	o := outcome{Spent: j.Batch.Spent}
	err := w.seats.with(w, j.Dir, func(forge *pipeline.Forge) error { return w.do(ctx, forge, j, &o) })
	_, short := errors.AsType[engine.OverBudget](err)
	switch {
	case err == nil:
	case short:
		o.Short = true
	case !errors.Is(err, engine.ErrInterrupted):
		o.Halt = w.halt(err)
	case ctx.Err() != nil:
		o.CutShort = true
	default:
		return o, errLeaving
	}
	return o, nil
}

func (w *Worker) do(ctx context.Context, forge *pipeline.Forge, j job, o *outcome) (err error) {
	if err := engine.Ready(forge.Settings(), j.Span.Roles(forge.Settings())...); err != nil {
		return err
	}
	measure := func() (err error) {
		if j.Batch.Limit > 0 {
			o.Spent, err = forge.CostOf(j.Batch.Pictures)
		}
		return err
	}
	if err := measure(); err != nil {
		return err
	}
	work := pipeline.Batch{
		Pictures: slices.DeleteFunc(slices.Clone(j.Batch.Pictures), func(ref pipeline.Ref) bool { return !slices.Contains(j.Wanted, ref.ID) }),
		Span:     j.Span, Afresh: j.Batch.Afresh, Model: j.Batch.Model, Grant: engine.NewGrant(j.Batch.Limit, o.Spent),
		// The server's clock orders the leases, so the workers' clocks need not agree.
		Lease: runstore.Lease(fmt.Sprintf("%020d %s", activity.GetInfo(ctx).StartedTime.UnixNano(), w.name)),
	}
	done := make(chan struct{})
	defer close(done)
	go func() {
		select {
		case <-ctx.Done():
		case <-w.soft:
		case <-done:
			return
		}
		forge.Revoke(work.Grant)
	}()
	o.Open, err = forge.Work(w.hard, work)
	o.Price = priceOf(forge)
	return errors.Join(err, measure())
}
