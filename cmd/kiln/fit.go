package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/kiln-dsl/kiln/dsls/csv"
	"github.com/kiln-dsl/kiln/dsls/optiml/learn"
)

// An answer is what an app needs beside the features of each row.
type answer int

const (
	noAnswer answer = iota
	class
	target
)

// A task is the data of one fit, and its report.
type task struct {
	learn.File
	x        learn.Matrix
	codes    []int     // of the classes
	targets  []float64 // of a regression
	progress learn.Progress
	report
}

type fitFlags struct {
	features, ignore []string
	label, save      string
	json             bool
	csv              func() (csv.Options, error)
}

// maxClasses catches a column of identifiers that is taken for the labels.
const maxClasses = 1000

// fitCommand returns an app that learns from a file. Fit sets the task's model, and adds to its report.
func fitCommand(name, short string, needs answer, fit func(context.Context, *task) error) *cobra.Command {
	cmd := &cobra.Command{Use: name + " FILE", Short: short, Args: cobra.ExactArgs(1)}
	f := fitFlags{csv: csvFlags(cmd)}
	cmd.Flags().StringSliceVar(&f.features, "features", nil, "the columns to learn from, by name or number (default: all others)")
	cmd.Flags().StringSliceVar(&f.ignore, "ignore", nil, "columns to leave out")
	cmd.Flags().StringVar(&f.save, "save", "", "the file to keep the model in, for kiln run predict")
	cmd.Flags().BoolVar(&f.json, "json", false, "print the report as JSON")
	if needs != noAnswer {
		cmd.Use, cmd.Args = name+" FILE [LABEL-FILE]", cobra.RangeArgs(1, 2)
		cmd.Flags().StringVar(&f.label, "label", "", "the column to predict (default: the last)")
	}
	cmd.RunE = func(cmd *cobra.Command, paths []string) error {
		if err := checkDestination("the model", f.save, paths); err != nil {
			return err
		}
		t := &task{progress: progress(cmd.ErrOrStderr())}
		data, cols, err := f.read(cmd, paths, needs, t)
		if err != nil {
			return err
		}
		if err := fit(cmd.Context(), t); err != nil {
			return locate(err, data, cols)
		}
		return errors.Join(t.print(cmd.OutOrStdout(), f.json), save(f.save, t.File))
	}
	return cmd
}

// read fills in the data of t, and returns where its features came from.
func (f fitFlags) read(cmd *cobra.Command, paths []string, needs answer, t *task) (data *dataset, cols []int, err error) {
	opts, err := f.csv()
	if err != nil {
		return nil, nil, err
	}
	if data, err = readDataset(cmd, paths[0], opts); err != nil {
		return nil, nil, err
	}
	if data.rows == 0 {
		return nil, nil, fmt.Errorf("%s has no rows", data.path)
	}
	t.add("rows", data.rows)
	unused, err := data.columns(f.ignore)
	if err == nil && needs != noAnswer {
		answers := data
		if len(paths) > 1 {
			if answers, err = readDataset(cmd, paths[1], opts); err != nil {
				return nil, nil, err
			}
		}
		var col int
		if col, err = f.readAnswers(answers, data.rows, needs, t); answers == data {
			unused = append(unused, col)
		}
	}
	if cols = data.all(); err == nil && f.features != nil {
		cols, err = data.columns(f.features)
	}
	if err != nil {
		return nil, nil, err
	}
	if cols = slices.DeleteFunc(cols, func(col int) bool { return slices.Contains(unused, col) }); len(cols) == 0 {
		return nil, nil, fmt.Errorf("%s has no column left to learn from", data.path)
	}
	for _, col := range cols {
		t.Features = append(t.Features, data.names[col])
	}
	t.add("features", len(cols))
	t.x, err = data.numbers(cols)
	if _, inTable := errors.AsType[*csv.Error](err); inTable {
		err = fmt.Errorf("%w; --ignore leaves out a column", err)
	}
	return data, cols, err
}

func (f fitFlags) readAnswers(d *dataset, rows int, needs answer, t *task) (col int, err error) {
	if d.rows != rows {
		return 0, fmt.Errorf("%s has %d rows, but the features have %d", d.path, d.rows, rows)
	}
	if col = len(d.names) - 1; f.label != "" {
		if col, err = d.column(f.label); err != nil {
			return 0, err
		}
	}
	t.add("label", d.names[col])
	if needs == target {
		y, err := d.numbers([]int{col})
		t.targets = y.Data
		return col, err
	}
	labels, err := d.labels(col)
	if t.Classes, t.codes = classify(labels); len(t.Classes) > maxClasses {
		err = fmt.Errorf("%s: the column %q has %d classes, but at most %d are taken; name another with --label", d.path, d.names[col], len(t.Classes), maxClasses)
	}
	return col, err
}

// locate words an error of the library in terms of the file.
func locate(err error, data *dataset, cols []int) error {
	if bad, ok := errors.AsType[*learn.DataError](err); ok && bad.Col >= 0 {
		return fmt.Errorf("%s is %v, but must be %s", data.place(bad.Row, cols[bad.Col]), bad.Value, bad.Want)
	}
	if bad, ok := errors.AsType[*learn.DependentError](err); ok {
		return fmt.Errorf("%s: the column %q depends on those before it, or there are too few rows; use --ignore, or a larger --ridge", data.path, data.names[cols[bad.Col]])
	}
	return fmt.Errorf("%s: %w", data.path, err)
}

// progress reports the first step, and then one in each half second.
func progress(w io.Writer) learn.Progress {
	var last time.Time
	return func(step int, loss float64) {
		if time.Since(last) >= time.Second/2 {
			last = time.Now()
			_, _ = fmt.Fprintf(w, "step %d: loss %.6g\n", step, loss) // the fit matters more than its progress
		}
	}
}

// checkDestination comes before work that may be long.
func checkDestination(what, path string, inputs []string) error {
	if path == "" {
		return nil
	}
	old, err := os.Stat(path)
	if err != nil {
		if _, err := os.Stat(filepath.Dir(path)); err != nil {
			return fmt.Errorf("%s cannot be saved: %w", what, err)
		}
		return nil
	}
	isInput := slices.ContainsFunc(inputs, func(input string) bool {
		info, err := os.Stat(input)
		return err == nil && os.SameFile(info, old)
	})
	if isInput || !old.Mode().IsRegular() {
		return fmt.Errorf("%s cannot be saved as %s, which is an input or not a plain file", what, path)
	}
	return nil
}

// save leaves an older file whole if it fails.
func save(path string, f learn.File) error {
	if path == "" {
		return nil
	}
	var text bytes.Buffer
	if err := learn.Save(&text, f); err != nil {
		return err
	}
	if err := replace(path, text.Bytes()); err != nil {
		return fmt.Errorf("the model cannot be saved: %w", err)
	}
	return nil
}
