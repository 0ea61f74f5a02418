package textfile_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"strings"

	"github.com/kiln-dsl/kiln/dsls/textfile"
)

func Example() {
	const text = `{"id": 1, "price": 2.50, "day": "2024-03-01"}
{"id": 2, "price": 10, "note": "late"}`
	t, err := textfile.Read(context.Background(), "orders.jsonl", strings.NewReader(text), textfile.Options{})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(t.Fields())
	err = textfile.WriteCSV(os.Stdout, t)
	if err != nil {
		log.Fatal(err)
	}
	// Output:
	// [{id int} {price decimal(2)} {day date} {note string}]
	// id,price,day,note
	// 1,2.50,2024-03-01,
	// 2,10.00,,late
}
