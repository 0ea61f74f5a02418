package lms_test

import (
	"context"
	"fmt"
	"log"

	"github.com/kiln-dsl/kiln"
	"github.com/kiln-dsl/kiln/ir"
	"github.com/kiln-dsl/kiln/lms"
	"github.com/kiln-dsl/kiln/ops"
)

// Reversed is an operation of a DSL.
type Reversed struct{ Of lms.Rep[[]int] }

// Lower says what it means.
func (r Reversed) Lower() lms.Rep[[]int] {
	last := ops.SubC(ops.Len(r.Of), 1)
	return ops.Tabulate(ops.Len(r.Of), func(i lms.Rep[int]) lms.Rep[int] { return ops.At(r.Of, ops.Sub(last, i)) })
}

// Rewrite cancels two reversals.
func (r Reversed) Rewrite() (lms.Rep[[]int], bool) {
	inner, ok := lms.Match[Reversed](r.Of)
	return inner.Of, ok
}

func Example() {
	thrice := func(xs lms.Rep[[]int]) lms.Rep[[]int] {
		for range 3 {
			xs = lms.New(Reversed{xs})
		}
		return xs
	}
	report := lms.Pass{Name: "report", Run: func(_ context.Context, program *ir.Graph) (*ir.Graph, error) {
		for n := range lms.Nodes(program) {
			if lms.Is[Reversed](n) {
				fmt.Println("a reversal is left")
			}
		}
		return program, nil
	}}
	ctx := context.Background()
	f, err := kiln.Compile1(ctx, thrice, kiln.Passes(report))
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(f.Call(ctx, []int{1, 2, 3}))
	// Output:
	// a reversal is left
	// [3 2 1] <nil>
}
