// Package export writes runs' problems as trainers load them, and splits them into train and test.
//
// A first pass reads the runs once and spools the chosen rows to a temporary file. Duplicates and the split are then
// settled in memory, from a few digests a row. A second pass hands each picture with its rows to the format.
package export

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"mmforge/runstore"
)

// DefaultTestShare is the share of pictures that is held out, unless the user names another.
const DefaultTestShare = 0.1

// Options say what to export, and where.
type Options struct {
	Runs      []string // their folders; of duplicates, the earlier run's is kept
	Format    string
	Out       string
	TestShare float64
	Filter
	Exclude []string // benchmarks

	Progress func(rows int, share float64) // called from one goroutine, if set
}

// Validate names the first option that makes no sense.
func (o *Options) Validate() error {
	switch {
	case formatNamed(o.Format) == nil:
		return fmt.Errorf("there is no format %q; choose %s", o.Format, strings.Join(Formats(), ", "))
	case o.Out == "":
		return errors.New("name the folder to write")
	}
	return o.validateChoice()
}

func (o *Options) validateChoice() error {
	switch {
	case len(o.Runs) == 0:
		return errors.New("name a run with --run-dir")
	case !(o.TestShare >= 0 && o.TestShare < 1):
		return fmt.Errorf("the test share is %v; it must be at least 0 and under 1, such as 0.1 for a tenth", o.TestShare)
	}
	return o.validate()
}

// A Row is one exported problem, without its attempts' text.
type Row struct {
	runstore.Problem
	Run      string `json:"run"`      // the run folder's name
	State    string `json:"state"`    // one of Statuses
	Picture  string `json:"-"`        // its file in a run
	Side     Side   `json:"-"`        // of the split
	Tries    int    `json:"tries"`    // how often the target tried it
	Readable bool   `json:"readable"` // the rules can grade its answer
}

// isSeed is true of a curriculum's round 0, which evolve takes as it is given.
func (row *Row) isSeed() bool { return row.RootID != "" && row.Round == 0 }

// Write exports the runs. It is safe while their pipelines run. After an error, the folder is as it was.
func Write(ctx context.Context, o Options) (*Report, error) {
	if err := o.Validate(); err != nil {
		return nil, err
	}
	out, err := claimFolder(o.Out)
	if err != nil {
		return nil, err
	}
	defer out.release()
	c := &collection{Options: o, format: formatNamed(o.Format), spoolDir: out.work}
	defer c.close()
	if err := c.gather(ctx); err != nil {
		return nil, err
	}
	if err := c.refuseSize(); err != nil {
		return nil, err
	}
	d := &draft{collection: c, dir: out.draft}
	defer func() { _ = d.closeFiles() }() // write has reported its error
	written, err := d.write(ctx)
	if err != nil {
		return nil, err
	}
	return &c.report, out.publish(written)
}

// Split returns a run's qualified problems on the sides where an export with this test share has them.
func Split(ctx context.Context, runDir string, testShare float64) (train, test []Row, err error) {
	c := &collection{Options: Options{Runs: []string{runDir}, TestShare: testShare}, format: &format{}}
	if err := c.validateChoice(); err != nil {
		return nil, nil, err
	}
	defer c.close()
	if err := c.gather(ctx); err != nil {
		return nil, nil, err
	}
	var sides [2][]Row
	for _, p := range c.pictures {
		rows, err := c.rowsOf(p)
		if err != nil {
			return nil, nil, err
		}
		sides[p.side] = append(sides[p.side], rows...)
	}
	return sides[Train], sides[Test], nil
}
