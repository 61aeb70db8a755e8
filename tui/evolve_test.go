package tui

import (
	"errors"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"mmforge/internal/config"
	"mmforge/runstore"
)

func TestATeachersRunShowsFamiliesAndFollowsReviews(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "run")
	run, err := runstore.Create(dir, runstore.Manifest{Command: runstore.EvolveCommand, Settings: config.Defaults()})
	must(t, err)
	must(t, run.SaveManifest())
	const drawing = "A, B, C = triangle(3, 4, 5)\npolygon(A, B, C)\n"
	for program, p := range map[string]runstore.Problem{
		"ask(dist(A, B))\n":    {ID: "s-a", ImageID: "s", Question: "Find $AB$.", Status: runstore.Qualified, Mistake: "took 4 for AB"},
		"ask(area(A, B, C))\n": {ID: "s_r1-a", ImageID: "s_r1", Round: 1, ParentID: "s-a", Question: "Find $x^2$.", Status: runstore.Qualified, Diagnosis: "misread a label"},
		"ask(\x1b[31m)\n":      {ID: "s_r2-a", ImageID: "s_r2", Round: 2, ParentID: "s_r1-a", DropKind: "wrong answer", DropReason: "the figure measures 6"},
		"ask(1)\n":             {ID: "t-a", ImageID: "t", Question: "Another seed.", Status: runstore.Qualified},
	} {
		p.Answer, p.Image, p.Program = "4", "p.png", "p.star"
		result := &runstore.Result{Stage: runstore.Evolve, Stamp: runstore.Stamp{Image: p.Image}, Problems: []runstore.Problem{p}}
		if p.DropKind != "" {
			result.Problems, result.Dropped = nil, result.Problems
		}
		must(t, run.Commit(runstore.Change{ImageID: p.ImageID, Results: []*runstore.Result{result}, Files: map[string][]byte{p.Image: triangle(t), p.Program: []byte(drawing + program)}}))
	}
	must(t, run.SaveEvolution(runstore.Evolution{Seeds: 2, Rounds: []runstore.Round{{Number: 1, Size: 3, Tried: 2, Failed: 1, Done: true}, {Number: 2, Size: 9}}}))
	_, err = run.ListCurriculum()
	must(t, err)
	must(t, run.Close())

	d := drive(t, Options{Dir: dir}, 120, 44)
	for _, step := range [][2]string{
		{"", "solver failed 1 of 2"}, {"", "unfinished"}, {"", "took 4 for AB"}, {"down", "misread a label"}, {"", "- ask(dist(A, B))"}, {"", "+ ask(area(A, B, C))"},
		{"down", "the figure measures 6"}, {"P", "misread a label"}, {"r", "from the same parent"}, {"esc right", "Another seed."}, {"left down x", "0 kept · 0 refused"},
	} {
		d.press(step[0])
		d.until(func() bool { return strings.Contains(d.text(), step[1]) })
	}
	listing, err := os.ReadFile(run.CurriculumPath())
	if must(t, err); strings.Count(string(listing), "\n") != 2 || strings.Contains(string(listing), "s_r1") {
		t.Errorf("after the rejection the curriculum is\n%s", listing)
	}
}

// BenchmarkLineage runs from a key to its frame, in a run of the default size with a listing to keep up.
func BenchmarkLineage(b *testing.B) {
	dir := filepath.Join(b.TempDir(), "run")
	run, err := runstore.Create(dir, runstore.Manifest{Command: runstore.EvolveCommand, Settings: config.Defaults()})
	must(b, err)
	must(b, run.SaveManifest())
	files := map[string][]byte{"p.png": triangle(b), "p.star": []byte(strings.Repeat("draw(A, B)\n", 20))}
	for i := range 2500 {
		p := runstore.Problem{ImageID: "f" + strconv.Itoa(i), Image: "p.png", Program: "p.star", Status: runstore.Qualified, Question: "Find $x^2$.", Solution: strings.Repeat("So $x = 2$. ", 80)}
		if p.ID = p.ImageID + "-a"; i >= 108 {
			p.ParentID, p.Round = "f"+strconv.Itoa(i%108)+"-a", 1
		}
		result := &runstore.Result{Stage: runstore.Evolve, Stamp: runstore.Stamp{Image: p.Image}, Problems: []runstore.Problem{p}}
		must(b, run.Commit(runstore.Change{ImageID: p.ImageID, Results: []*runstore.Result{result}, Files: files}))
	}
	_, err = run.ListCurriculum()
	must(b, errors.Join(err, run.Close()))
	for _, keys := range []string{"j", "x u"} {
		b.Run(keys, func(b *testing.B) {
			d := drive(b, Options{Dir: dir}, 160, 48)
			d.until(func() bool { return strings.Contains(d.text(), "1 of 2,500") })
			timeKeys(b, d, keys)
		})
	}
}
