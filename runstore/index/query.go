package index

import (
	"cmp"
	"database/sql"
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
	facts    []*fact
}

// Find answers a query.
func (s *Snapshot) Find(q Query) (*List, error) {
	list := &List{snapshot: s}
	var err error
	if q.Sample {
		for _, f := range s.sample(q.Offered) {
			list.add(f)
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
	l.facts = make([]*fact, 0, most)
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
				l.add(f)
			}
		}
	}
	l.OnShelf = byShelves.sum()
	l.sort(q.Order)
	return nil
}

func (l *List) add(f *fact) {
	l.facts = append(l.facts, f)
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
	for _, f := range l.facts {
		starts[int(f.rank(order))+1]++
	}
	for rank := range 1 << 16 {
		starts[rank+1] += starts[rank]
	}
	sorted := make([]*fact, len(l.facts))
	for _, f := range l.facts {
		next := &starts[f.rank(order)]
		sorted[*next] = f
		*next++
	}
	l.facts = sorted
}

// sample offers one problem at a time, so that nobody can pick the ones that count.
func (s *Snapshot) sample(offered Key) (drawn []*fact) {
	var next *fact
	s.each(func(f *fact) {
		switch {
		case f.marks&drawable == 0:
		case f.marks&sampled != 0:
			drawn = append(drawn, f)
		case next == nil || f.key == offered || f.key < next.key && next.key != offered:
			next = f
		}
	})
	slices.SortFunc(drawn, func(a, b *fact) int { return cmp.Compare(a.key, b.key) })
	if next != nil {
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

// Len is the number of problems.
func (l *List) Len() int { return len(l.facts) }

// Position finds a problem, or returns -1.
func (l *List) Position(key Key) int {
	return slices.IndexFunc(l.facts, func(f *fact) bool { return f.key == key })
}

// NextUnreviewed finds the first problem from a position on, going round, that awaits a decision. It returns -1 if none does.
func (l *List) NextUnreviewed(from int) int {
	for step := range l.facts {
		at := (from + step) % len(l.facts)
		if f := l.facts[at]; f.marks&reviewed == 0 && f.shelves&(1<<Qualified|1<<Disputed) != 0 {
			return at
		}
	}
	return -1
}

// A Row is one problem in a list.
type Row struct {
	Key     Key
	ImageID string
	// Title is the start of the question, safe for a terminal.
	Title      string
	State      string // see StateOf
	Review     Trait
	Difficulty float64 // negative if the target has not tried it
	CostUSD    float64
}

// Rows returns up to count problems, from a position on.
func (l *List) Rows(from, count int) ([]Row, error) {
	var rows []Row
	var id string
	var titles map[Key]string
	facts := l.facts[min(from, len(l.facts)):min(from+count, len(l.facts))]
	for i, f := range facts {
		if i == 0 || f.picture != facts[i-1].picture {
			titles = nil
			err := l.snapshot.index.db.QueryRow("SELECT id, titles FROM pictures JOIN summaries USING (place) WHERE place = ?", f.picture).Scan(&id, asJSON{&titles})
			if err != nil {
				return nil, l.snapshot.index.discard(err)
			}
		}
		row := Row{f.key, id, titles[f.key], l.snapshot.words[f.words[progress]], Unreviewed, float64(f.difficulty) / 100, float64(f.cost)}
		if f.marks&accepted != 0 {
			row.Review = Accepted
		} else if f.marks&rejected != 0 {
			row.Review = Rejected
		}
		rows = append(rows, row)
	}
	return rows, nil
}

// A Holding is some pictures and the problems that they have.
type Holding struct {
	ImageIDs                      []string
	Problems, Qualified, Reviewed int
}

// Holding names the pictures of the list's problems, and counts all that these pictures have, listed or not.
func (l *List) Holding() (h Holding, err error) {
	listed := make([]bool, l.snapshot.Pictures)
	first, last := len(listed), -1
	for _, f := range l.facts {
		listed[f.picture], first, last = true, min(first, int(f.picture)), max(last, int(f.picture))
	}
	l.snapshot.each(func(f *fact) {
		if listed[f.picture] {
			h.Problems++
			h.Qualified += int(f.marks & qualifies / qualifies)
			h.Reviewed += int(min(f.marks&reviewed, 1))
		}
	})
	err = eachRow(l.snapshot.index.db, func(rows *sql.Rows) error {
		var place int
		var id string
		err := rows.Scan(&place, &id)
		if listed[place] {
			h.ImageIDs = append(h.ImageIDs, id)
		}
		return err
	}, "SELECT place, id FROM pictures WHERE place BETWEEN ? AND ?", first, last)
	return h, err
}
