package engine

import (
	"errors"
	"slices"
	"sync"

	"mmforge/internal/llm"
	"mmforge/runstore"
)

// A Session is one job's access to the models. It is safe for concurrent use.
type Session struct {
	engine   *Engine
	id       string
	priority int64

	// Guarded by the engine's lock.
	purse     *purse
	stage     string
	promised  float64
	liveCalls int

	mu           sync.Mutex
	calls        []*entry
	loaded       bool
	pictureBytes int64
}

type entry struct {
	runstore.Call
	used bool
}

// Enter says which stage or step the job has reached, for those who watch.
func (s *Session) Enter(stage string) {
	s.engine.mu.Lock()
	defer s.engine.mu.Unlock()
	s.stage = stage
}

// Used returns the calls that the job has made or replayed: what its results cost. The caller must not change them.
func (s *Session) Used() []*runstore.Call {
	s.mu.Lock()
	defer s.mu.Unlock()
	used := make([]*runstore.Call, 0, len(s.calls))
	for _, call := range s.calls {
		if call.used {
			used = append(used, &call.Call)
		}
	}
	return used
}

// Cost sums Used.
func (s *Session) Cost() (usd float64) {
	for _, call := range s.Used() {
		usd += call.Cost()
	}
	return usd
}

func (s *Session) journalled() ([]*entry, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if !s.loaded {
		calls, err := s.engine.run.CallsOf(s.id)
		if err != nil {
			return nil, err
		}
		for _, call := range calls {
			s.calls = append(s.calls, &entry{Call: call})
		}
		s.loaded = true
	}
	return slices.Clip(s.calls), nil
}

// replay visits the journal's replies that match the call, until visit says that it has had enough.
// A call with no Request matches any text.
func (s *Session) replay(like *runstore.Call, visit func(Reply) (enough bool, err error)) (bool, error) {
	entries, err := s.journalled()
	if err != nil {
		return false, err
	}
	for _, entry := range entries {
		call := &entry.Call
		if call.Step != like.Step || call.Stage != like.Stage || call.Revision != like.Revision || call.Setup != like.Setup ||
			like.Request != "" && call.Request != like.Request {
			continue
		}
		exchange, err := s.engine.run.Reply(call)
		// In a journal that was edited, an offset may point at another call's reply.
		if errors.Is(err, runstore.ErrDamaged) || err == nil && runstore.Fingerprint(exchange.Request) != call.Request {
			continue
		}
		if err != nil {
			return false, err
		}
		s.mu.Lock()
		entry.used = true
		s.mu.Unlock()
		if enough, err := visit(replyOf(call, exchange.Reply)); enough || err != nil {
			return enough, err
		}
	}
	return false, nil
}

func replyOf(call *runstore.Call, text string) Reply {
	return Reply{Text: llm.Visible(text), Model: call.Model, Problems: call.Problems, Fault: call.Fault}
}

// Earlier visits every journalled reply to the question's step, whatever its text and problems were.
// With it a batch can change without paying again for the problems that it had before.
func (s *Session) Earlier(q Question, visit func(Reply) error) error {
	m, err := s.engine.model(q.Role, q.Model)
	if err != nil {
		return err
	}
	like := s.callFor(m, &q)
	like.Request = ""
	_, err = s.replay(&like, func(reply Reply) (bool, error) { return false, visit(reply) })
	return err
}
