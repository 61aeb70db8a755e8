package train

import (
	"context"
	"errors"
	"fmt"
)

// ErrTooSmall is wrapped by the refusal of a model that cannot fit this machine. No weights have been fetched.
var ErrTooSmall = errors.New("this machine is too small")

// A machine is what the probe recipe finds out about this computer and one model. Sizes are in bytes.
type machine struct {
	Parts    map[string]int64 `json:"parts"`    // weights by subfolder, the top one being ""
	Pipeline bool             `json:"pipeline"` // it is a diffusers model
	Download int64            `json:"download"` // weights not yet here
	Disk     int64            `json:"disk"`     // free where they would go
	Memory   int64            `json:"memory"`
	GPUs     []gpu            `json:"gpus"`
}

type gpu struct {
	ID     string `json:"id"`
	Memory int64  `json:"memory"`
}

// A use is what a model is loaded for.
type use struct {
	kind     Kind
	training bool
	full     bool
	gpus     int // 0 for all
}

// admit checks that the model suits the use and fits. The machine that it returns has only the GPUs to use.
func (s *session) admit(ctx context.Context, model string, u use) (machine, error) {
	s.status("checking that %s fits this machine", model)
	var m machine
	err := s.run(ctx, launch{recipe: "probe", job: weights{Base: model}, light: true}, func(e event) error {
		if e.Event == "machine" {
			m = e.Machine
		}
		return nil
	})
	switch {
	case err != nil:
		return m, err
	case u.kind == KindGenerator && !m.Pipeline:
		return m, fmt.Errorf("%s is not a diffusers model: choose one like %s", model, DefaultGenerator)
	case u.kind == KindSolver && (m.Pipeline || m.Parts[""] == 0):
		return m, fmt.Errorf("%s is not a transformers model: choose one like %s", model, DefaultSolver)
	case u.training && u.gpus > len(m.GPUs):
		return m, fmt.Errorf("asked for %d GPUs, but found %d: ask for fewer, or check nvidia-smi and CUDA_VISIBLE_DEVICES", u.gpus, len(m.GPUs))
	case u.gpus > 0:
		m.GPUs = m.GPUs[:min(u.gpus, len(m.GPUs))]
	}
	if !s.SkipCheck {
		if err := m.fits(model, u); err != nil {
			return m, err
		}
	}
	if len(m.GPUs) == 0 {
		s.status("no NVIDIA GPU was found, so this will be slow")
	}
	if m.Download > 0 {
		s.status("%s of weights will be downloaded", gib(m.Download))
	}
	if s.Python == "" {
		s.status("uv is preparing Python's packages: several GiB the first time")
	}
	return m, nil
}

// loaded returns the size of all the weights that the use reads, and of their largest part.
func (m machine) loaded(kind Kind) (all, largest int64) {
	if kind == KindSolver {
		return m.Parts[""], m.Parts[""] // subfolders hold copies in other formats
	}
	for name, size := range m.Parts {
		if name != "" {
			all, largest = all+size, max(largest, size)
		}
	}
	return all, largest
}

// fits compares the machine with a lower bound on what the use needs, taking the files to hold 16-bit weights.
func (m machine) fits(model string, u use) error {
	all, need := m.loaded(u.kind) // a pipeline's parts take turns on the GPU
	onCPU := len(m.GPUs) == 0
	if u.kind == KindGenerator && !u.training && onCPU {
		need = all
	}
	switch {
	case u.full:
		need *= 8 // 32-bit weights, their gradients and Adam's two moments
	case onCPU:
		need *= 2 // 32-bit weights
	}
	need += need / 8 // the least that activations take
	refuse := func(need int64, of string, has int64, next string) error {
		return fmt.Errorf("%w for %s, which needs at least %s of %s and has %s: %s", ErrTooSmall, model, gib(need), of, gib(has), next)
	}
	if onCPU && need > m.Memory {
		return refuse(need, "memory without a GPU", m.Memory, "choose a smaller model or a machine with a GPU")
	}
	for _, g := range m.GPUs {
		if need > g.Memory { // each holds a whole copy
			return refuse(need, "memory on each GPU", g.Memory, "choose a smaller model or a larger GPU")
		}
	}
	if m.Download > m.Disk {
		return refuse(m.Download, "disk", m.Disk, "free some, or point HF_HOME at a larger disk")
	}
	return nil
}

func gib(bytes int64) string { return fmt.Sprintf("%.1f GiB", float64(bytes)/(1<<30)) }
