package chart

import (
	"math"
	"strings"
	"testing"

	"github.com/charmbracelet/x/ansi"
	"pgregory.net/rapid"

	"mmforge/themes"
)

func TestDrawings(t *testing.T) {
	s := themes.Choice{NoColor: true}.Styles(true)
	for _, c := range []struct{ got, want string }{
		{Progress(s, s.Text, 0.5, 5), "━━╸──"},
		{Progress(s, s.Text, 0.001, 3), "╸──"},
		{Progress(s, s.Text, 0.999, 3), "━━╸"},
		{Compact(999.6) + " " + Compact(0.25) + " " + Compact(600e3), "1k 0.25 600k"},
		{Funnel(s, []Bar{{Label: "三角", Value: 10}, {Label: "b\x1b[2J", Value: 5}}, 23),
			"三角 ▆▆▆▆▆▆▆▆▆▆ 10     \nb    ▆▆▆▆▆       5  50%"},
		{BarsTo(s, []Bar{{Label: "a", Value: 1}}, 2, 8), "a ▆▆   1"},
		{Histogram(s, []Bar{{Label: "a", Value: 4}, {Label: "b", Value: 1}}, 6, 5), "4     \n██ 1  \n██ ▄▄ \n▔▔▔▔▔ \na  b  "},
		{Line(s, []Series{{Points: []Point{{0, 0}, {7, 8}}}}, Axes{}, 7, 4), "8 ┤  ⡠⠊\n0 ┤⡠⠊  \n  ╰────\n   0  7"},
	} {
		if got := ansi.Strip(c.got); got != c.want {
			t.Errorf("got\n%s\nwant\n%s", got, c.want)
		}
	}
}

func TestEveryChartHasExactlyItsSize(t *testing.T) {
	s := themes.Default()
	number := rapid.OneOf(rapid.Float64Range(0, 100), rapid.Float64(), rapid.SampledFrom([]float64{math.NaN(), math.Inf(1), math.MaxFloat64}))
	label := rapid.StringOf(rapid.RuneFrom([]rune("ab 三角\n\t∠")))
	rapid.Check(t, func(t *rapid.T) {
		width, height := rapid.IntRange(0, 70).Draw(t, "width"), rapid.IntRange(1, 12).Draw(t, "height")
		values := rapid.SliceOfN(number, 1, 20).Draw(t, "values")
		var bars []Bar
		line := Series{Name: label.Draw(t, "name")}
		for i, v := range values {
			bars = append(bars, Bar{Label: label.Draw(t, "label"), Note: label.Draw(t, "note"), Value: v, Series: i})
			line.Points = append(line.Points, Point{number.Draw(t, "x"), v})
		}
		for drawing, rows := range map[string]int{
			Progress(s, s.Good, values[0], width): 1,
			Bars(s, bars, width):                  len(bars), Funnel(s, bars, width): len(bars),
			Histogram(s, bars, width, height): height, Line(s, []Series{line, {}}, Axes{}, width, height): height,
		} {
			lines := strings.Split(drawing, "\n")
			for _, line := range lines {
				if ansi.StringWidth(line) != width || len(lines) != rows {
					t.Fatalf("want %d × %d:\n%s", width, rows, drawing)
				}
			}
		}
	})
}

func BenchmarkLine(b *testing.B) {
	s, points := themes.Default(), make([]Point, 10_000)
	for i := range points {
		points[i] = Point{float64(i), math.Sqrt(float64(i))}
	}
	for b.Loop() {
		Line(s, []Series{{Points: points}}, Axes{}, 160, 20)
	}
}
