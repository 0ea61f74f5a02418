package benchmarks

import (
	"context"
	"slices"

	"github.com/kiln-dsl/kiln"
	"github.com/kiln-dsl/kiln/ops"
)

func sorted(xs ops.Rep[[]int64]) ops.Rep[[]int64] { return ops.Sort(xs) }

func plainSorted(xs []int64) []int64 {
	ys := slices.Clone(xs)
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
			func() any { return plainSorted(xs) },
		}
	}, nil
}}
