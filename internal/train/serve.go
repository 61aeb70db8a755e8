package train

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os/exec"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"github.com/gofrs/flock"

	"mmforge/internal/disk"
)

const pollEvery = 100 * time.Millisecond

// ServeOptions say which solver to serve.
type ServeOptions struct {
	Runtime
	Model string // a solver's work folder or checkpoint, or an untrained model: DefaultSolver
}

// A Server is a solver that answers the OpenAI protocol on loopback. It takes no key.
type Server struct {
	BaseURL string // ends in /v1
	Model   string // the name to ask for; each checkpoint has its own

	stop func()
}

// Stop ends the server and waits until it has gone. It may be called more than once.
func (s *Server) Stop() { s.stop() }

// Serve starts vLLM where there is a GPU and vLLM is installed, or else `transformers serve`, and waits until it answers.
// ctx bounds only the start, so that calls in flight can land: the server runs until Stop, or until this program ends.
func Serve(ctx context.Context, o ServeOptions) (*Server, error) {
	w, err := resolve(o.Model, KindSolver)
	if err != nil {
		return nil, err
	}
	s, err := o.open()
	if err != nil {
		return nil, err
	}
	server, err := s.serve(ctx, w)
	if err != nil {
		s.close()
	}
	return server, err
}

func (s *session) serve(ctx context.Context, w weights) (*Server, error) {
	m, err := s.admit(ctx, w.Base, use{kind: KindSolver, gpus: 1})
	if err != nil {
		return nil, err
	}
	model, err := s.merge(ctx, w)
	if err != nil {
		return nil, err
	}
	port, err := freePort()
	if err != nil {
		return nil, err
	}
	vllm, arguments := "", []string{model, "--host", loopback, "--port", port}
	if len(m.GPUs) > 0 {
		vllm = s.findVLLM()
	} else {
		arguments = append(arguments, "--dtype", "float32") // most CPUs only emulate 16-bit arithmetic
	}
	job := map[string]any{"vllm": vllm, "arguments": arguments}
	s.status("starting a server for %s", model)
	// vLLM reads CUDA_VISIBLE_DEVICES as numbers, so the user's own setting is left alone.
	p, err := s.start(launch{recipe: "serve", job: job})
	if err != nil {
		return nil, err
	}
	gone := make(chan struct{})
	var fault event
	go func() {
		defer close(gone)
		for e := range p.events {
			fault = e // it reports nothing else
		}
	}()
	server := &Server{BaseURL: "http://" + loopback + ":" + port + "/v1", Model: model}
	server.stop = sync.OnceFunc(func() {
		p.askToStop()
		select {
		case <-gone:
		case <-time.After(serverGrace):
			p.kill()
			<-gone
		}
		s.close()
	})
	for !server.answers(ctx) {
		select {
		case <-ctx.Done():
			p.kill()
			<-gone
			return nil, ctx.Err()
		case <-gone:
			return nil, s.explain("serve", fault, p.err)
		case <-time.After(pollEvery):
		}
	}
	return server, nil
}

// findVLLM looks beside the chosen Python and then on the path.
func (s *session) findVLLM() string {
	for _, name := range []string{filepath.Join(filepath.Dir(s.program), "vllm"), "vllm"} {
		if path, err := exec.LookPath(name); err == nil {
			return path
		}
	}
	return ""
}

// merge returns the weights as one model. A LoRA is folded in once, and the result kept in its checkpoint.
func (s *session) merge(ctx context.Context, w weights) (string, error) {
	if w.Adapter == "" {
		return w.Base, nil
	}
	merged := filepath.Join(w.Adapter, "merged")
	lock := flock.New(filepath.Join(w.Adapter, lockFile))
	if _, err := lock.TryLockContext(ctx, pollEvery); err != nil {
		return "", fmt.Errorf("lock the checkpoint: %w", err)
	}
	defer func() { _ = lock.Unlock() }()
	if disk.Exists(merged) {
		return merged, nil
	}
	s.status("merging the LoRA into %s", w.Base)
	job := map[string]string{"base": w.Base, "adapter": w.Adapter, "out": merged}
	return merged, s.run(ctx, launch{recipe: "merge", job: job}, nil)
}

// answers reports whether the port is served, and by this model: another program may have taken it first.
func (s *Server) answers(ctx context.Context) bool {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, s.BaseURL+"/models", nil)
	if err != nil {
		return false
	}
	request.Close = true
	response, err := (&http.Client{Timeout: 10 * time.Second}).Do(request)
	if err != nil {
		return false
	}
	defer func() { _ = response.Body.Close() }()
	type model struct{ ID string }
	var list struct{ Data []model }
	err = json.NewDecoder(io.LimitReader(response.Body, 1<<20)).Decode(&list)
	return err == nil && slices.Contains(list.Data, model{s.Model})
}
