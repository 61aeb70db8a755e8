package export

import (
	"cmp"
	"context"
	"slices"

	"mmforge/corpus/overlap"
	"mmforge/internal/ordered"
)

// followCopies joins each held-out picture's family to that of a rescaled or re-encoded copy in train.
// The other way round would test a model on what an earlier export taught it.
func (c *collection) followCopies(ctx context.Context) (moved bool, err error) {
	var sides [2][]*picture
	for _, p := range c.pictures {
		sides[p.side] = append(sides[p.side], p)
	}
	train := shelve(sides[Train])
	type pair struct{ held, copy *picture }
	err = ordered.Map(ctx, ordered.Each(sides[Test]),
		func(p *picture) (pair, error) {
			found, err := train.copyOf(p)
			return pair{p, found}, err
		},
		func(found pair) error {
			if found.copy == nil {
				return nil
			}
			if own, theirs := c.families.head(found.held.Pixels), c.families.head(found.copy.Pixels); own != theirs {
				c.families[own], c.copies, moved = theirs, c.copies+1, true
			}
			return nil
		})
	return moved, err
}

// A shelf holds pictures in the order of their ink, which a copy nearly keeps.
type shelf []shelved

type shelved struct {
	ink, width, height int32
	jpeg               bool
	picture            *picture
}

func shelvedOf(p *picture) shelved {
	s := shelved{width: p.Width, height: p.Height, jpeg: p.JPEG, picture: p}
	for _, darkness := range p.Thumbnail {
		s.ink += int32(darkness)
	}
	return s
}

func shelve(pictures []*picture) (s shelf) {
	for _, p := range pictures {
		s = append(s, shelvedOf(p))
	}
	slices.SortStableFunc(s, func(a, b shelved) int { return cmp.Compare(a.ink, b.ink) })
	return s
}

// mayCopy is true of the same shape at another size, or in a lossy file. Lossless figures of one size differ on purpose.
func (a shelved) mayCopy(b shelved) bool {
	if a.width == b.width && a.height == b.height {
		return a.jpeg || b.jpeg
	}
	skew := int64(a.width)*int64(b.height) - int64(b.width)*int64(a.height)
	return max(skew, -skew) <= int64(max(a.width+a.height, b.width+b.height)) // each side was rounded
}

// copyOf decodes only the few pictures whose thumbnails are nearest to p's, and none twice.
func (s shelf) copyOf(p *picture) (*picture, error) {
	const mostCompared = 3
	type candidate struct {
		*picture
		distance int
	}
	var candidates []candidate
	own := shelvedOf(p)
	slack := 24 + own.ink/8
	first, _ := slices.BinarySearchFunc(s, own.ink-slack, func(s shelved, ink int32) int { return cmp.Compare(s.ink, ink) })
	for _, other := range s[first:] {
		if other.ink > own.ink+slack {
			break
		}
		if own.mayCopy(other) {
			if distance, near := p.Thumbnail.Distance(&other.picture.Thumbnail); near {
				candidates = append(candidates, candidate{other.picture, distance})
			}
		}
	}
	slices.SortStableFunc(candidates, func(a, b candidate) int { return a.distance - b.distance })
	for _, other := range candidates[:min(len(candidates), mostCompared)] {
		if slices.Contains(p.unlike, other.picture) {
			continue
		}
		ours, errOurs := p.read()
		theirs, errTheirs := other.read()
		if err := cmp.Or(errOurs, errTheirs); err != nil {
			return nil, err
		}
		if same, err := overlap.Same(ours, theirs); same || err != nil {
			return other.picture, err
		}
		p.unlike = append(p.unlike, other.picture)
	}
	return nil, nil
}
