package main

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"os"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/kiln-dsl/kiln/dsls/optiml/learn"
)

func predictCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "predict MODEL FILE",
		Short: "Print what a saved model makes of each row, as CSV",
		Args:  cobra.ExactArgs(2),
	}
	asJSON := cmd.Flags().Bool("json", false, "print a list of objects of strings")
	features := cmd.Flags().StringSlice("features", nil, "the columns that the model takes, in its order (default: those with the names it was fitted on)")
	options := csvFlags(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		opts, err := options()
		if err != nil {
			return err
		}
		f, err := load(args[0])
		if err != nil {
			return err
		}
		data, err := readDataset(cmd, args[1], opts)
		if err != nil {
			return err
		}
		cols, err := matchFeatures(f, data, *features)
		if err != nil {
			return err
		}
		x, err := data.numbers(cols)
		if err != nil {
			return err
		}
		l, err := predict(cmd.Context(), f, x)
		if err != nil {
			return locate(err, data, cols)
		}
		out := bufio.NewWriter(cmd.OutOrStdout())
		if *asJSON {
			return errors.Join(l.printJSON(out), out.Flush())
		}
		return errors.Join(l.printCSV(out), out.Flush())
	}
	return cmd
}

func load(path string) (learn.File, error) {
	r, err := os.Open(path)
	if err != nil {
		return learn.File{}, err
	}
	f, err := learn.Load(r)
	if err = errors.Join(err, r.Close()); err != nil {
		return f, fmt.Errorf("%s: %w", path, err)
	}
	return f, nil
}

// matchFeatures goes by names if both the model and the data have real ones, and otherwise by position.
func matchFeatures(f learn.File, data *dataset, chosen []string) ([]int, error) {
	named, last, numbers := false, 0, []string{}
	for _, name := range f.Features {
		n, err := strconv.Atoi(strings.TrimPrefix(name, "column"))
		named, last, numbers = named || err != nil || name != unnamed(n-1), max(last, n), append(numbers, strconv.Itoa(n))
	}
	switch {
	case chosen != nil:
		return data.columns(chosen)
	case named && data.hasHeader():
		cols := make([]int, len(f.Features))
		for j, name := range f.Features {
			var err error
			if cols[j], err = data.table.Column(name); err != nil {
				return nil, fmt.Errorf("%w; the model needs it, and --features names other columns", err)
			}
		}
		return cols, nil
	case !named && len(f.Features) > 0 && (len(data.names) > len(f.Features) && !data.hasHeader() || len(data.names) == len(f.Features) && last == len(data.names)):
		return data.columns(numbers) // laid out like the file that it was fitted on
	case len(data.names) == f.Model.Features():
		return data.all(), nil
	}
	return nil, fmt.Errorf("%s has %d columns, but the model takes %d; choose them with --features", data.path, len(data.names), f.Model.Features())
}

func predict(ctx context.Context, f learn.File, x learn.Matrix) (listing, error) {
	numbers := func(names []string, y learn.Matrix, err error) (listing, error) {
		return listing{names, x.Rows, func(row, col int) string { return formatNumber(y.Row(row)[col]) }}, err
	}
	switch m := f.Model.(type) {
	case *learn.Regression:
		y, err := m.Predict(ctx, x)
		return numbers([]string{"prediction"}, learn.Matrix{Rows: x.Rows, Cols: 1, Data: y}, err)
	case *learn.Components:
		y, err := m.Predict(ctx, x)
		return numbers(numbered("component", m.Axes.Rows), y, err)
	case *learn.Machine:
		y, err := m.Predict(ctx, x)
		return numbers(numbered("unit", len(m.Hidden)), y, err)
	case *learn.Clusters:
		y, err := m.Predict(ctx, x)
		return listing{[]string{"cluster"}, x.Rows, func(row, _ int) string { return strconv.Itoa(y[row] + 1) }}, err
	}
	y, err := f.Model.(classifier).Predict(ctx, x)
	return listing{[]string{"class"}, x.Rows, func(row, _ int) string {
		if len(f.Classes) == 0 {
			return strconv.Itoa(y[row])
		}
		return f.Classes[y[row]]
	}}, err
}
