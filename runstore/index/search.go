package index

import (
	"bytes"
	"database/sql"
	"errors"
	"strings"
	"sync"

	"golang.org/x/sync/errgroup"

	"mmforge/internal/answer"
)

const searchers = 4

// errMovedOn means that the stored text is newer than the snapshot.
var errMovedOn = errors.New("the index has moved on")

// hits are a search's result in one version of one block.
type hits struct {
	version int64
	found   []bool
}

// searchCache keeps the last search, so that following a live run reads only the blocks that changed.
type searchCache struct {
	mu     sync.Mutex
	text   string
	blocks []hits
}

// search returns each block's hits, or nil if the text asks for nothing.
func (s *Snapshot) search(text string) ([]hits, error) {
	// Problems are stored as they are shown, so LaTeX in a search is rendered too.
	words := bytes.Fields([]byte(strings.ToLower(answer.Unicode(text))))
	if len(words) == 0 {
		return nil, nil
	}
	cache := &s.index.searches
	cache.mu.Lock()
	defer cache.mu.Unlock()
	result := make([]hits, len(s.blocks))
	if cache.text == text {
		copy(result, cache.blocks)
	}
	var group errgroup.Group
	for first := range searchers {
		group.Go(func() error {
			for number := first; number < len(result); number += searchers {
				if result[number].version != s.blocks[number].version {
					if err := s.scan(number, words, &result[number]); err != nil {
						return err
					}
				}
			}
			return nil
		})
	}
	err := group.Wait()
	cache.text, cache.blocks = text, result
	return result, err
}

func (s *Snapshot) scan(number int, words [][]byte, into *hits) error {
	block, err := s.blocks[number], errMovedOn
	if len(block.facts) == 0 {
		return nil
	}
	failure := eachRow(s.index.db, func(rows *sql.Rows) error {
		var text sql.RawBytes
		if err = rows.Scan(&text); err == nil {
			*into = hits{block.version, concordance(text).find(words, len(block.facts))}
		}
		return nil
	}, "SELECT data FROM texts WHERE block = ? AND version = ?", number, block.version)
	if failure != nil {
		return failure
	}
	return err
}
