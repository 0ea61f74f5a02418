package textfile

import (
	"context"
	"slices"

	"github.com/kiln-dsl/kiln/dsls/table"
)

// load returns the whole table.
func (f *File) load(ctx context.Context) (*table.Table, error) {
	surveyed, err := f.survey(ctx, true)
	if err != nil {
		return nil, err
	}
	return f.assemble(ctx, surveyed)
}

// assemble needs a second pass only for the columns that the survey could not convert.
func (f *File) assemble(ctx context.Context, surveyed []surveyed) (*table.Table, error) {
	var kept [][]*table.Column
	var lost []int
	for col, c := range surveyed {
		if c.hopeful {
			kept = append(kept, c.pieces)
		} else {
			lost = append(lost, col)
		}
	}
	columns, err := joinPieces(kept)
	if err != nil {
		return nil, err
	}
	again, err := f.reread(ctx, lost)
	if err != nil {
		return nil, err
	}
	for i, col := range lost {
		columns = slices.Insert(columns, col, again[i])
	}
	return table.New(columns...)
}

// joinPieces returns whole columns, each of which comes in the same runs.
func joinPieces(pieces [][]*table.Column) (_ []*table.Column, err error) {
	if len(pieces) == 0 {
		return nil, nil
	}
	tables, columns := make([]*table.Table, len(pieces[0])), make([]*table.Column, len(pieces))
	for i := range tables {
		for col := range columns {
			columns[col] = pieces[col][i]
		}
		if tables[i], err = table.New(columns...); err != nil {
			return nil, err
		}
	}
	return joinTables(tables)
}

// reread returns whole columns from a second pass, if there are any.
func (f *File) reread(ctx context.Context, cols []int) ([]*table.Column, error) {
	if len(cols) == 0 {
		return nil, nil
	}
	var tables []*table.Table
	err := f.batches(ctx, cols, func(t *table.Table) bool {
		tables = append(tables, t)
		return true
	})
	if err != nil {
		return nil, err
	}
	return joinTables(tables)
}

func joinTables(tables []*table.Table) ([]*table.Column, error) {
	whole, err := table.Concat(tables...)
	if err != nil {
		return nil, err
	}
	return whole.Columns(), nil
}
