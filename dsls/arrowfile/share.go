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
// The columns that are read must have the same names and types in all files.
func ReadShare(ctx context.Context, w *kiln.World, paths []string, opts Options) (*table.Partitioned, error) {
	var part *table.Table
	err := w.Together(ctx, "reading Parquet or Arrow files", func(ctx context.Context) error {
		fields, tables, err := takeShare(ctx, w, paths, opts, func(in *input) (*table.Table, error) { return in.load(ctx) })
		if err == nil {
			part, err = pieces.Join(fields, tables)
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	return table.Partition(w, part), nil
}

// OpenShare is [ReadShare] for shares that need not fit in memory, which are read as by [Open] and [File.Batches].
func OpenShare(ctx context.Context, w *kiln.World, paths []string, opts Options) (*table.Partitioned, error) {
	var part table.Source
	err := w.Together(ctx, "opening Parquet or Arrow files", func(ctx context.Context) error {
		fields, files, err := takeShare(ctx, w, paths, opts, func(in *input) (table.Source, error) { return in.File, nil })
		part = pieces.Chain(fields, files)
		return err
	})
	if err != nil {
		return nil, err
	}
	return table.Partition(w, part), nil
}

// takeShare returns the fields of the first file, which all must have, and what take makes of this rank's share of each.
func takeShare[T any](ctx context.Context, w *kiln.World, paths []string, opts Options, take func(*input) (T, error)) ([]table.Field, []T, error) {
	sizes, err := fileset.Sizes(ctx, w, paths, append([]string{}, opts.Columns...))
	if err != nil {
		return nil, nil, err
	}
	for i, size := range sizes {
		sizes[i] = max(size, 1) // so that some rank opens an empty file, and refuses it
	}
	first, err := open(ctx, paths[0], opts)
	if err != nil {
		return nil, nil, err
	}
	defer first.close()
	takeSpan := func(span fileset.Span) (none T, err error) {
		in := first
		if span.File > 0 {
			if in, err = open(ctx, paths[span.File], opts); err != nil {
				return none, err
			}
			defer in.close()
		}
		if got, want := in.Fields(), first.Fields(); !slices.Equal(got, want) {
			return none, fmt.Errorf("%s has the columns %v, but %s has %v", in.path, got, first.path, want)
		}
		in.share = share(span)
		return take(in)
	}
	spans := fileset.Deal(w, sizes)
	taken := make([]T, len(spans))
	for i, span := range spans {
		if taken[i], err = takeSpan(span); err != nil {
			return nil, nil, err
		}
	}
	return first.Fields(), taken, nil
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
