package benchmarks

import (
	"context"

	"github.com/kiln-dsl/kiln"
	"github.com/kiln-dsl/kiln/ops"
)

// pipeline sums x*y + 1 over the pairs whose x is above a half.
func pipeline(xs, ys ops.Rep[[]float64]) ops.Rep[float64] {
	type pair = ops.Pair[float64, float64]
	kept := ops.Filter(ops.Zip(xs, ys, ops.MakePair), func(p ops.Rep[pair]) ops.Rep[bool] {
		x, _ := ops.Unpair(p)
		return ops.Gt(x, ops.Const(0.5))
	})
	return ops.Sum(ops.Map(kept, func(p ops.Rep[pair]) ops.Rep[float64] {
		return ops.AddC(ops.Mul(ops.Unpair(p)), 1)
	}))
}

func plainPipeline(xs, ys []float64) (total float64) {
	for i, x := range xs {
		if x > 0.5 {
			total += x*ys[i] + 1
		}
	}
	return total
}

var pipelineApp = app{"pipeline", 1e-9, func(ctx context.Context, opts []kiln.Option) (*kiln.Program, binder, error) {
	f, err := kiln.Compile2(ctx, pipeline, opts...)
	if err != nil {
		return nil, nil, err
	}
	return f.Program, func(in *inputs) trial {
		xs, ys := in.uniform("x", 20e6, 0, 1), in.uniform("y", 20e6, 0, 1)
		return trial{
			func() (any, error) { return f.Call(ctx, xs, ys) },
			func() any { return in.sum(plainPipeline(xs, ys)) },
		}
	}, nil
}}
