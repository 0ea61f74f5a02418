package lms

import (
	"context"
	"fmt"
	"slices"

	"github.com/kiln-dsl/kiln/internal/stage"
	"github.com/kiln-dsl/kiln/ir"
)

// A Rule is a rewrite that is given to a compile with kiln.Rules, rather than being a method of
// the operation. So it can be about the operations of another DSL, or built-in ones. The
// interpreter ignores it.
type Rule struct {
	apply   func(c Copier, n *ir.Node) (Rep[Dynamic], bool)
	builtin bool
}

// NewRule returns a rule that offers f each pure operation of type D. For a [Binary] or [Unary],
// those in the lowerings of other operations are left alone.
func NewRule[D Def[T], T any](f func(D) (better Rep[T], ok bool)) Rule {
	_, isBuiltin := any(new(D)).(builtin)
	return Rule{builtin: isBuiltin, apply: func(c Copier, n *ir.Node) (y Rep[Dynamic], ok bool) {
		if d, is := Operation[D](c, n); is {
			better, ok := f(d)
			return typed[Dynamic](untyped(better)), ok
		}
		return y, false
	}}
}

// Rewrite applies the rules until none fits. Where several do, it takes the first.
func Rewrite(ctx context.Context, program *ir.Graph, rules ...Rule) (_ *ir.Graph, err error) {
	var latest *ir.Node
	var written map[*ir.Node]bool
	t := Transformer{Node: func(c Copier, n *ir.Node) (y Rep[Dynamic], ok bool) {
		for _, rule := range rules {
			if rule.apply == nil || n.HasEffects() || rule.builtin && !written[n] {
				continue
			}
			if y, ok = rule.apply(c, n); ok {
				latest = n
				break
			}
		}
		return y, ok
	}}
	for range stage.MaxRewrites {
		latest, written = nil, surface(program)
		if program, err = t.Transform(ctx, program); err != nil || latest == nil {
			return program, err
		}
	}
	message := fmt.Sprintf("the rules still rewrite %s after %d rounds, so they seem to loop for ever", describe(latest), stage.MaxRewrites)
	return nil, &StagingError{Pos: latest.Pos(), Message: message}
}

// surface returns the nodes that are needed other than by the lowering of an operation.
func surface(program *ir.Graph) map[*ir.Node]bool {
	needed := map[*ir.Node]bool{}
	for _, g := range append([]*ir.Graph{program}, program.Functions()...) {
		s := ir.ScheduleEarly(g)
		var visit func(b *ir.Block)
		visit = func(b *ir.Block) {
			for _, r := range s.Results(b) {
				needed[r.Def()] = true
			}
			for _, n := range slices.Backward(s.Nodes(b)) {
				if !needed[n] && !n.HasEffects() {
					continue
				}
				for _, arg := range s.Args(n) {
					needed[arg.Def()] = true
				}
				for i := 0; i < len(n.Regions()) && n.Op() != ir.OpDef; i++ {
					visit(n.Regions()[i])
				}
			}
		}
		visit(g.Root())
	}
	return needed
}
