package pipeline

import (
	"cmp"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"

	"mmforge/internal/config"
	"mmforge/internal/llm"
	"mmforge/runstore"
)

// A Forecast is what one picture is expected to cost, by stage.
type Forecast struct {
	USD [3]float64
	// Measured says which stages' figures come from runs with the same models; the others are guesses.
	Measured [3]bool
	// Unpriced names a model whose price is unknown, and then there are no figures.
	Unpriced string
}

// earlierRuns bounds how many of a folder's latest runs a forecast reads.
const earlierRuns = 20

// NewForecast looks for runs with the same models in the folder runs, and guesses where there are none.
func NewForecast(settings *config.Settings, runs string, simulated bool) Forecast {
	forecast := guess(settings)
	var usd, problems [3]float64
	entries, _ := os.ReadDir(runs) // no folder, no history
	for _, entry := range entries[max(len(entries)-earlierRuns, 0):] {
		run, err := runstore.Open(filepath.Join(runs, entry.Name()))
		if err != nil {
			continue
		}
		status, err := ReadStatus(run)
		_ = run.Close()
		if err != nil || status.Simulated != simulated || status.Spend.Total.Unpriced > 0 {
			continue
		}
		theirs := &run.Manifest.Settings
		for at, stage := range runstore.Chain {
			if sameWork(stage, settings, theirs) {
				usd[at] += status.Funnel.CostUSD[at]
				problems[at] += float64(status.Funnel.Pictures[at]) * float64(status.Funnel.Counts.Generated) / float64(max(status.Funnel.Pictures[0], 1))
			}
		}
	}
	for at := range problems {
		if problems[at] > 0 {
			forecast.USD[at], forecast.Measured[at] = usd[at]/problems[at]*float64(settings.PerImage*settings.Passes), true
		}
	}
	return forecast
}

func sameWork(stage runstore.Stage, a, b *config.Settings) bool {
	span := Span{stage, stage}
	return (stage != runstore.Difficulty || a.Attempts == b.Attempts && a.MaxCorrect == b.MaxCorrect && a.AllAttempts == b.AllAttempts) &&
		slices.EqualFunc(span.Roles(a), span.Roles(b), func(ours, theirs config.Role) bool {
			x, y := a.Of(ours), b.Of(theirs)
			return ours == theirs && x.Model == y.Model && x.BaseURL == y.BaseURL && x.Manner() == y.Manner()
		})
}

// guess assumes a reasoning model's usual reply, that verify keeps three problems in four, and that one in four survives the target.
func guess(s *config.Settings) (forecast Forecast) {
	const promptTokens, replyTokens, kept, survives = 3000, 2500, 0.75, 0.25
	problems := float64(s.PerImage * s.Passes)
	roles := Whole.Roles(s)
	cost := func(role config.Role, calls, problemsInCall float64) float64 {
		price := s.PriceOf(role)
		if price == nil && slices.Contains(roles, role) {
			forecast.Unpriced = s.Of(role).Model
		}
		if price == nil || !slices.Contains(roles, role) {
			return 0
		}
		return calls * price.Cost(llm.Usage{Prompt: promptTokens, Completion: int(problemsInCall * replyTokens)})
	}
	attempts := float64(s.Attempts+s.MaxCorrect+1) / 2
	if s.AllAttempts {
		attempts = float64(s.Attempts)
	}
	forecast.USD = [3]float64{
		cost(config.Generate, float64(s.Passes), float64(s.PerImage)),
		cost(config.Verify, math.Ceil(problems/maxBatch), problems/math.Ceil(problems/maxBatch)),
		cost(config.Target, problems*kept*attempts, 1) + cost(config.Confirm, problems*kept*survives, 1) + cost(config.Judge, problems*kept*attempts/10, 0.2),
	}
	return forecast
}

// Learn prefers what a run's own results have cost.
func (f Forecast) Learn(funnel runstore.Funnel) Forecast {
	for at := range f.USD {
		if n := funnel.Pictures[at]; n > 0 {
			f.USD[at], f.Measured[at] = funnel.CostUSD[at]/float64(n), true
		}
	}
	return f
}

// An Estimate is a range of cost.
type Estimate struct {
	Low, Likely, High float64
	Guessed           bool
	Unpriced          string
}

// Cost estimates so many pictures through each stage.
func (f Forecast) Cost(pictures [3]int) Estimate {
	estimate := Estimate{Unpriced: f.Unpriced}
	for at, n := range pictures {
		usd, spread := float64(n)*f.USD[at], 1.4
		if !f.Measured[at] && usd > 0 {
			spread, estimate.Guessed = 2.5, true
		}
		estimate.Low, estimate.Likely, estimate.High = estimate.Low+usd/spread, estimate.Likely+usd, estimate.High+usd*spread
	}
	return estimate
}

// RerunCost estimates a rerun. With another model it is only as good as that model is like the run's.
func (f Forecast) RerunCost(request Rerun) Estimate {
	var pictures [3]int
	for _, stage := range request.span().Stages() {
		pictures[stage.Index()] = len(request.Images)
	}
	return f.Cost(pictures)
}

func (e Estimate) String() string {
	if e.Unpriced != "" {
		return fmt.Sprintf("unknown, as %s has no known price", e.Unpriced)
	}
	basis := "from earlier results"
	if e.Guessed {
		basis = "a guess, with no earlier run of these models"
	}
	return fmt.Sprintf("%s to %s (%s)", runstore.Dollars(e.Low), runstore.Dollars(e.High), basis)
}

// firstNeed returns the first stage of the span that a picture needs, or "".
func (f *Forge) firstNeed(standing runstore.Standing, span Span, passes int) runstore.Stage {
	var before *runstore.Stamp
	for _, stage := range span.Stages() {
		stamp := standing.Stamp(stage)
		if f.recipes.need(stage, stamp, before, passes) != "" {
			return stage
		}
		before = stamp
	}
	return ""
}

// project is what a task will cost, and how many pictures that rests on.
func (f *Forge) project(t task, standing runstore.Standing) (usd float64, samples int) {
	span := t.span
	if !t.afresh {
		span.From = cmp.Or(f.firstNeed(standing, span, t.passes), span.Through)
	}
	return f.Project(span)
}

// Project is what one picture will cost through the span, and how many pictures that rests on.
func (f *Forge) Project(span Span) (usd float64, samples int) {
	funnel := f.ledger.Funnel()
	forecast := f.forecast.Learn(funnel)
	samples = math.MaxInt32
	for _, stage := range span.Stages() {
		at := stage.Index()
		seen := funnel.Pictures[at]
		if forecast.Measured[at] {
			seen = max(seen, 1)
		}
		usd, samples = usd+forecast.USD[at], min(samples, seen)
	}
	return usd, samples
}
