package bits_test

import (
	"context"
	"fmt"
	"log"

	"github.com/kiln-dsl/kiln"
	"github.com/kiln-dsl/kiln/lift/bits"
)

// A twin is a staging function like any other, so code that is staged by hand can use it too.
func Example() {
	f, err := kiln.Compile1(context.Background(), bits.StagedOnesCount64, kiln.Target("interp"))
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(f.Call(context.Background(), 0b1011))
	// Output: 3 <nil>
}
