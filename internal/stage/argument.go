package stage

import (
	"slices"

	"github.com/kiln-dsl/kiln/ir"
)

// arguments returns the fields of [Program]. A parameter is shared if only lifted code sees its elements.
func (p *program) arguments() (mutable, shared []bool) {
	params := p.graph.Root().Params()
	lifted, written, exclusive := map[*ir.Node]bool{}, map[*ir.Node]bool{}, map[*ir.Node]bool{}
	for _, n := range p.graph.Nodes() {
		switch op := n.Op(); {
		case op == ir.OpBorrow && n.Imm()&ir.Lifted != 0:
			lifted[n.Arg(0)] = true
			continue
		case op == ir.OpLen:
			continue
		case op == ir.OpStore && n.Arg(0).Op() == ir.OpBorrow:
			written[n.Arg(0).Arg(0)] = true
		case op == ir.OpForeach, // its iterations were proved apart for buffers that do not overlap
			op == ir.OpDef && n.Operation().Foreign != nil: // its equivalent gets a copy of each
			for _, key := range slices.Concat(n.Reads(), n.Writes()) {
				if key.Op() == ir.OpBorrow {
					exclusive[key.Arg(0)] = true
				}
			}
		}
		for _, arg := range n.Args() {
			if arg.Op() == ir.OpParam {
				exclusive[arg] = true
			}
		}
	}
	for _, param := range params {
		mutable = append(mutable, p.borrowed[param] && (written[param] || !lifted[param]))
		shared = append(shared, lifted[param] && !exclusive[param])
	}
	return mutable, shared
}
