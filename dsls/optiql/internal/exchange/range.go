package exchange

import (
	"cmp"
	"context"
	"math/bits"
	"slices"

	"github.com/kiln-dsl/kiln"
)

// samplesPerRank brings the size of each range within about a tenth of the mean.
const samplesPerRank = 256

// A mark is a row's place in the order. Its position among all rows breaks ties, so that equal keys
// can be shared among ranks and still keep their order.
type mark struct {
	cells    []cell
	position int
}

func (a mark) compare(b mark, descending []bool) int {
	for i, c := range a.cells {
		if order := c.compare(b.cells[i], descending[i]); order != 0 {
			return order
		}
	}
	return cmp.Compare(a.position, b.position)
}

// byRange sends each rank a range of the keys. A sample of all rows decides the bounds.
func (r *Rows) byRange(ctx context.Context) error {
	k, ranks, first := r.key(), r.world.Size(), r.before()
	compare := func(a, b mark) int { return a.compare(b, r.Descending) }
	var mine []mark
	// Each stretch of rows gives one at a scattered place, lest the keys repeat with the stride.
	stride := max(r.total.rows/(samplesPerRank*ranks), 1)
	for start := first - first%stride; start < first+r.made.Len(); start += stride {
		offset, _ := bits.Mul64(mix(uint64(start)), uint64(stride))
		if row := start + int(offset) - first; row >= 0 && row < r.made.Len() {
			mine = append(mine, mark{k.cells(row, nil), first + row})
		}
	}
	all, err := kiln.AllGather(ctx, r.world, mine)
	if err != nil {
		return err
	}
	samples := slices.Concat(all...)
	slices.SortFunc(samples, compare)
	var bounds []mark
	for rank := 1; rank < ranks && len(samples) > 0; rank++ {
		bounds = append(bounds, samples[rank*len(samples)/ranks])
	}
	cells := make([]cell, 0, len(k))
	return r.route(ctx, func(row int) int {
		rank, _ := slices.BinarySearchFunc(bounds, mark{k.cells(row, cells), first + row}, compare)
		return rank
	})
}
