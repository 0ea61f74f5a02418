package algo

import (
	"context"

	"github.com/kiln-dsl/kiln"
	og "github.com/kiln-dsl/kiln/dsls/optigraph"
	"github.com/kiln-dsl/kiln/ops"
)

// Components returns, for each node, the least id in its connected component. It ignores the directions of the edges.
func Components[K og.ID](ctx context.Context, net *og.Network[K], opts ...kiln.Option) (Result[K, K], error) {
	return named(perNode(ctx, opts, "components", func(g og.Graph, _ integer) og.NodeProperty[int32] { return ComponentsOf(g) }, net, 0))
}

// ComponentsOf is the staged [Components], which gives indices for ids.
//
// The nodes form trees. In each round every tree hooks its root to the least root next to it, and is flattened.
// A tree merges with another in every two rounds, so their number grows with the logarithm of the size.
func ComponentsOf(g og.Graph) og.NodeProperty[int32] {
	type forest = og.NodeProperty[og.NodeNumber]
	least, n := og.Min[og.NodeNumber](), g.NumNodes()
	root := settle(g, og.MapNodes(g, og.Node.Rep), n, func(root forest) forest {
		beside := og.ReduceNeighbours(g.Both(), least, func(e og.Edge) og.Node { return root.At(e.Neighbour) })
		hooked := root.Update(least, ops.FlatMap(g.Nodes(), func(v og.Node) og.Writes[og.NodeNumber] {
			return og.WriteIf(ops.Lt(beside.At(v), root.At(v)), root.At(v), beside.At(v))
		}))
		return settle(g, hooked, n, func(parent forest) forest {
			return og.MapNodes(g, func(v og.Node) og.Node { return parent.At(parent.At(v)) })
		})
	})
	index := indices(g)
	first := index.Update(og.Min[int32](), ops.FlatMap(g.Nodes(), func(v og.Node) og.Writes[int32] { return og.WriteTo(root.At(v), index.At(v)) }))
	return og.MapNodes(g, func(v og.Node) ops.Rep[int32] { return first.At(root.At(v)) })
}
