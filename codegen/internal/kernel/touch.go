package kernel

import (
	"cmp"
	"slices"

	"github.com/kiln-dsl/kiln/internal/plan"
	"github.com/kiln-dsl/kiln/ir"
)

// Touches returns the slices from outside the nodes whose elements they may use. A slice that is
// only measured or passed on can stay where it is.
func (u *Unit) Touches(nodes []*ir.Node) (accesses []plan.Access) {
	all, own := u.within(nodes)
	var written []*ir.Node
	for _, n := range nodes {
		written = append(written, n.Writes()...)
	}
	// What is written through a claim may be any memory that leads to it.
	claims := slices.ContainsFunc(all, func(n *ir.Node) bool { return n.Op() == ir.OpClaim })
	seen := map[*ir.Node]bool{}
	var touch func(values []*ir.Node)
	touch = func(values []*ir.Node) {
		for _, v := range values {
			if v.Kind() != ir.Slice || v.Op() == ir.OpConst || seen[v] {
				continue
			}
			if seen[v] = true; own[maker(v)] {
				touch(u.sources(maker(v)))
			} else {
				accesses = append(accesses, plan.Access{Value: u.slot(v), Written: slices.Contains(written, v) || claims})
			}
		}
	}
	for _, n := range all {
		if op := n.Op(); isRead(op) || isWrite(op) || op == ir.OpCall || op == ir.OpExternal || op == ir.OpForeign {
			touch(n.Args())
		}
	}
	return accesses
}

// within returns the nodes and all in their regions, as a list and as a set.
func (u *Unit) within(nodes []*ir.Node) (all []*ir.Node, own map[*ir.Node]bool) {
	own = map[*ir.Node]bool{}
	note := func(n *ir.Node) { all, own[n] = append(all, n), true }
	for _, n := range nodes {
		note(n)
		for _, b := range u.Regions(n) {
			u.Walk(b, note)
		}
	}
	return all, own
}

// yields returns the results of the regions of n.
func (u *Unit) yields(n *ir.Node) (values []*ir.Node) {
	for _, b := range u.Regions(n) {
		values = append(values, u.Results(b)...)
	}
	return values
}

func isWrite(op ir.Op) bool { return op == ir.OpStore || op == ir.OpAtomicAdd || op == ir.OpExchange }

// maker returns the node that gives v its value. That of an accumulator is the loop.
func maker(v *ir.Node) *ir.Node {
	if v.Op() != ir.OpParam {
		return v.Def()
	}
	if owner := v.Home().Owner(); owner == nil || owner.Op() != ir.OpFold {
		return owner
	}
	return v.Home().Owner().Sink().Loop()
}

// sources returns the values that those which n makes may be, or be part of.
func (u *Unit) sources(n *ir.Node) []*ir.Node {
	values, regions := slices.Clone(u.Args(n)), slices.Clone(u.Regions(n))
	if n.Op() == ir.OpLoop {
		for _, s := range u.Sinks(n) {
			if s.Writer() != nil {
				regions = append(regions, s.Writer().Regions()...)
			}
		}
	}
	for _, b := range regions {
		values = append(values, u.Results(b)...)
	}
	return values
}

// Needs is [Unit.Touches] for the nodes of a step. Where they read only a few elements of a slice, it says which.
func (u *Unit) Needs(nodes []*ir.Node) []plan.Access {
	const mostCells = 16
	accesses := u.Touches(nodes)
	all, own := u.within(nodes)
	cells, whole := map[plan.Slot][]plan.Cell{}, map[plan.Slot]bool{}
	for _, n := range all {
		for i, v := range slices.Concat(u.Args(n), u.yields(n)) {
			if v.Kind() != ir.Slice || v.Op() == ir.OpConst || own[maker(v)] || n.Op() == ir.OpLen {
				continue
			}
			cell, known := plan.Cell{}, i == 0 && (n.Op() == ir.OpIndex || n.Op() == ir.OpLoad) && n.Kind().IsScalar()
			if known {
				cell, known = u.cell(n.Arg(1), own)
			}
			at := u.slot(v).Slot
			cells[at], whole[at] = append(cells[at], cell), whole[at] || !known
		}
	}
	for i, a := range accesses {
		if !whole[a.Slot] && len(cells[a.Slot]) <= mostCells {
			accesses[i].Cells = cells[a.Slot]
		}
	}
	return accesses
}

// cell returns an index in terms of what is known before the given nodes run, if it can.
func (u *Unit) cell(index *ir.Node, own map[*ir.Node]bool) (c plan.Cell, known bool) {
	if c.Offset, known = index.KnownInt(); known {
		return c, true
	}
	switch op := index.Op(); {
	case !own[maker(index)]:
		return plan.Cell{Base: new(u.slot(index).Slot)}, true
	case op == ir.OpLen && !own[maker(index.Arg(0))]:
		return plan.Cell{Base: new(u.slot(index.Arg(0)).Slot + 1)}, true
	case op == ir.OpCheckIndex, op == ir.OpGuard:
		return u.cell(index.Arg(0), own)
	case op == ir.OpAdd, op == ir.OpSub:
		x, knownX := u.cell(index.Arg(0), own)
		y, knownY := u.cell(index.Arg(1), own)
		if op == ir.OpSub {
			return plan.Cell{Base: x.Base, Offset: x.Offset - y.Offset}, knownX && knownY && y.Base == nil
		}
		return plan.Cell{Base: cmp.Or(x.Base, y.Base), Offset: x.Offset + y.Offset}, knownX && knownY && (x.Base == nil || y.Base == nil)
	}
	return c, false
}
