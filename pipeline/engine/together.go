package engine

import (
	"errors"
	"slices"
	"sync"
)

// Enough is the error with which a Question's Spoiled ends it for good: a finding, where GaveUp leaves work open.
type Enough string

func (e Enough) Error() string { return string(e) }

// Together runs n parts of a job at once, lets all of them end, and returns the gravest error:
// one that ends the job, then a GaveUp, then an Enough.
func Together(n int, do func(i int) error) error {
	if n == 1 {
		return do(0)
	}
	errs := make([]error, n+1)
	var running sync.WaitGroup
	for i := range n {
		running.Go(func() {
			reserveStack(0)
			errs[i] = Recovered(func() error { return do(i) })
		})
	}
	running.Wait()
	return slices.MaxFunc(errs, func(a, b error) int { return gravity(a) - gravity(b) })
}

func gravity(err error) int {
	_, enough := errors.AsType[Enough](err)
	_, gaveUp := errors.AsType[*GaveUp](err)
	switch {
	case err == nil:
		return 0
	case enough:
		return 1
	case gaveUp:
		return 2
	}
	return 3
}
