// Package arrowfile reads and writes tables as Parquet and as Arrow, in files and in memory.
//
// A value is either read exactly or refused with an error that names its column. Columns that no
// table can hold, such as nested ones, are refused only when they are asked for.
package arrowfile

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"iter"
	"slices"

	"github.com/kiln-dsl/kiln/dsls/table"
)

// ErrFormat is wrapped by the error for a file that is neither Parquet nor Arrow. It is not for
// one that begins as either, but is damaged.
var ErrFormat = errors.New("not a Parquet or Arrow file")

// DefaultBatchRows is what a [File.BatchRows] of zero stands for.
const DefaultBatchRows = 1 << 20

// ReadFile returns the named columns of a Parquet or Arrow IPC file or stream, or all of them if
// none is named. The table is compact, as [table.Concat] makes it.
func ReadFile(ctx context.Context, path string, columns ...string) (*table.Table, error) {
	t, err := try(func() (*table.Table, error) { return readFile(ctx, path, share{}, columns) })
	return t, inFile(path, err)
}

func readFile(ctx context.Context, path string, s share, names []string) (*table.Table, error) {
	in, err := open(path)
	if err != nil {
		return nil, err
	}
	defer in.close()
	if err := in.narrow(s); err != nil {
		return nil, err
	}
	picked, err := in.pick(names)
	if err = cmp.Or(err, ctx.Err()); err != nil {
		return nil, err
	}
	return in.readAll(ctx, picked)
}

// A File is a Parquet or Arrow IPC file or stream as a [table.Source]. It holds no descriptor
// between calls, so it needs no closing, and its methods may be called concurrently.
type File struct {
	// BatchRows is the most rows in a batch. If it is not positive, DefaultBatchRows applies.
	BatchRows int

	path    string
	columns []column
	share   share
}

var _ table.Source = (*File)(nil)

// Open reads the description of a file's columns, and none of its rows.
func Open(path string) (*File, error) {
	in, err := open(path)
	if err != nil {
		return nil, inFile(path, err)
	}
	defer in.close()
	return &File{path: path, columns: in.columns}, nil
}

// Fields describes the columns that can be read.
func (f *File) Fields() []table.Field {
	return fieldsOf(slices.DeleteFunc(slices.Clone(f.columns), column.isRefused))
}

// An Omission is a column of a file that no table can hold.
type Omission struct {
	Name   string
	Reason string // what follows the name in a sentence, such as "is nested"
}

// Omitted returns the columns that [File.Fields] leaves out.
func (f *File) Omitted() (omitted []Omission) {
	for _, c := range f.columns {
		if c.isRefused() {
			omitted = append(omitted, Omission{c.Name, c.refusal.Error()})
		}
	}
	return omitted
}

// Batches yields the rows of the named columns in compact tables, none of them empty, and reads no
// other columns. Batches are shorter than BatchRows where the rows are very wide. An error ends the
// sequence.
func (f *File) Batches(ctx context.Context, columns []string) iter.Seq2[*table.Table, error] {
	return func(yield func(*table.Table, error) bool) {
		if err := f.scan(ctx, columns, yield); err != nil {
			yield(nil, inFile(f.path, err))
		}
	}
}

func (f *File) scan(ctx context.Context, names []string, yield func(*table.Table, error) bool) error {
	in, err := open(f.path)
	if err != nil {
		return err
	}
	defer in.close()
	if !slices.Equal(fieldsOf(in.columns), fieldsOf(f.columns)) {
		return errors.New("its columns have changed since it was opened")
	}
	picked, err := in.pick(names)
	if err = cmp.Or(err, in.narrow(f.share)); err != nil {
		return err
	}
	batches := in.scan(picked, cmp.Or(max(f.BatchRows, 0), DefaultBatchRows))
	for ctx.Err() == nil {
		// Only the reading is guarded: a panic in the caller's loop is the caller's.
		batch, err := try(func() (*table.Table, error) { return batches.next(ctx) })
		if errors.Is(err, errNoMoreRows) {
			return nil
		}
		if err != nil || !yield(batch, nil) {
			return err
		}
	}
	return ctx.Err()
}

func inFile(path string, err error) error {
	if _, named := errors.AsType[*fs.PathError](err); named || err == nil {
		return err
	}
	return fmt.Errorf("%s: %w", path, err)
}
