package socratic

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"sync"

	"mmforge/internal/answer"
	"mmforge/internal/config"
	"mmforge/internal/figure"
	"mmforge/pipeline/engine"
	"mmforge/runstore"
)

// draw runs a program in the sandbox. Its own fault is a refusal that the teacher may repair.
func draw(ctx context.Context, source string) (*figure.Figure, error) {
	select {
	case sandboxes() <- struct{}{}:
		defer func() { <-sandboxes() }()
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	drawn, err := figure.Run(ctx, programFile, []byte(source))
	fault, ok := errors.AsType[*figure.ProgramError](err)
	switch {
	case err == nil || ctx.Err() != nil:
		return drawn, err
	case !ok: // the machine's fault, such as a signal to the whole group
		return nil, &engine.GaveUp{Role: config.Teacher, Cause: err}
	case fault.Underdetermined:
		return nil, &refusal{underdetermined, fault.Error(), movingValues().ReplaceAllString(fault.Error(), "can take several values")}
	}
	return nil, &refusal{badProgram, fault.Error(), fault.Error()}
}

// movingValues finds the part of the engine's message that would give the answer away.
var movingValues = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`can be \S+ as well as \S+`) })

// sandboxes bounds the child processes, each of which may take a core and its memory limit.
var sandboxes = sync.OnceValue(func() chan struct{} { return make(chan struct{}, runtime.GOMAXPROCS(0)) })

func measured(drawn *figure.Figure) *runstore.Measured {
	m := &runstore.Measured{Asked: drawn.Asked, Value: drawn.Answer, Givens: []string{}}
	for _, given := range drawn.Givens {
		m.Givens = append(m.Givens, given.Statement)
	}
	return m
}

func checkAnswer(drawn *figure.Figure, given, solution string) error {
	measures := fmt.Sprintf("the figure measures %s = %s", drawn.Asked, drawn.AnswerText())
	if !agrees(drawn, given) {
		return &refusal{kind: wrongAnswer, reason: fmt.Sprintf("the teacher answers $%s$, but %s", given, measures)}
	}
	if boxed, found := answer.Extract(solution); found && strings.Contains(solution, `\boxed`) && answer.Compare(given, boxed).Verdict == answer.Different {
		return &refusal{kind: wrongAnswer, reason: fmt.Sprintf("the solution ends in $%s$, but %s", boxed, measures)}
	}
	return nil
}

// agrees reports whether an answer is the measured one. No model has a say in it.
func agrees(drawn *figure.Figure, given string) bool {
	if answer.Compare(drawn.AnswerText(), given).Verdict == answer.Equal {
		return true
	}
	value, ok := answer.Number(given) // a sum such as 18 - 4π, which the engine has only as a number
	return ok && drawn.Agrees(value)
}

var numerals = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\d+(?:\.\d+)?`) })

// checkStated refuses a question that lacks the whole number of a given which the picture does not show.
// Any other given can be put in too many ways for a rule, and is left to the blind solve.
func checkStated(drawn *figure.Figure, question string) error {
	written := numerals().FindAllString(strings.NewReplacer("{,}", "", `\,`, "").Replace(question), -1)
	written = append(written, numerals().FindAllString(strings.ReplaceAll(question, ",", ""), -1)...)
	for _, statement := range drawn.Stated() {
		_, value, _ := strings.Cut(statement, " = ")
		value = strings.TrimSuffix(value, "°")
		inWords := slices.Contains([]string{"0", "1", "2", "90", "180"}, value) // as "equal", "twice" or "right angle"
		if value != "" && strings.Trim(value, "0123456789") == "" && !inWords && !slices.Contains(written, value) {
			reason := fmt.Sprintf("neither the picture nor the question gives %s; mark it, or state it in digits", statement)
			return &refusal{givenLeftOut, reason, reason}
		}
	}
	return nil
}
