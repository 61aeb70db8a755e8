package export

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"

	"mmforge/corpus"
	"mmforge/internal/disk"
	"mmforge/internal/ordered"
	"mmforge/runstore"
)

// A draft is an export that is being written. Its files keep their first error for closeFiles.
type draft struct {
	*collection
	dir    string
	facts  facts
	finish func() error // set by a format that has something to write after the last row
	files  []*os.File
	texts  []*bufio.Writer
	failed error
}

// A figure is a picture on its way out, with all its rows.
type figure struct {
	corpus.Picture
	name string // from its pixels, so two pictures never share one
	side Side
	rows []Row
}

// write returns the fingerprint of each entry that it made.
func (d *draft) write(ctx context.Context) (sums map[string]string, err error) {
	sums = map[string]string{}
	seal := func() error {
		if err := d.closeFiles(); err != nil {
			return err
		}
		return fingerprintNew(d.dir, sums)
	}
	if err := d.writeData(ctx); err != nil {
		return nil, err
	}
	if err := seal(); err != nil {
		return nil, err
	}
	d.put(CardFile, d.card(runstore.Fingerprint(fmt.Sprint(sums))))
	if len(d.report.LeftOut) > 0 {
		listOmissions(d.file(LeftOutFile), d.report.LeftOut)
	}
	return sums, seal()
}

func (d *draft) writeData(ctx context.Context) error {
	add, err := d.format.open(d)
	if err != nil {
		return err
	}
	written := 0
	err = ordered.Map(ctx, ordered.Each(d.pictures), d.load, func(f *figure) error {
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
	return nil
}

// load runs on all cores.
func (d *draft) load(p *picture) (f *figure, err error) {
	f = &figure{side: p.side}
	if f.rows, err = d.rowsOf(p); err != nil {
		return nil, err
	}
	if f.Picture, err = p.prepared(); err != nil {
		return nil, err
	}
	f.name = p.Pixels.String()[:20] + "." + strings.Replace(path.Base(f.MIME), "jpeg", "jpg", 1)
	if d.format.picturePath != nil {
		err = d.putPicture(d.format.picturePath(f), f.Data)
	}
	return f, err
}

func (d *draft) create(name string) (*os.File, error) {
	target := filepath.Join(d.dir, filepath.FromSlash(name))
	file, err := disk.Open(target, os.O_WRONLY|os.O_CREATE|os.O_EXCL)
	if errors.Is(err, fs.ErrNotExist) && os.MkdirAll(filepath.Dir(target), 0o755) == nil {
		return disk.Open(target, os.O_WRONLY|os.O_CREATE|os.O_EXCL)
	}
	return file, err
}

func (d *draft) file(name string) *bufio.Writer {
	file, err := d.create(name)
	if err != nil {
		d.failed = errors.Join(d.failed, err)
		return bufio.NewWriter(io.Discard)
	}
	text := bufio.NewWriterSize(file, 1<<18)
	d.files, d.texts = append(d.files, file), append(d.texts, text)
	return text
}

func (d *draft) put(name, text string) { _, _ = d.file(name).WriteString(text) }

// putPicture is safe for concurrent use. It copies, so that no edit of the export can reach the run.
func (d *draft) putPicture(name string, data []byte) error {
	file, err := d.create(name)
	if err != nil {
		return err
	}
	_, err = file.Write(data)
	return errors.Join(err, file.Close())
}

func (d *draft) closeFiles() error {
	for i, file := range d.files {
		d.failed = errors.Join(d.failed, d.texts[i].Flush(), file.Close())
	}
	d.files, d.texts = nil, nil
	return d.failed
}
