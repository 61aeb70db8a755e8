package ordered

import (
	"errors"
	"runtime"
	"sync/atomic"
	"testing"
)

func counting(n, bytes int) Jobs[int] {
	return func(send func(int, int) error) error {
		for i := range n {
			if err := send(i, bytes); err != nil {
				return err
			}
		}
		return nil
	}
}

func TestLargeJobsRunAloneAndAllKeepTheirOrder(t *testing.T) {
	for bytes, most := range map[int]int{0: 4*runtime.GOMAXPROCS(0) + 1, 2 * mostBytes: 1} {
		var held atomic.Int64
		next := 0
		err := Map(t.Context(), counting(500, bytes), func(n int) (int, error) {
			if now := held.Add(1); now > int64(most) {
				t.Errorf("%d jobs of %d bytes are under way", now, bytes)
			}
			runtime.Gosched()
			return n, nil
		}, func(n int) error {
			if held.Add(-1); n != next {
				t.Errorf("%d came in place of %d", n, next)
			}
			next++
			return nil
		})
		if err != nil || next != 500 {
			t.Fatal(next, err)
		}
	}
}

func TestAnErrorEndsAnEndlessStream(t *testing.T) {
	failure := errors.New("failure")
	failAt := func(at, n int) error {
		if n == at {
			return failure
		}
		return nil
	}
	for _, at := range [][2]int{{40, -1}, {-1, 40}} {
		err := Map(t.Context(), counting(1<<30, 1<<20), func(n int) (int, error) { return n, failAt(at[0], n) }, func(n int) error { return failAt(at[1], n) })
		if !errors.Is(err, failure) {
			t.Errorf("%v: got %v", at, err)
		}
	}
}
