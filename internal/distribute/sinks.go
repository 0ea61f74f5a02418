package distribute

import (
	"slices"

	"github.com/kiln-dsl/kiln/ir"
)

// run adds this rank's iterations, and then joins what the sinks of all ranks have gathered.
func (s *sharing) run() {
	var kept, added, reductions []*ir.Sink
	for _, sink := range s.s.Sinks(s.loop) {
		if sink.Kind() != ir.Selecting {
			kept = append(kept, sink)
			continue
		}
		// The keys go along with the payloads, since the best of each rank will be compared again.
		best := s.selection(sink, ir.TupleOf(sink.Types()...))
		added, s.diverted[sink] = append(added, best), func(row []*ir.Node) { s.g.Emit(best, append(row[:len(row)-1:len(row)-1], s.g.Tuple(row...))...) }
	}
	s.Loop(s.sub(s.hi, s.lo), kept, added, s.iterate)
	for _, sink := range s.s.Sinks(s.loop) {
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
		return s.lo, s.n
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
	return s.tabulate(x.Type(), s.int(1), func(*ir.Node) *ir.Node { return x })
}

// joinReductions has every rank merge the results of all in rank order, so that all get the same bits.
func (s *sharing) joinReductions(sinks []*ir.Sink) {
	var old []*ir.Node
	for _, sink := range sinks {
		old = append(old, sink.Results()...)
	}
	all := s.allGather(s.one(s.g.Tuple(s.Values(old)...)), "reduction")
	s.BindAll(old, s.g.For(s.plus(s.size, -1), s.fields(s.index(all, s.int(0))), func(p []*ir.Node) (merged []*ir.Node) {
		totals, next := p[1:], s.fields(s.index(all, s.plus(p[0], 1)))
		for _, sink := range sinks {
			lo, hi := len(merged), len(merged)+len(sink.Results())
			merged = append(merged, s.Inline(sink.Merge(), slices.Concat(totals[lo:hi], next[lo:hi])...)...)
		}
		return merged
	}))
}

// mergeRun merges a total with n values in order.
func (s *sharing) mergeRun(sink *ir.Sink, total, n *ir.Node, value func(i *ir.Node) *ir.Node) *ir.Node {
	return s.g.For(n, []*ir.Node{total}, func(p []*ir.Node) []*ir.Node { return []*ir.Node{s.merge(sink, p[1], value(p[0]))} })[0]
}

func (s *sharing) joinScan(sink *ir.Sink, local *ir.Node) part {
	n, identity := s.len(local), s.Value(sink.Operands()[0])
	last := s.choose(s.lt(s.int(0), n), func() *ir.Node { return s.index(local, s.plus(n, -1)) }, func() *ir.Node { return identity })
	totals := s.allGather(s.one(last), "offsets of a scan")
	before := s.mergeRun(sink, identity, s.rank, func(r *ir.Node) *ir.Node { return s.index(totals, r) })
	start, total := s.placed(sink, n)
	return part{s.tabulate(last.Type(), n, func(i *ir.Node) *ir.Node { return s.merge(sink, before, s.index(local, i)) }), start, total}
}

// joinBuckets has each rank merge a share of the buckets, so that the bytes which it moves do not grow with the ranks.
func (s *sharing) joinBuckets(sink *ir.Sink, local *ir.Node) *ir.Node {
	buckets := s.Value(sink.Operands()[0])
	ends := s.tabulate(integer, s.size, func(r *ir.Node) *ir.Node { return s.shareStart(buckets, s.plus(r, 1)) })
	lo, hi := s.share(buckets)
	n := s.sub(hi, lo)
	all := s.expect(s.exchange(local, ends, "reduction of buckets, to their owners"), s.mul(n, s.size))
	merged := s.tabulate(local.Type().Elem(), n, func(i *ir.Node) *ir.Node {
		return s.mergeRun(sink, s.index(all, i), s.plus(s.size, -1), func(r *ir.Node) *ir.Node { return s.index(all, s.add(s.mul(s.plus(r, 1), n), i)) })
	})
	return s.expect(s.allGather(merged, "reduction of buckets, from their owners"), buckets)
}

// joinGroups sends each of this rank's groups to the rank that its key names, where they arrive in rank order.
func (s *sharing) joinGroups(sink *ir.Sink, local *ir.Node) part {
	owners := s.tabulate(integer, s.len(local), func(i *ir.Node) *ir.Node {
		hash := s.g.Apply(ir.OpHash, s.g.Field(s.index(local, i), 0))
		return s.to(ir.Int64, s.g.Apply(ir.OpMulHigh, hash, s.to(ir.Uint64, s.size)))
	})
	order, ends := s.route(owners)
	rows := s.exchange(s.gather(local, order), ends, "shuffle of groups")
	groups := s.g.Stream(ir.Hashing, sink.Types(), sink.Imm(), nil, s.Body(sink.Merge()))
	s.each(s.len(rows), func(i *ir.Node) { s.g.Emit(groups, s.fields(s.index(rows, i))...) }, groups)
	return s.locate(groups.Results()[0])
}

// selection declares a sink like an old one, with another payload.
func (s *sharing) selection(old *ir.Sink, payload *ir.Type) *ir.Sink {
	keys := old.Types()[:len(old.Types())-1]
	return s.g.Stream(ir.Selecting, append(slices.Clone(keys), payload), old.Imm(), s.Values(old.Operands()), nil)
}

func (s *sharing) joinSelection(sink *ir.Sink, local *ir.Node) *ir.Node {
	rows, best := s.allGather(local, "merge of the first rows"), s.selection(sink, sink.Results()[0].Type().Elem())
	s.each(s.len(rows), func(i *ir.Node) { s.g.Emit(best, s.fields(s.index(rows, i))...) }, best)
	return best.Results()[0]
}
