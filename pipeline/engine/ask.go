package engine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/cenkalti/backoff/v5"

	"mmforge/internal/config"
	"mmforge/internal/llm"
	"mmforge/runstore"
)

// The bounds on one question in one sitting. A reply that the token cap cut off is the dearest kind of failure.
const (
	maxFaults  = 6
	maxSpoiled = 4
	maxCutOff  = 2
)

// interrupted is the fault of a call that the user's second Ctrl-C broke off.
const interrupted llm.Kind = "interrupted"

// A Question is one thing that a job needs from a model.
type Question struct {
	Role  config.Role
	Model string // in place of the role's

	// Stage, Revision and Step, with the job and the request itself, are the journal's key.
	// The same key is answered from the journal; to sample again, change the step.
	Stage    string
	Revision int
	Step     string
	Problems []string

	Instructions, Text string
	PromptHash         string // stands for the instructions in the key, if set
	Picture            *Picture

	// Salvage has broken-off replies offered for use too, since a batch may have complete items.
	Salvage bool
	// Spoiled, if set, is told of each reply that was cut off, refused or unusable, journalled ones included.
	// It then bounds them in Ask's place: its error ends the question.
	Spoiled func() error
}

// A Reply is a model's text, without its reasoning.
type Reply struct {
	Text     string
	Model    string
	Problems []string
	Fault    llm.Kind // "" unless the reply broke off
}

// Unusable is the error with which a reply's user asks for another.
type Unusable string

func (u Unusable) Error() string { return "unusable reply: " + string(u) }

// GaveUp means that a question found no usable reply within its bounds. It says nothing about the problem asked.
type GaveUp struct {
	Role  config.Role
	Cause error
}

func (g *GaveUp) Error() string { return fmt.Sprintf("%s: %v", g.Role, g.Cause) }

// CutOff reports whether the token cap was to blame.
func (g *GaveUp) CutOff() bool {
	fault, ok := errors.AsType[*llm.Fault](g.Cause)
	return ok && fault.Kind == llm.Length
}

// An asking is a question in progress.
type asking struct {
	*Question
	session *Session
	model   *model
	use     func(Reply) error

	maxTokens               int
	capRefused              bool
	faults, spoiled, cutOff int
}

// Ask hands replies to use until it takes one: first the journal's, which are free, then new ones.
// use returns nil to take a reply and an Unusable to ask again; any other error ends the question.
// The error is a *GaveUp if the work should be left open. Any other must be returned from the job.
func (s *Session) Ask(ctx context.Context, q Question, use func(Reply) error) error {
	m, err := s.engine.model(q.Role, q.Model)
	if err != nil {
		return err
	}
	a := &asking{Question: &q, session: s, model: m, use: use, maxTokens: m.MaxTokens}
	call := s.callFor(m, &q)
	taken, err := s.replay(&call, func(reply Reply) (bool, error) {
		taken, _, err := a.offer(reply)
		return taken, err
	})
	if taken || err != nil {
		return err
	}
	a.faults, a.spoiled, a.cutOff = 0, 0, 0

	waits := backoff.ExponentialBackOff{InitialInterval: s.engine.options.RetryWait, Multiplier: 2.5, RandomizationFactor: 0.3, MaxInterval: time.Minute}
	for {
		reply, fault, err := a.send(ctx, call)
		if err != nil {
			return err
		}
		taken, cause, err := a.offer(reply)
		if taken {
			s.engine.update(m.health.succeed)
		}
		if taken || err != nil {
			return err
		}
		if fault != nil {
			cause = fault
		}
		if err := a.setback(cause, fault); err != nil {
			return err
		}
		switch {
		case fault == nil || spoils(fault.Kind):
		case fault.Kind.Fatal(): // some come before the call is admitted, so admission can't be what waits
			err = s.engine.unpaused(ctx)
		default:
			err = s.engine.sleep(ctx, max(waits.NextBackOff(), min(fault.RetryAfter, 10*time.Minute)))
		}
		if err != nil {
			return err
		}
	}
}

func (s *Session) callFor(m *model, q *Question) runstore.Call {
	digest := ""
	if q.Picture != nil {
		digest = q.Picture.Digest
	}
	return runstore.Call{
		ImageID: s.id, Stage: q.Stage, Revision: q.Revision, Step: q.Step, Problems: q.Problems, Role: string(q.Role), Model: m.Name,
		Setup: runstore.Fingerprint(m.Name, m.manner, cmp.Or(q.PromptHash, q.Instructions), digest), Request: runstore.Fingerprint(q.Text),
	}
}

// spoils reports whether the model itself failed to answer, as opposed to the service around it.
func spoils(kind llm.Kind) bool {
	return kind == "" || kind == llm.Length || kind == llm.Filtered
}

// offer hands a reply to its user, and counts it if it is of no use.
func (a *asking) offer(reply Reply) (taken bool, cause, err error) {
	if reply.Fault == llm.Length && !a.capRefused {
		a.maxTokens = 2 * a.model.MaxTokens
	}
	if reply.Fault == "" || a.Salvage && reply.Text != "" {
		cause = a.use(reply)
		if _, again := errors.AsType[Unusable](cause); !again {
			return cause == nil, nil, cause
		}
	}
	switch {
	case !spoils(reply.Fault):
		a.faults++
	case a.Spoiled != nil:
		err = a.Spoiled()
	case reply.Fault == llm.Length:
		a.cutOff++
	default:
		a.spoiled++
	}
	return false, cause, err
}

// setback reports a failed try, and returns an error if it was the last.
func (a *asking) setback(cause error, fault *llm.Fault) error {
	e, m, job := a.session.engine, a.model, a.session.id
	last := a.faults >= maxFaults || a.spoiled >= maxSpoiled || a.cutOff >= maxCutOff
	switch {
	case fault == nil:
	case fault.Kind.Fatal():
		a.faults-- // the engine has halted, and asks again if a person says so
		return nil
	case fault.Kind == llm.Rejected && a.maxTokens > m.MaxTokens:
		a.maxTokens, a.capRefused = m.MaxTokens, true
	case fault.Kind == llm.Rejected, fault.Kind == llm.Throttled:
		last = true
	}
	e.Publish(Event{Kind: Retry, Job: job, Stage: a.Stage, Text: fmt.Sprintf("%s: %v", m.role, cause)})
	e.update(func() {
		if m.health.fail(job, fault == nil || spoils(fault.Kind) || fault.Kind == llm.Empty, last) {
			e.halt(m.hopeless(cause))
		}
	})
	if last {
		return &GaveUp{m.role, cause}
	}
	return nil
}

func fatal(role config.Role, fault *llm.Fault) error {
	if fault.Kind == llm.Balance {
		return fmt.Errorf("%s: %w; after that, %w", role, fault, ErrWorkLeft)
	}
	return fmt.Errorf("%s: %w", role, fault)
}

// send makes one call and journals whatever it brought.
func (a *asking) send(ctx context.Context, call runstore.Call) (Reply, *llm.Fault, error) {
	s, e := a.session, a.session.engine
	request := llm.Request{Instructions: a.Instructions, Text: a.Text, MaxTokens: a.maxTokens, Priority: s.priority, Abandon: e.stopping}
	if a.Picture != nil {
		request.Picture = a.Picture.encoded
	}
	ticket := ticket{session: s, model: a.model, question: a.Question, request: &request}
	request.Admit, request.Refused = ticket.admit, func() { e.update(ticket.release) }
	e.window.calls.Add(1)
	reply, err := e.client.Complete(ctx, a.model.Model, request)

	fault, _ := errors.AsType[*llm.Fault](err)
	switch {
	case fault != nil:
		call.Fault, err = fault.Kind, nil
	case errors.Is(err, llm.ErrAbandoned):
		err = errStopped
	case err != nil:
		call.Fault = interrupted
	}
	charged := reply.Text != "" || reply.Usage != llm.Usage{}
	var unsaved error
	if charged {
		unsaved = s.journal(&call, &request, reply)
	}
	e.update(func() {
		ticket.release()
		e.window.calls.Add(-1)
		if unsaved != nil { // every further reply would be paid for and lost
			e.stop(unsaved)
		}
		if charged {
			s.pay(a.model, &call)
		}
		if fault != nil && fault.Kind.Fatal() { // at once, before the freed slot starts another call
			e.halt(fatal(a.Role, fault))
		}
	})
	return replyOf(&call, reply.Text), fault, cmp.Or(unsaved, err)
}

func (s *Session) journal(call *runstore.Call, request *llm.Request, reply llm.Reply) error {
	call.At, call.Seconds, call.Estimated = time.Now().UTC().Truncate(time.Millisecond), reply.Elapsed.Round(time.Millisecond).Seconds(), reply.Estimated
	call.PromptTokens, call.CachedTokens, call.CompletionTokens = reply.Usage.Prompt, reply.Usage.Cached, reply.Usage.Completion
	if reply.Priced {
		call.CostUSD = &reply.CostUSD
	}
	exchange := runstore.Exchange{Instructions: request.Instructions, Request: request.Text, Reply: reply.Text, Reasoning: reply.Reasoning}
	if err := s.engine.run.Record(call, exchange); err != nil {
		return StoreFailure(err)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.calls = append(s.calls, &entry{Call: *call, used: true})
	return nil
}

// StoreFailure words a failed write to the run folder, such as on a full disk.
func StoreFailure(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("can't write to the run folder (%w); once that is mended, %w", err, ErrWorkLeft)
}

func (e *Engine) unpaused(ctx context.Context) error {
	e.mu.Lock()
	defer e.mu.Unlock()
	return e.await(ctx, func() bool { return true })
}

func (e *Engine) sleep(ctx context.Context, wait time.Duration) error {
	select {
	case <-time.After(wait):
		return nil
	case <-e.stopping:
		return errStopped
	case <-ctx.Done():
		return ctx.Err()
	}
}
