package learn

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/kiln-dsl/kiln"
	"github.com/kiln-dsl/kiln/dsls/optiml"
	"github.com/kiln-dsl/kiln/ops"
)

// KNN gives a row the commonest class among the K nearest samples, by Euclidean distance.
type KNN struct {
	K int // 5

	_ [0]func() // so that fields of any type can be added
}

// Neighbours are the result of [KNN]: a copy of the samples.
type Neighbours struct {
	K       int
	Samples Matrix
	Labels  []int
}

// Fit keeps the class y[i] of each row i.
func (s KNN) Fit(_ context.Context, x Matrix, y []int, opts ...kiln.Option) (*Neighbours, error) {
	if err := cmp.Or(alone(opts), checkSamples(x, len(y))); err != nil {
		return nil, err
	}
	n := &Neighbours{cmp.Or(s.K, 5), clone(x), slices.Clone(y)}
	if err := n.check(); err != nil {
		return nil, err
	}
	return n, nil
}

type neighbour = ops.Pair[float64, int] // a squared distance, and a label

// Predict returns the class of each row of x. Of samples that are equally near the first count,
// and of classes that are equally common the lowest wins.
func (n *Neighbours) Predict(ctx context.Context, x Matrix, opts ...kiln.Option) ([]int, error) {
	if err := checkQuery(n, x); err != nil {
		return nil, err
	}
	f, err := compile[func(context.Context, Matrix, Matrix, []int, int) ([]neighbour, error)](ctx, opts, program{name: "neighbours", cols: x.Cols},
		func(rows, samples matrix, labels ops.Rep[[]int], k integer) ops.Rep[[]neighbour] {
			return ops.FlatMap(ops.Tabulate(rows.Rows(), integer.Rep), func(i integer) ops.Rep[[]neighbour] {
				distances := optiml.PerRow(samples.WithCols(x.Cols), rows.WithCols(x.Cols).Row(i).SquaredDistance)
				return ops.TopK(ops.Zip(distances, labels, ops.MakePair), k, ops.Ascending(ops.First[float64, int]))
			})
		})
	if err != nil {
		return nil, err
	}
	nearest, err := f(ctx, x, n.Samples, n.Labels, n.K)
	if err != nil {
		return nil, err
	}
	var classes []int
	for voters := range slices.Chunk(nearest, n.K) {
		if notFinite(voters[n.K-1].First) {
			return nil, errOverflow
		}
		classes = append(classes, commonest(voters))
	}
	return classes, nil
}

func commonest(voters []neighbour) (label int) {
	slices.SortFunc(voters, func(a, b neighbour) int { return cmp.Compare(a.Second, b.Second) })
	most := 0
	for i, v := range voters {
		if voters[i-most].Second == v.Second { // the run that ends here is the longest so far
			label, most = v.Second, most+1
		}
	}
	return label
}

// Features returns the number of columns that n takes.
func (n *Neighbours) Features() int { return n.Samples.Cols }

func (n *Neighbours) check() error {
	if n.K < 1 || n.K > n.Samples.Rows {
		return fmt.Errorf("there cannot be %d neighbours among %d rows", n.K, n.Samples.Rows)
	}
	return checkRows("Samples", n.Samples, len(n.Labels))
}
