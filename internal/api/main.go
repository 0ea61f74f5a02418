// Api checks that the packages which users can import still have all that was recorded of them. Run it in the module's root:
//
//	go run ./internal/api [-record]
//
// It prints each difference from the record, and fails if one is incompatible. With -record it replaces the record.
//
// The record is a txtar archive with a Go file for each package, which has its exported declarations and nothing
// else. So people can read it, and so can every later Go.
package main

import (
	"errors"
	"flag"
	"fmt"
	"go/types"
	"log"
	"os"
	"slices"

	"golang.org/x/tools/go/packages"
)

const (
	module     = "github.com/kiln-dsl/kiln"
	recordPath = "internal/api/record.txt"
)

func main() {
	record := flag.Bool("record", false, "replace the record with the API as it is now")
	flag.Parse()
	log.SetFlags(0)
	if err := run(*record); err != nil {
		log.Fatal("api: ", err)
	}
}

// withImports adds p to a list in which each package comes after those that it imports.
func withImports(all []*types.Package, p *types.Package) []*types.Package {
	if slices.Contains(all, p) {
		return all
	}
	for _, imported := range p.Imports() {
		all = withImports(all, imported)
	}
	p.MarkComplete() // of another module there is only what this one uses, which is all that a record can need
	return append(all, p)
}

func run(record bool) error {
	roots, err := packages.Load(&packages.Config{Mode: packages.NeedName | packages.NeedTypes}, module+"/...")
	if err != nil {
		return err
	}
	if packages.PrintErrors(roots) > 0 {
		return errors.New("the module does not compile")
	}
	var all []*types.Package
	for _, p := range roots {
		all = withImports(all, p.Types)
	}
	now, err := describe(all)
	if err != nil {
		return err
	}
	if record {
		if _, err := compare(now, now, all); err != nil {
			return err
		}
		return os.WriteFile(recordPath, now, 0o666)
	}

	before, err := os.ReadFile(recordPath)
	if err != nil {
		return err
	}
	report, err := compare(before, now, all)
	if err != nil {
		return err
	}
	if fmt.Print(report); breaks(report) {
		return errors.New("programs that use the recorded API would break; see docs/compatibility.md")
	}
	return nil
}
