package socratic

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"mmforge/corpus/overlap"
	"mmforge/internal/config"
	"mmforge/pipeline"
	"mmforge/pipeline/engine"
	"mmforge/runstore"
)

// Roles are those that the loop calls.
var Roles = []config.Role{config.Solver, config.Teacher, config.Verify, config.Judge}

// A Proposal is a launch that has been checked and costed, and has changed nothing yet.
type Proposal struct {
	// Rounds counts those that are left, and Inventions the problems that they should add.
	Rounds, Inventions int
	Estimate           pipeline.Estimate

	launch pipeline.Launch
	loop   *Loop
	start  int // the curriculum's size
	lost   int
}

// Propose reads the seeds, the prompts and the run. Of the launch it uses no Span, Force or Reselect. The caller closes the proposal last.
func Propose(ctx context.Context, launch pipeline.Launch) (_ *Proposal, err error) {
	settings, run := *launch.Settings, launch.Run
	if run == nil {
		if err := runstore.Vacant(launch.Dir); err != nil {
			return nil, err
		}
	}
	if launch.Simulator != "" { // whose address is never saved
		settings.ServeLocally(launch.Simulator, config.Roles...)
	}
	l := &Loop{run: run, settings: &settings, costs: guess(&settings), open: map[string]string{}}
	l.solver.Store(&Solver{})
	p := &Proposal{launch: launch, loop: l}
	if l.matcher, err = overlap.Load(ctx, settings.Exclude...); err != nil {
		return nil, fmt.Errorf("--exclude: %w", err)
	}
	defer func() {
		if err != nil {
			p.Close()
		}
	}()
	needsSeeds := run == nil
	if run != nil {
		if needsSeeds, err = p.readRun(); err != nil {
			return nil, err
		}
	}
	if l.prompts, err = pipeline.PromptsFor(run, launch.Prompts); err != nil {
		return nil, err
	}
	if needsSeeds && !launch.Once {
		if l.seeds, err = readSeeds(ctx, &settings, launch.Simulator != ""); err != nil {
			return nil, err
		}
		p.start = max(p.start, len(l.seeds))
	}
	goals := settings.Evolve.Goals()
	if last := goals[len(goals)-1]; run == nil && p.start >= last {
		return nil, fmt.Errorf("the curriculum starts with %s, and should end with %d; raise --sizes, which count the seeds too, or take fewer with --num-images", pipeline.Count(p.start, "seed"), last)
	}
	left := goals[roundsDone(l.state, goals):]
	if p.Rounds = len(left); p.Rounds > 0 {
		p.Inventions = max(left[len(left)-1]-p.start, 0)
		p.Estimate = p.estimate(left)
	}
	return p, nil
}

func (p *Proposal) readRun() (needsSeeds bool, err error) {
	l := p.loop
	if l.state, err = l.run.Evolution(); err != nil {
		return false, err
	}
	if l.ledger, err = l.run.Ledger(); err != nil {
		return false, err
	}
	if _, err := l.ledger.Audit(); err != nil {
		return false, err
	}
	gone := lost(l.ledger)
	for _, ids := range gone {
		p.lost += len(ids)
	}
	p.start = int(l.ledger.Funnel().Counts.Qualified)
	return l.state.Seeds == 0 || gone[0] != nil, nil
}

// Close releases the benchmarks.
func (p *Proposal) Close() { p.loop.matcher.Close() }

// Empty reports whether the run has nothing left to do.
func (p *Proposal) Empty() bool { return p.Rounds == 0 && p.lost == 0 && p.loop.state.Finished }

// Ready reports why the work can't start, such as a missing key.
func (p *Proposal) Ready() error {
	if p.Rounds == 0 && !p.launch.Once {
		return nil
	}
	return engine.Ready(p.loop.settings, Roles...)
}

// Describe says what the launch will do, a line for each fact.
func (p *Proposal) Describe() (lines []string) {
	settings := p.loop.settings
	if p.lost > 0 {
		lines = append(lines, fmt.Sprintf("%s will be rebuilt from the journal", pipeline.Count(p.lost, "missing folder")))
	}
	if p.Rounds == 0 {
		return append(lines, p.launch.Dir+": every round is done; for another, add to --sizes")
	}
	goals := settings.Evolve.Goals()
	var sizes []string
	for _, size := range goals[len(goals)-p.Rounds:] {
		sizes = append(sizes, strconv.Itoa(size))
	}
	cost := "estimated cost " + p.Estimate.String()
	if settings.Budget > 0 {
		cost += "; the budget is " + runstore.Dollars(settings.Budget)
	}
	return append(lines, fmt.Sprintf("%s: %s to do, from %s to %s", p.launch.Dir, pipeline.Count(p.Rounds, "round"), pipeline.Count(p.start, "problem"), strings.Join(sizes, " → ")),
		fmt.Sprintf("%s solves, %s teaches, and %s solves blind", settings.Solver.Model, settings.Teacher.Model, settings.Verify.Model), cost)
}

// Start writes the run's settings and prompts, and returns its loop. The caller closes the loop, then its Store.
func (p *Proposal) Start(options engine.Options) (_ *Loop, err error) {
	l := p.loop
	if l.run == nil {
		if l.run, err = runstore.Create(p.launch.Dir, runstore.Manifest{Command: runstore.EvolveCommand, Simulated: p.launch.Simulator != ""}); err != nil {
			return nil, err
		}
		defer func() {
			if err != nil {
				err = errors.Join(err, l.run.Close())
			}
		}()
		if l.ledger, err = l.run.Ledger(); err != nil {
			return nil, err
		}
	}
	if !p.launch.Once {
		if err := pipeline.SaveSetup(l.run, pipeline.Portable(*p.launch.Settings), l.prompts); err != nil {
			return nil, err
		}
	}
	l.family = NewFamily(l.run)
	l.Engine, err = engine.New(l.run, l.settings, options)
	return l, err
}

// Seeded reports whether the run has all its seeds, and so reads their source no more.
func (p *Proposal) Seeded() bool { return p.loop.seeds == nil }
