package socratic

import (
	"context"
	"maps"
	"slices"

	"mmforge/pipeline/engine"
	"mmforge/runstore"
)

// lost returns the pictures that have had a result and now lack it, by round.
func lost(ledger *runstore.Ledger) map[int][]string {
	byRound := map[int][]string{}
	for _, id := range ledger.ImageIDs() {
		if standing := ledger.Of(id); standing.Lost(runstore.Evolve) {
			round := standing.Latest(runstore.Evolve).Round
			byRound[round] = append(byRound[round], id)
		}
	}
	return byRound
}

// rebuild makes the inventions whose folders are gone again, from the journal, parents first.
func (l *Loop) rebuild(ctx context.Context) error {
	byRound := lost(l.ledger)
	delete(byRound, 0)
	for _, round := range slices.Sorted(maps.Keys(byRound)) {
		var jobs []engine.Job
		for _, id := range byRound[round] {
			parentID := l.ledger.Of(id).Latest(runstore.Evolve).Input
			jobs = append(jobs, l.job(id, new(engine.Average), func(ctx context.Context, w *work) error { return w.invent(ctx, parentID, round) }))
		}
		if err := l.Each(ctx, slices.Values(jobs)); err != nil {
			return err
		}
	}
	l.forgetOpen() // one that can't be rebuilt has been reported, and holds up no round
	return nil
}
