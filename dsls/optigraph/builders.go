package optigraph

import (
	"context"
	"slices"

	"github.com/kiln-dsl/kiln"
)

// Builders are the ranks that build a graph. No rank gets a whole array from each of the others, since there may be many.
type builders struct {
	ctx context.Context
	*kiln.World
}

// combine has each rank merge one range of the arrays of all, and returns the results end to end.
// Range r starts at bound(r).
func combine[T any](b builders, xs []T, bound func(rank int) int, merge func(ranges [][]T) []T) ([]T, error) {
	ranges := make([][]T, b.Size())
	for rank, hi := b.Size()-1, len(xs); rank >= 0; rank-- {
		lo := bound(rank)
		ranges[rank], hi = xs[lo:hi], lo
	}
	ranges, err := kiln.AllToAll(b.ctx, b.World, ranges)
	if err != nil {
		return nil, err
	}
	ranges, err = kiln.AllGather(b.ctx, b.World, merge(ranges))
	return slices.Concat(ranges...), err
}

// sum adds up arrays of one length. It may write to this rank's.
func (b builders) sum(xs []int32) ([]int32, error) {
	return combine(b, xs, func(rank int) int { return len(xs) * rank / b.Size() }, func(ranges [][]int32) []int32 {
		for _, other := range ranges[1:] {
			for i, x := range other {
				ranges[0][i] += x
			}
		}
		return ranges[0]
	})
}

// union merges ascending sets.
func union[K ID](b builders, set []K) ([]K, error) {
	var mine []K
	for rank := 0; rank < b.Size() && len(set) > 0; rank++ {
		mine = append(mine, set[len(set)*rank/b.Size()])
	}
	all, err := kiln.AllGather(b.ctx, b.World, mine)
	samples := slices.Concat(all...)
	if err != nil || len(samples) == 0 {
		return nil, err
	}
	slices.Sort(samples)
	return combine(b, set, func(rank int) int {
		i, _ := slices.BinarySearch(set, samples[len(samples)*rank/b.Size()])
		return i
	}, func(ranges [][]K) []K {
		ids := slices.Concat(ranges...)
		slices.Sort(ids)
		return slices.Compact(ids)
	})
}

// A route says which rank each row of some columns goes to.
type route struct {
	builders
	ranks  []int32 // by row
	counts []int   // by rank
}

// send returns the rows of a column that come to this rank, in their old order. The result is not nil.
func send[T any](r route, column []T) ([]T, error) {
	parts := make([][]T, r.Size())
	for rank, count := range r.counts {
		parts[rank] = make([]T, 0, count)
	}
	for i, rank := range r.ranks {
		parts[rank] = append(parts[rank], column[i])
	}
	parts, err := kiln.AllToAll(r.ctx, r.World, parts)
	if column = slices.Concat(parts...); column == nil {
		column = []T{}
	}
	return column, err
}
