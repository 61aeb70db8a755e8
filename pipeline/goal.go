package pipeline

import (
	"context"
	"fmt"

	"mmforge/internal/config"
	"mmforge/pipeline/engine"
)

// dryProblems is how many new problems in a row may fail to qualify before the yield counts as dried up.
// At a yield of one in twenty, that happens by chance less than once in a hundred times.
const dryProblems = 100

// runToGoal takes pictures, then further passes over them, until enough problems qualify or the yield dries up.
func (f *Forge) runToGoal(ctx context.Context) error {
	goal := int32(f.settings.UntilQualified)
	last := f.ledger.Funnel().Counts // as of the latest problem to qualify
	for passes := f.settings.Passes; ; passes++ {
		before := f.ledger.Funnel()
		perPicture := func(now float64, finished int) float64 { return (now + 1) / float64(finished+1) }
		done := f.Progress().Done
		started := 0
		plan, err := f.sweep(ctx, Whole, passes, func() bool {
			f.Until(ctx, func(running int) bool {
				now := f.ledger.Funnel().Counts.Qualified
				yield := perPicture(float64(now-before.Counts.Qualified), max(started-running, 0))
				return float64(now)+float64(running)*yield < float64(goal)
			})
			started++
			return f.ledger.Funnel().Counts.Qualified < goal
		})
		if err != nil {
			return err
		}
		now := f.ledger.Funnel().Counts
		if now.Qualified >= goal {
			return nil
		}
		if err := f.leftOpen(plan); err != nil {
			return err
		}
		if now.Qualified > last.Qualified {
			last = now
		}
		barren := f.Progress().Done > done && now.Generated == before.Counts.Generated && passes > f.settings.Passes
		if barren || now.Generated-last.Generated >= dryProblems || passes >= config.MaxPasses {
			f.Publish(engine.Event{Kind: engine.Notice, Text: fmt.Sprintf(
				"the yield dried up in pass %d, at %d of %d qualified problems; add pictures to the corpus to go on", passes, now.Qualified, goal)})
			return nil
		}
	}
}
