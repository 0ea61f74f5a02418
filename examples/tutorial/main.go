// Tutorial is the program that docs/tutorial.md builds.
package main

import (
	"context"
	"fmt"
	"log"

	"github.com/kiln-dsl/kiln"
)

var (
	depots = []Place{{"Oslo", 59.9, 10.8}, {"Rome", 41.9, 12.5}, {"Lima", -12, -77}}
	homes  = []Place{{"Naples", 40.9, 14.3}, {"Bergen", 60.4, 5.3}, {"Tunis", 36.8, 10.2}}
)

func main() {
	ctx := context.Background()
	nearest, err := kiln.Compile2(ctx, StagedNearest)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(nearest.Call(ctx, homes, depots))
	fmt.Println(nearest.Call(ctx, homes, nil))
	fmt.Print(nearest.Explain())
}
