package stage

import (
	"slices"

	"github.com/kiln-dsl/kiln/internal/callsite"
	"github.com/kiln-dsl/kiln/ir"
)

// Rep is the underlying type of lms.Rep, which Kiln's own packages convert to and from.
type Rep[T any] struct {
	_ [0]func(T) // forbids == and conversion to another Rep
	v Value
}

// Typed gives v the static type T, which the caller vouches for.
func Typed[T any](v Value) Rep[T] { return Rep[T]{v: v} }

// Untyped drops the static type of r.
func Untyped[T any](r Rep[T]) Value { return r.v }

// A Value is a node, a literal or a virtual value, stamped with where it was made. The stamp is the value's and
// not the node's, as a node may have floated out of its block or been folded to an older one.
//
// It is one word because Go compiles every operation anew for each type, in each package that uses it,
// and the time that this takes grows with what is copied. The methods marked noinline stay out of that code too.
type Value struct {
	_ [0]*ir.Node // package ir prints no field of an operation whose type holds a node
	*stamped
}

type stamped struct {
	node    *ir.Node
	literal *literal
	virtual Virtual
	scope   *scope // nil for a literal made outside any program
	site    *ir.Site
}

// content returns what v points to, or zero.
func (v Value) content() stamped {
	if v.stamped == nil {
		return stamped{}
	}
	return *v.stamped
}

// A Builder adds the nodes of one operation of the user's program.
type Builder struct {
	*ir.Graph
	program *program
	site    *ir.Site
}

// Begin starts an operation on the operands, in their program or else in the goroutine's.
func Begin(operands ...Value) Builder {
	site := callsite.Caller()
	for _, v := range operands {
		if v := v.content(); (v.node != nil || v.virtual != nil) && v.scope.program.active.Load() {
			return v.scope.program.begin(site)
		}
	}
	if p := current(); p != nil {
		return p.begin(site)
	}
	panic(errorAt(site, "no program is being staged on this goroutine; staged operations belong in a function passed to kiln.Compile"))
}

// Fail ends staging with an error at the operation's line.
//
//go:noinline
func (b Builder) Fail(format string, args ...any) { panic(errorAt(b.site, format, args...)) }

// Value stamps a node as the result of the operation. A variable or a buffer keeps the scope
// that made it, which says who may write it.
//
//go:noinline
func (b Builder) Value(n *ir.Node) Value {
	p := b.program
	if !n.Op().Allocates() {
		return Value{stamped: &stamped{node: n, scope: p.scope, site: b.site}}
	}
	if p.state == nil {
		p.state = map[*ir.Node]Value{}
	}
	if _, known := p.state[n]; !known {
		p.state[n] = Value{stamped: &stamped{node: n, scope: p.scope, site: b.site}}
	}
	return p.state[n]
}

// Node returns the node of a value, which must be in scope.
func (b Builder) Node(value Value) *ir.Node {
	v := value.content()
	ours := v.scope != nil && v.scope.program == b.program
	captured := v.scope != nil && b.program.calledFrom(v.scope.program)
	switch {
	case (ours || captured) && v.scope.closed:
		b.Fail("the value made at %v is used outside its block, which began at %v; "+
			"return it from the block, or store it in a Var", v.site.Pos(), v.scope.opened.Pos())
	case v.literal != nil:
		return v.literal.node(b.Graph)
	case v.virtual != nil && ours:
		defer b.At(b.At(v.site)...)
		return v.virtual.Node(Builder{b.Graph, b.program, v.site})
	case v.virtual != nil:
		b.Fail("the value that lifted code made at %v is used in another program, or by a recursive function that it is not passed to", v.site.Pos())
	case v.node == nil:
		b.Fail("a zero Rep, Var or Buffer is used, perhaps inside another staged type; make one with ops.Const, ops.NewVar or ops.NewBuffer")
	case captured && b.program.instance != nil:
		return b.capture(value)
	case !ours:
		b.Fail("the value made at %v belongs to another program", v.site.Pos())
	case v.node.Op() == ir.OpParam && b.program.borrowed[v.node]:
		b.Fail("a parameter that is a Buffer is also used as a value")
	}
	return v.node
}

// Resume is [Builder.Node] for a value that a function of the user's has just made. New nodes
// belong to the operation's line again.
func (b Builder) Resume(v Value) *ir.Node {
	b.At(b.site)
	return b.Node(v)
}

// Nodes returns the node of each value.
func (b Builder) Nodes(values ...Value) []*ir.Node {
	nodes := make([]*ir.Node, len(values))
	for i, v := range values {
		nodes[i] = b.Node(v)
	}
	return nodes
}

// Writable returns the node of a variable that is about to be set.
func (b Builder) Writable(cell Value) *ir.Node {
	n := b.Node(cell)
	if b.program.scope.fence > cell.scope.depth {
		b.Fail("a parallel body writes the Var made outside it at %v; use a reduction, or ops.For to run in order", cell.site.Pos())
	}
	return n
}

// Borrow declares that a parameter of the program is a buffer, and returns that.
func (b Builder) Borrow(param Value) *ir.Node {
	n := b.Node(param)
	if !b.program.binding || n.Op() != ir.OpParam {
		b.Fail("a Buffer is not a value: it cannot be stored in a Var, returned from a block or passed to an ops.Func; Freeze it first")
	}
	b.program.borrowed[n] = true
	return b.Apply(ir.OpBorrow, n)
}

// BorrowUnused is [Builder.Borrow] once the body has begun.
func (b Builder) BorrowUnused(param Value) *ir.Node {
	n := b.Node(param)
	if b.program.borrowed == nil || b.program.scope.depth > 0 || n.Op() != ir.OpParam {
		b.Fail("only a parameter of the compiled function can be borrowed, and only outside all its blocks")
	}
	if slices.ContainsFunc(b.Graph.Nodes(), func(user *ir.Node) bool { return slices.Contains(user.Args(), n) || yields(user, n) }) {
		b.Fail("a parameter that is a Buffer is also used as a value")
	}
	b.program.borrowed[n] = true
	return b.Apply(ir.OpBorrow, n)
}

func yields(owner, v *ir.Node) bool {
	return slices.ContainsFunc(owner.Regions(), func(b *ir.Block) bool { return slices.Contains(b.Results(), v) })
}

// InReduction reports whether the operation is inside the function of a reduction.
func (b Builder) InReduction() bool { return b.program.scope.reduces }

// A Mode says how the runs of a body relate to each other.
type Mode uint8

// The modes.
const (
	InOrder   Mode = iota
	Parallel       // they may not write outer state
	Disjoint       // as Parallel, but each may write its own part of a buffer
	Reduction      // as Parallel, and how many there are is unspecified
)

// Body returns a region body that stages f in a scope of its own.
//
//go:noinline
func (b Builder) Body(mode Mode, f func(params []Value) []Value) ir.Body {
	return func(params []*ir.Node) []*ir.Node {
		p := b.program
		outer := p.scope
		inner := &scope{program: p, outer: outer, depth: outer.depth + 1, fence: outer.fence, opened: b.site, mode: mode}
		inner.reduces = outer.reduces || mode == Reduction
		if mode != InOrder {
			inner.fence = inner.depth
		}
		if inner.depth > MaxDepth {
			b.Fail("blocks are nested more than %d deep; a Go function that stages a call to itself never ends, unless ops.Func made it", MaxDepth)
		}
		p.scope = inner
		args := make([]Value, len(params))
		for i, param := range params {
			args[i] = b.Value(param)
		}
		if mode == Disjoint {
			inner.index, inner.uses = args[0], map[*ir.Node]*usage{}
		}
		values := f(args)
		b.expect(inner)
		b.At(b.site)
		results := b.Nodes(values...)
		inner.closed, p.scope = true, outer
		return results
	}
}

func (b Builder) expect(s *scope) {
	if open := b.program.scope; open != s {
		b.Fail("the block that began at %v was left by a panic, which was then recovered", open.opened.Pos())
	}
}
