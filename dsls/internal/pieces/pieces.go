// Package pieces makes one table of any number, even of none, as a rank of a job may hold.
package pieces

import (
	"context"
	"iter"
	"slices"

	"github.com/kiln-dsl/kiln/dsls/table"
)

// Join returns the rows of any number of tables, and copies them only if there are several.
func Join(fields []table.Field, tables []*table.Table) (*table.Table, error) {
	switch len(tables) {
	case 0:
		return table.Empty(fields)
	case 1:
		return tables[0], nil
	}
	return table.Concat(tables...)
}

// A chain is any number of sources, one after another.
type chain struct {
	fields  []table.Field
	sources []table.Source
}

// Chain returns the rows of sources that all have the fields.
func Chain(fields []table.Field, sources []table.Source) table.Source { return &chain{fields, sources} }

func (c *chain) Fields() []table.Field { return slices.Clone(c.fields) }

func (c *chain) Batches(ctx context.Context, columns []string) iter.Seq2[*table.Table, error] {
	return func(yield func(*table.Table, error) bool) {
		for _, name := range columns { // even if there is no source
			if _, err := table.Find(c.fields, name); err != nil {
				yield(nil, err)
				return
			}
		}
		for _, source := range c.sources {
			for batch, err := range source.Batches(ctx, columns) {
				if !yield(batch, err) || err != nil {
					return
				}
			}
		}
	}
}
