package stage

import "github.com/kiln-dsl/kiln/ir"

// A Part is a view of a buffer, as the steps that led to it. The runs of a Disjoint body may write
// a buffer if every access in that body leads through the same step, and that step picks an
// element or a row by the body's index. Steps are compared as the user wrote them and not as
// nodes, so the verdict does not depend on what the graph folds.
type Part struct {
	whole        *Part
	depth        int   // of the scope that made it
	index, width Value // of an element or a row; an element has no width
}

// View returns some part of whole, which is nil for a new buffer.
func (b Builder) View(whole *Part) *Part { return &Part{whole: whole, depth: b.program.scope.depth} }

// Element returns element i of whole.
func (b Builder) Element(whole *Part, i Value) *Part { return b.Row(whole, i, Value{}) }

// Row returns row i of whole.
func (b Builder) Row(whole *Part, i, width Value) *Part {
	return &Part{whole, b.program.scope.depth, i, width}
}

// ownedBy returns the step that makes p private to one run of s, or nil.
func (p *Part) ownedBy(s *scope) *Part {
	for ; p.whole != nil; p = p.whole {
		fixed := p.width.content().node == nil || p.width.scope.depth < s.depth || p.width.scope.program != s.program
		if p.index.content() == s.index.content() && p.whole.depth < s.depth && fixed {
			return p
		}
	}
	return nil
}

func (p *Part) sameStep(q *Part) bool {
	if p == nil || q == nil || p.whole != q.whole {
		return false
	}
	x, y := p.width.content(), q.width.content()
	return x == y || x.literal != nil && y.literal != nil && x.literal.value.Equal(y.literal.value)
}

// A usage is what one Disjoint body does to one buffer.
type usage struct {
	step    *Part    // of the first access
	first   *ir.Site // where that is
	stray   *ir.Site // an access that does not take the same step
	written bool
}

// Access returns the node of a buffer, a part of which is about to be read or written.
func (b Builder) Access(buffer Value, part *Part, write bool) *ir.Node {
	n := b.Node(buffer)
	for s := b.program.scope; s.depth > buffer.scope.depth; s = s.outer {
		if s.mode == Disjoint {
			b.use(s, n, part.ownedBy(s), write)
		} else if write && s.mode != InOrder {
			b.Fail("a parallel body writes the Buffer made outside it at %v; "+
				"use ops.Foreach or ops.ForeachReduce, or ops.For to run in order", buffer.site.Pos())
		}
	}
	return n
}

func (b Builder) use(s *scope, buffer *ir.Node, step *Part, write bool) {
	if write && step == nil {
		b.Fail("the iterations of the Foreach at %v might write the same element; write at its index i, or to Row(i, width), "+
			"with the buffer and the width made outside it, or to its Tile or its segments; or use ops.ForeachReduce", s.opened.Pos())
	}
	u := s.uses[buffer]
	if u == nil {
		u = &usage{step: step, first: b.site}
		s.uses[buffer] = u
	} else if u.stray == nil && !u.step.sameStep(step) {
		u.stray = b.site
	}
	if u.written = u.written || write; u.written && u.stray != nil {
		b.Fail("the Foreach at %v writes a buffer that it uses in two ways, at %v and at %v, so one iteration might see another's write",
			s.opened.Pos(), u.first.Pos(), u.stray.Pos())
	}
}
