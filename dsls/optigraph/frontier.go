package optigraph

import "github.com/kiln-dsl/kiln/ops"

// A Frontier is a set of nodes. Making one from a [Graph] takes time in proportion to the graph, and all else
// in proportion to the set. It cannot be kept in a variable, but [Iterate] carries one, and so can its Nodes.
type Frontier struct {
	g     Graph // serial if the set is known to be small
	nodes ops.Rep[[]NodeNumber]
	marks ops.Buffer[bool] // scratch for each node, all false between operations
}

// Frontier returns the set of the given nodes.
func (g Graph) Frontier(nodes ...Node) Frontier { return g.FrontierOf(ops.SliceOf(nodes...)) }

// FrontierOf returns the set of the nodes in a slice, which may repeat them.
func (g Graph) FrontierOf(nodes ops.Rep[[]NodeNumber]) Frontier {
	return g.distinct(ops.SliceOf[NodeNumber]()).build(ops.Len(nodes), func(add func(Node)) { forEach(nodes, add) })
}

// Where returns the set of the nodes for which keep holds.
func (g Graph) Where(keep func(Node) ops.Rep[bool]) Frontier {
	return g.distinct(ops.Filter(g.Nodes(), keep))
}

// distinct takes nodes that do not repeat.
func (g Graph) distinct(nodes ops.Rep[[]NodeNumber]) Frontier {
	return Frontier{g, nodes, ops.NewBuffer[bool](g.NumNodes())}
}

// Len returns the number of nodes.
func (f Frontier) Len() ops.Rep[int] { return ops.Len(f.nodes) }

// Nodes returns the nodes, in a repeatable order.
func (f Frontier) Nodes() ops.Rep[[]NodeNumber] { return f.nodes }

// Filter returns the nodes of f for which keep holds.
func (f Frontier) Filter(keep func(Node) ops.Rep[bool]) Frontier {
	if !f.g.serial {
		return f.with(ops.Filter(f.nodes, keep))
	}
	return f.with(appended(f.Len(), func(add func(Node)) {
		forEach(f.nodes, func(v Node) { ops.When(keep(v), func() { add(v) }) })
	}))
}

// Union returns the nodes that are in f or in other.
func (f Frontier) Union(other Frontier) Frontier {
	return f.build(ops.Add(f.Len(), other.Len()), func(add func(Node)) {
		forEach(f.nodes, add)
		forEach(other.nodes, add)
	})
}

// ReduceFrontier combines value of all nodes of f.
func ReduceFrontier[T any](f Frontier, by Reduction[T], value func(Node) ops.Rep[T]) ops.Rep[T] {
	if !f.g.serial {
		return by.reduce(ops.Map(f.nodes, value))
	}
	total := ops.NewVar(by.required().Identity)
	forEach(f.nodes, func(v Node) { total.Set(by.Combine(total.Get(), value(v))) })
	return total.Get()
}

func (f Frontier) with(nodes ops.Rep[[]NodeNumber]) Frontier { return Frontier{f.g, nodes, f.marks} }

func (f Frontier) has(v Node) truth { return f.marks.Get(wide(v)) }

func (f Frontier) mark(as bool) {
	forEach(f.nodes, func(v Node) { f.marks.Set(wide(v), ops.Const(as)) })
}

// build returns the set of the nodes that body adds. While it runs, f.has tells which it has added.
func (f Frontier) build(most integer, body func(add func(Node))) Frontier {
	nodes := appended(ops.Min(most, f.g.NumNodes()), func(add func(Node)) {
		body(func(v Node) {
			ops.When(ops.Not(f.has(v)), func() {
				f.marks.Set(wide(v), ops.Const(true))
				add(v)
			})
		})
	})
	f.with(nodes).mark(false)
	return f.with(nodes)
}

func forEach[T any](xs ops.Rep[[]T], body func(ops.Rep[T])) {
	ops.For(ops.Len(xs), func(i integer) { body(ops.At(xs, i)) })
}

// appended returns what body adds, in order.
func appended[T any](most integer, body func(add func(ops.Rep[T]))) ops.Rep[[]T] {
	list, length := ops.NewBuffer[T](most), ops.NewVar(ops.Const(0))
	body(func(x ops.Rep[T]) {
		list.Set(length.Get(), x)
		length.Set(ops.AddC(length.Get(), 1))
	})
	return list.Slice(ops.Const(0), length.Get()).Freeze()
}

// Iterate replaces a frontier with what step makes of it, until it is empty.
//
// Step is staged twice. One copy is for frontiers too small to share among threads, and a run of such steps
// is a single loop of native code, if step has no parallel patterns of its own.
func Iterate(start Frontier, step func(Frontier) Frontier) {
	nodes := ops.NewVar(start.nodes)
	start.repeat(nodes.Get, func(f Frontier) { nodes.Set(step(f).nodes) })
}

// A frontier is small if it has no more nodes and edges than these.
const smallNodes, smallEdges = 1 << 12, 1 << 14

// repeat runs step on the current nodes for as long as there are any.
func (f Frontier) repeat(current func() ops.Rep[[]NodeNumber], step func(Frontier)) {
	more := func() truth { return ops.Gt(ops.Len(current()), ops.Const(0)) }
	serial := func() Frontier { return Frontier{f.g.Serial(), current(), f.marks} }
	if f.g.serial {
		ops.While(more, func() { step(serial()) })
		return
	}
	small := func() truth {
		return ops.If(ops.And(more(), ops.Le(ops.Len(current()), ops.Const(smallNodes))), func() truth {
			return ops.Le(serial().degree(f.g.Both()), ops.Const(smallEdges))
		}, ops.Const(false).Rep)
	}
	ops.While(more, func() {
		ops.While(small, func() { step(serial()) })
		ops.When(more(), func() { step(f.with(current())) })
	})
}

func (f Frontier) degree(d Direction) integer { return ReduceFrontier(f, Sum[int](), d.Degree) }

// eachRow runs body in order on the rows of the nodes.
func (f Frontier) eachRow(d Direction, body func(span)) {
	forEach(f.nodes, func(v Node) {
		for _, s := range d.required().sides {
			body(s.row(v))
		}
	})
}
