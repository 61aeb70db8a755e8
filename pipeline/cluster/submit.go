package cluster

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"time"

	"go.temporal.io/api/enums/v1"
	"go.temporal.io/api/serviceerror"
	"go.temporal.io/sdk/client"

	"mmforge/internal/config"
	"mmforge/pipeline"
	"mmforge/pipeline/engine"
	"mmforge/runstore"
)

// How many batches are out at a time. They are the workflow's state, which must fit one of Temporal's payloads.
const (
	DefaultWindow = 128
	MaxWindow     = 2000
)

// ErrDetached is what Run returns after Stop: the run goes on without this process.
var ErrDetached = fmt.Errorf("the run goes on in the cluster; %w watching it", engine.ErrWorkLeft)

// Unpriced is the refusal of a budget for a model with no price. Workers are lent slices of the budget, and don't check this themselves.
func Unpriced(model string) error {
	return fmt.Errorf("--budget can't be held, since the price of %s is unknown; set its price in %s", model, config.FileName)
}

// A Remote is a run in the cluster, as its operator has it.
type Remote struct {
	engine.Events
	// Attended means that a pause for a wrong key or an empty balance is shown, and does not end Run.
	Attended bool

	connection client.Client
	dir, id    string
	window     int
	forge      *pipeline.Forge // reads the run folder, and never calls a model
	detached   chan struct{}
	watch      watch
}

// NewRemote names the run in dir, which may not exist yet.
func NewRemote(connection client.Client, dir string, window int) (*Remote, error) {
	dir, err := filepath.Abs(dir)
	return &Remote{connection: connection, dir: dir, id: "mmforge-" + runstore.Fingerprint(dir), window: window, detached: make(chan struct{})}, err
}

// Open reports whether the run's workflow is going on, paused or not.
func (r *Remote) Open(ctx context.Context) (bool, error) {
	described, err := r.connection.DescribeWorkflow(ctx, r.id, "")
	if _, none := errors.AsType[*serviceerror.NotFound](err); none {
		return false, nil
	}
	if err != nil {
		return false, wrap(err)
	}
	return described.Status == enums.WORKFLOW_EXECUTION_STATUS_RUNNING || described.Status == enums.WORKFLOW_EXECUTION_STATUS_CONTINUED_AS_NEW, nil
}

func wrap(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("asking Temporal: %w", err)
}

// Withdraw ends the workflow once its calls in flight have landed, so that the run's settings can change.
func (r *Remote) Withdraw(ctx context.Context) error {
	if err := r.connection.SignalWorkflow(ctx, r.id, "", orderSignal, order{Stop: true}); err != nil {
		return wrap(err)
	}
	return wrap(r.connection.GetWorkflow(ctx, r.id, "").Get(ctx, nil))
}

// Attach gives the remote a forge through which to read the run. The forge's store must not be claimed.
func (r *Remote) Attach(forge *pipeline.Forge) { r.forge = forge }

// send delivers an order, and starts the workflow if there is none. With plan, a new one does all that the run lacks.
func (r *Remote) send(ctx context.Context, o order, plan bool) error {
	state := &runState{Dir: r.dir, Window: r.window, Budget: r.forge.Settings().Budget}
	if plan {
		state.Next = &runstore.Place{}
	}
	options := client.StartWorkflowOptions{TaskQueue: controlQueue}
	_, err := r.connection.SignalWithStartWorkflow(ctx, r.id, orderSignal, o, options, runWorkflowName, state)
	return wrap(err)
}

// Run submits the run, or attaches to it and ends any pause, and follows it to its end.
func (r *Remote) Run(ctx context.Context) error {
	if err := r.send(ctx, order{Resume: true}, true); err != nil {
		return err
	}
	if err := r.follow(ctx, ""); err != nil {
		return err
	}
	status, err := pipeline.ReadStatus(r.forge.Store())
	if err != nil || status.Left.Pictures == status.Left.Unreadable {
		return err
	}
	return fmt.Errorf("%s left open; %w", pipeline.Count(status.Left.Pictures, "picture"), engine.ErrWorkLeft)
}

// Rerun has the workers do a rerun, ahead of the run's other work.
func (r *Remote) Rerun(ctx context.Context, request pipeline.Rerun) error {
	role := pipeline.RoleOf(request.Stage)
	if settings := r.forge.Settings().WithModel(role, request.Model); settings.Budget > 0 && settings.PriceOf(role) == nil {
		return Unpriced(settings.Of(role).Model)
	}
	if request.Stage != runstore.Difficulty {
		if err := r.Staffed(ctx, allStages); err != nil {
			return err
		}
	}
	before, err := r.order(ctx, request, true)
	if err != nil {
		return err
	}
	after, err := r.forge.Refs(request)
	for i := range after {
		if after[i].Revisions == before[i].Revisions {
			return fmt.Errorf("the rerun failed for %s, and its earlier results stay in force; %w", after[i].ID, engine.ErrWorkLeft)
		}
	}
	return err
}

// Finish has the workers do what the given pictures lack.
func (r *Remote) Finish(ctx context.Context, images ...string) error {
	_, err := r.order(ctx, pipeline.Rerun{Images: images, Stage: runstore.Generate}, false)
	return err
}

// maxOrder keeps an order, which becomes part of the workflow's state, far below Temporal's limit on a payload.
const maxOrder = 1000

func (r *Remote) order(ctx context.Context, request pipeline.Rerun, afresh bool) ([]pipeline.Ref, error) {
	refs, err := r.forge.Refs(request)
	if err != nil {
		return nil, err
	}
	for part := range slices.Chunk(refs, maxOrder) {
		like := batch{Afresh: afresh, Model: request.Model, Ticket: rand.Text()[:10]}
		batches, err := batchesOf(r.forge, like, part, r.forge.Settings().Budget > 0)
		if err == nil {
			err = r.send(ctx, order{Batches: batches}, false)
		}
		if err == nil {
			err = r.follow(ctx, like.Ticket)
		}
		if err != nil {
			return nil, err
		}
	}
	return refs, nil
}

// Pause has the workers start no new call.
func (r *Remote) Pause() { r.signal(order{Pause: true}) }

// Resume ends a pause, whatever caused it.
func (r *Remote) Resume() { r.signal(order{Resume: true}) }

// signal returns at once, since the app calls it between two frames.
func (r *Remote) signal(o order) {
	go func() {
		ctx, cancel := context.WithTimeout(context.Background(), 10*time.Second)
		defer cancel()
		if err := r.connection.SignalWorkflow(ctx, r.id, "", orderSignal, o); err != nil {
			r.Publish(engine.Event{Kind: engine.Retry, Text: wrap(err).Error()})
		}
	}()
}

// Stop detaches from the run, which goes on.
func (r *Remote) Stop() { r.watch.stopOnce.Do(func() { close(r.detached) }) }
