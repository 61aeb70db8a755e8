// Package starter is the corpus that mmforge draws itself: figure programs, each with real problems on its picture.
package starter

import (
	"context"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"mmforge/corpus"
	"mmforge/internal/disk"
	"mmforge/internal/figure"
)

// A Problem is written in MathJax, with an exact answer.
type Problem struct {
	Question, Solution, Answer string
	// Ask is the measurement that the question asks for, in the figure language.
	Ask string
}

// A Seed is a figure program, the problem that it asks, and more problems on the same picture.
type Seed struct {
	ID, Category, Program string
	Problem
	More []Problem
}

// Picture draws the seed, with the same bytes that Write stores.
func (s Seed) Picture() ([]byte, error) {
	drawn, err := figure.Draw(s.ID+".star", []byte(s.Program))
	if err != nil {
		return nil, err
	}
	return drawn.PNG, nil
}

// Seeds returns all 108 seeds. Neighbours come from different programs.
func Seeds() []Seed {
	var seeds []Seed
	for _, v := range variants() {
		problems := make([]Problem, len(v.problems))
		for i, fields := range v.problems {
			problems[i] = v.problem(fields)
		}
		own := problems[v.index]
		seeds = append(seeds, Seed{v.id(), v.category, v.program(nil, own), own, slices.Delete(problems, v.index, v.index+1)})
	}
	return seeds
}

// Write adds the first n seeds to the corpus in dir, with their pictures and programs. It replaces nothing.
func Write(dir string, n int) error {
	seeds := Seeds()
	seeds = seeds[:max(0, min(n, len(seeds)))]
	drawn := make([][]byte, len(seeds))
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	for i, seed := range seeds {
		group.Go(func() (err error) {
			drawn[i], err = seed.Picture()
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return err
	}
	records, pictures := make([]corpus.Seed, len(seeds)), map[string][]byte{}
	for i, s := range seeds {
		pictures[s.ID+".png"] = drawn[i]
		records[i] = corpus.Seed{
			ID: s.ID, Image: path.Join(corpus.ImagesDir, s.ID+".png"), Question: s.Question, Answer: s.Answer,
			Category: s.Category, Source: "mmforge-starter", Solution: s.Solution, Program: "programs/" + s.ID + ".star",
		}
		if err := writeIfAbsent(filepath.Join(dir, records[i].Program), s.Program); err != nil {
			return fmt.Errorf("cannot write the starter corpus: %w: choose another folder", err)
		}
	}
	_, err := corpus.Add(context.Background(), dir, records, pictures)
	return err
}

func writeIfAbsent(file, text string) error {
	if disk.Exists(file) {
		return nil
	}
	if err := os.MkdirAll(filepath.Dir(file), 0o777); err != nil {
		return err
	}
	return os.WriteFile(file, []byte(text), 0o666)
}

// A Variation is an edited program and its problem, as a teacher would write them.
type Variation struct {
	Program string
	Problem
	// Diagnosis is the weakness that the edit aims at. Instruction describes the whole new picture.
	Diagnosis, Instruction string
}

// Variations returns edits of a seed's program or of a variation's, three generations deep. It knows no other program.
func Variations(program string) []Variation {
	header, _, _ := strings.Cut(strings.TrimSpace(program), "\n")
	all := variants()
	i := slices.IndexFunc(all, func(v variant) bool { return v.header() == strings.TrimSpace(header) })
	if i < 0 {
		return nil
	}
	v := all[i]
	var kept, unused []edit
	for _, e := range v.edits {
		switch {
		case !strings.Contains(program, v.code(e.lines)):
			unused = append(unused, e)
		case v.category != "charts": // Two hidden values would need two clues, so a chart's edit replaces the last.
			kept = append(kept, e)
		}
	}
	var variations []Variation
	for _, e := range unused {
		edits, problem := append(slices.Clone(kept), e), v.problem(e.problem)
		instruction := v.instruction
		for _, applied := range edits {
			instruction += " " + applied.instruction
		}
		variations = append(variations, Variation{v.program(edits, problem), problem, e.diagnosis, v.code(instruction)})
	}
	return variations
}
