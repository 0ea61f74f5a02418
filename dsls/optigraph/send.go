package optigraph

import (
	"github.com/kiln-dsl/kiln/lms"
	"github.com/kiln-dsl/kiln/ops"
)

// A Message is what the nodes of a frontier send along their edges. Its functions see an edge from the sender.
type Message[T any] struct {
	Value func(Edge) ops.Rep[T]
	To    func(Node) ops.Rep[bool] // which nodes may receive; nil for all. A pull skips the edges of the others
	Along func(Edge) ops.Rep[bool] // which edges may carry it; nil for all

	// By combines the value at a node with all that it receives. If it is left out, one of the
	// messages replaces the value, the same one in every run, and a pull stops at the first.
	By     Reduction[T]
	Method Method
}

// A Method is a way to send messages.
type Method int

// The methods, which differ only in speed, in how floats round, and in which is the one message.
const (
	Auto Method = iota // pulls if the frontier has a large share of the edges
	Push               // goes through the edges of the frontier
	Pull               // goes through the edges of all nodes that may receive
)

// Send sends a message along the edges of a frontier, and returns the nodes that have received one.
// The edges of a hub are shared among the threads.
func (x NodeVar[T]) Send(f Frontier, d Direction, m Message[T]) Frontier {
	switch {
	case m.Value == nil:
		lms.Fail("a Message needs a Value")
	case m.Method < Auto || m.Method > Pull:
		lms.Fail("%d is not a Method", m.Method)
	case !m.By.isZero():
		m.By.required()
	}
	writes := m.writes(f, d)
	return f.build(ops.Len(writes), func(add func(Node)) {
		forEach(writes, func(w ops.Rep[Write[T]]) {
			if m.By.Combine == nil {
				x.Set(ops.Unpair(w))
			} else {
				x.combine(m.By, w)
			}
			add(ops.First(w))
		})
	})
}

func (m Message[T]) writes(f Frontier, d Direction) Writes[T] {
	push := func() Writes[T] { return m.push(f, d) }
	pull := func() Writes[T] { return m.pull(f, d) }
	switch {
	case m.Method == Pull:
		return pull()
	case m.Method == Push || f.g.serial:
		return push()
	}
	// A pull that skips nodes reads few of the edges. One that does not is only a few times faster for each.
	share := 4
	if m.To != nil {
		share = 20
	}
	whole := ops.Add(f.g.NumNodes(), overSides(d, ops.Add, func(s side) integer { return ops.Len(s.neighbours()) }))
	return ops.If(ops.Gt(ops.MulC(ops.Add(f.Len(), f.degree(d)), share), whole), pull, push)
}

// provided returns whether c holds and then, if there is a test, whether x passes it.
func provided[X any](c truth, test func(X) truth, x X) truth {
	if test == nil {
		return c
	}
	return ops.If(c, func() truth { return test(x) }, ops.Const(false).Rep)
}

func (m Message[T]) reaches(v Node) truth { return provided(ops.Const(true), m.To, v) }

func (m Message[T]) write(e Edge) ops.Rep[Write[T]] { return ops.MakePair(e.Neighbour, m.Value(e)) }

func (m Message[T]) push(f Frontier, d Direction) Writes[T] {
	carries := func(e Edge) truth { return provided(m.reaches(e.Neighbour), m.Along, e) }
	if f.g.serial {
		return appended(f.degree(d), func(add func(ops.Rep[Write[T]])) {
			f.eachRow(d, func(s span) {
				n, edge := s.edges()
				ops.For(n, func(k integer) { ops.When(carries(edge(k)), func() { add(m.write(edge(k))) }) })
			})
		})
	}
	return shareEdges(f, d, func(s span) Writes[T] {
		n, edge := s.edges()
		carrying := ops.Filter(count(n), func(k integer) truth { return carries(edge(k)) })
		return ops.Map(carrying, func(k integer) ops.Rep[Write[T]] { return m.write(edge(k)) })
	})
}

func (m Message[T]) pull(f Frontier, d Direction) Writes[T] {
	fetch := m.fetchAll
	if m.By.Combine == nil {
		fetch = m.fetchFirst
	}
	carries := func(e Edge) truth { return provided(f.has(e.Neighbour), m.Along, e.Reversed()) }
	f.mark(true)
	writes := sharePieces(d.Reversed(), func(s span) maybe[Write[T]] {
		arrived, value := ops.Unpair(onlyIf(m.reaches(s.node), func() maybe[T] { return fetch(s, carries) }))
		return ops.MakePair(arrived, ops.MakePair(s.node, value))
	})
	f.mark(false)
	return writes
}

// A maybe is whether there is a value, and that value.
type maybe[T any] = ops.Rep[ops.Pair[bool, T]]

func some[T any](x ops.Rep[T]) maybe[T] { return ops.MakePair(ops.Const(true), x) }

func onlyIf[T any](c truth, then func() maybe[T]) maybe[T] {
	return ops.If(c, then, ops.Const(ops.Pair[bool, T]{}).Rep)
}

// fetchAll combines the messages that some edges of a receiver carry.
func (m Message[T]) fetchAll(s span, carries func(Edge) truth) maybe[T] {
	none := ops.MakePair(ops.Const(false), m.By.Identity)
	return ops.Reduce(mapSpan(s, func(e Edge) maybe[T] {
		return ops.If(carries(e), func() maybe[T] { return some(m.Value(e.Reversed())) }, none.Rep)
	}), none, func(a, b maybe[T]) maybe[T] {
		return ops.MakePair(ops.Or(ops.First(a), ops.First(b)), m.By.Combine(ops.Second(a), ops.Second(b)))
	})
}

// fetchFirst stops at the first message.
func (m Message[T]) fetchFirst(s span, carries func(Edge) truth) maybe[T] {
	n, edge := s.edges()
	k := ops.NewVar(ops.Const(0))
	ops.While(func() truth {
		return provided(ops.Lt(k.Get(), n), func(k integer) truth { return ops.Not(carries(edge(k))) }, k.Get())
	}, func() { k.Set(ops.AddC(k.Get(), 1)) })
	return onlyIf(ops.Lt(k.Get(), n), func() maybe[T] { return some(m.Value(edge(k.Get()).Reversed())) })
}
