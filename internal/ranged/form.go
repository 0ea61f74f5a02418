package ranged

import (
	"cmp"
	"maps"
	"slices"

	"github.com/kiln-dsl/kiln/ir"
)

// Unchecked returns the value that v is once its checks have passed.
func Unchecked(v *ir.Node) *ir.Node {
	for v.Op().Forwards() {
		v = v.Arg(0)
	}
	return v
}

// CountOf returns the number of iterations of the loop that v counts, or nil.
func CountOf(v *ir.Node) *ir.Node {
	if v.Op() != ir.OpParam || v.Imm() != 0 {
		return nil
	}
	if loop := v.Home().Owner(); loop != nil && (loop.Op() == ir.OpLoop || loop.Op() == ir.OpFor) && loop.Body() == v.Home() {
		return loop.Arg(0)
	}
	return nil
}

// A Form is an Int64 as a sum of values with small constant factors. It lets terms cancel: the
// elements from start, of which there are end-start, reach no further than end. The factor of nil is a constant term.
type Form map[*ir.Node]int64

const (
	maxFactor = 1 << 16
	maxTerms  = 64 // that are looked at
)

// FormOf takes v apart as far as it is computed by the nodes that inside accepts.
func FormOf(v *ir.Node, inside func(*ir.Node) bool) Form {
	f := Form{}
	f.add(v, 1, inside, new(maxTerms))
	return f
}

func (f Form) add(v *ir.Node, factor int64, inside func(*ir.Node) bool, budget *int) {
	v = Unchecked(v)
	if *budget--; *budget > 0 && inside(v) {
		switch v.Op() {
		case ir.OpAdd, ir.OpSub:
			f.add(v.Arg(0), factor, inside, budget)
			if v.Op() == ir.OpSub {
				factor = -factor
			}
			f.add(v.Arg(1), factor, inside, budget)
			return
		case ir.OpNeg:
			f.add(v.Arg(0), -factor, inside, budget)
			return
		case ir.OpMul:
			if c, ok := v.Arg(1).Int(); ok && max(c, -c, factor, -factor) <= maxFactor && c >= -maxFactor {
				f.add(v.Arg(0), factor*c, inside, budget)
				return
			}
		}
	}
	if f[v] += factor; f[v] == 0 {
		delete(f, v)
	}
}

// Terms returns the values, the latest first. So a counter comes before whatever its count is made of.
func (f Form) Terms() []*ir.Node {
	terms := slices.DeleteFunc(slices.Collect(maps.Keys(f)), func(v *ir.Node) bool { return v == nil })
	slices.SortFunc(terms, func(a, b *ir.Node) int { return cmp.Compare(b.ID(), a.ID()) })
	return terms
}
