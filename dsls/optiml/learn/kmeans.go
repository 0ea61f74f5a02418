package learn

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/kiln-dsl/kiln"
	"github.com/kiln-dsl/kiln/dsls/optiml"
	"github.com/kiln-dsl/kiln/ops"
)

// KMeans finds K centres by Lloyd's steps, until they no longer move. The centre of a cluster that
// is left empty moves to the row that is farthest from all centres.
type KMeans struct {
	K        int
	Start    Matrix // the first centres; by default, greedy k-means++ chooses them
	Seed     uint64
	MaxSteps int // 300
	Progress Progress
}

// Clusters are the result of [KMeans].
type Clusters struct {
	Centres   Matrix
	Sizes     []int   // some are 0 if there were fewer distinct rows than centres
	Inertia   float64 // the sum of the squared distances from the rows to their centres
	Converged bool
}

func nearest(x, centres matrix) (labels ops.Rep[[]int], distances vector) {
	labels = optiml.PerRow(x, func(row vector) integer { return centres.ReduceRows(row.SquaredDistance).MinIndex() })
	return labels, x.ReduceRows(func(row vector) number { return centres.ReduceRows(row.SquaredDistance).Min() })
}

// Fit clusters the rows of x.
func (s KMeans) Fit(ctx context.Context, x Matrix, opts ...kiln.Option) (*Clusters, error) {
	all, err := join(ctx, opts, s, &x, x.Rows)
	if err := cmp.Or(err, s.check(all.rows, x.Cols)); err != nil {
		return nil, err
	}
	step, err := compile[func(context.Context, Matrix, Matrix) (Matrix, []float64, float64, error)](ctx, opts, program{name: "lloyd", cols: x.Cols, size: s.K, shared: 1},
		func(rows, centres matrix) (means matrix, sizes vector, inertia number) {
			rows, centres = rows.WithCols(x.Cols), centres.WithCols(x.Cols).WithRows(s.K)
			labels, distances := nearest(rows, centres)
			origin := rows.Row(ops.Const(0)) // sums of a large constant would round by more than other columns vary
			groups := rows.Minus(origin).GroupRows(labels, centres.Rows())
			return groups.Means().Plus(origin), groups.Counts(), distances.Sum()
		})
	if err != nil {
		return nil, err
	}
	closer, err := newCloser(ctx, x, opts)
	if err != nil {
		return nil, err
	}
	centres := clone(s.Start)
	if centres.Rows == 0 {
		centres, err = s.seed(all, x, closer)
	}
	for steps := 1; err == nil; steps++ {
		means, sizes, inertia, failure := step(ctx, x, centres)
		if err = failure; err != nil || notFinite(inertia) {
			break
		}
		s.Progress.report(steps, inertia)
		if err = refill(all, x, centres, means, sizes, closer); err != nil {
			break
		}
		c := &Clusters{Centres: centres, Inertia: inertia, Converged: slices.Equal(means.Data, centres.Data)}
		if centres = means; c.Converged || steps == cmp.Or(s.MaxSteps, 300) {
			for _, size := range sizes {
				c.Sizes = append(c.Sizes, int(size))
			}
			return finished(c, nil)
		}
	}
	return nil, cmp.Or(err, errOverflow)
}

func (s KMeans) check(rows, cols int) error {
	switch err := checkSetting("MaxSteps", s.MaxSteps); {
	case err != nil:
		return err
	case s.K < 1 || s.K > rows:
		return fmt.Errorf("there cannot be %d clusters of %d rows", s.K, rows)
	case s.Start.Rows == 0:
		return nil
	case s.Start.Rows != s.K || s.Start.Cols != cols:
		return fmt.Errorf("the start is %d×%d, but the centres are %d×%d", s.Start.Rows, s.Start.Cols, s.K, cols)
	}
	if err := checkMatrix(s.Start); err != nil {
		return fmt.Errorf("in the start, %w", err)
	}
	return nil
}

// A closer returns, for each row, the lesser of a distance so far and that to one more centre; and their sum.
type closer func(distances, centre []float64) ([]float64, float64, error)

func newCloser(ctx context.Context, x Matrix, opts []kiln.Option) (closer, error) {
	if kiln.WorldOf(opts...) != nil {
		opts = append(slices.Clip(opts), kiln.PartitionedResults(0))
	}
	f, err := compile[func(context.Context, Matrix, []float64, []float64) ([]float64, float64, error)](ctx, opts, program{name: "closer", cols: x.Cols, shared: 2},
		func(rows matrix, distances, centre vector) (vector, number) {
			distances = rows.WithCols(x.Cols).ReduceRows(centre.WithLen(x.Cols).SquaredDistance).Zip(distances, ops.Min)
			return distances, distances.Sum()
		})
	return func(distances, centre []float64) ([]float64, float64, error) { return f(ctx, x, distances, centre) }, err
}

func infinities(n int) []float64 { return slices.Repeat([]float64{math.Inf(1)}, n) }

// seed draws a few rows for each centre, by their squared distance from those so far, and keeps the best.
func (s KMeans) seed(all learners, x Matrix, closer closer) (Matrix, error) {
	random := rand.New(rand.NewPCG(s.Seed, 0))
	centres := Matrix{Rows: s.K, Cols: x.Cols, Stride: x.Cols, Data: make([]float64, s.K*x.Cols)}
	first, err := all.row(x, random.IntN(all.rows))
	if err != nil {
		return centres, err
	}
	copy(centres.Row(0), first)
	distances, _, err := closer(infinities(x.Rows), first)
	var running []float64
	for c := 1; c < s.K && err == nil; c++ {
		before, least := distances, math.Inf(1)
		running = append(running[:0], before...)
		sum, err := all.running(running)
		if err != nil {
			return centres, err
		}
		for range 2 + int(math.Log(float64(s.K))) {
			i, err := all.search(running, (1-random.Float64())*sum)
			if err != nil {
				return centres, err
			}
			candidate, err := all.row(x, min(i, all.rows-1))
			if err != nil {
				return centres, err
			}
			after, total, err := closer(before, candidate)
			if err != nil {
				return centres, err
			}
			if total < least {
				distances, least = after, total
				copy(centres.Row(c), candidate)
			}
		}
	}
	return centres, err
}

// refill gives each empty cluster a new mean. It keeps its old centre if every row is on one already.
func refill(all learners, x, old, means Matrix, sizes []float64, closer closer) error {
	if !slices.Contains(sizes, 0) {
		return nil
	}
	origin, err := all.row(x, 0)
	distances := infinities(x.Rows)
	for c, size := range sizes {
		if size > 0 && err == nil {
			distances, _, err = closer(distances, means.Row(c))
		}
	}
	for c, size := range sizes {
		if size > 0 || err != nil {
			continue
		}
		i, distance, failure := all.greatest(distances)
		if failure != nil {
			return failure
		}
		farthest, failure := all.row(x, i)
		if failure != nil {
			return failure
		}
		if copy(means.Row(c), old.Row(c)); distance > rounding(farthest, origin) {
			copy(means.Row(c), farthest)
			distances, _, err = closer(distances, farthest)
		}
	}
	return err
}

// rounding bounds the squared distance between a row and the mean of copies of it.
func rounding(row, origin []float64) (bound float64) {
	for j, x := range row {
		if x != origin[j] {
			slack := 1e-10*math.Abs(x-origin[j]) + 1e-15*math.Abs(x)
			bound += slack * slack
		}
	}
	return bound
}

// Predict returns the number of the nearest centre for each row of x, and the lowest of those that tie.
func (c *Clusters) Predict(ctx context.Context, x Matrix, opts ...kiln.Option) ([]int, error) {
	if err := checkQuery(c, x); err != nil {
		return nil, err
	}
	f, err := compile[func(context.Context, Matrix, Matrix) ([]int, float64, error)](ctx, opts, program{name: "nearest centre", cols: x.Cols},
		func(rows, centres matrix) (ops.Rep[[]int], number) {
			labels, distances := nearest(rows.WithCols(x.Cols), centres.WithCols(x.Cols))
			return labels, distances.Sum()
		})
	if err != nil {
		return nil, err
	}
	labels, inertia, err := f(ctx, x, c.Centres)
	if err == nil && notFinite(inertia) {
		return nil, errOverflow
	}
	return labels, err
}

// Features returns the number of columns that c takes.
func (c *Clusters) Features() int { return c.Centres.Cols }

func (c *Clusters) check() error {
	return cmp.Or(checkRows("Centres", c.Centres, len(c.Sizes)), checkVector("Inertia", []float64{c.Inertia}, 1))
}
