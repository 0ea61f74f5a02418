package meshfile_test

import (
	"context"
	"fmt"
	"log"
	"strings"

	"github.com/kiln-dsl/kiln/dsls/optimesh"
	"github.com/kiln-dsl/kiln/dsls/optimesh/meshfile"
)

func Example() {
	const text = "v 0 0 0\nv 2 0 0\nv 2 1 0\nv 0 1 0\ng plate\nf 1 2 3\nf 1 3 4\n"
	m, err := meshfile.Read(context.Background(), "plate.obj", strings.NewReader(text))
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(m.Count(optimesh.Cells), m.Measures(optimesh.Cells), m.SetNames())
	// Output: 2 [1 1] [plate]
}
