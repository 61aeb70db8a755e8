package pipeline

import (
	"errors"

	"mmforge/prompts"
	"mmforge/runstore"
)

// PromptsFor returns the prompts to work by: the run's own, or the built-in ones if run is nil, under those in the folder
// override, if there is one.
func PromptsFor(run *runstore.Run, override string) (set *prompts.Set, err error) {
	if run != nil {
		set, err = PromptsOf(run)
	}
	if run == nil || errors.Is(err, errPromptsLost) && override != "" {
		set, err = prompts.Default(), nil
	}
	if err != nil || override == "" {
		return set, err
	}
	return set.Override(override)
}
