package distribute

import (
	"slices"

	"github.com/kiln-dsl/kiln/internal/ranged"
	"github.com/kiln-dsl/kiln/ir"
)

// divide gives each iteration to the rank that holds the first element which it reads, by the
// loop's plainest access. Any division is right. A good one leaves nothing to fetch.
func (s *sharing) divide(v *survey) {
	zero := s.Int(0)
	s.n = s.Max(s.Value(s.Node.Arg(0)), zero)
	if i := slices.IndexFunc(v.accesses, s.readsOwn); i >= 0 {
		s.owned = new(s.arrayOf(v.accesses[i]))
	} else if v.along != nil {
		s.owned = new(s.partOf(v.along))
	}
	if s.owned != nil {
		s.Lo, s.Hi = s.outermost(s.Min(s.owned.start, s.n), s.Min(s.end(*s.owned), s.n))
		return
	}
	s.Lo, s.Hi = s.share(s.n)
	access, l := s.plainest(v.accesses)
	if access == nil {
		return
	}
	const farthest = 1 << 61 // so that no difference overflows
	lead, offset := s.arrayOf(access), s.Clamp(l.offset, s.Int(-farthest), s.Int(farthest))
	bound := func(index *ir.Node) *ir.Node { // the first iteration that reads from an index on
		return s.Min(s.CeilDiv(s.Max(s.Sub(index, offset), zero), s.Max(l.slope, s.Int(1))), s.n)
	}
	// The iterations that read outside the array would all fall to the first and last ranks.
	astray := s.Sub(s.n, s.Sub(bound(lead.total), bound(zero)))
	suits := s.And(s.Lt(zero, l.slope), s.Le(astray, s.Div(s.n, s.Int(4))))
	lo, hi := s.outermost(bound(lead.start), bound(s.end(lead)))
	s.Lo, s.Hi = s.Pick(suits, lo, s.Lo), s.Pick(suits, hi, s.Hi)
}

// outermost stretches the ranges of the first and last ranks to the ends of the loop.
func (s *sharing) outermost(lo, hi *ir.Node) (_, _ *ir.Node) {
	return s.Pick(s.Eq(s.rank, s.Int(0)), s.Int(0), lo), s.Pick(s.Eq(s.Plus(s.rank, 1), s.size), s.n, hi)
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
	v = ranged.Unchecked(v)
	if l, ok := known[v]; ok || v.Kind() != ir.Int64 {
		return l
	}
	defer func() { known[v] = l }()
	zero := s.Int(0)
	switch op, x := v.Op(), s.Invariant(v); {
	case x != nil:
		return &line{zero, x}
	case v == s.Counter():
		return &line{s.Int(1), zero}
	case ranged.CountOf(v) != nil:
		return &line{zero, zero}
	case !slices.Contains([]ir.Op{ir.OpAdd, ir.OpSub, ir.OpMul, ir.OpDiv, ir.OpRem, ir.OpMin, ir.OpMax}, op):
		return nil
	}
	x, y := s.lineOf(v.Arg(0), known), s.lineOf(v.Arg(1), known)
	switch op := v.Op(); {
	case x == nil || y == nil:
		return nil
	case op == ir.OpAdd || op == ir.OpSub:
		return &line{s.G.Apply(op, x.slope, y.slope), s.G.Apply(op, x.offset, y.offset)}
	case op == ir.OpDiv || op == ir.OpRem:
		if isZero(x.slope) && isZero(y.slope) { // its check has kept it in the loop
			return &line{zero, zero}
		}
		return nil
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
		return s.Mul(factor, y.offset)
	}
	return &line{times(x.slope), times(x.offset)}
}
