// Package export writes runs' problems as trainers load them, and splits them into train and test.
//
// A first pass reads the runs once and spools the chosen rows to a temporary file. Duplicates and the split are then
// settled in memory, from a few digests a row. A second pass hands each picture with its rows to the format.
package export

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"strings"

	"golang.org/x/sync/errgroup"

	"mmforge/corpus"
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
	if err := d.write(ctx); err != nil {
		return nil, err
	}
	return &c.report, out.publish()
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

// A figure is a picture on its way out, with all its rows.
type figure struct {
	corpus.Picture
	name string // from its pixels, so two pictures never share one
	side Side
	rows []Row
}

func (d *draft) write(ctx context.Context) error {
	add, err := d.format.open(d)
	if err != nil {
		return err
	}
	written := 0
	err = inOrder(ctx, d.pictures, d.load, func(f *figure) error {
		d.facts.count(f)
		written += len(f.rows)
		d.progress(written, (1+float64(written)/float64(d.report.Total()))/2)
		return add(f)
	})
	if err != nil {
		return err
	}
	if d.format.command != nil {
		d.report.Batch = batchFor(d.trainable())
	}
	d.note()
	if d.finish != nil {
		if err := d.finish(); err != nil {
			return err
		}
	}
	if d.format.rewarded {
		d.put("reward.py", asset("reward.py"))
	}
	if err := d.closeFiles(); err != nil {
		return err
	}
	contents, err := fingerprint(d.dir, ".")
	if err != nil {
		return err
	}
	d.put(CardFile, d.card(contents))
	if len(d.report.LeftOut) > 0 {
		listOmissions(d.file(LeftOutFile), d.report.LeftOut)
	}
	return d.closeFiles()
}

// load runs on all cores.
func (d *draft) load(p *picture) (f *figure, err error) {
	f = &figure{side: p.side}
	if f.rows, err = d.rowsOf(p); err != nil {
		return nil, err
	}
	file, err := p.read()
	if err == nil {
		f.Picture, err = corpus.Prepare(file)
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", p.path, err)
	}
	f.name = p.pixels[:20] + strings.NewReplacer("image/jpeg", ".jpg", "image/", ".").Replace(f.MIME)
	if d.format.picturePath != nil {
		err = d.putPicture(d.format.picturePath(f), f.Data)
	}
	return f, err
}

// inOrder runs work on all cores, a bounded stretch ahead of visit, which gets the results in order.
func inOrder[Job, Result any](ctx context.Context, jobs []Job, work func(Job) (Result, error), visit func(Result) error) error {
	group, ctx := errgroup.WithContext(ctx)
	order := make(chan chan Result, 2*runtime.GOMAXPROCS(0))
	group.Go(func() error {
		defer close(order)
		for _, job := range jobs {
			done := make(chan Result, 1)
			select {
			case order <- done:
			case <-ctx.Done():
				return ctx.Err()
			}
			group.Go(func() error {
				result, err := work(job)
				if err == nil {
					done <- result
				}
				return err
			})
		}
		return nil
	})
	group.Go(func() error {
		for done := range order {
			select {
			case result := <-done:
				if err := visit(result); err != nil {
					return err
				}
			case <-ctx.Done():
				return ctx.Err()
			}
		}
		return ctx.Err()
	})
	return group.Wait()
}
