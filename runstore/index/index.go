// Package index is a SQLite cache of a run, for browsing it at any size. It catches up from the commit log,
// and is rebuilt from the run's files whenever it is missing or damaged. Several processes may share it.
//
// Problems are stored in blocks, not rows: a few packed facts each, which stay in memory, and their words, which
// a search streams through. So any mix of filters and orders costs one scan, and a search finds any substring.
package index

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/goccy/go-json"
	"modernc.org/sqlite"
	sqlite3 "modernc.org/sqlite/lib"

	"mmforge/runstore"
)

// fileName changes with the schema.
const fileName = "index-1.sqlite"

const schema = `
CREATE TABLE IF NOT EXISTS state (one INTEGER PRIMARY KEY, json BLOB NOT NULL);
CREATE TABLE IF NOT EXISTS pictures (
	place INTEGER PRIMARY KEY, id TEXT NOT NULL UNIQUE, trouble TEXT NOT NULL DEFAULT '', entry BLOB);
CREATE TABLE IF NOT EXISTS summaries (place INTEGER PRIMARY KEY, funnel BLOB NOT NULL, titles BLOB NOT NULL);
CREATE TABLE IF NOT EXISTS stale (place INTEGER PRIMARY KEY, id TEXT NOT NULL);
CREATE TABLE IF NOT EXISTS facts (block INTEGER PRIMARY KEY, version INTEGER NOT NULL, data BLOB NOT NULL);
CREATE INDEX IF NOT EXISTS facts_by_version ON facts (version);
CREATE TABLE IF NOT EXISTS texts (block INTEGER PRIMARY KEY, version INTEGER NOT NULL, data BLOB NOT NULL);`

// An Index is safe for concurrent use.
type Index struct {
	run     *runstore.Run
	db      *sql.DB
	path    string
	scratch string // a temporary folder, for a run that can't be written to

	writing  sync.Mutex
	seen     sighting // at the last catch-up
	reading  sync.Mutex
	snapshot atomic.Pointer[Snapshot]
	manifest atomic.Pointer[runstore.Manifest]
	searches searchCache

	done, total atomic.Int64
}

// Totals are a run's sums.
type Totals struct {
	// Version changes whenever a picture or a problem does.
	Version  int64
	Pictures int
	// Latest is the place of the picture that was last finished.
	Latest   int
	Funnel   runstore.Funnel
	Spend    runstore.Spend
	Timeline Timeline
}

// state is the totals, and how far the run's logs have been read.
type state struct {
	Totals
	Born    int64 // the version at which the index was last emptied
	Seed    uint64
	Chosen  int
	Commits int64
	Calls   runstore.Cursor
	Dirty   map[string]bool
	Words   []string
}

// A Snapshot is the run at one moment. It never changes.
type Snapshot struct {
	Totals
	Manifest *runstore.Manifest

	index  *Index
	words  []string
	blocks []block
}

// Open opens the run's index, or an empty one. CatchUp fills it.
func Open(run *runstore.Run) (*Index, error) {
	x := &Index{run: run}
	x.manifest.Store(&run.Manifest)
	path, err := run.CachePath(fileName)
	if err == nil {
		err = x.connect(path)
	}
	if damaged(err) {
		_ = x.discard(err)
		err = x.connect(path)
	}
	if err != nil {
		if x.scratch, err = os.MkdirTemp("", "mmforge-index-"); err == nil {
			err = x.connect(filepath.Join(x.scratch, fileName))
		}
	}
	if err != nil {
		return nil, fmt.Errorf("can't keep an index of %s (%w); free some disk space", run.Dir, err)
	}
	return x, nil
}

var errDamaged = errors.New("the index is damaged")

func damaged(err error) bool {
	failure, ok := errors.AsType[*sqlite.Error](err)
	return errors.Is(err, errDamaged) || ok && slices.Contains([]int{sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB}, failure.Code()&0xff)
}

// discard deletes the index if the error shows it to be damaged, so that the next Open builds another.
func (x *Index) discard(err error) error {
	if !damaged(err) {
		return err
	}
	for _, suffix := range []string{"", "-wal", "-shm"} {
		_ = os.Remove(x.path + suffix) // what stays is found damaged again
	}
	return fmt.Errorf("the run's index was damaged (%w); open the run again to rebuild it", err)
}

func (x *Index) connect(path string) (err error) {
	x.path = path
	options := url.Values{"_txlock": {"immediate"}, "_pragma": {"busy_timeout(60000)", "synchronous(normal)"}}
	if x.db, err = sql.Open("sqlite", "file:"+url.PathEscape(filepath.ToSlash(path))+"?"+options.Encode()); err != nil {
		return err
	}
	x.db.SetMaxIdleConns(searchers + 1)
	// Large pages make long blobs quick to read. The size must be set before the journal mode.
	if _, err = x.db.Exec("PRAGMA page_size = 32768; PRAGMA journal_mode = WAL;" + schema); err == nil {
		_, err = x.reload()
	}
	if err != nil {
		_ = x.db.Close()
	}
	return err
}

// Close releases the database.
func (x *Index) Close() error {
	return errors.Join(x.db.Close(), os.RemoveAll(x.scratch))
}

// Snapshot returns the run as of the last catch-up. It does no I/O.
func (x *Index) Snapshot() *Snapshot { return x.snapshot.Load() }

// Progress tells how many pictures the catch-up in progress has read, and how many it has to.
func (x *Index) Progress() (done, total int) { return int(x.done.Load()), int(x.total.Load()) }

func readState(tx *sql.Tx) (*state, error) {
	s := &state{}
	var data []byte
	switch err := tx.QueryRow("SELECT json FROM state").Scan(&data); {
	case errors.Is(err, sql.ErrNoRows):
	case err != nil:
		return nil, err
	case json.Unmarshal(data, s) != nil:
		return nil, errDamaged
	}
	return s, nil
}

// reload takes a new snapshot, reading only the blocks that changed.
func (x *Index) reload() (*Snapshot, error) {
	x.reading.Lock()
	defer x.reading.Unlock()
	tx, err := x.db.BeginTx(context.Background(), &sql.TxOptions{ReadOnly: true})
	if err != nil {
		return nil, err
	}
	defer tx.Rollback() //nolint:errcheck // it wrote nothing
	s, err := readState(tx)
	if err != nil {
		return nil, err
	}
	next := &Snapshot{Totals: s.Totals, Manifest: x.manifest.Load(), index: x, words: s.Words}
	next.blocks = make([]block, (s.Pictures+blockSize-1)/blockSize)
	var since int64
	if last := x.Snapshot(); last != nil && last.Version >= s.Born {
		since = last.Version
		copy(next.blocks, last.blocks)
	}
	err = eachRow(tx, func(rows *sql.Rows) error {
		var number int
		var version int64
		var data sql.RawBytes
		if err := rows.Scan(&number, &version, &data); err != nil {
			return err
		}
		if number >= len(next.blocks) {
			return errDamaged
		}
		next.blocks[number] = newBlock(version, unpack(data))
		return nil
	}, "SELECT block, version, data FROM facts WHERE version > ?", since)
	if err != nil {
		return nil, err
	}
	x.snapshot.Store(next)
	return next, nil
}

type querier interface {
	Query(query string, args ...any) (*sql.Rows, error)
}

func eachRow(db querier, visit func(*sql.Rows) error, query string, args ...any) error {
	rows, err := db.Query(query, args...)
	if err != nil {
		return err
	}
	defer rows.Close()
	for rows.Next() {
		if err := visit(rows); err != nil {
			return err
		}
	}
	return rows.Err()
}
