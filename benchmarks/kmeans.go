package benchmarks

import (
	"context"
	"math"
	"slices"

	"github.com/kiln-dsl/kiln"
	"github.com/kiln-dsl/kiln/dsls/optiml"
	"github.com/kiln-dsl/kiln/ops"
)

type (
	matrix = optiml.Matrix[float64]
	vector = optiml.Vector[float64]
	dense  = optiml.Dense[float64]
)

const lloydSteps = 10

// kmeans returns the centres after some of Lloyd's steps from the first k rows.
func kmeans(x matrix, k ops.Rep[int]) matrix {
	return optiml.Iterate(x.SliceRows(ops.Const(0), k), ops.Const(lloydSteps), func(centres matrix) matrix {
		nearest := optiml.PerRow(x, func(row vector) ops.Rep[int] { return centres.ReduceRows(row.SquaredDistance).MinIndex() })
		return x.GroupRows(nearest, k).Means()
	})
}

func plainKmeans(t *team, x dense, k int) []float64 {
	centres := slices.Concat(fromAll(t, x.Data[:min(k, x.Rows)*x.Cols])...)[:k*x.Cols]
	for range lloydSteps {
		sums, counts := make([]float64, len(centres)), make([]float64, k)
		for row := range slices.Chunk(x.Data, x.Cols) {
			nearest, least := 0, math.Inf(1)
			for c := range k {
				distance := 0.0
				for j, at := range centres[c*x.Cols:][:len(row)] {
					distance += (row[j] - at) * (row[j] - at)
				}
				if distance < least {
					nearest, least = c, distance
				}
			}
			counts[nearest]++
			for j, cell := range row {
				sums[nearest*x.Cols+j] += cell
			}
		}
		counts = t.total(counts)
		for i, sum := range t.total(sums) {
			centres[i] = sum / counts[i/x.Cols]
		}
	}
	return centres
}

var kmeansApp = kmeansOf(16, 16)

func kmeansOf(d, k int) app {
	return app{"kmeans", 1e-9, func(ctx context.Context, opts []kiln.Option) (*kiln.Program, binder, error) {
		f, err := kiln.Compile1(ctx, func(x matrix) matrix { return kmeans(x.WithCols(d), ops.Const(k)) }, opts...)
		if err != nil {
			return nil, nil, err
		}
		return f.Program, func(in *inputs) trial {
			x := in.samples("x", d)
			return trial{
				func() (any, error) { centres, err := f.Call(ctx, x); return centres.Data, err },
				func() any { return plainKmeans(in.team, x, k) },
			}
		}, nil
	}}
}
