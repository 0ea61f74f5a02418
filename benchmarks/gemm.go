package benchmarks

import (
	"context"

	"github.com/kiln-dsl/kiln"
	"github.com/kiln-dsl/kiln/dsls/matmul"
	"github.com/kiln-dsl/kiln/ops"
)

// gemm multiplies row-major matrices of k and of n columns.
func gemm(a, b ops.Rep[[]float64], k, n ops.Rep[int]) ops.Rep[[]float64] {
	return matmul.Product(a, b, ops.Len(ops.Rows(a, k)), k, n)
}

func plainGemm(a, b []float64, k, n int) []float64 {
	c := make([]float64, len(a)/k*n)
	for cell, x := range a {
		sums := c[cell/k*n:][:n]
		for j, y := range b[cell%k*n:][:n] {
			sums[j] += x * y
		}
	}
	return c
}

var gemmApp = gemmOf(1024, 1024, 1024)

func gemmOf(m, k, n int) app {
	return app{"gemm", 1e-9, func(ctx context.Context, opts []kiln.Option) (*kiln.Program, binder, error) {
		f, err := kiln.Compile4(ctx, gemm, opts...)
		if err != nil {
			return nil, nil, err
		}
		return f.Program, func(in *inputs) trial {
			a, k := in.uniformMatrix("a", m, k)
			n := min(n, in.sized(n))
			in.Scale = 1 // b has as many rows as a has columns
			b, n := in.uniformMatrix("b", k, n)
			return trial{
				func() (any, error) { return f.Call(ctx, a, b, k, n) },
				func() any { return plainGemm(a, b, k, n) },
			}
		}, nil
	}}
}
