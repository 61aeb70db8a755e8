package pixels

import "image"

const side = 8

// A Thumbnail is a picture's darkness around the crossings of a grid. Rescaling hardly changes it.
type Thumbnail [side * side]uint8

// Distance sums the squared differences, and gives up at one that rescaling or JPEG cannot explain.
func (t *Thumbnail) Distance(other *Thumbnail) (sum int, near bool) {
	for i := range t {
		low, high := int(min(t[i], other[i])), int(max(t[i], other[i]))
		if high-low > 2+min(high/8, 4) {
			return 0, false
		}
		sum += (high - low) * (high - low)
	}
	return sum, true
}

// A shrinker shares each pixel among the crossings around it, so that a line that moves a little changes little.
type shrinker struct {
	step struct{ x, y float64 } // cells of the grid to a pixel
	line [side]float64
	sums [side][side]float64
}

func newShrinker(size image.Point) *shrinker {
	s := new(shrinker)
	s.step.x, s.step.y = (side-1)/float64(size.X), (side-1)/float64(size.Y)
	return s
}

// between gives the crossing before a pixel, and the share of the one after.
func between(pixel int, step float64) (before int, share float64) {
	at := (float64(pixel) + 0.5) * step
	return int(at), at - float64(int(at))
}

func (s *shrinker) add(x int, darkness int32) {
	left, share := between(x, s.step.x)
	s.line[left] += (1 - share) * float64(darkness)
	s.line[left+1] += share * float64(darkness)
}

func (s *shrinker) endLine(y int) {
	above, share := between(y, s.step.y)
	for x, sum := range s.line {
		s.sums[above][x] += (1 - share) * sum
		s.sums[above+1][x] += share * sum
	}
	clear(s.line[:])
}

func (s *shrinker) thumbnail() (t Thumbnail) {
	for i := range t {
		t[i] = uint8(min(s.sums[i/side][i%side]*s.step.x*s.step.y+0.5, 255))
	}
	return t
}
