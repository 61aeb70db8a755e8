package train

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
)

// DrawOptions say what draws, and how. A zero means the default.
type DrawOptions struct {
	Runtime
	Model      string // a generator's work folder or checkpoint, or an untrained model: DefaultGenerator
	Steps      int    // of sampling: 50
	Resolution int    // the side in pixels: the one it was trained at
	Seed       uint32
	OnDrawn    func(Drawing) // gets each drawing once its file is whole
}

// Draw writes a PNG file for each drawing, loading the model once. It replaces a file that exists.
// A picture depends on the seed and its instruction, not on its place in the list.
func Draw(ctx context.Context, drawings []Drawing, o DrawOptions) error {
	if len(drawings) == 0 || o.Steps < 0 {
		return errors.New("drawing needs an instruction and a positive number of steps")
	}
	if err := checkSide(o.Resolution); err != nil {
		return err
	}
	w, err := resolve(o.Model, KindGenerator)
	if err != nil {
		return err
	}
	if err := checkTargets(drawings); err != nil {
		return err
	}
	s, err := o.open()
	if err != nil {
		return err
	}
	defer s.close()
	m, err := s.admit(ctx, w.Base, use{kind: KindGenerator, gpus: 1})
	if err != nil {
		return err
	}
	size, _ := m.loaded(KindGenerator)
	job := map[string]any{
		"base": w.Base, "adapter": w.Adapter, "weight_bytes": size, "drawings": drawings,
		"steps": cmp.Or(o.Steps, 50), "resolution": cmp.Or(o.Resolution, w.trainedAt, defaultResolution), "seed": o.Seed,
	}
	s.status("loading %s", w.Base)
	return s.run(ctx, launch{recipe: "draw", job: job, gpus: m.GPUs}, func(e event) error {
		if e.Event == "drawn" && o.OnDrawn != nil && uint(e.Index) < uint(len(drawings)) {
			o.OnDrawn(drawings[e.Index])
		}
		return nil
	})
}

// checkTargets finds what would otherwise fail only after the model has loaded, and makes the files' folders.
func checkTargets(drawings []Drawing) error {
	taken := map[string]bool{}
	for i, d := range drawings {
		file := filepath.Clean(d.Picture)
		switch {
		case blank(d.Instruction):
			return fmt.Errorf("instruction %d is empty: say what to draw", i+1)
		case !strings.EqualFold(filepath.Ext(file), ".png"):
			return fmt.Errorf("cannot draw into %q: choose a name that ends in .png", d.Picture)
		case taken[file]:
			return fmt.Errorf("two pictures would be written to %s: give each its own file", file)
		}
		taken[file] = true
		if err := os.MkdirAll(filepath.Dir(file), 0o755); err != nil {
			return fmt.Errorf("make the picture's folder: %w", err)
		}
	}
	return nil
}
