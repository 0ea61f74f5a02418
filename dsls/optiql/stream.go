package optiql

import (
	"context"
	"fmt"
	"iter"
	"slices"

	"github.com/kiln-dsl/kiln/dsls/optiql/internal/emit"
	"github.com/kiln-dsl/kiln/dsls/optiql/internal/plan"
	"github.com/kiln-dsl/kiln/dsls/table"
)

// A stream runs the start of a query on each batch of a source.
type stream struct {
	*plan.Stream
	partial, merge *code
}

// batches yields one table or more with the fields, or with some field if none is given.
func batches(ctx context.Context, source table.Source, fields []table.Field) iter.Seq2[*table.Table, error] {
	var names []string
	var distinct []table.Field
	for _, f := range slices.Concat(fields, source.Fields()[:max(1-len(fields), 0)]) {
		if !slices.Contains(names, f.Name) {
			names, distinct = append(names, f.Name), append(distinct, f)
		}
	}
	return func(yield func(*table.Table, error) bool) {
		none := true
		for batch, err := range source.Batches(ctx, names) {
			if err == nil && !slices.Equal(batch.Fields(), distinct) {
				err = fmt.Errorf("optiql: a batch has the columns %v rather than %v", batch.Fields(), distinct)
			}
			if none = false; !yield(batch, err) {
				return
			}
		}
		if none {
			yield(table.Empty(distinct))
		}
	}
}

// load returns a source as a table with at least the fields.
func load(ctx context.Context, source table.Source, fields []table.Field) (*table.Table, error) {
	if t, ok := source.(*table.Table); ok {
		return t, nil
	}
	var parts []*table.Table
	for batch, err := range batches(ctx, source, fields) {
		if err != nil {
			return nil, err
		}
		parts = append(parts, batch)
	}
	return table.Concat(parts...)
}

// run returns the rows that the rest of the query needs. It merges those so far whenever they have doubled.
func (s *stream) run(ctx context.Context, batches iter.Seq2[*table.Table, error], params map[string]any) (*table.Table, error) {
	const leastMerged = 1 << 16
	on := func(c *code, in *plan.Input, t *table.Table, err error) (*table.Table, error) {
		if err != nil {
			return nil, err
		}
		return c.run(ctx, emit.Data{Tables: map[*plan.Input]*table.Table{in: t}, Params: params})
	}
	var parts []*table.Table
	rows, mergeAt := 0, leastMerged
	for batch, err := range batches {
		part, err := on(s.partial, s.Scan.Input, batch, err)
		if err == nil {
			part, err = table.Concat(part) // compact
		}
		if err != nil {
			return nil, err
		}
		if parts, rows = append(parts, part), rows+part.Len(); s.Enough >= 0 && rows >= s.Enough {
			break
		}
		if s.Merge != nil && rows >= mergeAt && len(parts) > 1 {
			all, err := table.Concat(parts...)
			if all, err = on(s.merge, s.Result, all, err); err != nil {
				return nil, err
			}
			parts, rows, mergeAt = []*table.Table{all}, all.Len(), max(2*all.Len(), leastMerged)
		}
	}
	return table.Concat(parts...)
}
