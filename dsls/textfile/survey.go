package textfile

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/kiln-dsl/kiln/dsls/csv"
	"github.com/kiln-dsl/kiln/dsls/table"
)

// survey makes the first pass, which settles the fields. After each part, they are those that suit
// the rows so far, and visit is called if it is not nil.
func (f *File) survey(ctx context.Context, visit func(part)) error {
	var (
		columns []evidence
		custom  conventions
		rows    int
	)
	for p, err := range f.parts(ctx) {
		if err != nil {
			return err
		}
		names, err := p.names(f.opts.Names)
		if err != nil {
			return f.errorOf(err)
		}
		if rows == 0 {
			custom = p.conventions()
		}
		for _, name := range names[min(len(columns), len(names)):] {
			columns, f.fields, f.readings = append(columns, evidence{}), append(f.fields, table.Field{Name: name}), append(f.readings, reading{})
		}
		f.observe(columns, p, rows)
		f.choose(columns, custom)
		rows, f.skipped = rows+p.Len(), append(f.skipped, p.skipped()...)
		if visit != nil {
			visit(p)
		}
		if err := ctx.Err(); err != nil {
			return f.errorOf(err)
		}
	}
	return f.checkFields()
}

// observe adds the evidence of a part that starts at a row of the file.
func (f *File) observe(columns []evidence, p part, row int) {
	runs := runsOf(p, runBytes)
	found := make([][]evidence, len(runs))
	eachRun(runs, func(i int, buffer []csv.Cell) {
		found[i] = slices.Clone(columns) // so as not to try again what has failed
		for col := range columns {
			if e := &found[i][col]; !e.isSettled() && f.opts.Types[f.fields[col].Name].Kind != table.StringKind {
				e.observe(runs[i].cells(buffer, col), row+runs[i].start)
			}
		}
	})
	for _, later := range found {
		for col := range columns {
			columns[col].merge(&later[col])
		}
	}
}

// choose sets the types and readings from the evidence.
func (f *File) choose(columns []evidence, c conventions) {
	for col, e := range columns {
		if t, given := f.opts.Types[f.fields[col].Name]; given {
			f.readings[col] = e.impose(t, c)
		} else {
			f.readings[col] = e.infer(c)
		}
		f.fields[col].Type = f.readings[col].Type
	}
}

func (f *File) checkFields() error {
	if len(f.fields) == 0 {
		return f.errorOf(errors.New("there is no table: the file has no object with a key"))
	}
	for _, name := range slices.Sorted(maps.Keys(f.opts.Types)) {
		if _, err := table.Find(f.fields, name); err != nil {
			return f.errorOf(fmt.Errorf("a type is given, but %w", err))
		}
	}
	return nil
}
