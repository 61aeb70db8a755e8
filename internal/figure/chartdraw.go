package figure

import (
	"image/color"
	"slices"

	"mmforge/internal/figure/formula"
)

// frame draws the title, the value axis and its grid, and returns the plot's size and the height of a value in it.
func (h *chart) frame(v *canvas, values ...series) (size vec, height func(float64) float64) {
	size = scaled(520+330i, v.zoom)
	low, high, step := scaleOf(values...)
	height = func(value float64) float64 { return imag(size) * (high - value) / (high - low) }
	// A scale would give away what hide leaves out.
	hides := slices.ContainsFunc(h.series, func(s series) bool {
		return slices.ContainsFunc(s.data, func(d *datum) bool { return d.hidden })
	})
	for _, value := range ticks(low, high, step) {
		if at := complex(0, height(value)); !hides {
			v.guide(at, at+complex(real(size), 0))
			v.stroke(rule, at-4, at)
			v.label(chartLabel, typeset(formula.Text(value)), anchored(at, -1, 8))
		}
	}
	v.stroke(rule, 0, complex(0, imag(size)))
	v.stroke(rule, complex(0, height(0)), complex(real(size), height(0)))
	v.label(chartLabel, h.yLabel, anchored(-20-16i, 1-1i, 0))
	v.label(chartLabel, h.xLabel, anchored(complex(real(size)/2, imag(size)), 1i, 38))
	v.label(titleLabel, h.title, anchored(complex(real(size)/2, 0), -1i, 44))
	return size, height
}

// columns writes the categories and the legend, and returns the width of a category.
func (h *chart) columns(v *canvas, size vec) float64 {
	width := real(size) / float64(len(h.categories))
	for i, name := range h.categories {
		at := complex(width*(float64(i)+0.5), imag(size))
		v.label(chartLabel, name, func(size vec) []vec {
			return []vec{at + 18i, at + 40i}
		})
	}
	for i, s := range h.series {
		if s.name != "" {
			at := complex(real(size)+18, 10+26*float64(i))
			v.fill(seriesColor(i), box{at - 7i, at + 14 + 7i}.corners()...)
			v.label(chartLabel, s.name, anchored(at+14, 1, 8))
		}
	}
	return width
}

func (h *chart) drawBars(v *canvas) {
	size, height := h.frame(v, h.series...)
	column := h.columns(v, size)
	width := column * 0.66 / float64(len(h.series))
	for n, s := range h.series {
		for i, d := range s.data {
			left := column*(float64(i)+0.17) + width*float64(n)
			corners := box{complex(left, height(0)), complex(left+width, height(d.value))}.corners()
			v.fill(seriesColor(n), corners...)
			v.stroke(fine, append(corners, corners[0])...)
			if h.printed {
				v.label(chartLabel, h.text(d), anchored(complex(left+width/2, height(max(0, d.value))), -1i, 6))
			}
		}
	}
}

func (h *chart) drawLines(v *canvas) {
	size, height := h.frame(v, h.series...)
	column := h.columns(v, size)
	for n, s := range h.series {
		var path []vec
		for i, d := range s.data {
			at := complex(column*(float64(i)+0.5), height(d.value))
			path = append(path, at)
			v.guide(complex(real(at), 0), complex(real(at), imag(size)))
			v.dot(at, 5, seriesColor(n))
			if h.printed {
				v.label(chartLabel, h.text(d), around(at, at+1i))
			}
		}
		v.stroke(pen{color: seriesColor(n), width: 2.5}, path...)
	}
}

func (h *chart) drawScatter(v *canvas) {
	xs, ys := h.series[0], h.series[1]
	size, height := h.frame(v, ys)
	low, high, step := scaleOf(xs)
	across := func(value float64) float64 { return real(size) * (value - low) / (high - low) }
	for _, value := range ticks(low, high, step) {
		at := complex(across(value), imag(size))
		v.guide(complex(real(at), 0), at)
		v.label(chartLabel, typeset(formula.Text(value)), anchored(at, 1i, 14))
	}
	var dots []vec
	for i, x := range xs.data {
		at := complex(across(x.value), height(ys.data[i].value))
		if slices.ContainsFunc(dots, func(other vec) bool { return norm(at-other) < 8 }) {
			failf("two dots overlap at (%g, %g), so they cannot be counted; move one", x.value, ys.data[i].value)
		}
		dots = append(dots, at)
		v.dot(at, 5.5, seriesColor(0))
		if h.printed {
			v.label(chartLabel, "("+h.text(x)+", "+h.text(ys.data[i])+")", around(at, at+1i))
		}
	}
}

func (h *chart) drawPie(v *canvas) {
	radius, from := 165*v.zoom, -1i
	v.label(titleLabel, h.title, anchored(complex(0, -radius), -1i, 48))
	for i, d := range h.series[0].data {
		degrees := 360 * d.value / h.series[0].total()
		slice := append(append([]vec{0}, sweep(0, scaled(from, radius), degrees)...), 0)
		v.fill(tint(seriesColor(i)), slice...)
		v.stroke(rule, slice...)
		start := from
		v.label(chartLabel, h.categories[i]+": "+h.text(d), func(size vec) (spots []vec) {
			for _, share := range []float64{0.5, 0.3, 0.7} {
				out := start * heading(degrees*share)
				spots = append(spots, outside(scaled(out, radius), out, size, 10))
			}
			return spots
		})
		from *= heading(degrees)
	}
}

// seriesColor cycles through hues that stay apart for colour-blind readers.
func seriesColor(i int) color.RGBA {
	colors := [...]color.RGBA{{46, 117, 182, 255}, {230, 140, 30, 255}, {30, 150, 115, 255}, {190, 100, 155, 255}, {215, 195, 50, 255}, {120, 120, 130, 255}, {200, 70, 50, 255}}
	return colors[i%len(colors)]
}

func tint(c color.RGBA) color.RGBA { return color.RGBA{c.R/2 + 128, c.G/2 + 128, c.B/2 + 128, 255} }
