package overlap

import "slices"

// Differences in darkness, out of 255.
const (
	invisible = 22 // the most that smooth resampling and JPEG change any spot
	rough     = 3  // a typical edge differs by more after nearest-neighbour resampling
	roughest  = 50
)

// samePicture looks at the worst spot, not at a sum: one other label changes less ink than JPEG does.
// If every line is disturbed, the copy is a rough one, and its lines may have moved and changed weight.
func samePicture(a, b gray) bool {
	width, height := min(a.width, b.width), min(a.height, b.height)
	first, second := envelopeOf(a.resized(width, height)), envelopeOf(b.resized(width, height))
	worst, typical := differences(first, second)
	if worst <= invisible || typical <= rough {
		return worst <= invisible
	}
	first.allowShift()
	second.allowShift()
	worst, _ = differences(first, second)
	return worst <= invisible+min(3*(typical-rough), roughest)
}

// An envelope is the range of darkness that each pixel could have in a softer copy.
type envelope struct {
	width, height    int
	level, low, high []uint8
}

func envelopeOf(g gray) envelope {
	n := len(g.ink)
	e := envelope{g.width, g.height, make([]uint8, n), make([]uint8, n), make([]uint8, n)}
	g = g.blurred()
	quantize(e.level, g)
	quantize(e.low, g.blurred())
	for i, soft := range e.low {
		e.low[i], e.high[i] = min(soft, e.level[i]), max(soft, e.level[i])
	}
	return e
}

// allowShift widens the range by what a move of a third of a pixel would do.
func (e envelope) allowShift() {
	for y := range e.height {
		for x := range e.width {
			i := y*e.width + x
			lightest, darkest := e.level[i], e.level[i]
			for row := max(y-1, 0); row < min(y+2, e.height); row++ {
				for _, neighbour := range e.level[row*e.width+max(x-1, 0) : row*e.width+min(x+2, e.width)] {
					lightest, darkest = min(lightest, neighbour), max(darkest, neighbour)
				}
			}
			e.low[i] = min(e.low[i], e.level[i]-(e.level[i]-lightest)/3)
			e.high[i] = max(e.high[i], e.level[i]+(darkest-e.level[i])/3)
		}
	}
}

// differences gives the widest gap between two envelopes, and the median over the tiles that hold an edge.
func differences(a, b envelope) (worst, typical int) {
	const tileSide = 8
	across := (a.width + tileSide - 1) / tileSide
	tiles := make([]struct{ gap, edge int }, across*((a.height+tileSide-1)/tileSide))
	for y := range a.height {
		for x := range a.width {
			i, tile := y*a.width+x, &tiles[y/tileSide*across+x/tileSide]
			tile.gap = max(tile.gap, int(a.low[i])-int(b.high[i]), int(b.low[i])-int(a.high[i]))
			tile.edge = max(tile.edge, int(a.high[i]-a.low[i]), int(b.high[i]-b.low[i]))
		}
	}
	sharpest := 0
	for _, tile := range tiles {
		worst, sharpest = max(worst, tile.gap), max(sharpest, tile.edge)
	}
	var gaps []int
	for _, tile := range tiles {
		if tile.edge >= sharpest/3 {
			gaps = append(gaps, tile.gap)
		}
	}
	slices.Sort(gaps)
	return worst, gaps[len(gaps)/2]
}
