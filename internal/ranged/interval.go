package ranged

import (
	"maps"
	"math"
	"slices"

	"github.com/kiln-dsl/kiln/ir"
)

// An Interval is code that bounds an integer over a range of iterations, before they run. Its ends are
// included. They are floats, which cannot wrap round, and exact: one that is not has become the limit of the type.
type Interval struct {
	lo, hi  *ir.Node
	reached *ir.Node // false if no iteration can compute the integer
}

// exact is a magnitude up to which floats add and multiply integers without error, even in a long sum.
const exact = 1 << 45

func (b Builder) float(v float64) *ir.Node {
	return b.G.Const(ir.Float64.Type(), math.Float64bits(v))
}

func (b Builder) anything(k ir.Kind) Interval {
	if limit := math.Ldexp(1, k.Bits()); !k.IsSigned() {
		return Interval{b.float(0), b.float(limit - 1), b.G.Bool(true)}
	}
	limit := math.Ldexp(1, k.Bits()-1)
	return Interval{b.float(-limit), b.float(limit - 1), b.G.Bool(true)}
}

func (b Builder) between(lo, hi *ir.Node) Interval {
	return b.fit(Interval{b.Convert(ir.Float64, lo), b.Convert(ir.Float64, hi), b.Le(lo, hi)}, lo.Kind())
}

// fits is the condition that x is exact, and that a type holds it.
func (b Builder) fits(x Interval, k ir.Kind) *ir.Node {
	all := b.anything(k)
	return b.And(b.Le(b.Max(all.lo, b.float(-exact)), x.lo), b.Le(x.hi, b.Min(all.hi, b.float(exact))))
}

// fit allows for wrapping round.
func (b Builder) fit(x Interval, k ir.Kind) Interval { return b.provided(b.fits(x, k), x, k) }

func (b Builder) provided(cond *ir.Node, x Interval, k ir.Kind) Interval {
	all := b.anything(k)
	return Interval{b.Pick(cond, x.lo, all.lo), b.Pick(cond, x.hi, all.hi), x.reached}
}

// Union bounds what is either of two integers.
func (b Builder) Union(x, y Interval) Interval {
	end := func(op ir.Op, u, v *ir.Node) *ir.Node {
		return b.Pick(x.reached, b.Pick(y.reached, b.G.Apply(op, u, v), u), v)
	}
	return Interval{end(ir.OpMin, x.lo, y.lo), end(ir.OpMax, x.hi, y.hi), b.G.Apply(ir.OpOr, x.reached, y.reached)}
}

// corners bounds an operation that is monotone in each operand.
func (b Builder) corners(x, y Interval, f func(u, v *ir.Node) *ir.Node) Interval {
	p, q, r, t := f(x.lo, y.lo), f(x.lo, y.hi), f(x.hi, y.lo), f(x.hi, y.hi)
	return Interval{b.Min(b.Min(p, q), b.Min(r, t)), b.Max(b.Max(p, q), b.Max(r, t)), b.And(x.reached, y.reached)}
}

// within keeps the indices from lo up to hi.
func (b Builder) within(x Interval, lo, hi *ir.Node) Interval {
	x.lo, x.hi = b.Max(x.lo, b.Convert(ir.Float64, lo)), b.Min(x.hi, b.Convert(ir.Float64, b.Plus(hi, -1)))
	x.reached = b.And(x.reached, b.Le(x.lo, x.hi))
	return x
}

// Bounds returns an interval of indices as a range.
func (b Builder) Bounds(x Interval) (lo, hi *ir.Node) {
	return b.Pick(x.reached, b.Convert(ir.Int64, x.lo), b.Int(0)), b.Pick(x.reached, b.Plus(b.Convert(ir.Int64, x.hi), 1), b.Int(0))
}

// Reach returns the indices that an access may read, in an array of the given length.
func (l *Loop) Reach(access, length *ir.Node) Interval {
	x := l.interval(access.Arg(1))
	if access.Op() != ir.OpView {
		x.hi = l.Add(x.hi, l.float(float64(Span(access)-1)))
		return l.within(x, l.Int(0), length)
	}
	end := FormOf(access.Arg(1), l.Inside)
	end.add(access.Arg(2), 1, l.Inside, new(maxTerms))
	x.hi = l.Add(l.sum(end).hi, l.float(-1))
	return l.within(x, l.Int(0), length)
}

func (l *Loop) interval(v *ir.Node) Interval {
	v = Unchecked(v)
	x, known := l.intervals[v]
	if !known {
		if f := FormOf(v, l.Inside); v.Kind() == ir.Int64 && f[v] == 0 {
			x = l.sum(f)
		} else {
			x = l.term(v)
		}
		l.intervals[v] = x
	}
	return x
}

// sum bounds a form.
func (l *Loop) sum(f Form) Interval {
	x, safe := l.direct(f)
	lo, loSafe := l.direct(l.extreme(f, -1))
	hi, hiSafe := l.direct(l.extreme(f, 1))
	// If the plain bounds fit, then so does every count, and no step of an extreme has wrapped round.
	x.lo, x.hi = l.Pick(loSafe, l.Max(x.lo, lo.lo), x.lo), l.Pick(hiSafe, l.Min(x.hi, hi.hi), x.hi)
	return l.provided(safe, x, ir.Int64)
}

// direct adds the bounds of the terms, which is right if the condition holds.
func (l *Loop) direct(f Form) (x Interval, safe *ir.Node) {
	x, safe = Interval{l.float(float64(f[nil])), l.float(float64(f[nil])), l.G.Bool(true)}, l.G.Bool(true)
	for _, v := range f.Terms() {
		t, factor := l.interval(v), l.float(float64(f[v]))
		if t.lo, t.hi = l.Mul(t.lo, factor), l.Mul(t.hi, factor); f[v] < 0 {
			t.lo, t.hi = t.hi, t.lo
		}
		x, safe = Interval{l.Add(x.lo, t.lo), l.Add(x.hi, t.hi), l.And(x.reached, t.reached)}, l.And(safe, l.fits(t, ir.Int64))
	}
	return x, safe
}

// extreme replaces the counters of inner loops with their first or last values, whichever move the sum in a direction.
func (l *Loop) extreme(f Form, direction int64) Form {
	f = maps.Clone(f)
	for {
		terms := f.Terms()
		i := slices.IndexFunc(terms, func(v *ir.Node) bool {
			return l.Inside(v) && v != l.Counter() && CountOf(v) != nil && max(f[v], -f[v]) <= maxFactor
		})
		if i < 0 {
			return f
		}
		counter, factor := terms[i], f[terms[i]]
		delete(f, counter)
		if factor*direction > 0 {
			f.add(CountOf(counter), factor, l.Inside, new(maxTerms))
			f[nil] -= factor
		}
	}
}

// term bounds an integer that is not a sum.
func (l *Loop) term(v *ir.Node) Interval {
	k := v.Kind()
	if x := l.Invariant(v); x != nil {
		point := l.Convert(ir.Float64, x)
		return l.fit(Interval{point, point, l.G.Bool(true)}, k)
	}
	if v == l.Counter() {
		return l.between(l.Lo, l.Plus(l.Hi, -1))
	}
	if count := CountOf(v); count != nil {
		n := l.interval(count)
		return Interval{l.float(0), l.Max(l.Add(n.hi, l.float(-1)), l.float(0)), l.And(n.reached, l.Lt(l.float(0), n.hi))}
	}
	switch def := v.Def(); def.Op() {
	case ir.OpIf:
		return l.Union(l.interval(def.Regions()[0].Results()[v.Imm()]), l.interval(def.Regions()[1].Results()[v.Imm()]))
	case ir.OpSelect:
		return l.Union(l.interval(v.Arg(1)), l.interval(v.Arg(2)))
	case ir.OpIndex, ir.OpField:
		return l.loaded(v)
	case ir.OpConvert:
		if v.Arg(0).Kind().IsInteger() {
			return l.fit(l.interval(v.Arg(0)), k)
		}
	case ir.OpAdd, ir.OpSub, ir.OpMul, ir.OpMin, ir.OpMax, ir.OpDiv, ir.OpRem, ir.OpAnd, ir.OpShl, ir.OpShr:
		return l.arithmetic(v, l.interval(v.Arg(0)), l.interval(v.Arg(1)))
	}
	return l.anything(k)
}

func (l *Loop) arithmetic(v *ir.Node, x, y Interval) Interval {
	op, k, zero, one := v.Op(), v.Kind(), l.float(0), l.float(1)
	apply := func(u, v *ir.Node) *ir.Node { return l.G.Apply(op, u, v) }
	quotient := func(u, v *ir.Node) *ir.Node { return l.G.Apply(ir.OpFloor, l.Div(u, l.Max(v, one))) }
	natural, reached := l.And(l.Le(zero, x.lo), l.fits(x, k)), l.And(x.reached, y.reached)
	switch op {
	case ir.OpMin, ir.OpMax:
		return l.corners(x, y, apply)
	case ir.OpDiv:
		return l.provided(l.And(natural, l.Le(one, y.lo)), l.corners(x, y, quotient), k)
	case ir.OpRem:
		small := l.Lt(x.hi, y.lo)
		rest := Interval{l.Pick(small, x.lo, zero), l.Pick(small, x.hi, l.Min(x.hi, l.Add(y.hi, l.float(-1)))), reached}
		return l.provided(l.And(natural, l.Le(one, y.lo)), rest, k)
	case ir.OpAnd:
		return l.provided(l.Le(zero, y.lo), Interval{zero, y.hi, reached}, k)
	case ir.OpShl, ir.OpShr:
		count, known := v.Arg(1).Int()
		if !known || count < 0 || count > 62 {
			return l.anything(k)
		}
		scale := l.float(math.Ldexp(1, int(count)))
		if op == ir.OpShl {
			return l.fit(Interval{l.Mul(x.lo, scale), l.Mul(x.hi, scale), reached}, k)
		}
		return Interval{quotient(x.lo, scale), quotient(x.hi, scale), reached}
	}
	return l.provided(l.And(l.fits(x, k), l.fits(y, k)), l.fit(l.corners(x, y, apply), k), k)
}

// loaded bounds an element of an array from outside the loop, or a field of one, by the least and greatest that can be read.
func (l *Loop) loaded(v *ir.Node) Interval {
	var path []int
	read := v
	for ; read.Op() == ir.OpField; read = Unchecked(read.Arg(0)) {
		path = slices.Insert(path, 0, int(read.Imm()))
	}
	if !ReadsOne(read) || !l.Scans {
		return l.anything(v.Kind())
	}
	from, partitioned := l.Sources[read]
	if !partitioned {
		if from = (Source{Elements: l.Outer(read.Arg(0)), Base: l.Int(0)}); from.Elements == nil {
			return l.anything(v.Kind())
		}
	}
	elements := from.Elements
	if from.Positions == nil {
		lo, hi := l.Bounds(l.within(l.interval(read.Arg(1)), from.Base, l.Add(from.Base, l.Len(elements))))
		elements = l.Slice(elements, l.Sub(lo, from.Base), l.Sub(hi, from.Base))
	}
	least, greatest := v.Kind().Limits()
	widen := func(p []*ir.Node) []*ir.Node { return []*ir.Node{l.Min(p[0], p[2]), l.Max(p[1], p[3])} }
	ends := l.G.Reduce([]*ir.Node{l.G.Const(v.Type(), greatest), l.G.Const(v.Type(), least)}, true, widen)
	l.Each(l.Len(elements), func(i *ir.Node) {
		x := l.G.Part(l.G.Like(read, elements, i), path)
		l.G.Fold(ends, func(so []*ir.Node) []*ir.Node { return widen([]*ir.Node{so[0], so[1], x, x}) })
	}, ends)
	return l.between(ends.Results()[0], ends.Results()[1])
}
