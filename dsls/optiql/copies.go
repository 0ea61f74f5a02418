package optiql

import (
	"cmp"
	"fmt"
	"iter"
	"slices"

	"github.com/kiln-dsl/kiln/dsls/optiql/internal/exchange"
	"github.com/kiln-dsl/kiln/dsls/optiql/internal/plan"
	"github.com/kiln-dsl/kiln/dsls/table"
)

// copies are digests of what must be equal on all ranks in one run.
type copies struct {
	digests []digest
	// A column is read once, however many runs in a row use it.
	known, used map[*table.Column]uint64
}

// A digest stands for some values.
type digest struct {
	of   string // what they are, for an error
	hash uint64
}

func describe(in *plan.Input) string {
	return fmt.Sprintf("the table %s, which is not partitioned", cmp.Or(in.Name, fmt.Sprintf("that has the column %q", in.Source.Fields()[0].Name)))
}

func (c *copies) addValue(of string, value any) {
	c.digests = append(c.digests, digest{of, exchange.DigestOf(fmt.Sprintf("%#v", value))})
}

func (c *copies) addTable(in *plan.Input, t *table.Table, fields []table.Field) {
	all := uint64(t.Len())
	for _, column := range t.Columns() {
		if !slices.ContainsFunc(fields, func(f table.Field) bool { return f.Name == column.Name() }) {
			continue
		}
		hash, ok := c.known[column]
		if !ok {
			hash = exchange.Digest(exchange.DigestOf(column.Name()), column)
		}
		c.used[column], all = hash, all+hash
	}
	c.digests = append(c.digests, digest{describe(in), all})
}

// addBatches returns the same batches, and takes them in as they pass.
func (c *copies) addBatches(in *plan.Input, batches iter.Seq2[*table.Table, error]) iter.Seq2[*table.Table, error] {
	return func(yield func(*table.Table, error) bool) {
		hashes := map[string]uint64{}
		for batch, err := range batches {
			if !yield(batch, err) || err != nil {
				return
			}
			for _, column := range batch.Columns() {
				hashes[column.Name()] = exchange.Digest(hashes[column.Name()], column)
			}
		}
		c.digests = append(c.digests, digest{describe(in), exchange.DigestOf(fmt.Sprint(hashes))})
	}
}
