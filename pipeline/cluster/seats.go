package cluster

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"time"

	"mmforge/pipeline"
	"mmforge/pipeline/engine"
	"mmforge/runstore"
)

// A seat is a worker's forge for one run. Its batches share it, and with it each model's limit on calls in flight.
type seat struct {
	forge      *pipeline.Forge
	manifest   string // run.json as it was when the seat was taken
	users      int
	idle       *time.Timer
	left       chan struct{}
	announcing sync.WaitGroup
}

// A seat is kept this long without work, since taking it again means reading the run's logs.
const seatIdle = 5 * time.Minute

type seats struct {
	mu    sync.Mutex
	byDir map[string]*seat
}

// with runs do on the run's forge, while holding off a local pipeline.
func (s *seats) with(w *Worker, dir string, do func(*pipeline.Forge) error) error {
	seat, err := s.take(w, dir)
	if err != nil {
		return err
	}
	defer func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		if seat.users--; seat.users > 0 {
			return
		}
		_ = seat.forge.Store().Release()
		if s.byDir[dir] != seat {
			seat.leave()
			return
		}
		seat.idle = time.AfterFunc(seatIdle, func() {
			s.mu.Lock()
			defer s.mu.Unlock()
			if s.byDir[dir] == seat && seat.users == 0 {
				s.drop(dir)
			}
		})
	}()
	return do(seat.forge)
}

func (s *seats) take(w *Worker, dir string) (*seat, error) {
	manifest, err := os.ReadFile(filepath.Join(dir, "run.json"))
	if err != nil {
		return nil, fmt.Errorf("it can't see the run folder %s (%w); mount it under the same path on every worker", dir, errors.Unwrap(err))
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if old := s.byDir[dir]; old != nil && (old.manifest != string(manifest) || old.halted()) {
		s.drop(dir)
	}
	if s.byDir[dir] == nil {
		run, err := runstore.Open(dir)
		if err != nil {
			return nil, err
		}
		forge, err := pipeline.Join(w.hard, run, w.Settings, w.Engine)
		if err != nil {
			return nil, errors.Join(err, run.Close())
		}
		if s.byDir == nil {
			s.byDir = map[string]*seat{}
		}
		taken := &seat{forge: forge, manifest: string(manifest), left: make(chan struct{})}
		taken.announcing.Go(func() { taken.announce(w) })
		s.byDir[dir] = taken
	}
	seat := s.byDir[dir]
	if seat.idle != nil {
		seat.idle.Stop()
	}
	if err := seat.forge.Store().Share(); err != nil {
		return nil, err
	}
	seat.users++
	return seat, nil
}

func (s *seat) halted() bool {
	state := s.forge.Progress().State
	return state == engine.Stopping || state == engine.Stopped
}

// drop forgets a seat. Its last user closes it.
func (s *seats) drop(dir string) {
	if seat := s.byDir[dir]; seat.users == 0 {
		seat.leave()
	}
	delete(s.byDir, dir)
}

func (s *seats) close() {
	s.mu.Lock()
	defer s.mu.Unlock()
	for dir := range s.byDir {
		s.drop(dir)
	}
}

func (s *seat) leave() {
	close(s.left)
	s.announcing.Wait()
	_ = s.forge.Leave() // all that it wrote is synced
}
