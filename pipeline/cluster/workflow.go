package cluster

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"go.temporal.io/api/enums/v1"
	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/workflow"

	"mmforge/pipeline"
	"mmforge/pipeline/engine"
	"mmforge/runstore"
)

const (
	// A workflow hands its state to a fresh one after so many batches, which bounds its history.
	batchesPerHistory = 200
	pageBatches       = 32
	heartbeatTimeout  = 6 * time.Second
)

// runState is the whole state of a run's workflow. Its size depends on Window, never on the run.
type runState struct {
	Dir    string
	Window int // batches lent at a time
	Budget float64

	Next   *runstore.Place // nil once every picture has been planned
	Queue  []batch
	Lent   []loan
	Serial int
	// Spent is the journal's sum as of the latest reports. It is first read with the first page.
	Spent   float64
	Counted bool
	Price   price

	Paused, Stopping bool
	Cause            string
}

type loan struct {
	Child string
	Batch batch
}

// A view answers the state query.
type view struct {
	Paused  bool
	Cause   string
	Tickets []string // of the orders that are not done
}

// An ending is the workflow's result.
type ending struct {
	OverBudget bool
	Spent      float64
}

func runWorkflow(ctx workflow.Context, s *runState) (ending, error) {
	if err := workflow.SetQueryHandler(ctx, stateQuery, func() (view, error) { return s.view(), nil }); err != nil {
		return ending{}, err
	}
	inbox := workflow.NewSelector(ctx)
	inbox.AddReceive(workflow.GetSignalChannel(ctx, orderSignal), func(signals workflow.ReceiveChannel, _ bool) {
		var o order
		signals.Receive(ctx, &o)
		s.obey(ctx, o)
	})
	inbox.AddReceive(workflow.GetSignalChannel(ctx, reportSignal), func(signals workflow.ReceiveChannel, _ bool) {
		var r report
		signals.Receive(ctx, &r)
		s.settle(ctx, r)
	})
	inbox.AddReceive(ctx.Done(), func(workflow.ReceiveChannel, bool) {})

	for first := s.Serial; ctx.Err() == nil; {
		working := !s.Paused && !s.Stopping
		switch {
		case inbox.HasPending(): // always first, so that no signal is lost at the end of a history
			inbox.Select(ctx)
		case s.Serial-first >= batchesPerHistory || workflow.GetInfo(ctx).GetContinueAsNewSuggested():
			return ending{}, workflow.NewContinueAsNewError(ctx, runWorkflowName, s)
		case working && (!s.Counted || s.Next != nil && len(s.Queue) == 0 && len(s.Lent) < s.Window):
			if err := s.plan(ctx); err != nil {
				return ending{}, err
			}
		case working && s.lendable() >= 0:
			if err := s.lend(ctx); err != nil {
				return ending{}, err
			}
		case len(s.Lent) == 0 && (working || s.Stopping):
			return ending{OverBudget: working && len(s.Queue) > 0, Spent: s.Spent}, nil
		default:
			inbox.Select(ctx)
		}
	}
	detached, _ := workflow.NewDisconnectedContext(ctx)
	s.recall(detached)
	return ending{}, ctx.Err()
}

func (s *runState) view() view {
	v := view{Paused: s.Paused, Cause: s.Cause}
	batches := slices.Clone(s.Queue)
	for _, l := range s.Lent {
		batches = append(batches, l.Batch)
	}
	for _, b := range batches {
		if b.Ticket != "" && !slices.Contains(v.Tickets, b.Ticket) {
			v.Tickets = append(v.Tickets, b.Ticket)
		}
	}
	return v
}

func (s *runState) obey(ctx workflow.Context, o order) {
	s.Queue = append(o.Batches, s.Queue...)
	switch {
	case o.Stop:
		s.Stopping = true
		s.recall(ctx)
	case o.Pause:
		s.pause(ctx, "")
	case o.Resume:
		s.Paused, s.Cause = false, ""
	}
}

func (s *runState) pause(ctx workflow.Context, cause string) {
	if !s.Paused {
		s.Paused = true
		s.recall(ctx)
	}
	s.Cause = cmp.Or(s.Cause, cause)
}

// recall has every child let its calls in flight land and hand its batch back.
func (s *runState) recall(ctx workflow.Context) {
	for _, l := range s.Lent {
		workflow.RequestCancelExternalWorkflow(ctx, l.Child, "")
	}
}

func (s *runState) plan(ctx workflow.Context) error {
	request := planRequest{Dir: s.Dir, Count: !s.Counted, Costs: s.Budget > 0}
	if s.Next != nil {
		request.From, request.Pictures = *s.Next, pageBatches*batchSize
	}
	var p page
	if err := workflow.ExecuteActivity(activityOn(ctx, controlQueue), planActivity, request).Get(ctx, &p); err != nil {
		return err
	}
	if p.Halt != "" {
		s.pause(ctx, p.Halt)
		return nil
	}
	if !s.Counted {
		s.Spent, s.Counted = p.Spent, true
	}
	s.Queue, s.Next, s.Price = append(s.Queue, p.Batches...), p.Next, p.Price
	return nil
}

// lendable returns the first queued batch that may go out now, or -1.
func (s *runState) lendable() int {
	at := slices.IndexFunc(s.Queue, func(b batch) bool {
		return !slices.ContainsFunc(s.Lent, func(l loan) bool { return overlaps(l.Batch.Pictures, b.Pictures) })
	})
	if at < 0 || len(s.Lent) >= s.Window || s.Budget > 0 && s.slice(s.Queue[at]) == 0 {
		return -1
	}
	return at
}

func overlaps(a, b []pipeline.Ref) bool {
	return slices.ContainsFunc(a, func(x pipeline.Ref) bool {
		return slices.ContainsFunc(b, func(y pipeline.Ref) bool { return x.ID == y.ID })
	})
}

// slice is what the batch may spend, or 0 if it must wait. As in a local run, only work that can be finished starts.
func (s *runState) slice(b batch) float64 {
	free := s.Budget - s.Spent
	for _, l := range s.Lent {
		free -= l.Batch.Limit - l.Batch.Spent
	}
	// Few pictures stray further from the mean than many, and what a batch does not spend comes back.
	const roomToVary, least = 1.5, 0.01
	likely := s.Price.USD * float64(len(b.Pictures))
	wanted := max(roomToVary*engine.WithMargin(likely, s.Price.Samples), least)
	switch {
	case free >= wanted:
		return wanted
	case len(s.Lent) == 0 && free > 0 && !b.Starved && (b.Short || free >= s.Price.USD):
		return free
	}
	return 0
}

func (s *runState) lend(ctx workflow.Context) error {
	at := s.lendable()
	b := s.Queue[at]
	s.Queue = slices.Delete(s.Queue, at, at+1)
	if s.Budget > 0 {
		slice := s.slice(b)
		b.Limit, b.Last = b.Spent+slice, slice >= s.Budget-s.Spent
		// The last of the money goes to as many pictures as it can finish.
		if n := max(int(slice/s.Price.USD), 1); b.Last && b.Spent == 0 && s.Price.USD > 0 && n < len(b.Pictures) {
			rest := b
			b.Pictures, rest.Pictures = b.Pictures[:n], b.Pictures[n:]
			s.Queue = slices.Insert(s.Queue, at, rest)
		}
	}
	s.Serial++
	info := workflow.GetInfo(ctx)
	child := fmt.Sprintf("%s/%s/%d", info.WorkflowExecution.ID, info.FirstRunID, s.Serial)
	s.Lent = append(s.Lent, loan{child, b})
	// A child outlives this history, and reports by signal to whichever one is current.
	ctx = workflow.WithChildOptions(ctx, workflow.ChildWorkflowOptions{WorkflowID: child, ParentClosePolicy: enums.PARENT_CLOSE_POLICY_ABANDON})
	return workflow.ExecuteChildWorkflow(ctx, batchWorkflowName, info.WorkflowExecution.ID, s.Dir, b).GetChildWorkflowExecution().Get(ctx, nil)
}

func (s *runState) settle(ctx workflow.Context, r report) {
	at := slices.IndexFunc(s.Lent, func(l loan) bool { return l.Child == r.Child })
	if at < 0 {
		return
	}
	b, o := s.Lent[at].Batch, r.Outcome
	s.Lent = slices.Delete(s.Lent, at, at+1)
	s.Spent, b.Spent = s.Spent+o.Spent-b.Spent, o.Spent
	if o.Price.Samples >= s.Price.Samples && o.Price != (price{}) {
		s.Price = o.Price
	}
	if o.Short || o.CutShort || o.Halt != "" {
		b.Short, b.Starved = b.Short || o.Short, o.Short && b.Last
		s.Queue = slices.Insert(s.Queue, 0, b)
	}
	if o.Halt != "" {
		s.pause(ctx, o.Halt)
	}
}

// batchWorkflow takes one batch through the stages that it needs, and reports how far it got, whatever happens.
func batchWorkflow(ctx workflow.Context, parent, dir string, b batch) error {
	spans := []pipeline.Span{{From: b.Pictures[0].From, Through: runstore.Difficulty}}
	if !b.Afresh {
		spans = nil
		for _, stage := range runstore.Chain {
			spans = append(spans, pipeline.Span{From: stage, Through: stage})
		}
	}
	total := outcome{Spent: b.Spent}
	for _, span := range spans {
		j, queue := job{Dir: dir, Batch: b, Span: span}, string(span.From)
		for _, ref := range b.Pictures {
			if ref.From.Index() <= span.From.Index() && !slices.Contains(total.Open, ref.ID) {
				j.Wanted = append(j.Wanted, ref.ID)
			}
		}
		if j.Wanted == nil {
			continue
		}
		if span.From != span.Through {
			queue = allStages
		}
		open := total.Open
		total.Open = nil
		if err := workflow.ExecuteActivity(activityOn(ctx, stageQueue(queue)), workActivity, j).Get(ctx, &total); temporal.IsCanceledError(err) {
			total.CutShort = true
		} else if err != nil {
			total.Halt = err.Error()
		}
		if total.Open = slices.Concat(open, total.Open); total.Short || total.CutShort || total.Halt != "" {
			break
		}
	}
	ctx, _ = workflow.NewDisconnectedContext(ctx)
	return workflow.SignalExternalWorkflow(ctx, parent, "", reportSignal, report{workflow.GetInfo(ctx).WorkflowExecution.ID, total}).Get(ctx, nil)
}

// activityOn retries for ever: an activity fails only with its worker, since faults of the work itself are outcomes.
func activityOn(ctx workflow.Context, queue string) workflow.Context {
	return workflow.WithActivityOptions(ctx, workflow.ActivityOptions{
		TaskQueue: queue, StartToCloseTimeout: 7 * 24 * time.Hour, HeartbeatTimeout: heartbeatTimeout, WaitForCancellation: true,
		RetryPolicy: &temporal.RetryPolicy{InitialInterval: 200 * time.Millisecond, MaximumInterval: 10 * time.Second},
	})
}
