package figure

import (
	"math"
	"slices"

	"go.starlark.net/starlark"

	"mmforge/internal/figure/formula"
)

const maxCategories = 12

// A chart is a figure of data. Its values are variables like any other, pinned only where the picture gives them.
type chart struct {
	line                        int
	title, xLabel, yLabel, unit string
	categories                  []string
	series                      []series
	// printed: each value is written out. Otherwise it must be read from the grid.
	printed bool
	draw    func(*chart, *canvas)
}

type series struct {
	name string
	data []*datum
	step float64 // of the grid that it is read from
}

type datum struct {
	*quantity
	value  float64
	hidden bool
}

func charts() map[string]builtin {
	return map[string]builtin{
		"bar_chart":     categoryChart((*chart).drawBars),
		"line_chart":    categoryChart((*chart).drawLines),
		"pie_chart":     pieChart,
		"scatter_chart": scatterChart,
		"hide":          hide,
	}
}

func (c *call) newChart(draw func(*chart, *canvas)) *chart {
	if c.chart != nil {
		failf("a figure has one chart")
	}
	c.chart = &chart{
		line: c.line, draw: draw, printed: true,
		title: c.textOption("title"), xLabel: c.textOption("x_label"), yLabel: c.textOption("y_label"), unit: c.textOption("unit"),
	}
	return c.chart
}

func (c *call) categories() {
	names := mapped(spread(c.value()), toText)
	if len(names) < 2 || len(names) > maxCategories || len(slices.Compact(slices.Sorted(slices.Values(names)))) < len(names) {
		failf("needs 2 to %d different category names", maxCategories)
	}
	c.chart.categories = names
}

// addSeries returns the list of quantities that stand for the values.
func (c *call) addSeries(name string, values starlark.Value) starlark.Value {
	numbers := mapped(spread(values), toNumber)
	if len(numbers) != len(c.chart.categories) {
		failf("has %d values where it needs %d", len(numbers), len(c.chart.categories))
	}
	s := series{name: name}
	var list []starlark.Value
	for i, number := range numbers {
		if math.Abs(number) > 1e9 {
			failf("a value may be at most 1e9 in size")
		}
		d := &datum{value: number}
		text := phrase("%s", c.chart.categories[i])
		if name != "" {
			text = phrase("%s(%s)", name, text)
		}
		d.quantity = measured(text, func() float64 { return d.value })
		s.data, c.values, list = append(s.data, d), append(c.values, &d.value), append(list, d.quantity)
	}
	c.chart.series = append(c.chart.series, s)
	return starlark.NewList(list)
}

func categoryChart(draw func(*chart, *canvas)) builtin {
	return func(c *call) (result starlark.Value) {
		h := c.newChart(draw)
		h.printed = c.flag("numbers", true)
		c.categories()
		if !nextIs[*starlark.Dict](c) {
			result = c.addSeries("", c.value())
		} else {
			var lists starlark.Tuple
			for _, item := range next[*starlark.Dict](c, "a dict").Items() {
				lists = append(lists, c.addSeries(toText(item[0]), item[1]))
			}
			if len(lists) == 0 || len(lists) > 4 {
				failf("takes 1 to 4 series")
			}
			result = lists
		}
		_, _, step := scaleOf(h.series...)
		for i := range h.series {
			h.series[i].step = step
		}
		return result
	}
}

func pieChart(c *call) starlark.Value {
	h := c.newChart((*chart).drawPie)
	c.categories()
	values := c.addSeries("", c.value())
	data := h.series[0].data
	if slices.ContainsFunc(data, func(d *datum) bool { return d.value <= 0 }) {
		failf("every value must be above 0")
	}
	if whole, ok := map[string]float64{"%": 100, "°": 360}[h.unit]; ok {
		c.giveValue(measured(phrase("the whole pie"), h.series[0].total), constant(whole), nil, true)
	}
	return values
}

func (s series) total() (sum float64) {
	for _, d := range s.data {
		sum += d.value
	}
	return sum
}

func scatterChart(c *call) starlark.Value {
	h := c.newChart((*chart).drawScatter)
	xs, ys := c.value(), c.value()
	for i := range spread(xs) {
		h.categories = append(h.categories, "point "+formula.Text(float64(i+1)))
	}
	if len(h.categories) < 2 {
		failf("needs at least 2 points")
	}
	lists := starlark.Tuple{c.addSeries("x", xs), c.addSeries("y", ys)}
	h.printed = c.flag("numbers", false)
	for i, s := range h.series {
		_, _, h.series[i].step = scaleOf(s)
	}
	return lists
}

// scaleOf chooses an axis that holds 0 and all the values.
func scaleOf(all ...series) (low, high, step float64) {
	for _, s := range all {
		for _, d := range s.data {
			low, high = min(low, d.value), max(high, d.value)
		}
	}
	if high-low < 1e-3 {
		high = low + 1
	}
	step = roundStep((high - low) / 12)
	return math.Floor(low/step) * step, (math.Floor(high/step+0.4) + 1) * step, step
}

func hide(c *call) starlark.Value {
	for _, q := range mapped(c.rest(), toQuantity) {
		d := c.datum(q)
		if d == nil || !c.chart.printed {
			failf("takes values of a chart that prints its numbers")
		}
		d.hidden = true
	}
	return starlark.None
}

func (s *scene) datum(q *quantity) *datum {
	if s.chart != nil {
		for _, series := range s.chart.series {
			if i := slices.IndexFunc(series.data, func(d *datum) bool { return d.quantity == q }); i >= 0 {
				return series.data[i]
			}
		}
	}
	return nil
}

func (s *scene) readChart() {
	h := s.chart
	if len(s.visiblePoints())+len(s.arcs)+len(s.marks)+len(s.shades) > 0 || s.axes != nil {
		failAt(h.line, "a chart cannot share a figure with other drawing")
	}
	for _, series := range h.series {
		for _, d := range series.data {
			if !h.printed && !multiple(d.value, series.step) {
				failAt(h.line, "%s = %g cannot be read from a grid with steps of %g; use multiples of that, or numbers=True", d, d.value, series.step)
			}
			if !d.hidden {
				s.give(equality(d.quantity, constant(d.value)), h.line, true)
			}
		}
	}
}

func (h *chart) text(d *datum) string {
	if d.hidden {
		return "?"
	}
	return typeset(formula.Text(d.value)) + h.unit
}
