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
	}
	push := func() ops.Rep[[]NodeNumber] { return x.push(f, d, m).nodes }
	pull := func() ops.Rep[[]NodeNumber] { return x.pull(f, d, m) }
	switch {
	case m.Method == Pull:
		return f.with(pull())
	case m.Method == Push || f.g.serial:
		return f.with(push())
	}
	// A pull that skips nodes reads few of the edges. One that does not is only a few times faster for each.
	share := 4
	if m.To != nil {
		share = 20
	}
	whole := ops.Add(f.g.NumNodes(), overSides(d, ops.Add, func(s side) integer { return ops.Len(s.neighbours()) }))
	return f.with(ops.If(ops.Gt(ops.MulC(ops.Add(f.Len(), f.degree(d)), share), whole), pull, push))
}

// provided returns whether c holds and then, if there is a test, whether x passes it.
func provided[X any](c truth, test func(X) truth, x X) truth {
	if test == nil {
		return c
	}
	return ops.If(c, func() truth { return test(x) }, ops.Const(false).Rep)
}

func (m Message[T]) reaches(v Node) truth { return provided(ops.Const(true), m.To, v) }

func (x NodeVar[T]) push(f Frontier, d Direction, m Message[T]) Frontier {
	carries := func(e Edge) truth { return provided(m.reaches(e.Neighbour), m.Along, e) }
	write := func(e Edge) ops.Rep[Write[T]] { return ops.MakePair(e.Neighbour, m.Value(e)) }
	var writes Writes[T]
	if f.g.serial {
		writes = appended(f.degree(d), func(add func(ops.Rep[Write[T]])) {
			f.eachRow(d, func(s span) {
				n, edge := s.edges()
				ops.For(n, func(k integer) { ops.When(carries(edge(k)), func() { add(write(edge(k))) }) })
			})
		})
	} else {
		writes = shareEdges(f, d, func(s span) Writes[T] {
			n, edge := s.edges()
			carrying := ops.Filter(count(n), func(k integer) truth { return carries(edge(k)) })
			return ops.Map(carrying, func(k integer) ops.Rep[Write[T]] { return write(edge(k)) })
		})
	}
	return f.build(ops.Len(writes), func(add func(Node)) {
		forEach(writes, func(w ops.Rep[Write[T]]) {
			v, value := ops.Unpair(w)
			if m.By.Combine == nil {
				x.Set(v, value)
			} else {
				x.combine(m.By, w)
			}
			add(v)
		})
	})
}

// mail is whether a node has received anything, and what.
type mail[T any] = ops.Rep[ops.Pair[bool, T]]

// mailbox returns the reduction of mail.
func (m Message[T]) mailbox() Reduction[ops.Pair[bool, T]] {
	if m.By.Combine == nil {
		return Reduction[ops.Pair[bool, T]]{ops.Const(ops.Pair[bool, T]{}), func(a, b mail[T]) mail[T] { return ops.Select(ops.First(a), a, b) }}
	}
	return Reduction[ops.Pair[bool, T]]{ops.MakePair(ops.Const(false), m.By.Identity), func(a, b mail[T]) mail[T] {
		return ops.MakePair(ops.Or(ops.First(a), ops.First(b)), m.By.Combine(ops.Second(a), ops.Second(b)))
	}}
}

// fetch returns the mail that comes along some edges of a receiver, from the senders that are marked.
func (m Message[T]) fetch(senders Frontier, s span) mail[T] {
	box := m.mailbox()
	carries := func(e Edge) truth { return provided(senders.has(e.Neighbour), m.Along, e.Reversed()) }
	open := func(c truth, e func() Edge) mail[T] {
		return ops.If(c, func() mail[T] { return ops.MakePair(ops.Const(true), m.Value(e().Reversed())) }, box.Identity.Rep)
	}
	if m.By.Combine != nil {
		return box.reduce(mapSpan(s, func(e Edge) mail[T] { return open(carries(e), func() Edge { return e }) }))
	}
	n, edge := s.edges()
	k := ops.NewVar(ops.Const(0))
	ops.While(func() truth {
		return provided(ops.Lt(k.Get(), n), func(k integer) truth { return ops.Not(carries(edge(k))) }, k.Get())
	}, func() { k.Set(ops.AddC(k.Get(), 1)) })
	return open(ops.Lt(k.Get(), n), func() Edge { return edge(k.Get()) })
}

func (x NodeVar[T]) pull(f Frontier, d Direction, m Message[T]) ops.Rep[[]NodeNumber] {
	forEach(f.nodes, func(v Node) { f.marks.Set(wide(v), ops.Const(true)) })
	box := m.mailbox()
	received := reducePieces(d.Reversed(), box, func(s span) mail[T] {
		return ops.If(m.reaches(s.node), func() mail[T] { return m.fetch(f, s) }, box.Identity.Rep)
	})
	ops.Foreach(f.g.NumNodes(), func(v integer) {
		arrived, value := ops.Unpair(ops.At(received.values, v))
		if m.By.Combine != nil {
			value = m.By.Combine(x.values.Get(v), value)
		}
		x.values.Set(v, ops.Select(arrived, value, x.values.Get(v)))
		f.marks.Set(v, ops.Const(false))
	})
	return ops.Filter(f.g.Nodes(), func(v Node) truth { return ops.First(received.At(v)) })
}
