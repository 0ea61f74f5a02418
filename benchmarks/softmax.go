package benchmarks

import (
	"context"
	"math"
	"slices"

	"github.com/kiln-dsl/kiln"
	"github.com/kiln-dsl/kiln/ops"
)

// softmax turns each row of a row-major matrix into probabilities.
func softmax(matrix ops.Rep[[]float32], width ops.Rep[int]) ops.Rep[[]float32] {
	return ops.FlatMap(ops.Rows(matrix, width), func(row ops.Rep[[]float32]) ops.Rep[[]float32] {
		top := ops.Maximum(row)
		weights := ops.Map(row, func(x ops.Rep[float32]) ops.Rep[float32] { return ops.Exp(ops.Sub(x, top)) })
		total := ops.Sum(weights)
		return ops.Map(weights, func(w ops.Rep[float32]) ops.Rep[float32] { return ops.Div(w, total) })
	})
}

func plainSoftmax(matrix []float32, width int) []float32 {
	out := make([]float32, len(matrix))
	for start := 0; start < len(matrix); start += width {
		row, weights := matrix[start:start+width], out[start:start+width]
		top, total := slices.Max(row), 0.0
		for j, x := range row {
			w := math.Exp(float64(x - top))
			weights[j], total = float32(w), total+w
		}
		for j := range weights {
			weights[j] /= float32(total)
		}
	}
	return out
}

var softmaxApp = app{"softmax", 1e-5, func(ctx context.Context, opts []kiln.Option) (*kiln.Program, binder, error) {
	f, err := kiln.Compile2(ctx, softmax, opts...)
	if err != nil {
		return nil, nil, err
	}
	return f.Program, func(in *inputs) trial {
		matrix, width := in.normalMatrix("x", 4096, 4096, 3)
		return trial{
			func() (any, error) { return f.Call(ctx, matrix, width) },
			func() any { return plainSoftmax(matrix, width) },
		}
	}, nil
}}
