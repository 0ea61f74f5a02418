package graphfile_test

import (
	"context"
	"fmt"
	"log"
	"strings"

	"github.com/kiln-dsl/kiln/dsls/optigraph/graphfile"
)

func Example() {
	const text = "# roads\nsource,target,weight\nOslo,Bergen,463\nOslo,Hamar,128\n"
	opts := graphfile.Options{IDs: graphfile.TextIDs, Direction: graphfile.Undirected}
	g, err := graphfile.Read(context.Background(), "roads.csv", strings.NewReader(text), opts)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(g.Texts.IDs(), g.Texts.NumEdges(), g.Texts.LeastWeight())
	// Output: [Bergen Hamar Oslo] 2 128
}
