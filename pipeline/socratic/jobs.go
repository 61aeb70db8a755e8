package socratic

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"mmforge/pipeline"
	"mmforge/pipeline/engine"
	"mmforge/runstore"
)

// job wraps work on one picture. Work that a service's faults cut short is left open, and ends no other.
func (l *Loop) job(id string, average *engine.Average, do func(context.Context, *work) error) engine.Job {
	return engine.Job{ID: id, Estimate: average.Estimate, Do: func(ctx context.Context, session *engine.Session) error {
		w := &work{Loop: l, session: session, id: id}
		if latest := l.ledger.Of(id).Latest(runstore.Evolve); latest != nil {
			w.revision, w.teacher = latest.Revision, latest.Model
		}
		err := do(ctx, w)
		_, unreadable := errors.AsType[engine.Unreadable](err)
		if _, gaveUp := errors.AsType[*engine.GaveUp](err); gaveUp || unreadable {
			l.Publish(engine.Event{Kind: engine.LeftOpen, Job: id, Text: err.Error()})
			l.mu.Lock()
			defer l.mu.Unlock()
			l.open[id] = err.Error()
			return nil
		}
		if err == nil {
			average.Add(session.Cost())
		}
		return err
	}}
}

// leftOpen words the jobs that could not be finished, among the given ones if there are any.
func (l *Loop) leftOpen(among ...string) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	var ids []string
	for id := range l.open {
		if among == nil || slices.Contains(among, id) {
			ids = append(ids, id)
		}
	}
	if ids == nil {
		return nil
	}
	first := slices.Min(ids)
	return fmt.Errorf("%s left open (%s: %s); %w", pipeline.Count(len(ids), "problem"), first, l.open[first], engine.ErrWorkLeft)
}

func (l *Loop) forgetOpen(among ...string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for id := range l.open {
		if among == nil || slices.Contains(among, id) {
			delete(l.open, id)
		}
	}
}
