package fusion

import "github.com/kiln-dsl/kiln/ir"

// lowerDefs replaces each operation of a DSL with its own code for the target, or else with its
// lowering. For a target without devices it also drops what was staged for those.
func (o Options) lowerDefs(g *ir.Graph) *ir.Graph {
	if !g.Has(ir.OpDef) && !g.Has(ir.OpOffload) {
		return g
	}
	c := ir.NewCopier(ir.ScheduleEarly(g), ir.NewGraph())
	c.Rewrite = func(n *ir.Node) bool {
		if n.Op() == ir.OpOffload && !o.Devices {
			c.Bind(n, c.To.Bool(false))
			return true
		}
		if n.Op() != ir.OpDef {
			return false
		}
		switch code, emits := n.Operation().Code[o.Target]; {
		case emits:
			c.Bind(n, c.To.Native(n.Type(), code, c.Values(n.Args())...))
		case n.Operation().Foreign != nil && o.CallsC:
			c.Bind(n, c.To.CallForeign(n.Operation().Foreign, c.Values(n.Args())...))
		default:
			c.Bind(n, c.Inline(n.Regions()[0])[0])
		}
		return true
	}
	return c.Run()
}
