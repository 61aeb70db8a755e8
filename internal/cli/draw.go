package cli

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"mmforge/internal/disk"
	"mmforge/internal/train"
	"mmforge/pipeline/lessons"
	"mmforge/runstore"
	"mmforge/runstore/export"
)

// A drawn picture's line in the folder's metadata.jsonl, which `eval --diagrams` reads.
type drawn struct {
	File   string `json:"file_name"`
	Prompt string `json:"prompt"`
	// Generator is the row's category, so that eval scores each one that has drawn into the folder apart.
	Generator string `json:"category"`
}

func drawCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "draw [INSTRUCTION...]",
		Short: "Draw figures with a trained diagram generator",
		Long: `Writes a picture for each instruction, and lists them in metadata.jsonl for eval --diagrams.
With --run-dir and no instruction, it draws the instructions of the run's test split.`,
		Example: `  mmforge draw "Triangle ABC with a right angle at B, and its altitude BD"
  mmforge draw --run-dir output/evolved --out drawn`,
	}
	var o train.DrawOptions
	var runDir, out string
	var testShare float64
	f := cmd.Flags()
	f.StringVar(&runDir, "run-dir", "", "the run whose generator draws (default: the one trained last under "+runsDir+")")
	f.StringVar(&o.Model, "model", "", "a training's folder or an untrained model, in its place")
	f.StringVar(&out, "out", "drawn", "the folder for the pictures")
	f.Float64Var(&testShare, "test-share", export.DefaultTestShare, "the size of the run's test split, as for train")
	f.IntVar(&o.Steps, "steps", 0, "sampling steps (default 50)")
	f.IntVar(&o.Resolution, "resolution", 0, "the side in pixels (default: as it was trained)")
	f.Uint32Var(&o.Seed, "seed", 1, "the same seed and instruction give the same picture")
	runtimeFlags(f, &o.Runtime)
	cmd.RunE = func(cmd *cobra.Command, instructions []string) (err error) {
		if len(instructions) == 0 && runDir != "" {
			_, test, err := export.Split(cmd.Context(), runDir, testShare)
			if err != nil {
				return err
			}
			for _, row := range test {
				instructions = append(instructions, row.Instruction)
			}
		}
		if instructions = slices.DeleteFunc(instructions, func(text string) bool { return strings.TrimSpace(text) == "" }); len(instructions) == 0 {
			return usagef("give an instruction, or --run-dir with a run of evolve that has a test split")
		}
		if o.Model == "" {
			if o.Model = trainedGenerator(runDir); o.Model == "" {
				return errors.New("no generator has been trained; run `mmforge train generator --run-dir D`, or name one with --model")
			}
		}
		return draw(cmd, instructions, out, o)
	}
	return cmd
}

// trainedGenerator returns the folder of the run's generator, or with no run of the one trained last; or "".
func trainedGenerator(runDir string) string {
	trained := func(dir string) bool { _, err := train.Latest(dir); return err == nil }
	within := filepath.Join(lessons.Dir, string(train.KindGenerator))
	if runDir == "" {
		return newest(filepath.Join(runsDir, "*", within), trained)
	}
	if dir := filepath.Join(runDir, within); trained(dir) {
		return dir
	}
	return ""
}

func draw(cmd *cobra.Command, instructions []string, out string, o train.DrawOptions) error {
	listing := filepath.Join(out, "metadata.jsonl")
	listed, err := runstore.ReadLines[drawn](listing)
	if err != nil && !errors.Is(err, os.ErrNotExist) {
		return err
	}
	if slices.ContainsFunc(listed, func(d drawn) bool { return d.Prompt == "" }) {
		return fmt.Errorf("%s is not a listing of drawn pictures; name another folder with --out", listing)
	}
	generator := o.Model
	if checkpoint, err := train.Latest(o.Model); err == nil { // an untrained model has none
		generator += fmt.Sprint(" at step ", checkpoint.Step)
	}
	var drawings []train.Drawing
	for _, instruction := range instructions {
		// Whatever changes the picture is in its name, so that none replaces another.
		name := runstore.Fingerprint(instruction, generator, fmt.Sprint(o.Seed, o.Steps, o.Resolution)) + ".png"
		drawings = append(drawings, train.Drawing{Instruction: instruction, Picture: filepath.Join(out, name)})
	}
	before := len(listed)
	o.OnStatus = progressTo(cmd)
	o.OnDrawn = func(d train.Drawing) {
		if line := (drawn{filepath.Base(d.Picture), d.Instruction, generator}); !slices.Contains(listed, line) {
			listed = append(listed, line)
		}
		printLines(cmd.OutOrStdout(), []string{d.Picture})
	}
	if err = train.Draw(cmd.Context(), drawings, o); len(listed) == before {
		return err
	}
	lines, failure := runstore.EncodeLines(listed...)
	if failure == nil {
		failure = disk.Replace(listing, lines)
	}
	return errors.Join(err, failure)
}
