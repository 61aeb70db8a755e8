package export

import (
	"bufio"
	"cmp"
	"context"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"

	"github.com/goccy/go-json"

	"mmforge/corpus/overlap"
	"mmforge/corpus/pixels"
	"mmforge/internal/answer"
	"mmforge/internal/ordered"
	"mmforge/runstore"
)

// A collection is what the runs hold for one export.
type collection struct {
	Options
	format     *format
	sources    []*source
	benchmarks *overlap.Index
	roots      sync.Map // a place's func() *original

	spoolDir string
	spool    *os.File
	spooled  int64

	pictures []*picture
	byPixels map[pixels.Digest]*picture
	families families
	moved    bool // a family changed sides, so that neither is empty
	copies   int  // pictures that left the test side, since the other has a copy
	report   Report
}

// A picture is one set of pixels, under whatever ids and in whichever runs.
type picture struct {
	*original
	side    Side
	entries []entry
	unlike  []*picture // those that looked like copies of it, and are not
}

// An entry stands for a problem while its text is in the spool.
type entry struct {
	source            *source
	id, answer, asked string // asked is a digest of the question
	accepted          bool
	chosen            bool // false of a rejected problem that is here only to keep its copies out
	renamed           bool
	at                int64
	size              int
}

// A finding is one picture of one run.
type finding struct {
	*original
	roots   []*original
	entries []entry
	text    []byte
	leftOut []Omission
}

// A place is a picture in a run.
type place struct {
	source  *source
	imageID string
}

func (c *collection) gather(ctx context.Context) (err error) {
	if err := c.openRuns(); err != nil {
		return err
	}
	if c.benchmarks, err = overlap.Load(ctx, c.Exclude...); err != nil {
		return err
	}
	if c.benchmarks != nil {
		c.report.Benchmarks = c.benchmarks.Coverage
	}
	var jobs []place
	for _, s := range c.sources {
		if err := s.open(c.benchmarks); err != nil {
			return err
		}
		c.report.Simulated = c.report.Simulated || s.Manifest.Simulated
		for _, imageID := range s.ledger.ImageIDs() {
			if c.stagesOf(s.ledger.Of(imageID)) != nil {
				jobs = append(jobs, place{s, imageID})
			}
		}
	}
	if c.spool, err = os.CreateTemp(c.spoolDir, "mmforge-rows-"); err != nil {
		return err
	}
	c.byPixels, c.families = map[pixels.Digest]*picture{}, families{}
	spool, done, rows := bufio.NewWriterSize(c.spool, 1<<18), 0, 0
	err = ordered.Map(ctx, ordered.Each(jobs), c.find, func(f *finding) error {
		done, rows = done+1, rows+len(f.entries)
		c.progress(rows, float64(done)/float64(2*len(jobs)))
		c.add(f)
		_, err := spool.Write(f.text)
		return err
	})
	if err = cmp.Or(err, spool.Flush()); err != nil {
		return err
	}
	c.merge()
	return c.split(ctx)
}

func (c *collection) openRuns() error {
	var folders []os.FileInfo
	for _, dir := range c.Runs {
		run, err := runstore.Open(dir)
		if err != nil {
			return err
		}
		folder, err := os.Stat(dir)
		if err != nil {
			return err
		}
		if !slices.ContainsFunc(folders, func(other os.FileInfo) bool { return os.SameFile(folder, other) }) {
			folders, c.sources = append(folders, folder), append(c.sources, newSource(run))
		}
	}
	// A pattern such as output/* takes in the demo's runs too.
	simulated := slices.IndexFunc(c.sources, func(s *source) bool { return s.Manifest.Simulated })
	if simulated >= 0 && slices.ContainsFunc(c.sources, func(s *source) bool { return !s.Manifest.Simulated }) {
		return fmt.Errorf("%s is simulated, and its problems must not mix with real ones; leave it out of --run-dir", c.sources[simulated].Dir)
	}
	return nil
}

func (c *collection) close() {
	for _, s := range c.sources {
		s.close()
	}
	c.benchmarks.Close()
	if c.spool != nil {
		_ = c.spool.Close()
		_ = os.Remove(c.spool.Name())
	}
}

func (c *collection) progress(rows int, share float64) {
	if c.Progress != nil {
		c.Progress(rows, share)
	}
}

// find runs on all cores.
func (c *collection) find(job place) (*finding, error) {
	s := job.source
	problems, o, file, err := s.readPicture(job.imageID, c.stagesOf(s.ledger.Of(job.imageID)))
	if err != nil {
		return nil, err
	}
	f := &finding{original: o}
	problems = slices.DeleteFunc(problems, func(p runstore.Problem) bool {
		return !c.chooses(&p) && stateOf(&p) != rejected || c.format.drawings && p.Round == 0 && p.Instruction == ""
	})
	if len(problems) > 0 && o.unreadable == nil {
		o.examine(file, c.benchmarks)
	}
	for i := range problems {
		p := &problems[i]
		var root *original
		if p.RootID != "" && p.RootID != job.imageID {
			root = c.root(s, p.RootID)
			f.roots = append(f.roots, root)
		}
		e := entry{source: s, id: p.ID, answer: p.Answer, asked: c.asked(p), accepted: accepted(p), chosen: c.chooses(p)}
		if e.chosen {
			row := rowOf(s, p)
			if reason, detail := c.objection(row, o, root); reason != "" {
				f.leftOut = append(f.leftOut, Omission{s.name, p.ID, reason, detail})
				continue
			}
			text, err := json.Marshal(row)
			if err != nil {
				return nil, err
			}
			e.at, e.size, f.text = int64(len(f.text)), len(text), append(f.text, text...)
		}
		f.entries = append(f.entries, e)
	}
	return f, nil
}

func (c *collection) asked(p *runstore.Problem) string {
	text := p.Question
	if c.format.drawings {
		text = p.Instruction
	}
	return runstore.Fingerprint(strings.Fields(text)...)
}

func rowOf(s *source, p *runstore.Problem) *Row {
	row := &Row{Problem: *p, Run: s.name, State: stateOf(p), Tries: len(p.Attempts), Readable: answer.Readable(p.Answer)}
	row.Simulated = p.Simulated || s.Manifest.Simulated
	row.Attempts, row.BlindAttempt, row.OriginalSolution = nil, nil, ""
	if p.SecondSolve != nil {
		row.SecondSolve = &runstore.SecondSolve{Model: p.SecondSolve.Model, Grade: p.SecondSolve.Grade}
	}
	return row
}

func (c *collection) objection(row *Row, own, root *original) (Reason, string) {
	match, found := c.benchmarks.Question(row.Question)
	switch {
	case own.unreadable != nil:
		return BadPicture, own.unreadable.Error()
	case own.match != "":
		return InBenchmark, own.match
	case root != nil && root.match != "":
		return InBenchmark, fmt.Sprintf("descends from %s: %s", root.imageID, root.match)
	case found:
		return InBenchmark, match.String()
	case c.format.objection != nil:
		return c.format.objection(row)
	}
	return "", ""
}

// root finds a root picture once. One that its own run cannot find may be in another of those given.
func (c *collection) root(s *source, imageID string) *original {
	find, _ := c.roots.LoadOrStore(place{s, imageID}, sync.OnceValue(func() *original {
		own := s.findRoot(imageID, c.benchmarks)
		if own.Print != nil {
			return own
		}
		for _, other := range c.sources {
			if root := other.findRoot(imageID, c.benchmarks); root.Print != nil {
				return root
			}
		}
		own.Print = &pixels.Print{Pixels: pixels.DigestOf([]byte(imageID))}
		return own
	}))
	return find.(func() *original)()
}

func (c *collection) add(f *finding) {
	c.report.LeftOut = append(c.report.LeftOut, f.leftOut...)
	if f.Print == nil {
		return
	}
	for _, root := range f.roots {
		c.families.join(f.Pixels, root.Pixels)
	}
	p := c.byPixels[f.Pixels]
	if p == nil {
		p = &picture{original: f.original}
		c.byPixels[f.Pixels], c.pictures = p, append(c.pictures, p)
	}
	for i := range f.entries {
		f.entries[i].at += c.spooled
	}
	p.entries = append(p.entries, f.entries...)
	c.spooled += int64(len(f.text))
}

func (c *collection) rowsOf(p *picture) ([]Row, error) {
	rows := make([]Row, len(p.entries))
	for i, e := range p.entries {
		text := make([]byte, e.size)
		if _, err := c.spool.ReadAt(text, e.at); err != nil {
			return nil, err
		}
		if err := json.Unmarshal(text, &rows[i]); err != nil {
			return nil, err
		}
		if rows[i].Picture, rows[i].Side = p.path, p.side; e.renamed {
			rows[i].ID += "-" + p.Pixels.String()[:8]
		}
	}
	return rows, nil
}

func (c *collection) refuseSize() error {
	switch total := c.report.Total(); {
	case total == 0 && len(c.report.LeftOut) > 0:
		first := c.report.LeftOut[0]
		return fmt.Errorf("nothing to export: every chosen problem was left out (%s), such as %s: %s; try another format or other runs", c.report.Omitted(), first.ID, first.Detail)
	case total == 0 && c.format.drawings:
		return fmt.Errorf("nothing to export: no figure with a drawing instruction has %s; `mmforge evolve` draws them", c.describe())
	case total == 0:
		return fmt.Errorf("nothing to export: no problem has %s; see `mmforge status`, then finish the run or choose another status", c.describe())
	case c.format.mostRows > 0 && total > c.format.mostRows:
		return fmt.Errorf("%d problems are too many for %s, which holds up to %d; choose fewer, or another format", total, c.Format, c.format.mostRows)
	}
	return nil
}
