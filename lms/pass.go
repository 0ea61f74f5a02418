package lms

import (
	"context"
	"iter"
	"slices"

	"github.com/kiln-dsl/kiln/internal/stage"
	"github.com/kiln-dsl/kiln/ir"
)

// A Pass reads a staged program, and returns it or another. Passes are given to a compile with
// kiln.Passes. They run on every target, after rewrites and before operations are lowered. On the
// interpreter they see a graph that has not been rewritten or simplified.
type Pass struct {
	_ struct{}

	Name string
	Run  func(ctx context.Context, program *ir.Graph) (*ir.Graph, error)
}

// Nodes yields the nodes that a program needs, and then those of its functions. An operand comes
// before its users, and a node before those in its regions. The region of an operation is its lowering.
func Nodes(program *ir.Graph) iter.Seq[*ir.Node] {
	return func(yield func(*ir.Node) bool) {
		more := true
		for _, g := range append([]*ir.Graph{program}, program.Functions()...) {
			ir.ScheduleEarly(g).Walk(g.Root(), func(n *ir.Node) { more = more && yield(n) })
		}
	}
}

// Is reports whether n is an operation of type D.
func Is[D any](n *ir.Node) bool {
	_, ok := Attributes[D](n)
	return ok
}

// Attributes returns the operation of n, if that has type D. Its operands cannot be used; they are
// the arguments of n, in the order of the fields.
func Attributes[D any](n *ir.Node) (d D, ok bool) {
	if n.Op() == ir.OpDef {
		d, ok = n.Operation().Value.(D)
	}
	return d, ok
}

// A Transformer builds a new program from an old one. Its functions, which may be nil, are offered
// each part of the old program in turn. They stage a replacement with the usual operations, or
// decline, and the part is then copied. A copy whose operands have changed is checked afresh, so a
// wrong replacement gives a wrong result or a trap, but reaches no memory that is not the program's.
type Transformer struct {
	_ struct{}

	// Node replaces a node. The value is ignored for one that has no result, such as a store.
	Node func(c Copier, n *ir.Node) (replacement Rep[Dynamic], ok bool)
	// Block replaces the body of the program, of a function, or of a node that is being copied.
	Block func(c Copier, b *ir.Block, params []Rep[Dynamic]) (results []Rep[Dynamic], ok bool)
}

// Transform returns the new program. Its signature is that of [Pass.Run].
func (t Transformer) Transform(ctx context.Context, program *ir.Graph) (*ir.Graph, error) {
	return stage.Restage(ctx, program, stage.Hooks{
		Node: func(r *stage.Restaging, n *ir.Node) bool {
			return t.Node != nil && Copier{r}.replace(n, func() (Rep[Dynamic], bool) { return t.Node(Copier{r}, n) })
		},
		Block: func(r *stage.Restaging, b *ir.Block, params []stage.Value) ([]stage.Value, bool) {
			if t.Block == nil {
				return nil, false
			}
			results, ok := t.Block(Copier{r}, b, dynamics(params))
			if at := r.At(b.Owner()); ok {
				got, want := ir.TypesOf(at.Nodes(values(results)...)), ir.TypesOf(r.From.Results(b))
				if !slices.Equal(got, want) {
					at.Fail("a block that gives %v is replaced by one that gives %v", want, got)
				}
			}
			return values(results), ok
		},
	})
}

// A Copier leads from the old program of a [Transformer] to the new one.
type Copier struct{ r *stage.Restaging }

// Value returns what has become of an old node that comes earlier, such as an operand.
func (c Copier) Value(old *ir.Node) Rep[Dynamic] {
	b := c.r.At(old)
	if n := c.r.Value(old); n == nil || n.Op().Allocates() || n.Kind() == ir.Void {
		b.Fail("the %v has no value in the new program, or not yet", old.Op())
	}
	return typed[Dynamic](b.Value(c.r.Value(old)))
}

// Copy stages a copy of an old node, and returns its result, if it has one.
func (c Copier) Copy(old *ir.Node) (y Rep[Dynamic]) {
	c.r.Copy(old)
	if result := c.result(old); result != nil {
		return typed[Dynamic](c.r.At(old).Value(c.r.Value(result)))
	}
	return y
}

// Inline stages the body of an old block, transformed, and returns its results.
func (c Copier) Inline(old *ir.Block, args ...Rep[Dynamic]) []Rep[Dynamic] {
	return dynamics(c.r.Inline(old, values(args)))
}

// Operation returns the operation of an old node, if that has type D, with the operands that it
// would have in the new program. Unlike [Match], it also finds one that has effects.
func Operation[D any](c Copier, old *ir.Node) (D, bool) {
	return recall[D](c.r.At(old), old, c.r.Operands(old))
}

// result returns the value of a node, or nil if it has none that is used.
func (c Copier) result(n *ir.Node) *ir.Node {
	if n.Kind() != ir.Void {
		return n
	}
	if live := c.r.From.LiveResults(n); len(live) == 1 {
		return live[0]
	}
	return nil
}

func describe(n *ir.Node) string {
	if n.Op() == ir.OpDef {
		return n.Operation().Name
	}
	return "the built-in " + n.Op().String()
}

func (c Copier) replace(n *ir.Node, rewrite func() (Rep[Dynamic], bool)) bool {
	b := c.r.At(n)
	y, ok := b.Rewritten(describe(n), c.result(n) != nil, func() (stage.Value, bool) {
		y, ok := rewrite()
		return untyped(y), ok
	})
	switch result := c.result(n); {
	case !ok:
	case n.Op().Allocates() || len(c.r.From.LiveResults(n)) > 1:
		if y != (stage.Value{}) && b.Node(y) != c.r.Value(n) || c.r.Value(append(c.r.From.LiveResults(n), n)[0]) == nil {
			b.Fail("%s makes state or has several results, so it can be copied but not replaced", describe(n))
		}
	case result != nil:
		c.r.Bind(result, b.Node(b.Replacement(describe(n), y, result.Type())))
	}
	return ok
}

func dynamics(values []stage.Value) (reps []Rep[Dynamic]) {
	for _, v := range values {
		reps = append(reps, typed[Dynamic](v))
	}
	return reps
}

func values(reps []Rep[Dynamic]) (all []stage.Value) {
	for _, r := range reps {
		all = append(all, untyped(r))
	}
	return all
}
