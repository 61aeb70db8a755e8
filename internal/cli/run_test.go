package cli

import (
	"context"
	"io/fs"
	"os"
	"path/filepath"
	"runtime/debug"
	"strings"
	"testing"

	"mmforge/internal/llm/loopback"
	"mmforge/runstore"
)

func everyFile() (list string) {
	_ = filepath.WalkDir(".", func(path string, _ fs.DirEntry, _ error) error {
		data, _ := os.ReadFile(path)
		list += path + runstore.Fingerprint(string(data))
		return nil
	})
	return list
}

func TestRunCommands(t *testing.T) {
	enterWorkplace(t)
	walk(t, []step{
		{"status", exitUsage, "there is no run under output"},
		{"run --run-dir output/whole --all", 0, "in `mmforge review output/whole`"},
		{"status", 0, "whole (finished)"},
		{"demo --sizes 20 --dry-run", 0, "1 round to do"},
		{"--version", 0, "mmforge 0.1.0-dev (go"},
		{"run --dry-run --until-qualified 0", 0, "5 pictures to do"},
		{"run --dry-run --until-qualified 9", 0, "8 pictures to do"},
		{"run --run-dir poor --budget 0.001", exitWorkLeft, "the next picture would cost about $"},
		{"run --run-dir first --num-images 1 --per-image 2 --skip-verify", 0, "2 not verified"},
		{"verify --run-dir first", 0, "verify is stale for 1 picture"},
	})

	busy, err := runstore.Open("poor")
	if err != nil || busy.Claim() != nil || os.Remove("first/run.json") != nil {
		t.Fatal("can't set the scene", err)
	}
	defer busy.Close()
	before := everyFile()
	for line, want := range map[string]string{
		"run --seed-dir nowhere":                   "no corpus in nowhere",
		"run --run-dir multimodal_math_seed":       "is not a run folder and is not empty",
		"evolve --run-dir multimodal_math_seed":    "is not a run folder and is not empty",
		"run --run-dir poor/run.json":              "name a new folder",
		"run --run-dir first":                      "has lost its run.json",
		"run --run-dir poor":                       "another process is running",
		"status --run-dir poor/run.json":           "is not a run folder",
		"run --until-qualified 5 --skip-verify":    "would never be met",
		"generate --until-qualified 5":             "needs all three stages",
		"run --budget 5 --target-model home-grown": "the price of home-grown is unknown",
	} {
		if code, out := invoke(line); code == 0 || !strings.Contains(out, want) || strings.Count(out, "\n") != 1 || everyFile() != before {
			t.Errorf("%s: want one line with %q and nothing changed; exit %d\n%s", line, want, code, out)
		}
	}
}

func TestCheckCommand(t *testing.T) {
	const key = "sk-right-0123456789"
	server, err := loopback.Start(func(_ context.Context, call loopback.Call) loopback.Answer {
		if call.Key != key {
			return loopback.Answer{Status: 401, Code: "invalid_api_key", Text: "Incorrect API key " + call.Key}
		}
		if answer, odd := map[string]loopback.Answer{
			"blind":   {Text: "Red."},
			"missing": {Status: 404, Code: "model_not_found"},
			"dear":    {Status: 403, Code: "insufficient_user_quota"},
			"pensive": {Text: "<think>Let me look", Finish: "length"},
		}[call.Model]; odd {
			return answer
		}
		return loopback.Answer{Text: "Green."}
	})
	if err != nil {
		t.Fatal(err)
	}
	defer server.Close()
	t.Chdir(t.TempDir())
	for _, c := range []struct {
		flags string
		code  int
		want  string
	}{
		{"", 0, "gpt-5.5 " + server.URL + " accepted yes yes 5 / 0.5 / 30"},
		{"--role judge", 0, "accepted yes not needed"},
		{"--api-key sk-wrong-0123456789", exitError, "5 of 5 roles can't be used"},
		{"--target-model blind", exitError, "accepted yes no unknown"},
		{"--target-model missing", exitError, "– no – unknown"},
		{"--target-model dear", exitError, "no balance"},
		{"--target-model pensive", 0, "accepted yes – unknown"},
		{"--role nobody", exitUsage, "--role takes"},
	} {
		code, out := invoke("check --base-url " + server.URL + " --api-key " + key + " " + c.flags)
		if code != c.code || !strings.Contains(strings.Join(strings.Fields(out), " "), c.want) || strings.Contains(out, "0123456789") {
			t.Errorf("%s: exit %d\n%s", c.flags, code, out)
		}
	}
}

func TestABuildInACloneNamesItsCommit(t *testing.T) {
	got := describeBuild(&debug.BuildInfo{Settings: []debug.BuildSetting{
		{Key: "vcs.revision", Value: "0123456789abcdef"}, {Key: "vcs.time", Value: "2027-01-02T10:00:00Z"}, {Key: "vcs.modified", Value: "true"},
	}})
	if !strings.HasPrefix(got, "commit 0123456 of 2027-01-02, with local changes, go") {
		t.Error(got)
	}
}
