package distribute

import (
	"slices"

	"github.com/kiln-dsl/kiln/ir"
)

// divide gives each iteration to the rank that holds the first element which it reads, by the
// loop's plainest access. Any division is right. A good one leaves nothing to fetch.
func (s *sharing) divide(accesses []*ir.Node) {
	zero := s.int(0)
	s.n = s.max(s.Value(s.loop.Arg(0)), zero)
	var bound func(index *ir.Node) *ir.Node // the first iteration that reads from an index on
	var lead part
	if i := slices.IndexFunc(accesses, s.readsOwn); i >= 0 {
		lead = s.arrayOf(accesses[i])
		s.owned, bound = &lead, func(index *ir.Node) *ir.Node { return s.min(index, s.n) }
		s.lo, s.hi = s.outermost(bound(lead.start), bound(s.end(lead)))
		return
	}
	s.lo, s.hi = s.share(s.n)
	access, l := s.plainest(accesses)
	if access == nil {
		return
	}
	const farthest = 1 << 61 // so that no difference overflows
	lead, offset := s.arrayOf(access), s.clamp(l.offset, s.int(-farthest), s.int(farthest))
	bound = func(index *ir.Node) *ir.Node {
		return s.min(s.ceilDiv(s.max(s.sub(index, offset), zero), s.max(l.slope, s.int(1))), s.n)
	}
	// The iterations that read outside the array would all fall to the first and last ranks.
	astray := s.sub(s.n, s.sub(bound(lead.total), bound(zero)))
	suits := s.and(s.lt(zero, l.slope), s.le(astray, s.div(s.n, s.int(4))))
	lo, hi := s.outermost(bound(lead.start), bound(s.end(lead)))
	s.lo, s.hi = s.pick(suits, lo, s.lo), s.pick(suits, hi, s.hi)
}

// outermost stretches the ranges of the first and last ranks to the ends of the loop.
func (s *sharing) outermost(lo, hi *ir.Node) (_, _ *ir.Node) {
	return s.pick(s.eq(s.rank, s.int(0)), s.int(0), lo), s.pick(s.eq(s.plus(s.rank, 1), s.size), s.n, hi)
}

// A line is roughly where an iteration starts to read: slope times its number, plus offset.
type line struct{ slope, offset *ir.Node }

func isZero(x *ir.Node) bool {
	c, ok := x.Int()
	return ok && c == 0
}

// plainest returns an access that follows the loop's counter, best with no offset, or nil.
func (s *sharing) plainest(accesses []*ir.Node) (best *ir.Node, its line) {
	lines := map[*ir.Node]*line{}
	for _, n := range accesses {
		if l := s.lineOf(n.Arg(1), lines); l != nil && !isZero(l.slope) && (best == nil || isZero(l.offset) && !isZero(its.offset)) {
			best, its = n, *l
		}
	}
	return best, its
}

// lineOf returns nil if v follows no line.
func (s *sharing) lineOf(v *ir.Node, known map[*ir.Node]*line) (l *line) {
	v = unchecked(v)
	if l, ok := known[v]; ok || v.Kind() != ir.Int64 {
		return l
	}
	defer func() { known[v] = l }()
	zero := s.int(0)
	switch op, x := v.Op(), s.invariant(v); {
	case x != nil:
		return &line{zero, x}
	case v == s.counter():
		return &line{s.int(1), zero}
	case countOf(v) != nil:
		return &line{zero, zero}
	case !slices.Contains([]ir.Op{ir.OpAdd, ir.OpSub, ir.OpMul, ir.OpMin, ir.OpMax}, op):
		return nil
	}
	x, y := s.lineOf(v.Arg(0), known), s.lineOf(v.Arg(1), known)
	switch op := v.Op(); {
	case x == nil || y == nil:
		return nil
	case op == ir.OpAdd || op == ir.OpSub:
		return &line{s.g.Apply(op, x.slope, y.slope), s.g.Apply(op, x.offset, y.offset)}
	case isZero(x.slope):
		x, y = y, x
	}
	switch {
	case !isZero(y.slope):
		return nil
	case v.Op() != ir.OpMul:
		return x // it is clamped
	}
	times := func(factor *ir.Node) *ir.Node {
		if isZero(factor) { // which the graph keeps apart from a factor that may trap
			return zero
		}
		return s.mul(factor, y.offset)
	}
	return &line{times(x.slope), times(x.offset)}
}

// invariant returns the replacement of an integer that is known before the loop, or nil.
func (s *sharing) invariant(v *ir.Node) *ir.Node {
	switch {
	case !s.inside(v), v.Op() == ir.OpField:
		return s.outer(v)
	case v.Op() != ir.OpLen:
		return nil
	}
	xs := s.outer(v.Arg(0))
	if xs == nil {
		return nil
	}
	return s.asPart(xs, v.Arg(0).Type()).total
}
