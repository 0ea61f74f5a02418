package ir

import (
	"reflect"
	"slices"

	"github.com/kiln-dsl/kiln/internal/callsite"
)

// A Node is an operation and the value that it computes. The slices that its methods return must
// not be modified.
type Node struct {
	op       Op
	traits   traits
	fallible bool // it or an operand may trap, so no rewrite may discard it
	id       int32
	local    int32 // scratch: the number of the node within the region being keyed
	typ      *Type
	imm      uint64
	aux      any
	args     []*Node
	regions  []*Block
	results  []*Node
	home     *Block
	sites    []*Site
	effects  *effects
}

// ID returns the node's number in its graph. Operands have lower numbers than their users.
func (n *Node) ID() int { return int(n.id) }

// Op returns what the node does.
func (n *Node) Op() Op { return n.op }

// Type returns the type of the node's value. It is Void for nodes that have [Node.Results].
func (n *Node) Type() *Type { return n.typ }

// Kind returns the kind of the node's type.
func (n *Node) Kind() Kind { return n.typ.kind }

// Args returns the operands.
func (n *Node) Args() []*Node { return n.args }

// Arg returns operand i.
func (n *Node) Arg(i int) *Node { return n.args[i] }

// Regions returns the blocks that the node runs.
func (n *Node) Regions() []*Block { return n.regions }

// Results returns the values of an OpIf, OpFor, OpWhile, OpLoop, OpCall or OpExternal.
func (n *Node) Results() []*Node { return n.results }

// Def returns the node that computes n: the operand of an OpResult, and otherwise n itself.
func (n *Node) Def() *Node {
	if n.op == OpResult {
		return n.args[0]
	}
	return n
}

// Imm returns the node's immediate. A constant is a float's IEEE bits, an integer extended to
// 64 bits according to its sign, or 0 or 1.
func (n *Node) Imm() uint64 { return n.imm }

// Int returns the value of an integer constant.
func (n *Node) Int() (value int64, ok bool) {
	return int64(n.imm), n.op == OpConst && n.typ.kind.IsInteger()
}

// Text returns the format of an OpPrint, the message of a check, or the code of an OpNative.
func (n *Node) Text() string {
	text, _ := n.aux.(string)
	return text
}

// Trap returns the kind of an OpGuard.
func (n *Node) Trap() TrapKind { return TrapKind(n.imm) }

// Data returns the slice of an OpData.
func (n *Node) Data() reflect.Value { return n.aux.(reflect.Value) }

// Home returns the outermost block in which the node may run.
func (n *Node) Home() *Block { return n.home }

// Sites returns the places in the user's program that the node stands for.
func (n *Node) Sites() []*Site { return n.sites }

// Pos returns the position of the node's first site.
func (n *Node) Pos() Pos {
	if len(n.sites) == 0 {
		return Pos{}
	}
	return n.sites[0].Pos()
}

// IsHelper reports whether the node only serves the algorithm behind a pattern.
func (n *Node) IsHelper() bool {
	return len(n.sites) > 0 && !slices.ContainsFunc(n.sites, func(s *Site) bool { return !callsite.IsHelper(s) })
}

// Pinned reports whether the node may run only where the source would have run it.
func (n *Node) Pinned() bool { return n.traits&pinned != 0 }

// Asserts reports whether the node is or contains an assertion.
func (n *Node) Asserts() bool { return n.traits&asserts != 0 }

// Prints reports whether the node is or contains output, or a call of Go or C code that is not pure.
func (n *Node) Prints() bool { return n.traits&prints != 0 }

// Iterates reports whether the node is or contains a loop of any kind, or a call.
func (n *Node) Iterates() bool { return n.traits&iterates != 0 }

// Parallel reports whether the node is or contains a loop with independent iterations.
func (n *Node) Parallel() bool { return n.traits&parallel != 0 }

// Diverges reports whether the node might never end, or crash.
func (n *Node) Diverges() bool { return n.traits&diverges != 0 }

// Unique reports whether the node is or contains an OpRelease, and so must run each time that it is reached.
func (n *Node) Unique() bool { return n.traits&unique != 0 }

// A Block is a region: a function from parameters to results that sees the blocks around it.
type Block struct {
	parent  *Block
	owner   *Node
	depth   int
	traits  traits
	params  []*Node
	results []*Node
	nodes   []*Node
	shared  []nodeKey // its entries in the graph's table
	ledger  ledger
}

// Owner returns the node that runs b, or nil for the root.
func (b *Block) Owner() *Node { return b.owner }

// Params returns the parameters.
func (b *Block) Params() []*Node { return b.params }

// Results returns the values that the block yields.
func (b *Block) Results() []*Node { return b.results }

// Nodes returns the nodes whose home is b, used or not, in the order in which they were made.
func (b *Block) Nodes() []*Node { return b.nodes }

// TypesOf returns the type of each node.
func TypesOf(nodes []*Node) []*Type {
	types := make([]*Type, len(nodes))
	for i, n := range nodes {
		types[i] = n.typ
	}
	return types
}
