package socratic

import (
	"mmforge/internal/config"
	"mmforge/internal/llm"
	"mmforge/pipeline"
	"mmforge/pipeline/engine"
	"mmforge/runstore"
)

// costs are those of trying one problem and of one invention.
type costs struct {
	study, invent engine.Average
	unpriced      string
}

// guess assumes that the solver fails half of the problems, and that every other invention needs a repair.
func guess(settings *config.Settings) *costs {
	c := &costs{}
	cost := func(role config.Role, calls float64, prompt, reply int) float64 {
		price := settings.PriceOf(role)
		if price == nil {
			c.unpriced = settings.Of(role).Model
			return 0
		}
		return calls * price.Cost(llm.Usage{Prompt: prompt, Completion: reply})
	}
	attempts := float64(settings.Evolve.Attempts+2) / 2
	c.study.Guess = cost(config.Solver, attempts, 1000, 800) + cost(config.Judge, attempts/10, 600, 500) + cost(config.Teacher, 0.5, 4000, 800)
	c.invent.Guess = cost(config.Teacher, 2.5, 5000, 1500) + cost(config.Verify, 0.8, 2500, 2500)
	return c
}

func (c *costs) estimate(studies, inventions float64) pipeline.Estimate {
	likely := studies*c.study.Guess + inventions*c.invent.Guess
	return pipeline.Estimate{Low: likely / 3, Likely: likely, High: likely * 3, Guessed: true, Unpriced: c.unpriced}
}

// estimate costs the rounds that are left, given their sizes.
func (p *Proposal) estimate(sizes []int) pipeline.Estimate {
	const (
		enoughToLearn  = 10  // kept inventions, whose cost is then a better guide than a guess
		writtenPerKept = 1.5 // one invention in three is refused
	)
	l := p.loop
	if kept := p.start - l.state.Seeds; l.state.Seeds > 0 && kept >= enoughToLearn && l.costs.unpriced == "" {
		each := l.ledger.Funnel().CostUSD[runstore.Evolve.Index()] / float64(kept)
		return pipeline.Forecast{USD: [3]float64{each}, Measured: [3]bool{true}}.Cost([3]int{p.Inventions})
	}
	tried := p.start
	if len(sizes) > 1 { // nobody tries the last round's inventions
		tried = max(tried, sizes[len(sizes)-2])
	}
	return l.costs.estimate(float64(tried), writtenPerKept*float64(p.Inventions))
}

// RerunCost guesses what rerunning so many pictures costs.
func RerunCost(settings *config.Settings, pictures int) pipeline.Estimate {
	return guess(settings).estimate(0, float64(pictures))
}
