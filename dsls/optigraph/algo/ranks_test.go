package algo_test

import (
	"errors"
	"math"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/kiln-dsl/kiln"
	og "github.com/kiln-dsl/kiln/dsls/optigraph"
	"github.com/kiln-dsl/kiln/dsls/optigraph/algo"
	"github.com/kiln-dsl/kiln/internal/testkit"
	"github.com/kiln-dsl/kiln/ops"
)

// spread builds a graph again, from edges that the first rank has none of unless it is alone.
func spread(w *kiln.World, whole net) net {
	list := og.List[int64]{Directed: whole.Directed(), Nodes: whole.IDs(), Duplicates: og.KeepAll}
	for e := range whole.Edges() {
		if w.Size() == 1 || 1+e.Entry%(w.Size()-1) == w.Rank() {
			list.From, list.To, list.Weights = append(list.From, e.From), append(list.To, e.To), append(list.Weights, e.Weight)
		}
	}
	return testkit.Must(og.BuildAcross(ctx, w, list))
}

func TestAlgorithmsAcrossRanks(t *testing.T) {
	t.Parallel()
	// The first has hubs of several pieces, and the last leaves some ranks no edges.
	nets := []net{randomNet(0, 3000, 30000, 8, og.KeepAll), randomNet(1, 300, 400, 2, og.KeepAll), randomNet(2, 2, 1, 1, og.KeepAll)}
	type both = ops.Pair[[]float64, ops.Pair[[]int32, []int32]]
	staged := func(g og.Graph) ops.Rep[both] {
		ranks, _, _ := algo.PageRankOf(g, ops.Const(0.85), ops.Const(1e-6), ops.Const(100), true)
		return ops.MakePair(ranks.Slice(g), ops.MakePair(algo.ComponentsOf(g).Slice(g), algo.LabelPropagationOf(g, ops.Const(3)).Slice(g)))
	}
	var wants []both
	for _, n := range nets {
		indices := func(r algo.Result[int64, int64], err error) (found []int32) {
			for _, id := range testkit.Must(r, err).Values {
				index, _ := n.Index(id)
				found = append(found, int32(index))
			}
			return found
		}
		want := both{First: testkit.Must(algo.PageRank(ctx, n, algo.PageRankSettings{Steps: 100, Tolerance: 1e-6, Weighted: true})).Values}
		want.Second.First, want.Second.Second = indices(algo.Components(ctx, n)), indices(algo.LabelPropagation(ctx, n, 3))
		wants = append(wants, want)
	}
	err := kiln.Simulate(3, func(w *kiln.World) error {
		f, err := kiln.Compile1(ctx, staged, kiln.Across(w, 0))
		for i := 0; i < len(nets) && err == nil; i++ {
			var got both
			if got, err = f.Call(ctx, spread(w, nets[i]).CSR()); err == nil {
				if diff := cmp.Diff(got, wants[i], cmpopts.EquateApprox(1e-12, 0)); diff != "" {
					t.Errorf("graph %d on rank %d: %.500s", i, w.Rank(), diff)
				}
			}
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
}

func TestLibraryAcrossRanks(t *testing.T) {
	t.Parallel()
	whole := randomNet(0, 30, 100, 2, og.KeepAll)
	want := testkit.Must(algo.LabelPropagation(ctx, whole, 3))
	testkit.Must(0, kiln.Simulate(2, func(w *kiln.World) error {
		n := spread(w, whole)
		if got, err := algo.LabelPropagation(ctx, n, 3); err != nil || !cmp.Equal(got, want) {
			t.Errorf("the labels are %v, %v; want %v", got, err, want)
		}
		for i, err := range []error{
			errorOf(algo.BFS(ctx, n, 0)), errorOf(algo.ShortestPaths(ctx, n, 0)), errorOf(algo.Triangles(ctx, n)),
			errorOf(algo.Clustering(ctx, n)), errorOf(algo.Betweenness(ctx, n, algo.BetweennessSettings{})),
		} {
			if !errors.Is(err, kiln.ErrNotDistributable) || !strings.Contains(err.Error(), "ranks_test.go:") {
				t.Errorf("algorithm %d gave %v; want a refusal", i, err)
			}
		}
		return nil
	}))
}

func errorOf[T any](_ T, err error) error { return err }

func TestBadWeightAcrossRanks(t *testing.T) {
	whole := testkit.Must(og.Build(og.List[int64]{From: []int64{1, 2, 3}, To: []int64{2, 3, 1}, Weights: []float64{1, math.Pi, -1}, Directed: true}))
	testkit.Must(0, kiln.Simulate(3, func(w *kiln.World) error {
		if _, err := algo.PageRank(ctx, spread(w, whole), algo.PageRankSettings{Weighted: true}); err == nil || !strings.Contains(err.Error(), "from 3 to 1 has the weight -1") {
			t.Errorf("rank %d got %v", w.Rank(), err)
		}
		return nil
	}))
}
