package optigraph

import "github.com/kiln-dsl/kiln/ops"

// An Order is the frontiers of a traversal, which can be swept again in either direction.
type Order struct {
	start  Frontier
	nodes  ops.Rep[[]NodeNumber]
	bounds ops.Rep[[]int32] // frontier k is from bounds[k] up to bounds[k+1]; those before and after the real ones are empty
	count  integer
}

// Visit is [Iterate], but keeps the frontiers. It is an error if they have more nodes between them than the graph.
func Visit(start Frontier, step func(Frontier) Frontier) Order {
	n := start.g.NumNodes()
	nodes, bounds, count := ops.NewBuffer[NodeNumber](n), ops.NewBuffer[int32](ops.AddC(n, 3)), ops.NewVar(ops.Const(0))
	extend := func(more integer) (lo integer) {
		count.Set(ops.AddC(count.Get(), 1))
		lo = wide(bounds.Get(count.Get()))
		hi := ops.Add(lo, more)
		hi = ops.Check(hi, ops.Le(hi, n), "the traversal has made %d visits to %d nodes, but an Order has room for one to each", hi, n)
		bounds.Set(ops.AddC(count.Get(), 1), ops.Convert[int32](hi))
		return ops.Sub(hi, more)
	}
	Iterate(start, func(f Frontier) Frontier {
		lo := extend(f.Len())
		ops.For(f.Len(), func(i integer) { nodes.Set(ops.Add(lo, i), ops.At(f.nodes, i)) })
		return step(f)
	})
	extend(ops.Const(0))
	return Order{start, nodes.Freeze(), bounds.Freeze(), ops.SubC(count.Get(), 1)}
}

// Unreached is the level of a node to which there is no path.
const Unreached = -1

// Levels returns the least number of edges from a node of start to each node.
func Levels(start Frontier, d Direction) NodeProperty[int32] {
	levels, step := search(start, d)
	Iterate(start, step)
	return levels.Freeze()
}

// BreadthFirst returns the [Levels], and an order that has a frontier for each.
func BreadthFirst(start Frontier, d Direction) (Order, NodeProperty[int32]) {
	levels, step := search(start, d)
	order := Visit(start, step)
	return order, levels.Freeze()
}

func search(start Frontier, d Direction) (levels NodeVar[int32], step func(Frontier) Frontier) {
	levels, level := NewNodeVar(Fill(start.g, ops.Const[int32](Unreached))), ops.NewVar(ops.Const[int32](0))
	forEach(start.nodes, func(v Node) { levels.Set(v, level.Get()) })
	return levels, func(f Frontier) Frontier {
		level.Set(ops.AddC(level.Get(), 1))
		return levels.Send(f, d, Message[int32]{
			To:    func(v Node) truth { return ops.Eq(levels.Get(v), ops.Const[int32](Unreached)) },
			Value: func(Edge) ops.Rep[int32] { return level.Get() },
		})
	}
}

// Len returns the number of frontiers.
func (o Order) Len() ops.Rep[int] { return o.count }

// Forward runs step on each frontier, from the first. Step is staged as by [Iterate].
func (o Order) Forward(step func(Frontier)) { o.sweep(ops.Const(1), 1, step) }

// Reverse is [Order.Forward] from the last frontier.
func (o Order) Reverse(step func(Frontier)) { o.sweep(o.count, -1, step) }

func (o Order) sweep(first integer, stride int, step func(Frontier)) {
	k := ops.NewVar(first)
	o.start.repeat(func() ops.Rep[[]NodeNumber] {
		return ops.Slice(o.nodes, wide(ops.At(o.bounds, k.Get())), wide(ops.At(o.bounds, ops.AddC(k.Get(), 1))))
	}, func(f Frontier) {
		step(f)
		k.Set(ops.AddC(k.Get(), stride))
	})
}
