package csv_test

import (
	"context"
	"fmt"
	"log"
	"strings"

	"github.com/kiln-dsl/kiln/dsls/csv"
)

func Example() {
	const text = "Harvest of 2024\n\nfruit;tonnes\napple;1.234,5\npear;80,25\n"
	t, err := csv.Read(context.Background(), "harvest.csv", strings.NewReader(text), csv.Options{})
	if err != nil {
		log.Fatal(err)
	}
	tonnes, err := t.Floats(1)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(t.Names(), t.Strings(0), tonnes)
	fmt.Println("skipped:", t.Skipped()[0].Text)
	_, err = t.Floats(0)
	fmt.Println(err)
	// Output:
	// [fruit tonnes] [apple pear] [1234.5 80.25]
	// skipped: Harvest of 2024
	// harvest.csv: line 4, column 1: "apple" under "fruit" is not a number
}
