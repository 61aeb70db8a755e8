package export

import (
	"strconv"
)

// A Side is one part of the split.
type Side int

// The sides.
const (
	Train Side = iota
	Test
)

func (s Side) String() string { return [...]string{"train", "test"}[s] }

// families links each evolved picture to its root, by their pixels' digests.
type families map[string]string

func (f families) head(pixels string) string {
	for f[pixels] != "" {
		pixels = f[pixels]
	}
	return pixels
}

// join puts a picture in its root's family. One that descends from two roots unites their families.
func (f families) join(pixels, root string) {
	switch own, theirs := f.head(pixels), f.head(root); {
	case own == theirs:
	case own == pixels || theirs < own:
		f[own] = theirs
	default:
		f[theirs] = own
	}
}

// lot is a number from 0 to 1 that a picture's pixels alone decide.
func lot(pixels string) float64 {
	n, _ := strconv.ParseUint(pixels[:12], 16, 64)
	return float64(n) / (1 << 48)
}

// split holds out the families whose lot is under the test share. So a picture keeps its side when a run grows,
// and under any filter or format. Only where a side would be empty does the nearest family cross over.
func (c *collection) split() {
	lots := make([]float64, len(c.pictures))
	lowest, highest := 1.0, 0.0
	for i, p := range c.pictures {
		lots[i] = lot(c.families.head(p.pixels))
		lowest, highest = min(lowest, lots[i]), max(highest, lots[i])
	}
	for i, p := range c.pictures {
		held := lots[i] < c.TestShare
		switch {
		case held && lots[i] == highest:
			held, c.moved = false, true
		case !held && lots[i] == lowest && lowest < highest && c.TestShare > 0:
			held, c.moved = true, true
		}
		if held {
			p.side = Test
		}
		c.report.Rows[p.side] += len(p.entries)
		c.report.Pictures[p.side]++
	}
}
