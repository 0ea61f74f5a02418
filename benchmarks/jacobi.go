package benchmarks

import (
	"context"
	"slices"

	"github.com/kiln-dsl/kiln"
	"github.com/kiln-dsl/kiln/ops"
)

const sweeps = 20

// jacobi replaces each inner cell of a row-major grid with the mean of its four neighbours, many times.
func jacobi(grid ops.Rep[[]float64], width ops.Rep[int]) ops.Rep[[]float64] {
	height := ops.Len(ops.Rows(grid, width))
	inner := func(i, n ops.Rep[int]) ops.Rep[bool] {
		return ops.And(ops.Gt(i, ops.Const(0)), ops.Lt(i, ops.SubC(n, 1)))
	}
	u := ops.NewVar(grid)
	ops.For(ops.Const(sweeps), func(ops.Rep[int]) {
		old := u.Get()
		u.Set(ops.FlatMap(ops.Tabulate(height, ops.Rep[int].Rep), func(i ops.Rep[int]) ops.Rep[[]float64] {
			return ops.Tabulate(width, func(j ops.Rep[int]) ops.Rep[float64] {
				k := ops.Add(ops.Mul(i, width), j)
				return ops.If(ops.And(inner(i, height), inner(j, width)), func() ops.Rep[float64] {
					vertical := ops.Add(ops.At(old, ops.Sub(k, width)), ops.At(old, ops.Add(k, width)))
					return ops.MulC(ops.Add(ops.Add(vertical, ops.At(old, ops.SubC(k, 1))), ops.At(old, ops.AddC(k, 1))), 0.25)
				}, func() ops.Rep[float64] { return ops.At(old, k) })
			})
		}))
	})
	return u.Get()
}

// plainJacobi sweeps this rank's rows, along with all that are near enough to matter to them.
func plainJacobi(t *team, grid []float64, width int) []float64 {
	above, below := halo(t, grid, sweeps*width)
	u, next := slices.Concat(above, grid, below), slices.Concat(above, grid, below)
	for range sweeps {
		for row := width; row+width < len(u); row += width {
			for k := row + 1; k < row+width-1; k++ {
				next[k] = (u[k-width] + u[k+width] + u[k-1] + u[k+1]) * 0.25
			}
		}
		u, next = next, u
	}
	return u[len(above):][:len(grid)]
}

var jacobiApp = app{"jacobi", 1e-9, func(ctx context.Context, opts []kiln.Option) (*kiln.Program, binder, error) {
	f, err := kiln.Compile2(ctx, jacobi, opts...)
	if err != nil {
		return nil, nil, err
	}
	return f.Program, func(in *inputs) trial {
		grid, width := in.uniformMatrix("u", 2048, 2048)
		return trial{
			func() (any, error) { return f.Call(ctx, grid, width) },
			func() any { return plainJacobi(in.team, grid, width) },
		}
	}, nil
}}
