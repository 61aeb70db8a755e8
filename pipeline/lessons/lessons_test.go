package lessons

import (
	"os"
	"slices"
	"strings"
	"testing"

	"mmforge/internal/train"
	"mmforge/runstore"
	"mmforge/runstore/export"
)

func TestALessonHoldsNothingOfTheTestSplit(t *testing.T) {
	dir := t.TempDir()
	if err := os.CopyFS(dir, os.DirFS("../../internal/cli/testdata/format1/evolved")); err != nil {
		t.Fatal(err)
	}
	run, err := runstore.Open(dir)
	if err != nil {
		t.Fatal(err)
	}
	defer run.Close()
	const share = 0.3
	kept, held, err := export.Split(t.Context(), dir, share)
	if err != nil || len(held) == 0 {
		t.Fatalf("%d are held out: %v", len(held), err)
	}
	lesson, err := From(t.Context(), run, train.KindSolver, share)
	if err != nil || lesson.Size() != len(kept) {
		t.Fatalf("%+v of %d: %v", lesson, len(kept), err)
	}
	for i, p := range lesson.problems {
		if slices.ContainsFunc(held, func(row export.Row) bool { return row.Picture == p.Picture }) {
			t.Errorf("%s is in the test split", p.Picture)
		}
		if !strings.Contains(p.Instructions, `\boxed`) || !strings.Contains(p.Question, kept[i].Question) || p.Reference != kept[i].Solution {
			t.Errorf("%+v is not asked as the gate asks it", p)
		}
	}
	if lesson, err = From(t.Context(), run, train.KindGenerator, 0); err != nil || lesson.Size() != 2 {
		t.Errorf("the two inventions' drawings are %+v: %v", lesson, err)
	}
}
