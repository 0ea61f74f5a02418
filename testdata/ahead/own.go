package main

import (
	"fmt"
	"math"
	"os"
	"os/exec"
	str "strings"

	"example.com/app/internal/quick"
	"example.com/app/plain"
	"github.com/kiln-dsl/kiln/ops"
)

type point struct{ x, y float64 }

var (
	x     = ops.FieldOf(func(p *point) *float64 { return &p.x })
	scale float64

	// None of what follows can be built before the package that it calls is generated.
	atStart, _ = quick.Stretch(ctx, []point{{1, 2}})
	later      = atStart
)

func init() { scale = math.Sqrt(9) }

// This package is compiled by clang where there is one, so that the binary has code from two compilers.
func init() {
	if path, err := exec.LookPath("clang"); err == nil {
		os.Setenv("CC", path)
	}
}

func init() { quick.Configure(quick.Settings{NoNative: settings.NoNative}) }

func (p point) String() string {
	sum, _ := quick.PointSum(ctx, p)
	return str.TrimSpace(fmt.Sprintln(sum))
}

var _ fmt.Stringer = point{}

//go:noinline
func runOwn() {
	halves, err := plain.Halves(ctx, []float32{1, 3})
	fmt.Println(later, halves, err, plain.Native())
	xs, ys := make([]int, 100), make([]int, 100)
	overlapping := quick.Increment(ctx, xs[1:], xs)
	apart := quick.Increment(ctx, ys, xs)
	fmt.Println(overlapping, xs[99], apart, ys[99])
	for range 2 { // a result shares nothing with a constant
		flat, nested, _ := plain.Constants(ctx)
		fmt.Println(flat, nested)
		flat[0], nested[0][0] = 0, 0
	}
}

//kiln:export dir=internal/quick
//kiln:export c name=stretch_all
func stretch(points ops.Rep[[]point]) ops.Rep[[]point] {
	return ops.Map(points, func(p ops.Rep[point]) ops.Rep[point] { return x.With(p, ops.MulC(x.Get(p), scale)) })
}

//kiln:export purego dir=plain name=Halves
func halve(xs ops.Rep[[]float32]) ops.Rep[[]float32] {
	return ops.Map(xs, func(x ops.Rep[float32]) ops.Rep[float32] { return ops.DivC(x, 2) })
}

//kiln:export purego dir=plain name=Constants
func constants() (ops.Rep[[]int], ops.Rep[[][]int]) {
	return ops.Const([]int{1}), ops.Const([][]int{{2}})
}

//kiln:lift
//kiln:export dir=internal/quick
func increment(out, in []int) {
	for i := range out {
		out[i] = in[i] + 1
	}
}

//kiln:lift
//kiln:export dir=internal/quick
func (p point) sum() float64 { return p.x + p.y }
