package figure

import (
	"bytes"
	"errors"
	"fmt"
	"math"
	"strings"

	"go.starlark.net/resolve"
	"go.starlark.net/starlark"
	"go.starlark.net/syntax"
)

// MaxSource is the size of the longest program, in bytes.
const MaxSource = 64 << 10

const (
	maxSteps = 1_000_000
	maxCalls = 5000
)

// A builtin is one function of the language. It refuses bad arguments with failf.
type builtin func(*call) starlark.Value

// failAt abandons the program. The panic ends in catch, so that geometry reads without error plumbing.
func failAt(line int, format string, args ...any) {
	panic(&ProgramError{Line: line, Message: fmt.Sprintf(format, args...)})
}

// failf is failAt inside a builtin, where the interpreter knows the line.
func failf(format string, args ...any) { failAt(0, format, args...) }

// catch, when deferred, hands a failAt to handle.
func catch(handle func(*ProgramError)) {
	switch r := recover().(type) {
	case nil:
	case *ProgramError:
		handle(r)
	default:
		panic(r)
	}
}

// execute runs a program and returns what it declared. reached hears of each line when it first runs.
func execute(name string, source []byte, reached func(line int)) *scene {
	if len(source) > MaxSource {
		failf("the program is longer than %d KiB; shorten it", MaxSource>>10)
	}
	source = bytes.TrimPrefix(source, []byte("\uFEFF"))
	s := &scene{unknowns: map[rune]*unknown{}}
	seen := map[int32]bool{}
	thread := &starlark.Thread{
		Print: func(*starlark.Thread, string) {},
		Load: func(*starlark.Thread, string) (starlark.StringDict, error) {
			return nil, errors.New("a figure imports nothing; every function is built in")
		},
		OnMaxSteps: func(t *starlark.Thread) {
			if t.Steps > maxSteps {
				t.Cancel(fmt.Sprintf("more than %d steps; shorten the loops", maxSteps))
			} else if line := t.CallFrame(0).Pos.Line; !seen[line] {
				seen[line] = true
				reached(int(line))
			}
			t.SetMaxExecutionSteps(t.Steps + 1 + t.Steps/1000)
		},
	}
	thread.SetMaxExecutionSteps(1)
	options := &syntax.FileOptions{Set: true, While: true, TopLevelControl: true, GlobalReassign: true}
	globals, err := starlark.ExecFileOptions(options, thread, name, source, s.language())
	if err != nil {
		line, message := locate(err)
		failAt(line, "%.400s%s", message, pythonHint(source, line))
	}
	s.adoptNames(globals)
	if s.asked == nil {
		failf("the program asks nothing; end it with ask(quantity)")
	}
	return s
}

func (s *scene) language() starlark.StringDict {
	names := starlark.StringDict{"pi": starlark.Float(math.Pi)}
	calls := 0
	for _, group := range []map[string]builtin{constructions(), measurements(), arithmetic(), declarations(), drawings(), marks(), plots(), charts()} {
		for name, function := range group {
			names[name] = starlark.NewBuiltin(name, func(t *starlark.Thread, _ *starlark.Builtin, args starlark.Tuple, kwargs []starlark.Tuple) (result starlark.Value, err error) {
				defer catch(func(fault *ProgramError) { err = fmt.Errorf("%s: %s", name, fault.Message) })
				if calls++; calls > maxCalls {
					failf("more than %d calls; simplify the figure", maxCalls)
				}
				c := &call{scene: s, name: name, line: int(t.CallFrame(1).Pos.Line), args: args, options: kwargs}
				result = function(c)
				c.finish()
				return result, nil
			})
		}
	}
	return names
}

func locate(err error) (line int, message string) {
	var (
		parsing   syntax.Error
		resolving resolve.ErrorList
		running   *starlark.EvalError
	)
	switch {
	case errors.As(err, &parsing):
		return int(parsing.Pos.Line), "syntax error: " + parsing.Msg
	case errors.As(err, &resolving):
		return int(resolving[0].Pos.Line), resolving[0].Msg
	case errors.As(err, &running):
		for _, frame := range running.CallStack {
			if frame.Pos.Line > 0 {
				line = int(frame.Pos.Line)
			}
		}
	}
	return line, strings.TrimPrefix(err.Error(), "Starlark computation cancelled: ")
}

// pythonHint names the way round a piece of Python on the failing line that Starlark lacks.
func pythonHint(source []byte, line int) string {
	lines := strings.Split(string(source), "\n")
	if line < 1 || line > len(lines) {
		return ""
	}
	for _, hint := range [][2]string{
		{"**", "there is no **; write pow(a, b)"},
		{"import ", "there are no imports; sqrt, sin and pi are built in"},
		{"math.", "write sqrt, sin or pi without math."},
		{"```", "remove the code fence"},
	} {
		if strings.Contains(lines[line-1], hint[0]) {
			return " (" + hint[1] + ")"
		}
	}
	return ""
}
