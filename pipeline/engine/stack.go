package engine

// reserveStack gives a new goroutine, at once, the stack that a model call needs. Go would double it twice
// on the way down and rewrite every frame each time, which was a twentieth of a run's CPU.
// Only the size of the frame matters, so callers pass 0.
//
//go:noinline
func reserveStack(touch int) byte { //nolint:unparam // the result keeps the frame from being optimised away
	if touch > 0 {
		var frame [6 << 10]byte
		return frame[touch]
	}
	return 0
}
