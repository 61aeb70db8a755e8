package cli

import (
	"bufio"
	"io"
	"strings"
	"testing"
)

func TestGradeTakesANegativePair(t *testing.T) {
	var out strings.Builder
	code := Main([]string{"grade", "-1/2", `So \boxed{-0.5}.`}, Streams{Out: &out, Err: io.Discard}, nil)
	if code != 0 || !strings.Contains(out.String(), `"verdict":"equal"`) {
		t.Errorf("exit %d: %s", code, &out)
	}
}

func TestGradeAnswersEachLineBeforeTheNext(t *testing.T) {
	in, feed := io.Pipe()
	verdicts, out := io.Pipe()
	exit := make(chan int, 1)
	go func() { exit <- Main([]string{"grade"}, Streams{In: in, Out: out, Err: io.Discard}, nil) }()
	lines := bufio.NewReader(verdicts)
	for _, step := range [][2]string{
		{"\uFEFF" + `{"gold": 0.5, "pred": "1/2"}` + "\r", "equal"},
		{`not JSON`, "error"},
		{`{"gold": "1"}`, "error"},
		{`{"gold": "1", "pred": "` + strings.Repeat("1", maxGradeLine) + `"}`, "unsure"},
		{"\n" + `{"gold": "3 cm", "pred": "3 m"}`, "different"},
	} {
		if _, err := io.WriteString(feed, step[0]+"\n"); err != nil {
			t.Fatal(err)
		}
		if got, _ := lines.ReadString('\n'); !strings.Contains(got, `"verdict":"`+step[1]) {
			t.Errorf("%.40s: %s", step[0], got)
		}
	}
	_ = feed.Close()
	if code := <-exit; code != exitError {
		t.Errorf("exit %d after lines that were not graded", code)
	}
}
