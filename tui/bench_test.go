package tui

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"mmforge/corpus"
	"mmforge/internal/config"
	"mmforge/runstore"
	"mmforge/runstore/index"
)

// benchRun is the run in MMFORGE_BENCH_RUN, or a temporary one. If it is not there yet, it is made with
// MMFORGE_BENCH_PICTURES pictures. 100,000 take 8 GB, and are best made on a file system in memory.
func benchRun(b *testing.B) string {
	dir := cmp.Or(os.Getenv("MMFORGE_BENCH_RUN"), filepath.Join(b.TempDir(), "run"))
	if _, err := runstore.Open(dir); err != nil {
		pictures, _ := strconv.Atoi(os.Getenv("MMFORGE_BENCH_PICTURES"))
		synthesize(b, dir, cmp.Or(pictures, 500))
	}
	return dir
}

// synthesize writes a finished, simulated run of six problems a picture, with its journal.
func synthesize(t testing.TB, dir string, pictures int) {
	t.Helper()
	run, err := runstore.Create(dir, runstore.Manifest{Command: "run", Simulated: true, Settings: config.Defaults()})
	must(t, err)
	entries := make([]corpus.Entry, pictures)
	for i := range entries {
		id := fmt.Sprintf("fig_%06d", i)
		entries[i] = corpus.Entry{ImageID: id, Image: id + ".png", Seeds: []corpus.Seed{{ID: id, Question: "Find the area of $ABC$.", Answer: "12"}}}
	}
	must(t, run.Choose(entries))
	must(t, run.SaveManifest())
	random, drawing, at := rand.New(rand.NewPCG(1, 2)), triangle(t), time.Date(2027, 1, 1, 9, 0, 0, 0, time.UTC)
	var writers errgroup.Group // many, so that they share the journal's syncs
	writers.SetLimit(1000)
	for _, entry := range entries {
		results := syntheticResults(random, entry)
		var calls []*runstore.Call
		call := func(role, stage string, problems ...string) {
			at = at.Add(100 * time.Millisecond)
			calls = append(calls, &runstore.Call{ImageID: entry.ImageID, Stage: stage, Step: role, Role: role, Model: "synthetic", Problems: problems,
				At: at, PromptTokens: 3000, CompletionTokens: 2500, CostUSD: new(0.01)})
		}
		call("generate", "generate")
		call("verify", "verify")
		for _, p := range results[2].Problems {
			for range p.Attempts {
				call("target", "difficulty", p.ID)
			}
		}
		writers.Go(func() error {
			for _, call := range calls {
				if err := run.Record(call, runstore.Exchange{Reply: "A synthetic reply."}); err != nil {
					return err
				}
			}
			return run.Commit(runstore.Change{ImageID: entry.ImageID, Results: results, Files: map[string][]byte{entry.Image: drawing}})
		})
	}
	must(t, writers.Wait())
	must(t, run.Close())
}

var vocabulary = strings.Fields(`the a of and in on at with to is meets triangle circle tangent chord secant radius diameter midpoint bisector
	altitude median centroid incircle hexagon rhombus trapezoid parallel perpendicular shaded region sector arc vertex diagonal folded reflected`)

func syntheticResults(random *rand.Rand, entry corpus.Entry) []*runstore.Result {
	prose := func(words int) string {
		picked := make([]string, words)
		for i := range picked {
			picked[i] = vocabulary[random.IntN(len(vocabulary))]
		}
		return strings.Join(picked, " ")
	}
	word := func(kind string, of int) string { return fmt.Sprint(kind, "_", random.IntN(of)) }
	var results []*runstore.Result
	for _, stage := range runstore.Chain {
		results = append(results, &runstore.Result{Stage: stage, Stamp: runstore.Stamp{Image: entry.Image, Passes: 1, CostUSD: 0.05}})
	}
	for range 6 {
		p := runstore.Problem{
			ImageID: entry.ImageID, Image: entry.Image, SeedID: entry.ImageID, Source: word("source", 5), Simulated: true, CostUSD: random.Float64() / 10,
			Question:  fmt.Sprintf(`In the figure $\angle ABC = %d^\circ$, %s. Find $\frac{AB^2}{\sqrt{%d}}$. 求阴影部分的面积。`, random.IntN(180), prose(30), random.IntN(999)),
			Templates: runstore.Templates{Transform: word("transform", 7), Type: word("type", 7), Style: word("style", 4)}, Solution: prose(25),
		}
		p.ID = runstore.ProblemID(p.ImageID, p.Question)
		p.SetAnswer(fmt.Sprintf(`\frac{%d\sqrt{3}}{7}`, random.IntN(999)))
		results[0].Problems = append(results[0].Problems, p)
		fate := random.IntN(20)
		if p.VerifyModel = "synthetic"; fate < 4 {
			p.DropKind, p.DropReason = "invalid", prose(8)
			results[1].Dropped = append(results[1].Dropped, p)
			continue
		}
		results[1].Problems = append(results[1].Problems, p)
		attempts := slices.Repeat([]runstore.Attempt{{Reply: prose(12), Answer: "1", Grade: runstore.Grade{Verdict: runstore.Wrong, GradedBy: runstore.ByRules}}}, 4)
		switch p.Status = runstore.Qualified; {
		case fate < 14:
			p.Status, attempts = runstore.Solved, attempts[:1+random.IntN(4)]
			attempts[len(attempts)-1].Verdict = runstore.Right
		case fate == 14:
			p.Status, p.SecondSolve = runstore.Disputed, &runstore.SecondSolve{Answer: "2", Solution: prose(25), Valid: true, NeedsImage: true}
		}
		p.SetAttempts(attempts)
		results[2].Problems = append(results[2].Problems, p)
	}
	return results
}

func openIndex(b *testing.B, dir string) *index.Snapshot {
	run, err := runstore.Open(dir)
	must(b, err)
	x, err := index.Open(run)
	must(b, err)
	b.Cleanup(func() { _ = x.Close() })
	now, err := x.CatchUp(b.Context())
	must(b, err)
	return now
}

func BenchmarkRebuildIndex(b *testing.B) {
	dir := benchRun(b)
	for b.Loop() {
		must(b, os.RemoveAll(filepath.Join(dir, ".cache")))
		openIndex(b, dir)
	}
}

// BenchmarkFirstFrame runs from nothing to a frame that shows a problem.
func BenchmarkFirstFrame(b *testing.B) {
	dir := benchRun(b)
	openIndex(b, dir)
	for b.Loop() {
		d := drive(b, Options{Dir: dir}, 160, 48)
		d.until(func() bool { return d.run.problems.shown != nil })
		d.stop()
	}
}

// BenchmarkKey runs from a key to the frame that shows its effect.
func BenchmarkKey(b *testing.B) {
	dir := benchRun(b)
	openIndex(b, dir)
	for _, c := range []struct{ name, first, keys string }{
		{"next problem", "", "j"}, {"next problem of all by cost", "left s s s", "j"}, {"page", "left", "pgdown"}, {"ends", "left", "G g"},
		{"next picture", "shift+tab", "j"}, {"shelf", "", "right"}, {"sort", "left", "s"}, {"view", "", "tab"}, {"accept and undo", "", "a u"},
	} {
		b.Run(c.name, func(b *testing.B) {
			d := drive(b, Options{Dir: dir}, 160, 48)
			d.until(func() bool { return d.run.problems.shown != nil })
			d.press(c.first)
			timeKeys(b, d, c.keys)
		})
	}
}

func BenchmarkSearch(b *testing.B) {
	now := openIndex(b, benchRun(b))
	for _, text := range []string{"fig_000123", "e", "tangent chord", `\angle ABC = 60`, "阴影", "nowhere"} {
		b.Run(text, func(b *testing.B) {
			blanks := ""
			for b.Loop() {
				blanks += " " // another text, so that no result is remembered
				_, err := now.Find(index.Query{Shelf: index.Generated, Filter: index.Filter{Text: text + blanks}})
				must(b, err)
			}
		})
	}
}

func timeKeys(b *testing.B, d *driver, keys string) {
	var times []time.Duration
	for b.Loop() {
		for key := range strings.FieldsSeq(keys) {
			start := time.Now()
			d.press(key)
			times = append(times, time.Since(start))
		}
	}
	slices.Sort(times)
	b.ReportMetric(times[len(times)/2].Seconds()*1000, "p50-ms")
	b.ReportMetric(times[len(times)*99/100].Seconds()*1000, "p99-ms")
}
