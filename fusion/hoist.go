package fusion

import (
	"slices"

	"github.com/kiln-dsl/kiln/ir"
)

// hoist moves costly work that is the same in every iteration out of its loop.
//
// Pure arithmetic has floated out already. What is left may trap, so it runs under the condition
// that the loop is entered at all.
func hoist(g *ir.Graph) *ir.Graph {
	g = forward(g) // an array that need not exist is better not hoisted
	for {
		s := ir.ScheduleEarly(g)
		h := &hoisting{invariant: map[*ir.Block][]*ir.Node{}, outside: map[*ir.Node][]*ir.Node{}}
		s.Walk(g.Root(), func(n *ir.Node) {
			for _, b := range repeated(s, n) {
				if nodes := costlyInvariants(s, b); len(nodes) > 0 {
					h.invariant[b] = nodes
				}
			}
		})
		if len(h.invariant) == 0 {
			return g
		}
		h.Copier = ir.NewCopier(s, ir.NewGraph())
		h.Rewrite = h.hoist
		g = h.Run()
	}
}

// worthHoisting is the least cost of a node that pays for the condition around it.
const worthHoisting = 20

type hoisting struct {
	*ir.Copier
	invariant map[*ir.Block][]*ir.Node
	outside   map[*ir.Node][]*ir.Node // the values of a node that has been moved
}

// repeated returns the regions that n repeats, if it can be told beforehand whether they will run.
func repeated(s *ir.Schedule, n *ir.Node) []*ir.Block {
	switch {
	case !n.Op().Iterates():
		return nil
	case n.Op() == ir.OpWhile && !slices.ContainsFunc(s.Nodes(n.Regions()[0]), hardToRepeat):
		return n.Regions()
	}
	return n.Regions()[:1]
}

// hardToRepeat reports whether a condition with n in it must not be copied. One with a While in it
// would double the program at each level of nesting.
func hardToRepeat(n *ir.Node) bool { return n.HasEffects() || n.Unique() || n.Diverges() }

// costlyInvariants returns the invariant nodes of b that are worth moving, and those they need.
func costlyInvariants(s *ir.Schedule, b *ir.Block) []*ir.Node {
	invariant, wanted := map[*ir.Node]bool{}, map[*ir.Node]bool{}
	varies := func(v *ir.Node) bool { return s.Block(v) == b && !invariant[v.Def()] }
	asserted := false
	for _, n := range s.Nodes(b) {
		asserted = asserted || n.Asserts()
		stays := n.HasEffects() || n.Unique() || asserted && n.Diverges() // the assertion may be what makes it end
		if !stays && !slices.ContainsFunc(s.Inputs(n), varies) {
			invariant[n] = true
			wanted[n] = n.Iterates() || n.Op().Cost() >= worthHoisting
		}
	}
	var moved []*ir.Node
	for _, n := range slices.Backward(s.Nodes(b)) {
		if wanted[n] {
			moved = append(moved, n)
			for _, first := range s.Before(n) {
				wanted[first] = true
			}
		}
	}
	slices.Reverse(moved)
	return moved
}

func (h *hoisting) hoist(n *ir.Node) bool {
	if values, moved := h.outside[n]; moved {
		// Outside the loop these may be stand-in zeros, so their users must not float there.
		for i, old := range h.valuesOf(n) {
			h.Bind(old, h.To.Apply(ir.OpPin, values[i]))
		}
		return true
	}
	for _, b := range repeated(h.From, n) {
		if nodes := h.invariant[b]; len(nodes) > 0 {
			h.move(nodes, h.entered(n, b))
		}
	}
	return false
}

func (h *hoisting) valuesOf(n *ir.Node) []*ir.Node {
	if n.Kind() == ir.Void {
		return h.From.LiveResults(n)
	}
	return []*ir.Node{n}
}

// entered returns the condition that loop runs its region b at least once.
func (h *hoisting) entered(loop *ir.Node, b *ir.Block) *ir.Node {
	switch {
	case loop.Op() != ir.OpWhile:
		return h.To.Apply(ir.OpLt, h.To.Int(0), h.Value(loop.Arg(0)))
	case b == loop.Body():
		return h.Inline(loop.Regions()[0], h.Values(loop.Args())...)[0]
	}
	return h.To.Bool(true)
}

func (h *hoisting) move(nodes []*ir.Node, cond *ir.Node) {
	g := h.To
	compute := func([]*ir.Node) (values []*ir.Node) {
		for _, n := range nodes {
			g.At(n.Sites()...)
			h.Copy(n)
			values = append(values, h.Values(h.valuesOf(n))...)
		}
		return values
	}
	zeros := func([]*ir.Node) (values []*ir.Node) {
		for _, n := range nodes {
			for _, v := range h.valuesOf(n) {
				values = append(values, g.Zero(v.Type()))
			}
		}
		return values
	}
	sites := g.At(nodes[len(nodes)-1].Sites()...)
	values := g.If(cond, compute, zeros)
	g.At(sites...)
	for _, n := range nodes {
		count := len(h.valuesOf(n))
		h.outside[n], values = values[:count], values[count:]
	}
}
