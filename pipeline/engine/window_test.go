package engine

import "testing"

func TestTheWindowFollowsTheCallsThatWait(t *testing.T) {
	for _, c := range []struct{ concurrency, waiting, want int }{
		{1, 0, 3}, {1, 500, 3}, {24, 500, 72},
		{1000, 0, 3000}, {1000, 800, 1548}, {1000, 5000, 1298},
	} {
		var w window
		w.open(c.concurrency)
		w.calls.Store(int64(c.concurrency + c.waiting))
		for range 5000 {
			w.adjust(c.concurrency)
		}
		if w.size != c.want {
			t.Errorf("with %d in flight and %d waiting, %d jobs; want %d", c.concurrency, c.waiting, w.size, c.want)
		}
	}
}
