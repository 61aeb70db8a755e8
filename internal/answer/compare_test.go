package answer

import (
	"errors"
	"os"
	"runtime"
	"strings"
	"testing"
)

type pair struct {
	gold, pred string
	want       Verdict
}

func labelledPairs(t testing.TB) []pair {
	data, err := os.ReadFile("testdata/pairs.txt")
	if err != nil {
		t.Fatal(err)
	}
	var pairs []pair
	for line := range strings.Lines(string(data)) {
		if want, ok := map[byte]Verdict{'=': Equal, '!': Different, '?': Unsure}[line[0]]; ok {
			gold, pred, _ := strings.Cut(strings.ReplaceAll(line[1:], "⏎", "\n"), "¦")
			pairs = append(pairs, pair{strings.TrimSpace(gold), strings.TrimSpace(pred), want})
		}
	}
	return pairs
}

func TestLabelledPairs(t *testing.T) {
	for _, p := range labelledPairs(t) {
		if got := Grade(p.gold, p.pred); got.Verdict != p.want || got.Reason == "" {
			t.Errorf("%s ¦ %s: %v, want %s", p.gold, p.pred, got, p.want)
		}
	}
}

func TestReadable(t *testing.T) {
	for _, gold := range []string{`3`, `\frac{2\sqrt{39}}{3}`, `x<2`, `(1,2)`, `B`, `yes`, `4 cm`, `y=2x+1`, `\{1,2\}`, `1/2x`} {
		if !Readable(gold) {
			t.Errorf("%s is not readable", gold)
		}
	}
	for _, gold := range []string{``, `\frac{1}{`, `1/0`, `9^{9^9}`, `\int_0^1 x\,dx`, `the two triangles are similar by the angle rule`, hedge("1", "2")} {
		if Readable(gold) {
			t.Errorf("%s is readable", gold)
		}
	}
}

func TestExtractFindsNothing(t *testing.T) {
	for _, reply := range []string{
		"", "I'm sorry, I cannot see the image.", "The answer is unclear from the figure.", `\boxed{}`, `\boxed{\text{cannot be determined}}`,
		"Let me think. The sides are 3 and 4. So next we need 5.", "<answer>I don't know</answer>", "To answer this, look at the 3 circles.",
	} {
		if final, found := Extract(reply); found {
			t.Errorf("Extract(%q) = %q", reply, final)
		}
	}
}

func TestHedgeEqualsNothing(t *testing.T) {
	final, found := Extract(`It is \boxed{3} or perhaps \boxed{5}.`)
	for _, other := range []string{"3", "5", "3, 5", final} {
		if !found || Compare(other, final).Verdict == Equal || Compare(final, other).Verdict == Equal {
			t.Errorf("%q (found: %v) equals %q", final, found, other)
		}
	}
}

func oversized() map[string]string {
	repeat := strings.Repeat
	return map[string]string{
		"tower":      `9^{9^{9^9}}`,
		"factorial":  `1000000!`,
		"factorials": repeat(`7000!/6999!+`, 500) + "1",
		"binomial":   `\binom{10^9}{10^8}`,
		"exponent":   `1e999999999`,
		"fractions":  repeat(`\frac{3^{30000}}{7^{17000}}+`, 300) + "1",
		"functions":  repeat(`\sin(x+10^{-99})+`, 500) + "x",
		"braces":     repeat("{", 10_000) + "2" + repeat("}", 10_000),
		"brackets":   repeat("(", 9000) + "2" + repeat(")", 9000),
		"roots":      repeat("√", 6000) + "2",
		"sines":      repeat(`\sin`, 4000) + "2",
		"bars":       repeat("|", 9000) + "2" + repeat("|", 9000),
		"signs":      repeat("-", 19_000) + "2",
		"powers":     repeat("2^", 9000) + "2",
		"list":       repeat("2,", 9000) + "2",
		"units":      repeat("2 m ", 4000),
		"unit nests": repeat("(", 25) + "2" + repeat(") m 2", 25),
		"plus-minus": repeat(`\pm1`, 100),
		"currency":   repeat(`\$`, 9000) + "x y z 1 2",
		"boxes":      repeat(`\boxed{`, 100_000),
		"reply":      repeat("and so on ", 1<<20) + `\boxed{1}`,
	}
}

func TestOversizedInputIsUnsureInBoundedMemory(t *testing.T) {
	for name, pred := range oversized() {
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		got := Grade("1", pred)
		if name == "functions" {
			got = Grade(pred+"+0", pred)
		}
		runtime.ReadMemStats(&after)
		if megabytes := (after.TotalAlloc - before.TotalAlloc) >> 20; got.Verdict != Unsure || megabytes > 50 {
			t.Errorf("%s: %v after allocating %d MB", name, got, megabytes)
		}
	}
}

func TestNestingPastTheLimitIsRefused(t *testing.T) {
	if _, err := parse(strings.Repeat("{", maxDepth+1) + strings.Repeat("}", maxDepth+1)); !errors.Is(err, errTooLarge) {
		t.Errorf("got %v", err)
	}
}

func BenchmarkGrade(b *testing.B) {
	for _, p := range [][3]string{
		{"integer", "1234", "1243"},
		{"fraction", `\frac{1234}{7}`, `2468/14`},
		{"radical", `\frac{2\sqrt{39}}{3}`, `\sqrt{52/3}`},
		{"identity", `\sin 2x`, `2\sin x\cos x`},
		{"reply", `\frac12`, strings.Repeat("We work through the figure step by step. ", 100) + `So $\boxed{0.5}$.`},
	} {
		b.Run(p[0], func(b *testing.B) {
			for b.Loop() {
				Grade(p[1], p[2])
			}
		})
	}
}

func BenchmarkOversized(b *testing.B) {
	for name, pred := range oversized() {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				Grade(pred+"+0", pred)
			}
		})
	}
}
