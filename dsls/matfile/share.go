package matfile

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/kiln-dsl/kiln"
	"github.com/kiln-dsl/kiln/dsls/internal/fileset"
	"github.com/kiln-dsl/kiln/lms"
)

func init() { lms.Library() }

// ReadShare returns this rank's rows of the matrix that some files make, one above the other. Each is as for
// [ReadFile]. The rows are dealt by [kiln.World.Share], so a matrix and a vector of the same length are cut alike.
//
// It is collective, and every rank must name the same files. Of a plain .npy file a rank reads only
// its rows. Any other file that has some of them it reads through.
func ReadShare(ctx context.Context, w *kiln.World, paths []string) (m Matrix, err error) {
	err = w.Together(ctx, "reading a matrix", func(ctx context.Context) error {
		shapes, err := readShapes(ctx, w, paths)
		if err == nil {
			m, err = readShare(ctx, w, paths, shapes)
		}
		return err
	})
	if err != nil {
		return Matrix{}, err
	}
	return m, nil
}

var errOnlyShape = errors.New("only the shape is wanted")

// readShapes shares the reading of the headers among the ranks, and checks that they fit each other.
func readShapes(ctx context.Context, w *kiln.World, paths []string) ([]shape, error) {
	if _, err := fileset.Sizes(ctx, w, paths, nil); err != nil {
		return nil, err
	}
	var mine []shape
	lo, hi := w.Share(len(paths))
	for _, path := range paths[lo:hi] {
		_, err := readRows(ctx, path, func(s shape) (lo, hi int, err error) {
			if mine = append(mine, s); s.Rows > 0 { // no rank would come back to check the rest of a file without
				err = errOnlyShape
			}
			return 0, 0, err
		})
		if err != nil && !errors.Is(err, errOnlyShape) {
			return nil, err
		}
	}
	all, err := kiln.AllGather(ctx, w, mine)
	if err != nil {
		return nil, err
	}
	shapes, rows := slices.Concat(all...), 0
	for i, s := range shapes {
		if rows += s.Rows; rows < 0 {
			return nil, fmt.Errorf("%s: with its %d rows there are too many to count", paths[i], s.Rows)
		}
		if s.Cols != shapes[0].Cols || s.Sparse != shapes[0].Sparse {
			return nil, fmt.Errorf("%s has a %v, which cannot go below the %v of %s", paths[i], s, shapes[0], paths[0])
		}
	}
	return shapes, nil
}

func (s shape) String() string {
	if s.Sparse {
		return fmt.Sprintf("sparse %d×%d matrix", s.Rows, s.Cols)
	}
	return fmt.Sprintf("dense %d×%d matrix", s.Rows, s.Cols)
}

func readShare(ctx context.Context, w *kiln.World, paths []string, shapes []shape) (Matrix, error) {
	m, rows := Matrix{Cols: shapes[0].Cols}, 0
	for _, s := range shapes {
		rows += s.Rows
	}
	lo, hi := w.Share(rows)
	if shapes[0].Sparse {
		m.Starts = []int{0}
	} else if _, err := area(hi-lo, m.Cols); err != nil {
		return m, fmt.Errorf("a rank's share of %s: %w", paths[0], err)
	}
	for i, promised := range shapes {
		if first, last := max(lo, 0), min(hi, promised.Rows); first < last {
			part, err := readRows(ctx, paths[i], func(s shape) (lo, hi int, err error) {
				if s != promised {
					err = fmt.Errorf("it has a %v here, but a %v for the rank that read it first", s, promised)
				}
				return first, last, err
			})
			if err != nil {
				return m, err
			}
			m = m.above(part)
		}
		lo, hi = lo-promised.Rows, hi-promised.Rows
	}
	return m, nil
}

// above returns the rows of m and then those of n, and may reuse the memory of either.
func (m Matrix) above(n Matrix) Matrix {
	if m.Rows == 0 {
		return n
	}
	for i := 1; i < len(n.Starts); i++ {
		m.Starts = append(m.Starts, len(m.Values)+n.Starts[i])
	}
	m.Rows, m.Values, m.Columns = m.Rows+n.Rows, append(m.Values, n.Values...), append(m.Columns, n.Columns...)
	return m
}
