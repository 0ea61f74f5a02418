package kernel

import (
	"slices"

	"github.com/kiln-dsl/kiln/codegen/internal/kir"
	"github.com/kiln-dsl/kiln/internal/plan"
	"github.com/kiln-dsl/kiln/ir"
)

// callForeign finds the function in the frame. So the code is the same wherever the library is,
// and its build needs neither that nor the header.
func (t *translator) callForeign(n *ir.Node) {
	call := kir.Foreign{Function: t.Var(n.Foreign().Symbol, kir.Word(kir.Pointer, kir.Frame, kir.Number(int(t.importOf(n)))))}
	rest := n.Args()
	for _, isBuffer := range n.Foreign().Writes {
		arg, operands := t.scalar(rest[0]), 1
		if isBuffer {
			arg, operands = kir.Address(arg, t.scalar(rest[1]), rest[0].Type().Elem().Size(), 0), 3
		}
		call.Args, rest = append(call.Args, arg), rest[operands:]
	}
	if n.Kind() != ir.Void {
		call.Result = t.Fresh("r", typeOf(n.Type()))
		t.values[n] = value{call.Result}
	}
	t.Add(call)
}

// importOf returns the slot for the address of the function that n calls.
func (u *Unit) importOf(n *ir.Node) plan.Slot {
	p := u.Plan
	i := slices.IndexFunc(p.Imports, func(known plan.Import) bool { return known.Function == n.Foreign() })
	if i < 0 {
		i = len(p.Imports)
		p.Imports = append(p.Imports, plan.Import{Slot: plan.Slot(len(p.Frame)), Function: n.Foreign(), Pos: n.Pos()})
		p.Frame = append(p.Frame, 0)
	}
	return p.Imports[i].Slot
}
