package plain

import (
	"slices"

	"github.com/kiln-dsl/kiln/ir"
)

// Unshare removes the claims that only pass their memory on, and turns memory that will never be
// written again into ordinary values.
func Unshare(g *ir.Graph) *ir.Graph {
	if !g.Has(ir.OpRelease) {
		return g
	}
	return retire(ir.Simplify(passOn(g)))
}

func isRelease(n *ir.Node) bool { return n != nil && n.Op() == ir.OpRelease }

// passOn releases a buffer at once if nothing else is done with it.
func passOn(g *ir.Graph) *ir.Graph {
	p, memory := survey(g), map[*ir.Node]*ir.Node{}
	p.Rewrite = func(n *ir.Node) bool {
		switch {
		case isRelease(n) && memory[n.Arg(0)] != nil:
			p.Bind(n, memory[n.Arg(0)])
		case !isLifted(n) || n.Op() == ir.OpBorrow || slices.ContainsFunc(p.users[n], func(user *ir.Node) bool { return !isRelease(user) }):
			return false
		case n.Op() == ir.OpClaim:
			memory[n] = p.Value(n.Arg(0))
		default:
			p.Copy(n)
			memory[n] = p.To.Apply(ir.OpRelease, p.Value(n))
		}
		return true
	}
	return p.Run()
}

// webs is a union-find forest of the values that are one piece of memory as it crosses the edges of blocks.
type webs map[*ir.Node]*ir.Node

func (w webs) find(n *ir.Node) *ir.Node {
	if w[n] == nil {
		return n
	}
	w[n] = w.find(w[n])
	return w[n]
}

func (p *pass) webs() webs {
	w := webs{}
	unite := func(results, values []*ir.Node) {
		for i, v := range values[len(values)-len(results):] {
			if a, b := w.find(results[i]), w.find(v); a != b && v.Kind() == ir.Slice {
				w[a] = b
			}
		}
	}
	p.walk(func(n *ir.Node) {
		results := p.From.LiveResults(n)
		switch n.Op() {
		case ir.OpIf:
			unite(results, p.From.Results(n.Regions()[0]))
			unite(results, p.From.Results(n.Regions()[1]))
		case ir.OpFor, ir.OpWhile:
			unite(results, p.From.Args(n))
			unite(results, p.From.Results(n.Body()))
			for _, b := range n.Regions() {
				unite(results, p.From.State(b))
			}
		}
	})
	return w
}

// retire turns the releases of memory that is never written into freezes, and its claims into thaws, which [Settle] removes.
func retire(g *ir.Graph) *ir.Graph {
	p := survey(g)
	w, written := p.webs(), map[*ir.Node]bool{}
	writes := func(user *ir.Node) bool {
		return user.Op() == ir.OpStore || user.Op() == ir.OpForeign || isRelease(user) && written[w.find(user)]
	}
	for changed := true; changed; {
		changed = false
		p.walk(func(n *ir.Node) {
			if n.Op() == ir.OpAppend || n.Op() == ir.OpClaim && slices.ContainsFunc(p.users[n], writes) {
				changed = changed || !written[w.find(n.Arg(0))]
				written[w.find(n.Arg(0))] = true
			}
		})
	}
	p.Rewrite = func(n *ir.Node) bool {
		switch to := p.To; {
		case isRelease(n) && !written[w.find(n)]:
			buffer := p.Value(n.Arg(0))
			p.Bind(n, to.Apply(ir.OpFreeze, buffer, to.Int(0), to.Apply(ir.OpLen, buffer)))
		case n.Op() == ir.OpClaim && !written[w.find(n.Arg(0))]:
			p.Bind(n, thaw(to, p.Value(n.Arg(0))))
		default:
			return false
		}
		return true
	}
	return p.Run()
}
