package main

import (
	"bufio"
	"errors"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"github.com/kiln-dsl/kiln/dsls/csv"
	"github.com/kiln-dsl/kiln/dsls/matfile"
)

func rowsCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "rows FILE",
		Short: "Print a table or a matrix as Kiln reads it",
		Long:  "Print a CSV, .tbl, JSON Lines, Parquet, Arrow, .npy or Matrix Market file as Kiln reads it.",
		Args:  cobra.ExactArgs(1),
	}
	asJSON := cmd.Flags().Bool("json", false, "print a list of objects; for CSV and matrices, of strings")
	typed := cmd.Flags().Bool("typed", false, "print the cells of CSV as the values that queries see")
	numbers := cmd.Flags().Bool("numbers", false, "print the cells as they are read as numbers")
	columns := cmd.Flags().StringSlice("columns", nil, "the names of the columns to print (default: all)")
	options := csvFlags(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		opts, err := options()
		if err != nil {
			return err
		}
		out := bufio.NewWriter(cmd.OutOrStdout())
		if source, err := openTable(cmd, args[0], opts, *typed, *columns); err != nil {
			return err
		} else if source != nil {
			return errors.Join(printSource(cmd.Context(), out, source, *columns, *asJSON), out.Flush())
		}
		var l listing
		switch m, err := matfile.ReadFile(cmd.Context(), args[0]); {
		case errors.Is(err, matfile.ErrFormat):
			t, err := csv.ReadFile(cmd.Context(), args[0], opts)
			if err != nil {
				return err
			}
			reportSkipped(cmd, args[0], t.Skipped())
			if l, err = listTable(t, *columns, *numbers); err != nil {
				return err
			}
		case err != nil:
			return err
		case len(*columns) > 0:
			return fmt.Errorf("%s is a matrix, and --columns is for tables", args[0])
		default:
			l = listMatrix(m)
		}
		if *asJSON {
			return errors.Join(l.printJSON(out), out.Flush())
		}
		return errors.Join(l.printAligned(out), out.Flush())
	}
	return cmd
}

func listTable(t *csv.Table, names []string, numbers bool) (listing, error) {
	all := t.Names()
	if len(names) == 0 {
		names = all
	}
	l := listing{rows: t.Len()}
	var cols []int
	for _, name := range names {
		col, err := t.Column(name)
		if err != nil {
			return l, err
		}
		cols, l.names = append(cols, col), append(l.names, all[col])
	}
	if numbers {
		values, err := t.Matrix(cols)
		l.cell = func(row, col int) string { return formatNumber(values[row*len(cols)+col]) }
		return l, err
	}
	var cells [][]string
	for _, col := range cols {
		cells = append(cells, t.Strings(col))
	}
	l.cell = func(row, col int) string { return cells[col][row] }
	return l, nil
}

// listMatrix lists the rows of a dense matrix, or the entries of a sparse one. It counts from 1, as the files do.
func listMatrix(m matfile.Matrix) listing {
	if m.Starts != nil {
		return listing{[]string{"row", "column", "value"}, len(m.Values), func(entry, col int) string {
			row, _ := slices.BinarySearch(m.Starts, entry+1)
			return formatNumber([]float64{float64(row), float64(m.Columns[entry] + 1), m.Values[entry]}[col])
		}}
	}
	if len(m.Values) == 0 { // the other dimension may be huge
		return listing{}
	}
	l := listing{rows: m.Rows, cell: func(row, col int) string { return formatNumber(m.Values[row*m.Cols+col]) }}
	for col := range m.Cols {
		l.names = append(l.names, unnamed(col))
	}
	return l
}
