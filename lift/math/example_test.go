package math_test

import (
	"context"
	"fmt"
	"log"

	"github.com/kiln-dsl/kiln"
	"github.com/kiln-dsl/kiln/lift/math"
)

// A twin is a staging function like any other, so code that is staged by hand can use it too.
func Example() {
	f, err := kiln.Compile2(context.Background(), math.StagedMod, kiln.Target("interp"))
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(f.Call(context.Background(), 7.5, 2))
	// Output: 1.5 <nil>
}
