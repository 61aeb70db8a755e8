// Package train fine-tunes the solver and the diagram generator, draws with the one and serves the other.
//
// Go owns the examples, the work folder, the progress and the processes. The gradient steps are
// the Python recipes under recipes/, which are embedded in the binary.
package train

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"strings"
)

// The models that train when none is named.
const (
	DefaultSolver    = "Qwen/Qwen2.5-VL-7B-Instruct"
	DefaultGenerator = "Qwen/Qwen-Image"
)

const defaultResolution = 1024

// A Kind is one of the two learners, and the name of its recipe.
type Kind string

// The learners.
const (
	KindSolver    Kind = "solver"
	KindGenerator Kind = "generator"
)

// Options are what both trainings take. Only Dir is required; a zero elsewhere means the default.
type Options struct {
	Runtime
	Dir          string  // the work folder; training resumes from its latest checkpoint
	Model        string  // a Hub name, a model's folder, or an earlier work folder or checkpoint to build on
	Steps        int     // optimizer steps in all; by default 2 passes for the solver and 10 for the generator
	Batch        int     // examples a step on each GPU: 2 for the solver, 4 for the generator
	LearningRate float64 // 1e-5 for the solver (1e-6 with Full), 1e-4 for the generator
	Rank         int     // of a new LoRA: 16
	Resolution   int     // a picture's longest side in pixels: 1024
	SaveEvery    int     // steps between checkpoints: 25
	GPUs         int     // how many to use: all
	Seed         uint32

	// OnStep gets each new step, in order, on the caller's goroutine. Metrics has the earlier ones.
	OnStep func(Step)
	// Abort, once closed, ends training without the checkpoint that a cancelled context waits for.
	Abort <-chan struct{}
}

// SolverOptions add the settings of GRPO.
type SolverOptions struct {
	Options
	Grader      []string // the reward's command line: this program's own "grade"
	Group       int      // samples for each problem: 8
	MaxTokens   int      // of one sample: 2048
	NoReference bool     // plain GRPO, in which a group with no right sample teaches nothing
	Full        bool     // train all weights, not a LoRA
}

// A Step is the outcome of one optimizer step.
type Step struct {
	Step     int     `json:"step"`
	Total    int     `json:"total"`
	Loss     float64 `json:"loss"`
	Reward   float64 `json:"reward"`   // the share of the solver's own samples that were right
	Injected float64 `json:"injected"` // the share of groups that were given the reference
}

// settings are what a resumed training must share with its checkpoint.
type settings struct {
	Kind         Kind    `json:"kind"`
	Model        string  `json:"model"`
	Batch        int     `json:"batch"`
	LearningRate float64 `json:"learning_rate"`
	Rank         int     `json:"rank"`
	Resolution   int     `json:"resolution"`
	Seed         uint32  `json:"seed"`
	Group        int     `json:"group"`
	MaxTokens    int     `json:"max_tokens"`
	NoReference  bool    `json:"no_reference"`
	Full         bool    `json:"full"`
	Data         string  `json:"data"` // a digest of the examples and their pictures
}

// A job is what a training recipe is told.
type job struct {
	settings
	weights
	Examples  any      `json:"examples"`
	Grader    []string `json:"grader"`
	TRL       string   `json:"trl"`
	Dir       string   `json:"dir"`
	Resume    string   `json:"resume"`
	Steps     int      `json:"steps"`
	SaveEvery int      `json:"save_every"`
	GPUs      int      `json:"gpus"`
	Processes int      `json:"processes"`

	visits int // examples to get through when no number of steps is given
}

// Solver trains a vision-language model by GRPO and returns the latest checkpoint.
// If ctx ends, the step under way is finished and saved, and the error wraps ctx.Err().
func Solver(ctx context.Context, problems []Problem, o SolverOptions) (Checkpoint, error) {
	if o.Group == 1 || o.Group < 0 || o.MaxTokens < 0 {
		return Checkpoint{}, errors.New("a group needs at least 2 samples, and the token limit must be positive")
	}
	problems, digest, err := prepareProblems(problems, o.NoReference)
	if err != nil {
		return Checkpoint{}, err
	}
	if len(o.Grader) == 0 {
		self, err := os.Executable()
		if err != nil {
			return Checkpoint{}, fmt.Errorf("find this program, to grade with: %w", err)
		}
		o.Grader = []string{self, "grade"}
	}
	rate := 1e-5
	if o.Full {
		rate = 1e-6
	}
	return o.train(ctx, job{
		settings: settings{
			Kind: KindSolver, Data: digest, Batch: cmp.Or(o.Batch, 2), LearningRate: cmp.Or(o.LearningRate, rate),
			Group: cmp.Or(o.Group, 8), MaxTokens: cmp.Or(o.MaxTokens, 2048), NoReference: o.NoReference, Full: o.Full,
		},
		Examples: problems, Grader: o.Grader, TRL: pinned("trl"), visits: 2 * len(problems),
	})
}

// Generator trains a LoRA on a model of Qwen-Image's architecture by flow matching. It ends as Solver does.
func Generator(ctx context.Context, drawings []Drawing, o Options) (Checkpoint, error) {
	if err := checkSide(o.Resolution); err != nil {
		return Checkpoint{}, err
	}
	drawings, digest, err := prepareDrawings(drawings)
	if err != nil {
		return Checkpoint{}, err
	}
	return o.train(ctx, job{
		settings: settings{Kind: KindGenerator, Data: digest, Batch: cmp.Or(o.Batch, 4), LearningRate: cmp.Or(o.LearningRate, 1e-4)},
		Examples: drawings, visits: 10 * len(drawings),
	})
}

// checkSide refuses a size that the generator's patches of 16 pixels cannot tile.
func checkSide(pixels int) error {
	if pixels < 0 || pixels > 4096 || pixels%16 != 0 {
		return fmt.Errorf("the generator cannot use a resolution of %d: choose a multiple of 16, up to 4096", pixels)
	}
	return nil
}

func (o Options) check() error {
	switch {
	case strings.TrimSpace(o.Dir) == "":
		return errors.New("training needs a work folder for its checkpoints")
	case min(o.Steps, o.Batch, o.Rank, o.Resolution, o.SaveEvery, o.GPUs) < 0:
		return errors.New("steps, batch, rank, resolution, checkpoint interval and GPUs cannot be negative")
	case o.LearningRate < 0 || o.LearningRate > 1 || math.IsNaN(o.LearningRate):
		return fmt.Errorf("the learning rate is %v: choose one between 0 and 1, such as 1e-5", o.LearningRate)
	}
	return nil
}

func (o Options) train(ctx context.Context, j job) (Checkpoint, error) {
	err := o.check()
	if err != nil {
		return Checkpoint{}, err
	}
	if j.Dir, err = filepath.Abs(o.Dir); err != nil {
		return Checkpoint{}, err
	}
	if j.weights, err = resolve(o.Model, j.Kind); err != nil {
		return Checkpoint{}, err
	}
	if j.Model, err = j.identity(); err != nil {
		return Checkpoint{}, err
	}
	j.Rank, j.Resolution, j.Seed = cmp.Or(o.Rank, 16), cmp.Or(o.Resolution, defaultResolution), o.Seed
	j.SaveEvery = cmp.Or(o.SaveEvery, 25)

	work, err := openFolder(j.Dir, j.settings)
	if err != nil {
		return Checkpoint{}, err
	}
	defer work.close()
	o.Log = cmp.Or(o.Log, filepath.Join(j.Dir, logFile))
	if err := o.fit(ctx, j, work); err != nil {
		saved, _ := Latest(j.Dir)
		if saved.Step > 0 && errors.Is(err, ctx.Err()) {
			err = fmt.Errorf("training stopped; it resumes after step %d: %w", saved.Step, err)
		}
		return saved, err
	}
	_ = os.RemoveAll(filepath.Join(j.Dir, encodedFolder)) // a cache, and a large one
	return Latest(j.Dir)
}

// CheckSolver reports whether Python is there and the solver fits this machine, before its examples exist.
func CheckSolver(ctx context.Context, o SolverOptions) error {
	w, err := resolve(o.Model, KindSolver)
	if err != nil {
		return err
	}
	s, err := o.open()
	if err != nil {
		return err
	}
	defer s.close()
	_, err = s.admit(ctx, w.Base, use{kind: KindSolver, training: true, full: o.Full, gpus: o.GPUs})
	return err
}

// fit sizes the job to the machine and runs the steps that are left.
func (o Options) fit(ctx context.Context, j job, work *folder) error {
	done := work.latest.Step
	if o.Steps > 0 && done >= o.Steps {
		return nil
	}
	s, err := o.open()
	if err != nil {
		return err
	}
	defer s.close()
	m, err := s.admit(ctx, j.Base, use{kind: j.Kind, training: true, full: j.Full, gpus: o.GPUs})
	if err != nil {
		return err
	}
	j.GPUs, j.Processes, j.Resume = len(m.GPUs), max(1, len(m.GPUs)), work.latest.Dir
	perStep := j.Batch * j.Processes
	if j.Steps = cmp.Or(o.Steps, (j.visits+perStep-1)/perStep); done >= j.Steps {
		return nil
	}
	s.status("loading and training %s", j.Base)
	err = s.run(ctx, launch{recipe: string(j.Kind), job: j, gpus: m.GPUs, spread: true, abort: o.Abort}, func(e event) error {
		if e.Event != "step" {
			return nil
		}
		if err := work.record(e.Step); err != nil {
			return err
		}
		if o.OnStep != nil {
			o.OnStep(e.Step)
		}
		return nil
	})
	if saved, _ := Latest(j.Dir); saved.Step >= j.Steps {
		return nil // whatever happened after the last checkpoint, the work is done
	}
	return cmp.Or(err, s.fail(fmt.Errorf("training ended before step %d: run it again to resume", j.Steps)))
}
