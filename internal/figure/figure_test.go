package figure

import (
	"bytes"
	"context"
	"errors"
	"math"
	"os"
	"strings"
	"testing"
)

func TestMain(m *testing.M) {
	ServeChild()
	os.Exit(m.Run())
}

// The example of the Socratic-Geo paper, one given to a line.
const paperParent = `A = point(0, 0)
B = polar(A, 6, -125)
C = polar(A, 8, -65)
D = foot(A, B, C)
polygon(A, B, C)
draw(A, D)
label(A, B, C, D)
mark_length(A, B, 6)
mark_length(A, C, 8)
given(angle(B, A, C), 60)
mark_right(A, D, C)
`

const paperChild = paperParent + `c = circumcircle(A, B, C)
_, P = meet(A, D, c)
draw(c)
draw(D, P)
label(P)
ask(dist(A, P))
`

func mustDraw(t *testing.T, source string) *Figure {
	t.Helper()
	f, err := Draw("test.star", []byte(source))
	if err != nil {
		t.Fatal(err)
	}
	return f
}

func refusal(t *testing.T, err error) *ProgramError {
	t.Helper()
	var fault *ProgramError
	if !errors.As(err, &fault) {
		t.Fatalf("got %v, want a fault of the program", err)
	}
	return fault
}

func TestPaperExample(t *testing.T) {
	parent := mustDraw(t, paperParent+"ask(circumradius(A, B, C))")
	if parent.AnswerText() != "2√39/3" || parent.Agrees(5) {
		t.Errorf("circumradius %s", parent.AnswerText())
	}
	child, err := Run(t.Context(), "child.star", []byte(paperChild))
	if err != nil {
		t.Fatal(err)
	}
	// AD = 12√39/13, and the chords give DP = BD·DC/AD with BD·DC = 120/13.
	height := 12 * math.Sqrt(39) / 13
	if want := height + 120.0/13/height; !child.Agrees(want) || child.Agrees(want+1e-6) {
		t.Errorf("AP = %v, want %v", child.Answer, want)
	}
	if got := strings.Join(child.Stated(), "; "); got != "∠BAC = 60°" {
		t.Errorf("the question must state %q", got)
	}
	if !bytes.Equal(child.PNG, mustDraw(t, paperChild).PNG) {
		t.Error("the same program gave other bytes")
	}
}

func TestAGivenLeftOutIsRefused(t *testing.T) {
	for _, line := range []string{"mark_length(A, B, 6)", "mark_length(A, C, 8)", "given(angle(B, A, C), 60)", "mark_right(A, D, C)", "draw(c)", "draw(D, P)"} {
		_, err := Draw("child.star", []byte(strings.Replace(paperChild, line, "", 1)))
		if fault := refusal(t, err); !fault.Underdetermined || fault.Line != 17 {
			t.Errorf("without %s: %v", line, fault)
		}
	}
}

func TestReferenceExamplesAndNames(t *testing.T) {
	blocks := strings.Split(Reference(), "```python\n")[1:]
	for i, want := range []float64{8, 55} {
		source, _, _ := strings.Cut(blocks[i], "```")
		if f := mustDraw(t, source); !f.Agrees(want) {
			t.Errorf("example %d: %v, want %v", i+1, f.Answer, want)
		}
	}
	for name := range new(scene).language() {
		if !strings.Contains(Reference(), name) {
			t.Errorf("the reference lacks %s", name)
		}
	}
}

func TestRunawaysAreRefused(t *testing.T) {
	for _, test := range []struct{ source, want string }{
		{"x = 1\nwhile x > 0: x += 1", "run.star:2: more than 1000000 steps"},
		{"x = 1\nrows = [[0] * (1 << 25) for i in range(9)]", "the program needs more than 256 MiB"},
		{"load('os', 'system')", "run.star:1: cannot load os"},
		{"def broken(:", "run.star:1: syntax error"},
		{strings.Repeat("#", MaxSource+1), "longer than 64 KiB"},
	} {
		_, err := Run(t.Context(), "run.star", []byte(test.source))
		if got := refusal(t, err).Error(); !strings.Contains(got, test.want) {
			t.Errorf("got %q, want %q", got, test.want)
		}
	}
}

func TestCancellingIsNotTheProgramsFault(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := Run(ctx, "run.star", []byte(paperChild)); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

func BenchmarkDraw(b *testing.B) {
	for b.Loop() {
		if _, err := Draw("child.star", []byte(paperChild)); err != nil {
			b.Fatal(err)
		}
	}
}

func BenchmarkRun(b *testing.B) {
	for b.Loop() {
		if _, err := Run(b.Context(), "child.star", []byte(paperChild)); err != nil {
			b.Fatal(err)
		}
	}
}
