package train

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"time"

	"mmforge/internal/plain"
)

// How long a recipe has to stop by itself once asked.
const (
	checkpointGrace = 15 * time.Minute // one step of GRPO on long samples takes minutes
	serverGrace     = 10 * time.Second
)

// An event is a line that a recipe prints; recipes/link.py is the other end.
type event struct {
	Event   string  `json:"event"`
	Kind    string  `json:"kind"`
	Text    string  `json:"text"`
	Index   int     `json:"index"`
	Step    Step    `json:"step"`
	Machine machine `json:"machine"`
}

// A process is a running recipe with all that it starts. Its stdin is a lifeline: a byte asks it to stop,
// and the end of input, which comes even if this program is killed, ends it at once.
type process struct {
	pid    int
	stdin  io.WriteCloser
	events chan event // closed once every process is gone
	err    error      // how it ended; valid after that
}

func (s *session) start(l launch) (*process, error) {
	cmd, err := s.command(l)
	if err != nil {
		return nil, err
	}
	stdin, err := cmd.StdinPipe()
	if err != nil {
		return nil, err
	}
	output, stdout := io.Pipe()
	cmd.Stdout, cmd.Stderr, cmd.SysProcAttr = stdout, s.log, ownGroup()
	cmd.WaitDelay = 2 * time.Second // a straggler may hold stdout open
	if err := cmd.Start(); err != nil {
		return nil, fmt.Errorf("%w, but it did not start: %w", ErrNoPython, err)
	}
	// The buffer lets a burst of steps pass a slow callback without meeting WaitDelay.
	p := &process{pid: cmd.Process.Pid, stdin: stdin, events: make(chan event, 1024)}
	go func() {
		if p.err = cmd.Wait(); cmd.ProcessState != nil && cmd.ProcessState.Success() {
			p.err = nil
		}
		killGroup(p.pid, true)
		_ = stdout.Close()
	}()
	go func() {
		defer close(p.events)
		lines := bufio.NewReader(output)
		for {
			line, err := lines.ReadBytes('\n')
			if e := (event{}); json.Unmarshal(line, &e) == nil && e.Event != "" {
				p.events <- e
			} else if line = bytes.TrimSpace(line); len(line) > 0 {
				_, _ = fmt.Fprintf(s.log, "%s%s\n", stdoutMark, line)
			}
			if err != nil {
				return
			}
		}
	}()
	return p, nil
}

func (p *process) askToStop() { _, _ = p.stdin.Write([]byte{'\n'}) }

func (p *process) kill() {
	killGroup(p.pid, false)
	_ = p.stdin.Close() // reaches the workers that accelerate puts in groups of their own
}

// run runs a recipe to its end and hands its events to handle, whose error ends it.
// When ctx ends, a recipe that has begun training is let save first.
func (s *session) run(ctx context.Context, l launch, handle func(event) error) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	p, err := s.start(l)
	if err != nil {
		return err
	}
	var (
		training  bool
		fault     event
		ended     error // why this side ended it
		overdue   <-chan time.Time
		cancelled = ctx.Done()
	)
	for {
		select {
		case <-cancelled:
			cancelled, ended = nil, cmp.Or(ended, ctx.Err())
			if !training {
				p.kill()
				continue
			}
			s.status("stopping after this step, to save a checkpoint")
			p.askToStop()
			overdue = time.After(checkpointGrace)
		case <-overdue:
			p.kill()
		case <-l.abort:
			l.abort, ended = nil, cmp.Or(ended, ctx.Err(), context.Canceled)
			p.kill()
		case e, open := <-p.events:
			switch {
			case !open && ended == nil && p.err != nil:
				return s.explain(l.recipe, fault, p.err)
			case !open && training && fault.Event != "":
				return s.explain(l.recipe, fault, p.err) // the last checkpoint may be what failed
			case !open:
				return ended
			case e.Event == "training":
				training = true
			case e.Event == "status":
				s.status("%s", e.Text)
			case e.Event == "error" && fault.Event == "": // later ones are its echoes in other processes
				fault = e
			case handle != nil:
				if err := handle(e); err != nil {
					ended = err
					p.kill()
				}
			}
		}
	}
}

func (s *session) status(format string, args ...any) {
	if s.OnStatus != nil {
		s.OnStatus(plain.Line(fmt.Sprintf(format, args...)))
	}
}

// explain words a recipe's failure, from its own report if it made one.
func (s *session) explain(recipe string, fault event, exit error) error {
	text := brief(fault.Text)
	switch fault.Kind {
	case "missing":
		return fmt.Errorf("%w with its packages, and %s lacks %s: leave out --python to use uv, or run %s", ErrNoPython, s.program, text, pipInstall())
	case "refusal":
		return s.fail(errors.New(text))
	case "memory":
		return s.fail(fmt.Errorf("the %s recipe ran out of memory: lower the batch, the token limit or the resolution, or choose a smaller model", recipe))
	case "":
		text = fmt.Sprintf("%v: %s", exit, s.lastLogged())
		if exit != nil && strings.Contains(exit.Error(), "killed") {
			text = "it was killed, most likely for want of memory"
		}
	}
	return s.fail(fmt.Errorf("the %s recipe failed: %s", recipe, text))
}

// fail points an error at the log, and keeps the log.
func (s *session) fail(err error) error {
	s.keepLog = true
	return fmt.Errorf("%w (see %s)", err, s.log.Name())
}

// stdoutMark sets apart the log's lines from stdout, which reach it late and so out of order.
const stdoutMark = "stdout: "

// lastLogged returns the last line of stderr.
func (s *session) lastLogged() string {
	data, _ := os.ReadFile(s.log.Name())
	for _, line := range slices.Backward(strings.Split(string(data), "\n")) {
		if !blank(line) && !strings.HasPrefix(line, stdoutMark) {
			return brief(line)
		}
	}
	return ""
}

func brief(text string) string { return fmt.Sprintf("%.400s", plain.Line(text)) }
