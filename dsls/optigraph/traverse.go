package optigraph

import "github.com/kiln-dsl/kiln/ops"

// MapNodes returns the property that is f(v) at each node v.
//
// As in all traversals, f runs in parallel, and may be staged more than once.
func MapNodes[T any](g Graph, f func(Node) ops.Rep[T]) NodeProperty[T] {
	return NodeProperty[T]{ops.Tabulate(g.NumNodes(), func(v integer) ops.Rep[T] { return f(node(v)) })}
}

// ReduceNodes combines f of all nodes.
func ReduceNodes[T any](g Graph, by Reduction[T], f func(Node) ops.Rep[T]) ops.Rep[T] {
	return by.reduce(MapNodes(g, f).values)
}

// MapEdges returns the property that is f(e) at each edge e. A directed edge is seen from its source,
// and an undirected one from either end.
func MapEdges[T any](g Graph, f func(Edge) ops.Rep[T]) EdgeProperty[T] {
	return EdgeProperty[T]{ops.Tabulate(g.NumEdges(), func(number integer) ops.Rep[T] { return f(g.edge(number)) })}
}

// ReduceEdges combines f of all edges, each of which is seen once, as in [MapEdges].
func ReduceEdges[T any](g Graph, by Reduction[T], f func(Edge) ops.Rep[T]) ops.Rep[T] {
	return by.reduce(MapEdges(g, f).values)
}

// ReduceNeighbours returns the property that combines, at each node, f of its edges.
// The edges of a hub are shared among the threads.
func ReduceNeighbours[T any](d Direction, by Reduction[T], f func(Edge) ops.Rep[T]) NodeProperty[T] {
	both := func(a, b NodeProperty[T]) NodeProperty[T] {
		return NodeProperty[T]{ops.Zip(a.values, b.values, by.Combine)}
	}
	return overSides(d, both, func(s side) NodeProperty[T] {
		p := s.pieces()
		totals := ops.Tabulate(p.count(), func(i integer) ops.Rep[T] { return by.reduce(mapSpan(p.span(i), f)) })
		return NodeProperty[T]{ops.Tabulate(d.g.NumNodes(), func(v integer) ops.Rep[T] {
			return ops.If(ops.Lt(v, p.hubs()), func() ops.Rep[T] {
				return by.reduce(ops.Slice(totals, wide(ops.At(p.firsts, v)), wide(ops.At(p.firsts, ops.AddC(v, 1)))))
			}, func() ops.Rep[T] { return ops.At(totals, ops.Add(v, p.extra())) })
		})}
	})
}

// CollectNeighbours joins the slices that f gives for each edge of each node, in a repeatable order.
// So an undirected edge is seen from both ends. The edges of a hub are shared among the threads.
func CollectNeighbours[T any](d Direction, f func(Edge) ops.Rep[[]T]) ops.Rep[[]T] {
	return overSides(d, concat, func(s side) ops.Rep[[]T] {
		p := s.pieces()
		return ops.FlatMap(count(p.count()), func(i integer) ops.Rep[[]T] { return flatMapSpan(p.span(i), f) })
	})
}

// MapAround returns f of each edge of one node. Inside a traversal it runs on one thread, even for a hub.
func MapAround[T any](d Direction, v Node, f func(Edge) ops.Rep[T]) ops.Rep[[]T] {
	return overSides(d, concat, func(s side) ops.Rep[[]T] { return mapSpan(s.row(v), f) })
}

// ReduceAround combines what [MapAround] would return.
func ReduceAround[T any](d Direction, v Node, by Reduction[T], f func(Edge) ops.Rep[T]) ops.Rep[T] {
	return overSides(d, by.Combine, func(s side) ops.Rep[T] { return by.reduce(mapSpan(s.row(v), f)) })
}

// A Write is a value on its way to a node.
type Write[T any] = ops.Pair[NodeNumber, T]

// Writes are what a loop defers, for [NodeProperty.Update].
type Writes[T any] = ops.Rep[[]Write[T]]

// WriteTo returns one write of x to v.
func WriteTo[T any](v Node, x ops.Rep[T]) Writes[T] { return ops.SliceOf(ops.MakePair(v, x)) }

// WriteIf is [WriteTo] if c holds, and otherwise returns no writes.
func WriteIf[T any](c ops.Rep[bool], v Node, x ops.Rep[T]) Writes[T] {
	return ops.Filter(WriteTo(v, x), func(ops.Rep[Write[T]]) truth { return c })
}

// Update returns p with each value combined with all that is written to its node. The loop that
// makes the writes therefore sees the old values, and no write is lost to another.
func (p NodeProperty[T]) Update(by Reduction[T], writes Writes[T]) NodeProperty[T] {
	written := ops.GroupReduceDense(writes, ops.Len(p.values), ops.First, ops.Second, by.required().Identity, by.Combine)
	return NodeProperty[T]{ops.Zip(p.values, written, by.Combine)}
}
