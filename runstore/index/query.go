package index

import (
	"cmp"
	"errors"
	"math"
	"slices"
)

// A Shelf is a group of problems by outcome.
type Shelf int

// The shelves. A review takes no problem off one, and an accepted dispute is on Qualified too.
const (
	Qualified Shelf = iota
	Disputed
	Solved
	Dropped
	Other // still on its way, or with another status
	Generated
	Shelves
)

func (s Shelf) String() string {
	return [...]string{"qualified", "disputed", "solved", "dropped", "other", "generated"}[s]
}

// An Order sorts problems. Ties stay in the run's order.
type Order int

// The orders.
const (
	AsRun Order = iota
	Hardest
	Easiest
	Dearest
	Cheapest
	Orders
)

func (o Order) String() string {
	return [...]string{"in run order", "hardest first", "easiest first", "costliest first", "cheapest first"}[o]
}

// A Trait is something that a problem must have to be listed.
type Trait string

// The traits. The empty one asks for nothing.
const (
	Unreviewed  Trait = "unreviewed"
	Accepted    Trait = "accepted"
	Rejected    Trait = "rejected"
	Corrected   Trait = "corrected"
	Uncorrected Trait = "not corrected"
)

// test returns the marks that matter, and what they must be.
func (t Trait) test() (mask, want uint8) {
	switch t {
	case Unreviewed:
		return reviewed, 0
	case Accepted:
		return accepted, accepted
	case Rejected:
		return rejected, rejected
	case Corrected:
		return corrected, corrected
	case Uncorrected:
		return corrected, 0
	}
	return 0, 0
}

// A Filter narrows every shelf. The zero value lets all through.
type Filter struct {
	Picture string
	// Text is words that must all occur, in any case, in the question, answer, id, drop reason or note.
	Text               string
	Words              [DropKind + 1]string // by Facet
	Review, Correction Trait
}

// A Query asks for a list of problems.
type Query struct {
	Filter
	Shelf Shelf
	Order Order
	// Sample asks for the spot check instead: the drawn problems that have been reviewed, and then the next one.
	Sample bool
	// Offered stays the next one while it awaits its review, even if a problem that sorts before it has qualified since.
	Offered Key
}

// A List is a query's result. It never changes.
type List struct {
	// OnShelf counts what passes the filter on each shelf. Accepted and Rejected count within the list.
	OnShelf            [Shelves]int
	Accepted, Rejected int

	snapshot *Snapshot
	refs     []ref
}

// A ref is where a fact lies. Unlike a pointer, it gives the garbage collector nothing to follow.
type ref struct{ block, at uint32 }

func (s *Snapshot) fact(r ref) *fact { return &s.blocks[r.block].facts[r.at] }

// Find answers a query.
func (s *Snapshot) Find(q Query) (*List, error) {
	list := &List{snapshot: s}
	var err error
	if q.Sample {
		for _, r := range s.sample(q.Offered) {
			list.add(r, s.fact(r))
		}
	} else {
		err = list.gather(q)
	}
	if errors.Is(err, errMovedOn) {
		if s, err = s.index.reload(); err == nil {
			return s.Find(q)
		}
	}
	if err != nil {
		return nil, list.snapshot.index.discard(err)
	}
	return list, nil
}

func (l *List) gather(q Query) error {
	s, place := l.snapshot, -1
	if q.Picture != "" {
		picture, err := s.index.Picture(q.Picture)
		if err != nil || picture.ID == "" {
			return err
		}
		place = picture.Place
	}
	hits, err := s.search(q.Text)
	if err != nil {
		return err
	}
	mask, want := q.Review.test()
	mask2, want2 := q.Correction.test()
	mask, want = mask|mask2, want|want2
	var words [][2]int
	for facet, word := range q.Words {
		if word != "" {
			words = append(words, [2]int{facet, slices.Index(s.words, word)})
		}
	}
	most := 0
	for _, block := range s.blocks {
		most += block.onShelf[q.Shelf]
	}
	l.refs = make([]ref, 0, most)
	var byShelves shelfCounts
	for number, block := range s.blocks {
	facts:
		for i := range block.facts {
			f := &block.facts[i]
			if f.marks&mask != want || place >= 0 && int(f.picture) != place || hits != nil && !hits[number].found[i] {
				continue
			}
			for _, w := range words {
				if int(f.words[w[0]]) != w[1] {
					continue facts
				}
			}
			if byShelves[f.shelves]++; f.shelves&(1<<q.Shelf) != 0 {
				l.add(ref{uint32(number), uint32(i)}, f)
			}
		}
	}
	l.OnShelf = byShelves.sum()
	l.sort(q.Order)
	return nil
}

func (l *List) add(r ref, f *fact) {
	l.refs = append(l.refs, r)
	l.Accepted += int(f.marks & accepted / accepted)
	l.Rejected += int(f.marks & rejected / rejected)
}

// rank orders by 16 bits, which tell costs apart to a five-hundredth.
func (f *fact) rank(order Order) uint16 {
	const least = 100 << 23 // as a float's bits, far below any price
	cost := uint16(min((max(math.Float32bits(f.cost), least)-least)>>14, math.MaxUint16))
	switch order {
	case Hardest:
		return uint16(100 - int16(f.difficulty))
	case Easiest:
		return uint16(uint8(f.difficulty)) // the untried go last
	case Dearest:
		return ^cost
	}
	return cost
}

// sort counts, which is stable and several times faster than comparing.
func (l *List) sort(order Order) {
	if order == AsRun {
		return
	}
	starts := make([]int32, 1<<16+1)
	ranks := make([]uint16, len(l.refs))
	for i, r := range l.refs {
		ranks[i] = l.snapshot.fact(r).rank(order)
		starts[int(ranks[i])+1]++
	}
	for rank := range 1 << 16 {
		starts[rank+1] += starts[rank]
	}
	sorted := make([]ref, len(l.refs))
	for i, rank := range ranks {
		sorted[starts[rank]] = l.refs[i]
		starts[rank]++
	}
	l.refs = sorted
}

// sample offers one problem at a time, so that nobody can pick the ones that count.
func (s *Snapshot) sample(offered Key) (drawn []ref) {
	var next ref
	var lowest *fact
	for number, block := range s.blocks {
		for i := range block.facts {
			switch f, r := &block.facts[i], (ref{uint32(number), uint32(i)}); {
			case f.marks&drawable == 0:
			case f.marks&sampled != 0:
				drawn = append(drawn, r)
			case lowest == nil || f.key == offered || f.key < lowest.key && lowest.key != offered:
				next, lowest = r, f
			}
		}
	}
	slices.SortFunc(drawn, func(a, b ref) int { return cmp.Compare(s.fact(a).key, s.fact(b).key) })
	if lowest != nil {
		drawn = append(drawn, next)
	}
	return drawn
}

func (s *Snapshot) each(visit func(*fact)) {
	for _, block := range s.blocks {
		for i := range block.facts {
			visit(&block.facts[i])
		}
	}
}
