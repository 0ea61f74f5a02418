package algo

import (
	"context"
	"fmt"
	"math"
	"math/rand/v2"

	"github.com/kiln-dsl/kiln"
	og "github.com/kiln-dsl/kiln/dsls/optigraph"
	"github.com/kiln-dsl/kiln/ops"
)

// BetweennessSettings are those of [Betweenness].
type BetweennessSettings struct {
	Samples  int    // estimates from this many random sources; with 0, or as many as there are nodes, it is exact
	Seed     uint64 // chooses those
	Weighted bool   // measures paths by their weights, which must be positive, rather than by their edges

	_ [0]func() // so that fields of any type can be added
}

// Betweenness returns, for each node, the sum over the pairs of other nodes of the share of their shortest
// paths that pass through it. The pairs are ordered only if the graph is directed. Each source takes a search.
func Betweenness[K og.ID](ctx context.Context, net *og.Network[K], s BetweennessSettings, opts ...kiln.Option) (Result[K, float64], error) {
	if s.Samples < 0 {
		return Result[K, float64]{}, fmt.Errorf("there cannot be %d samples", s.Samples)
	}
	if s.Weighted {
		if err := checkWeights(ctx, net, func(w float64) bool { return w > 0 }, "a weighted betweenness needs positive weights"); err != nil {
			return Result[K, float64]{}, err
		}
	}
	n := net.NumNodes()
	sources := make([]int, n)
	for i := range sources {
		sources[i] = i
	}
	if s.Samples > 0 && s.Samples < n {
		sources = rand.New(rand.NewPCG(s.Seed, 0)).Perm(n)[:s.Samples]
	}
	// Searches side by side need no barriers, but there must be enough of them, and room for their totals.
	inTurn := n > 1<<14 && min(len(sources), mostTotals/n) < 8
	return perNode(ctx, opts, fmt.Sprint("betweenness", s.Weighted, inTurn), func(g og.Graph, indices ops.Rep[[]int]) og.NodeProperty[float64] {
		if inTurn {
			return scaled(g, ops.Len(indices), searchInTurn(g, ops.Map(indices, g.Node), s.Weighted))
		}
		return BetweennessOf(g, ops.Map(indices, g.Node), s.Weighted)
	}, net, sources)
}

// mostTotals bounds the partial sums of searches that run side by side.
const mostTotals = 1 << 24

// BetweennessOf is the staged [Betweenness], as estimated from the given sources. It is exact for g.Nodes().
// Each search runs on one thread, beside the others.
func BetweennessOf(g og.Graph, sources ops.Rep[[]og.NodeNumber], weighted bool) og.NodeProperty[float64] {
	n, k := g.NumNodes(), ops.Len(sources)
	groups := ops.Min(ops.Min(k, ops.Const(128)), ops.AddC(ops.Div(ops.Const(mostTotals), ops.AddC(n, 1)), 1))
	totals := ops.NewBuffer[float64](ops.Mul(groups, n))
	ops.Foreach(groups, func(group integer) {
		own := totals.Row(group, n)
		ops.For(ops.Div(ops.SubC(ops.Add(ops.Sub(k, group), groups), 1), groups), func(i integer) {
			dependency := dependencies(g.Serial(), ops.At(sources, ops.Add(ops.Mul(i, groups), group)), weighted)
			ops.For(n, func(v integer) { own.Set(v, ops.Add(own.Get(v), dependency.At(ops.Convert[og.NodeNumber](v)))) })
		})
	})
	cells := totals.Freeze()
	return scaled(g, k, og.MapNodes(g, func(v og.Node) number {
		return ops.Sum(ops.Tabulate(groups, func(group integer) number { return ops.At(cells, ops.Add(ops.Mul(group, n), ops.Convert[int](v))) }))
	}))
}

func searchInTurn(g og.Graph, sources ops.Rep[[]og.NodeNumber], weighted bool) og.NodeProperty[float64] {
	total := ops.NewVar(og.Fill(g, ops.Const(0.0)))
	ops.For(ops.Len(sources), func(i integer) {
		old, dependency := total.Get(), dependencies(g, ops.At(sources, i), weighted)
		total.Set(og.MapNodes(g, func(v og.Node) number { return ops.Add(old.At(v), dependency.At(v)) }))
	})
	return total.Get()
}

// scaled makes the total for some sources into an estimate for all.
func scaled(g og.Graph, sources integer, total og.NodeProperty[float64]) og.NodeProperty[float64] {
	ends := ops.Mul(ops.Max(sources, ops.Const(1)), ops.Select(g.Directed(), ops.Const(1), ops.Const(2)))
	scale := ops.Div(ops.Convert[float64](g.NumNodes()), ops.Convert[float64](ends))
	return og.MapNodes(g, func(v og.Node) number { return ops.Mul(total.At(v), scale) })
}

// onePath is the unit in which paths are counted. Only ratios matter, and a grid of a million nodes has 10^600 paths.
const onePath = 0x1p-1022

// dependencies is one search of Brandes' algorithm. It returns, for each node, the sum over the targets
// of the share of the shortest paths from the source that pass through it.
func dependencies(g og.Graph, source og.Node, weighted bool) og.NodeProperty[float64] {
	search := byEdges
	if weighted {
		search = byWeights
	}
	order, onPath := search(g, source)
	sum, zero := og.Sum[float64](), ops.Const(0.0)
	paths, dependency := og.NewNodeVar(og.Fill(g, zero)), og.NewNodeVar(og.Fill(g, zero))
	paths.Set(source, ops.Const(onePath))
	order.Forward(func(f og.Frontier) {
		paths.Gather(f, g.In(), sum, func(e og.Edge) number { return ops.Select(onPath(e.Reversed()), paths.Get(e.Neighbour), zero) })
	})
	order.Reverse(func(f og.Frontier) {
		dependency.Gather(f, g.Out(), sum, func(e og.Edge) number {
			return ops.If(onPath(e), func() number {
				all := paths.Get(e.Neighbour)
				all = ops.Check(all, ops.Lt(all, ops.Const(math.Inf(1))), "two nodes have more than 1e615 shortest paths between them, too many to count")
				return ops.Mul(ops.Div(paths.Get(e.Node), all), ops.AddC(dependency.Get(e.Neighbour), 1))
			}, zero.Rep)
		})
	})
	dependency.Set(source, zero)
	return dependency.Freeze()
}

// byEdges returns an order in which shortest paths lead forward, and a test of whether an edge is on one.
func byEdges(g og.Graph, source og.Node) (og.Order, func(og.Edge) truth) {
	order, level := og.BreadthFirst(g.Frontier(source), g.Out())
	return order, func(e og.Edge) truth { return ops.Eq(ops.AddC(level.At(e.Node), 1), level.At(e.Neighbour)) }
}

// byWeights is like byEdges. A node joins its order once all its predecessors on shortest paths have.
func byWeights(g og.Graph, source og.Node) (og.Order, func(og.Edge) truth) {
	distance := ShortestPathsOf(g, source)
	onPath := func(e og.Edge) truth {
		from, to := distance.At(e.Node), distance.At(e.Neighbour)
		tight := ops.And(ops.Eq(ops.Add(from, e.Weight), to), ops.And(ops.Lt(from, ops.Const(math.Inf(1))), ops.Ne(e.Node, e.Neighbour)))
		longer := ops.And(ops.Lt(from, to), ops.Lt(to, ops.Const(math.Inf(1))))
		return ops.Check(tight, ops.Or(ops.Not(tight), longer), "a weight is too small to lengthen a path, or so large that the length overflows")
	}
	awaited := og.NewNodeVar(og.ReduceNeighbours(g.In(), og.Sum[int32](), func(e og.Edge) ops.Rep[int32] {
		return ops.Select(onPath(e.Reversed()), ops.Const[int32](1), ops.Const[int32](0))
	}))
	return og.Visit(g.Frontier(source), func(f og.Frontier) og.Frontier {
		return awaited.Send(f, g.Out(), og.Message[int32]{
			Along: onPath, Value: func(og.Edge) ops.Rep[int32] { return ops.Const[int32](-1) }, By: og.Sum[int32](),
		}).Filter(func(v og.Node) truth { return ops.Eq(awaited.Get(v), ops.Const[int32](0)) })
	}), onPath
}
