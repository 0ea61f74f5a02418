package delimited

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"strings"
)

// Floats returns a column as numbers. A cell that is empty or says NA, NaN, N/A or null gives NaN.
// The first other cell that is not a number, or could be two different ones, gives an [*Error].
func (t *Table) Floats(col int) ([]float64, error) { return t.Matrix([]int{col}) }

// Matrix returns some columns as numbers in row-major order. It reads cells as [Table.Floats] does.
func (t *Table) Matrix(cols []int) ([]float64, error) {
	for _, col := range cols {
		t.checkColumn(col)
	}
	values := make([]float64, t.rows*len(cols))
	errs := make([]error, len(t.blocks))
	inParallel(len(t.blocks), func(i int) {
		b := &t.blocks[i]
		errs[i] = t.convertBlock(b, cols, values[b.row*len(cols):])
	})
	if err := cmp.Or(errs...); err != nil {
		return nil, err
	}
	return values, nil
}

func (t *Table) convertBlock(b *block, cols []int, values []float64) error {
	marks := make([]byte, len(cols)) // those known so far, which let a cell take the fast path
	for row := range b.len() {
		for j, col := range cols {
			x, mark, ok := parsePlain(t.raw(b, row, col))
			if !ok || mark != 0 && mark != marks[j] {
				var err error
				if x, err = t.convertCell(t.trimmed(b, row, col), col); err != nil {
					return t.CellError(b.row+row, col, err)
				}
				if mark != 0 {
					marks[j] = t.decimals[col]().mark
				}
			}
			values[row*len(cols)+j] = x
		}
	}
	return nil
}

// convertCell returns an error that continues a sentence about the cell.
func (t *Table) convertCell(cell string, col int) (float64, error) {
	if IsMissing(cell) {
		return math.NaN(), nil
	}
	if strings.IndexByte(cell, '.') < 0 && strings.IndexByte(cell, ',') < 0 {
		return parseNumber(cell, '.')
	}
	d := t.decimals[col]()
	if !d.settles(cell) {
		point, pointErr := parseNumber(cell, '.')
		comma, commaErr := parseNumber(cell, ',')
		if pointErr != nil {
			return comma, commaErr // a word ended the search for the mark, and is an earlier error
		}
		return 0, fmt.Errorf("could be %v or %v; set the decimal option", min(point, comma), max(point, comma))
	}
	x, err := parseNumber(cell, d.mark)
	switch {
	case err == nil || !errors.Is(err, errNotNumber) || !isNumber(cell):
		return x, err
	case d.line == 0:
		return 0, fmt.Errorf("is not a number with the decimal mark %q", d.mark)
	}
	return 0, fmt.Errorf("does not have the decimal mark %q of line %d", d.mark, d.line)
}
