package runstore

import (
	"errors"
	"fmt"
	"maps"
)

// A Tally sums calls.
type Tally struct {
	Calls            int     `json:"calls"`
	Spoiled          int     `json:"spoiled_calls"`
	Unpriced         int     `json:"unpriced_calls"`
	PromptTokens     int     `json:"prompt_tokens"`
	CachedTokens     int     `json:"cached_tokens"`
	CompletionTokens int     `json:"completion_tokens"`
	KnownUSD         float64 `json:"known_cost_usd"`
	EstimatedUSD     float64 `json:"estimated_cost_usd"` // the part of KnownUSD for which no server reported usage
}

func (t Tally) plus(call *Call) Tally {
	t.Calls++
	t.PromptTokens += call.PromptTokens
	t.CachedTokens += call.CachedTokens
	t.CompletionTokens += call.CompletionTokens
	t.KnownUSD += call.Cost()
	if call.Fault != "" {
		t.Spoiled++
	}
	if call.CostUSD == nil {
		t.Unpriced++
	}
	if call.Estimated {
		t.EstimatedUSD += call.Cost()
	}
	return t
}

// Cost writes the sum for a person: never $0 for an unknown price, and with ~ where a noticeable part is an estimate.
func (t Tally) Cost() string {
	switch {
	case t.Unpriced > 0 && t.Unpriced == t.Calls:
		return "unknown"
	case t.Unpriced > 0:
		return Dollars(t.KnownUSD) + " + unknown"
	case t.EstimatedUSD > 0.001*t.KnownUSD:
		return "~" + Dollars(t.KnownUSD)
	}
	return Dollars(t.KnownUSD)
}

// CostEach writes the cost shared among n things, or "–" if there are none.
func (t Tally) CostEach(n int) string {
	if n == 0 {
		return "–"
	}
	t.KnownUSD, t.EstimatedUSD = t.KnownUSD/float64(n), t.EstimatedUSD/float64(n)
	return t.Cost()
}

// CachedShare is the part of the input that providers served from their prefix caches.
func (t Tally) CachedShare() float64 {
	return float64(t.CachedTokens) / float64(max(t.PromptTokens, 1))
}

// Dollars writes an amount, with more digits where cents would show nothing.
func Dollars(usd float64) string {
	if usd > 0 && usd < 0.01 {
		return fmt.Sprintf("$%.4f", usd)
	}
	return fmt.Sprintf("$%.2f", usd)
}

// Spend is the journal's sums.
type Spend struct {
	Total  Tally            `json:"total"`
	Roles  map[string]Tally `json:"roles"`
	Stages map[string]Tally `json:"stages"`
	// Unpriced sums, by model, the calls whose price was unknown when they were made.
	Unpriced map[string]Tally `json:"unpriced"`
}

// Add counts one call.
func (s *Spend) Add(call *Call) {
	if s.Roles == nil {
		s.Roles, s.Stages, s.Unpriced = map[string]Tally{}, map[string]Tally{}, map[string]Tally{}
	}
	s.Total = s.Total.plus(call)
	s.Roles[call.Role] = s.Roles[call.Role].plus(call)
	s.Stages[call.Stage] = s.Stages[call.Stage].plus(call)
	if call.CostUSD == nil {
		s.Unpriced[call.Model] = s.Unpriced[call.Model].plus(call)
	}
}

// Clone returns a copy that shares nothing.
func (s *Spend) Clone() Spend {
	return Spend{s.Total, maps.Clone(s.Roles), maps.Clone(s.Stages), maps.Clone(s.Unpriced)}
}

type spendCache struct {
	Cursor Cursor
	Spend  Spend
}

// Spend sums every journal. It reads only what is new since it was last asked, by any process.
func (r *Run) Spend() (Spend, error) {
	const name = "spend.json"
	var cache spendCache
	if !r.ReadCache(name, &cache) || cache.Cursor == nil {
		cache = spendCache{Cursor: Cursor{}}
	}
	grew := false
	add := func(call *Call) error {
		cache.Spend.Add(call)
		grew = true
		return nil
	}
	err := r.Calls(cache.Cursor, add)
	if errors.Is(err, ErrLogShrank) {
		cache = spendCache{Cursor: Cursor{}}
		err = r.Calls(cache.Cursor, add)
	}
	if err == nil && grew {
		r.WriteCache(name, cache)
	}
	return cache.Spend, err
}
