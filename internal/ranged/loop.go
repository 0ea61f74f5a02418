// Package ranged is for passes that run only a range of the iterations of a parallel loop, with only
// the elements at hand that those read. It writes the code that finds which elements those are.
package ranged

import "github.com/kiln-dsl/kiln/ir"

// A Loop is a range of the iterations of an old loop, in a graph that is being copied.
type Loop struct {
	Builder
	Node   *ir.Node
	Lo, Hi *ir.Node // set these before asking for an interval

	// Sources has those of the accesses whose arrays are not whole.
	Sources map[*ir.Node]Source
	// Length returns that of the whole of a slice, given its old type and its replacement.
	Length func(xs *ir.Node, t *ir.Type) *ir.Node
	// Scans lets a bound come from a loop over an array of indices.
	Scans bool

	copier    *ir.Copier
	intervals map[*ir.Node]Interval
}

// A Source is where an access finds its elements.
type Source struct {
	Elements  *ir.Node
	Base      *ir.Node // the index that the first has in the whole
	Positions *ir.Node // or else, where that of each iteration is
}

// NewLoop returns one for which the copier has bound all that is outside the loop.
func NewLoop(c *ir.Copier, loop *ir.Node) *Loop {
	l := &Loop{Builder: Builder{c.To}, Node: loop, Sources: map[*ir.Node]Source{}, copier: c, intervals: map[*ir.Node]Interval{}}
	l.Length = func(xs *ir.Node, _ *ir.Type) *ir.Node { return l.Len(xs) }
	return l
}

// IsAccess reports whether n takes some elements of its first operand, from an index that is its second.
func IsAccess(n *ir.Node) bool {
	op := n.Op()
	return op == ir.OpIndex || op == ir.OpView || op == ir.OpWord
}

// Span returns how many elements an access reads, unless it is a view.
func Span(n *ir.Node) int { return n.Arg(0).Type().Span(n.Type()) }

// ReadsOne reports whether n reads a single element.
func ReadsOne(n *ir.Node) bool { return n.Op() == ir.OpIndex && n.Kind() != ir.Vector }

// IsAlias reports whether n is its first operand, or a field of that.
func IsAlias(n *ir.Node) bool {
	return n.Op() == ir.OpPin || n.Op() == ir.OpAfter || n.Op() == ir.OpField
}

// Inside reports whether the loop computes v.
func (l *Loop) Inside(v *ir.Node) bool { return l.copier.From.Inside(v, l.Node) }

// Counter returns the loop's own.
func (l *Loop) Counter() *ir.Node { return l.Node.Body().Params()[0] }

// Outer returns what a slice or struct that the loop uses is outside it, or nil if the loop makes it.
func (l *Loop) Outer(v *ir.Node) *ir.Node {
	switch {
	case !l.Inside(v):
		return l.copier.Value(v)
	case !IsAlias(v):
		return nil
	}
	x := l.Outer(v.Arg(0))
	if x != nil && v.Op() == ir.OpField {
		return l.G.Field(x, int(v.Imm()))
	}
	return x
}

// Invariant returns the replacement of an integer that is known before the loop, or nil.
func (l *Loop) Invariant(v *ir.Node) *ir.Node {
	switch {
	case !l.Inside(v), v.Op() == ir.OpField:
		return l.Outer(v)
	case v.Op() != ir.OpLen || l.Outer(v.Arg(0)) == nil:
		return nil
	}
	return l.Length(l.Outer(v.Arg(0)), v.Arg(0).Type())
}
