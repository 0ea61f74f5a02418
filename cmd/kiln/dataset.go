package main

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/kiln-dsl/kiln/dsls/csv"
	"github.com/kiln-dsl/kiln/dsls/matfile"
	"github.com/kiln-dsl/kiln/dsls/optiml/learn"
)

// A dataset is a CSV table or a matrix, as the learning apps see both.
type dataset struct {
	path  string
	names []string
	rows  int
	table *csv.Table // or nil for a matrix
	cells []float64  // of a matrix
}

// maxDenseCells bounds what a sparse matrix is spread into: 2 GiB.
const maxDenseCells = 1 << 28

func readDataset(cmd *cobra.Command, path string, opts csv.Options) (*dataset, error) {
	m, err := matfile.ReadFile(cmd.Context(), path)
	if errors.Is(err, matfile.ErrFormat) {
		t, err := csv.ReadFile(cmd.Context(), path, opts)
		if err != nil {
			return nil, err
		}
		reportSkipped(cmd, path, t.Skipped())
		return &dataset{path: path, names: t.Names(), rows: t.Len(), table: t}, nil
	}
	if err != nil {
		return nil, err
	}
	if m.Rows == 0 || m.Cols == 0 {
		return nil, fmt.Errorf("%s: the matrix is %d×%d, so it has no cells", path, m.Rows, m.Cols)
	}
	d := &dataset{path: path, rows: m.Rows, cells: m.Values}
	if m.Starts != nil {
		if m.Rows > maxDenseCells/m.Cols {
			return nil, fmt.Errorf("%s: the apps take sparse matrices of up to %d cells, zeros included, but this one is %d×%d", path, maxDenseCells, m.Rows, m.Cols)
		}
		d.cells = make([]float64, m.Rows*m.Cols)
		for i := range m.Rows {
			for k := m.Starts[i]; k < m.Starts[i+1]; k++ {
				d.cells[i*m.Cols+m.Columns[k]] = m.Values[k]
			}
		}
	}
	for j := range m.Cols {
		d.names = append(d.names, unnamed(j))
	}
	return d, nil
}

func unnamed(col int) string { return "column" + strconv.Itoa(col+1) }

func (d *dataset) hasHeader() bool { return d.table != nil && d.table.HasHeader() }

// column finds a column by its name, or else by its number from 1 on.
func (d *dataset) column(name string) (col int, err error) {
	if d.table != nil {
		col, err = d.table.Column(name)
	} else if col = slices.Index(d.names, name); col < 0 {
		err = fmt.Errorf("%s has no column %q; its columns are 1 to %d", d.path, name, len(d.names))
	}
	if n, notNumber := strconv.Atoi(name); err != nil && notNumber == nil && 1 <= n && n <= len(d.names) {
		return n - 1, nil
	}
	return col, err
}

func (d *dataset) columns(names []string) (cols []int, err error) {
	for _, name := range names {
		col, err := d.column(name)
		if err != nil {
			return nil, err
		}
		cols = append(cols, col)
	}
	return cols, nil
}

func (d *dataset) all() []int {
	cols := make([]int, len(d.names))
	for j := range cols {
		cols[j] = j
	}
	return cols
}

// place names a cell as the user finds it.
func (d *dataset) place(row, col int) string {
	if d.table == nil {
		return fmt.Sprintf("%s: row %d, column %d", d.path, row+1, col+1)
	}
	return fmt.Sprintf("%s: line %d, column %d (%q)", d.path, d.table.Line(row), col+1, d.names[col])
}

// numbers refuses cells that are missing or infinite.
func (d *dataset) numbers(cols []int) (x learn.Matrix, err error) {
	x = learn.Matrix{Rows: d.rows, Cols: len(cols)}
	switch {
	case d.table != nil:
		x.Data, err = d.table.Matrix(cols)
	case slices.Equal(cols, d.all()):
		x.Data = d.cells
	default:
		x.Data = make([]float64, 0, d.rows*len(cols))
		for row := range slices.Chunk(d.cells, len(d.names)) {
			for _, col := range cols {
				x.Data = append(x.Data, row[col])
			}
		}
	}
	if k := slices.IndexFunc(x.Data, func(cell float64) bool { return math.IsNaN(cell - cell) }); k >= 0 && err == nil {
		err = fmt.Errorf("%s is empty, NaN or infinite; fill it in, or leave out its row or column", d.place(k/len(cols), cols[k%len(cols)]))
	}
	return x, err
}

// labels returns a column as the names of classes. Numbers are spelled in one way, so that 1 and 1.0 are one class.
func (d *dataset) labels(col int) ([]string, error) {
	if d.table != nil {
		if _, err := d.table.Floats(col); err != nil {
			labels := d.table.Strings(col)
			if row := slices.Index(labels, ""); row >= 0 {
				return nil, fmt.Errorf("%s has no label", d.place(row, col))
			}
			for row, label := range labels {
				if whole, fraction, _ := strings.Cut(label, "."); strings.Trim(whole, "-0123456789")+strings.Trim(fraction, "0") == "" && whole != "" {
					labels[row] = whole
				}
			}
			return labels, nil
		}
	}
	y, err := d.numbers([]int{col})
	if err != nil {
		return nil, err
	}
	labels := make([]string, d.rows)
	for row, label := range y.Data {
		if label != math.Trunc(label) || math.Abs(label) >= 1<<53 {
			return nil, fmt.Errorf("%s is %v, but a class is a word or a whole number below 2⁵³; name another column with --label, or use linreg", d.place(row, col), label)
		}
		labels[row] = strconv.FormatInt(int64(label), 10)
	}
	return labels, nil
}

// classify returns the distinct labels in order, numbers by their value, and the position among those of each.
func classify(labels []string) (classes []string, codes []int) {
	code := map[string]int{}
	for _, label := range labels {
		if _, seen := code[label]; !seen {
			code[label], classes = 0, append(classes, label)
		}
	}
	slices.SortFunc(classes, func(a, b string) int {
		x, _ := strconv.Atoi(a)
		y, _ := strconv.Atoi(b)
		return cmp.Or(cmp.Compare(x, y), cmp.Compare(a, b))
	})
	for k, class := range classes {
		code[class] = k
	}
	for _, label := range labels {
		codes = append(codes, code[label])
	}
	return classes, codes
}
