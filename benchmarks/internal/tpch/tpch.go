// Package tpch has the 22 queries of TPC-H in OptiQL, and reads or makes their tables.
// Timings of these are not TPC-H results.
package tpch

import (
	"context"
	"fmt"
	"maps"
	"math"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/kiln-dsl/kiln"
	"github.com/kiln-dsl/kiln/dsls/arrowfile"
	"github.com/kiln-dsl/kiln/dsls/optiql"
	"github.com/kiln-dsl/kiln/dsls/table"
)

// Queries is how many there are.
const Queries = 22

var tableNames = []string{"region", "nation", "supplier", "customer", "part", "partsupp", "orders", "lineitem"}

// A Database is the eight tables, by name.
type Database map[string]table.Source

// Read loads NAME.parquet for each table in a folder, and takes the statistics of all columns.
func Read(ctx context.Context, dir string) (Database, error) { return ReadShare(ctx, nil, dir) }

// ReadShare is Read for a job, of which each rank loads only its share of the larger tables. With no World, it loads all.
func ReadShare(ctx context.Context, w *kiln.World, dir string) (Database, error) {
	db := Database{}
	for _, name := range tableNames {
		path := filepath.Join(dir, name+".parquet")
		var mine *table.Table
		if w == nil || isSmall(name) {
			t, err := arrowfile.ReadFile(ctx, path, arrowfile.Options{})
			if err != nil {
				return nil, err
			}
			db[name], mine = t, t
		} else {
			p, err := arrowfile.ReadShare(ctx, w, []string{path}, arrowfile.Options{})
			if err != nil {
				return nil, err
			}
			db[name], mine = p, p.Part().(*table.Table)
		}
		for _, c := range mine.Columns() {
			c.Stats()
		}
	}
	return db, nil
}

// isSmall reports whether a table has a few rows at any scale, and so is not worth partitioning.
func isSmall(name string) bool { return name == "region" || name == "nation" }

// Share partitions tables that every rank has in memory. It copies the parts, so that the rest can be freed.
func (db Database) Share(w *kiln.World) Database {
	shared := maps.Clone(db)
	for name, source := range db {
		if !isSmall(name) {
			part, _ := table.Concat(source.(*table.Table).Share(w).Part().(*table.Table)) // of one table, which cannot fail
			shared[name] = table.Partition(w, part)
		}
	}
	return shared
}

// Query returns the query with a number from 1 on. Its inputs have the names of the tables.
func (db Database) Query(number int) optiql.Query {
	in := func(name string) optiql.Query { return optiql.Input(name, db[name]) }
	return queries[number-1](tables{in("region"), in("nation"), in("supplier"), in("customer"), in("part"), in("partsupp"), in("orders"), in("lineitem")})
}

// An Answer is the cells of each row as text, with "" for null.
type Answer [][]string

// ReadAnswer reads qNUMBER.answer in a folder, which has a header and then cells between bars.
func ReadAnswer(dir string, number int) (a Answer, _ error) {
	text, err := os.ReadFile(filepath.Join(dir, fmt.Sprintf("q%d.answer", number)))
	for line := range strings.Lines(string(text)) {
		a = append(a, strings.Split(strings.TrimRight(line, "\r\n"), "|"))
	}
	return a[min(len(a), 1):], err
}

// AnswerOf returns the cells of a table.
func AnswerOf(t *table.Table) Answer {
	a := make(Answer, t.Len())
	for _, c := range t.Columns() {
		for row := range a {
			a[row] = append(a[row], c.Text(row))
		}
	}
	return a
}

// Check compares every cell: floats to a relative 1e-9, and all else exactly.
func (a Answer) Check(got *table.Table) error {
	if got.Len() != len(a) {
		return fmt.Errorf("there are %d rows, but the answer has %d", got.Len(), len(a))
	}
	columns := got.Columns()
	for row, cells := range a {
		if len(cells) != len(columns) {
			return fmt.Errorf("there are %d columns, but the answer has %d", len(columns), len(cells))
		}
		for i, c := range columns {
			if c.Text(row) != cells[i] && !sameNumber(c.Value(row), cells[i]) {
				return fmt.Errorf("%s is %q in row %d, but the answer is %q", c.Name(), c.Text(row), row+1, cells[i])
			}
		}
	}
	return nil
}

func sameNumber(value any, text string) bool {
	switch x := value.(type) {
	case float64:
		y, err := strconv.ParseFloat(text, 64)
		return err == nil && math.Abs(x-y) <= 1e-9*math.Abs(y)
	case table.Decimal:
		y, err := table.ParseDecimal(text)
		y, fits := y.Rescale(x.Scale)
		return err == nil && fits && x == y
	}
	return false
}
