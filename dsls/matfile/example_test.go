package matfile_test

import (
	"context"
	"fmt"
	"log"
	"strings"

	"github.com/kiln-dsl/kiln/dsls/matfile"
)

func Example() {
	const text = "%%MatrixMarket matrix coordinate real symmetric\n2 2 2\n1 1 4\n2 1 -1\n"
	m, err := matfile.Read(context.Background(), "a.mtx", strings.NewReader(text))
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%+v\n", m)
	// Output: {Rows:2 Cols:2 Values:[4 -1 -1] Starts:[0 2 3] Columns:[0 1 0]}
}
