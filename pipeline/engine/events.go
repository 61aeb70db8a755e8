package engine

import (
	"slices"
	"sync"
	"time"
)

// An EventKind says what happened.
type EventKind string

// The kinds of event.
const (
	Notice    EventKind = "notice"    // something that the operator should know
	Committed EventKind = "committed" // a job stored a result
	Retry     EventKind = "retry"     // a call failed
	LeftOpen  EventKind = "left open" // a job could not be finished
	Halted    EventKind = "halted"    // no call can succeed until a person acts
)

// An Event is one thing that happened. Its Text may hold a server's or a model's words.
type Event struct {
	At               time.Time
	Kind             EventKind
	Job, Stage, Text string
}

const (
	eventBacklog = 256
	recentErrors = 50
)

// Events is a stream with any number of readers. One that falls behind misses events and slows nobody:
// Progress always has the totals. The zero value is ready for use.
type Events struct {
	mu      sync.Mutex
	readers []chan Event
	errors  []Event
}

// Subscribe returns the events from now on. The channel closes with the engine.
func (s *Events) Subscribe() <-chan Event {
	s.mu.Lock()
	defer s.mu.Unlock()
	reader := make(chan Event, eventBacklog)
	s.readers = append(s.readers, reader)
	return reader
}

// Publish stamps an event and hands it to the readers.
func (s *Events) Publish(event Event) {
	event.At = time.Now()
	s.mu.Lock()
	defer s.mu.Unlock()
	if event.Kind != Notice && event.Kind != Committed {
		s.errors = append(s.errors[max(len(s.errors)+1-recentErrors, 0):], event)
	}
	for _, reader := range s.readers {
		select {
		case reader <- event:
		default:
		}
	}
}

// RecentErrors returns the latest failures, oldest first.
func (s *Events) RecentErrors() []Event {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.errors)
}

func (s *Events) closeEvents() {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, reader := range s.readers {
		close(reader)
	}
	s.readers = nil
}
