package figure

import (
	"bytes"
	"context"
	"encoding/gob"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"runtime/metrics"
	"strconv"
	"strings"
	"sync/atomic"
	"time"
)

const (
	childVariable = "MMFORGE_FIGURE_CHILD"
	memoryLimit   = 256 << 20
	// The limit is on processor time, so that a busy machine never makes a good program look bad.
	cpuLimit  = 2 * time.Second
	wallLimit = 30 * time.Second

	linePrefix  = "line "
	outOfMemory = "out of memory"
)

type request struct {
	Name   string
	Source []byte
}

type response struct {
	Figure *Figure
	Fault  *ProgramError
}

var canServe atomic.Bool

// ServeChild must be the first call in main, and in the TestMain of any package whose tests reach Run.
// In a child that Run started, it runs the program and exits. Elsewhere it returns at once.
func ServeChild() {
	canServe.Store(true)
	if os.Getenv(childVariable) == "" {
		return
	}
	if err := serve(); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
	os.Exit(0)
}

func serve() error {
	signal.Ignore(os.Interrupt) // Ctrl-C reaches the whole group, and the parent decides what it means.
	if err := limitProcess(); err != nil {
		return err
	}
	go watchMemory()
	var in request
	if err := gob.NewDecoder(os.Stdin).Decode(&in); err != nil {
		return err
	}
	// A child that is killed can say nothing, so it reports its progress beforehand.
	figure, err := build(in.Name, in.Source, func(line int) { fmt.Fprintf(os.Stderr, "%s%d\n", linePrefix, line) }, true)
	out := response{Figure: figure}
	if err != nil && !errors.As(err, &out.Fault) {
		return err
	}
	return json.NewEncoder(os.Stdout).Encode(out)
}

// watchMemory enforces the limit where the system does not.
func watchMemory() {
	sample := []metrics.Sample{{Name: "/memory/classes/total:bytes"}}
	for range time.Tick(10 * time.Millisecond) {
		if metrics.Read(sample); sample[0].Value.Uint64() > memoryLimit {
			fmt.Fprintln(os.Stderr, outOfMemory)
			os.Exit(1)
		}
	}
}

// Run runs an untrusted program in a child process with limits on steps, time and memory.
// A fault of the program is a *ProgramError. If ctx ends first, the error is ctx.Err().
func Run(ctx context.Context, name string, source []byte) (*Figure, error) {
	if !canServe.Load() {
		return nil, errors.New("figure.Run needs a call to figure.ServeChild at the start of main or TestMain")
	}
	self, err := executable()
	if err != nil {
		return nil, fmt.Errorf("find this program to run %s: %w", name, err)
	}
	var in, out, log bytes.Buffer
	if err := gob.NewEncoder(&in).Encode(request{name, source[:min(len(source), MaxSource+1)]}); err != nil {
		return nil, err
	}
	limited, cancel := context.WithTimeout(ctx, wallLimit)
	defer cancel()
	child := exec.CommandContext(limited, self)
	// The child inherits no environment, and so no key.
	child.Env = []string{childVariable + "=1", "GOMAXPROCS=1", "GOMEMLIMIT=128MiB", "GORACE=atexit_sleep_ms=0"}
	child.Stdin, child.Stdout, child.Stderr = &in, &out, &log
	if err := child.Run(); err != nil {
		if ctx.Err() != nil {
			return nil, ctx.Err()
		}
		return nil, explainDeath(name, child.ProcessState, log.String(), err)
	}
	var reply response
	if err := json.Unmarshal(out.Bytes(), &reply); err != nil {
		return nil, fmt.Errorf("read the figure of %s: %w", name, err)
	}
	if reply.Fault != nil {
		return nil, reply.Fault
	}
	return reply.Figure, nil
}

func explainDeath(name string, state *os.ProcessState, log string, cause error) error {
	line, lastWords := 0, ""
	for text := range strings.Lines(log) {
		if number, ok := strings.CutPrefix(text, linePrefix); ok {
			line, _ = strconv.Atoi(strings.TrimSpace(number))
		} else if lastWords == "" {
			lastWords = text
		}
	}
	fault := &ProgramError{File: name, Line: line}
	switch {
	case line > 0 && (strings.Contains(log, outOfMemory) || strings.Contains(log, "cannot allocate memory") || strings.Contains(log, "stack overflow")):
		fault.Message = fmt.Sprintf("here or further on, the program needs more than %d MiB of memory; build smaller lists and strings", memoryLimit>>20)
	case state != nil && state.UserTime()+state.SystemTime() > cpuLimit*3/4:
		fault.Message = fmt.Sprintf("the program computes for more than %v; simplify it", cpuLimit)
	default:
		return fmt.Errorf("the process that draws %s failed, try again: %w %s", name, cause, strings.TrimSpace(lastWords))
	}
	return fault
}

// executable names this very program, on Linux even after an upgrade has replaced its file.
func executable() (string, error) {
	const running = "/proc/self/exe"
	if _, err := os.Stat(running); err == nil {
		return running, nil
	}
	return os.Executable()
}
