package optigraph

import "github.com/kiln-dsl/kiln/ops"

// A NodeProperty has a value for each node of one graph. It never changes; a [NodeVar] does.
type NodeProperty[T any] struct{ values ops.Rep[[]T] }

// NodeValues are a [NodeProperty] outside a program, which can be passed to another with the same graph.
// For values that Go can read, return [NodeProperty.Slice].
type NodeValues[T any] struct{ values []T }

func (NodeProperty[T]) field() ops.Field[NodeValues[T], []T] {
	return ops.FieldOf(func(p *NodeValues[T]) *[]T { return &p.values })
}

// Rep lets NodeProperty satisfy lms.Staged.
func (p NodeProperty[T]) Rep() ops.Rep[NodeValues[T]] { return ops.Struct(p.field().Is(p.values)) }

// Wrap lets NodeProperty satisfy lms.Staged.
func (p NodeProperty[T]) Wrap(r ops.Rep[NodeValues[T]]) NodeProperty[T] {
	return NodeProperty[T]{p.field().Get(r)}
}

// NodePropertyOf returns the property that has xs[i] at the node with the index i.
func NodePropertyOf[T any](g Graph, xs ops.Rep[[]T]) NodeProperty[T] {
	xs = sized(xs, g.NumNodes(), "there are %d values for %d nodes")
	return MapNodes(g, func(v Node) ops.Rep[T] { return ops.At(xs, g.Index(v)) })
}

// Fill returns the property that is x at every node.
func Fill[T any](g Graph, x ops.Rep[T]) NodeProperty[T] {
	return MapNodes(g, func(Node) ops.Rep[T] { return x })
}

// At returns the value at v.
func (p NodeProperty[T]) At(v Node) ops.Rep[T] { return at(p.values, v) }

// Slice returns the values in the order of the ids. It is the inverse of [NodePropertyOf].
func (p NodeProperty[T]) Slice(g Graph) ops.Rep[[]T] {
	return ops.Map(g.numbers(), NodeProperty[T]{sized(p.values, g.NumNodes(), "the property has %d values, but the graph has %d nodes")}.At)
}

func sized[T any](xs ops.Rep[[]T], n integer, format string) ops.Rep[[]T] {
	return ops.Slice(xs, ops.Const(0), ops.Check(n, ops.Eq(ops.Len(xs), n), format, ops.Len(xs), n))
}

// An EdgeProperty has a value for each edge of one graph, which is the same from both ends.
type EdgeProperty[T any] struct{ values ops.Rep[[]T] }

// EdgeValues are to an [EdgeProperty] what [NodeValues] are to a [NodeProperty].
type EdgeValues[T any] struct{ values []T }

func (EdgeProperty[T]) field() ops.Field[EdgeValues[T], []T] {
	return ops.FieldOf(func(p *EdgeValues[T]) *[]T { return &p.values })
}

// Rep lets EdgeProperty satisfy lms.Staged.
func (p EdgeProperty[T]) Rep() ops.Rep[EdgeValues[T]] { return ops.Struct(p.field().Is(p.values)) }

// Wrap lets EdgeProperty satisfy lms.Staged.
func (p EdgeProperty[T]) Wrap(r ops.Rep[EdgeValues[T]]) EdgeProperty[T] {
	return EdgeProperty[T]{p.field().Get(r)}
}

// EdgePropertyOf takes a value for each entry of the [List] that the graph was built from.
// Each edge gets that of its [Link.Entry].
func EdgePropertyOf[T any](g Graph, xs ops.Rep[[]T]) EdgeProperty[T] {
	xs = sized(xs, get(g.csr, func(c *CSR) *int { return &c.listed }), "there are %d values for a list of %d edges")
	entries := get(g.csr, func(c *CSR) *[]int32 { return &c.entries })
	return EdgeProperty[T]{ops.Map(entries, func(entry ops.Rep[int32]) ops.Rep[T] { return at(xs, entry) })}
}

// At returns the value at e.
func (p EdgeProperty[T]) At(e Edge) ops.Rep[T] { return ops.At(p.values, e.number) }

// Slice returns the values in the order of [Network.Edges].
func (p EdgeProperty[T]) Slice() ops.Rep[[]T] { return p.values }
