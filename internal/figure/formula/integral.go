package formula

import "math"

// Integral integrates f from a to b to about twelve digits, by Simpson's rule on strips that narrow where f bends.
// It is NaN where they never settle, as at a pole.
func Integral(f func(float64) float64, a, b float64) float64 {
	const strips, deepest, mostHalvings, precision = 17, 40, 50_000, 1e-14 // a prime number of strips falls in step with no wave
	type sample struct{ x, y float64 }
	at := func(x float64) sample { return sample{x, f(x)} }
	simpson := func(from, middle, to sample) float64 { return (to.x - from.x) * (from.y + 4*middle.y + to.y) / 6 }

	var edges [strips + 1]sample
	size := 0.0
	for i := range edges {
		share := float64(i) / strips
		edges[i] = at((1-share)*a + share*b)
		size += math.Abs(edges[i].y * (b - a) / strips)
	}
	halvings := 0
	var strip func(from, middle, to sample, depth int) float64
	strip = func(from, middle, to sample, depth int) float64 {
		left, right := at((from.x+middle.x)/2), at((middle.x+to.x)/2)
		halves := simpson(from, left, middle) + simpson(middle, right, to)
		change := halves - simpson(from, middle, to)
		if !(math.Abs(change) > precision*size) {
			return halves + change/15
		}
		if halvings++; depth == deepest || halvings > mostHalvings {
			return math.NaN()
		}
		return strip(from, left, middle, depth+1) + strip(middle, right, to, depth+1)
	}
	sum := 0.0
	for i, to := range edges[1:] {
		sum += strip(edges[i], at((edges[i].x+to.x)/2), to, 0)
	}
	return sum
}
