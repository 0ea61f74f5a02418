package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"regexp"

	"github.com/spf13/cobra"

	"github.com/kiln-dsl/kiln/dsls/arrowfile"
	"github.com/kiln-dsl/kiln/dsls/csv"
	"github.com/kiln-dsl/kiln/dsls/table"
	"github.com/kiln-dsl/kiln/dsls/textfile"
)

var typedText = regexp.MustCompile(`(?i)\.(tbl|jsonl|ndjson|json)(\.gz)?$`)

// openTable returns a file as typed columns. Unless anyText is set, it returns nil for one that may be CSV.
// If no columns are chosen, it says which ones cannot be read.
func openTable(cmd *cobra.Command, path string, opts csv.Options, anyText bool, chosen []string) (table.Source, error) {
	switch f, err := arrowfile.Open(cmd.Context(), path, arrowfile.Options{}); {
	case err == nil:
		for _, omitted := range f.Omitted() {
			if len(chosen) == 0 {
				cmd.PrintErrf("kiln: left out: %v\n", omitted)
			}
		}
		if len(f.Fields()) == 0 {
			return nil, fmt.Errorf("%s has no column that can be read", path)
		}
		return f, nil
	case !errors.Is(err, arrowfile.ErrFormat):
		return nil, err
	case !anyText && !typedText.MatchString(path):
		return nil, nil
	}
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() { // it can be read only once
		return textfile.ReadFile(cmd.Context(), path, textfile.Options{CSV: opts})
	}
	f, err := textfile.Open(cmd.Context(), path, textfile.Options{CSV: opts})
	if err != nil {
		return nil, err
	}
	reportSkipped(cmd, path, f.Skipped())
	return f, nil
}

func namesOf(source table.Source) (names []string) {
	for _, f := range source.Fields() {
		names = append(names, f.Name)
	}
	return names
}

// printSource aligns each batch by itself, so that a file of any size can be printed.
func printSource(ctx context.Context, w io.Writer, source table.Source, names []string, asJSON bool) error {
	if len(names) == 0 {
		names = namesOf(source)
	}
	list, none := jsonList{w: w}, true
	for batch, err := range source.Batches(ctx, names) {
		if none = false; err != nil {
			return err
		}
		columns := batch.Columns()
		if asJSON {
			err = list.add(listing{names, batch.Len(), func(row, col int) string { return jsonCell(columns[col], row) }})
		} else {
			err = listing{names, batch.Len(), func(row, col int) string { return plainCell(columns[col], row) }}.printAligned(w)
		}
		if err != nil {
			return err
		}
	}
	switch {
	case asJSON:
		return list.end()
	case none:
		return listing{names: names}.printAligned(w)
	}
	return nil
}

func plainCell(c *table.Column, row int) string {
	switch c.Value(row) {
	case nil:
		return "null"
	case "null":
		return `"null"`
	}
	return c.Text(row)
}

// jsonCell quotes what JSON has no form for: dates, times, and floats that are not finite.
func jsonCell(c *table.Column, row int) string {
	switch x := c.Value(row).(type) {
	case nil, bool, int64, table.Decimal:
		return plainCell(c, row)
	case float64:
		if !math.IsNaN(x - x) {
			return c.Text(row)
		}
	}
	return quoteJSON(c.Text(row))
}
