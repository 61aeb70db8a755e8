package overlap

import (
	"math"
	"slices"

	"mmforge/internal/linear"
)

// Differences in darkness, out of 255.
const (
	invisible = 28  // what smooth resampling and JPEG may change in one spot
	outlier   = 1.5 // times the difference at a rough edge, which a rough copy may add to that
)

const (
	softening = 0.6 // in pixels; without it, the finest detail would depend on where a pixel falls
	mostMoves = 3
)

// samePicture lays two pictures over each other by their frames, which is exact, or if the margins differ, by their ink.
func samePicture(a, b gray) bool {
	ax, ay := a.spreads()
	bx, by := b.spreads()
	apart := max(ax.apart(bx), ay.apart(by))
	return apart < 0.05 && alike(a, b, align(ax.whole(), bx.whole()), align(ay.whole(), by.whole())) ||
		apart > 0.002 && alike(a, b, align(ax, bx), align(ay, by))
}

// alike explains away what resampling does to all of a picture. It then looks at the worst spot,
// not at a sum: one other label changes less ink than JPEG does.
func alike(a, b gray, across, down [2]grid) bool {
	if max(across[0].count, down[0].count) > 3*finestSide { // their margins are out of all proportion
		return false
	}
	pair := overlay{a: a.on(across[0], down[0], softening)}
	for moves := 0; ; moves++ {
		pair.b = b.on(across[1], down[1], softening)
		fit := pair.fit()
		if off := max(math.Abs(fit[shiftX])+math.Abs(fit[stretchX]), math.Abs(fit[shiftY])+math.Abs(fit[stretchY])); off < 0.25 || moves == mostMoves {
			worst, rough, sharpest := pair.misfit(fit)
			return worst <= invisible+min(outlier*rough, sharpest)
		}
		across[1].move(fit[shiftX], fit[stretchX])
		down[1].move(fit[shiftY], fit[stretchY])
	}
}

// align lays one grid over two pictures. It is as fine as the coarser one, and covers all of each.
func align(a, b spread) (grids [2]grid) {
	const rim = 2
	step := 1 / min(a.deviation, b.deviation) // in deviations, as are low and high
	low := min(-a.mean/a.deviation, -b.mean/b.deviation)
	high := max((float64(a.size)-a.mean)/a.deviation, (float64(b.size)-b.mean)/b.deviation)
	for i, s := range []spread{a, b} {
		grids[i] = grid{s.mean + (low-rim*step)*s.deviation, step * s.deviation, int((high-low)/step) + 2*rim}
	}
	return grids
}

// move shifts the grid's middle by some cells, and its ends outwards by some more.
func (g *grid) move(shift, stretch float64) {
	g.start += (shift - stretch) * g.step
	g.step *= 1 + 2*stretch/float64(g.count)
}

// An overlay is two pictures on one grid.
type overlay struct{ a, b gray }

// The ways in which a copy differs all over from its original.
const (
	shiftX = iota
	stretchX
	shiftY
	stretchY
	blurX
	blurY
	weight
	ways
)

// effects holds an amount of each way, or what one unit of each does to a pixel.
type effects [ways]float64

// eachInked visits the pixels that are not white in both pictures.
func (o overlay) eachInked(visit func(x, y int, difference float64, e *effects)) {
	var e effects
	width, height := o.a.width, o.a.height
	both := func(i int) float64 { return float64(o.a.ink[i] + o.b.ink[i]) }
	for y := 1; y < height-1; y++ {
		for x := 1; x < width-1; x++ {
			i := y*width + x
			here := both(i)
			if here < 2 {
				continue
			}
			left, right, above, below := both(i-1), both(i+1), both(i-width), both(i+width)
			e[shiftX], e[shiftY] = (right-left)/4, (below-above)/4
			e[stretchX], e[stretchY] = e[shiftX]*(2*float64(x)/float64(width)-1), e[shiftY]*(2*float64(y)/float64(height)-1)
			e[blurX], e[blurY], e[weight] = left+right-2*here, above+below-2*here, here
			visit(x, y, float64(o.a.ink[i]-o.b.ink[i]), &e)
		}
	}
}

// fit finds the amounts that best explain the difference, by least squares.
func (o overlay) fit() (amounts effects) {
	var normal [ways * ways]float64
	o.eachInked(func(_, _ int, difference float64, e *effects) {
		for i, effect := range e {
			amounts[i] += effect * difference
			for j, other := range e[:i+1] {
				normal[i*ways+j] += effect * other
			}
		}
	})
	for i := range ways {
		normal[i*ways+i] += 100 // what the picture gives no evidence of stays 0
	}
	linear.Solve(normal[:], amounts[:])
	return amounts
}

// misfit measures what the amounts leave unexplained: at the worst spot, and at an edge rougher than most.
func (o overlay) misfit(amounts effects) (worst, rough, sharpest float64) {
	const tileSide, roughShare, mostWeight = 8, 0.95, 0.1
	amounts[weight] = min(max(amounts[weight], -mostWeight), mostWeight) // black is no copy of grey
	across := o.a.width/tileSide + 1
	tiles := make([]struct{ gap, edge float64 }, across*(o.a.height/tileSide+1))
	o.eachInked(func(x, y int, gap float64, e *effects) {
		for i, amount := range amounts {
			gap -= amount * e[i]
		}
		tile := &tiles[y/tileSide*across+x/tileSide]
		tile.gap, tile.edge = max(tile.gap, math.Abs(gap)), max(tile.edge, math.Abs(e[shiftX]), math.Abs(e[shiftY]))
		worst, sharpest = max(worst, tile.gap), max(sharpest, tile.edge)
	})
	var gaps []float64
	for _, tile := range tiles {
		if tile.edge >= sharpest/4 {
			gaps = append(gaps, tile.gap)
		}
	}
	slices.Sort(gaps)
	return worst, gaps[int(roughShare*float64(len(gaps)))], sharpest
}
