package cli

import (
	"bytes"
	"image"
	"image/png"
	"os"
	"strings"
	"testing"

	"mmforge/runstore"
)

func TestExportCommand(t *testing.T) {
	t.Chdir(t.TempDir())
	const known = "A chord of length 16 lies at distance 6 from the centre of a circle. How long is the radius of that circle?"
	check := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	check(os.WriteFile("one.csv", []byte("question,answer\nFind x.,1\n"), 0o644))
	check(os.WriteFile("two.csv", []byte("question,answer\n"+known+",10\n"), 0o644))
	for at, question := range []string{"Find x.", known} {
		run, err := runstore.Create("ab"[at:at+1], runstore.Manifest{})
		check(err)
		check(run.SaveManifest())
		var picture bytes.Buffer
		check(png.Encode(&picture, image.NewGray(image.Rect(0, 0, 20+at, 20))))
		check(run.Commit(runstore.Change{ImageID: "p", Files: map[string][]byte{"p.png": picture.Bytes()}, Results: []*runstore.Result{{
			Stage: runstore.Difficulty, Stamp: runstore.Stamp{Image: "p.png"},
			Problems: []runstore.Problem{{ID: "p-\x1b[31m1", Question: question, Answer: "1", Status: runstore.Qualified}},
		}}}))
		check(run.Close())
	}
	for _, step := range []struct {
		args string
		code int
		want string
	}{
		{"--run-dir a b --format VERL", 0, "Exported 2 problems as verl"},
		{"--exclude one.csv two.csv --run-dir a b --format csv", 0, "p-1: same wording as two.csv"},
		{"--run-dir a --format html --status Qualified,too-hard solved --run-dir=b", 0, "Exported 2 problems"},
		{"--run-dir a --format csv --accepted", exitError, "no problem has status qualified, accepted in review"},
		{"--run-dir a c --format csv", exitError, "c is not a run folder"},
		{"a --run-dir b --format csv", exitUsage, `unexpected argument "a"`},
		{"--run-dir a --format xml", exitUsage, "choose jsonl, imagefolder"},
		{"--run-dir a --format csv --test-share 10", exitUsage, "such as 0.1"},
		{"--run-dir a --format csv --status good", exitUsage, "choose qualified"},
		{"--run-dir a --format csv --difficulty 50-90", exitUsage, "such as 0.5-0.9"},
	} {
		var out bytes.Buffer
		args := append([]string{"export", "--out", "out"}, strings.Fields(step.args)...)
		if code := Main(args, Streams{Out: &out, Err: &out}, nil); code != step.code || !strings.Contains(out.String(), step.want) {
			t.Errorf("%s: exit %d\n%s", step.args, code, &out)
		}
	}
}
