package staging

import (
	"context"
	"fmt"
	"math"
	"testing"

	"github.com/kiln-dsl/kiln"
	"github.com/kiln-dsl/kiln/kilntest"
)

func ExamplePower() {
	fmt.Println(must(kiln.Show(context.Background(), func(x Real) Real { return Power(x, 5) })))
	// Output:
	// func(x1 float64) float64 {
	// 	v1 := x1 * x1
	// 	return x1 * (v1 * v1)
	// }
}

func TestPower(t *testing.T) {
	t.Parallel()
	for n, multiplications := range map[uint]int{0: 0, 1: 0, 5: 3, 13: 5, 1024: 10} {
		wantCount(t, func(x Real) Real { return Power(x, n) }, multiplications, " * ")
	}
	f := kilntest.Compile1(t, func(x Real) Real { return Power(x, 13) })
	for _, x := range []float64{0, -1.5, 3} {
		wantEqual(t, must(f.Call(x)), math.Pow(x, 13))
	}
}
