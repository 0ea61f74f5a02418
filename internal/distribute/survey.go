package distribute

import (
	"slices"

	"github.com/kiln-dsl/kiln/internal/ranged"
	"github.com/kiln-dsl/kiln/ir"
)

// A survey is how a parallel loop uses the parts from outside it.
type survey struct {
	level    level      // of what it makes; the ranks share the loop unless that is whole
	accesses []*ir.Node // of some elements
	along    *ir.Node   // if there are none, a slice that has an element for each iteration, or nil
	gathered []*ir.Node // values from outside that it needs whole
	refusal  *Refusal
}

// A use is a value with parts in it, of which its user may need all.
type use struct{ user, value *ir.Node }

func (a *analysis) survey(loop *ir.Node) *survey {
	accesses, others := a.uses(loop)
	obstacle, reason := a.obstacle(loop)
	if obstacle != nil {
		for _, n := range accesses {
			others = append(others, use{n, n.Arg(0)})
		}
	}
	origin := func(x *ir.Node) *ir.Node {
		for a.s.Inside(x, loop) { // it is an alias
			x = x.Arg(0)
		}
		return x
	}
	v := new(survey)
	for _, u := range others {
		if !slices.Contains(v.gathered, origin(u.value)) {
			v.gathered = append(v.gathered, origin(u.value))
		}
	}
	for _, n := range accesses {
		if !slices.Contains(v.gathered, origin(n.Arg(0))) {
			v.accesses, v.level = append(v.accesses, n), max(v.level, a.spreads[n.Arg(0)].level())
		}
	}

	switch i := slices.IndexFunc(others, func(u use) bool { return a.spreads[u.value].level() == split }); {
	case i >= 0 && obstacle != nil:
		v.refusal = &Refusal{obstacle.Pos(), reason}
	case i >= 0 && v.level == whole:
		v.refusal = &Refusal{others[i].user.Pos(), opaqueUse(others[i].user)}
	case obstacle == nil && len(accesses)+len(others) == 0:
		for _, n := range loop.Arg(0).Equals() {
			if n.Op() == ir.OpLen && a.isSpread(n.Arg(0)) {
				v.level, v.along = grouped, n.Arg(0)
			}
		}
	}
	return v
}

// uses sorts those of the parts in a loop, and notes which of its values are aliases of parts.
func (a *analysis) uses(loop *ir.Node) (accesses []*ir.Node, others []use) {
	note := func(user *ir.Node, values []*ir.Node) {
		for _, x := range values {
			if a.isSpread(x) {
				others = append(others, use{user, x})
			}
		}
	}
	note(loop, a.s.Args(loop))
	for _, region := range a.s.Regions(loop) {
		a.s.Walk(region, func(n *ir.Node) {
			if ranged.IsAlias(n) {
				a.spreads[n] = a.derived(n)
			}
		})
		a.s.Walk(region, func(n *ir.Node) {
			switch {
			case ranged.IsAlias(n), n.Op() == ir.OpLen, n.Op() == ir.OpPrefetch:
			case ranged.IsAccess(n) && a.isSpread(n.Arg(0)) && region == loop.Body():
				accesses = append(accesses, n)
			default:
				note(n, a.s.Args(n))
			}
			for _, b := range a.s.Regions(n) {
				note(n, a.s.Results(b))
			}
		})
		note(loop, a.s.Results(region))
	}
	return accesses, others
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
			at, reason = n, "it writes a Buffer, or a slice of lifted code, which every rank holds whole, in a loop that reads a partitioned array "+
				"or is fused with one that does; use Tabulate, Map or GroupReduceDense, or set each element of a new slice once, in order"
		case n.Prints():
			at, reason = n, "it prints, or calls Go or C code that is not pure, in a loop over a partitioned array"
		}
	})
	if at == nil && a.s.Sequential(loop) {
		return loop, "it must go through a partitioned array in order"
	}
	return at, reason
}
