package distribute

import (
	"slices"

	"github.com/kiln-dsl/kiln/ir"
)

// run adds this rank's iterations, and then joins what the sinks of all ranks have gathered.
func (s *sharing) run() {
	var kept, added, reductions []*ir.Sink
	for _, sink := range s.s.Sinks(s.Node) {
		if sink.Kind() != ir.Selecting {
			kept = append(kept, sink)
			continue
		}
		// The keys go along with the payloads, since the best of each rank will be compared again.
		best := s.selection(sink, ir.TupleOf(sink.Types()...))
		added, s.diverted[sink] = append(added, best), func(row []*ir.Node) { s.G.Emit(best, append(row[:len(row)-1:len(row)-1], s.G.Tuple(row...))...) }
	}
	s.Copier.Loop(s.Sub(s.Hi, s.Lo), kept, added, s.iterate)
	for _, sink := range s.s.Sinks(s.Node) {
		if w := sink.Writer(); w != nil {
			s.at(w)
		}
		switch result := sink.Results()[0]; sink.Kind() {
		case ir.Collecting:
			s.joinColumns(sink)
		case ir.Reducing:
			reductions = append(reductions, sink)
		case ir.Scanning:
			s.Bind(result, s.joinScan(sink, s.Value(result)).value(s.builder))
		case ir.Bucketing:
			s.Bind(result, s.joinBuckets(sink, s.Value(result)))
		case ir.Hashing:
			s.Bind(result, s.joinGroups(sink, s.Value(result)).value(s.builder))
		case ir.Selecting:
			s.Bind(result, s.joinSelection(sink, added[0].Results()[0]))
			added = added[1:]
		}
	}
	if len(reductions) > 0 {
		s.joinReductions(reductions)
	}
}

// placed returns where the rows that this rank has given a sink lie among all.
func (s *sharing) placed(sink *ir.Sink, count *ir.Node) (start, total *ir.Node) {
	if sink.Steady() {
		return s.Lo, s.n
	}
	return s.offsets(count)
}

func (s *sharing) joinColumns(sink *ir.Sink) {
	start, total := s.placed(sink, s.Value(sink.Count()))
	s.Bind(sink.Count(), total)
	for _, column := range s.s.Columns(sink) {
		s.Bind(column, part{s.Value(column), start, total}.value(s.builder))
	}
}

func (s *sharing) merge(sink *ir.Sink, x, y *ir.Node) *ir.Node {
	return s.Inline(sink.Merge(), x, y)[0]
}

// one returns the slice of x alone.
func (s *sharing) one(x *ir.Node) *ir.Node {
	return s.Tabulate(x.Type(), s.Int(1), func(*ir.Node) *ir.Node { return x })
}

// joinReductions has every rank merge the results of all in rank order, so that all get the same bits.
func (s *sharing) joinReductions(sinks []*ir.Sink) {
	var old []*ir.Node
	for _, sink := range sinks {
		old = append(old, sink.Results()...)
	}
	all := s.allGather(s.one(s.G.Tuple(s.Values(old)...)), "reduction")
	s.BindAll(old, s.G.For(s.Plus(s.size, -1), s.Fields(s.Index(all, s.Int(0))), func(p []*ir.Node) (merged []*ir.Node) {
		totals, next := p[1:], s.Fields(s.Index(all, s.Plus(p[0], 1)))
		for _, sink := range sinks {
			lo, hi := len(merged), len(merged)+len(sink.Results())
			merged = append(merged, s.Inline(sink.Merge(), slices.Concat(totals[lo:hi], next[lo:hi])...)...)
		}
		return merged
	}))
}

// mergeRun merges a total with n values in order.
func (s *sharing) mergeRun(sink *ir.Sink, total, n *ir.Node, value func(i *ir.Node) *ir.Node) *ir.Node {
	return s.G.For(n, []*ir.Node{total}, func(p []*ir.Node) []*ir.Node { return []*ir.Node{s.merge(sink, p[1], value(p[0]))} })[0]
}

func (s *sharing) joinScan(sink *ir.Sink, local *ir.Node) part {
	n, identity := s.Len(local), s.Value(sink.Operands()[0])
	last := s.Choose(s.Lt(s.Int(0), n), func() *ir.Node { return s.Index(local, s.Plus(n, -1)) }, func() *ir.Node { return identity })
	totals := s.allGather(s.one(last), "offsets of a scan")
	before := s.mergeRun(sink, identity, s.rank, func(r *ir.Node) *ir.Node { return s.Index(totals, r) })
	start, total := s.placed(sink, n)
	return part{s.Tabulate(last.Type(), n, func(i *ir.Node) *ir.Node { return s.merge(sink, before, s.Index(local, i)) }), start, total}
}

// joinBuckets has each rank merge a share of the buckets, so that the bytes which it moves do not grow with the ranks.
func (s *sharing) joinBuckets(sink *ir.Sink, local *ir.Node) *ir.Node {
	buckets := s.Value(sink.Operands()[0])
	ends := s.Tabulate(integer, s.size, func(r *ir.Node) *ir.Node { return s.shareStart(buckets, s.Plus(r, 1)) })
	lo, hi := s.share(buckets)
	n := s.Sub(hi, lo)
	all := s.expect(s.exchange(local, ends, "reduction of buckets, to their owners"), s.Mul(n, s.size))
	merged := s.Tabulate(local.Type().Elem(), n, func(i *ir.Node) *ir.Node {
		return s.mergeRun(sink, s.Index(all, i), s.Plus(s.size, -1), func(r *ir.Node) *ir.Node { return s.Index(all, s.Add(s.Mul(s.Plus(r, 1), n), i)) })
	})
	return s.expect(s.allGather(merged, "reduction of buckets, from their owners"), buckets)
}

// joinGroups sends each of this rank's groups to the rank that its key names, where they arrive in rank order.
func (s *sharing) joinGroups(sink *ir.Sink, local *ir.Node) part {
	owners := s.Tabulate(integer, s.Len(local), func(i *ir.Node) *ir.Node {
		hash := s.G.Apply(ir.OpHash, s.G.Field(s.Index(local, i), 0))
		return s.Convert(ir.Int64, s.G.Apply(ir.OpMulHigh, hash, s.Convert(ir.Uint64, s.size)))
	})
	order, ends := s.route(owners)
	rows := s.exchange(s.gather(local, order), ends, "shuffle of groups")
	groups := s.G.Stream(ir.Hashing, sink.Types(), sink.Imm(), nil, s.Body(sink.Merge()))
	s.Each(s.Len(rows), func(i *ir.Node) { s.G.Emit(groups, s.Fields(s.Index(rows, i))...) }, groups)
	return s.locate(groups.Results()[0])
}

// selection declares a sink like an old one, with another payload.
func (s *sharing) selection(old *ir.Sink, payload *ir.Type) *ir.Sink {
	keys := old.Types()[:len(old.Types())-1]
	return s.G.Stream(ir.Selecting, append(slices.Clone(keys), payload), old.Imm(), s.Values(old.Operands()), nil)
}

func (s *sharing) joinSelection(sink *ir.Sink, local *ir.Node) *ir.Node {
	rows, best := s.allGather(local, "merge of the first rows"), s.selection(sink, sink.Results()[0].Type().Elem())
	s.Each(s.Len(rows), func(i *ir.Node) { s.G.Emit(best, s.Fields(s.Index(rows, i))...) }, best)
	return best.Results()[0]
}
