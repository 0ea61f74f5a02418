package textfile

import (
	"cmp"
	"context"

	"github.com/kiln-dsl/kiln/dsls/table"
)

// batches makes a later pass, which converts some columns.
func (f *File) batches(ctx context.Context, cols []int, yield func(*table.Table) bool) error {
	var pending []*table.Table
	size := 0
	flush := func() (more bool, _ error) {
		batch, err := table.Concat(pending...)
		if err = cmp.Or(err, ctx.Err()); err != nil {
			return false, f.errorOf(err)
		}
		pending, size = nil, 0
		return yield(batch), nil
	}
	for p, err := range f.parts(ctx) {
		if err != nil {
			return err
		}
		runs := runsOf(p, min(runBytes, max(f.opts.BatchBytes/8, 1)))
		tables, errs := make([]*table.Table, len(runs)), make([]error, len(runs))
		eachRun(runs, func(i int, w *workspace) { tables[i], errs[i] = f.convert(runs[i], w, cols) })
		for i, r := range runs {
			if errs[i] != nil {
				return errs[i]
			}
			if pending, size = append(pending, tables[i]), size+r.size(); size >= f.opts.BatchBytes {
				if more, err := flush(); !more {
					return err
				}
			}
		}
	}
	if len(pending) == 0 {
		return nil
	}
	_, err := flush()
	return err
}

// convert returns some columns of a run. Of several misfits it reports the first in the file, which
// does not depend on how that is divided.
func (f *File) convert(r run, w *workspace, cols []int) (_ *table.Table, err error) {
	columns := make([]*table.Column, len(cols))
	var first *misfit
	for i, col := range cols {
		cells, how := w.fetch(r, col), f.readings[col]
		d, ok := w.convertPlain(cells, how, nil)
		if !ok {
			var m *misfit
			if d, m = how.convert(cells); m != nil {
				if m.col = col; first == nil || cmp.Or(m.row-first.row, m.col-first.col) < 0 {
					first = m
				}
				continue
			}
		}
		if columns[i], err = table.NewColumn(f.fields[col].Name, d); err != nil {
			return nil, err
		}
	}
	if first != nil {
		return nil, r.part.CellError(r.start+first.row, first.col, first.cause)
	}
	return table.New(columns...)
}
