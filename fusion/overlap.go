package fusion

import "github.com/kiln-dsl/kiln/ir"

// overlap returns a staged graph in the form that is right even if the slices of its lifted code
// share memory: every read of one keeps its order with every write of another.
func overlap(g *ir.Graph) *ir.Graph {
	c := ir.NewCopier(ir.ScheduleEarly(g), ir.NewGraph())
	c.Rewrite = func(n *ir.Node) bool {
		if n.Op() != ir.OpBorrow || n.Imm()&ir.Lifted == 0 {
			return false
		}
		c.Bind(n, c.To.New(ir.OpBorrow, n.Type(), n.Imm()|ir.Overlaps, c.Value(n.Arg(0))))
		return true
	}
	return c.Run()
}
