package prompts

import (
	"slices"
	"testing"

	"pgregory.net/rapid"
)

// spread returns how many values key takes, and how far apart their counts lie.
func spread(triples []Triple, key func(Triple) string) (values, gap int) {
	counts := map[string]int{}
	for _, t := range triples {
		counts[key(t)]++
	}
	least, most := len(triples), 0
	for _, n := range counts {
		least, most = min(least, n), max(most, n)
	}
	return len(counts), most - least
}

func byTransform(t Triple) string { return t.Transform }
func byType(t Triple) string      { return t.Type }
func byStyle(t Triple) string     { return t.Style }
func byPair(t Triple) string      { return t.Transform + t.Type }
func byAll(t Triple) string       { return t.Transform + t.Type + t.Style }

func TestTriples(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		seed, picture, from := rapid.Uint64().Draw(t, "seed"), rapid.IntRange(0, 1e6).Draw(t, "picture"), rapid.IntRange(0, 400).Draw(t, "from")
		even := func(triples []Triple, key func(Triple) string, want, maxGap int) {
			t.Helper()
			if values, gap := spread(triples, key); values != want || gap > maxGap {
				t.Fatalf("%d values, %d apart; want %d, at most %d apart", values, gap, want, maxGap)
			}
		}
		run := func(pictures, each int) (all []Triple) {
			for p := range pictures {
				all = append(all, Triples(seed, p, 0, each)...)
			}
			return all
		}

		batch := Triples(seed, picture, from, 6)
		if !slices.Equal(batch, Triples(seed, picture, 0, from+6)[from:]) {
			t.Fatal("a batch is not a slice of the picture's sequence")
		}
		even(batch, byTransform, 6, 0)
		even(batch, byType, 6, 0)
		even(batch, byStyle, 4, 1)
		even(Triples(seed, picture, from, 196), byAll, 196, 0)

		each := rapid.IntRange(1, 8).Draw(t, "each")
		even(run(7, each), byTransform, 7, 0)
		even(run(7, each), byType, 7, 0)
		even(run(4, each), byStyle, 4, 0)
		even(run(196, each), byAll, 196, 0)
		even(run(5, 6), byPair, 30, 0)
	})
	if slices.Equal(Triples(1, 0, 0, 6), Triples(2, 0, 0, 6)) {
		t.Error("the seed changes nothing")
	}
}
