package arrowfile

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"runtime"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/kiln-dsl/kiln/dsls/table"
)

// rowsThatFit returns how many rows of a size make a batch of about 256 MiB.
func rowsThatFit(rowBytes int64) int64 { return max(256<<20/max(rowBytes, 1), 1) }

// A column describes one of a file's top-level columns.
type column struct {
	table.Field
	index   int   // among them all
	refusal error // why it cannot be read, as the rest of a sentence; or nil
}

func (c column) isRefused() bool { return c.refusal != nil }

func fieldsOf(columns []column) []table.Field {
	return mapped(columns, func(c column) table.Field { return c.Field })
}

// A format reads the rows of an open file.
type format interface {
	keep(share) // has the others leave out the rest of the file
	readAll(ctx context.Context, columns []column) (*table.Table, error)
	scan(columns []column, batchRows int) scanner
}

// A scanner returns compact batches, and then errNoMoreRows.
type scanner interface {
	next(ctx context.Context) (*table.Table, error)
}

var errNoMoreRows = errors.New("there are no more rows")

// An input is a File that is open.
type input struct {
	*File
	format
	file *os.File
	size int64
}

// open returns an input that has just the columns of the options, or an error that names the path.
func open(ctx context.Context, path string, opts Options) (_ *input, err error) {
	defer func() { err = inFile(path, err) }()
	if opts.BatchRows < 0 {
		return nil, fmt.Errorf("a batch cannot have %d rows", opts.BatchRows)
	}
	info, err := os.Stat(path)
	if err = cmp.Or(err, ctx.Err()); err != nil {
		return nil, err
	}
	if !info.Mode().IsRegular() { // to look into a pipe would spoil it for the next reader
		return nil, fmt.Errorf("%w, nor a regular file at all", ErrFormat)
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	opts.Columns = slices.Clone(opts.Columns)
	in := &input{File: &File{path: path, opts: opts}, file: file, size: info.Size()}
	err = attempt(func() error { return in.describe(io.NewSectionReader(file, 0, info.Size())) })
	if err == nil && len(opts.Columns) > 0 {
		in.columns, err = in.pick(opts.Columns)
	}
	if err != nil {
		in.close()
		return nil, err
	}
	return in, nil
}

func (in *input) close() { _ = in.file.Close() } // nothing was written

// load returns all the rows of the share, or an error that names the path.
func (in *input) load(ctx context.Context) (*table.Table, error) {
	t, err := try(func() (*table.Table, error) {
		columns, err := in.pickAll()
		if err = cmp.Or(err, in.narrow(in.share)); err != nil {
			return nil, err
		}
		return in.readAll(ctx, columns)
	})
	return t, inFile(in.path, err)
}

// narrow leaves out the rows of other ranks. It must be called once before any are read.
func (in *input) narrow(s share) error {
	if s.Size != 0 && s.Size != in.size {
		return errors.New("its size has changed since it was shared among the ranks")
	}
	in.keep(s)
	return nil
}

// describe tells the format by the content, and reads the schema.
func (in *input) describe(r *io.SectionReader) error {
	n := min(r.Size(), 8)
	head, err := readAt(r, 0, n)
	if err != nil {
		return err
	}
	tail, err := readAt(r, r.Size()-n, n)
	if err != nil {
		return err
	}
	begins := func(magic string) bool { return strings.HasPrefix(string(head), magic) }
	ends := func(magic string) bool { return strings.HasSuffix(string(tail), magic) }
	switch {
	case begins("PAR1") && ends("PAR1"):
		in.format, in.columns, err = openParquet(r)
	case begins(arrowMagic) && ends("ARROW1"):
		in.format, in.columns, err = openArrowFile(r)
	case begins(messageMarker):
		in.format, in.columns, err = openArrowStream(r)
	case begins("PAR1\x15"), begins(arrowMagic): // \x15 opens a page, and tells the file from text
		return errors.New("the file is cut short or damaged: it has no footer")
	case begins("PARE") && ends("PARE"):
		return errors.New("encrypted Parquet is not supported")
	default:
		return ErrFormat
	}
	refuseNamesakes(in.columns)
	return err
}

func refuseNamesakes(columns []column) {
	uses := map[string]int{}
	for _, c := range columns {
		uses[c.Name]++
	}
	for i, c := range columns {
		if uses[c.Name] > 1 {
			columns[i].refusal = errors.New("shares its name with another")
		}
	}
}

// pick returns the named columns, or all if there are no names.
func (in *input) pick(names []string) ([]column, error) {
	if len(names) == 0 {
		return in.pickAll()
	}
	fields, picked := fieldsOf(in.columns), make([]column, len(names))
	for i, name := range names {
		k, err := table.Find(fields, name)
		if err != nil {
			return nil, err
		}
		if picked[i] = in.columns[k]; picked[i].isRefused() {
			return nil, fmt.Errorf("the column %q %w", name, picked[i].refusal)
		}
		if slices.Contains(names[:i], name) {
			return nil, fmt.Errorf("the column %q is asked for twice", name)
		}
	}
	return picked, nil
}

func (in *input) pickAll() ([]column, error) {
	if len(in.columns) == 0 {
		return nil, errors.New("the file has no columns")
	}
	k := slices.IndexFunc(in.columns, column.isRefused)
	if k < 0 {
		return in.columns, nil
	}
	advice := "no other can be read either"
	if slices.ContainsFunc(in.columns, func(c column) bool { return !c.isRefused() }) {
		advice = "name the other columns to read them"
	}
	return nil, fmt.Errorf("the column %q %w; %s", in.columns[k].Name, in.columns[k].refusal, advice)
}

// inParallel runs n jobs on all cores, until one fails or panics.
func inParallel(ctx context.Context, n int, job func(ctx context.Context, i int) error) error {
	workers, ctx := errgroup.WithContext(ctx)
	workers.SetLimit(runtime.GOMAXPROCS(0))
	for i := range n {
		workers.Go(func() error {
			if err := ctx.Err(); err != nil {
				return err
			}
			return attempt(func() error { return job(ctx, i) })
		})
	}
	return workers.Wait()
}
