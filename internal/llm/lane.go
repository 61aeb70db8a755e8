package llm

import (
	"cmp"
	"container/heap"
	"context"
	"fmt"
	"slices"
	"sync"
	"time"
)

const (
	defaultConcurrency = 32
	usualCompletion    = 2000 // tokens expected of a reply until one has come
)

// A lane hands out the slots of one model at one endpoint. A call acquires a slot, then either
// gives it back or departs; one that departed lands or is refused.
type lane struct {
	model, host string
	patience    time.Duration

	mu               sync.Mutex
	governor         governor
	requests, tokens pacer
	completion       int // running mean of the replies' tokens

	queue          queue
	arrivals       int
	held, inFlight int // slots given out, and those of them that were sent
	sittingOut     int // refused calls that wait to queue again
	alarm          *time.Timer

	firstRefusal, lastRefusal time.Time // since the last reply
}

// A ticket is one call's place in its lane, over all its sends.
type ticket struct {
	priority int64
	arrival  int
	key      string
	prompt   int // estimated tokens

	index int         // in the queue
	turn  chan *Fault // nil is a slot

	departure departure // of the current send
	booked    int       // its tokens
}

func newLane(model, host string, patience time.Duration) *lane {
	return &lane{model: model, host: host, patience: patience, completion: usualCompletion}
}

func (l *lane) newTicket(m *Model, r *Request) *ticket {
	t := &ticket{priority: r.Priority, key: m.APIKey, turn: make(chan *Fault, 1)}
	if m.TPM > 0 {
		t.prompt = r.PromptTokens()
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	g := &l.governor
	g.ceiling = stricter(g.ceiling, cmp.Or(max(m.Concurrency, 0), defaultConcurrency))
	g.limit = min(cmp.Or(g.limit, openingLimit), g.ceiling)
	l.requests.perMinute = stricter(l.requests.perMinute, m.RPM)
	l.tokens.perMinute = stricter(l.tokens.perMinute, m.TPM)
	l.arrivals++
	t.arrival = l.arrivals
	return t
}

// stricter returns the lower of two limits, where 0 is none.
func stricter(old, next int) int {
	if next > 0 && (old == 0 || next < old) {
		return next
	}
	return old
}

// update makes a change under the lock, then gives slots to the calls that may now have one.
func (l *lane) update(change func(now time.Time)) {
	l.mu.Lock()
	defer l.mu.Unlock()
	now := time.Now()
	change(now)
	if l.alarm != nil {
		l.alarm.Stop()
	}
	for len(l.queue) > 0 {
		if ok, again := l.allows(now); !ok {
			if !again.IsZero() {
				l.alarm = time.AfterFunc(again.Sub(now), func() { l.update(func(time.Time) {}) })
			}
			return
		}
		l.held++
		heap.Pop(&l.queue).(*ticket).turn <- nil
	}
}

func (l *lane) allows(now time.Time) (ok bool, again time.Time) {
	for _, p := range []*pacer{&l.requests, &l.tokens} {
		// Paced calls get slots one at a time, or those that Admit holds would all leave at once.
		if p.perMinute > 0 && l.held > l.inFlight {
			return false, time.Time{}
		}
		if now.Before(p.freeAt) {
			return false, p.freeAt
		}
	}
	return l.governor.allows(now, l.held, l.inFlight)
}

func (l *lane) acquire(ctx context.Context, t *ticket, abandon <-chan struct{}) (err error) {
	l.update(func(time.Time) { heap.Push(&l.queue, t) })
	select {
	case fault := <-t.turn:
		if fault != nil {
			return fault
		}
		return nil
	case <-abandon:
		err = ErrAbandoned
	case <-ctx.Done():
		err = ctx.Err()
	}
	l.update(func(time.Time) {
		select {
		case fault := <-t.turn: // the turn came in the same moment
			if fault == nil {
				l.held--
			}
		default:
			heap.Remove(&l.queue, t.index)
		}
	})
	return err
}

func (l *lane) giveBack() { l.update(func(time.Time) { l.held-- }) }

func (l *lane) depart(t *ticket) {
	l.update(func(now time.Time) {
		t.departure, t.booked = l.governor.sent(now, l.inFlight), t.prompt+l.completion
		l.inFlight++
		l.requests.spend(now, 1)
		l.tokens.spend(now, t.booked)
	})
}

// release frees a sent call's slot and settles its tokens.
func (l *lane) release(now time.Time, t *ticket, used Usage) {
	l.held--
	l.inFlight--
	l.tokens.spend(now, used.Prompt+used.Completion-t.booked)
}

// land ends a send that was not refused for speed.
func (l *lane) land(t *ticket, used Usage, fault *Fault) {
	l.update(func(now time.Time) {
		l.release(now, t, used)
		if used.Completion > 0 {
			l.completion += (used.Completion - l.completion) / 4
			l.firstRefusal = time.Time{}
		}
		if fault != nil && fault.Kind.Fatal() {
			l.turnAway(t.key, fault)
		}
	})
}

// refuse ends a send that was refused for speed, and reports whether to try again.
func (l *lane) refuse(t *ticket, fault *Fault) (again bool) {
	l.update(func(now time.Time) {
		l.release(now, t, Usage{})
		l.governor.refused(now, t.departure, l.inFlight, fault)
		if l.firstRefusal.IsZero() || now.Sub(l.lastRefusal) > l.patience {
			l.firstRefusal = now
		}
		l.lastRefusal = now
		// While a call is in flight the model may only be slow.
		hopeless := l.inFlight == 0 && now.Add(fault.RetryAfter).Sub(l.firstRefusal) > l.patience
		if hopeless {
			l.turnAway(t.key, fault)
		}
		again = !hopeless && fault.RetryAfter <= l.patience
	})
	return again
}

// turnAway ends the queued calls that would meet the same fault.
func (l *lane) turnAway(key string, fault *Fault) {
	for _, t := range slices.Clone(l.queue) {
		if t.key == key {
			heap.Remove(&l.queue, t.index)
			t.turn <- new(*fault)
		}
	}
}

// sitOut waits with no slot.
func (l *lane) sitOut(ctx context.Context, wait time.Duration, abandon <-chan struct{}) error {
	l.update(func(time.Time) { l.sittingOut++ })
	defer l.update(func(time.Time) { l.sittingOut-- })
	select {
	case <-time.After(wait):
		return nil
	case <-abandon:
		return ErrAbandoned
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (l *lane) state() Lane {
	l.mu.Lock()
	defer l.mu.Unlock()
	g, now := &l.governor, time.Now()
	s := Lane{Model: l.model, Host: l.host, InFlight: l.inFlight, Limit: g.limit, Ceiling: g.ceiling,
		Waiting: len(l.queue) + l.sittingOut + l.held - l.inFlight}
	switch {
	case s.Waiting == 0:
	case l.held > l.inFlight:
		s.Why = "held before sending"
	case len(l.queue) == 0, now.Before(g.holdUntil):
		s.Why = "the provider asked to wait"
	case now.Before(l.tokens.freeAt):
		s.Why = fmt.Sprintf("tpm %d", l.tokens.perMinute)
	case now.Before(l.requests.freeAt):
		s.Why = fmt.Sprintf("rpm %d", l.requests.perMinute)
	case now.Before(g.meter.next):
		s.Why = fmt.Sprintf("the provider takes about %.0f a minute", 60*g.meter.rate)
	case g.limit < g.ceiling && g.refusedAt == 0:
		s.Why = "speeding up"
	case g.limit < g.ceiling:
		s.Why = fmt.Sprintf("the provider takes %d at a time", g.limit)
	default:
		s.Why = fmt.Sprintf("concurrency %d", g.ceiling)
	}
	return s
}

// A queue is a heap of tickets: lowest priority first, then first come.
type queue []*ticket

func (q queue) Len() int { return len(q) }

func (q queue) Less(i, j int) bool {
	return cmp.Or(cmp.Compare(q[i].priority, q[j].priority), cmp.Compare(q[i].arrival, q[j].arrival)) < 0
}

func (q queue) Swap(i, j int) {
	q[i], q[j] = q[j], q[i]
	q[i].index, q[j].index = i, j
}

func (q *queue) Push(x any) {
	t := x.(*ticket)
	t.index = len(*q)
	*q = append(*q, t)
}

func (q *queue) Pop() any {
	last := len(*q) - 1
	t := (*q)[last]
	*q = slices.Delete(*q, last, last+1)
	return t
}
