package pipeline

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"mmforge/corpus"
	"mmforge/corpus/overlap"
	"mmforge/internal/config"
	"mmforge/pipeline/engine"
	"mmforge/prompts"
	"mmforge/runstore"
)

// A Launch describes a run to start or to resume.
type Launch struct {
	Dir string
	// Run is the run in Dir, or nil for a new one. To be started, it must be claimed.
	Run      *runstore.Run
	Settings *config.Settings
	Span     Span
	// Prompts is a folder whose files replace the run's prompts.
	Prompts string
	// Force makes every result of the span's first stage stale.
	Force bool
	// Once means that the settings and prompts are for reruns only. The run keeps its own, and resumes leave the results alone.
	Once bool
	// Reselect means that the user has asked for pictures again, so a corpus that has grown is looked at.
	Reselect bool
	// Simulator is the base URL of a simulated provider, which then serves every role.
	Simulator string
}

// A Proposal is a launch that has been checked and costed, and has changed nothing yet.
type Proposal struct {
	Plan     *Plan
	Estimate Estimate
	Forecast Forecast
	// Repaired lists the pictures whose folders were not as the commit log had them.
	Repaired []string
	// Excluded says of each picture that --exclude kept from being chosen what it matches.
	Excluded []string

	launch  Launch
	added   []corpus.Entry
	matcher *overlap.Index
	recipes *recipes
	saved   *recipes // by the run's own settings and prompts, under Once
	ledger  *runstore.Ledger
}

// Propose reads the corpus, the prompts and the run, and works out what there is to do. The caller closes the proposal last.
func Propose(ctx context.Context, launch Launch) (_ *Proposal, err error) {
	run, settings := launch.Run, launch.Settings
	p := &Proposal{launch: launch, Plan: &Plan{Passes: settings.Passes, turns: map[string]turn{}}}
	p.recipes = &recipes{settings: settings, epochs: map[runstore.Stage]int{}}
	if run == nil {
		if err := runstore.Vacant(launch.Dir); err != nil {
			return nil, err
		}
	}
	if p.matcher, err = overlap.Load(ctx, settings.Exclude...); err != nil {
		return nil, fmt.Errorf("--exclude: %w", err)
	}
	defer func() {
		if err != nil {
			p.Close()
		}
	}()
	if run != nil {
		maps.Copy(p.recipes.epochs, run.Manifest.Epochs)
	}
	if p.recipes.prompts, err = PromptsFor(run, launch.Prompts); err != nil {
		return nil, err
	}
	if launch.Once {
		own, _ := PromptsOf(run) // nil if they are lost
		p.saved = &recipes{settings: &run.Manifest.Settings, prompts: cmp.Or(own, prompts.Default())}
	}
	if !launch.Once && p.choosing() {
		if p.added, err = choose(ctx, settings, run, p.excludes); err != nil {
			return nil, err
		}
	}
	if run == nil && len(p.added) == 0 {
		return nil, fmt.Errorf("no picture of %s is left to choose; loosen --exclude, or add seeds with `mmforge ingest`", settings.SeedDir)
	}
	var own runstore.Funnel
	if run != nil {
		if err := p.planResume(); err != nil {
			return nil, err
		}
		own = p.ledger.Funnel()
	}
	if p.Forecast = guess(settings).Learn(own); slices.Contains(p.Forecast.Measured[:], false) { // only then are other runs read
		p.Forecast = NewForecast(settings, filepath.Dir(launch.Dir), launch.Simulator != "").Learn(own)
	}
	for _, entry := range p.added {
		p.Plan.add(entry.ImageID, p.recipes, runstore.Standing{}, launch.Span)
	}
	p.Estimate = p.Forecast.Cost(p.Plan.Stages)
	return p, nil
}

// Close releases the benchmarks.
func (p *Proposal) Close() { p.matcher.Close() }

// choosing reports whether the corpus has to be read: for a new run, a new selection, or one asked for again.
func (p *Proposal) choosing() bool {
	run, settings := p.launch.Run, p.launch.Settings
	if run == nil || !sameSelection(settings, &run.Manifest.Settings) {
		return true
	}
	_, err := os.Stat(filepath.Join(settings.SeedDir, corpus.SeedFile))
	return p.launch.Reselect && err == nil
}

func (p *Proposal) planResume() (err error) {
	run, span := p.launch.Run, p.launch.Span
	if p.ledger, err = run.Ledger(); err != nil {
		return err
	}
	if p.Repaired, err = p.ledger.Audit(); err != nil {
		return err
	}
	// A --force that was interrupted goes on, and does not pay again for what it has redone.
	if p.launch.Force && !slices.ContainsFunc(p.ledger.ImageIDs(), func(id string) bool {
		stamp := p.ledger.Of(id).Stamp(span.From)
		return stamp != nil && stamp.Epoch < p.recipes.epochs[span.From]
	}) {
		p.recipes.epochs[span.From]++
	}
	if len(p.added) > 0 { // new pictures come before any further pass
		p.Plan, err = p.recipes.plan(run, p.ledger, span, p.launch.Settings.Passes)
	} else {
		p.Plan, err = p.recipes.next(run, p.ledger, span)
	}
	return err
}

// Check reports why a rerun can't be done.
func (p *Proposal) Check(request Rerun) error {
	if _, err := request.tasks(p.launch.Run, p.ledger); err != nil {
		return err
	}
	return request.ready(p.live())
}

// Ready reports why the work can't start, such as a missing key.
func (p *Proposal) Ready() error {
	if p.Plan.Pictures == 0 {
		return nil
	}
	return engine.Ready(p.live(), p.launch.Span.Roles(p.launch.Settings)...)
}

// live returns the settings to call by. A simulator's address is never saved.
func (p *Proposal) live() *config.Settings {
	settings := *p.launch.Settings
	if p.launch.Simulator != "" {
		settings.ServeLocally(p.launch.Simulator, config.Roles...)
	}
	return &settings
}

// Start writes the run's settings, seeds and prompts, and returns its forge. The caller closes the forge, then its Store.
func (p *Proposal) Start(options engine.Options) (forge *Forge, err error) {
	run := p.launch.Run
	if run == nil {
		if run, err = runstore.Create(p.launch.Dir, runstore.Manifest{Command: "run", Simulated: p.launch.Simulator != ""}); err != nil {
			return nil, err
		}
		defer func() {
			if err != nil {
				err = errors.Join(err, run.Close())
			}
		}()
	}
	if err := p.save(run); err != nil {
		return nil, err
	}
	forge = &Forge{run: run, ledger: p.ledger, settings: p.live(), prompts: p.recipes.prompts, recipes: p.recipes, saved: p.saved, matcher: p.matcher, forecast: p.Forecast}
	if forge.ledger == nil {
		if forge.ledger, err = run.Ledger(); err != nil {
			return nil, err
		}
	}
	forge.Engine, err = engine.New(run, forge.settings, options)
	return forge, err
}

// Changes reports whether starting would alter the run's pictures, prompts or settings.
func (p *Proposal) Changes() bool {
	saved := &p.launch.Run.Manifest
	was, _ := json.Marshal(saved.Settings)
	is, _ := json.Marshal(p.toSave())
	return len(p.added) > 0 || !maps.Equal(saved.Prompts, p.recipes.prompts.Hashes()) || !bytes.Equal(was, is)
}

func (p *Proposal) toSave() config.Settings { return Portable(*p.launch.Settings) }

// Portable returns the settings with absolute paths, so that a resume works from any folder.
func Portable(settings config.Settings) config.Settings {
	paths := append([]string{settings.SeedDir, settings.Evolve.FromRun}, settings.Exclude...)
	for i, path := range paths {
		if absolute, err := filepath.Abs(path); err == nil && path != "" {
			paths[i] = absolute
		}
	}
	settings.SeedDir, settings.Evolve.FromRun, settings.Exclude = paths[0], paths[1], paths[2:]
	return settings
}

func (p *Proposal) save(run *runstore.Run) error {
	if p.launch.Once {
		return nil
	}
	if len(p.added) > 0 {
		if err := run.Choose(p.added); err != nil {
			return err
		}
		p.added, p.Plan.turns = nil, nil // they are as large as the corpus
	}
	run.Manifest.Epochs = p.recipes.epochs
	return SaveSetup(run, p.toSave(), p.recipes.prompts)
}

// SaveSetup writes a claimed run's copy of its prompts, and then its manifest.
func SaveSetup(run *runstore.Run, settings config.Settings, set *prompts.Set) error {
	hashes := set.Hashes()
	if _, gone := os.Stat(run.Path(runstore.PromptsDir)); gone != nil || !maps.Equal(run.Manifest.Prompts, hashes) {
		if err := set.Save(run.Path(runstore.PromptsDir)); err != nil {
			return err
		}
	}
	run.Manifest.Settings, run.Manifest.Prompts = settings, hashes
	return run.SaveManifest()
}
