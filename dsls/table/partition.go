package table

import (
	"context"
	"fmt"
	"iter"
	"reflect"

	"github.com/kiln-dsl/kiln"
)

// A Partitioned is a table that is spread over the ranks of a job: it is their parts end to end, in
// rank order. A query reads all of it. As a [Source] for other code, it has this rank's rows.
type Partitioned struct {
	world *kiln.World
	part  Source
}

// Partition returns the table of which this rank holds a part, which may have no rows. The parts must have the
// same fields, and be tables on all ranks or on none. It is not collective.
func Partition(w *kiln.World, part Source) *Partitioned { return &Partitioned{w, part} }

// Share partitions evenly a table that every rank holds. It is not collective. The part keeps the
// memory of t, which [Concat] can free by a copy.
func (t *Table) Share(w *kiln.World) *Partitioned {
	lo, hi := w.Share(t.Len())
	columns := make([]*Column, len(t.columns))
	for i, c := range t.columns {
		columns[i] = c.slice(lo, hi)
	}
	return Partition(w, &Table{columns})
}

func (c *Column) slice(lo, hi int) *Column {
	slice := func(xs any, hi int) any { return reflect.ValueOf(xs).Slice(lo, hi).Interface() }
	d := c.data
	if d.Values != nil {
		d.Values = slice(d.Values, hi)
	} else if c.rows > 0 {
		d.Texts.Offsets = slice(d.Texts.Offsets, hi+1)
	}
	if d.Nulls != nil {
		d.Nulls = nullsOrNil(d.Nulls[lo:hi])
	}
	return newColumn(c.name, d, hi-lo)
}

// World returns the ranks that hold the parts.
func (p *Partitioned) World() *kiln.World { return p.world }

// Part returns this rank's rows. They are a [*Table] if they are in memory.
func (p *Partitioned) Part() Source { return p.part }

// Fields describes the columns.
func (p *Partitioned) Fields() []Field { return p.part.Fields() }

// Batches yields this rank's rows.
func (p *Partitioned) Batches(ctx context.Context, columns []string) iter.Seq2[*Table, error] {
	return p.part.Batches(ctx, columns)
}

// String names this rank, and shows its rows if they are in memory, or else the fields. It is not collective.
func (p *Partitioned) String() string {
	heading := fmt.Sprintf("the part of rank %d of %d", p.world.Rank(), p.world.Size())
	if t, ok := p.part.(*Table); ok {
		return heading + ":\n" + t.String()
	}
	return fmt.Sprintf("%s, in batches: %v\n", heading, p.Fields())
}
