// Package table holds typed columns in memory, for package optiql to query.
//
// Tables come from slices of structs ([FromRows]), from text files (package textfile) and from
// Parquet and Arrow (package arrowfile). Tables and columns never change, and are safe for
// concurrent use.
package table

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"slices"
)

// A Table is columns of one length, whose names differ.
type Table struct{ columns []*Column }

// A Field describes a column.
type Field struct {
	Name string
	Type Type
}

// A Source is a table that need not fit in memory, such as a file. A [*Table] is one too.
// You may implement it: it will gain no methods.
type Source interface {
	// Fields describes the columns.
	Fields() []Field
	// Batches yields the rows in order, as tables that have just the named columns, in the order
	// given. At least one column is named. Each call starts from the first row.
	Batches(ctx context.Context, columns []string) iter.Seq2[*Table, error]
}

// New returns the table of one or more columns.
func New(columns ...*Column) (*Table, error) {
	if len(columns) == 0 {
		return nil, errors.New("a table needs at least one column")
	}
	seen := map[string]bool{}
	for _, c := range columns {
		if first := columns[0]; c.rows != first.rows {
			return nil, fmt.Errorf("the column %q has %d rows, but %q has %d", c.name, c.rows, first.name, first.rows)
		}
		if seen[c.name] {
			return nil, fmt.Errorf("two columns are named %q", c.name)
		}
		seen[c.name] = true
	}
	return &Table{slices.Clone(columns)}, nil
}

// Len returns the number of rows.
func (t *Table) Len() int { return t.columns[0].rows }

// Columns returns the columns in order.
func (t *Table) Columns() []*Column { return slices.Clone(t.columns) }

// Column returns the column with a name. Failing that, the error suggests the nearest name.
func (t *Table) Column(name string) (*Column, error) {
	for _, c := range t.columns {
		if c.name == name {
			return c, nil
		}
	}
	_, err := Find(t.Fields(), name)
	return nil, err
}

// Fields describes the columns.
func (t *Table) Fields() []Field {
	fields := make([]Field, len(t.columns))
	for i, c := range t.columns {
		fields[i] = Field{c.name, c.data.Type}
	}
	return fields
}

// Batches yields the named columns as one table, which shares their memory.
func (t *Table) Batches(_ context.Context, columns []string) iter.Seq2[*Table, error] {
	return func(yield func(*Table, error) bool) { yield(t.pick(columns)) }
}

func (t *Table) pick(names []string) (_ *Table, err error) {
	columns := make([]*Column, len(names))
	for i, name := range names {
		if columns[i], err = t.Column(name); err != nil {
			return nil, err
		}
	}
	return New(columns...)
}

// Empty returns a table with the fields and no rows.
func Empty(fields []Field) (_ *Table, err error) {
	columns := make([]*Column, len(fields))
	for i, f := range fields {
		if columns[i], err = FromValues(f, nil); err != nil {
			return nil, err
		}
	}
	return New(columns...)
}
