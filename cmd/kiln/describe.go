package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"

	"github.com/spf13/cobra"

	"github.com/kiln-dsl/kiln"
	"github.com/kiln-dsl/kiln/dsls/optiql"
	"github.com/kiln-dsl/kiln/dsls/table"
)

var summaryNames = []string{"values", "nulls", "min", "max", "mean"}

func describeCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "describe FILE",
		Short: "Summarise each column of a table",
		Long:  "Print the type, the counts of values and nulls, the extremes and the mean of each column\nof a CSV, .tbl, JSON Lines, Parquet or Arrow file, which need not fit in memory.",
		Args:  cobra.ExactArgs(1),
	}
	asJSON := cmd.Flags().Bool("json", false, "print a list of objects")
	columns := cmd.Flags().StringSlice("columns", nil, "the names of the columns to describe (default: all)")
	options := csvFlags(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		opts, err := options()
		if err != nil {
			return err
		}
		source, err := openTable(cmd, args[0], opts, true, *columns)
		if err != nil {
			return err
		}
		fields, err := chooseFields(source, *columns)
		if err != nil {
			return fmt.Errorf("%s: %w", args[0], err)
		}
		const tooSmallToCompile = 32 << 10
		var target []kiln.Option
		if info, err := os.Stat(args[0]); err == nil && info.Mode().IsRegular() && info.Size() < tooSmallToCompile {
			target = append(target, kiln.Target("interp"))
		}
		summaries, err := summarise(cmd.Context(), source, fields, optiql.Expr.Mean, target)
		if trap, ok := errors.AsType[*kiln.Trap](err); ok && trap.Kind == kiln.CheckFailed { // an exact sum has overflowed
			summaries, err = summarise(cmd.Context(), source, fields, func(x optiql.Expr) optiql.Expr { return x.Float().Mean() }, target)
		}
		if err != nil {
			return err
		}
		list := func(word func(string) string, cell func(*table.Column, int) string) listing {
			return listing{append([]string{"column", "type"}, summaryNames...), len(fields), func(row, col int) string {
				if col < 2 {
					return word([]string{fields[row].Name, fields[row].Type.String()}[col])
				}
				return cell(summaries[row*len(summaryNames)+col-2], 0)
			}}
		}
		if !*asJSON {
			return list(func(s string) string { return s }, plainCell).printAligned(cmd.OutOrStdout())
		}
		out := jsonList{w: cmd.OutOrStdout()}
		if err := out.add(list(quoteJSON, jsonCell)); err != nil {
			return err
		}
		return out.end()
	}
	return cmd
}

func chooseFields(source table.Source, names []string) (chosen []table.Field, _ error) {
	all := source.Fields()
	if len(names) == 0 {
		return all, nil
	}
	for _, name := range names {
		i, err := table.Find(all, name)
		if err != nil {
			return nil, err
		}
		chosen = append(chosen, all[i])
	}
	return chosen, nil
}

// summarise returns a column of one row for each field and each of the summary's names.
func summarise(
	ctx context.Context, source table.Source, fields []table.Field, meanOf func(optiql.Expr) optiql.Expr, opts []kiln.Option,
) (cells []*table.Column, _ error) {
	const fieldsPerPass = 16 // more would take long to compile
	for some := range slices.Chunk(fields, fieldsPerPass) {
		var results []optiql.Expr
		for _, f := range some {
			x, mean := optiql.Col(f.Name), optiql.Lit(nil)
			if kind := f.Type.Kind; kind == table.IntKind || kind == table.DecimalKind || kind == table.FloatKind {
				mean = meanOf(x)
			}
			for _, e := range []optiql.Expr{x.Count(), optiql.Count().Sub(x.Count()), x.Min(), x.Max(), mean} {
				results = append(results, e.As(fmt.Sprint(len(results))))
			}
		}
		t, err := optiql.From(source).Agg(results...).Run(ctx, opts...)
		if err != nil {
			return nil, err
		}
		cells = append(cells, t.Columns()...)
	}
	return cells, nil
}
