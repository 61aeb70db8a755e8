package export

import (
	"bytes"
	"context"
	"encoding/binary"

	"mmforge/corpus/pixels"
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
type families map[pixels.Digest]pixels.Digest

func (f families) head(picture pixels.Digest) pixels.Digest {
	if parent, has := f[picture]; has {
		return f.head(parent)
	}
	return picture
}

// join puts a picture in its root's family. One that descends from two roots unites their families.
func (f families) join(picture, root pixels.Digest) {
	switch own, theirs := f.head(picture), f.head(root); {
	case own == theirs:
	case own == picture || bytes.Compare(theirs[:], own[:]) < 0:
		f[own] = theirs
	default:
		f[theirs] = own
	}
}

// lot is a number from 0 to 1 that the pixels of the head of a picture's family alone decide.
func (c *collection) lot(p *picture) float64 {
	head := c.families.head(p.Pixels)
	return float64(binary.BigEndian.Uint64(head[:])>>16) / (1 << 48)
}

// split holds out the families whose lot is under the test share. So a picture keeps its side when a run grows,
// and under any filter or format. A family crosses over only to join a copy in train, or where a side would be empty.
func (c *collection) split(ctx context.Context) error {
	for c.drawLots() {
		moved, err := c.followCopies(ctx)
		if err != nil {
			return err
		}
		if !moved {
			break
		}
	}
	for _, p := range c.pictures {
		c.report.Rows[p.side] += len(p.entries)
		c.report.Pictures[p.side]++
	}
	return nil
}

// drawLots gives each picture its side, and reports whether any is held out.
func (c *collection) drawLots() bool {
	lowest, highest := 1.0, 0.0
	for _, p := range c.pictures {
		lowest, highest = min(lowest, c.lot(p)), max(highest, c.lot(p))
	}
	c.moved = false
	for _, p := range c.pictures {
		lot := c.lot(p)
		held := lot < c.TestShare
		switch {
		case held && lot == highest:
			held, c.moved = false, true
		case !held && lot == lowest && lowest < highest && c.TestShare > 0:
			held, c.moved = true, true
		}
		if p.side = Train; held {
			p.side = Test
		}
	}
	return lowest < highest && c.TestShare > 0
}
