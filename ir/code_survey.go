package ir

import (
	"cmp"
	"slices"
)

// survey finds the nodes that the values need, and which of those are written in line.
func (c *coder) survey(values []*Node) {
	var all []*Node
	show := func(nodes ...*Node) {
		for _, n := range nodes {
			if _, shown := c.uses[n]; !shown && n.op != OpParam {
				c.uses[n], all = nil, append(all, n)
			}
		}
	}
	need := func(by use, values []*Node) {
		for _, v := range values {
			for ; v.isTransparent(); v = v.args[0] {
				if v.op == OpAfter && v.args[1].isCheck() {
					show(v.args[1])
				}
			}
			switch {
			case !v.op.Allocates() || c.root != nil:
				show(v.Def())
				c.uses[v.Def()] = append(c.uses[v.Def()], by)
			case by == use{}: // state that the reader asks for, with what has been written to it
				show(slices.DeleteFunc(slices.Clone(v.home.nodes), func(n *Node) bool { return !slices.Contains(n.Writes(), v) })...)
			}
		}
	}
	enter := func(b *Block) {
		need(use{end: b}, b.results)
		for _, n := range b.nodes {
			if len(n.Writes()) > 0 && !n.op.Allocates() || n.Asserts() {
				show(n)
			}
		}
	}
	if need(use{}, values); c.root != nil {
		enter(c.root)
	}
	for i := 0; i < len(all); i++ {
		n := all[i]
		need(use{user: n}, n.shownArgs())
		if n.effects != nil { // this leads to the start of a variable, unless other iterations may come between
			show(n.effects.needs...)
		}
		for _, b := range n.shownRegions() {
			enter(b)
		}
	}
	slices.SortStableFunc(all, byID)
	for _, n := range all {
		c.nodes[n.home] = append(c.nodes[n.home], n)
	}
	nextWrite := map[*Block]*Node{} // under nil, that in any block
	for _, n := range slices.Backward(all) {
		if len(n.Writes()) > 0 {
			nextWrite[n.home], nextWrite[nil] = n, n
		} else {
			c.findPlace(n, nextWrite)
		}
	}
}

func byID(a, b *Node) int { return cmp.Compare(a.id, b.id) }

// findPlace lets n be written where it is used, unless that would take a read past a write.
func (c *coder) findPlace(n *Node, nextWrite map[*Block]*Node) {
	if len(c.uses[n]) != 1 || len(n.shownRegions()) > 0 || n.Asserts() || len(n.results) > 1 {
		return
	}
	at := c.uses[n][0]
	if further, moved := c.place[at.user]; moved {
		at = further
	}
	switch write := nextWrite[n.home]; {
	case n.effects == nil,
		at.user != nil && at.user.home == n.home && (write == nil || at.user.id <= write.id),
		at.end == n.home && write == nil,
		at == use{} && nextWrite[nil] == nil:
		c.place[n] = at
	}
}

// isTransparent reports whether n is written as its first operand.
func (n *Node) isTransparent() bool {
	return n.op.Forwards() && !n.isCheck() || n.op == OpRare
}

// isCheck reports whether n is a check of the user's own.
func (n *Node) isCheck() bool { return n.op == OpGuard && n.Trap() == CheckFailed }

// callsVoid reports whether n stands for a C function with no result, so that its own is a dummy.
func (n *Node) callsVoid() bool {
	return n.op == OpDef && n.Operation().Foreign != nil && n.Operation().Foreign.Signature.NumOut() == 0
}

// isText reports whether n is a constant string.
func (n *Node) isText() bool { return n.op == OpString && n.args[0].op == OpData }

// shownArgs leaves out a first operand that says nothing, such as the length of a pattern over slices.
func (n *Node) shownArgs() []*Node {
	if n.isCheck() || n.isText() || OpMap <= n.op && n.op <= OpBucketReduce && n.op != OpForeach {
		return n.args[1:]
	}
	return n.args
}

// shownRegions leaves out the lowering of an operation.
func (n *Node) shownRegions() []*Block {
	if n.op == OpDef {
		return nil
	}
	return n.regions
}
