package optiql_test

import (
	"context"
	"fmt"
	"log"

	ql "github.com/kiln-dsl/kiln/dsls/optiql"
)

func Example() {
	type sale struct {
		Shop         string
		Price, Count int
	}
	sales := []sale{{"north", 5, 10}, {"south", 8, 2}, {"north", 3, 1}, {"west", 100, 0}}
	revenues, err := ql.FromRows(sales).
		Where(ql.Col("Count").Gt(0)).
		GroupBy("Shop").Agg(ql.Col("Price").Mul(ql.Col("Count")).Sum().As("Revenue")).
		OrderBy(ql.Col("Revenue").Desc()).
		Run(context.Background())
	if err != nil {
		log.Fatal(err)
	}
	fmt.Print(revenues)
	// Output:
	// Shop   Revenue
	// north       53
	// south       16
}
