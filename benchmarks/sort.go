package benchmarks

import (
	"context"
	"math/bits"
	"slices"

	"github.com/kiln-dsl/kiln"
	"github.com/kiln-dsl/kiln/ops"
)

func sorted(xs ops.Rep[[]int64]) ops.Rep[[]int64] { return ops.Sort(xs) }

// plainSorted gives each rank an equal range of all integers.
func plainSorted(t *team, xs []int64) []int64 {
	parts := [][]int64{xs}
	if t.world != nil {
		parts = make([][]int64, t.world.Size())
		for _, x := range xs {
			rank, _ := bits.Mul64(uint64(x)^1<<63, uint64(len(parts)))
			parts[rank] = append(parts[rank], x)
		}
	}
	ys := exchange(t, parts)
	slices.Sort(ys)
	return ys
}

var sortApp = app{"sort", 0, func(ctx context.Context, opts []kiln.Option) (*kiln.Program, binder, error) {
	f, err := kiln.Compile1(ctx, sorted, opts...)
	if err != nil {
		return nil, nil, err
	}
	return f.Program, func(in *inputs) trial {
		xs := in.integers("x", 10e6, func() int64 { return int64(in.random.Uint64()) })
		return trial{
			func() (any, error) { return f.Call(ctx, xs) },
			func() any { return plainSorted(in.team, xs) },
		}
	}, nil
}}
