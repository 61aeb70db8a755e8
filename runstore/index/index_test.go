package index_test

import (
	"cmp"
	"context"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"mmforge/corpus"
	"mmforge/runstore"
	"mmforge/runstore/index"
)

func must[T any](value T, err error) T {
	check(err)
	return value
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}

// A bench is a run whose pictures span three blocks, though few of them get results.
type bench struct {
	*testing.T
	run    *runstore.Run
	random *rand.Rand
	ids    []string
}

func newBench(t *testing.T) *bench {
	b := &bench{T: t, random: rand.New(rand.NewPCG(3, 4))}
	b.run = must(runstore.Create(filepath.Join(t.TempDir(), "a run #1 100%"), runstore.Manifest{}))
	t.Cleanup(func() { _ = b.run.Close() })
	var entries []corpus.Entry
	for i := range 300 {
		entries = append(entries, corpus.Entry{ImageID: fmt.Sprintf("p%03d", i), Image: "p.png"})
	}
	check(b.run.Choose(entries))
	check(b.run.SaveManifest())
	b.ids = []string{"p000", "p001", "p127", "p128", "p299", "unchosen"}
	return b
}

func pick[T any](b *bench, from ...T) T { return from[b.random.IntN(len(from))] }

// change gives a picture new results, or reviews one of its problems.
func (b *bench) change() {
	id := pick(b, b.ids...)
	problems := slices.DeleteFunc(must(b.run.Picture(id)).Problems(), func(p runstore.Problem) bool { return !p.Acceptable() })
	if len(problems) > 0 && b.random.IntN(2) == 0 {
		check(b.run.Decide(pick(b, problems...), runstore.Review{Decision: pick(b, runstore.Accept, runstore.Reject)}))
		return
	}
	result := &runstore.Result{Stage: runstore.Evolve}
	for range b.random.IntN(5) {
		p := runstore.Problem{
			ImageID: id, Question: fmt.Sprint(pick(b, "Circle", "square\n", "圆形"), " ", pick(b, "tangent ", "chord "), b.random.Int()),
			Source: pick(b, "book", "exam"), Status: pick(b, runstore.Qualified, runstore.Disputed, runstore.Solved), CostUSD: float64(b.random.IntN(4)),
		}
		p.ID = runstore.ProblemID(id, p.Question)
		result.Problems = append(result.Problems, p)
	}
	check(b.run.Commit(runstore.Change{ImageID: id, Results: []*runstore.Result{result}}))
}

func (b *bench) open() *index.Index {
	x := must(index.Open(b.run))
	b.Cleanup(func() { _ = x.Close() })
	return x
}

// agree compares a snapshot with a plain reading of the files.
func (b *bench) agree(now *index.Snapshot) {
	b.Helper()
	q := index.Query{Shelf: pick(b, index.Generated, index.Disputed), Order: pick(b, index.AsRun, index.Dearest)}
	q.Text, q.Review, q.Words[index.Source] = pick(b, "", "", "circle", "CHORD squ", "形"), pick(b, "", "", index.Rejected), pick(b, "", "", "exam")
	var problems []runstore.Problem
	var counts runstore.Counts
	for _, id := range b.ids {
		picture := must(b.run.Picture(id))
		if result := picture[runstore.Evolve]; result != nil {
			counts.Add(result.Stamp.Counts, 1)
		}
		problems = append(problems, picture.Problems()...)
	}
	problems = slices.DeleteFunc(problems, func(p runstore.Problem) bool {
		lacks := func(word string) bool { return !strings.Contains(strings.ToLower(p.Question), word) }
		return q.Shelf == index.Disputed && p.Status != runstore.Disputed || cmp.Or(q.Words[index.Source], p.Source) != p.Source ||
			q.Review != "" && (p.Review == nil || p.Review.Decision != runstore.Reject) || slices.ContainsFunc(strings.Fields(strings.ToLower(q.Text)), lacks)
	})
	if q.Order == index.Dearest {
		slices.SortStableFunc(problems, func(x, y runstore.Problem) int { return cmp.Compare(y.CostUSD, x.CostUSD) })
	}
	rows := must(must(now.Find(q)).Rows(0, 1000))
	if !slices.EqualFunc(rows, problems, func(row index.Row, p runstore.Problem) bool {
		return row.Key == now.KeyOf(p.ID) && row.ImageID == p.ImageID && row.Title == strings.Join(strings.Fields(p.Question), " ")
	}) || now.Funnel.Counts != counts {
		b.Fatalf("%+v\ngot  %+v %+v\nwant %+v %+v", q, now.Funnel.Counts, rows, counts, problems)
	}
}

func TestTwoReadersOfOneIndexAgreeWithTheFiles(t *testing.T) {
	t.Parallel()
	b := newBench(t)
	readers := []*index.Index{b.open(), b.open()}
	for range 40 {
		b.change()
		now := must(pick(b, readers...).CatchUp(t.Context()))
		for range 6 {
			b.agree(now)
		}
	}
	if _, err := os.Stat(b.run.Path(".cache", "index-1.sqlite")); err != nil {
		t.Error("the index is not in the run:", err)
	}
}

func TestASearchOfAnOldSnapshotMovesOn(t *testing.T) {
	t.Parallel()
	b := newBench(t)
	b.ids = b.ids[:1]
	for len(must(b.run.Picture(b.ids[0])).Problems()) == 0 {
		b.change()
	}
	old := must(b.open().CatchUp(t.Context()))
	for range 4 {
		b.change()
	}
	now := must(b.open().CatchUp(t.Context()))
	q := index.Query{Shelf: index.Generated, Filter: index.Filter{Text: "p000"}}
	if got, want := must(must(old.Find(q)).Rows(0, 9)), must(must(now.Find(q)).Rows(0, 9)); !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestTheIndexIsRebuilt(t *testing.T) {
	const file = ".cache/index-1.sqlite"
	for name, harm := range map[string]func(*runstore.Run) error{
		"deleted": func(r *runstore.Run) error { return os.RemoveAll(r.Path(".cache")) },
		"overwritten": func(r *runstore.Run) error {
			return os.WriteFile(r.Path(file), []byte(strings.Repeat("junk", 999)), 0o644)
		},
		"cut short":     func(r *runstore.Run) error { return os.Truncate(r.Path(file), 70_000) },
		"no commit log": func(r *runstore.Run) error { return os.Remove(r.Path("commits.jsonl")) },
		"no place for it": func(r *runstore.Run) error {
			check(os.RemoveAll(r.Path(".cache")))
			return os.WriteFile(r.Path(".cache"), nil, 0o644)
		},
		"another seed": func(r *runstore.Run) error {
			r.Manifest.Settings.Seed++
			return r.SaveManifest()
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			b := newBench(t)
			for range 5 {
				b.change()
			}
			x := b.open()
			must(x.CatchUp(t.Context()))
			check(x.Close())
			check(b.run.Close())
			b.run = must(runstore.Open(b.run.Dir))
			check(harm(b.run))

			x = b.open()
			stopped, cancel := context.WithCancel(t.Context())
			cancel()
			if _, err := x.CatchUp(stopped); err == nil {
				t.Error("a cancelled catch-up went on")
			}
			now := must(x.CatchUp(t.Context()))
			for range 10 {
				b.agree(now)
			}
			if now = must(x.CatchUp(t.Context())); must(x.CatchUp(t.Context())) != now {
				t.Error("an idle run gave a new snapshot")
			}
		})
	}
}

func TestTheLastCallsOfAPipelineThatEndsAreCounted(t *testing.T) {
	t.Parallel()
	b := newBench(t)
	x := b.open()
	must(x.CatchUp(t.Context()))
	check(b.run.Record(&runstore.Call{ImageID: "p000", Stage: "verify", CostUSD: new(2.5)}, runstore.Exchange{}))
	check(b.run.Release())
	if usd := must(x.CatchUp(t.Context())).Spend.Total.KnownUSD; usd != 2.5 {
		t.Errorf("the run has cost $%v", usd)
	}
}

func TestTheOfferedProblemStaysWhileOthersQualify(t *testing.T) {
	t.Parallel()
	b := newBench(t)
	x := b.open()
	next := func(offered index.Key) index.Key {
		rows := must(must(must(x.CatchUp(t.Context())).Find(index.Query{Sample: true, Offered: offered})).Rows(0, 9))
		return rows[len(rows)-1].Key
	}
	var first index.Key
	for i := 0; first == 0 || next(0) == first; i++ {
		id := fmt.Sprintf("p%03d", i)
		result := &runstore.Result{Stage: runstore.Evolve, Problems: []runstore.Problem{{ID: id + "-a", ImageID: id, Status: runstore.Qualified}}}
		check(b.run.Commit(runstore.Change{ImageID: id, Results: []*runstore.Result{result}}))
		first = cmp.Or(first, next(0))
	}
	if next(first) != first {
		t.Error("the problem changed under the reviewer")
	}
}
