package distribute

import (
	"maps"
	"math"
	"slices"

	"github.com/kiln-dsl/kiln/ir"
)

// An interval is code that bounds an integer over this rank's iterations, before they run. Its ends are
// included. They are floats, which cannot wrap round, and exact: one that is not has become the limit of the type.
type interval struct {
	lo, hi  *ir.Node
	reached *ir.Node // false if no iteration can compute the integer
}

// exact is a magnitude up to which floats add and multiply integers without error, even in a long sum.
const exact = 1 << 45

func (b *builder) float(v float64) *ir.Node {
	return b.g.Const(ir.Float64.Type(), math.Float64bits(v))
}

func (b *builder) anything(k ir.Kind) interval {
	if limit := math.Ldexp(1, k.Bits()); !k.IsSigned() {
		return interval{b.float(0), b.float(limit - 1), b.g.Bool(true)}
	}
	limit := math.Ldexp(1, k.Bits()-1)
	return interval{b.float(-limit), b.float(limit - 1), b.g.Bool(true)}
}

func (b *builder) between(lo, hi *ir.Node) interval {
	return b.fit(interval{b.to(ir.Float64, lo), b.to(ir.Float64, hi), b.le(lo, hi)}, lo.Kind())
}

// fits is the condition that x is exact, and that a type holds it.
func (b *builder) fits(x interval, k ir.Kind) *ir.Node {
	all := b.anything(k)
	return b.and(b.le(b.max(all.lo, b.float(-exact)), x.lo), b.le(x.hi, b.min(all.hi, b.float(exact))))
}

// fit allows for wrapping round.
func (b *builder) fit(x interval, k ir.Kind) interval { return b.provided(b.fits(x, k), x, k) }

func (b *builder) provided(cond *ir.Node, x interval, k ir.Kind) interval {
	all := b.anything(k)
	return interval{b.pick(cond, x.lo, all.lo), b.pick(cond, x.hi, all.hi), x.reached}
}

func (b *builder) union(x, y interval) interval {
	end := func(op ir.Op, u, v *ir.Node) *ir.Node {
		return b.pick(x.reached, b.pick(y.reached, b.g.Apply(op, u, v), u), v)
	}
	return interval{end(ir.OpMin, x.lo, y.lo), end(ir.OpMax, x.hi, y.hi), b.g.Apply(ir.OpOr, x.reached, y.reached)}
}

// corners bounds an operation that is monotone in each operand.
func (b *builder) corners(x, y interval, f func(u, v *ir.Node) *ir.Node) interval {
	p, q, r, s := f(x.lo, y.lo), f(x.lo, y.hi), f(x.hi, y.lo), f(x.hi, y.hi)
	return interval{b.min(b.min(p, q), b.min(r, s)), b.max(b.max(p, q), b.max(r, s)), b.and(x.reached, y.reached)}
}

// within keeps the indices from lo up to hi.
func (b *builder) within(x interval, lo, hi *ir.Node) interval {
	x.lo, x.hi = b.max(x.lo, b.to(ir.Float64, lo)), b.min(x.hi, b.to(ir.Float64, b.plus(hi, -1)))
	x.reached = b.and(x.reached, b.le(x.lo, x.hi))
	return x
}

// bounds returns an interval of indices as a range.
func (b *builder) bounds(x interval) (lo, hi *ir.Node) {
	return b.pick(x.reached, b.to(ir.Int64, x.lo), b.int(0)), b.pick(x.reached, b.plus(b.to(ir.Int64, x.hi), 1), b.int(0))
}

// reach returns the indices that an access may read, in an array of the given length.
func (s *sharing) reach(access, length *ir.Node) interval {
	x := s.interval(access.Arg(1))
	if access.Op() != ir.OpView {
		x.hi = s.add(x.hi, s.float(float64(span(access)-1)))
		return s.within(x, s.int(0), length)
	}
	end := formOf(access.Arg(1), s.inside)
	end.add(access.Arg(2), 1, s.inside, new(maxTerms))
	x.hi = s.add(s.sum(end).hi, s.float(-1))
	return s.within(x, s.int(0), length)
}

func (s *sharing) interval(v *ir.Node) interval {
	v = unchecked(v)
	x, known := s.intervals[v]
	if !known {
		if f := formOf(v, s.inside); v.Kind() == ir.Int64 && f[v] == 0 {
			x = s.sum(f)
		} else {
			x = s.term(v)
		}
		s.intervals[v] = x
	}
	return x
}

// sum bounds a form.
func (s *sharing) sum(f form) interval {
	x, safe := s.direct(f)
	lo, loSafe := s.direct(s.extreme(f, -1))
	hi, hiSafe := s.direct(s.extreme(f, 1))
	// If the plain bounds fit, then so does every count, and no step of an extreme has wrapped round.
	x.lo, x.hi = s.pick(loSafe, s.max(x.lo, lo.lo), x.lo), s.pick(hiSafe, s.min(x.hi, hi.hi), x.hi)
	return s.provided(safe, x, ir.Int64)
}

// direct adds the bounds of the terms, which is right if the condition holds.
func (s *sharing) direct(f form) (x interval, safe *ir.Node) {
	x, safe = interval{s.float(float64(f[nil])), s.float(float64(f[nil])), s.g.Bool(true)}, s.g.Bool(true)
	for _, v := range f.terms() {
		t, factor := s.interval(v), s.float(float64(f[v]))
		if t.lo, t.hi = s.mul(t.lo, factor), s.mul(t.hi, factor); f[v] < 0 {
			t.lo, t.hi = t.hi, t.lo
		}
		x, safe = interval{s.add(x.lo, t.lo), s.add(x.hi, t.hi), s.and(x.reached, t.reached)}, s.and(safe, s.fits(t, ir.Int64))
	}
	return x, safe
}

// extreme replaces the counters of inner loops with their first or last values, whichever move the sum in a direction.
func (s *sharing) extreme(f form, direction int64) form {
	f = maps.Clone(f)
	for {
		terms := f.terms()
		i := slices.IndexFunc(terms, func(v *ir.Node) bool {
			return s.inside(v) && v != s.counter() && countOf(v) != nil && max(f[v], -f[v]) <= maxFactor
		})
		if i < 0 {
			return f
		}
		counter, factor := terms[i], f[terms[i]]
		if delete(f, counter); factor*direction > 0 {
			f.add(countOf(counter), factor, s.inside, new(maxTerms))
			f[nil] -= factor
		}
	}
}

// term bounds an integer that is not a sum.
func (s *sharing) term(v *ir.Node) interval {
	k := v.Kind()
	if x := s.invariant(v); x != nil {
		return s.between(x, x)
	}
	if v == s.counter() {
		return s.between(s.lo, s.plus(s.hi, -1))
	}
	if count := countOf(v); count != nil {
		n := s.interval(count)
		return interval{s.float(0), s.max(s.add(n.hi, s.float(-1)), s.float(0)), s.and(n.reached, s.lt(s.float(0), n.hi))}
	}
	switch def := v.Def(); def.Op() {
	case ir.OpIf:
		return s.union(s.interval(def.Regions()[0].Results()[v.Imm()]), s.interval(def.Regions()[1].Results()[v.Imm()]))
	case ir.OpSelect:
		return s.union(s.interval(v.Arg(1)), s.interval(v.Arg(2)))
	case ir.OpIndex, ir.OpField:
		return s.loaded(v)
	case ir.OpConvert:
		if v.Arg(0).Kind().IsInteger() {
			return s.fit(s.interval(v.Arg(0)), k)
		}
	case ir.OpAdd, ir.OpSub, ir.OpMul, ir.OpMin, ir.OpMax, ir.OpDiv, ir.OpRem, ir.OpAnd, ir.OpShl, ir.OpShr:
		return s.arithmetic(v, s.interval(v.Arg(0)), s.interval(v.Arg(1)))
	}
	return s.anything(k)
}

func (s *sharing) arithmetic(v *ir.Node, x, y interval) interval {
	op, k, zero, one := v.Op(), v.Kind(), s.float(0), s.float(1)
	apply := func(u, v *ir.Node) *ir.Node { return s.g.Apply(op, u, v) }
	quotient := func(u, v *ir.Node) *ir.Node { return s.g.Apply(ir.OpFloor, s.div(u, s.max(v, one))) }
	natural, reached := s.and(s.le(zero, x.lo), s.fits(x, k)), s.and(x.reached, y.reached)
	switch op {
	case ir.OpMin, ir.OpMax:
		return s.corners(x, y, apply)
	case ir.OpDiv:
		return s.provided(s.and(natural, s.le(one, y.lo)), s.corners(x, y, quotient), k)
	case ir.OpRem:
		small := s.lt(x.hi, y.lo)
		rest := interval{s.pick(small, x.lo, zero), s.pick(small, x.hi, s.min(x.hi, s.add(y.hi, s.float(-1)))), reached}
		return s.provided(s.and(natural, s.le(one, y.lo)), rest, k)
	case ir.OpAnd:
		return s.provided(s.le(zero, y.lo), interval{zero, y.hi, reached}, k)
	case ir.OpShl, ir.OpShr:
		count, known := v.Arg(1).Int()
		if !known || count < 0 || count > 62 {
			return s.anything(k)
		}
		scale := s.float(math.Ldexp(1, int(count)))
		if op == ir.OpShl {
			return s.fit(interval{s.mul(x.lo, scale), s.mul(x.hi, scale), reached}, k)
		}
		return interval{quotient(x.lo, scale), quotient(x.hi, scale), reached}
	}
	return s.provided(s.and(s.fits(x, k), s.fits(y, k)), s.fit(s.corners(x, y, apply), k), k)
}

// loaded bounds an element of an array from outside the loop, or a field of one, by the least and greatest that can be read.
func (s *sharing) loaded(v *ir.Node) interval {
	var path []int
	read := v
	for ; read.Op() == ir.OpField; read = unchecked(read.Arg(0)) {
		path = slices.Insert(path, 0, int(read.Imm()))
	}
	if !readsOne(read) {
		return s.anything(v.Kind())
	}
	from, partitioned := s.sources[read]
	if !partitioned {
		if from = (source{elements: s.outer(read.Arg(0)), base: s.int(0)}); from.elements == nil {
			return s.anything(v.Kind())
		}
	}
	elements := from.elements
	if from.positions == nil {
		lo, hi := s.bounds(s.within(s.interval(read.Arg(1)), from.base, s.add(from.base, s.len(elements))))
		elements = s.slice(elements, s.sub(lo, from.base), s.sub(hi, from.base))
	}
	least, greatest := v.Kind().Limits()
	widen := func(p []*ir.Node) []*ir.Node { return []*ir.Node{s.min(p[0], p[2]), s.max(p[1], p[3])} }
	ends := s.g.Reduce([]*ir.Node{s.g.Const(v.Type(), greatest), s.g.Const(v.Type(), least)}, true, widen)
	s.each(s.len(elements), func(i *ir.Node) {
		x := s.g.Part(s.g.Like(read, elements, i), path)
		s.g.Fold(ends, func(so []*ir.Node) []*ir.Node { return widen([]*ir.Node{so[0], so[1], x, x}) })
	}, ends)
	return s.between(ends.Results()[0], ends.Results()[1])
}
