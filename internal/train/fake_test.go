package train

import (
	"encoding/json"
	"fmt"
	"image"
	"image/png"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/gofrs/flock"
)

// The test binary doubles as the interpreter: it speaks the recipes' side of the protocol and does as a script says.

const scriptVariable = "MMFORGE_FAKE_PYTHON"

type script struct {
	Dir     string
	Machine machine
	Fault   event  // reported in place of step FaultAt; with no Event, a bare crash
	FaultAt int    // for a recipe without steps, any but 0
	WaitAt  int    // the step after which it waits to be stopped; -1 is before training
	Deaf    bool   // it ignores the request to stop
	Child   bool   // it starts a process that holds a lock and never ends
	Lists   string // the model that its server lists, if not the one asked for
}

type call struct {
	Recipe string
	Args   []string
	Env    []string
	Job    struct {
		job
		Examples  []Problem `json:"examples"`
		Drawings  []Drawing
		Out, VLLM string
		Arguments []string
	}
}

func TestMain(m *testing.M) {
	var s script
	if json.Unmarshal([]byte(os.Getenv(scriptVariable)), &s) != nil {
		os.Exit(m.Run())
	}
	s.play(os.Args[1:])
}

func must(err error) {
	if err != nil {
		panic(err)
	}
}

func emit(e event) { must(json.NewEncoder(os.Stdout).Encode(e)) }

func (s script) play(args []string) {
	if args[0] == "child" {
		lock := flock.New(filepath.Join(s.Dir, "child.lock"))
		must(lock.Lock())
		fmt.Println()
		time.Sleep(time.Minute)
		must(lock.Unlock())
		return
	}
	n := len(args)
	c := call{Recipe: args[n-2], Args: args[:n-3], Env: os.Environ()}
	must(readJSON(args[n-1], &c.Job))
	_, err := os.Stat(filepath.Join(filepath.Dir(args[n-3]), c.Recipe+".py"))
	must(err)
	calls, err := os.OpenFile(filepath.Join(s.Dir, "calls"), os.O_CREATE|os.O_APPEND|os.O_WRONLY, 0o600)
	must(err)
	must(json.NewEncoder(calls).Encode(c))
	fmt.Println("a launcher's chatter")

	asked := make(chan struct{})
	go func() {
		if _, err := os.Stdin.Read(make([]byte, 1)); err != nil {
			os.Exit(1)
		}
		close(asked)
	}()
	if s.Child && c.Recipe != "probe" {
		child := exec.Command(os.Args[0], "child")
		ready, _ := child.StdoutPipe()
		must(child.Start())
		_, _ = ready.Read(make([]byte, 1))
	}
	switch c.Recipe {
	case "probe":
		emit(event{Event: "machine", Machine: s.Machine})
	case "merge":
		must(os.Mkdir(c.Job.Out, 0o755))
	case "draw":
		for i, d := range c.Job.Drawings {
			must(os.WriteFile(d.Picture, []byte(d.Instruction), 0o600))
			emit(event{Event: "drawn", Index: i})
		}
	case "serve":
		s.serve(c.Job.Arguments)
		<-asked
	default:
		s.train(c.Job.job, asked)
	}
}

func (s script) crash() {
	fmt.Fprintln(os.Stderr, "first words\n\x1b[31mlast words\x1b[0m")
	if s.Fault.Event != "" {
		emit(s.Fault)
	}
	os.Exit(1)
}

func (s script) serve(args []string) {
	if s.FaultAt != 0 {
		s.crash()
	}
	listener, err := net.Listen("tcp", net.JoinHostPort(args[2], args[4]))
	must(err)
	go func() {
		must(http.Serve(listener, http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			if s.Lists != "" {
				args[0] = s.Lists
				must(os.WriteFile(filepath.Join(s.Dir, "asked"), nil, 0o600))
			}
			must(json.NewEncoder(w).Encode(map[string]any{"data": []map[string]string{{"id": args[0]}}}))
		})))
	}()
}

func (s script) train(j job, asked <-chan struct{}) {
	if s.WaitAt < 0 {
		emit(event{Event: "status", Text: "downloading"})
		time.Sleep(time.Minute)
	}
	emit(event{Event: "training"})
	for step := stepOf(filepath.Base(j.Resume)) + 1; step <= j.Steps; step++ {
		dir := filepath.Join(j.Dir, fmt.Sprint("checkpoint-", step))
		if step == s.FaultAt {
			must(os.Mkdir(dir, 0o755)) // half saved
			s.crash()
		}
		emit(event{Event: "step", Step: Step{Step: step, Total: j.Steps, Loss: 1 / float64(step), Reward: 0.25, Injected: 0.5}})
		if step == s.WaitAt {
			if <-asked; s.Deaf {
				time.Sleep(time.Minute)
			}
		}
		if step == s.WaitAt || step == j.Steps || step%j.SaveEvery == 0 {
			mark, _ := json.Marshal(Checkpoint{Kind: j.Kind, Base: j.Base, Full: j.Full, Resolution: j.Resolution})
			must(os.Mkdir(dir, 0o755))
			must(os.WriteFile(filepath.Join(dir, "adapter_model.safetensors"), []byte(dir), 0o600))
			must(os.WriteFile(filepath.Join(dir, markFile), mark, 0o600))
		}
		if step == s.WaitAt {
			return
		}
	}
}

// A bench is a test's fake interpreter, with a work folder and a problem.
type bench struct {
	script
	t        *testing.T
	options  SolverOptions
	problems []Problem
}

const gibibyte = 1 << 30

func newBench(t *testing.T) *bench {
	dir := t.TempDir()
	t.Setenv("GORACE", "atexit_sleep_ms=0")
	self, err := os.Executable()
	check(t, err)
	b := &bench{t: t, script: script{Dir: dir, Machine: machine{Parts: map[string]int64{"": gibibyte}, Memory: 16 * gibibyte}}}
	b.options.Options = Options{Runtime: Runtime{Python: self}, Dir: filepath.Join(dir, "work"), Steps: 5, SaveEvery: 2}
	b.problems = []Problem{{Picture: b.picture("a.png", 8), Question: "Find x.", Answer: "12", Reference: `So \boxed{12}.`}}
	return b
}

func (b *bench) picture(name string, side int) string {
	file, err := os.Create(filepath.Join(b.Dir, name))
	check(b.t, err)
	check(b.t, png.Encode(file, image.NewGray(image.Rect(0, 0, side, side))))
	check(b.t, file.Close())
	return file.Name()
}

// arm hands the script, as it now stands, to the interpreters that start from here on.
func (b *bench) arm() {
	data, err := json.Marshal(b.script)
	check(b.t, err)
	b.t.Setenv(scriptVariable, string(data))
}

func (b *bench) solve() (Checkpoint, error) {
	b.arm()
	return Solver(b.t.Context(), b.problems, b.options)
}

func (b *bench) mustSolve() Checkpoint {
	b.t.Helper()
	c, err := b.solve()
	check(b.t, err)
	return c
}

func (b *bench) calls() (calls []call) {
	data, _ := os.ReadFile(filepath.Join(b.Dir, "calls"))
	for line := range strings.Lines(string(data)) {
		var c call
		check(b.t, json.Unmarshal([]byte(line), &c))
		calls = append(calls, c)
	}
	return calls
}

func (b *bench) lastCall() call {
	calls := b.calls()
	return calls[len(calls)-1]
}

func (b *bench) recipesRun() string {
	var names []string
	for _, c := range b.calls() {
		names = append(names, c.Recipe)
	}
	return strings.Join(names, " ")
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func equal[T comparable](t testing.TB, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("got %+v, want %+v", got, want)
	}
}

// refused wants a one-line error that holds each of the words.
func refused(t testing.TB, err error, words ...string) {
	t.Helper()
	if err == nil {
		t.Fatalf("no error, want one with %q", words)
	}
	for _, word := range words {
		if !strings.Contains(err.Error(), word) || strings.ContainsAny(err.Error(), "\n\x1b") {
			t.Errorf("got %q, want one plain line with %q", err, word)
		}
	}
}
