package engine

import "sync/atomic"

// A window is how many jobs may be in progress. Too few leave the busiest model idle; each one too many only holds its
// picture in memory and delays the others. So it follows the calls that wait. The engine's lock guards its size.
type window struct {
	size        int
	concurrency int          // the highest of any model
	calls       atomic.Int64 // waiting or in flight
}

// spareJobs even out the chance in a few calls. Among many, chance evens out by itself.
const spareJobs = 48

func (w *window) open(concurrency int) {
	w.concurrency = concurrency
	w.resize(concurrency*3/2 + spareJobs)
}

// adjust moves by one for each job that ends, since the effect shows only a job's length later.
func (w *window) adjust(inFlight int) {
	switch waiting := int(w.calls.Load()) - inFlight - spareJobs; {
	case waiting < w.concurrency/2:
		w.resize(w.size + 1)
	case waiting > w.concurrency:
		w.resize(w.size - 1)
	}
}

// resize keeps to between what one busy model needs, and what three equally busy ones do.
func (w *window) resize(size int) {
	w.size = min(max(size, w.concurrency*5/4+spareJobs), 3*w.concurrency)
}
