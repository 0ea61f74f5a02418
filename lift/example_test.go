package lift_test

import (
	"context"
	"fmt"
	"log"

	"github.com/kiln-dsl/kiln"
	"github.com/kiln-dsl/kiln/lift"
	"github.com/kiln-dsl/kiln/ops"
)

// The twin does what the one from kiln gen would do for this function:
//
//	//kiln:lift
//	func total(xs []int) (sum int) {
//		for i := range xs {
//			sum += xs[i]
//		}
//		return sum
//	}
func Example() {
	twin := func(xs ops.Rep[[]int]) ops.Rep[int] {
		sum := lift.Var(lift.Zero[int]())
		lift.Range(lift.Len(xs), func(i ops.Rep[int]) { sum.Update("+", lift.Elem[int](xs, i).Get()) })
		return sum.Get()
	}
	f, err := kiln.Compile1(context.Background(), twin, kiln.Target("interp"))
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(f.Call(context.Background(), []int{1, 2, 3}))
	// Output: 6 <nil>
}
