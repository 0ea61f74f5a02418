package learn

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"

	"github.com/kiln-dsl/kiln"
)

// alone refuses options that would share the rows among ranks.
func alone(opts []kiln.Option) error {
	if kiln.WorldOf(opts...) == nil {
		return nil
	}
	return fmt.Errorf("this %w: it takes the rows of one rank only, so leave out the option Across", kiln.ErrNotDistributable)
}

// Learners are the ranks that share the samples of a fit, or one process alone.
type learners struct {
	ctx         context.Context
	world       *kiln.World // or nil
	first, rows int         // the number of this rank's first row, and the rows of all
}

// join checks the data of a fit, which come with a number of labels or targets, and may have to pass more checks.
// The settings must be those of the other ranks. If x has no rows, it gets their columns.
func join(ctx context.Context, opts []kiln.Option, settings any, x *Matrix, answers int, more ...func() error) (learners, error) {
	l := learners{ctx, kiln.WorldOf(opts...), 0, x.Rows}
	check := func(ctx context.Context) (err error) {
		if l.world == nil {
			err = checkSamples(*x, answers)
		} else if err = l.compare(ctx, settings); err == nil {
			err = l.checkShare(ctx, x, answers)
		}
		for _, check := range more {
			if err == nil {
				err = check()
			}
		}
		return err
	}
	var err error
	if l.world == nil {
		err = check(ctx)
	} else {
		err = l.world.Together(ctx, "checking the samples", check)
	}
	return l, err
}

// compare checks that all ranks have the same fields in a struct of settings, apart from functions.
func (l *learners) compare(ctx context.Context, settings any) error {
	type setting struct{ Name, Value string }
	mine := []setting{{"the kind of fit", fmt.Sprintf("%T", settings)}}
	for field, value := range reflect.ValueOf(settings).Fields() {
		if value.Kind() != reflect.Func {
			mine = append(mine, setting{"the setting " + field.Name, fmt.Sprintf("%#v", value)})
		}
	}
	all, err := kiln.AllGather(ctx, l.world, mine)
	for rank, theirs := range all {
		for i, s := range theirs {
			if s != all[0][i] {
				return fmt.Errorf("%w: rank %d differs from rank 0 in %s", kiln.ErrOutOfStep, rank, s.Name)
			}
		}
	}
	return err
}

func (l *learners) checkShare(ctx context.Context, x *Matrix, answers int) error {
	whole, err := x.Partition(ctx, l.world)
	if err != nil {
		return err
	}
	if x.Rows == 0 {
		*x = Matrix{Cols: whole.Cols}
	}
	if l.rows = whole.Rows; l.rows == 0 {
		return errNoRows
	}
	if err := checkRowsOf(*x, answers); err != nil {
		return err
	}
	type summary struct {
		Rows       int
		Magnitudes []float64
	}
	all, err := kiln.AllGather(ctx, l.world, summary{x.Rows, magnitudes(*x)})
	if err != nil {
		return err
	}
	largest := Matrix{Rows: len(all), Cols: x.Cols}
	for rank, s := range all {
		if largest.Data = append(largest.Data, s.Magnitudes...); rank < l.world.Rank() {
			l.first += s.Rows
		}
	}
	return checkUnderflow(largest)
}

var errNoRows = errors.New("there are no rows to learn from")

// gather returns the value of each rank, and which is this one's.
func gather[T any](l learners, mine T) (all []T, own int, err error) {
	if l.world == nil {
		return []T{mine}, 0, nil
	}
	all, err = kiln.AllGather(l.ctx, l.world, mine)
	return all, l.world.Rank(), err
}

// encode returns the distinct labels of all ranks in order, and the position among those of each of this rank's.
func (l learners) encode(y []int) (classes, codes []int, _ error) {
	all, _, err := gather(l, distinct(y))
	classes, codes = distinct(slices.Concat(all...)), make([]int, len(y))
	for i, label := range y {
		codes[i], _ = slices.BinarySearch(classes, label)
	}
	return classes, codes, err
}

// row returns row i of all ranks' rows, of which x has this one's.
func (l learners) row(x Matrix, i int) ([]float64, error) {
	var mine []float64
	if i -= l.first; i >= 0 && i < x.Rows {
		mine = x.Row(i)
	}
	all, _, err := gather(l, mine)
	return slices.Concat(all...), err
}

// running replaces this rank's part of an array with its running sums, and returns the sum of all.
func (l learners) running(part []float64) (total float64, _ error) {
	for i, x := range part {
		total += x
		part[i] = total
	}
	totals, own, err := gather(l, total)
	total = 0
	for rank, sum := range totals {
		if rank == own && total != 0 {
			for i := range part {
				part[i] += total
			}
		}
		total += sum
	}
	return total, err
}

// search returns how many elements are below x, in an ascending array of which this rank has a part.
func (l learners) search(part []float64, x float64) (below int, _ error) {
	i, _ := slices.BinarySearch(part, x)
	all, _, err := gather(l, i)
	for _, n := range all {
		below += n
	}
	return below, err
}

// greatest returns the first greatest element of an array of which this rank has a part, and its index. None is negative.
func (l learners) greatest(part []float64) (index int, value float64, _ error) {
	type best struct {
		Length, Index int
		Value         float64
	}
	mine := best{Length: len(part)}
	for i, x := range part {
		if x > mine.Value {
			mine.Index, mine.Value = i, x
		}
	}
	all, _, err := gather(l, mine)
	first := 0
	for _, b := range all {
		if b.Value > value {
			index, value = first+b.Index, b.Value
		}
		first += b.Length
	}
	return index, value, err
}
