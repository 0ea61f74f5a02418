package fusion

import "github.com/kiln-dsl/kiln/ir"

// A Target is what decides the form that an operation takes.
type Target struct {
	Name    string
	Devices bool // it has GPUs
	CallsC  bool
}

// LowerDefs replaces each operation of a DSL with its own code for the target, or else with its
// lowering. For a target without devices it also drops what was staged for those.
func LowerDefs(g *ir.Graph, target Target) *ir.Graph {
	if !g.Has(ir.OpDef) && !g.Has(ir.OpOffload) {
		return g
	}
	c := ir.NewCopier(ir.ScheduleEarly(g), ir.NewGraph())
	c.Rewrite = func(n *ir.Node) bool {
		if n.Op() == ir.OpOffload && !target.Devices {
			c.Bind(n, c.To.Bool(false))
			return true
		}
		if n.Op() != ir.OpDef {
			return false
		}
		switch code, emits := n.Operation().Code[target.Name]; {
		case emits:
			c.Bind(n, c.To.Native(n.Type(), code, c.Values(n.Args())...))
		case n.Operation().Foreign != nil && target.CallsC:
			c.Bind(n, c.To.CallForeign(n.Operation().Foreign, c.Values(n.Args())...))
		default:
			c.Bind(n, c.Inline(n.Regions()[0])[0])
		}
		return true
	}
	return c.Run()
}
