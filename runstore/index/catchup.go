package index

import (
	"context"
	"database/sql"
	"errors"
	"maps"
	"os"
	"slices"

	"github.com/goccy/go-json"

	"mmforge/runstore"
)

// A sighting is what a few stats tell of a run.
type sighting struct {
	busy    bool
	version string
}

// CatchUp reads what any process has done to the run since the last call, and returns the run as it is now.
// If nothing has changed, that is the same snapshot, for the price of a few stats.
// A catch-up that is interrupted keeps what it has read.
func (x *Index) CatchUp(ctx context.Context) (*Snapshot, error) {
	x.writing.Lock()
	defer x.writing.Unlock()
	// A pipeline's calls cost money before they change any result, so a busy run is read, and once more when it ends.
	seen := sighting{x.run.Busy(), x.run.Version()}
	if seen == x.seen && !seen.busy {
		return x.Snapshot(), nil
	}
	// The run's own manifest is as old as the process.
	now, err := runstore.Open(x.run.Dir)
	if err != nil {
		return nil, err
	}
	defer now.Close()
	x.manifest.Store(&now.Manifest)
	err = x.catchUp(ctx, now, x.Snapshot().Version == 0)
	if errors.Is(err, runstore.ErrLogShrank) || errors.Is(err, errReseeded) {
		if err = x.write(ctx, empty); err == nil {
			err = x.catchUp(ctx, now, true)
		}
	}
	if err != nil {
		return nil, x.discard(err)
	}
	x.seen = seen
	return x.reload()
}

var errReseeded = errors.New("the run has another seed, and so its problems have other keys")

func (x *Index) catchUp(ctx context.Context, now *runstore.Run, first bool) error {
	if first && !now.Busy() {
		if err := repair(now); err != nil && !errors.Is(err, os.ErrPermission) {
			return err
		}
	}
	var left int64
	err := x.write(ctx, func(tx *sql.Tx, s *state) error {
		if s.Pictures > 0 && s.Seed != now.Manifest.Settings.Seed {
			return errReseeded
		}
		s.Seed = now.Manifest.Settings.Seed
		return errors.Join(addChosen(ctx, tx, s, now), readCommits(ctx, tx, s, now), readCalls(ctx, s, now),
			tx.QueryRow("SELECT count(*) FROM stale").Scan(&left))
	})
	x.done.Store(0)
	x.total.Store(left)
	for more := left > 0; more && err == nil; {
		err = x.write(ctx, func(tx *sql.Tx, s *state) (err error) {
			more, err = x.refresh(tx, s, now)
			return err
		})
	}
	if err == nil && x.seen == (sighting{}) {
		return x.mend(ctx, now)
	}
	return err
}

// repair makes sure, before a first build, that the commit log names every folder.
func repair(run *runstore.Run) error {
	ledger, err := run.Ledger()
	if err == nil {
		_, err = ledger.Repair()
	}
	return err
}

// mend finishes the changes that a crash left half done. The next catch-up reads them.
func (x *Index) mend(ctx context.Context, now *runstore.Run) error {
	var dirty []string
	err := x.write(ctx, func(_ *sql.Tx, s *state) error {
		dirty = slices.Collect(maps.Keys(s.Dirty))
		return nil
	})
	for _, id := range dirty {
		if failure := now.Mend(id); !errors.Is(failure, os.ErrPermission) {
			err = errors.Join(err, failure)
		}
	}
	return err
}

// write changes the index and its state together, or not at all.
func (x *Index) write(ctx context.Context, change func(*sql.Tx, *state) error) error {
	tx, err := x.db.BeginTx(ctx, nil)
	if err != nil {
		return err
	}
	defer tx.Rollback() //nolint:errcheck // it does nothing after Commit
	s, err := readState(tx)
	if err != nil {
		return err
	}
	if err := change(tx, s); err != nil {
		return err
	}
	data, err := json.Marshal(s)
	if err != nil {
		return err
	}
	if _, err := tx.Exec("INSERT OR REPLACE INTO state VALUES (1, ?)", data); err != nil {
		return err
	}
	return tx.Commit()
}

func empty(tx *sql.Tx, s *state) error {
	*s = state{Totals: Totals{Version: s.Version + 1}, Born: s.Version + 1}
	_, err := tx.Exec("DELETE FROM pictures; DELETE FROM summaries; DELETE FROM stale; DELETE FROM facts; DELETE FROM texts")
	return err
}

// addPicture gives a picture the next place, unless it has one.
const addPicture = "INSERT OR IGNORE INTO pictures (place, id, entry) VALUES (?, ?, ?)"

func (s *state) count(added sql.Result, err error) error {
	if err != nil {
		return err
	}
	n, err := added.RowsAffected()
	s.Pictures += int(n)
	return err
}

func addChosen(ctx context.Context, tx *sql.Tx, s *state, run *runstore.Run) error {
	if s.Chosen >= run.Manifest.Seeds.Pictures {
		return nil
	}
	add, err := tx.Prepare(addPicture)
	if err != nil {
		return err
	}
	defer add.Close()
	s.Version++
	return run.EachChosen(nil, func(chosen runstore.Chosen) error {
		if chosen.Ordinal < s.Chosen {
			return nil
		}
		s.Chosen++
		entry, err := json.Marshal(chosen.Entry)
		return errors.Join(err, ctx.Err(), s.count(add.Exec(s.Pictures, chosen.ImageID, entry)))
	})
}

// readCommits marks the pictures that the log mentions as stale.
func readCommits(ctx context.Context, tx *sql.Tx, s *state, run *runstore.Run) error {
	if s.Dirty == nil {
		s.Dirty = map[string]bool{}
	}
	var changed []string
	troubles, latest := map[string]string{}, ""
	err := run.Commits(&s.Commits, func(commit *runstore.Commit) error {
		id := commit.ImageID
		if commit.Dirty {
			s.Dirty[id] = true
			return nil
		}
		if _, known := troubles[id]; !known {
			changed = append(changed, id)
		}
		if troubles[id] = ""; commit.Trouble != nil {
			troubles[id] = commit.Trouble.Cause
		} else {
			delete(s.Dirty, id)
		}
		if commit.Stamp != nil && commit.Stage.Index() >= runstore.Difficulty.Index() {
			latest = id
		}
		return ctx.Err()
	})
	if err != nil || changed == nil {
		return err
	}
	s.Version++
	add, err1 := tx.Prepare(addPicture)
	note, err2 := tx.Prepare("UPDATE pictures SET trouble = ?1 WHERE id = ?2 AND trouble != ?1")
	mark, err3 := tx.Prepare("INSERT OR IGNORE INTO stale SELECT place, id FROM pictures WHERE id = ?")
	if err := errors.Join(err1, err2, err3); err != nil { // the transaction closes them
		return err
	}
	for _, id := range changed {
		err1 = s.count(add.Exec(s.Pictures, id, nil))
		_, err2 = note.Exec(troubles[id], id)
		_, err3 = mark.Exec(id)
		if err := errors.Join(err1, err2, err3); err != nil {
			return err
		}
	}
	if latest == "" {
		return nil
	}
	return tx.QueryRow("SELECT place FROM pictures WHERE id = ?", latest).Scan(&s.Latest)
}

func readCalls(ctx context.Context, s *state, run *runstore.Run) error {
	if s.Calls == nil {
		s.Calls = runstore.Cursor{}
	}
	return run.Calls(s.Calls, func(call *runstore.Call) error {
		s.Spend.Add(call)
		s.Timeline.add(call.At, call.Cost())
		return ctx.Err()
	})
}
