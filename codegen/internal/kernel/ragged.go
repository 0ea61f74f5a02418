package kernel

import (
	"slices"

	"github.com/kiln-dsl/kiln/internal/plan"
	"github.com/kiln-dsl/kiln/ir"
)

// rows finds the inner loops that run offsets[i+1]-offsets[i] times in iteration i, as those over a
// sparse matrix or a graph do. It only guides the cut into chunks, so a wrong guess costs no more than time.
func (u *Unit) rows(loop *ir.Node) (rows plan.Rows) {
	var offsets *ir.Node
	var ragged []*ir.Node
	regular := true
	var search func(b *ir.Block)
	search = func(b *ir.Block) {
		for _, n := range u.Nodes(b) {
			switch n.Op() {
			case ir.OpIf, ir.OpFold:
				for _, region := range n.Regions() {
					search(region)
				}
			case ir.OpLoop, ir.OpFor:
				if own := u.offsetsOf(n.Arg(0), loop); own != nil && (offsets == nil || own == offsets) {
					cost, exact := u.BlockCost(n.Body())
					offsets, ragged, regular = own, append(ragged, n), regular && exact
					rows.PerEntry += cost + 1
				}
			}
		}
	}
	if search(loop.Body()); offsets != nil {
		rows.Offsets, rows.Rest = u.slot(offsets), u.workWithout(loop, ragged)
		rows.Rest.Irregular = rows.Rest.Irregular || !regular
	}
	return rows
}

// offsetsOf returns the slice from outside the loop whose neighbouring elements trips is the difference of, or nil.
func (u *Unit) offsetsOf(trips, loop *ir.Node) *ir.Node {
	i := loop.Body().Params()[0]
	start, end := span(trips)
	if start == nil || bare(start.Arg(1)) != i {
		return nil
	}
	offsets, next := start.Arg(0), bare(end.Arg(1))
	if next.Op() != ir.OpAdd || bare(next.Arg(0)) != i || end.Arg(0) != offsets || u.Inside(offsets, loop) {
		return nil
	}
	if step, _ := next.Arg(1).Int(); step != 1 || offsets.Type().Elem() != start.Type() || !start.Kind().IsInteger() || start.Type().Size() < 4 {
		return nil
	}
	return offsets
}

// skimsRow reports whether a loop does a little for each element in a part of an array that is in memory.
func (u *Unit) skimsRow(loop *ir.Node) bool {
	if cost, exact := u.BlockCost(loop.Body()); loop.Op() == ir.OpWhile || !exact || cost > lightBody {
		return false
	}
	return slices.ContainsFunc(loop.Arg(0).Equals(), func(n *ir.Node) bool {
		if n.Op() != ir.OpGuard || n.Trap() != ir.SliceOutOfRange {
			return false
		}
		whole := n.Args()[len(n.Args())-1]
		return whole.Op() == ir.OpLen && whole.Arg(0).Type().Elem().Size() > 0
	})
}

// span returns the two reads that a length is the difference of, or nils.
func span(length *ir.Node) (start, end *ir.Node) {
	if length = bare(length); length.Op() != ir.OpSub {
		return nil, nil
	}
	if start, end = bare(length.Arg(1)), bare(length.Arg(0)); start.Op() != ir.OpIndex || end.Op() != ir.OpIndex {
		return nil, nil
	}
	return start, end
}

// bare returns an integer as it was before it was checked, resized or kept from being negative.
func bare(n *ir.Node) *ir.Node {
	for n.Op().Forwards() || isResize(n) || n.Op() == ir.OpMax && n.Arg(1).Op() == ir.OpConst {
		n = n.Arg(0)
	}
	return n
}

func isResize(n *ir.Node) bool {
	return n.Op() == ir.OpConvert && n.Kind().IsInteger() && n.Arg(0).Kind().IsInteger()
}
