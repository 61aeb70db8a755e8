package export_test

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"image/jpeg"
	"image/png"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/kovidgoyal/imaging"

	"mmforge/corpus"
	identity "mmforge/corpus/pixels"
	"mmforge/runstore"
	"mmforge/runstore/export"
)

func questions(rows []row) string {
	var all []string
	for _, r := range rows {
		all = append(all, r.Question)
	}
	slices.Sort(all)
	return strings.Join(all, " ")
}

func TestFiltersFollowTheReview(t *testing.T) {
	run := newRun(t, "first", false)
	with := func(name string, status runstore.Status, difficulty float64) runstore.Problem {
		p := problem(name, "1")
		p.Status, p.Difficulty = status, &difficulty
		return p
	}
	right := 0.7
	tried := change("a", drawing(1), with("plain", runstore.Qualified, 1), with("bad", runstore.Qualified, 1), with("settled", runstore.Disputed, 1),
		with("open", runstore.Disputed, 1), with("easy", runstore.Solved, 1-right), with("mended", runstore.Qualified, 1))
	stored := tried.Results[0].Problems
	waiting := runstore.Problem{ID: "w", Question: "waiting"}
	tried.Results = slices.Insert(tried.Results, 0, &runstore.Result{Stage: runstore.Verify, Stamp: tried.Results[0].Stamp,
		Problems: []runstore.Problem{waiting, {ID: stored[0].ID, Question: "plain"}}})
	must(t, run.Commit(tried))
	must(t, run.Decide(stored[1], runstore.Review{Decision: runstore.Reject}))
	must(t, run.Decide(stored[2], runstore.Review{Decision: runstore.Accept}))
	must(t, run.Decide(stored[5], runstore.Review{Decision: runstore.Accept, Answer: "99"})) // what the target said
	for want, filter := range map[string]export.Filter{
		"plain settled":                          {},
		"settled":                                {Accepted: true},
		"bad open":                               {Statuses: []string{"rejected", "disputed"}},
		"easy mended":                            {Statuses: []string{"solved"}},
		"easy mended open plain settled waiting": {Statuses: []string{export.All}},
		"easy":                                   {Statuses: []string{export.All}, Difficulty: &export.Band{From: 0.1, To: 0.3}},
	} {
		o := options(t, "jsonl", run)
		o.Filter = filter
		if rows, _ := exported(t, o); questions(rows) != want {
			t.Errorf("%v gives %q, want %q", filter, questions(rows), want)
		}
	}
}

func TestParseBand(t *testing.T) {
	for text, want := range map[string]string{"0.5-0.9": "0.5-0.9", ".5 -": "0.5-1", "-0.9": "0-0.9", "1": "1-1", "0.25..0.75": "0.25-0.75", "0:1": "0-1",
		"0.9-0.5": "", "50-90": "", "hard": "", "NaN": "", "0,5-0,9": ""} {
		if band, err := export.ParseBand(text); (err != nil) != (want == "") || err == nil && band.String() != want {
			t.Errorf("%q: %v, %v", text, band, err)
		}
	}
}

func TestSimulatedProblemsNeverMixWithRealOnes(t *testing.T) {
	paid, simulated := newRun(t, "paid", false), newRun(t, "shown", true)
	put(t, paid, "a", drawing(1), problem("one", "1"))
	put(t, simulated, "b", drawing(2), problem("two", "2"))
	if _, err := export.Write(t.Context(), options(t, "jsonl", paid, simulated)); err == nil || !strings.Contains(err.Error(), "shown is simulated") {
		t.Errorf("got %v", err)
	}
}

func TestMergingRuns(t *testing.T) {
	first, second := newRun(t, "first", false), newRun(t, "second", false)
	ours := put(t, first, "a", drawing(1), problem("same", "1/2"), problem("clash", "1"), problem("settled", "1"), problem("spurned", "1"))
	theirs := put(t, second, "renamed", encoded(pixels(1), png.NoCompression),
		problem(" same ", "0.5"), problem("clash", "2"), problem("settled", "2"), problem("spurned", "1"), problem("new", "1"))
	put(t, second, "a", drawing(2), problem("same", "7"))
	must(t, first.Decide(ours[3], runstore.Review{Decision: runstore.Reject}))
	must(t, second.Decide(theirs[2], runstore.Review{Decision: runstore.Accept}))
	rows, report := exported(t, options(t, "jsonl", first, second, first))
	images, ids := map[string]string{}, map[string]bool{}
	for _, r := range rows {
		images[r.Question+"="+r.Answer], ids[r.ID] = r.Image, true
	}
	one := images["same=1/2"]
	if want := map[string]string{"same=1/2": one, "settled=2": one, "new=1": one, "same=7": images["same=7"]}; !maps.Equal(images, want) || one == images["same=7"] || len(ids) != 4 {
		t.Errorf("rows %+v", rows)
	}
	if got := report.Omitted(); got != "answers conflict: 3, duplicate: 1, rejected as a copy: 1" {
		t.Error(got)
	}
}

func TestAFamilyStaysOnOneSideWhateverElseIsExported(t *testing.T) {
	const families = 12
	seeds, later, corpusDir := newRun(t, "seeds", false), newRun(t, "later", false), t.TempDir()
	evolution := newRun(t, "evolution", false)
	evolution.Manifest.Settings.SeedDir = corpusDir
	must(t, os.Mkdir(filepath.Join(corpusDir, corpus.ImagesDir), 0o755))
	onward := newRun(t, "onward", false)
	onward.Manifest.Settings.Evolve.FromRun = seeds.Dir
	must(t, onward.SaveManifest())
	var entries []corpus.Entry
	for n := range families {
		root, child := fmt.Sprint("root", n), drawing(100+n)
		put(t, seeds, fmt.Sprint("seed", n), drawing(n), problem(fmt.Sprint(n, " seed"), "1"))
		if entry := (corpus.Entry{ImageID: root, Image: root + ".png"}); n%2 == 0 {
			entries = append(entries, entry)
			must(t, os.WriteFile(entry.Path(corpusDir), drawing(n), 0o644))
		} else {
			solved := problem("not exported", "1")
			solved.Status = runstore.Solved
			put(t, evolution, root, drawing(n), solved)
		}
		put(t, evolution, fmt.Sprint("child", n), child, evolved(root, fmt.Sprint(n, " child")))
		put(t, onward, "g"+root, drawing(200+n), evolved(fmt.Sprint("seed", n), fmt.Sprint(n, " grandchild")))
		put(t, later, root, child, problem(fmt.Sprint(n, " child as a seed"), "1"))
	}
	must(t, evolution.Choose(entries))
	must(t, evolution.SaveManifest())

	sides := map[string]string{}
	train, test, err := export.Split(t.Context(), seeds.Dir, 0.3)
	must(t, err)
	for _, r := range slices.Concat(train, test) {
		sides[strings.Fields(r.Question)[0]] = r.Side.String()
	}
	if len(test) < 2 || len(sides) != families || !strings.HasPrefix(read(t, test[0].Picture), "\x89PNG") {
		t.Fatalf("%d in test: %v", len(test), sides)
	}
	for _, runs := range [][]*runstore.Run{{seeds}, {evolution}, {onward}, {later, evolution, seeds}} {
		rows, _ := exported(t, options(t, "jsonl", runs...))
		for _, r := range rows {
			if r.Split != sides[strings.Fields(r.Question)[0]] || len(rows) != families*len(runs) {
				t.Errorf("%q is in %s, among %d rows", r.Question, r.Split, len(rows))
			}
		}
	}
}

func TestARescaledCopyNeverLandsOnTheOtherSide(t *testing.T) {
	const pictures = 16
	originals, copies := newRun(t, "originals", false), newRun(t, "copies", false)
	for n := range pictures {
		var smaller bytes.Buffer
		must(t, jpeg.Encode(&smaller, imaging.Resize(pixels(n), 50, 50, imaging.Linear), nil))
		put(t, originals, fmt.Sprint(n), drawing(n), problem(fmt.Sprint(n), "1"))
		put(t, copies, fmt.Sprint(n), smaller.Bytes(), problem(fmt.Sprint(n), "1"))
	}
	o := options(t, "jsonl", originals)
	o.TestShare = 0.5
	alone, _ := exported(t, o)
	o.Runs = append(o.Runs, copies.Dir)
	rows, report := exported(t, o)
	sides := map[string]string{}
	for _, r := range rows {
		if sides[r.Question] = cmp.Or(sides[r.Question], r.Split); sides[r.Question] != r.Split {
			t.Errorf("picture %s is on both sides", r.Question)
		}
	}
	for _, r := range alone {
		if r.Split == "train" && sides[r.Question] != "train" {
			t.Errorf("picture %s was trained on, and is now held out", r.Question)
		}
	}
	if len(rows) != 2*pictures || report.Rows[export.Test] == 0 || !strings.Contains(report.Notes[0], "rescaled") {
		t.Errorf("%+v", report)
	}
}

func TestTheSplitNeverChangesBetweenReleases(t *testing.T) {
	if p, err := identity.OpenCache(t.TempDir(), "").Of(drawing(1)); err != nil || p.Pixels.String() != "7a4adeaa833dfaba89ee649b1ceb03f7" {
		t.Errorf("got %+v (%v), so pictures would change sides", p, err)
	}
}

func TestNeitherSideIsEmpty(t *testing.T) {
	run := newRun(t, "first", false)
	for n := range 3 {
		put(t, run, fmt.Sprint(n), drawing(n), problem("Find x.", "1"))
	}
	for share, want := range map[float64][2]int{0: {3, 0}, 1e-6: {2, 1}, 1 - 1e-6: {1, 2}} {
		o := options(t, "jsonl", run)
		o.TestShare = share
		if report := write(t, o); report.Rows != want {
			t.Errorf("share %v gives %v", share, report.Rows)
		}
	}
}

func TestItReplacesOnlyWhatItWrote(t *testing.T) {
	run := newRun(t, "first", false)
	put(t, run, "a", drawing(1), problem("Find x.", "1"))
	o := options(t, "jsonl", run)
	refused := func(ctx context.Context, o export.Options, want string) {
		t.Helper()
		before := tree(t, filepath.Dir(o.Out))
		if _, err := export.Write(ctx, o); err == nil || !strings.Contains(err.Error(), want) || !maps.Equal(before, tree(t, filepath.Dir(o.Out))) {
			t.Errorf("want %q and no change, got %v", want, err)
		}
	}
	as := func(format, out string) export.Options {
		other := o
		other.Format, other.Out = format, out
		return other
	}
	refused(t.Context(), as("jsonl", run.Dir), "no export made it")
	refused(t.Context(), as("jsonl", run.Path("run.json")), "name a new folder")
	refused(t.Context(), as("diagrams", o.Out), "mmforge evolve")
	if _, err := os.Stat(o.Out); !errors.Is(err, os.ErrNotExist) {
		t.Error("a failed export left its folder")
	}

	write(t, o)
	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	refused(cancelled, as("csv", o.Out), "canceled")
	must(t, os.WriteFile(filepath.Join(o.Out, "reward.py"), []byte("mine"), 0o644))
	refused(t.Context(), as("verl", o.Out), "reward.py is in the way")
	write(t, as("csv", o.Out))
	if files := tree(t, o.Out); files["reward.py"] != "mine" || files["train.jsonl"] != "" || files["problems.csv"] == "" {
		t.Errorf("the folder has %v", slices.Collect(maps.Keys(files)))
	}
	must(t, os.WriteFile(filepath.Join(o.Out, "images", "mine.png"), nil, 0o644))
	refused(t.Context(), o, "images has changed")
	must(t, os.Remove(filepath.Join(o.Out, "images", "mine.png")))
	must(t, os.WriteFile(filepath.Join(o.Out, "problems.csv"), []byte(strings.Replace(read(t, o.Out, "problems.csv"), "x.", "y.", 1)), 0o644))
	refused(t.Context(), o, "problems.csv has changed")
}

func TestExportWhileAPipelineReplacesResults(t *testing.T) {
	run := newRun(t, "first", false)
	must(t, run.Claim())
	put(t, run, "a", drawing(1), problem("Find x.", "0"), problem("Find y.", "0"))
	ctx, stop := context.WithCancel(t.Context())
	var pipeline sync.WaitGroup
	pipeline.Go(func() {
		for n := 1; ctx.Err() == nil; n++ {
			if err := run.Commit(change("a", drawing(1), problem("Find x.", fmt.Sprint(n)), problem("Find y.", fmt.Sprint(n)))); err != nil {
				t.Error(err)
			}
		}
	})
	defer pipeline.Wait()
	defer stop()
	for range 10 {
		if rows, report := exported(t, options(t, "jsonl", run)); len(rows) != 2 || rows[0].Answer != rows[1].Answer || !strings.Contains(report.Notes[0], "still running") {
			t.Fatalf("%+v, %q", rows, report.Notes)
		}
	}
}

func BenchmarkWrite(b *testing.B) {
	run := newRun(b, "first", false)
	for n := range 500 {
		put(b, run, fmt.Sprint(n), drawing(n), problem("Find x.", "1/2"), problem(`Find $\angle A$.`, `2\sqrt{3}`))
	}
	for _, format := range []string{"jsonl", "verl", "html"} {
		b.Run(format, func(b *testing.B) {
			o := options(b, format, run)
			for b.Loop() {
				write(b, o)
			}
		})
	}
}
