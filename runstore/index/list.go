package index

import (
	"database/sql"
	"slices"
)

// Len is the number of problems.
func (l *List) Len() int { return len(l.refs) }

// Position finds a problem, or returns -1.
func (l *List) Position(key Key) int {
	return slices.IndexFunc(l.refs, func(r ref) bool { return l.snapshot.fact(r).key == key })
}

// NextUnreviewed finds the first problem from a position on, going round, that awaits a decision. It returns -1 if none does.
func (l *List) NextUnreviewed(from int) int {
	for step := range l.refs {
		at := (from + step) % len(l.refs)
		if f := l.snapshot.fact(l.refs[at]); f.marks&reviewed == 0 && f.shelves&(1<<Qualified|1<<Disputed) != 0 {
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
	refs := l.refs[min(from, len(l.refs)):min(from+count, len(l.refs))]
	for i, r := range refs {
		f := l.snapshot.fact(r)
		if i == 0 || f.picture != l.snapshot.fact(refs[i-1]).picture {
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
	for _, r := range l.refs {
		f := l.snapshot.fact(r)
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
