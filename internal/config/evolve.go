package config

import (
	"fmt"
	"slices"
)

// Evolve is the settings of the teacher's loop.
type Evolve struct {
	FromRun string `toml:"from_run" json:"from_run,omitempty"`
	// Rounds, if set, uses only the first of Sizes, which are cumulative.
	Rounds     int   `toml:"rounds" json:"rounds,omitempty"`
	Sizes      []int `toml:"sizes" json:"sizes"`
	Attempts   int   `toml:"attempts" json:"attempts"`
	PerFailure int   `toml:"per_failure" json:"per_failure"`
	Repairs    int   `toml:"repairs" json:"repairs"`
}

// Goals returns the curriculum's size after each round.
func (e *Evolve) Goals() []int {
	if e.Rounds > 0 {
		return e.Sizes[:min(e.Rounds, len(e.Sizes))]
	}
	return e.Sizes
}

func (e *Evolve) validate() error {
	switch {
	case len(e.Sizes) == 0 || e.Sizes[0] < 1 || !slices.IsSorted(e.Sizes) || len(slices.Compact(slices.Clone(e.Sizes))) < len(e.Sizes):
		return fmt.Errorf("--sizes is %v; each is the whole curriculum after a round, so they must rise, as in 400,1000,2500", e.Sizes)
	case e.Rounds < 0 || e.Rounds > len(e.Sizes):
		return fmt.Errorf("--rounds is %d, and --sizes names %d; give a size for each round", e.Rounds, len(e.Sizes))
	case e.Attempts < 1 || e.Attempts > MaxAttempts:
		return fmt.Errorf("the solver's --attempts is %d; it must be from 1 to %d", e.Attempts, MaxAttempts)
	case e.PerFailure < 1 || e.PerFailure > 100:
		return fmt.Errorf("--per-failure is %d; it must be from 1 to 100", e.PerFailure)
	case e.Repairs < 0 || e.Repairs > 10:
		return fmt.Errorf("--repairs is %d; it must be from 0 to 10", e.Repairs)
	}
	return nil
}
