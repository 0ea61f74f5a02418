package stage

import "github.com/kiln-dsl/kiln/ir"

// This file is what package lift needs beyond what package ops does.

// A Virtual is a value that has no node until something other than lifted code uses it. It is a pointer.
type Virtual interface {
	Node(b Builder) *ir.Node
	// Parts returns the nodes that it is made of, and adds none.
	Parts() []*ir.Node
}

// Virtual stamps x as the result of the operation.
func (b Builder) Virtual(x Virtual) Value {
	return Value{stamped: &stamped{virtual: x, scope: b.program.scope, site: b.site}}
}

// VirtualOf returns the virtual value that v is, or nil if it is none, or is out of scope.
func (b Builder) VirtualOf(v Value) Virtual {
	if v.content().virtual == nil || v.scope.program != b.program || v.scope.closed {
		return nil
	}
	return v.virtual
}

// Lifting returns where package lift keeps its state: for the graph that is being built, and for the whole program.
func (b Builder) Lifting() (own, shared *any) {
	main, _ := b.program.main()
	return &b.program.lifting[0], &main.lifting[1]
}

// Depth returns how many blocks are open.
func (b Builder) Depth() int { return b.program.scope.depth }

// Here makes new nodes belong to the operation's line again.
func (b Builder) Here() { b.At(b.site) }

// Pos returns the operation's line.
func (b Builder) Pos() ir.Pos { return b.site.Pos() }

// IsArgument reports whether n is a parameter of the program, rather than of a function or a block.
func (b Builder) IsArgument(n *ir.Node) bool {
	return n.Op() == ir.OpParam && n.Home() == b.Root() && b.program.caller == nil
}
