package kernel

import (
	"slices"

	"github.com/kiln-dsl/kiln/internal/plan"
	"github.com/kiln-dsl/kiln/ir"
)

// invariant returns a value from outside the loop that equals n, or nil.
func (u *Unit) invariant(n, loop *ir.Node) *ir.Node {
	for _, v := range n.Equals() {
		if !u.Inside(v, loop) {
			return v
		}
	}
	return nil
}

// Work estimates one iteration of a loop of any kind, in terms of what is known before it starts.
func (u *Unit) Work(loop *ir.Node) plan.Work { return u.workWithout(loop, nil) }

// workWithout leaves out some inner loops.
func (u *Unit) workWithout(loop *ir.Node, skipped []*ir.Node) (w plan.Work) {
	var block func(b *ir.Block, times []plan.Slot)
	block = func(b *ir.Block, times []plan.Slot) {
		own := 1
		for _, n := range u.Nodes(b) {
			if slices.Contains(skipped, n) {
				continue
			}
			if cost, exact := u.Cost(n); exact {
				own += cost
				continue
			}
			inner := times
			w.Irregular = w.Irregular || n.Op() == ir.OpCall || n.Op() == ir.OpForeign
			if n.Op().Iterates() {
				var trips *ir.Node
				if n.Op() != ir.OpWhile {
					trips = u.invariant(n.Arg(0), loop)
				}
				if trips == nil {
					w.Irregular = true
					continue
				}
				inner = append(slices.Clip(times), u.slot(trips).Slot)
			}
			for _, region := range u.Regions(n) {
				block(region, inner)
			}
		}
		w.Terms = append(w.Terms, plan.Term{Coefficient: float64(own), Factors: times})
	}
	if block(loop.Body(), nil); loop.Op() == ir.OpWhile {
		block(loop.Regions()[0], nil)
	}
	return w
}

// SharedWork guesses the work of the parallel loops in a sequential one, with each run once. Unlike
// [Unit.Work] it ignores the rest, and always has an answer: a size that cannot be told is taken to be small.
func (u *Unit) SharedWork(loop *ir.Node) (w plan.Work) {
	const guessedTrips = 16
	var block func(b *ir.Block, shared bool, each plan.Term)
	block = func(b *ir.Block, shared bool, each plan.Term) {
		own := 1
		for _, n := range u.Nodes(b) {
			inner, counts := each, shared || n.Op() == ir.OpLoop
			if cost, exact := u.Cost(n); exact && shared {
				own += cost
				continue
			}
			if counts && n.Op().Iterates() {
				if size, ok := u.likelySize(n, loop); ok {
					inner.Factors = append(slices.Clip(each.Factors), size)
				} else {
					inner.Coefficient *= guessedTrips
				}
			}
			for _, region := range u.Regions(n) {
				block(region, counts, inner)
			}
		}
		if shared {
			w.Terms = append(w.Terms, plan.Term{Coefficient: each.Coefficient * float64(own), Factors: each.Factors})
		}
	}
	for _, b := range loop.Regions() {
		block(b, false, plan.Term{Coefficient: 1})
	}
	return w
}

// likelySize returns a number from before a loop that the trips of one inside it are likely to be near: n for n - i.
func (u *Unit) likelySize(inner, loop *ir.Node) (size plan.Slot, ok bool) {
	var find func(n *ir.Node, depth int) bool
	find = func(n *ir.Node, depth int) bool {
		owner := n.Home().Owner()
		switch op := n.Op(); {
		case op == ir.OpConst && depth > 0, depth > 12:
			return false
		case !u.Inside(n, loop):
			size = u.slot(n).Slot + plan.Slot(u.slot(n).Words()-1) // of a slice, its length
			return true
		case op == ir.OpParam && (owner.Op() == ir.OpFor || owner.Op() == ir.OpWhile || n.Imm() == 0 && owner.Op() == ir.OpLoop):
			return find(owner.Arg(int(n.Imm())), depth+1) // its first value, or an index's count
		case op == ir.OpView:
			return find(n.Arg(2), depth+1)
		case op == ir.OpGuard, op == ir.OpAfter, op == ir.OpAgree, op == ir.OpPin, op == ir.OpLen, op == ir.OpDiv:
			return find(n.Arg(0), depth+1)
		case op == ir.OpAdd, op == ir.OpSub, op == ir.OpMul, op == ir.OpMax, op == ir.OpMin:
			return find(n.Arg(0), depth+1) || find(n.Arg(1), depth+1)
		}
		return false
	}
	ok = inner.Op() != ir.OpWhile && find(inner.Arg(0), 0)
	return size, ok
}
