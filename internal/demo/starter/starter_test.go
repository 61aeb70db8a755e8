package starter

import (
	"bytes"
	"errors"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"mmforge/corpus"
	"mmforge/internal/figure"
	"mmforge/internal/figure/formula"
)

var (
	root     = regexp.MustCompile(`\\sqrt\{(\d+)\}`)
	fraction = regexp.MustCompile(`\\frac\{(.*?)\}\{(.*?)\}`)
)

func checkAnswer(t *testing.T, drawn *figure.Figure, err error, p Problem) {
	t.Helper()
	if err != nil {
		t.Errorf("%s: %v", p.Ask, err)
		return
	}
	text := fraction.ReplaceAllString(root.ReplaceAllString(p.Answer, "√$1"), "(($1)/($2))")
	value, err := formula.Parse(strings.NewReplacer(`\pi`, "π", `^\circ`, "").Replace(text), nil)
	if err != nil || !drawn.Agrees(value()) {
		t.Errorf("%s: the answer is %s, but the figure has %s (%v)", p.Question, p.Answer, drawn.AnswerText(), err)
	}
}

func TestEveryAnswerIsTheMeasuredOne(t *testing.T) {
	t.Parallel()
	seeds, pictures := Seeds(), map[string]bool{}
	for _, s := range seeds {
		t.Run(s.ID, func(t *testing.T) {
			drawn, err := figure.Draw(s.ID, []byte(s.Program))
			if checkAnswer(t, drawn, err, s.Problem); err != nil {
				return
			}
			pictures[string(drawn.PNG)] = true
			if len(s.More) < 8 {
				t.Errorf("only %d more problems", len(s.More))
			}
			for _, p := range s.More {
				drawn, err := figure.Measure(s.ID, []byte(strings.Replace(s.Program, "ask("+s.Ask, "ask("+p.Ask, 1)))
				checkAnswer(t, drawn, err, p)
			}
		})
	}
	if len(pictures) != 108 {
		t.Errorf("%d different pictures, want 108", len(pictures))
	}
}

// Drawing every variation takes a while, so unless MMFORGE_DRAW_ALL is set they are only measured, for two seeds of each family.
func TestVariationsGoThreeGenerationsDeep(t *testing.T) {
	seeds, run := Seeds()[:36], figure.Measure
	if os.Getenv("MMFORGE_DRAW_ALL") != "" {
		seeds, run = Seeds(), figure.Draw
	}
	for _, s := range seeds {
		t.Run(s.ID, func(t *testing.T) {
			t.Parallel()
			parents, seen := []string{s.Program}, map[string]bool{}
			for generation := range 3 {
				var children []string
				for _, parent := range parents {
					variations := Variations(parent)
					if len(variations) == 0 {
						t.Fatalf("generation %d has no variations", generation)
					}
					for _, v := range variations {
						if children = append(children, v.Program); !seen[v.Program] {
							seen[v.Program] = true
							drawn, err := run(s.ID, []byte(v.Program))
							checkAnswer(t, drawn, err, v.Problem)
						}
					}
				}
				parents = children
			}
		})
	}
}

func TestWriteTwiceGivesOneCorpus(t *testing.T) {
	dir, want := t.TempDir(), Seeds()
	for _, n := range []int{2, 3} {
		if err := Write(dir, n); err != nil {
			t.Fatal(err)
		}
	}
	count := 0
	err := corpus.Each(dir, func(s corpus.Seed, e corpus.Entry) error {
		program, _ := os.ReadFile(filepath.Join(dir, s.Program))
		stored, _ := os.ReadFile(e.Path(dir))
		picture, err := want[count].Picture()
		if string(program) != want[count].Program || s.Solution != want[count].Solution || !bytes.Equal(stored, picture) {
			t.Errorf("%s was not stored as it is", s.ID)
		}
		count++
		return err
	})
	if err != nil || count != 3 {
		t.Errorf("%d seeds, %v", count, err)
	}
}

func BenchmarkSeeds(b *testing.B) {
	for b.Loop() {
		Seeds()
	}
}

func TestEveryGivenMatters(t *testing.T) {
	for _, s := range Seeds()[:18] {
		for line := range strings.Lines(s.Program) {
			// Points on an axis can be read without their marks.
			if !strings.HasPrefix(line, "mark_") && !strings.HasPrefix(line, "given(") || strings.HasPrefix(line, "mark_point") {
				continue
			}
			without := strings.Replace(s.Program, line, "", 1)
			if !slices.ContainsFunc(append(s.More, s.Problem), func(p Problem) bool {
				var fault *figure.ProgramError
				_, err := figure.Measure(s.ID, []byte(strings.Replace(without, "ask("+s.Ask, "ask("+p.Ask, 1)))
				return errors.As(err, &fault) && fault.Underdetermined
			}) {
				t.Errorf("%s: no problem is refused without %s", s.ID, line)
			}
		}
	}
}
