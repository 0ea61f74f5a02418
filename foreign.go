package kiln

import (
	"fmt"

	"github.com/kiln-dsl/kiln/codegen"
	"github.com/kiln-dsl/kiln/ir"
	"github.com/kiln-dsl/kiln/lms"
)

// callsC reports whether the target's kernels can call C functions. There is no target in [Lower].
func (c *config) callsC() bool {
	return c.target != "" && c.target != targetInterp && codegen.Target(c.target) != codegen.Go
}

// checkEquivalents refuses a call of a C function that the target has no way to make.
func (c *config) checkEquivalents(g *ir.Graph) error {
	if c.callsC() {
		return nil
	}
	for n := range lms.Nodes(g) {
		if n.Op() == ir.OpExternal && n.External().Call == nil {
			return fmt.Errorf("kiln: %v: the C function %s has no Go equivalent, which the go target and the interpreter need; "+
				"give it one, or use the c target", n.Pos(), n.External().Name)
		}
	}
	return nil
}
