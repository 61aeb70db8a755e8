package index

import (
	"database/sql"
	"errors"
	"runtime"

	"golang.org/x/sync/errgroup"

	"mmforge/runstore"
)

// A reading is what a picture's folders hold.
type reading struct {
	place   int
	id      string
	funnel  runstore.Funnel
	digests []digest
}

func (r *reading) read(run *runstore.Run) error {
	picture, err := run.Picture(r.id)
	if err != nil && !errors.Is(err, runstore.ErrDamaged) { // the sound stages still count
		return err
	}
	problems := picture.Problems()
	r.funnel, r.digests = FunnelOf(picture), make([]digest, len(problems))
	for i := range problems {
		r.digests[i] = digestOf(&problems[i], keyOf(run, problems[i].ID), r.place)
	}
	return nil
}

// refresh reads some of the stale pictures again, and reports whether there may be more.
func (x *Index) refresh(tx *sql.Tx, s *state, run *runstore.Run) (more bool, err error) {
	const batch = 4 * blockSize
	var readings []*reading
	var readers errgroup.Group
	cores := runtime.GOMAXPROCS(0)
	if x.seen.busy { // leaves one to the keys
		cores = max(cores-1, 1)
	}
	readers.SetLimit(cores)
	err = eachRow(tx, func(rows *sql.Rows) error {
		r := &reading{}
		if err := rows.Scan(&r.place, &r.id); err != nil {
			return err
		}
		readings = append(readings, r)
		readers.Go(func() error { return r.read(run) })
		return nil
	}, "SELECT place, id FROM stale ORDER BY place LIMIT ?", batch)
	if err = errors.Join(err, readers.Wait()); err != nil || readings == nil {
		return false, err
	}
	s.Version++
	if _, err := tx.Exec("DELETE FROM stale WHERE place <= ?", readings[len(readings)-1].place); err != nil {
		return false, err
	}
	if err := storeSummaries(tx, s, readings); err != nil {
		return false, err
	}
	words := newDictionary(&s.Words)
	for rest := readings; len(rest) > 0; {
		n := 1
		for n < len(rest) && rest[n].place/blockSize == rest[0].place/blockSize {
			n++
		}
		if err := storeBlock(tx, s.Version, words, rest[:n]); err != nil {
			return false, err
		}
		rest = rest[n:]
	}
	x.done.Add(int64(len(readings)))
	return len(readings) == batch, nil
}

func storeSummaries(tx *sql.Tx, s *state, readings []*reading) error {
	get, err1 := tx.Prepare("SELECT funnel FROM summaries WHERE place = ?")
	put, err2 := tx.Prepare("INSERT OR REPLACE INTO summaries VALUES (?, ?, ?)")
	if err := errors.Join(err1, err2); err != nil {
		return err
	}
	for _, r := range readings {
		var old runstore.Funnel
		if err := get.QueryRow(r.place).Scan(asJSON{&old}); err != nil && !errors.Is(err, sql.ErrNoRows) {
			return err
		}
		addFunnel(&s.Funnel, old, -1)
		addFunnel(&s.Funnel, r.funnel, 1)
		titles := map[Key]string{}
		for _, d := range r.digests {
			titles[d.key] = d.title
		}
		if _, err := put.Exec(r.place, asJSON{r.funnel}, asJSON{titles}); err != nil {
			return err
		}
	}
	return nil
}

// FunnelOf sums a picture's results.
func FunnelOf(picture runstore.Picture) (funnel runstore.Funnel) {
	for stage, result := range picture {
		funnel.Add(stage, &result.Stamp, 1)
	}
	return funnel
}

func addFunnel(sum *runstore.Funnel, part runstore.Funnel, times int) {
	sum.Counts.Add(part.Counts, int32(times))
	for at := range sum.Pictures {
		sum.Pictures[at] += times * part.Pictures[at]
		sum.CostUSD[at] += float64(times) * part.CostUSD[at]
	}
}

// storeBlock puts the readings, which are in order and share a block, in the place of what it had for their pictures.
func storeBlock(tx *sql.Tx, version int64, words dictionary, readings []*reading) error {
	number := readings[0].place / blockSize
	var packed, text []byte
	err := tx.QueryRow("SELECT facts.data, texts.data FROM facts JOIN texts USING (block) WHERE block = ?", number).Scan(&packed, &text)
	if err != nil && !errors.Is(err, sql.ErrNoRows) {
		return err
	}
	old := unpack(packed)
	facts, texts := make([]fact, 0, len(old)), make([]string, 0, len(old))
	moved := make([]int, 0, len(old)) // where each old problem is now
	passOld := func(before int, keep bool) {
		for ; len(old) > 0 && int(old[0].picture) < before; old = old[1:] {
			if keep {
				moved, facts, texts = append(moved, len(facts)), append(facts, old[0]), append(texts, "")
			} else {
				moved = append(moved, -1)
			}
		}
	}
	for _, r := range readings {
		passOld(r.place, true)
		passOld(r.place+1, false)
		for _, d := range r.digests {
			for facet, word := range d.named {
				d.words[facet] = words.number(Facet(facet), word)
			}
			facts, texts = append(facts, d.fact), append(texts, d.text)
		}
	}
	passOld((number+1)*blockSize, true)
	_, err1 := tx.Exec("INSERT OR REPLACE INTO facts VALUES (?, ?, ?)", number, version, pack(facts))
	_, err2 := tx.Exec("INSERT OR REPLACE INTO texts VALUES (?, ?, ?)", number, version, []byte(concordance(text).revised(moved, texts)))
	return errors.Join(err1, err2)
}
