package ir

import (
	"reflect"
	"slices"
	"unsafe"
)

// A Foreign is a C function in a shared library.
type Foreign struct {
	_ struct{}

	Library, Symbol string
	Header          string       // that declares it, or ""
	Signature       reflect.Type // a Go function's, in which slices and strings stand for pointers
	Writes          []bool       // for each parameter, whether it is a buffer
	Pure            bool         // it has no effect but on those, and may run on many threads
}

// CallForeign adds a call of f. A string is passed as its bytes and then a zero, and a buffer as
// three operands: itself, a start and a length.
func (g *Graph) CallForeign(f *Foreign, args ...*Node) *Node {
	t := Void.Type()
	if f.Signature.NumOut() > 0 {
		t = TypeOf(f.Signature.Out(0))
	}
	return g.add(&Node{op: OpForeign, typ: t, imm: f.identity(), aux: f, args: args})
}

// Foreign returns the function of an OpForeign.
func (n *Node) Foreign() *Foreign { return n.aux.(*Foreign) }

// identity lets f, which may be nil, be part of the key of a node.
func (f *Foreign) identity() uint64 { return uint64(uintptr(unsafe.Pointer(f))) }

// calleeTraits returns what a call out of the program takes from the function that it calls.
func (n *Node) calleeTraits() (t traits) {
	switch n.op {
	case OpExternal:
		switch e := n.External(); {
		case e.pureCollective():
			t = joint
		case e.Of == nil || !e.Of.Pure:
			t = prints
		default:
			t = diverges // it waits for assertions, as the C function would
		}
	case OpForeign:
		if !n.Foreign().Pure {
			t = prints | iterates
		} else if slices.ContainsFunc(n.args, func(x *Node) bool { return x.Kind() == Slice }) {
			t = iterates
		}
	}
	return t
}
