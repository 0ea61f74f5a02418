package graphfile

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"

	"github.com/kiln-dsl/kiln/dsls/table"
)

// FromTable returns the graph that has an edge for each row of a table, such as the result of a
// query or a Parquet file. Only the chosen columns are read, and a null in them is an error.
// Two columns of strings give text ids, unless [Options.IDs] says otherwise. The name is for errors.
func FromTable(ctx context.Context, name string, source table.Source, opts Options) (*Graph, error) {
	d, err := newDraft(name, opts)
	if err != nil {
		return nil, err
	}
	fields := source.Fields()
	s := sheet{
		hasHeader: true,
		find:      func(name string) (int, error) { return table.Find(fields, name) },
		isNumeric: func(col int) bool { return isNumberKind(fields[col].Type.Kind) },
		isFiller:  func(int) bool { return false },
	}
	for _, f := range fields {
		s.names = append(s.names, f.Name)
	}
	c, err := d.choose(s)
	if err != nil {
		return nil, err
	}
	if d.kind == DetectIDs && fields[c.from].Type.Kind == table.StringKind && fields[c.to].Type.Kind == table.StringKind {
		d.kind = TextIDs
	}
	chosen := []string{s.names[c.from], s.names[c.to]}
	if c.weight != noColumn {
		if f := fields[c.weight]; !isNumberKind(f.Type.Kind) {
			return nil, fmt.Errorf("%s: the column %q has the type %v, but weights are numbers", name, f.Name, f.Type)
		}
		chosen, d.weights = append(chosen, s.names[c.weight]), []float64{}
	}
	for batch, err := range source.Batches(ctx, slices.Compact(slices.Sorted(slices.Values(chosen)))) {
		if err == nil {
			err = d.addBatch(ctx, batch, chosen)
		}
		if err != nil {
			return nil, err
		}
	}
	return d.finish(ctx)
}

func isNumberKind(k table.Kind) bool {
	return k == table.IntKind || k == table.DecimalKind || k == table.FloatKind
}

// addBatch takes the columns of the sources, the targets and perhaps the weights.
func (d *draft) addBatch(ctx context.Context, batch *table.Table, names []string) error {
	unit, above, row := d.name+": row", len(d.ids[sources]), 0
	at := func() place { return place{unit, above + row + 1} }
	for role, name := range names {
		column, err := batch.Column(name)
		if err = errors.Join(err, ctx.Err()); err != nil {
			return err
		}
		for row = range column.Len() {
			switch value := column.Value(row); {
			case value == nil:
				return at().errorf("the column %q is null; leave out such rows first", name)
			case list(role) <= targets:
				err = d.addValue(list(role), column, row, at)
			default:
				err = d.addWeight(value)
			}
			if err != nil {
				return at().errorf("%.40q in the column %q %w", column.Text(row), name, err)
			}
		}
	}
	return nil
}

func (d *draft) addValue(l list, column *table.Column, row int, at func() place) error {
	if column.Type().Kind != table.FloatKind {
		return d.add(l, column.Text(row), at)
	}
	x, _ := column.Value(row).(float64)
	if x != math.Floor(x) || math.Abs(x) >= 1<<53 {
		return errors.New("is a float that is not whole or may have been rounded, so it cannot be an id")
	}
	return d.add(l, strconv.FormatInt(int64(x), 10), at)
}

func (d *draft) addWeight(value any) error {
	var x float64
	switch value := value.(type) {
	case int64:
		x = float64(value)
	case table.Decimal:
		x = value.Float64()
	case float64:
		x = value
	}
	if isNoWeight(x) {
		return errNoWeight
	}
	d.weights = append(d.weights, x)
	return nil
}
