package staging

import (
	"context"
	"fmt"
	"testing"

	"github.com/kiln-dsl/kiln"
	"github.com/kiln-dsl/kiln/kilntest"
	"github.com/kiln-dsl/kiln/ops"
)

func ExampleAckermann() {
	fmt.Println(must(kiln.Show(context.Background(), func(n Int) Int { return Ackermann(1, n) })))
	// Output:
	// func(x1 int) int {
	// 	return f1[1](x1)
	// }
	//
	// func f1[1](x1 int) int {
	// 	v1 := if x1 == 0 {
	// 		1
	// 	} else {
	// 		v2 := f1[1](x1 - 1)
	// 		v2
	// 	}
	// 	return f2[0](v1)
	// }
	//
	// func f2[0](x1 int) int {
	// 	return x1 + 1
	// }
}

func TestAckermann(t *testing.T) {
	t.Parallel()
	staged := func(n Int) Int { return Ackermann(3, n) }
	wantCount(t, staged, 4, "func f")
	f := kilntest.Compile1(t, staged)
	for n := range 4 {
		wantEqual(t, must(f.Call(n)), 1<<(n+3)-3)
	}
}

func TestDivides(t *testing.T) {
	t.Parallel()
	staged := func(digits ops.Rep[[]bool]) ops.Rep[bool] { return Divides(7, digits) }
	wantCount(t, staged, 7, "func f")
	wantCount(t, staged, 0, " % ", " * ")
	f := kilntest.Compile1(t, staged)
	for n := range 100 {
		var digits []bool
		for _, digit := range fmt.Sprintf("%b", n) {
			digits = append(digits, digit == '1')
		}
		wantEqual(t, must(f.Call(digits)), n%7 == 0)
	}
}
