package index

import (
	"database/sql"
	"database/sql/driver"

	"github.com/goccy/go-json"

	"mmforge/corpus"
	"mmforge/runstore"
)

// A Picture is one row of the run's list of pictures.
type Picture struct {
	Place   int
	ID      string
	Trouble string // why its work was left open
	Funnel  runstore.Funnel
	// Entry has its seeds. It is empty for a picture that the teacher drew.
	Entry corpus.Entry
}

// Pictures returns up to count pictures, from a place on.
func (x *Index) Pictures(from, count int) ([]Picture, error) {
	return x.pictures("place >= ? ORDER BY place LIMIT ?", from, count)
}

// Picture finds a picture by its id. Its ID is empty if the run has none such.
func (x *Index) Picture(id string) (Picture, error) {
	found, err := x.pictures("id = ?", id)
	return append(found, Picture{})[0], err
}

func (x *Index) pictures(where string, args ...any) (found []Picture, err error) {
	err = eachRow(x.db, func(rows *sql.Rows) error {
		var p Picture
		err := rows.Scan(&p.Place, &p.ID, &p.Trouble, asJSON{&p.Entry}, asJSON{&p.Funnel})
		found = append(found, p)
		return err
	}, "SELECT place, id, trouble, entry, funnel FROM pictures LEFT JOIN summaries USING (place) WHERE "+where, args...)
	return found, x.discard(err)
}

// asJSON stores a value in a column, and reads it back. NULL leaves it as it is.
type asJSON struct{ value any }

func (j asJSON) Value() (driver.Value, error) { return json.Marshal(j.value) }

func (j asJSON) Scan(column any) error {
	if data, ok := column.([]byte); ok && len(data) > 0 {
		return json.Unmarshal(data, j.value)
	}
	return nil
}
