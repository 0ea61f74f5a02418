package algo

import (
	"context"
	"math"

	"github.com/kiln-dsl/kiln"
	og "github.com/kiln-dsl/kiln/dsls/optigraph"
	"github.com/kiln-dsl/kiln/ops"
)

// BFS returns the least number of edges from the source to each node, or [og.Unreached].
func BFS[K og.ID](ctx context.Context, net *og.Network[K], source K, opts ...kiln.Option) (Result[K, int32], error) {
	index, err := find(net, source)
	if err != nil {
		return Result[K, int32]{}, err
	}
	return perNode(ctx, opts, "bfs", func(g og.Graph, index integer) og.NodeProperty[int32] { return BFSOf(g, g.Node(index)) }, net, index)
}

// BFSOf is the staged [BFS].
func BFSOf(g og.Graph, source og.Node) og.NodeProperty[int32] {
	return og.Levels(g.Frontier(source), g.Out())
}

// ShortestPaths returns the least total weight of a path from the source to each node. That is +Inf if there
// is no path, or if the total overflows. A negative weight anywhere in the graph is an error.
func ShortestPaths[K og.ID](ctx context.Context, net *og.Network[K], source K, opts ...kiln.Option) (Result[K, float64], error) {
	index, err := find(net, source)
	if err == nil {
		err = checkWeights(ctx, net, notNegative, "shortest paths need weights that are not negative")
	}
	if err != nil {
		return Result[K, float64]{}, err
	}
	return perNode(ctx, opts, "paths", func(g og.Graph, index integer) og.NodeProperty[float64] { return ShortestPathsOf(g, g.Node(index)) }, net, index)
}

// ShortestPathsOf is the staged [ShortestPaths].
//
// Each step relaxes the edges of the nearest quarter or so of the nodes that wait. To take all would
// do much work again when shorter paths turn up, and to take fewer would not pay for going through the rest.
func ShortestPathsOf(g og.Graph, source og.Node) og.NodeProperty[float64] {
	requireNotNegative(g)
	distance, draws := og.NewNodeVar(og.Fill(g, ops.Const(math.Inf(1)))), ops.NewVar(ops.Const(0))
	distance.Set(source, ops.Const(0.0))
	through := func(e og.Edge) number { return ops.Add(distance.Get(e.Node), e.Weight) }
	og.Iterate(g.Frontier(source), func(waiting og.Frontier) og.Frontier {
		sample := func() number {
			draws.Set(ops.AddC(draws.Get(), 1))
			place := ops.Rem(ops.RandomBits(ops.Const[uint64](1), draws.Get()), ops.Convert[uint64](waiting.Len()))
			return distance.Get(ops.At(waiting.Nodes(), ops.Convert[int](place)))
		}
		bound := ops.Min(sample(), ops.Min(sample(), sample()))
		near := waiting.Filter(func(v og.Node) truth { return ops.Le(distance.Get(v), bound) })
		far := waiting.Filter(func(v og.Node) truth { return ops.Gt(distance.Get(v), bound) })
		return far.Union(distance.Send(near, g.Out(), og.Message[float64]{
			Along: func(e og.Edge) truth { return ops.Lt(through(e), distance.Get(e.Neighbour)) },
			Value: through,
			By:    og.Min[float64](),
		}))
	})
	return distance.Freeze()
}
