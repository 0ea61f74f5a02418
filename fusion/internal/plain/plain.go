// Package plain has the passes for code that was lifted from plain Go, which stores into buffers
// and carries state around loops where a staged program would use patterns.
//
// Each takes a graph whose variables have been promoted.
package plain

import (
	"slices"

	"github.com/kiln-dsl/kiln/ir"
)

// Occurs reports whether g has anything for these passes.
func Occurs(g *ir.Graph) bool {
	return slices.ContainsFunc(g.Nodes(), func(n *ir.Node) bool {
		return isLifted(n) || (n.Op() == ir.OpFor || n.Op() == ir.OpWhile) && n.Order() != ir.Order{}
	})
}

// HasOpenLoops reports whether g has a loop that [Convert] has yet to decide on.
func HasOpenLoops(g *ir.Graph) bool { return len(survey(g).outermost()) > 0 }

func isOpen(n *ir.Node) bool { return n.Op() == ir.OpFor && n.Order().Open }

func isLifted(n *ir.Node) bool {
	switch n.Op() {
	case ir.OpNewBuffer, ir.OpThaw, ir.OpBorrow:
		return n.Imm()&ir.Lifted != 0
	}
	return n.Op() == ir.OpClaim || n.Op() == ir.OpAppend
}

func overlaps(buffer *ir.Node) bool {
	return buffer.Op() == ir.OpBorrow && buffer.Imm()&ir.Overlaps != 0
}

// A pass is a copier that knows the users of each value.
type pass struct {
	*ir.Copier
	users map[*ir.Node][]*ir.Node // once for each use; that of a block's result is the block's owner
}

func survey(g *ir.Graph) *pass {
	p := &pass{ir.NewCopier(ir.ScheduleEarly(g), ir.NewGraph()), map[*ir.Node][]*ir.Node{}}
	use := func(values []*ir.Node, user *ir.Node) {
		for _, v := range values {
			p.users[v] = append(p.users[v], user)
		}
	}
	use(g.Root().Results(), nil)
	p.walk(func(n *ir.Node) {
		use(p.From.Args(n), n)
		for _, b := range p.From.Regions(n) {
			use(p.From.Results(b), n)
		}
	})
	return p
}

func (p *pass) walk(visit func(*ir.Node)) { p.From.Walk(p.From.Graph().Root(), visit) }

// outermost returns the open loops that are in no other.
func (p *pass) outermost() (loops []*ir.Node) {
	p.walk(func(n *ir.Node) {
		if isOpen(n) && (loops == nil || !p.From.Inside(n, loops[len(loops)-1])) {
			loops = append(loops, n)
		}
	})
	return loops
}

// accesses returns the nodes in a loop that use a buffer.
func (p *pass) accesses(buffer, loop *ir.Node) []*ir.Node {
	return slices.DeleteFunc(slices.Clone(p.users[buffer]), func(n *ir.Node) bool { return n == nil || n.Op() == ir.OpLen || !p.From.Inside(n, loop) })
}

// accessed returns the type of what a load or a store moves.
func accessed(n *ir.Node) *ir.Type {
	if n.Op() == ir.OpStore {
		return n.Arg(2).Type()
	}
	return n.Type()
}

// isSimple reports whether n loads or stores a part of one element.
func isSimple(n *ir.Node) bool {
	return (n.Op() == ir.OpLoad || n.Op() == ir.OpStore) && n.Arg(0).Type().Span(accessed(n)) == 1
}

// pathOf returns the fields that lead from an element to that part.
func pathOf(n *ir.Node) []int {
	path, _ := n.Arg(0).Type().Elem().Path(int(n.Imm()), accessed(n))
	return path
}

// mayMeet reports whether two accesses to a buffer would touch the same bytes at the same index.
func mayMeet(a, b *ir.Node) bool {
	if !isSimple(a) || !isSimple(b) {
		return true
	}
	return int(a.Imm()) < int(b.Imm())+accessed(b).Size() && int(b.Imm()) < int(a.Imm())+accessed(a).Size()
}

func yield(results ...*ir.Node) ir.Body { return func([]*ir.Node) []*ir.Node { return results } }

// choose returns one of two values of any type.
func choose(g *ir.Graph, cond, yes, no *ir.Node) *ir.Node {
	if yes.Kind().IsScalar() {
		return g.Apply(ir.OpSelect, cond, yes, no)
	}
	return g.If(cond, yield(yes), yield(no))[0]
}

func tabulate(g *ir.Graph, n *ir.Node, f func(i *ir.Node) *ir.Node) *ir.Node {
	return g.Pattern(ir.OpTabulate, nil, 0, []ir.Body{func(i []*ir.Node) []*ir.Node { return []*ir.Node{f(i[0])} }}, n)
}

func thaw(g *ir.Graph, xs *ir.Node) *ir.Node { return g.New(ir.OpThaw, xs.Type(), ir.Lifted, xs) }
