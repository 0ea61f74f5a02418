package optigraph

import (
	"github.com/kiln-dsl/kiln/lms"
	"github.com/kiln-dsl/kiln/ops"
)

// A Direction says which edges of each node a traversal takes. In an undirected graph, all directions are the same.
type Direction struct {
	g               Graph
	sides, opposite []side
}

func (g Graph) side(field func(*CSR) *rows) side { return side{get(g.csr, field)} }

// Out returns the direction of the edges that leave each node.
func (g Graph) Out() Direction {
	return Direction{g, []side{g.side(func(c *CSR) *rows { return &c.out })}, []side{g.side(func(c *CSR) *rows { return &c.in })}}
}

// In returns the direction of the edges that enter each node.
func (g Graph) In() Direction { return g.Out().Reversed() }

// Both returns the direction of all edges of each node. In a directed graph, a loop is then there twice.
func (g Graph) Both() Direction {
	sides := []side{g.Out().sides[0], g.side(func(c *CSR) *rows { return &c.back })}
	return Direction{g, sides, sides}
}

// Reversed returns the opposite direction.
func (d Direction) Reversed() Direction { return Direction{d.g, d.opposite, d.sides} }

// Degree returns the number of edges of v.
func (d Direction) Degree(v Node) ops.Rep[int] {
	return overSides(d, ops.Add, func(s side) integer { return s.row(v).length() })
}

func (d Direction) required() Direction {
	if d.sides == nil {
		lms.Fail("a zero Direction is used; make one with Out, In or Both of a Graph")
	}
	return d
}

func overSides[T any](d Direction, combine func(a, b T) T, f func(side) T) T {
	total := f(d.required().sides[0])
	for _, s := range d.sides[1:] {
		total = combine(total, f(s))
	}
	return total
}

func concat[T any](a, b ops.Rep[[]T]) ops.Rep[[]T] { return ops.Concat(a, b) }

// A side is staged rows.
type side struct{ rows ops.Rep[rows] }

func (s side) neighbours() ops.Rep[[]NodeNumber] {
	return get(s.rows, func(r *rows) *[]NodeNumber { return &r.neighbours })
}

// A span is some consecutive edges of one node.
type span struct {
	side
	node       Node
	start, end integer
}

func (s side) between(v Node, offsets ops.Rep[[]int32], i integer) span {
	return span{s, v, wide(ops.At(offsets, i)), wide(ops.At(offsets, ops.AddC(i, 1)))}
}

func (s side) row(v Node) span {
	return s.between(v, get(s.rows, func(r *rows) *[]int32 { return &r.starts }), wide(v))
}

func (s span) length() integer { return ops.Sub(s.end, s.start) }

// edges returns the number of edges, and a function that gives each. The bounds are checked once.
func (s span) edges() (n integer, edge func(k integer) Edge) {
	neighbours := ops.Slice(s.neighbours(), s.start, s.end)
	return ops.Len(neighbours), func(k integer) Edge {
		slot := ops.Add(s.start, k)
		weight := atOr(get(s.rows, func(r *rows) *[]float64 { return &r.weights }), slot, ops.Const(1.0))
		number := atOr(get(s.rows, func(r *rows) *[]int32 { return &r.edges }), slot, ops.Convert[int32](slot))
		return Edge{s.node, ops.At(neighbours, k), weight, wide(number)}
	}
}

func mapSpan[T any](s span, f func(Edge) ops.Rep[T]) ops.Rep[[]T] {
	n, edge := s.edges()
	return ops.Tabulate(n, func(k integer) ops.Rep[T] { return f(edge(k)) })
}

func flatMapSpan[T any](s span, f func(Edge) ops.Rep[[]T]) ops.Rep[[]T] {
	n, edge := s.edges()
	return ops.FlatMap(count(n), func(k integer) ops.Rep[[]T] { return f(edge(k)) })
}

// pieces are the rows of a side, with those of hubs cut short.
type pieces struct {
	side
	cuts, firsts ops.Rep[[]int32]
	owners       ops.Rep[[]NodeNumber]
}

func (s side) pieces() pieces {
	return pieces{
		s, get(s.rows, func(r *rows) *[]int32 { return &r.cuts }), get(s.rows, func(r *rows) *[]int32 { return &r.firstPieces }),
		get(s.rows, func(r *rows) *[]NodeNumber { return &r.owners }),
	}
}

func (p pieces) count() integer { return ops.Max(ops.SubC(ops.Len(p.cuts), 1), ops.Const(0)) }

// hubs is the number of nodes that may have several pieces.
func (p pieces) hubs() integer { return ops.SubC(ops.Len(p.firsts), 1) }

// extra is how many more pieces there are than nodes.
func (p pieces) extra() integer { return ops.Sub(ops.Len(p.owners), p.hubs()) }

func (p pieces) span(i integer) span {
	owner := ops.If(ops.Lt(i, ops.Len(p.owners)), func() Node { return ops.At(p.owners, i) }, func() Node { return node(ops.Sub(i, p.extra())) })
	return p.between(owner, p.cuts, i)
}
