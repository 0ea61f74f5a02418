package arrowfile

import (
	"context"
	"fmt"
	"math/bits"
	"slices"

	"github.com/kiln-dsl/kiln"
	"github.com/kiln-dsl/kiln/dsls/internal/fileset"
	"github.com/kiln-dsl/kiln/dsls/internal/pieces"
	"github.com/kiln-dsl/kiln/dsls/table"
	"github.com/kiln-dsl/kiln/lms"
)

func init() { lms.Library() }

// ReadShare is [ReadFile] for a job: the table is the rows of one or more files end to end, and each
// rank reads about an even share of their row groups or record batches. It is collective.
// The named columns must have the same types in all files; if none is named, the files must have the same columns.
func ReadShare(ctx context.Context, w *kiln.World, paths []string, columns ...string) (*table.Partitioned, error) {
	var part *table.Table
	err := w.Together(ctx, "reading Parquet or Arrow files", func(ctx context.Context) error {
		fields, files, err := openShare(ctx, w, paths, columns)
		if err != nil {
			return err
		}
		tables := make([]*table.Table, len(files))
		for i, f := range files {
			if tables[i], err = try(func() (*table.Table, error) { return readFile(ctx, f.path, f.share, columns) }); err != nil {
				return inFile(f.path, err)
			}
		}
		part, err = pieces.Join(fields, tables)
		return err
	})
	if err != nil {
		return nil, err
	}
	return table.Partition(w, part), nil
}

// OpenShare is [ReadShare] for shares that need not fit in memory, which are read as by [File.Batches].
// The files must have the same [File.Fields].
func OpenShare(ctx context.Context, w *kiln.World, paths []string) (*table.Partitioned, error) {
	var part table.Source
	err := w.Together(ctx, "opening Parquet or Arrow files", func(ctx context.Context) error {
		spans, first, err := deal(ctx, w, paths, nil)
		if err != nil {
			return err
		}
		files, err := openSpans(paths, spans, first, func(f *File) ([]table.Field, error) { return f.Fields(), nil })
		part = pieces.Chain(first.Fields(), mapped(files, func(f *File) table.Source { return f }))
		return err
	})
	if err != nil {
		return nil, err
	}
	return table.Partition(w, part), nil
}

// openShare returns the fields of the named columns, and the files of which this rank has a share.
func openShare(ctx context.Context, w *kiln.World, paths, names []string) ([]table.Field, []*File, error) {
	spans, first, err := deal(ctx, w, paths, names)
	if err != nil {
		return nil, nil, err
	}
	picked := func(f *File) ([]table.Field, error) {
		columns, err := (&input{columns: f.columns}).pick(names)
		return fieldsOf(columns), inFile(f.path, err)
	}
	fields, err := picked(first)
	if err != nil {
		return nil, nil, err
	}
	files, err := openSpans(paths, spans, first, picked)
	return fields, files, err
}

// deal returns this rank's spans, and the first file, which sets the columns.
func deal(ctx context.Context, w *kiln.World, paths, names []string) ([]fileset.Span, *File, error) {
	sizes, err := fileset.Sizes(ctx, w, paths, append([]string{}, names...))
	if err != nil {
		return nil, nil, err
	}
	for i, size := range sizes {
		sizes[i] = max(size, 1) // so that some rank opens an empty file, and refuses it
	}
	first, err := Open(paths[0])
	return fileset.Deal(w, sizes), first, err
}

// openSpans checks that each file has the same fields as the first, of those that matter.
func openSpans(paths []string, spans []fileset.Span, first *File, matter func(*File) ([]table.Field, error)) (files []*File, _ error) {
	want, err := matter(first)
	if err != nil {
		return nil, err
	}
	for _, span := range spans {
		f, err := Open(paths[span.File])
		if err != nil {
			return nil, err
		}
		got, err := matter(f)
		if err != nil {
			return nil, err
		}
		if !slices.Equal(got, want) {
			return nil, fmt.Errorf("%s has the columns %v, but %s has %v", f.path, got, first.path, want)
		}
		f.share, files = share(span), append(files, f)
	}
	return files, nil
}

// A share is some of a file's bytes, or all if it is zero. It stands for the row groups or record
// batches whose middles lie there.
type share fileset.Span

// place returns -1, 0 or 1 as a point lies before, in or after the share. The file has n points, evenly spaced.
func (s share) place(point, n int64) int {
	if s.Size == 0 {
		return 0
	}
	high, low := bits.Mul64(uint64(min(point, n-1)), uint64(s.Size))
	switch at, _ := bits.Div64(high, low, uint64(n)); {
	case int64(at) < s.Lo:
		return -1
	case int64(at) >= s.Hi:
		return 1
	}
	return 0
}
