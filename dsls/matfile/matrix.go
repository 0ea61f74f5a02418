package matfile

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
)

// A Matrix is dense and row-major if Starts is nil. Otherwise it is in compressed sparse rows:
// row i has Values[Starts[i]:Starts[i+1]] in the Columns of the same range, which ascend without repeats.
type Matrix struct {
	Rows, Cols int
	Values     []float64
	Starts     []int
	Columns    []int
}

const (
	maxValues = 1<<31 - 1 // also of rows and of columns

	// maxEmptyRows bounds the rows of a sparse matrix that its entries cannot account for. Each costs 8
	// bytes, and about 100 as a node in an analysis, so one line of a file could otherwise claim all the memory.
	maxEmptyRows = 1 << 24
)

// area returns the number of values in a dense matrix, if that is within the limit.
func area(rows, cols int) (int, error) {
	if min(rows, cols) < 0 {
		return 0, fmt.Errorf("the shape %d×%d is negative", rows, cols)
	}
	if max(rows, cols) > maxValues || cols > 0 && rows > maxValues/cols {
		return 0, fmt.Errorf("the shape %d×%d is past the limit of %d values", rows, cols, maxValues)
	}
	return rows * cols, nil
}

// check reports whether m is as its documentation says.
func (m Matrix) check() error {
	n, err := area(m.Rows, m.Cols)
	switch {
	case err != nil:
		return err
	case m.Starts == nil && len(m.Values) != n:
		return fmt.Errorf("%d values do not make a %d×%d matrix", len(m.Values), m.Rows, m.Cols)
	case m.Starts == nil:
		return nil
	case len(m.Starts) != m.Rows+1 || m.Starts[0] != 0 || !slices.IsSorted(m.Starts) || m.Starts[m.Rows] != len(m.Values) || len(m.Columns) != len(m.Values):
		return errors.New("the starts of a sparse matrix do not fit its rows, columns and values")
	}
	for i := range m.Rows {
		last := -1
		for _, j := range m.Columns[m.Starts[i]:m.Starts[i+1]] {
			if j <= last || j >= m.Cols {
				return fmt.Errorf("the columns of row %d do not ascend from 0 to less than %d", i, m.Cols)
			}
			last = j
		}
	}
	return nil
}

// grow makes room for n more elements. It never goes past total, or far past what has been read.
func grow[T any](s []T, n, total int) []T {
	if len(s)+n <= cap(s) {
		return s
	}
	return append(make([]T, 0, min(total, 4*(len(s)+n))), s...)
}

// fromColumnMajor reorders the values of a dense matrix.
func fromColumnMajor(values []float64, rows, cols int) []float64 {
	if min(rows, cols) <= 1 {
		return values
	}
	const band = 64 // rows, so that the lines being written stay in the cache
	reordered := make([]float64, len(values))
	for top := 0; top < rows; top += band {
		for j := range cols {
			for i := top; i < min(top+band, rows); i++ {
				reordered[i*cols+j] = values[j*rows+i]
			}
		}
	}
	return reordered
}

type entry struct {
	row, col int32
	value    float64
}

// compress makes a sparse matrix. Entries at one place are summed in their order.
func compress(rows, cols int, entries []entry) Matrix {
	starts := make([]int, rows+1)
	for _, e := range entries {
		starts[e.row]++
	}
	for i := range rows {
		starts[i+1] += starts[i]
	}
	byRow := make([]entry, len(entries))
	for _, e := range slices.Backward(entries) {
		starts[e.row]--
		byRow[starts[e.row]] = e
	}
	m := Matrix{Rows: rows, Cols: cols, Starts: starts, Values: make([]float64, 0, len(entries)), Columns: make([]int, 0, len(entries))}
	for i := range rows {
		row := byRow[starts[i]:starts[i+1]]
		slices.SortStableFunc(row, func(a, b entry) int { return cmp.Compare(a.col, b.col) })
		starts[i] = len(m.Values)
		for k, e := range row {
			if k > 0 && e.col == row[k-1].col {
				m.Values[len(m.Values)-1] += e.value
			} else {
				m.Values, m.Columns = append(m.Values, e.value), append(m.Columns, int(e.col))
			}
		}
	}
	starts[rows] = len(m.Values)
	return m
}
