package textfile

import (
	"context"
	"slices"

	"github.com/kiln-dsl/kiln/dsls/csv"
	"github.com/kiln-dsl/kiln/dsls/table"
)

// A draft is a column that was converted during the survey, in the hope that later rows would not
// change its reading. They seldom do, so most files are read only once.
type draft struct {
	reading reading
	pieces  []*table.Column // for each run so far, or none once the hope is lost
}

// load returns the whole table.
func (f *File) load(ctx context.Context) (*table.Table, error) {
	var drafts []draft
	isFirst := true
	err := f.survey(ctx, func(p part) { drafts, isFirst = f.extendDrafts(drafts, p, isFirst), false })
	if err != nil {
		return nil, err
	}
	var kept [][]*table.Column
	var lost []int
	for col, d := range drafts {
		if d.pieces == nil {
			lost = append(lost, col)
		} else {
			kept = append(kept, d.pieces)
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

// extendDrafts converts a part that the survey has just taken in.
func (f *File) extendDrafts(drafts []draft, p part, isFirst bool) []draft {
	drafts = append(drafts, make([]draft, len(f.fields)-len(drafts))...)
	runs := runsOf(p, runBytes)
	fresh := make([][]*table.Column, len(drafts)) // for each column that is still hoped for
	for col, d := range drafts {
		if isFirst || d.pieces != nil && d.reading == f.readings[col] {
			fresh[col] = make([]*table.Column, len(runs))
		}
	}
	eachRun(runs, func(i int, buffer []csv.Cell) {
		for col, pieces := range fresh {
			if pieces != nil {
				pieces[i], _ = runs[i].convert(buffer, col, f.fields[col].Name, f.readings[col]) // the second pass reports a misfit
			}
		}
	})
	for col, pieces := range fresh {
		if pieces == nil || slices.Contains(pieces, nil) {
			drafts[col] = draft{}
		} else {
			drafts[col] = draft{f.readings[col], append(drafts[col].pieces, pieces...)}
		}
	}
	return drafts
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
