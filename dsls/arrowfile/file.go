// Package arrowfile reads and writes tables as Parquet and as Arrow, in files and in memory.
//
// [ReadFile] loads a whole file, and [Open] gives a source of batches for one that need not fit in
// memory. docs/files.md has the types and the limits.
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

// Options say what to read of a file. The zero value reads all of it.
type Options struct {
	// Columns are the names of the columns to read, in order. With none, all are read.
	Columns []string
	// BatchRows is the most rows in one batch of a [File]. Zero means about a million.
	BatchRows int
}

const defaultBatchRows = 1 << 20

// ReadFile returns the table in a Parquet or Arrow IPC file or stream, compact as [table.Concat] makes it.
func ReadFile(ctx context.Context, path string, opts Options) (*table.Table, error) {
	in, err := open(ctx, path, opts)
	if err != nil {
		return nil, err
	}
	defer in.close()
	return in.load(ctx)
}

// A File is a Parquet or Arrow IPC file or stream as a [table.Source]. It holds no descriptor
// between calls, so it needs no closing, and its methods may be called concurrently.
type File struct {
	path    string
	opts    Options
	columns []column
	share   share
}

var _ table.Source = (*File)(nil)

// Open reads the description of a file's columns, and none of its rows.
func Open(ctx context.Context, path string, opts Options) (*File, error) {
	in, err := open(ctx, path, opts)
	if err != nil {
		return nil, err
	}
	defer in.close()
	return in.File, nil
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

// Omitted returns the columns that [File.Fields] leaves out because they cannot be read.
func (f *File) Omitted() (omitted []Omission) {
	for _, c := range f.columns {
		if c.isRefused() {
			omitted = append(omitted, Omission{c.Name, c.refusal.Error()})
		}
	}
	return omitted
}

// Batches yields the rows of the named columns in compact tables, none of them empty, and reads no
// other columns. Batches are shorter than [Options.BatchRows] where the rows are very wide. An error
// ends the sequence.
func (f *File) Batches(ctx context.Context, columns []string) iter.Seq2[*table.Table, error] {
	return func(yield func(*table.Table, error) bool) {
		in, err := open(ctx, f.path, f.opts)
		if err == nil {
			defer in.close()
			err = inFile(f.path, f.scan(ctx, in, columns, yield))
		}
		if err != nil {
			yield(nil, err)
		}
	}
}

func (f *File) scan(ctx context.Context, in *input, names []string, yield func(*table.Table, error) bool) error {
	if !slices.Equal(fieldsOf(in.columns), fieldsOf(f.columns)) {
		return errors.New("its columns have changed since it was opened")
	}
	picked, err := in.pick(names)
	if err = cmp.Or(err, in.narrow(f.share)); err != nil {
		return err
	}
	batches := in.format.scan(picked, cmp.Or(f.opts.BatchRows, defaultBatchRows))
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
