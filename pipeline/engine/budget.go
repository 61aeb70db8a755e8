package engine

import (
	"context"

	"mmforge/internal/config"
	"mmforge/internal/llm"
	"mmforge/runstore"
)

// A purse holds the budget twice over. Jobs promise their projected cost, so that money goes to finishing them;
// calls hold what they might cost at worst, so that the limit stands even where the projections were wrong.
type purse struct {
	limit, spent float64
	promised     float64 // to jobs in progress, less what they have spent
	held         float64 // for calls in flight
	calls        int
	revoked      bool
}

// A Grant is a slice of a budget that is held elsewhere. Jobs that have one spend from it, and not from the engine's.
type Grant struct{ purse purse }

// NewGrant allows its jobs, which have spent so much before, to go on to the limit. A limit of 0 is none.
func NewGrant(limit, spent float64) *Grant {
	return &Grant{purse{limit: limit, spent: spent}}
}

// Revoke lets the grant's jobs start no new call. Those in flight land.
func (e *Engine) Revoke(grant *Grant) {
	e.update(func() { grant.purse.revoked = true })
}

func (p *purse) fits(usd float64) bool {
	return p.limit == 0 || p.spent+usd <= p.limit
}

// WithMargin raises a mean by what its few samples may hide: twice over after one, a tenth after twenty.
// A guess may be off by as much as the token cap exceeds a usual reply.
func WithMargin(usd float64, samples int) float64 {
	if samples == 0 {
		return 12 * usd
	}
	return usd * (1 + 2/float64(1+samples))
}

// Spent is the journal's cost, with today's price for the calls that were made before their model had one.
func Spent(spend runstore.Spend, settings *config.Settings) float64 {
	usd := spend.Total.KnownUSD
	for name, tally := range spend.Unpriced {
		for _, role := range config.Roles {
			if price := settings.PriceOf(role); price != nil && settings.Of(role).Model == name {
				usd += price.Cost(llm.Usage{Prompt: tally.PromptTokens, Cached: tally.CachedTokens, Completion: tally.CompletionTokens})
				break
			}
		}
	}
	return usd
}

// callCosts is what a model's calls have cost for each problem in them.
type callCosts struct {
	sum, highest float64
	samples      int
}

func (c *callCosts) add(usd float64, problems int) {
	each := usd / float64(max(problems, 1))
	c.sum, c.highest, c.samples = c.sum+each, max(c.highest, each), c.samples+1
}

// guessedTokens is a reasoning model's reply to one problem, until real replies say otherwise.
const guessedTokens = 2500

// project returns what a call will likely cost, and what to hold for it.
func (m *model) project(request *llm.Request, problems int) (likely, hold float64) {
	if m.Price == nil {
		return 0, 0
	}
	problems = max(problems, 1)
	costAt := func(tokens int) float64 {
		return m.Price.Cost(llm.Usage{Prompt: request.PromptTokens(), Completion: min(tokens, request.MaxTokens)})
	}
	worst := costAt(request.MaxTokens)
	if m.costs.samples == 0 {
		return costAt(guessedTokens * problems), worst
	}
	likely = m.costs.sum / float64(m.costs.samples) * float64(problems)
	return likely, max(likely, min(worst, WithMargin(m.costs.highest*float64(problems), m.costs.samples)))
}

// A ticket is one call's passage through pause and budget.
type ticket struct {
	session  *Session
	model    *model
	question *Question
	request  *llm.Request
	hold     float64
	admitted bool
}

// admit waits until the call may be sent.
func (t *ticket) admit(ctx context.Context) error {
	for {
		if err := t.enter(ctx); err != nil {
			return err
		}
		if t.session.engine.hasRoom() {
			return nil
		}
		t.session.engine.update(t.release)
	}
}

func (t *ticket) enter(ctx context.Context) error {
	e, purse := t.session.engine, t.session.purse
	e.mu.Lock()
	defer e.mu.Unlock()
	var likely float64
	err := e.await(ctx, func() bool {
		if purse.limit > 0 {
			likely, t.hold = t.model.project(t.request, len(t.question.Problems))
		}
		return purse.revoked || purse.calls == 0 || purse.fits(purse.held+t.hold)
	})
	if err != nil {
		return err
	}
	if purse.revoked {
		return errStopped
	}
	if !purse.fits(likely) {
		return errOverBudget
	}
	t.admitted = true
	t.count(1)
	return nil
}

// release gives back what admit took. The caller holds the lock.
func (t *ticket) release() {
	if t.admitted {
		t.admitted = false
		t.count(-1)
	}
}

func (t *ticket) count(calls int) {
	e, purse := t.session.engine, t.session.purse
	purse.held += float64(calls) * t.hold
	purse.calls += calls
	e.inFlight[t.question.Stage] += calls
	t.model.health.inFlight += calls
}

// pay books a journalled call. The caller holds the lock.
func (s *Session) pay(m *model, call *runstore.Call) {
	e, usd := s.engine, call.Cost()
	e.spend.Add(call)
	s.purse.spent += usd
	kept := min(usd, s.promised)
	s.promised -= kept
	s.purse.promised -= kept
	s.liveCalls++
	if call.Fault == "" || call.Fault == llm.Length {
		m.costs.add(usd, len(call.Problems))
	}
}
