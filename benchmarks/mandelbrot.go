package benchmarks

import (
	"context"
	"math"

	"github.com/kiln-dsl/kiln"
	"github.com/kiln-dsl/kiln/ops"
)

const maxSteps = 256

// mandelbrot counts, for each point of a square grid, the steps that its orbit takes to escape.
func mandelbrot(size ops.Rep[int]) ops.Rep[[][]int32] {
	coordinate := func(i ops.Rep[int], least float64) ops.Rep[float64] {
		return ops.AddC(ops.Div(ops.MulC(ops.Convert[float64](i), 3), ops.Convert[float64](size)), least)
	}
	return ops.Tabulate(size, func(i ops.Rep[int]) ops.Rep[[]int32] {
		return ops.Tabulate(size, func(j ops.Rep[int]) ops.Rep[int32] {
			cx, cy := coordinate(j, -2), coordinate(i, -1.5)
			x, y, steps := ops.NewVar(ops.Const(0.0)), ops.NewVar(ops.Const(0.0)), ops.NewVar(ops.Const(0))
			ops.While(func() ops.Rep[bool] {
				norm := ops.Add(ops.Mul(x.Get(), x.Get()), ops.Mul(y.Get(), y.Get()))
				return ops.And(ops.Le(norm, ops.Const(4.0)), ops.Lt(steps.Get(), ops.Const(maxSteps)))
			}, func() {
				a, b := x.Get(), y.Get()
				x.Set(ops.Add(ops.Sub(ops.Mul(a, a), ops.Mul(b, b)), cx))
				y.Set(ops.Add(ops.Mul(ops.MulC(a, 2), b), cy))
				steps.Set(ops.AddC(steps.Get(), 1))
			})
			return ops.Convert[int32](steps.Get())
		})
	})
}

// plainMandelbrot converts its products so that Go does not fuse them, as it may on some machines.
func plainMandelbrot(size int) [][]int32 {
	grid := make([][]int32, size)
	for i := range grid {
		grid[i] = make([]int32, size)
		for j := range grid[i] {
			cx, cy := 3*float64(j)/float64(size)-2, 3*float64(i)/float64(size)-1.5
			x, y, steps := 0.0, 0.0, 0
			for ; float64(x*x)+float64(y*y) <= 4 && steps < maxSteps; steps++ {
				x, y = float64(x*x)-float64(y*y)+cx, float64(2*x*y)+cy
			}
			grid[i][j] = int32(steps)
		}
	}
	return grid
}

var mandelbrotApp = app{"mandelbrot", 1e-4, func(ctx context.Context, opts []kiln.Option) (*kiln.Program, binder, error) {
	f, err := kiln.Compile1(ctx, mandelbrot, opts...)
	if err != nil {
		return nil, nil, err
	}
	return f.Program, func(in *inputs) trial {
		size := int(1024 * math.Sqrt(in.scale()))
		return trial{
			func() (any, error) { return f.Call(ctx, size) },
			func() any { return plainMandelbrot(size) },
		}
	}, nil
}}
