package engine

import (
	"maps"
	"time"

	"mmforge/internal/llm"
	"mmforge/runstore"
)

// A State is what an engine is doing.
type State string

// The states.
const (
	Idle     State = "idle"
	Running  State = "running"
	Paused   State = "paused"
	Stopping State = "stopping" // calls in flight are landing
	Stopped  State = "stopped"
)

// Progress is a snapshot, which shares nothing with the engine.
type Progress struct {
	State State
	Cause string // of a pause or a stop that the user did not ask for
	// Elapsed leaves out pauses. ETA is zero until a job has finished.
	Elapsed, ETA time.Duration
	Done, Total  int               // jobs, in this sitting
	Jobs         map[string]string // the stage of each job in progress
	InFlight     map[string]int    // calls, by stage
	Lanes        []llm.Lane
	Spend        runstore.Spend // over all sittings
	Budget       float64
	Errors       []Event
}

// A Control is work that an operator can watch and steer, on this machine or on others.
type Control interface {
	Progress() Progress
	Subscribe() <-chan Event
	Pause()
	Resume()
	Stop()
}

type meter struct {
	total, begun, done int
	doneCalls          int
	elapsed            time.Duration
	since              time.Time // zero while the clock stands
}

func (m *meter) setRunning(running bool) {
	switch {
	case running && m.since.IsZero():
		m.since = time.Now()
	case !running && !m.since.IsZero():
		m.elapsed, m.since = m.elapsed+time.Since(m.since), time.Time{}
	}
}

// Expect announces jobs, for the ETA. The returned function withdraws those that never ran.
func (e *Engine) Expect(jobs int) (settle func()) {
	e.update(func() { e.meter.total += jobs })
	return func() {
		e.update(func() {
			if len(e.sessions) == 0 {
				e.meter.total = e.meter.done
			}
		})
	}
}

// Progress returns the state of the work. It does no I/O.
func (e *Engine) Progress() Progress {
	lanes, errors := e.client.Lanes(), e.RecentErrors()
	e.mu.Lock()
	defer e.mu.Unlock()
	m := &e.meter
	p := Progress{
		State: e.state(), Elapsed: m.elapsed, Done: m.done, Total: m.total, Jobs: make(map[string]string, len(e.sessions)),
		InFlight: maps.Clone(e.inFlight), Lanes: lanes, Spend: e.spend.Clone(), Budget: e.purse.limit, Errors: errors,
	}
	if e.cause != nil {
		p.Cause = e.cause.Error()
	}
	if !m.since.IsZero() {
		p.Elapsed += time.Since(m.since)
	}
	// A job in progress counts by the share of a usual job's calls that it has made.
	done, usual := float64(m.done), float64(m.doneCalls)/float64(max(m.done, 1))
	for id, session := range e.sessions {
		p.Jobs[id] = session.stage
		done += min(float64(session.liveCalls)/max(usual, 1), 0.9)
	}
	if m.doneCalls > 0 && len(e.sessions) > 0 {
		p.ETA = time.Duration(float64(p.Elapsed) * max(float64(m.total)-done, 0) / done)
	}
	return p
}

func (e *Engine) state() State {
	switch busy := len(e.sessions) > 0; {
	case e.stopped && busy:
		return Stopping
	case e.stopped:
		return Stopped
	case e.paused:
		return Paused
	case busy:
		return Running
	}
	return Idle
}
