package engine

import (
	"fmt"
	"sync"
	"time"
)

// A call is sent only while the disk has room for every reply in flight, and for the results being stored beside them.
const (
	roomForReply   = 256 << 10
	roomForResults = 4 << 20
)

// hasRoom halts the work before the disk is full, so that no reply is paid for and then lost.
func (e *Engine) hasRoom() bool {
	free, known := e.options.Room()
	e.mu.Lock()
	defer e.mu.Unlock()
	if !known || free >= roomForResults+uint64(e.callsInFlight())*roomForReply {
		return true
	}
	e.halt(fmt.Errorf("the disk of %s is nearly full (%.1f MB free); make room, and %w", e.run.Dir, float64(free)/1e6, ErrWorkLeft))
	return false
}

// lately lets one look at the disk serve the calls of the next moment. Those in flight are reckoned with all the same.
func lately(look func() (uint64, bool)) func() (uint64, bool) {
	var (
		mu    sync.Mutex
		at    time.Time
		free  uint64
		known bool
	)
	return func() (uint64, bool) {
		mu.Lock()
		defer mu.Unlock()
		if time.Since(at) > 20*time.Millisecond {
			free, known = look()
			at = time.Now()
		}
		return free, known
	}
}
