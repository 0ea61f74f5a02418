package csv

import "github.com/kiln-dsl/kiln/dsls/internal/delimited"

// A Table is the text of a file and an index of its cells. It is safe for concurrent use.
// Rows and columns count from 0, and methods panic if one is out of range.
type Table struct{ cells *delimited.Table }

// Len returns the number of rows, without the header and blank rows.
func (t *Table) Len() int { return t.cells.Len() }

// Names returns the names of the columns, which all differ. A column that has none is named by its
// place, as in "column3", and one that repeats an earlier name gets a suffix, as in "price_2".
func (t *Table) Names() []string { return t.cells.Names() }

// HasHeader reports whether the names of the columns come from the file.
func (t *Table) HasHeader() bool { return t.cells.HasHeader() }

// Column returns the index of the column with a name. Failing an exact match, it accepts the only
// name that differs just in case, in surrounding spaces or in how accents are stored.
func (t *Table) Column(name string) (int, error) { return t.cells.Column(name) }

// Strings returns the cells of a column. They share the memory of the whole file's text.
func (t *Table) Strings(col int) []string { return t.cells.Strings(col) }

// Floats returns a column as numbers. A cell that is empty or says NA, NaN, N/A or null gives NaN.
// The first other cell that is not a number, or could be two different ones, gives an [*Error].
func (t *Table) Floats(col int) ([]float64, error) { return t.cells.Floats(col) }

// Matrix returns some columns as numbers in row-major order. It reads cells as [Table.Floats] does.
func (t *Table) Matrix(cols []int) ([]float64, error) { return t.cells.Matrix(cols) }

// Line returns the line of the file, from 1, on which a row starts.
func (t *Table) Line(row int) int { return t.cells.Line(row) }

// Skipped returns the lines that were left out, other than blank ones, so that a user can be told.
func (t *Table) Skipped() []SkippedLine { return t.cells.Skipped() }

// A SkippedLine is a line above or below the rows, such as a title, a row of units or a note. It has these fields:
//
//	Line int // from 1
//	Text string
type SkippedLine = delimited.SkippedLine
