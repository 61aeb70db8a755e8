package cli

import (
	"os"
	"strings"
	"testing"
)

func TestTheWholeCycle(t *testing.T) {
	enterWorkplace(t)
	t.Setenv("MMFORGE_BASE_URL", startProvider(t, true))
	pretendUV(t)
	const evolve = "evolve --run-dir output/cycle --num-images 4 --attempts 2 "
	walk(t, []step{
		{evolve + "--sizes 5 --max-tokens 99", exitUsage, "--max-tokens is a setting of training"},
		{evolve + "--sizes 5 --train --test-share 0", 0, "round 1: the trained solver is in"},
		{evolve + "--sizes 5,7", exitError, "trains its solver between rounds"},
		{evolve + "--sizes 5,7 --train --test-share 0", 0, "round 1: serving the trained solver"},
		{evolve + "--sizes 5,7,8 --train=false --dry-run", 0, "1 round to do"},
		{"rerun --run-dir output/cycle --stage evolve --image nothing --dry-run", exitError, "has no picture"},
		{"draw circle", exitError, "no generator has been trained"},
		{"train generator --run-dir output/cycle --test-share 0 --steps 3", 0, "step 3 is saved"},
		{"train generator --run-dir output/cycle --test-share 0 --out output/later/train/generator --python nowhere", exitError, "is no interpreter"},
		{"draw circle", 0, ".png"},
		{"draw circle --model Qwen/Qwen-Image", 0, ".png"},
		{"eval --diagrams --input drawn/metadata.jsonl --dry-run", 0, "2 problems to score"},
	})
	for file, want := range map[string]string{
		"output/cycle/evolve.json":                 "@round-1-step-",
		"output/cycle/train/round-2/training.json": "with LoRA",
		"drawn/metadata.jsonl":                     "generator at step 3",
	} {
		if text, _ := os.ReadFile(file); !strings.Contains(string(text), want) {
			t.Errorf("%s lacks %q: %s", file, want, text)
		}
	}
}
