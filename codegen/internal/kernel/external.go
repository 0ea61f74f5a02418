package kernel

import (
	"github.com/kiln-dsl/kiln/codegen/internal/kir"
	"github.com/kiln-dsl/kiln/internal/plan"
	"github.com/kiln-dsl/kiln/ir"
)

// callExternal passes a part for each leaf to the host, and takes one back for each leaf of the
// result. That of a slice follows one with its length.
func (t *translator) callExternal(n *ir.Node) {
	word := t.Stack(kir.Int, 1)
	thread := kir.Cast(ir.OpBitcast, ir.Int64, word)
	transfer := func(r plan.Request, address, count *kir.Expr, elem *ir.Type) {
		bytes := kir.Apply(ir.OpMul, count, kir.Number(elem.Size()))
		t.request(plan.Site{Request: r, Pos: n.Pos(), External: n.External()}, kir.Cast(ir.OpBitcast, ir.Int64, address), bytes, thread)
	}
	receive := func(scalar *ir.Type) *kir.Expr {
		transfer(plan.Receive, word, kir.Number(1), scalar)
		return t.Var("x", kir.Load(typeOf(scalar), word))
	}
	for _, arg := range n.Args() {
		if x := t.value(arg); arg.Kind() == ir.Slice {
			transfer(plan.Send, x[0], x[1], arg.Type().Elem())
		} else {
			t.Set(kir.Load(x[0].Type, word), x[0])
			transfer(plan.Send, word, kir.Number(1), arg.Type())
		}
	}
	t.request(plan.Site{Request: plan.Invoke, Pos: n.Pos(), External: n.External()}, kir.Number(0), kir.Number(0), thread)
	for _, r := range n.Results() {
		if r.Kind() != ir.Slice {
			t.values[r] = value{receive(r.Type())}
			continue
		}
		length := receive(ir.Int64.Type())
		t.values[r] = value{t.allocate(r.Type().Elem(), length, n.Pos()), length}
		transfer(plan.Receive, t.scalar(r), length, r.Type().Elem())
	}
}
