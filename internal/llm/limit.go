package llm

import (
	"cmp"
	"net/http"
	"time"
)

const (
	openingLimit  = 64
	openingStep   = 250 * time.Millisecond // the limit doubles this often until the first refusal
	shortestGrace = 10 * time.Millisecond
	longestGrace  = 5 * time.Second
	longestHold   = 15 * time.Second
	longestRest   = 8 * time.Minute
	pacedRest     = 3 * time.Second
	probeEvery    = 24 // sends that pay for one more refusal
)

// A governor finds what a provider takes, from its refusals alone.
//
// A refusal sets the limit to the calls still in flight, which the provider evidently accepts.
// After a rest the limit climbs again in growing steps, each as soon as the last has outlived the
// time that a refusal takes, so a climb never waits for slow replies.
//
// A refusal with fewer calls in flight than were accepted before shows a provider that counts calls
// or tokens over time, and whose allowance is dry. Sends are then paced by a meter, and held
// for longer and longer while each one is refused.
type governor struct {
	limit, ceiling int

	step      int           // of the climb; 0 while resting
	climbAt   time.Time     // the earliest next step
	holdUntil time.Time     // zero unless sends are held
	rest      time.Duration // after the last refusal
	hold      time.Duration // the last hold of this row of refusals
	echo      time.Duration // how long a refusal takes to come back

	sends     int // so far; numbers each send
	refusedAt int // sends, when the last refusal came; 0 before the first
	found     int // the limit that it left
	meter     meter
}

// grace is the time after which a send that was not refused counts as accepted.
func (g *governor) grace() time.Duration { return min(max(2*g.echo, shortestGrace), longestGrace) }

// A departure is what was known when a send left.
type departure struct {
	at     time.Time
	number int
	beside int // other calls in flight
	found  int
}

func (g *governor) sent(now time.Time, inFlight int) departure {
	if g.sends++; g.sends == 1 {
		g.step, g.climbAt = 1, now.Add(openingStep)
	}
	g.meter.sent(now)
	return departure{now, g.sends, inFlight, g.found}
}

func (g *governor) refused(now time.Time, d departure, inFlight int, fault *Fault) {
	took := now.Sub(d.at)
	g.echo = max(took, (3*g.echo+took)/4)
	g.meter.refused()
	g.limit = max(min(g.limit-1, max(d.beside, inFlight)), 1)
	if d.number > g.refusedAt { // otherwise it left before the last refusal was known, and is no news
		g.learn(now, d, inFlight, fault)
		g.refusedAt = g.sends
	}
	g.step, g.climbAt, g.found = 0, now.Add(max(g.rest, g.grace())), g.limit
}

// learn sets the rest before the next climb, and holds and paces sends if the allowance is dry.
func (g *governor) learn(now time.Time, d departure, inFlight int, fault *Fault) {
	pause, paced := min(cmp.Or(fault.RetryAfter, time.Second), longestRest), g.meter.paces(now)
	switch {
	case paced:
		g.rest = max(pause, pacedRest)
	case g.limit > g.found:
		g.rest = pause
	default:
		g.rest = min(max(2*g.rest, pause), longestRest)
	}
	inARow := d.number == g.refusedAt+1
	if !inARow {
		g.hold = 0
	}
	// The count of calls in flight can be one off, as refusals and replies cross on the way.
	belowFound := d.beside < d.found-1 || d.beside < d.found && (inARow || paced)
	if alone := d.beside+inFlight == 0; !alone && !belowFound {
		return
	}
	if fault.Status == http.StatusTooManyRequests { // an overloaded server says nothing about our allowance
		g.meter.dry(now)
	}
	if inARow || inFlight == 0 {
		g.hold = min(max(2*g.hold, g.grace(), pause/4), cmp.Or(fault.RetryAfter, longestHold), longestHold)
		g.holdUntil = now.Add(g.hold)
	}
}

// allows reports whether one more call may start, or else when to ask again (zero: when a call ends).
// Of the slots that are held, inFlight have been sent.
func (g *governor) allows(now time.Time, held, inFlight int) (ok bool, again time.Time) {
	if !g.holdUntil.IsZero() {
		if now.Before(g.holdUntil) {
			return false, g.holdUntil
		}
		g.holdUntil = time.Time{}
		g.climb(now, held)
	}
	switch {
	case g.meter.paces(now) && held > inFlight:
		return false, time.Time{}
	case now.Before(g.meter.next):
		return false, g.meter.next
	case held < g.limit:
		return true, time.Time{}
	case held >= g.ceiling, held > inFlight: // a step proves nothing until its calls are sent
		return false, time.Time{}
	case now.Before(g.climbAt) && (g.step > 0 || g.sends-g.refusedAt < probeEvery):
		return false, g.climbAt
	}
	g.climb(now, held)
	return true, time.Time{}
}

func (g *governor) climb(now time.Time, from int) {
	if g.refusedAt == 0 {
		g.step, g.climbAt = from, now.Add(openingStep)
	} else {
		g.step, g.climbAt = min(g.step+1, 1+from/8), now.Add(g.grace())
	}
	g.limit = min(from+g.step, g.ceiling)
}

// A pacer spreads calls or tokens evenly over each minute, as providers also count over shorter spans.
type pacer struct {
	perMinute int       // 0: no limit
	freeAt    time.Time // when all that was spent is paid off
}

// spend books n units; a negative n gives some back.
func (p *pacer) spend(now time.Time, n int) {
	if p.perMinute == 0 {
		return
	}
	if p.freeAt.Before(now) {
		p.freeAt = now
	}
	p.freeAt = p.freeAt.Add(time.Duration(min(float64(n)/float64(p.perMinute), 60) * float64(time.Minute)))
}
