package table_test

import (
	"fmt"
	"log"

	"github.com/kiln-dsl/kiln/dsls/table"
)

func Example() {
	type sale struct {
		Day   table.Date
		Count *int // may be null
		Shop  string
	}
	t, err := table.FromRows([]sale{{table.NewDate(2024, 3, 1), new(12), "north"}, {table.NewDate(2024, 3, 2), nil, "south"}})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Print(t)
	shops, err := table.Rows[struct{ Shop string }](t)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(shops)
	// Output:
	// Day         Count  Shop
	// 2024-03-01     12  north
	// 2024-03-02   null  south
	// [{north} {south}]
}
