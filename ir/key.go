package ir

import (
	"encoding/binary"
	"strconv"
)

// A nodeKey is equal for nodes that compute the same value. Sites are no part of it.
type nodeKey struct {
	op   Op
	args [3]int32
	typ  *Type
	imm  uint64
	rest string // further operands, and regions up to renaming
}

func (g *Graph) keyOf(n *Node, results []*Type) nodeKey {
	key := nodeKey{op: n.op, typ: n.typ, imm: n.imm}
	if len(n.args) <= len(key.args) && len(n.regions) == 0 {
		for i, arg := range n.args {
			key.args[i] = arg.id
		}
		switch n.op {
		case OpData: // slices of empty elements all have one address
			key.rest = strconv.Itoa(n.Data().Len())
		case OpPin: // one in an outer block would not hold its users in this one
			key.imm = uint64(g.current.depth)
		}
		return key
	}
	e := keyEncoder{outer: g.current.depth}
	e.operands(n)
	for _, t := range results {
		e.typ(t)
	}
	key.rest = string(e.buf)
	return key
}

// A keyEncoder spells out regions, naming their own nodes by position and all others by ID.
type keyEncoder struct {
	buf   []byte
	outer int // the depth of the block around the regions
	next  int32
}

func (e *keyEncoder) int(v int) { e.buf = binary.AppendVarint(e.buf, int64(v)) }

func (e *keyEncoder) typ(t *Type) {
	e.int(int(t.kind))
	if t.kind > Float64 {
		e.int(t.serial)
	}
}

func (e *keyEncoder) values(values []*Node) {
	e.int(len(values))
	for _, v := range values {
		if v.home.depth > e.outer {
			e.int(int(-v.local))
		} else {
			e.int(int(v.id))
		}
	}
}

func (e *keyEncoder) define(nodes ...*Node) {
	e.int(len(nodes))
	for _, n := range nodes {
		e.next++
		n.local = e.next
		e.int(int(n.op))
		e.int(int(n.imm))
		e.typ(n.typ)
	}
}

func (e *keyEncoder) operands(n *Node) {
	e.values(n.args)
	e.int(len(n.regions))
	for _, b := range n.regions {
		e.define(b.params...)
		e.int(len(b.nodes))
		for _, inner := range b.nodes {
			e.define(inner)
			e.operands(inner)
			e.define(inner.results...)
		}
		e.values(b.results)
	}
}
