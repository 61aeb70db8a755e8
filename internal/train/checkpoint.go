package train

import (
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"mmforge/internal/disk"
)

// markFile is the last thing that a recipe writes into a checkpoint.
const markFile = "mmforge.json"

// ErrNoCheckpoint is wrapped by the error for a work folder in which nothing has been saved.
var ErrNoCheckpoint = errors.New("no checkpoint")

// A Checkpoint is a whole saved state of a training.
type Checkpoint struct {
	Dir        string `json:"-"`
	Step       int    `json:"-"`
	Kind       Kind   `json:"kind"`
	Base       string `json:"base"` // the model that training began from
	Full       bool   `json:"full"` // Dir holds a whole model, not a LoRA on Base
	Resolution int    `json:"resolution"`
}

// Latest returns the work folder's newest whole checkpoint.
func Latest(dir string) (Checkpoint, error) {
	entries, err := os.ReadDir(dir)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return Checkpoint{}, err
	}
	var latest Checkpoint
	for _, entry := range entries {
		if stepOf(entry.Name()) <= latest.Step {
			continue
		}
		c, err := readCheckpoint(filepath.Join(dir, entry.Name()))
		if err == nil {
			latest = c
		} else if !errors.Is(err, fs.ErrNotExist) {
			return Checkpoint{}, err
		}
	}
	if latest.Dir == "" {
		return latest, fmt.Errorf("%s has %w: train first", dir, ErrNoCheckpoint)
	}
	return latest, nil
}

// stepOf is the step that a checkpoint folder is named for, or 0 for any other name.
func stepOf(name string) int {
	digits, named := strings.CutPrefix(name, "checkpoint-")
	step, err := strconv.Atoi(digits)
	if !named || err != nil {
		return 0
	}
	return step
}

func readCheckpoint(dir string) (Checkpoint, error) {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return Checkpoint{}, err
	}
	c := Checkpoint{Dir: dir, Step: stepOf(filepath.Base(dir))}
	return c, readJSON(filepath.Join(dir, markFile), &c)
}

func readJSON(path string, into any) error {
	data, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	if err := json.Unmarshal(data, into); err != nil {
		return fmt.Errorf("%s is damaged (%w): restore it, or move its folder away", path, err)
	}
	return nil
}

// weights are what a recipe loads: a whole model, and perhaps a LoRA on it.
type weights struct {
	Base    string `json:"base"`
	Adapter string `json:"adapter"`

	trainedAt int // the resolution of the training that made them, if any
}

// resolve turns a Hub name, a model's folder, a work folder or a checkpoint into weights.
func resolve(model string, kind Kind) (weights, error) {
	var c Checkpoint
	var err error
	switch {
	case model == "" && kind == KindSolver:
		return weights{Base: DefaultSolver}, nil
	case model == "":
		return weights{Base: DefaultGenerator}, nil
	case disk.Exists(filepath.Join(model, markFile)):
		c, err = readCheckpoint(model)
	case disk.Exists(filepath.Join(model, settingsFile)):
		c, err = Latest(model)
	case disk.Exists(model):
		base, err := filepath.Abs(model)
		return weights{Base: base}, err
	case filepath.IsAbs(model) || strings.Count(model, "/") > 1 || strings.ContainsAny(model[:1], ".-~") || strings.Contains(model, `\`):
		err = fmt.Errorf("%s is neither a folder nor a Hub name such as %s: check the path", model, DefaultSolver)
	default:
		return weights{Base: model}, nil
	}
	switch {
	case err != nil:
		return weights{}, err
	case c.Kind != kind:
		return weights{}, fmt.Errorf("%s holds a %s: name a %s", model, c.Kind, kind)
	case c.Full:
		return weights{Base: c.Dir, trainedAt: c.Resolution}, nil
	}
	return weights{Base: c.Base, Adapter: c.Dir, trainedAt: c.Resolution}, nil
}

// identity names the weights, a LoRA by its content.
func (w weights) identity() (string, error) {
	if w.Adapter == "" {
		return w.Base, nil
	}
	file, err := os.Open(filepath.Join(w.Adapter, "adapter_model.safetensors"))
	if err != nil {
		return "", fmt.Errorf("read the LoRA to build on: %w", err)
	}
	defer func() { _ = file.Close() }()
	sum := sha256.New()
	_, err = io.Copy(sum, file)
	return fmt.Sprintf("%s with LoRA %.6x", w.Base, sum.Sum(nil)), err
}
