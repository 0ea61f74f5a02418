package optigraph

import (
	"github.com/kiln-dsl/kiln/lms"
	"github.com/kiln-dsl/kiln/ops"
)

// A Node is a node of a staged graph. Nodes can be compared, be keys, and be the values of a property.
type Node = ops.Rep[NodeNumber]

type (
	integer = ops.Rep[int]
	truth   = ops.Rep[bool]
)

// A Graph is a staged [CSR].
type Graph struct {
	csr    ops.Rep[CSR]
	serial bool
}

// Rep lets Graph satisfy lms.Staged.
func (g Graph) Rep() ops.Rep[CSR] { return g.csr }

// Wrap lets Graph satisfy lms.Staged. It is an error if c is only one rank's part of a graph.
func (Graph) Wrap(c ops.Rep[CSR]) Graph {
	ranks := get(get(c, func(c *CSR) *part { return &c.part }), func(p *part) *int { return &p.ranks })
	ops.Assert(ops.Le(ranks, ops.Const(1)), "the graph is spread over ranks, so kiln.Across must name it as a partitioned argument")
	return Graph{csr: c}
}

// Serial returns g for use inside a parallel loop, such as one over the sources of many searches.
// Its frontiers stage only their steps for one thread, which compile faster and cost less there.
func (g Graph) Serial() Graph { return Graph{g.csr, true} }

func get[S, F any](s ops.Rep[S], field func(*S) *F) ops.Rep[F] { return ops.FieldOf(field).Get(s) }

// at returns the element for a node or a slot.
func at[T any, I ~int32](xs ops.Rep[[]T], i ops.Rep[I]) ops.Rep[T] { return ops.At(xs, wide(i)) }

// numbered is the node with a number that is known to fit.
type numbered struct{ number integer }

// Lower narrows the number.
func (n numbered) Lower() Node { return ops.Convert[NodeNumber](n.number) }

func node(number integer) Node { return lms.New(numbered{number}) }

// wide undoes node, so that a loop which reads a property at its own node is seen to do so, and fuses.
func wide[I ~int32](i ops.Rep[I]) integer {
	if v, ok := any(i).(Node); ok {
		if n, ok := lms.Match[numbered](v); ok {
			return n.number
		}
	}
	return ops.Convert[int](i)
}

func count(n integer) ops.Rep[[]int] { return ops.Tabulate(n, integer.Rep) }

func (g Graph) numbers() ops.Rep[[]NodeNumber] {
	return get(g.csr, func(c *CSR) *[]NodeNumber { return &c.numbers })
}

func (g Graph) indices() ops.Rep[[]int32] {
	return get(g.csr, func(c *CSR) *[]int32 { return &c.indices })
}

func (g Graph) sources() ops.Rep[[]NodeNumber] {
	return get(g.csr, func(c *CSR) *[]NodeNumber { return &c.sources })
}

// NumNodes returns the number of nodes.
func (g Graph) NumNodes() ops.Rep[int] { return ops.Len(g.indices()) }

// NumEdges returns the number of edges. An undirected one counts once.
func (g Graph) NumEdges() ops.Rep[int] { return ops.Len(g.sources()) }

// Directed returns whether the edges have a direction.
func (g Graph) Directed() ops.Rep[bool] { return get(g.csr, func(c *CSR) *bool { return &c.directed }) }

// LeastWeight is the staged [Network.LeastWeight].
func (g Graph) LeastWeight() ops.Rep[float64] {
	return get(g.csr, func(c *CSR) *float64 { return &c.leastWeight })
}

// Node returns the node that has the given [Network.Index].
func (g Graph) Node(index ops.Rep[int]) Node {
	n := g.NumNodes()
	exists := ops.And(ops.Ge(index, ops.Const(0)), ops.Lt(index, n))
	return ops.At(g.numbers(), ops.Check(index, exists, "there is no node with the index %d among %d", index, n))
}

// Index is the inverse of [Graph.Node]. Indices are in the order of the ids.
func (g Graph) Index(v Node) ops.Rep[int] { return wide(at(g.indices(), v)) }

// Nodes returns all nodes, for the patterns of package ops.
func (g Graph) Nodes() ops.Rep[[]NodeNumber] { return ops.Tabulate(g.NumNodes(), node) }

// An Edge is an edge as it is seen from one of its ends.
type Edge struct {
	Node, Neighbour Node
	Weight          ops.Rep[float64] // 1 if the graph has no weights
	number          integer
}

// Reversed returns the same edge, seen from its other end.
func (e Edge) Reversed() Edge { return Edge{e.Neighbour, e.Node, e.Weight, e.number} }

// edge returns an edge as it is seen from its source.
func (g Graph) edge(number integer) Edge {
	targets, weights := get(g.csr, func(c *CSR) *[]NodeNumber { return &c.targets }), get(g.csr, func(c *CSR) *[]float64 { return &c.weights })
	return Edge{ops.At(g.sources(), number), ops.At(targets, number), atOr(weights, number, ops.Const(1.0)), number}
}

// atOr reads an array that a graph may lack.
func atOr[T any](xs ops.Rep[[]T], i integer, otherwise ops.Rep[T]) ops.Rep[T] {
	return ops.If(ops.Eq(ops.Len(xs), ops.Const(0)), otherwise.Rep, func() ops.Rep[T] { return ops.At(xs, i) })
}
