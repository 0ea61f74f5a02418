package fusion

import "github.com/kiln-dsl/kiln/ir"

// This file lowers the patterns that have keys. A stream takes only rows that a buffer can hold.
// Other values stay where they are while their positions are sorted, and are then gathered.

var position = ir.Int64.Type()

func last(g *ir.Graph, row *ir.Node) *ir.Node { return g.Field(row, len(row.Type().Fields())-1) }

// gather returns the elements of xs whose positions are the rows, or the rows' last fields.
func (l *lowering) gather(xs, rows *ir.Node) *ir.Node {
	g := l.To
	return l.tabulate(g.Apply(ir.OpLen, rows), xs.Type().Elem(), func(j *ir.Node) *ir.Node {
		i := l.at(rows, j)
		if i.Type().IsTuple() {
			i = last(g, i)
		}
		return l.at(xs, i)
	})
}

// order returns a tuple of the keys and the position of each element, sorted.
func (l *lowering) order(n *ir.Node) *ir.Node {
	g := l.To
	out := g.Collect(ir.TupleOf(append(ir.TypesOf(n.Body().Results()), position)...))
	rows := l.each(n, out, func(x, i *ir.Node) { g.Emit(out, g.Tuple(append(l.Inline(n.Body(), x), i)...)) })
	return g.New(ir.OpOrder, rows.Type(), n.Imm(), g.Apply(ir.OpLen, rows), rows)
}

func (l *lowering) sort(n *ir.Node) *ir.Node {
	if b := n.Body(); len(b.Results()) == 1 && b.Results()[0] == b.Params()[0] && len(l.From.Nodes(b)) == 0 {
		return l.To.New(ir.OpOrder, n.Type(), n.Imm(), l.Values(n.Args())...)
	}
	return l.gather(l.Value(n.Arg(1)), l.order(n))
}

// topK carries the elements along if that saves storing them.
func (l *lowering) topK(n *ir.Node) *ir.Node {
	g, xs, payload := l.To, l.Value(n.Arg(1)), position
	carried := isLoop(xs.Def()) && xs.Type().Elem().Storable()
	if carried {
		payload = xs.Type().Elem()
	}
	best := g.Stream(ir.Selecting, append(ir.TypesOf(n.Body().Results()), payload), n.Imm(), l.Values(n.Args()[2:]), nil)
	rows := l.each(n, best, func(x, i *ir.Node) {
		if carried {
			i = x
		}
		g.Emit(best, append(l.Inline(n.Body(), x), i)...)
	})
	if carried {
		return rows
	}
	return l.gather(xs, rows)
}

// runs calls f for each run of sorted rows with one key, and returns the slice of what f makes.
func (l *lowering) runs(rows *ir.Node, elem *ir.Type, f func(key, start, length *ir.Node) *ir.Node) *ir.Node {
	g, total := l.To, l.To.Apply(ir.OpLen, rows)
	key := func(i *ir.Node) *ir.Node { return g.Field(l.at(rows, i), 0) }
	firsts := g.Collect(position)
	g.Loop(total, []*ir.Sink{firsts}, func(i *ir.Node) {
		before := g.Apply(ir.OpMax, g.Apply(ir.OpSub, i, g.Int(1)), g.Int(0))
		changes := g.Apply(ir.OpNot, g.Apply(ir.OpSame, key(before), key(i)))
		l.emitIf(g.Apply(ir.OpOr, g.Apply(ir.OpEq, i, g.Int(0)), changes), firsts, i)
	})
	starts, final := firsts.Results()[0], g.Apply(ir.OpSub, firsts.Len(), g.Int(1))
	return l.tabulate(firsts.Len(), elem, func(k *ir.Node) *ir.Node {
		start, next := l.at(starts, k), l.at(starts, g.Apply(ir.OpMin, g.Apply(ir.OpAdd, k, g.Int(1)), final))
		return f(key(start), start, g.Apply(ir.OpSub, g.Apply(ir.OpSelect, g.Apply(ir.OpEq, k, final), total, next), start))
	})
}

func (l *lowering) groupBy(n *ir.Node) *ir.Node {
	g, rows, pair := l.To, l.order(n), n.Type().Elem()
	members := l.gather(l.Value(n.Arg(1)), rows)
	return l.runs(rows, pair, func(key, start, length *ir.Node) *ir.Node {
		return g.New(ir.OpStruct, pair, 0, key, g.Apply(ir.OpView, members, start, length))
	})
}

// stream gives the keys and values of the pattern n to a sink that combines them.
func (l *lowering) stream(n *ir.Node, kind ir.SinkKind) *ir.Node {
	s := l.To.Stream(kind, ir.TypesOf(n.Body().Results()), 0, l.Values(n.Args()[2:]), l.Body(n.Regions()[1]))
	return l.each(n, s, func(x, _ *ir.Node) { l.To.Emit(s, l.Inline(n.Body(), x)...) })
}

// sortedValues are those of a pattern that combines values which no buffer can hold.
type sortedValues struct {
	*lowering
	pattern      *ir.Node
	keys, values *ir.Node // in their first order
	rows         *ir.Node // a tuple of each key and its position, sorted
}

func (l *lowering) sortValues(n *ir.Node) sortedValues {
	g, types := l.To, ir.TypesOf(n.Body().Results())
	keys, values := g.Collect(ir.TupleOf(types[0], position)), g.Collect(types[1])
	g.Loop(l.Value(n.Arg(0)), []*ir.Sink{keys, values}, func(i *ir.Node) {
		row := l.Inline(n.Body(), l.at(l.Value(n.Arg(1)), i))
		g.Emit(keys, g.Tuple(row[0], i))
		g.Emit(values, row[1])
	})
	rows := keys.Results()[0]
	return sortedValues{l, n, rows, values.Results()[0], g.New(ir.OpOrder, rows.Type(), 0, keys.Len(), rows)}
}

func (s sortedValues) value(j *ir.Node) *ir.Node { return s.at(s.values, last(s.To, s.at(s.rows, j))) }

// combine adds a run of the values to total.
func (s sortedValues) combine(total, start, length *ir.Node) *ir.Node {
	return s.To.For(length, []*ir.Node{total}, func(p []*ir.Node) []*ir.Node {
		return s.Inline(s.pattern.Regions()[1], p[1], s.value(s.To.Apply(ir.OpAdd, start, p[0])))
	})[0]
}

func (l *lowering) groupReduce(n *ir.Node) *ir.Node {
	g, pair := l.To, n.Type().Elem()
	if !pair.Storable() {
		s := l.sortValues(n)
		return l.runs(s.rows, pair, func(key, start, length *ir.Node) *ir.Node {
			total := s.combine(s.value(start), g.Apply(ir.OpAdd, start, g.Int(1)), g.Apply(ir.OpSub, length, g.Int(1)))
			return g.New(ir.OpStruct, pair, 0, key, total)
		})
	}
	groups := l.stream(n, ir.Hashing)
	return l.tabulate(g.Apply(ir.OpLen, groups), pair, func(i *ir.Node) *ir.Node {
		return g.New(ir.OpStruct, pair, 0, g.Field(l.at(groups, i), 0), g.Field(l.at(groups, i), 1))
	})
}

func (l *lowering) bucketReduce(n *ir.Node) *ir.Node {
	if n.Type().Elem().Storable() {
		return l.stream(n, ir.Bucketing)
	}
	g, s, args := l.To, l.sortValues(n), l.Values(n.Args())
	add := func(p []*ir.Node) []*ir.Node { return []*ir.Node{g.Apply(ir.OpAdd, p...)} }
	counts := g.Stream(ir.Bucketing, []*ir.Type{position, position}, 0, []*ir.Node{args[2], g.Int(0)}, add)
	g.Loop(args[0], []*ir.Sink{counts}, func(i *ir.Node) { g.Emit(counts, g.Field(l.at(s.keys, i), 0), g.Int(1)) })
	ends := g.Stream(ir.Scanning, []*ir.Type{position}, 0, []*ir.Node{g.Int(0)}, add)
	g.Loop(args[2], []*ir.Sink{ends}, func(k *ir.Node) { g.Emit(ends, l.at(counts.Results()[0], k)) })
	return l.tabulate(args[2], n.Type().Elem(), func(k *ir.Node) *ir.Node {
		length := l.at(counts.Results()[0], k)
		return s.combine(args[3], g.Apply(ir.OpSub, l.at(ends.Results()[0], k), length), length)
	})
}
