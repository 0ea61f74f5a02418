package algo

import (
	"context"

	"github.com/kiln-dsl/kiln"
	og "github.com/kiln-dsl/kiln/dsls/optigraph"
	"github.com/kiln-dsl/kiln/ops"
)

// Triangles returns the number of sets of three nodes that are all joined. It ignores directions, loops and parallel edges.
func Triangles[K og.ID](ctx context.Context, net *og.Network[K], opts ...kiln.Option) (int, error) {
	return run(ctx, opts, "triangles", func(g og.Graph, _ integer) integer { return TrianglesOf(g) }, net, 0)
}

// earlier holds at one end of each edge but a loop. Hubs come first, so no node has many earlier neighbours.
func earlier(e og.Edge) truth { return ops.Lt(e.Neighbour, e.Node) }

// TrianglesOf is the staged [Triangles]. It finds each at its last node.
func TrianglesOf(g og.Graph) ops.Rep[int] {
	sets := g.Both().Sets(earlier)
	return og.ReduceNodes(g, og.Sum[int](), sets.Common(sets).At)
}

// Clustering returns the local clustering coefficient of each node: of the edges that could join two of its neighbours,
// the share that exist. Neighbours in both directions count, and loops and parallel edges do not. With fewer than two it is 0.
func Clustering[K og.ID](ctx context.Context, net *og.Network[K], opts ...kiln.Option) (Result[K, float64], error) {
	return perNode(ctx, opts, "clustering", func(g og.Graph, _ integer) og.NodeProperty[float64] { return ClusteringOf(g) }, net, 0)
}

// ClusteringOf is the staged [Clustering].
func ClusteringOf(g og.Graph) og.NodeProperty[float64] {
	neighbours := g.Both().Sets(func(e og.Edge) truth { return ops.Ne(e.Neighbour, e.Node) })
	down := neighbours.Common(g.Out().Sets(earlier))
	up := ops.If(g.Directed(), func() og.NodeProperty[int] { return neighbours.Common(g.In().Sets(earlier)) }, func() og.NodeProperty[int] { return down })
	return og.MapNodes(g, func(v og.Node) number {
		d := neighbours.Len(v)
		possible := ops.Max(ops.Mul(d, ops.SubC(d, 1)), ops.Const(1))
		return ops.Div(ops.Convert[float64](ops.Add(down.At(v), up.At(v))), ops.Convert[float64](possible))
	})
}
