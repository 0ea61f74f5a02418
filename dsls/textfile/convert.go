package textfile

import (
	"errors"
	"fmt"
	"math"
	"strings"

	"github.com/kiln-dsl/kiln/dsls/internal/delimited"
	"github.com/kiln-dsl/kiln/dsls/table"
)

// A misfit is a cell that its column's type cannot hold.
type misfit struct {
	row, col int
	cause    error // continues a sentence about the cell
}

// A converter makes the values of some cells. Its methods take a cell that is trimmed and not missing.
type converter struct {
	reading
	number number
	wide   bool // a decimal needs more than an int64
}

// convert returns the values of cells, in memory of their own.
func (r reading) convert(cells []delimited.Cell) (table.Data, *misfit) {
	c := &converter{reading: r}
	switch r.Kind {
	case table.BoolKind:
		return convertAll(r.Type, cells, parseBool)
	case table.IntKind, table.DecimalKind:
		if d, m := convertAll(r.Type, cells, c.narrow); !c.wide {
			return d, m
		}
		return convertAll(r.Type, cells, c.unscaled)
	case table.FloatKind:
		d, m := convertAll(r.Type, cells, c.float)
		for i, null := range d.Nulls {
			if null && isNaN(cells[i].Text) {
				d.Values.([]float64)[i], d.Nulls[i] = math.NaN(), false
			}
		}
		return d, m
	case table.DateKind:
		return convertAll(r.Type, cells, c.date)
	case table.TimeKind:
		return convertAll(r.Type, cells, c.time)
	}
	return convertStrings(cells), nil
}

func convertAll[T any](t table.Type, cells []delimited.Cell, parse func(string) (T, error)) (table.Data, *misfit) {
	values := make([]T, len(cells))
	d := table.Data{Type: t, Values: values}
	for i, c := range cells {
		if !isBare(c.Text) {
			if c.Text = valueText(c.Text); c.Text == "" {
				setNull(&d, i, len(cells))
				continue
			}
		}
		var err error
		if values[i], err = parse(c.Text); err != nil {
			return table.Data{}, &misfit{row: i, cause: err}
		}
	}
	return d, nil
}

func setNull(d *table.Data, row, rows int) {
	if d.Nulls == nil {
		d.Nulls = make([]bool, rows)
	}
	d.Nulls[row] = true
}

// parseBool accepts more than inference does, since the type may have been given.
func parseBool(cell string) (bool, error) {
	switch strings.ToLower(cell) {
	case "true", "t", "yes", "y", "1":
		return true, nil
	case "false", "f", "no", "n", "0":
		return false, nil
	}
	return false, errors.New("is neither true nor false")
}

// parseNumber fills in c.number.
func (c *converter) parseNumber(cell string) error {
	parses := func(mark byte) bool { return c.number.parse(cell, mark) }
	switch {
	case c.mark != 0 && parses(c.mark), c.mark == 0 && !strings.ContainsAny(cell, ".,") && parses('.'):
		return nil
	case !parses('.') && !parses(','):
		return errors.New("is not a number")
	case c.mark == 0:
		return errors.New("could have a decimal mark or a separator of thousands; set the decimal option")
	}
	return fmt.Errorf("is not a number with the decimal mark %q", c.mark)
}

func (c *converter) unscaled(cell string) (table.Int128, error) {
	if err := c.parseNumber(cell); err != nil {
		return table.Int128{}, err
	}
	x, ok := c.number.unscaled(c.Scale)
	switch {
	case ok:
		return x, nil
	case c.number.exponent+c.Scale < 0:
		return x, fmt.Errorf("has more digits after the point than the type %v", c.Type)
	}
	return x, c.tooLarge()
}

// narrow is unscaled for the usual numbers, which fit an int64.
func (c *converter) narrow(cell string) (int64, error) {
	if x, whole, scale, ok := parseShort(cell, c.mark); ok && scale <= c.Scale && whole+c.Scale <= shortDigits {
		return x * powersOfTen[c.Scale-scale], nil
	}
	x, err := c.unscaled(cell)
	if err == nil && !fitsInt64(x) {
		c.wide, err = c.Kind == table.DecimalKind, c.tooLarge()
	}
	return int64(x.Lo), err
}

func (c *converter) tooLarge() error { return fmt.Errorf("is out of the range of the type %v", c.Type) }

func (c *converter) float(cell string) (float64, error) {
	// Both operands are exact, so the result is rounded once. Zero has a sign to keep.
	if x, whole, scale, ok := parseShort(cell, c.mark); ok && whole+scale <= floatDigits && x != 0 {
		return float64(x) / float64(powersOfTen[scale]), nil
	}
	if err := c.parseNumber(cell); err != nil {
		return 0, err
	}
	x, ok := c.number.float()
	if !ok {
		return 0, c.tooLarge()
	}
	return x, nil
}

func (c *converter) date(cell string) (int32, error) {
	if days, ok := parseISODate(cell); ok {
		return days, nil
	}
	micros, err := c.time(cell)
	if err == nil && micros%microsPerDay != 0 {
		err = errors.New("has a time of day, which the type date cannot hold")
	}
	return int32(micros / microsPerDay), err
}

func (c *converter) time(cell string) (int64, error) {
	if m, ok := parseMoment(cell, c.order); ok {
		return m.micros, nil
	}
	_, withDayFirst := parseMoment(cell, dayFirst)
	_, withMonthFirst := parseMoment(cell, monthFirst)
	switch {
	case !withDayFirst && !withMonthFirst && c.Kind == table.DateKind:
		return 0, errors.New("is not a date such as 2006-01-02")
	case !withDayFirst && !withMonthFirst:
		return 0, errors.New("is not a time such as 2006-01-02 15:04:05, in whole microseconds")
	case c.order == unknownOrder:
		return 0, errors.New("could start with the day or the month, and no other cell settles that")
	}
	return 0, errors.New("has the day and the month in another order than the cells above")
}
