package llm

import (
	"cmp"
	"time"
)

const (
	shortestGrace = 10 * time.Millisecond
	longestHold   = 30 * time.Second
	longestRest   = 2 * time.Minute
	probeEvery    = 24 // sends that pay for one more refusal
)

// A governor finds how many calls a provider takes at a time, from its refusals alone.
//
// A refusal sets the limit to the calls still in flight, which the provider evidently accepts.
// After a rest the limit climbs again in growing steps, each as soon as the last has outlived the
// time that a refusal takes, so a climb never waits for slow replies. When even the next send is
// refused, the provider is counting calls or tokens over time: sends are held, then start again from one.
type governor struct {
	limit, ceiling int

	step      int           // of the climb; 0 while resting
	climbAt   time.Time     // the earliest next step
	holdUntil time.Time     // zero unless sends are held
	rest      time.Duration // after the last refusal
	hold      time.Duration // the last hold of this row of refusals
	echo      time.Duration // how long a refusal takes to come back

	sends     int // so far; numbers each send
	refusedAt int // sends, when the last refusal came
	found     int // the limit that it left
}

// grace is the time after which a send that was not refused counts as accepted.
func (g *governor) grace() time.Duration { return max(2*g.echo, shortestGrace) }

// refused takes in the refusal of send number n, which came after took and asked for a wait of retryAfter.
func (g *governor) refused(now time.Time, n, inFlight int, took, retryAfter time.Duration) {
	g.echo = max(took, (3*g.echo+took)/4)
	if n > g.refusedAt { // otherwise it left before the last refusal was known, and is no news
		pause := min(cmp.Or(retryAfter, time.Second), longestRest)
		if inFlight > g.found || g.rest == 0 {
			g.rest = pause
		} else {
			g.rest = min(max(2*g.rest, pause), longestRest)
		}
		if n == g.refusedAt+1 && g.refusedAt > 0 || inFlight == 0 {
			g.hold = min(max(2*g.hold, g.grace(), pause/4), cmp.Or(retryAfter, longestHold), longestHold)
			g.holdUntil = now.Add(g.hold)
		} else {
			g.hold = 0
		}
		g.refusedAt = g.sends
	}
	g.limit = max(min(g.limit, inFlight), 1)
	g.step, g.climbAt, g.found = 0, now.Add(max(g.rest, g.grace())), g.limit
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
	g.step = min(g.step+1, 1+from/8)
	g.limit, g.climbAt = min(from+g.step, g.ceiling), now.Add(g.grace())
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
