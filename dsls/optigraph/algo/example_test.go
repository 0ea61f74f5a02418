package algo_test

import (
	"context"
	"fmt"
	"log"

	"github.com/kiln-dsl/kiln/dsls/optigraph"
	"github.com/kiln-dsl/kiln/dsls/optigraph/algo"
)

func Example() {
	links, err := optigraph.Build(optigraph.List[string]{From: []string{"a", "b", "c"}, To: []string{"b", "c", "b"}, Directed: true})
	if err != nil {
		log.Fatal(err)
	}
	ranks, err := algo.PageRank(context.Background(), links, algo.PageRankSettings{})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%v %.3f\n", ranks.IDs, ranks.Values)
	// Output: [a b c] [0.050 0.486 0.464]
}
