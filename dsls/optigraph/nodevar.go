package optigraph

import "github.com/kiln-dsl/kiln/ops"

// A NodeVar is a node property that changes in place, so that a step over a small frontier costs little.
// It holds what an ops.Buffer can. The writes of a step are deferred: all its reads see the values from before it.
type NodeVar[T any] struct{ values ops.Buffer[T] }

// NewNodeVar returns a variable that starts as p.
func NewNodeVar[T any](p NodeProperty[T]) NodeVar[T] { return NodeVar[T]{ops.Thaw(p.values)} }

// Get returns the value at v.
func (x NodeVar[T]) Get(v Node) ops.Rep[T] { return x.values.Get(wide(v)) }

// Set changes the value at v at once. It is a staging error inside a parallel traversal.
func (x NodeVar[T]) Set(v Node, value ops.Rep[T]) { x.values.Set(wide(v), value) }

// Freeze returns the values as they are now. If there are later writes, it copies them.
func (x NodeVar[T]) Freeze() NodeProperty[T] { return NodeProperty[T]{x.values.Freeze()} }

// Assign sets each node v of a frontier to value(v).
func (x NodeVar[T]) Assign(f Frontier, value func(Node) ops.Rep[T]) {
	var values ops.Rep[[]T]
	if f.g.serial {
		values = appended(f.Len(), func(add func(ops.Rep[T])) { forEach(f.nodes, func(v Node) { add(value(v)) }) })
	} else {
		values = ops.Map(f.nodes, value)
	}
	ops.For(f.Len(), func(i integer) { x.Set(ops.At(f.nodes, i), ops.At(values, i)) })
}

// Gather combines the value at each node of a frontier with value of each of its edges.
// The edges of a hub are shared among the threads.
func (x NodeVar[T]) Gather(f Frontier, d Direction, by Reduction[T], value func(Edge) ops.Rep[T]) {
	var writes Writes[T]
	if f.g.serial {
		writes = appended(ops.MulC(f.Len(), len(d.sides)), func(add func(ops.Rep[Write[T]])) {
			f.eachRow(d, func(s span) {
				total := ops.NewVar(by.required().Identity)
				n, edge := s.edges()
				ops.For(n, func(k integer) { total.Set(by.Combine(total.Get(), value(edge(k)))) })
				add(ops.MakePair(s.node, total.Get()))
			})
		})
	} else {
		writes = shareEdges(f, d, func(s span) Writes[T] { return WriteTo(s.node, by.reduce(mapSpan(s, value))) })
	}
	forEach(writes, func(w ops.Rep[Write[T]]) { x.combine(by, w) })
}

func (x NodeVar[T]) combine(by Reduction[T], w ops.Rep[Write[T]]) {
	v, value := ops.Unpair(w)
	x.Set(v, by.Combine(x.Get(v), value))
}
