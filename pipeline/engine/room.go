package engine

import "fmt"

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
	needed := uint64(roomForResults)
	for _, calls := range e.inFlight {
		needed += uint64(calls) * roomForReply
	}
	if !known || free >= needed {
		return true
	}
	e.halt(fmt.Errorf("the disk of %s is nearly full (%.1f MB free); make room, and %w", e.run.Dir, float64(free)/1e6, ErrWorkLeft))
	return false
}
