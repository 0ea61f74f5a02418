package algo_test

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/graph"
	"gonum.org/v1/gonum/graph/network"
	"gonum.org/v1/gonum/graph/path"
	"gonum.org/v1/gonum/graph/simple"
	"gonum.org/v1/gonum/graph/topo"
	"gonum.org/v1/gonum/graph/traverse"

	"github.com/kiln-dsl/kiln"
	og "github.com/kiln-dsl/kiln/dsls/optigraph"
	"github.com/kiln-dsl/kiln/dsls/optigraph/algo"
	"github.com/kiln-dsl/kiln/internal/testenv"
	"github.com/kiln-dsl/kiln/internal/testkit"
)

func TestMain(m *testing.M) { testenv.Main(m) }

type net = *og.Network[int64]

var ctx = context.Background()

// randomNet has loops, isolated nodes, gaps in its ids, and weights that add exactly and often tie.
// The greater the skew, the more edges its hubs have. Its first source is the id 0.
func randomNet(seed, n, m int, skew float64, duplicates og.Duplicates) net {
	random := rand.New(rand.NewPCG(uint64(seed), 2))
	pick := func() int64 { return int64(float64(n)*math.Pow(random.Float64(), skew)) * 7919 % 1000003 * 1e9 }
	list := og.List[int64]{Directed: seed%2 == 0, Nodes: []int64{0, -1}, Weights: []float64{}, Duplicates: duplicates}
	for range m {
		list.From, list.To, list.Weights = append(list.From, pick()), append(list.To, pick()), append(list.Weights, float64(1+random.IntN(8))/4)
	}
	return testkit.Must(og.Build(list))
}

// smallNets run from no edges to dense.
func smallNets(duplicates og.Duplicates) (nets []net) {
	for seed := range 24 {
		nets = append(nets, randomNet(seed, 1+5*seed, seed*seed*(1+seed%3)/2, float64(1+seed%5), duplicates))
	}
	return nets
}

// allNets add some whose hubs have several pieces, and whose frontiers are large enough to push and pull in parallel.
func allNets(duplicates og.Duplicates) []net {
	return append(smallNets(duplicates), randomNet(0, 20000, 70000, 6, duplicates), randomNet(1, 20000, 50000, 6, duplicates), randomNet(2, 30000, 100000, 1, duplicates))
}

// arcs returns the edges, with the undirected ones in both directions.
func arcs(n net) (links []og.Link[int64]) {
	for e := range n.Edges() {
		if links = append(links, e); !n.Directed() && e.From != e.To {
			links = append(links, og.Link[int64]{From: e.To, To: e.From, Weight: e.Weight})
		}
	}
	return links
}

// toGonum leaves out the loops.
func toGonum(n net) *simple.WeightedDirectedGraph {
	g := simple.NewWeightedDirectedGraph(0, math.Inf(1))
	for _, id := range n.IDs() {
		g.AddNode(simple.Node(id))
	}
	for _, e := range arcs(n) {
		if e.From != e.To {
			g.SetWeightedEdge(g.NewWeightedEdge(simple.Node(e.From), simple.Node(e.To), e.Weight))
		}
	}
	return g
}

func wantEach[T comparable](t *testing.T, n net, got algo.Result[int64, T], want func(id int64) T) {
	t.Helper()
	for _, id := range n.IDs() {
		if value, ok := got.Of(id); !ok || value != want(id) {
			t.Fatalf("of %d nodes and %d edges, %d has %v, want %v", n.NumNodes(), n.NumEdges(), id, value, want(id))
		}
	}
}

func wantNear(t *testing.T, n net, got algo.Result[int64, float64], want func(id int64) float64) {
	t.Helper()
	for i, id := range n.IDs() {
		if value := got.Values[i]; !(math.Abs(value-want(id)) <= 1e-9*want(id)) {
			t.Fatalf("of %d nodes and %d edges, %d has %v, want %v", n.NumNodes(), n.NumEdges(), id, value, want(id))
		}
	}
}

func TestSearchesAgreeWithGonum(t *testing.T) {
	t.Parallel()
	for _, n := range allNets(og.KeepLightest) {
		g, levels := toGonum(n), map[int64]int32{}
		new(traverse.BreadthFirst).Walk(g, simple.Node(0), func(v graph.Node, depth int) bool {
			levels[v.ID()] = int32(depth) + 1
			return false
		})
		wantEach(t, n, testkit.Must(algo.BFS(ctx, n, 0)), func(id int64) int32 { return levels[id] - 1 })
		wantEach(t, n, testkit.Must(algo.ShortestPaths(ctx, n, 0)), path.DijkstraFrom(simple.Node(0), g).WeightTo)

		least := map[int64]int64{}
		for _, component := range topo.ConnectedComponents(graph.Undirect{G: g}) {
			first := slices.MinFunc(component, func(a, b graph.Node) int { return int(a.ID() - b.ID()) })
			for _, v := range component {
				least[v.ID()] = first.ID()
			}
		}
		wantEach(t, n, testkit.Must(algo.Components(ctx, n)), func(id int64) int64 { return least[id] })
	}
}

func TestBetweennessAgreesWithGonum(t *testing.T) {
	t.Parallel()
	for _, n := range smallNets(og.KeepLightest) {
		g, pairs := toGonum(n), 2.0
		if n.Directed() {
			pairs = 1
		}
		for weighted, want := range map[bool]map[int64]float64{false: network.Betweenness(g), true: network.BetweennessWeighted(g, path.DijkstraAllPaths(g))} {
			wantNear(t, n, testkit.Must(algo.Betweenness(ctx, n, algo.BetweennessSettings{Weighted: weighted})), func(id int64) float64 { return want[id] / pairs })
		}
	}
}

func plainPageRank(n net, steps int, weighted bool) map[int64]float64 {
	links, size := arcs(n), float64(n.NumNodes())
	rank, outflow := map[int64]float64{}, map[int64]float64{}
	for i := range links {
		if !weighted {
			links[i].Weight = 1
		}
		outflow[links[i].From] += links[i].Weight
	}
	for _, id := range n.IDs() {
		rank[id] = 1 / size
	}
	for range steps {
		next, stranded := map[int64]float64{}, 0.0
		for _, e := range links {
			next[e.To] += rank[e.From] * e.Weight / outflow[e.From]
		}
		for id, r := range rank {
			if outflow[id] == 0 {
				stranded += r
			}
		}
		for id := range rank {
			rank[id] = 0.15/size + 0.85*(next[id]+stranded/size)
		}
	}
	return rank
}

func TestPageRank(t *testing.T) {
	t.Parallel()
	for i, n := range allNets(og.KeepAll) {
		weighted := i%3 == 1
		got, want := testkit.Must(algo.PageRank(ctx, n, algo.PageRankSettings{Steps: 4, Weighted: weighted})), plainPageRank(n, 4, weighted)
		if wantNear(t, n, got.Result, func(id int64) float64 { return want[id] }); got.Steps != 4 || got.Converged {
			t.Errorf("%d steps, converged %v", got.Steps, got.Converged)
		}
	}
	n := randomNet(2, 50, 200, 2, og.KeepAll)
	got, want := testkit.Must(algo.PageRank(ctx, n, algo.PageRankSettings{Tolerance: 1e-14})), plainPageRank(n, 300, false)
	if wantNear(t, n, got.Result, func(id int64) float64 { return want[id] }); got.Steps > 250 || !got.Converged {
		t.Errorf("%d steps, converged %v", got.Steps, got.Converged)
	}
}

// The stand-in for CUDA would become the target of all the other tests, so the benchmark app covers that.
func TestPageRankOnADevice(t *testing.T) {
	testenv.SkipIfQuick(t, "it needs OpenCL")
	t.Parallel()
	n := randomNet(0, 3000, 20000, 8, og.KeepAll)
	want := plainPageRank(n, 5, false)
	target := cmp.Or(testenv.Device(), "opencl")
	var program *kiln.Program
	got, err := algo.PageRank(ctx, n, algo.PageRankSettings{Steps: 5}, kiln.Target(target), kiln.Handle(&program))
	if errors.Is(err, kiln.ErrUnavailable) {
		testenv.Require(t, err)
	}
	wantNear(t, n, testkit.Must(got, err).Result, func(id int64) float64 { return want[id] })
	if target == "llvm" {
		return
	}
	stats, inEveryStep := program.DeviceStats(), 0
	for _, k := range stats.Kernels {
		if k.Runs >= 5 {
			inEveryStep++
		}
	}
	if inEveryStep != 2 || stats.Retreats > 0 {
		t.Errorf("the device should run the passes over edges and nodes, but has %+v\n%v", stats, program.Explain())
	}
}

func TestLabelPropagation(t *testing.T) {
	t.Parallel()
	for i, n := range allNets(og.KeepAll) {
		labels, links, steps := map[int64]int64{}, arcs(n), i%4+2*(i/24)
		for _, id := range n.IDs() {
			labels[id] = id
		}
		for range steps {
			votes, most := map[[2]int64]int{}, map[int64]int{}
			for _, e := range links {
				if votes[[2]int64{e.From, labels[e.To]}]++; n.Directed() {
					votes[[2]int64{e.To, labels[e.From]}]++
				}
			}
			for vote, count := range votes {
				if id := vote[0]; count > most[id] || count == most[id] && vote[1] < labels[id] {
					most[id], labels[id] = count, vote[1]
				}
			}
		}
		wantEach(t, n, testkit.Must(algo.LabelPropagation(ctx, n, steps)), func(id int64) int64 { return labels[id] })
	}
}

func TestTrianglesAndClustering(t *testing.T) {
	t.Parallel()
	for _, n := range append(smallNets(og.KeepAll), randomNet(0, 5000, 20000, 5, og.KeepAll), randomNet(1, 5000, 20000, 5, og.KeepAll)) {
		joined, around := map[[2]int64]bool{}, map[int64]map[int64]bool{}
		for _, id := range n.IDs() {
			around[id] = map[int64]bool{}
		}
		for _, e := range arcs(n) {
			if e.From != e.To {
				joined[[2]int64{e.From, e.To}], around[e.From][e.To], around[e.To][e.From] = true, true, true
			}
		}
		among, corners := map[int64]float64{}, 0
		for arc := range joined {
			few, many := around[arc[0]], around[arc[1]]
			if len(few) > len(many) {
				few, many = many, few
			}
			for v := range maps.Keys(few) {
				if many[v] {
					if among[v]++; arc[0] < arc[1] || !joined[[2]int64{arc[1], arc[0]}] {
						corners++
					}
				}
			}
		}
		if got := testkit.Must(algo.Triangles(ctx, n)); 3*got != corners {
			t.Errorf("got %d triangles, want %d", got, corners/3)
		}
		wantEach(t, n, testkit.Must(algo.Clustering(ctx, n)), func(id int64) float64 { return among[id] / float64(max(1, len(around[id])*(len(around[id])-1))) })
	}
}

func wantError[T any](_ T, err error) func(*testing.T, string) {
	return func(t *testing.T, want string) {
		t.Helper()
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestErrors(t *testing.T) {
	t.Parallel()
	weighing := func(weights ...float64) *og.Network[string] {
		return testkit.Must(og.Build(og.List[string]{From: []string{"a", "b"}, To: []string{"b", "c"}, Weights: weights, Directed: true}))
	}
	negative, weighted := weighing(1, -2), algo.BetweennessSettings{Weighted: true}
	wantError(algo.BFS(ctx, negative, "z"))(t, "has no node z")
	wantError(algo.ShortestPaths(ctx, negative, "z"))(t, "has no node z")
	wantError(algo.ShortestPaths(ctx, negative, "c"))(t, "from b to c has the weight -2")
	wantError(algo.PageRank(ctx, negative, algo.PageRankSettings{Weighted: true}))(t, "from b to c has the weight -2")
	wantError(algo.PageRank(ctx, weighing(1e-320, 1), algo.PageRankSettings{Weighted: true}))(t, "scale them")
	wantError(algo.PageRank(ctx, negative, algo.PageRankSettings{Damping: math.NaN()}))(t, "damping is NaN")
	wantError(algo.PageRank(ctx, negative, algo.PageRankSettings{Steps: -1}))(t, "-1 steps")
	wantError(algo.PageRank(ctx, negative, algo.PageRankSettings{Tolerance: -1}))(t, "tolerance cannot be -1")
	wantError(algo.LabelPropagation(ctx, negative, -1))(t, "-1 steps")
	wantError(algo.Betweenness(ctx, negative, algo.BetweennessSettings{Samples: -1}))(t, "-1 samples")
	wantError(algo.Betweenness(ctx, weighing(0, 1), weighted))(t, "from a to b has the weight 0")
	wantError(algo.Betweenness(ctx, weighing(1e20, 1), weighted))(t, "too small to lengthen")
	wantError(algo.Betweenness(ctx, weighing(1e308, 1e308), weighted))(t, "overflows")
}

func TestNoNodes(t *testing.T) {
	t.Parallel()
	for _, n := range []net{testkit.Must(og.Build(og.List[int64]{})), new(og.Network[int64])} {
		found := len(testkit.Must(algo.PageRank(ctx, n, algo.PageRankSettings{})).Values) + len(testkit.Must(algo.Components(ctx, n)).Values) +
			len(testkit.Must(algo.LabelPropagation(ctx, n, 3)).Values) + len(testkit.Must(algo.Clustering(ctx, n)).Values) +
			len(testkit.Must(algo.Betweenness(ctx, n, algo.BetweennessSettings{Weighted: true})).Values) + testkit.Must(algo.Triangles(ctx, n))
		if found != 0 {
			t.Errorf("found %d things", found)
		}
	}
}
