package socratic

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"mmforge/internal/config"
	"mmforge/internal/figure"
	"mmforge/pipeline"
	"mmforge/pipeline/engine"
	"mmforge/prompts"
	"mmforge/runstore"
)

const maxPictureFile = 128 << 20

// A seed is a problem of round 0, with the paths of its files. program may be "".
type seed struct {
	runstore.Problem
	picture, program string
}

// addSeed gives each of a picture's problems a folder of its own.
func addSeed(seeds []seed, from runstore.Problem, first bool, picture, program string) []seed {
	p := runstore.Problem{
		ImageID: from.ImageID, RootID: cmp.Or(from.RootID, from.ImageID), Image: "picture" + strings.ToLower(filepath.Ext(picture)), SeedID: from.SeedID,
		Category: from.Category, Source: from.Source, Question: from.Question, Solution: from.Solution, GenerateModel: from.GenerateModel, Status: runstore.Qualified,
	}
	if !first {
		p.ImageID += "_" + runstore.Fingerprint(p.Question)[:6]
	}
	p.ID = runstore.ProblemID(p.ImageID, p.Question)
	p.SetAnswer(from.Answer)
	return append(seeds, seed{p, picture, program})
}

func readSeeds(ctx context.Context, settings *config.Settings, simulated bool) (seeds []seed, err error) {
	if settings.Evolve.FromRun != "" {
		seeds, err = seedsOfRun(settings, simulated)
	} else {
		seeds, err = seedsOfCorpus(ctx, settings)
	}
	seen := map[string]bool{}
	return slices.DeleteFunc(seeds, func(s seed) bool {
		twice := seen[s.ImageID]
		seen[s.ImageID] = true
		return twice
	}), err
}

func seedsOfCorpus(ctx context.Context, settings *config.Settings) (seeds []seed, err error) {
	entries, err := pipeline.Choose(ctx, settings)
	for _, entry := range entries {
		for i, s := range entry.Seeds {
			program := ""
			if path := filepath.FromSlash(s.Program); filepath.IsLocal(path) {
				program = filepath.Join(settings.SeedDir, path)
			}
			from := runstore.Problem{ImageID: entry.ImageID, SeedID: s.ID, Category: s.Category, Source: s.Source, Question: s.Question, Solution: s.Solution, Answer: s.Answer}
			seeds = addSeed(seeds, from, i == 0, entry.Path(settings.SeedDir), program)
		}
	}
	return seeds, err
}

// seedsOfRun takes the problems that qualify in another run, as its reviews have them.
func seedsOfRun(settings *config.Settings, simulated bool) (seeds []seed, err error) {
	run, err := runstore.Open(settings.Evolve.FromRun)
	if err != nil {
		return nil, fmt.Errorf("--from-run: %w", err)
	}
	defer run.Close()
	if run.Manifest.Simulated && !simulated {
		return nil, fmt.Errorf("%s is simulated, and its problems must not enter a real run; name a real run, or a corpus with --seed-dir", run.Dir)
	}
	ledger, err := run.Ledger()
	if err != nil {
		return nil, err
	}
	pictures := 0
	for _, id := range shuffled(ledger.ImageIDs(), settings.Seed) {
		own, err := seedsOfPicture(run, ledger.Of(id), id, settings)
		if err != nil {
			return nil, err
		}
		if seeds = append(seeds, own...); own != nil {
			pictures++
		}
		if !settings.All && pictures == settings.NumImages {
			break
		}
	}
	if seeds == nil {
		return nil, fmt.Errorf("%s has no qualified problem to start from; finish it, or start from a corpus with --seed-dir", run.Dir)
	}
	return seeds, nil
}

// shuffled orders the ids by the seed alone, so that a run's further pictures leave the others in their order.
func shuffled(ids []string, seed uint64) []string {
	ranks := map[string]string{}
	for _, id := range ids {
		ranks[id] = runstore.Fingerprint(fmt.Sprint(seed), id)
	}
	slices.SortFunc(ids, func(a, b string) int { return cmp.Compare(ranks[a], ranks[b]) })
	return ids
}

func seedsOfPicture(run *runstore.Run, standing runstore.Standing, id string, settings *config.Settings) (seeds []seed, err error) {
	for _, stage := range []runstore.Stage{runstore.Difficulty, runstore.Evolve} {
		if stamp := standing.Stamp(stage); stamp == nil || stamp.Counts.Qualified == 0 {
			continue
		}
		result, err := run.Result(id, stage)
		if result == nil {
			return nil, cmp.Or(err, fmt.Errorf("%s lacks the folder of %s; resume that run first", run.Dir, id))
		}
		for _, p := range result.Problems {
			if !p.Qualifies() || !matches(settings.Category, p.Category) || !matches(settings.Source, p.Source) {
				continue
			}
			program := ""
			if p.Program != "" {
				program = filepath.Join(result.Dir, filepath.Base(p.Program))
			}
			seeds = addSeed(seeds, p, seeds == nil, result.PicturePath(), program)
		}
	}
	return seeds, nil
}

func matches(wanted, value string) bool { return wanted == "" || strings.EqualFold(wanted, value) }

// plant stores the seeds that the run lacks, so that it needs their source no more.
func (l *Loop) plant(ctx context.Context) error {
	var group errgroup.Group
	group.SetLimit(8)
	for _, s := range l.seeds {
		if ctx.Err() == nil && !l.ledger.Of(s.ImageID).Has(runstore.Evolve) {
			group.Go(func() error { return engine.StoreFailure(l.run.Commit(l.seedChange(s))) })
		}
	}
	if err := cmp.Or(group.Wait(), l.ledger.Refresh(), l.family.Refresh()); err != nil {
		return err
	}
	if ctx.Err() != nil {
		return engine.ErrInterrupted
	}
	return l.save(func(e *runstore.Evolution) { e.Seeds = max(e.Seeds, len(l.seeds)) })
}

func (l *Loop) seedChange(s seed) runstore.Change {
	s.Simulated = l.run.Manifest.Simulated
	program, _ := readAtMost(s.program, figure.MaxSource) // without one, the teacher writes it
	picture, err := readAtMost(s.picture, maxPictureFile)
	if err != nil {
		s.Image, err = "", &refusal{kind: unreadable, reason: err.Error()}
	} else if flaw := prompts.Flaw(s.Question, s.Answer); flaw != "" {
		err = &refusal{kind: brokeRule, reason: flaw}
	} else if match := pipeline.BenchmarkMatch(l.matcher, picture, s.Question); match != "" {
		err = &refusal{kind: inBenchmark, reason: match}
	}
	if settle(&s.Problem, err) == nil && err != nil {
		l.Say("left out the seed %s: %s", s.ImageID, s.DropReason)
	}
	change := changeOf(s.Problem, string(program), picture)
	if latest := l.ledger.Of(s.ImageID).Latest(runstore.Evolve); latest != nil {
		change.Results[0].Stamp.Revision, change.Results[0].Stamp.Model = latest.Revision, latest.Model
	}
	return change
}

func readAtMost(path string, limit int64) ([]byte, error) {
	if info, err := os.Stat(path); err != nil {
		return nil, err
	} else if !info.Mode().IsRegular() || info.Size() > limit {
		return nil, fmt.Errorf("%s is no file of at most %d KB", path, limit>>10)
	}
	return os.ReadFile(path)
}
