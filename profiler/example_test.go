package profiler_test

import (
	"fmt"
	"log"
	"path"

	"github.com/kiln-dsl/kiln/profiler"
)

// The recording was made by running examples/variance with KILN_PROFILE set.
func Example() {
	p, err := profiler.Open("testdata/version1.kiln")
	if err != nil {
		log.Fatal(err)
	}
	slowest := p.Lines()[0]
	fmt.Printf("%s:%d took %v\n", path.Base(slowest.File), slowest.Line, slowest.Time)
	// Output: main.go:14 took 4.177µs
}
