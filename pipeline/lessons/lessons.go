// Package lessons turns a run's problems into examples for the solver or the diagram generator.
package lessons

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"strings"

	"mmforge/corpus"
	"mmforge/internal/disk"
	"mmforge/internal/train"
	"mmforge/pipeline"
	"mmforge/runstore"
	"mmforge/runstore/export"
)

// Dir is the folder in a run that holds its trainings.
const Dir = "train"

// A Lesson is the examples for one learner.
type Lesson struct {
	// LeftOut says what the run has that is not among them.
	LeftOut string

	kind     train.Kind
	problems []train.Problem
	drawings []train.Drawing
}

// From takes the qualified problems outside the run's test split, which eval scores on.
func From(ctx context.Context, run *runstore.Run, kind train.Kind, testShare float64) (*Lesson, error) {
	rows, held, err := export.Split(ctx, run.Dir, testShare)
	if err != nil {
		return nil, err
	}
	set, err := pipeline.PromptsOf(run)
	if err != nil {
		return nil, err
	}
	l, pictures := &Lesson{kind: kind}, map[string]string{}
	for _, row := range rows {
		if kind == train.KindSolver && !row.Readable || kind == train.KindGenerator && row.Instruction == "" {
			continue
		}
		if pictures[row.Picture] == "" {
			if pictures[row.Picture], err = asModelsSeeIt(run, row.Picture); err != nil {
				return nil, err
			}
		}
		picture := pictures[row.Picture]
		if kind == train.KindGenerator {
			l.drawings = append(l.drawings, train.Drawing{Instruction: row.Instruction, Picture: picture})
			continue
		}
		prompt, err := set.Target(row.Question) // as the gate and eval ask it
		if err != nil {
			return nil, err
		}
		l.problems = append(l.problems, train.Problem{Picture: picture, Instructions: prompt.Instructions, Question: prompt.Text, Answer: row.Answer, Reference: row.Solution})
	}
	lacking := "an answer that the rules can grade"
	if kind == train.KindGenerator {
		lacking = "a drawing instruction, which only evolve writes"
	}
	if l.Size() == 0 {
		return nil, fmt.Errorf("%s has no qualified problem outside its test split with %s; make more, or lower --test-share", run.Dir, lacking)
	}
	if l.LeftOut = fmt.Sprintf("%d held out for eval", len(held)); l.Size() < len(rows) {
		l.LeftOut += fmt.Sprintf(", and %d left out for want of %s", len(rows)-l.Size(), lacking)
	}
	return l, nil
}

// asModelsSeeIt returns the picture's file, or that of an upright, opaque copy where it needs one.
func asModelsSeeIt(run *runstore.Run, path string) (string, error) {
	file, err := os.ReadFile(path)
	if err != nil {
		return "", err
	}
	prepared, err := corpus.Prepare(file)
	if err != nil || bytes.Equal(prepared.Data, file) {
		return path, err
	}
	path, err = run.CachePath(runstore.Fingerprint(string(file)) + "." + strings.TrimPrefix(prepared.MIME, "image/"))
	if err != nil {
		return "", err
	}
	return path, disk.Replace(path, prepared.Data)
}

// Size is the number of examples.
func (l *Lesson) Size() int { return len(l.problems) + len(l.drawings) }

// Teach trains the learner on the lesson, or resumes doing so.
func (l *Lesson) Teach(ctx context.Context, options train.SolverOptions) (train.Checkpoint, error) {
	if l.kind == train.KindGenerator {
		return train.Generator(ctx, l.drawings, options.Options)
	}
	return train.Solver(ctx, l.problems, options)
}

// Describe words a step for a log.
func Describe(kind train.Kind, step train.Step) string {
	line := fmt.Sprintf("step %d/%d · loss %.4g", step.Step, step.Total, step.Loss)
	if kind == train.KindSolver {
		line += fmt.Sprintf(" · reward %.0f%% · injected groups %.0f%%", 100*step.Reward, 100*step.Injected)
	}
	return line
}
