package cli

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"mmforge/internal/heap"
	"mmforge/internal/plain"
	"mmforge/internal/threads"
	"mmforge/pipeline/engine"
)

// Progress lines come often at first, and then so that a log of days stays short.
const (
	firstInterval = 2 * time.Second
	lastInterval  = time.Minute
	retriesShown  = 3 // between two progress lines
)

// followPlainly does the work and writes its events as plain lines. counts words the work's own progress.
// The first Ctrl-C lets calls in flight land; the second leaves at once.
func followPlainly(cmd *cobra.Command, control engine.Control, counts func() string, work func(context.Context) error) error {
	out, events := cmd.ErrOrStderr(), control.Subscribe()
	stopping := make(chan struct{})
	onFirstInterrupt(cmd.Context(), func() {
		control.Stop()
		close(stopping)
	})
	defer threads.Narrow()()
	heap.Allow(32 << 20) // every picture leaves its file and its encoding behind
	done := make(chan error, 1)
	go func() { done <- work(cmd.Context()) }()

	retries := 0
	show := func(event engine.Event) {
		if event.Kind == engine.Retry {
			retries++
		}
		// A halt comes back as the work's error.
		if event.Kind != engine.Committed && event.Kind != engine.Halted && (event.Kind != engine.Retry || retries <= retriesShown) {
			fmt.Fprintln(out, plain.Line(eventLine(event)))
		}
	}
	interval, last := firstInterval, ""
	tick := time.NewTimer(interval)
	for asked := stopping; ; {
		select {
		case event := <-events:
			show(event)
		case <-asked:
			asked = nil
			if control.Progress().State != engine.Stopping {
				continue
			}
			fmt.Fprintln(out, "stopping: calls in flight will land; press Ctrl-C again to leave at once")
		case <-tick.C:
			if line := plain.Line(progressLine(control.Progress(), counts(), retries)); line != last {
				last = line
				fmt.Fprintln(out, line)
			}
			retries, interval = 0, min(interval*5/4, lastInterval)
			tick.Reset(interval)
		case err := <-done:
			for len(events) > 0 {
				show(<-events)
			}
			return err
		}
	}
}

func eventLine(event engine.Event) string {
	if event.Kind == engine.Notice {
		return event.Text
	}
	return fmt.Sprintf("%s %s: %s", event.Job, event.Kind, event.Text)
}

func progressLine(p engine.Progress, counts string, retries int) string {
	parts := []string{fmt.Sprintf("[%s] %s", p.Elapsed.Round(time.Second), counts), p.Spend.Total.Cost()}
	if p.ETA > 0 {
		parts = append(parts, "ETA "+p.ETA.Round(time.Second).String())
	}
	if retries > retriesShown {
		parts = append(parts, fmt.Sprintf("%d failed calls", retries))
	}
	for _, lane := range p.Lanes {
		if lane.Why != "" && lane.Limit < lane.Ceiling {
			parts = append(parts, fmt.Sprintf("%s at %d calls: %s", lane.Model, lane.Limit, lane.Why))
		}
	}
	return strings.Join(parts, " · ")
}
