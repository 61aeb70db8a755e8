package ingest

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"mmforge/internal/ordered"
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
	err = ordered.Map(ctx,
		func(send func(draft, int) error) error { return data.drafts(ctx, send) },
		func(d draft) (result, error) {
			row := d.finish(data.pictures)
			value := work(&row)
			return result{row, value}, nil
		},
		func(r result) error { return visit(r.row, r.value) })
	return data.layout, err
}

// Fields are chosen on the evidence of one batch of records.
const (
	batchRecords = 256
	batchBytes   = 16 << 20
)

// drafts maps records to rows. Records with the same field names share a mapping.
func (d *dataset) drafts(ctx context.Context, send func(draft, int) error) error {
	var batch []record
	var size, total int
	flush := func() error {
		if err := d.mapBatch(batch, total == len(batch)); err != nil {
			return err
		}
		for _, rec := range batch {
			for _, row := range rec.drafts(d.mappings[rec.shape], d.name) {
				if err := send(row, rec.bytes); err != nil {
					return err
				}
			}
		}
		clear(batch)
		batch, size = batch[:0], 0
		return nil
	}
	err := d.records(ctx, func(rec record) error {
		rec.shape, rec.bytes = strings.Join(fieldNames(rec.fields), "\x00"), weight(rec.fields)
		batch, size = append(batch, rec), size+rec.bytes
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
