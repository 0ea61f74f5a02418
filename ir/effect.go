package ir

import "slices"

// effects are what a node does to the keys outside it, and the edges that this gives it.
type effects struct {
	reads, writes []*Node // keys; one that is written is not also listed as read
	needs         []*Node // earlier writes, which stay alive with this node
	follows       []*Node // earlier reads, which come first if they are alive
}

// HasEffects reports whether the node reads or writes state outside itself.
func (n *Node) HasEffects() bool { return n.effects != nil }

// Writes returns the keys outside the node that it writes.
func (n *Node) Writes() []*Node {
	if n.effects == nil {
		return nil
	}
	return n.effects.writes
}

// Reads returns the keys outside the node that it reads but does not write.
func (n *Node) Reads() []*Node {
	if n.effects == nil {
		return nil
	}
	return n.effects.reads
}

// Observable reports whether the node prints, or writes to a slice of the caller.
func (n *Node) Observable() bool {
	return slices.ContainsFunc(n.Writes(), func(key *Node) bool { return key.op == OpWorld })
}

// effectsOf returns nil for a pure node.
func (g *Graph) effectsOf(n *Node) *effects {
	if !n.Pinned() {
		return nil
	}
	var all ledger
	write := func(key *Node) {
		if all.entry(key).write = n; key.op == OpBorrow {
			all.entry(g.world).write = n
		}
	}
	switch {
	case n.op.is(allocates):
		all.entry(n).write = n
	case n.op.is(reads):
		if all.entry(n.args[0]); n.args[0].imm&Overlaps != 0 && n.args[0].op == OpBorrow {
			all.entry(g.world) // which a write to any of those writes too
		}
	case n.op.is(writes):
		write(n.args[0])
	case n.op == OpForeign:
		for _, arg := range n.args {
			if arg.op.is(allocates) {
				write(arg)
			}
		}
		if n.Prints() {
			write(g.world)
		}
	case n.op == OpDef && n.Operation().Ordered:
		write(g.world)
	case len(n.regions) > 0: // it has the effects of those
	case n.Prints():
		write(g.world)
	case n.Asserts():
		all.entry(g.world) // ordered against output, but not against other assertions
	}
	for _, b := range n.regions {
		for _, inner := range b.ledger.entries {
			if inner.key.home == b {
				continue
			}
			if e := all.entry(inner.key); inner.write != nil {
				e.write = n
			}
		}
	}
	if len(all.entries) == 0 {
		return nil
	}
	fx := new(effects)
	for _, e := range all.entries {
		if e.write != nil {
			fx.writes = append(fx.writes, e.key)
		} else {
			fx.reads = append(fx.reads, e.key)
		}
	}
	return fx
}

// A ledger tracks the keys that a block has touched, in the order of first use.
type ledger struct {
	entries []*access
	byKey   map[*Node]*access
}

// An access is the last write of a key, and the reads since.
type access struct {
	key   *Node
	write *Node
	reads []*Node
}

// shortLedger is the length up to which searching a ledger beats indexing it.
const shortLedger = 8

func (l *ledger) entry(key *Node) *access {
	if len(l.entries) <= shortLedger {
		for _, e := range l.entries {
			if e.key == key {
				return e
			}
		}
	} else if e := l.byKey[key]; e != nil {
		return e
	}
	e := &access{key: key}
	l.entries = append(l.entries, e)
	if len(l.entries) > shortLedger {
		if l.byKey == nil {
			l.byKey = map[*Node]*access{}
		}
		for _, e := range l.entries[len(l.byKey):] {
			l.byKey[e.key] = e
		}
	}
	return e
}

// record gives n its edges. A read is followed by one write at most, so there are linearly many.
func (l *ledger) record(n *Node) {
	fx := n.effects
	for _, key := range fx.reads {
		e := l.entry(key)
		if e.write != nil {
			fx.needs = append(fx.needs, e.write)
		}
		e.reads = append(e.reads, n)
	}
	for _, key := range fx.writes {
		e := l.entry(key)
		if e.write != nil {
			fx.needs = append(fx.needs, e.write)
		}
		fx.follows = append(fx.follows, e.reads...)
		e.write, e.reads = n, nil
	}
}

// roots returns the nodes that must run whenever b does. Writes to sinks are not among them, as
// those live and die with the sink.
func (b *Block) roots() []*Node {
	var roots []*Node
	for _, e := range b.ledger.entries {
		_, isSink := e.key.aux.(*Sink)
		if e.write != nil && !isSink && (e.key.home != b || e.key.op == OpWorld) {
			roots = append(roots, e.write)
		}
	}
	for _, n := range b.nodes {
		if n.Asserts() || n.op == OpPrefetch {
			roots = append(roots, n)
		}
	}
	return roots
}

// Lift gives a buffer the flag [Lifted], unless it is on the stack.
func (g *Graph) Lift(buffer *Node) {
	if buffer.imm&OnStack == 0 {
		buffer.imm |= Lifted
	}
}
