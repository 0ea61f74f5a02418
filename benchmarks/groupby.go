package benchmarks

import (
	"context"
	"slices"

	"github.com/kiln-dsl/kiln"
	"github.com/kiln-dsl/kiln/ops"
)

type group = ops.Pair[int64, float64]

// denseSums adds up the values of each key below n.
func denseSums(keys ops.Rep[[]int64], values ops.Rep[[]float64], n ops.Rep[int]) ops.Rep[[]float64] {
	return ops.GroupReduceDense(ops.Zip(keys, values, ops.MakePair), n, ops.First, ops.Second, ops.Const(0.0), ops.Add)
}

// sparseSums adds up the values of each key, of which nothing is known.
func sparseSums(keys ops.Rep[[]int64], values ops.Rep[[]float64]) ops.Rep[[]group] {
	return ops.GroupReduce(ops.Zip(keys, values, ops.MakePair), ops.First, ops.Second, ops.Add)
}

func plainDenseSums(keys []int64, values []float64, n int) []float64 {
	sums := make([]float64, n)
	for i, key := range keys {
		sums[key] += values[i]
	}
	return sums
}

func plainSparseSums(t *team, keys []int64, values []float64) []group {
	sums := map[int64]float64{}
	for i, key := range keys {
		sums[key] += values[i]
	}
	if t.world != nil {
		all := fromAll(t, groupsOf(sums))
		clear(sums)
		for _, g := range slices.Concat(all...) {
			sums[g.First] += g.Second
		}
	}
	return groupsOf(sums)
}

func groupsOf(sums map[int64]float64) (groups []group) {
	for key, sum := range sums {
		groups = append(groups, group{First: key, Second: sum})
	}
	return groups
}

const groupRows = 20e6

func denseApp(size string, n int) app {
	return app{"groupby_" + size, 1e-9, func(ctx context.Context, opts []kiln.Option) (*kiln.Program, binder, error) {
		f, err := kiln.Compile3(ctx, denseSums, opts...)
		if err != nil {
			return nil, nil, err
		}
		return f.Program, func(in *inputs) trial {
			n := in.distinct(n)
			keys := in.integers("key_"+size, groupRows, func() int64 { return in.random.Int64N(int64(n)) })
			values := in.uniform("value", groupRows, 0, 1)
			return trial{
				func() (any, error) { return f.Call(ctx, keys, values, n) },
				func() any { return in.total(plainDenseSums(keys, values, n)) },
			}
		}, nil
	}}
}

func sparseApp(size string, n int) app {
	return app{"groupby_" + size + "_sparse", 1e-9, func(ctx context.Context, opts []kiln.Option) (*kiln.Program, binder, error) {
		f, err := kiln.Compile2(ctx, sparseSums, opts...)
		if err != nil {
			return nil, nil, err
		}
		return f.Program, func(in *inputs) trial {
			distinct := generate(in.whole(), in.distinct(n), 1, func() int64 { return in.random.Int64N(1 << 62) })
			keys := in.integers("key_"+size+"_sparse", groupRows, func() int64 { return distinct[in.random.IntN(len(distinct))] })
			values := in.uniform("value", groupRows, 0, 1)
			return trial{
				func() (any, error) { return f.Call(ctx, keys, values) },
				func() any { return plainSparseSums(in.team, keys, values) },
			}
		}, nil
	}}
}
