// Package textfile reads CSV, TPC-style .tbl and JSON Lines files as typed tables, and writes CSV.
//
// The type of a column is inferred from all its rows, and only where no value is lost by it:
// otherwise the column holds the original texts. [ReadFile] loads a whole file, and [Open] gives a
// source of batches for one that need not fit in memory. docs/files.md has the rules.
package textfile

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"iter"
	"slices"

	"github.com/kiln-dsl/kiln/dsls/csv"
	"github.com/kiln-dsl/kiln/dsls/internal/plaintext"
	"github.com/kiln-dsl/kiln/dsls/table"
)

// Options override what a reader would work out. The zero value suits most files.
type Options struct {
	// CSV describes the layout of delimited text.
	CSV csv.Options
	// Names names the columns of delimited text, which is then taken to have no header.
	// With [csv.WithHeader], they replace the names in the file.
	Names []string
	// Types gives the types of some columns, by name. A cell that does not fit is a [*csv.Error].
	Types map[string]table.Type
	// BatchBytes is about how much text, in all columns, makes one batch of a [File]. Zero means 64 MiB.
	BatchBytes int
}

const defaultBatchBytes = 64 << 20

func (o Options) check() error {
	if o.BatchBytes < 0 {
		return fmt.Errorf("a batch cannot have %d bytes", o.BatchBytes)
	}
	seen := map[string]bool{}
	for _, name := range o.Names {
		if seen[name] {
			return fmt.Errorf("two columns are to be named %q", name)
		}
		seen[name] = true
	}
	for name, t := range o.Types {
		if _, err := table.Empty([]table.Field{{Name: name, Type: t}}); err != nil {
			return fmt.Errorf("the column %q cannot have the type %v", name, t)
		}
	}
	return nil
}

// A File is a text file whose layout and types are known. It is a [table.Source], holds no open
// descriptor between calls, and is safe for concurrent use.
type File struct {
	input    *input
	opts     Options
	fields   []table.Field
	readings []reading // for each field
	skipped  []csv.SkippedLine

	// If the table is shared among ranks:
	stretch *stretch // nil if this one has the whole file
	keys    []string // of JSON Lines, in all files
}

// ReadFile returns the table in a file or a pipe, compact as [table.Concat] makes it.
// Titles and notes are left out without a word; [File.Skipped] lists them.
func ReadFile(ctx context.Context, path string, opts Options) (*table.Table, error) {
	f, err := newFile(ctx, path, opts, true)
	if err != nil {
		return nil, err
	}
	return f.load(ctx)
}

// Read is [ReadFile] for a stream, all of which it holds in memory meanwhile. The name is for errors,
// and its extension may tell the format.
func Read(ctx context.Context, name string, r io.Reader, opts Options) (*table.Table, error) {
	f := &File{input: &input{name: name, isPipe: true}}
	err := f.setOptions(opts)
	if err == nil {
		f.input.piped, err = io.ReadAll(plaintext.Interruptible(ctx, r))
	}
	if err != nil {
		return nil, f.errorOf(err)
	}
	return f.load(ctx)
}

// Open reads through a regular file once, in bounded memory, to settle its layout and types.
// Whether cells fit [Options.Types] shows only when their columns are read.
func Open(ctx context.Context, path string, opts Options) (*File, error) {
	f, err := newFile(ctx, path, opts, false)
	if err != nil {
		return nil, err
	}
	if _, err := f.survey(ctx, false); err != nil {
		return nil, err
	}
	return f, nil
}

func newFile(ctx context.Context, path string, opts Options, pipeOK bool) (f *File, err error) {
	f = new(File)
	if err := f.setOptions(opts); err != nil {
		return nil, &csv.Error{File: path, Err: err}
	}
	f.input, err = newInput(ctx, path, pipeOK)
	return f, err
}

func (f *File) setOptions(opts Options) error {
	f.opts = opts
	f.opts.BatchBytes = cmp.Or(opts.BatchBytes, defaultBatchBytes)
	return opts.check()
}

// Fields describes the columns.
func (f *File) Fields() []table.Field { return slices.Clone(f.fields) }

// Skipped returns the titles, notes and other lines that were left out, so that a user can be told.
func (f *File) Skipped() []csv.SkippedLine { return slices.Clone(f.skipped) }

// Batches reads the file again, and yields the named columns as compact tables. A file with no rows
// gives one empty table. If the file has changed since [Open], an error comes before any changed row.
func (f *File) Batches(ctx context.Context, columns []string) iter.Seq2[*table.Table, error] {
	return func(yield func(*table.Table, error) bool) {
		cols, err := f.find(columns)
		if err == nil {
			err = f.batches(ctx, cols, func(t *table.Table) bool { return yield(t, nil) })
		}
		if err != nil {
			yield(nil, err)
		}
	}
}

// find returns the indices of the named columns.
func (f *File) find(names []string) (_ []int, err error) {
	if len(names) == 0 {
		return nil, f.errorOf(errors.New("a batch needs at least one column"))
	}
	cols := make([]int, len(names))
	for i, name := range names {
		if cols[i], err = table.Find(f.fields, name); err != nil {
			return nil, f.errorOf(err)
		}
	}
	return cols, nil
}

func (f *File) errorOf(cause error) error { return &csv.Error{File: f.input.name, Err: cause} }
