package interp

import (
	"reflect"

	"github.com/kiln-dsl/kiln/ir"
)

// maxStack is the bytes of stack that calls may take, at a word for each node.
const maxStack = 4 << 20

func (m *machine) call(n *ir.Node) {
	body, args, caller := m.functions[n.Imm()], m.all(n.Args()), m.values
	frame, before := 64+8*len(body.Nodes()), m.used
	if m.stack += frame; m.stack > maxStack {
		trap(n, ir.StackOverflow, "", maxStack)
	}
	m.values = make([]value, len(body.Nodes()))
	results := m.block(body.Root(), args...)
	m.values, m.stack = caller, m.stack-frame
	m.keep(before, value{parts: results})
	for i, v := range results {
		m.values[n.Results()[i].ID()] = v
	}
}

func (m *machine) callExternal(n *ir.Node) {
	e := n.External()
	in, out := reflect.New(e.In), reflect.New(e.Out)
	toGo(in.Elem(), m.get(n.Arg(0)))
	if err := e.Run(m.ctx, n.Pos(), in.UnsafePointer(), out.UnsafePointer()); err != nil {
		panic(stop{err})
	}
	m.values[n.Results()[0].ID()] = fromGo(out.Elem())
}
