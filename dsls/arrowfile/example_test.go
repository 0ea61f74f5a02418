package arrowfile_test

import (
	"bytes"
	"context"
	"fmt"
	"log"
	"os"
	"path/filepath"

	"github.com/kiln-dsl/kiln/dsls/arrowfile"
	"github.com/kiln-dsl/kiln/dsls/table"
)

func Example() {
	type city struct {
		Name   string
		People int
	}
	cities, err := table.FromRows([]city{{"Oslo", 717710}, {"Bergen", 291940}})
	if err != nil {
		log.Fatal(err)
	}
	var content bytes.Buffer
	err = arrowfile.WriteParquet(&content, cities)
	if err != nil {
		log.Fatal(err)
	}
	dir, err := os.MkdirTemp("", "example")
	if err != nil {
		log.Fatal(err)
	}
	path := filepath.Join(dir, "cities.parquet")
	err = os.WriteFile(path, content.Bytes(), 0o600)
	if err != nil {
		log.Fatal(err)
	}

	names, err := arrowfile.ReadFile(context.Background(), path, arrowfile.Options{Columns: []string{"Name"}})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Print(names)
	err = os.RemoveAll(dir)
	if err != nil {
		log.Fatal(err)
	}
	// Output:
	// Name
	// Oslo
	// Bergen
}
