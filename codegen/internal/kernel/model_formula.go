package kernel

import (
	"slices"

	"github.com/kiln-dsl/kiln/internal/plan"
	"github.com/kiln-dsl/kiln/ir"
)

// A formula is the number of one in a model.
type formula = int

const unknown formula = -1

// A formulary expresses the integers of a kernel in terms of the frame, where it can.
type formulary struct {
	*plan.Model
	slot    func(*ir.Node) plan.Value
	own     map[*ir.Node]bool // nil in a function, which does not see the frame
	numbers map[plan.Formula]formula
	nodes   map[*ir.Node]formula
}

func (f *formulary) add(new plan.Formula) formula {
	if _, known := f.numbers[new]; !known {
		f.numbers[new], f.Formulas = len(f.Formulas), append(f.Formulas, new)
	}
	return f.numbers[new]
}

func (f *formulary) number(x int64) formula { return f.add(plan.Formula{Kind: plan.Number, Value: x}) }

func (f *formulary) watch(kind plan.FormulaKind, slot plan.Slot) formula {
	if !slices.Contains(f.Watched, slot) {
		f.Watched = append(f.Watched, slot)
	}
	return f.add(plan.Formula{Kind: kind, Value: int64(slices.Index(f.Watched, slot))})
}

func (f *formulary) apply(op ir.Op, args ...formula) formula {
	if slices.Contains(args, unknown) {
		return unknown
	}
	applied := plan.Formula{Kind: plan.Applied, Op: op}
	copy(applied.Args[:], args)
	return f.add(applied)
}

// counted returns how far the counter of a While goes, and its step, if that is what ends the loop.
func (f *formulary) counted(loop *ir.Node) (distance, step formula) {
	test := loop.Regions()[0]
	cond := test.Results()[0]
	if cond.Op() != ir.OpLt && cond.Op() != ir.OpLe || !slices.Contains(test.Params(), cond.Arg(0)) {
		return unknown, unknown
	}
	i := int(cond.Arg(0).Imm())
	start, counter, next := f.of(loop.Arg(i)), loop.Body().Params()[i], loop.Body().Results()[i]
	if next.Op() != ir.OpAdd || !slices.Contains(next.Args(), counter) {
		return unknown, unknown
	}
	if loop.IsHelper() {
		f.nodes[counter] = start // it takes batches, and all but the last are like the first
	}
	distance, step = f.apply(ir.OpSub, f.of(cond.Arg(1)), start), f.of(next.Arg(1-slices.Index(next.Args(), counter)))
	if step == unknown {
		return unknown, unknown
	}
	if cond.Op() == ir.OpLe {
		distance = f.apply(ir.OpAdd, distance, f.number(1))
	}
	return distance, step
}

// prune drops the formulas that nothing needs, since all are evaluated after each run.
func (f *formulary) prune() {
	var kept []plan.Formula
	numbers := map[formula]formula{unknown: unknown}
	var keep func(*formula)
	keep = func(old *formula) {
		if _, known := numbers[*old]; !known {
			x := f.Formulas[*old]
			for i := range x.Operands() {
				keep(&x.Args[i])
			}
			numbers[*old], kept = len(kept), append(kept, x)
		}
		*old = numbers[*old]
	}
	for i := range f.Parts[1:] {
		keep(&f.Parts[1+i].Times)
		keep(&f.Parts[1+i].Per)
	}
	for i := range f.Arrays {
		keep(&f.Arrays[i].Length)
	}
	f.Formulas = kept
}

func (f *formulary) of(n *ir.Node) formula {
	if _, known := f.nodes[n]; !known {
		f.nodes[n] = f.express(n)
	}
	return f.nodes[n]
}

func (f *formulary) outside(n *ir.Node) bool { return f.own != nil && !f.own[maker(n)] }

func (f *formulary) express(n *ir.Node) formula {
	if k := n.Kind(); k != ir.Int64 && k != ir.Uint64 && k != ir.Bool {
		return unknown
	}
	if x, known := n.KnownInt(); known {
		return f.number(x)
	}
	switch op := n.Op(); {
	case op == ir.OpConst:
		return f.number(int64(n.Imm()))
	case f.outside(n) && n.Kind() == ir.Bool:
		return f.watch(plan.Flag, f.slot(n).Slot)
	case f.outside(n):
		return f.watch(plan.Word, f.slot(n).Slot)
	case op == ir.OpLen:
		return f.length(n.Arg(0))
	case op.Forwards(), op == ir.OpConvert:
		return f.of(n.Arg(0))
	case op == ir.OpNot:
		return f.apply(ir.OpEq, f.of(n.Arg(0)), f.number(0))
	case op == ir.OpResult && n.Def().Op() == ir.OpIf:
		side := func(i int) formula { return f.of(n.Def().Regions()[i].Results()[n.Imm()]) }
		return f.apply(ir.OpSelect, f.of(n.Def().Arg(0)), side(0), side(1))
	case op == ir.OpResult && n.Sink() != nil && n.Sink().Collects():
		return f.rows(n.Sink())
	case plan.Computes(op):
		return f.apply(op, each(n.Args(), f.of)...)
	}
	return unknown
}

func (f *formulary) length(slice *ir.Node) formula {
	switch op := slice.Op(); {
	case op == ir.OpConst:
		return f.number(0)
	case f.outside(slice):
		return f.watch(plan.Word, f.slot(slice).Slot+1)
	case op == ir.OpView:
		return f.of(slice.Arg(2))
	case op == ir.OpNewBuffer:
		return f.of(slice.Arg(0))
	case op == ir.OpResult && slice.Sink() != nil && slice.Sink().Collects():
		return f.rows(slice.Sink())
	}
	return unknown
}

func (f *formulary) rows(s *ir.Sink) formula {
	if s.Dense() {
		return f.of(s.Loop().Arg(0))
	}
	return unknown
}
