package pipeline

import (
	"cmp"
	"context"
	"slices"
	"strconv"

	"mmforge/corpus"
	"mmforge/internal/config"
	"mmforge/runstore"
)

// choose returns the pictures that the settings add to a run, which may be nil. A run never loses any.
// They are a seeded sample, since the head of a corpus is seldom typical of it.
func choose(ctx context.Context, settings *config.Settings, run *runstore.Run, excluded func(corpus.Entry) bool) ([]corpus.Entry, error) {
	entries, err := corpus.Load(settings.SeedDir, corpus.Filter{Category: settings.Category, Source: settings.Source})
	if err != nil {
		return nil, err
	}
	has := map[string]bool{}
	if run != nil {
		if err := run.EachChosen(func(id string) bool { has[id] = true; return false }, nil); err != nil {
			return nil, err
		}
	}
	type candidate struct {
		at   int
		rank string
	}
	var candidates []candidate
	seed := strconv.FormatUint(settings.Seed, 10)
	for at, entry := range entries {
		if !has[entry.ImageID] {
			candidates = append(candidates, candidate{at, runstore.Fingerprint(seed, entry.ImageID)})
		}
	}
	slices.SortFunc(candidates, func(a, b candidate) int { return cmp.Compare(a.rank, b.rank) })
	var picked []int
	for _, c := range candidates {
		if !settings.All && len(has)+len(picked) >= settings.NumImages {
			break
		}
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		if !excluded(entries[c.at]) {
			picked = append(picked, c.at)
		}
	}
	// A run that may stop early keeps the random order, so that what it reaches is a fair sample too.
	if settings.Budget == 0 && settings.UntilQualified == 0 {
		slices.Sort(picked)
	}
	chosen := make([]corpus.Entry, len(picked))
	for i, at := range picked {
		chosen[i] = entries[at]
	}
	return chosen, nil
}

// sameSelection reports whether two settings choose the same pictures.
func sameSelection(a, b *config.Settings) bool {
	return a.All == b.All && a.NumImages == b.NumImages && a.Category == b.Category && a.Source == b.Source
}

// Choose returns the pictures that a new run with these settings would take, before any benchmark is excluded.
func Choose(ctx context.Context, settings *config.Settings) ([]corpus.Entry, error) {
	return choose(ctx, settings, nil, func(corpus.Entry) bool { return false })
}
