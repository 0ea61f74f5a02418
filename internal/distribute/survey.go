package distribute

import (
	"slices"

	"github.com/kiln-dsl/kiln/ir"
)

// A survey is how a parallel loop uses the parts from outside it.
type survey struct {
	level    level      // the highest among the accesses; the ranks share the loop unless that is whole
	accesses []*ir.Node // of some elements
	gathered []*ir.Node // values from outside that it needs whole
	refusal  *Refusal
}

// isAccess reports whether n takes some elements of its first operand, from an index that is its second.
func isAccess(n *ir.Node) bool {
	op := n.Op()
	return op == ir.OpIndex || op == ir.OpView || op == ir.OpWord
}

// span returns how many elements an access reads, unless it is a view.
func span(n *ir.Node) int { return n.Arg(0).Type().Span(n.Type()) }

func readsOne(n *ir.Node) bool { return n.Op() == ir.OpIndex && n.Kind() != ir.Vector }

// isAlias reports whether n is its first operand, or a field of that.
func isAlias(n *ir.Node) bool {
	return n.Op() == ir.OpPin || n.Op() == ir.OpAfter || n.Op() == ir.OpField
}

func (a *analysis) survey(loop *ir.Node) *survey {
	v := new(survey)
	origin := func(x *ir.Node) *ir.Node {
		for a.s.Inside(x, loop) {
			x = x.Arg(0)
		}
		return x
	}
	var hidden *ir.Node // the first use of split data that is no access
	escape := func(user *ir.Node, values []*ir.Node) {
		for _, x := range values {
			if a.isSpread(x) && !slices.Contains(v.gathered, origin(x)) {
				v.gathered = append(v.gathered, origin(x))
			}
			if hidden == nil && a.spreads[x].level() == split {
				hidden = user
			}
		}
	}
	escape(loop, a.s.Args(loop))
	for _, region := range a.s.Regions(loop) {
		a.s.Walk(region, func(n *ir.Node) { a.spreads[n] = nil }) // as an earlier round has left them
		a.s.Walk(region, func(n *ir.Node) {
			if isAlias(n) {
				a.spreads[n] = a.derived(n)
			}
		})
		a.s.Walk(region, func(n *ir.Node) {
			switch {
			case isAlias(n), n.Op() == ir.OpLen, n.Op() == ir.OpPrefetch:
			case isAccess(n) && a.isSpread(n.Arg(0)) && region == loop.Body():
				v.accesses = append(v.accesses, n)
			default:
				escape(n, a.s.Args(n))
			}
			for _, b := range a.s.Regions(n) {
				escape(n, a.s.Results(b))
			}
		})
		escape(loop, a.s.Results(region))
	}

	if n, reason := a.obstacle(loop); n != nil {
		for _, access := range v.accesses {
			escape(access, access.Args()[:1])
		}
		if hidden != nil {
			v.refusal = &Refusal{n.Pos(), reason}
		}
	}
	v.accesses = slices.DeleteFunc(v.accesses, func(n *ir.Node) bool { return slices.Contains(v.gathered, origin(n.Arg(0))) })
	for _, n := range v.accesses {
		v.level = max(v.level, a.spreads[n.Arg(0)].level())
	}
	if hidden != nil && v.level == whole && v.refusal == nil {
		v.refusal = &Refusal{hidden.Pos(), opaqueUse(hidden)}
	}
	return v
}

// obstacle returns an operation that keeps the ranks from sharing the iterations of a loop, and why, or nil.
func (a *analysis) obstacle(loop *ir.Node) (at *ir.Node, reason string) {
	outside := func(key *ir.Node) bool { return key.Op().Allocates() && !a.s.Inside(key, loop) }
	a.s.Walk(loop.Body(), func(n *ir.Node) {
		switch {
		case at != nil:
		case n.Op() == ir.OpFold && n.Sink().Loop() == loop && n.Sink().Kind() == ir.Folding && n.Sink().Merge() == nil:
			at, reason = n, "it folds a partitioned array in order; use Reduce, whose function is associative"
		case len(n.Regions()) > 0:
		case slices.ContainsFunc(n.Writes(), outside):
			at, reason = n, "it writes a Buffer, which every rank holds whole, from a partitioned array; use Tabulate, Map or GroupReduceDense"
		case n.Prints():
			at, reason = n, "it prints, or calls Go or C code that is not pure, in a loop over a partitioned array"
		}
	})
	if at == nil && a.s.Sequential(loop) {
		return loop, "it must go through a partitioned array in order"
	}
	return at, reason
}
