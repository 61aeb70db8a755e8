package ingest

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"
)

// A Layout is what was found out about a dataset while reading it.
type Layout struct {
	Files    int      // that held rows
	Ignored  []string // data files in a folder that hold no questions
	Mappings []string // each distinct choice of fields, for people to read
}

// Read streams a dataset's rows to visit, in order, skipped ones too. An error from visit ends it and is returned.
func Read(ctx context.Context, in Input, visit func(Row) error) (Layout, error) {
	return Process(ctx, in, func(*Row) struct{} { return struct{}{} }, func(row Row, _ struct{}) error { return visit(row) })
}

// Process is Read with a step that runs on all cores: visit gets each row with what work made of it.
func Process[T any](ctx context.Context, in Input, work func(*Row) T, visit func(Row, T) error) (Layout, error) {
	data, err := openDataset(in)
	if err != nil {
		return Layout{}, err
	}
	type result struct {
		row   Row
		value T
	}
	err = inOrder(ctx,
		func(send func(draft) error) error { return data.drafts(ctx, send) },
		func(d draft) result {
			row := d.finish(data.pictures)
			value := work(&row)
			return result{row, value}
		},
		func(r result) error { return visit(r.row, r.value) })
	return data.layout, err
}

// inOrder runs work on all cores, with a bounded number of jobs in memory, and keeps their order.
func inOrder[Job, Result any](ctx context.Context, produce func(send func(Job) error) error, work func(Job) Result, visit func(Result) error) error {
	type slot struct {
		job  Job
		done chan Result
	}
	cores := runtime.GOMAXPROCS(0)
	todo, order := make(chan slot, 4*cores), make(chan chan Result, 4*cores)
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error {
		defer close(order)
		defer close(todo)
		return produce(func(job Job) error {
			done := make(chan Result, 1)
			select {
			case order <- done:
				todo <- slot{job, done}
				return ctx.Err()
			case <-ctx.Done():
				return ctx.Err()
			}
		})
	})
	for range cores {
		group.Go(func() error {
			for s := range todo {
				s.done <- work(s.job)
			}
			return nil
		})
	}
	group.Go(func() error {
		for done := range order {
			if err := visit(<-done); err != nil {
				return err
			}
		}
		return nil
	})
	return group.Wait()
}

// Fields are chosen on the evidence of one batch of records.
const (
	batchRecords = 256
	batchBytes   = 16 << 20
	mostShapes   = 1000
)

// drafts maps records to rows. Records with the same field names share a mapping.
func (d *dataset) drafts(ctx context.Context, send func(draft) error) error {
	var batch []record
	var size, total int
	flush := func() error {
		if err := d.mapBatch(batch, total == len(batch)); err != nil {
			return err
		}
		for _, rec := range batch {
			for _, row := range rec.drafts(d.mappings[rec.shape], d.name) {
				if err := send(row); err != nil {
					return err
				}
			}
		}
		clear(batch)
		batch, size = batch[:0], 0
		return nil
	}
	err := d.records(ctx, func(rec record) error {
		rec.shape = strings.Join(fieldNames(rec.fields), "\x00")
		batch = append(batch, rec)
		size += weight(rec.fields)
		if total++; len(batch) < batchRecords && size < batchBytes {
			return nil
		}
		return flush()
	})
	if err != nil {
		return err
	}
	if total == 0 {
		return d.nothingFound()
	}
	if err := flush(); err != nil {
		return err
	}
	for _, r := range roles {
		if field := d.Map[string(r)]; field != "" && !d.mapped[r] {
			return fmt.Errorf("no row of %s has the field %q: correct --map %s=%s", d.Path, field, r, field)
		}
	}
	return nil
}

func (d *dataset) mapBatch(batch []record, first bool) error {
	if len(d.mappings) > mostShapes {
		clear(d.mappings)
	}
	var shapes []string
	samples := map[string][]object{}
	for _, rec := range batch {
		if rec.skip == nil {
			if samples[rec.shape] == nil {
				shapes = append(shapes, rec.shape)
			}
			samples[rec.shape] = append(samples[rec.shape], rec.fields)
		}
	}
	var lacking error
	usable := false
	for _, shape := range shapes {
		m, err := d.mappingFor(shape, samples[shape])
		if err != nil {
			return fmt.Errorf("%s: %w", d.Path, err)
		}
		if missing := m.missing(); missing == "" || missing == answer && d.Unlabelled {
			usable = true
		} else if lacking == nil {
			lacking = d.noField(missing, samples[shape][0])
		}
	}
	if first && !usable {
		return lacking
	}
	return nil
}

func (d *dataset) mappingFor(shape string, sample []object) (m *mapping, err error) {
	if m = d.mappings[shape]; m == nil {
		if m, err = choose(sample, d.Input); err != nil {
			return nil, err
		}
	} else if m.style != unknownStyle {
		return m, nil
	}
	if m.style, err = m.learnStyle(sample, d.OptionBase); err != nil && !d.Unlabelled {
		return nil, err
	}
	d.mappings[shape] = m
	for r := range m.fields {
		d.mapped[r] = true
	}
	if text := m.String(); m.missing() == "" && len(d.layout.Mappings) < mostShapes && !slices.Contains(d.layout.Mappings, text) {
		d.layout.Mappings = append(d.layout.Mappings, text)
	}
	return m, nil
}

func (d *dataset) noField(r role, fields object) error {
	names := fieldNames(fields)
	have := clip(strings.Join(names, ", "), 400)
	if field := d.Map[string(r)]; field != "" {
		return fmt.Errorf("%s has no field %q: choose --map %s=FIELD from %s", d.Path, field, r, have)
	}
	return fmt.Errorf("no field of %s looks like the %s: choose --map %s=FIELD from %s", d.Path, r, r, have)
}

func (d *dataset) nothingFound() error {
	switch {
	case d.strayFields != nil:
		return d.noField(question, d.strayFields)
	case d.isFolder:
		return errors.New(d.Path + " holds no rows: give a folder with " + formats + " files")
	}
	return errors.New(d.Path + " holds no rows: check that the file is complete")
}
