package optiml

import (
	"context"
	"fmt"
	"slices"

	"github.com/kiln-dsl/kiln"
)

// Partition lets d stand for this rank's rows of an argument that is partitioned by [kiln.Across].
// The call invokes it. The rows are copied only if there are gaps between them.
func (d Dense[T]) Partition(ctx context.Context, w *kiln.World) (Dense[T], error) {
	whole, _, err := stack(ctx, w, block{Rows: d.Rows, Cols: d.Cols}, d.check)
	if err != nil {
		return Dense[T]{}, err
	}
	cells := d.Data[:d.Rows*d.Cols]
	if d.Stride > d.Cols && d.Rows > 1 && d.Cols > 0 {
		cells = kiln.Make[T](len(cells))
		for i := range d.Rows {
			copy(cells[i*d.Cols:], d.Row(i))
		}
	}
	return Dense[T]{Rows: whole.Rows, Cols: whole.Cols, Stride: whole.Cols, Data: cells}, nil
}

// check is what [Matrix.Wrap] demands.
func (d Dense[T]) check() error {
	n, stride := len(d.Data), d.Stride
	if stride == 0 || d.Cols == 0 {
		stride = d.Cols
	}
	if least := min(d.Rows, d.Cols); least < 0 || d.Cols > stride || least > 0 && (d.Cols > n || d.Rows-1 > (n-d.Cols)/stride) {
		return fmt.Errorf("%d elements do not make a %d×%d matrix with the stride %d", n, d.Rows, d.Cols, stride)
	}
	return nil
}

// Partition is like [Dense.Partition]. The Starts of each rank's rows begin at 0, as those of any CSR do.
func (c CSR[T]) Partition(ctx context.Context, w *kiln.World) (CSR[T], error) {
	whole, above, err := stack(ctx, w, block{c.Rows, c.Cols, len(c.Values)}, c.check)
	if err != nil {
		return CSR[T]{}, err
	}
	starts := make([]int, 0, c.Rows+1)
	if w.Rank() == 0 {
		starts = append(starts, 0)
	}
	for i := range c.Rows {
		starts = append(starts, above.Stored+c.Starts[i+1])
	}
	return CSR[T]{whole.Rows, whole.Cols, starts, c.Columns, c.Values}, nil
}

// check makes sure that no row of c will reach into the entries of another rank.
func (c CSR[T]) check() error {
	switch n := len(c.Starts); {
	case c.Cols < 0:
		return fmt.Errorf("a size cannot be %d", c.Cols)
	case max(n-1, 0) != c.Rows:
		return fmt.Errorf("%d rows need one start more than that, but there are %d", c.Rows, n)
	case len(c.Columns) != len(c.Values):
		return fmt.Errorf("there are %d columns for %d values", len(c.Columns), len(c.Values))
	case n == 0 && len(c.Values) > 0, n > 0 && (c.Starts[0] != 0 || c.Starts[n-1] != len(c.Values) || !slices.IsSorted(c.Starts)):
		return fmt.Errorf("the starts do not ascend from 0 to the number of values, which is %d", len(c.Values))
	}
	return nil
}

// A block is the size of some rows of a matrix.
type block struct{ Rows, Cols, Stored int }

// stack returns the size of the blocks of all ranks, and of those above this rank's. One with no rows fits any other.
func stack(ctx context.Context, w *kiln.World, mine block, check func() error) (whole, above block, err error) {
	err = w.Together(ctx, "partitioning a matrix", func(ctx context.Context) error {
		if err := check(); err != nil {
			return err
		}
		blocks, err := kiln.AllGather(ctx, w, mine)
		if err != nil {
			return err
		}
		for rank, b := range blocks {
			if rank == w.Rank() {
				above = whole
			}
			whole = block{whole.Rows + b.Rows, max(whole.Cols, b.Cols), whole.Stored + b.Stored}
		}
		if first := slices.IndexFunc(blocks, func(b block) bool { return b.Rows > 0 }); first >= 0 {
			if whole.Cols = blocks[first].Cols; mine.Rows > 0 && mine.Cols != whole.Cols {
				return fmt.Errorf("its rows of the matrix have %d columns, but those of rank %d have %d", mine.Cols, first, whole.Cols)
			}
		}
		return nil
	})
	return whole, above, err
}
