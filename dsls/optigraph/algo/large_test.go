package algo_test

import (
	"math"
	"math/rand/v2"
	"testing"

	og "github.com/kiln-dsl/kiln/dsls/optigraph"
	"github.com/kiln-dsl/kiln/dsls/optigraph/algo"
	"github.com/kiln-dsl/kiln/internal/testkit"
)

// A step that cost as much as the whole graph would make this take minutes.
func TestLongPath(t *testing.T) {
	t.Parallel()
	const length = 250_000
	list, place := og.List[int64]{}, make([]int, length)
	ids := rand.New(rand.NewPCG(1, 1)).Perm(length)
	for i, id := range ids {
		if place[id] = i; i > 0 {
			list.From, list.To, list.Weights = append(list.From, int64(ids[i-1])), append(list.To, int64(id)), append(list.Weights, 0.5)
		}
	}
	n, end := testkit.Must(og.Build(list)), int64(ids[0])
	wantEach(t, n, testkit.Must(algo.BFS(ctx, n, end)), func(id int64) int32 { return int32(place[id]) })
	wantEach(t, n, testkit.Must(algo.ShortestPaths(ctx, n, end)), func(id int64) float64 { return float64(place[id]) / 2 })
	wantEach(t, n, testkit.Must(algo.Components(ctx, n)), func(int64) int64 { return 0 })
}

// A wheel has a hub and a rim. From the rim, the hub is on the only shortest paths to all but five nodes of the
// rim, and on half of those to two more. The graph is so large, and the sample so small, that the searches run in turn.
func TestSampledBetweenness(t *testing.T) {
	t.Parallel()
	const rim = 20_000
	var list og.List[int64]
	for i := range int64(rim) {
		list.From, list.To = append(list.From, i, i), append(list.To, (i+1)%rim, -1)
	}
	n := testkit.Must(og.Build(list))
	for _, samples := range []int{3, 10} {
		got := testkit.Must(algo.Betweenness(ctx, n, algo.BetweennessSettings{Samples: samples, Seed: 5})).Values
		hub, total := got[0], 0.0
		for _, value := range got[1:] {
			total += value
		}
		if scale := (rim + 1) / 2.0; math.Abs(hub/scale-(rim-4)) > 1e-6 || math.Abs(total/scale-1) > 1e-9 {
			t.Errorf("from %d samples the hub has %v and the rim %v", samples, hub/scale, total/scale)
		}
	}
}

// Each diamond in a chain doubles the number of shortest paths.
func TestBetweennessCountsPastTheGreatestFloat(t *testing.T) {
	t.Parallel()
	chain := func(diamonds int64) net {
		list := og.List[int64]{Directed: true}
		for i := range diamonds {
			list.From, list.To = append(list.From, 3*i, 3*i, 3*i+1, 3*i+2), append(list.To, 3*i+1, 3*i+2, 3*i+3, 3*i+3)
		}
		return testkit.Must(og.Build(list))
	}
	if got, _ := testkit.Must(algo.Betweenness(ctx, chain(1100), algo.BetweennessSettings{})).Of(1); got != (3*1100-2)/2.0 {
		t.Errorf("got %v", got)
	}
	wantError(algo.Betweenness(ctx, chain(2100), algo.BetweennessSettings{}))(t, "too many to count")
}
