package cli

import (
	"context"
	"os"
	"sync/atomic"
)

type softStopKey struct{}

// watchSignals cancels the returned context on a signal, unless the command has asked for the first one.
func watchSignals(parent context.Context, signals <-chan os.Signal) (context.Context, context.CancelFunc) {
	var softStop atomic.Pointer[func()]
	ctx, cancel := context.WithCancel(context.WithValue(parent, softStopKey{}, &softStop))
	go func() {
		for {
			select {
			case <-ctx.Done():
				return
			case <-signals:
			}
			if stop := softStop.Swap(nil); stop != nil {
				(*stop)()
			} else {
				cancel()
			}
		}
	}()
	return ctx, cancel
}

// onFirstInterrupt has the first Ctrl-C call stop; only the second then cancels ctx.
func onFirstInterrupt(ctx context.Context, stop func()) {
	ctx.Value(softStopKey{}).(*atomic.Pointer[func()]).Store(&stop)
}
