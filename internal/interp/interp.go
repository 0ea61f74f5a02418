// Package interp is the reference interpreter, the definition of what a program means.
//
// It runs a verbatim graph node by node and each pattern directly. It shares no code with the
// folder, the passes or the back ends, since it is what they are tested against.
package interp

import (
	"context"
	"fmt"
	"io"
	"reflect"
	"slices"
	"unsafe"

	"github.com/kiln-dsl/kiln/ir"
)

// A Config is what a run may use.
type Config struct {
	Output      io.Writer
	MemoryLimit int64
}

// A value is a scalar, the elements of a slice, the fields of a struct, or an opaque Go value.
// A variable or buffer is a value whose elements are written in place.
type value struct {
	atom  any // a Go scalar of an unnamed, sized type; or a string; or a reflect.Value; or nil for an opaque zero
	parts []value
}

const valueSize = int64(unsafe.Sizeof(value{})) + 8 // with the scalar's box

type machine struct {
	Config
	ctx       context.Context
	functions []*ir.Graph
	stack     int // bytes that the running calls are charged
	values    []value
	data      map[*ir.Node]value
	steps     int
	used      int64 // an estimate of the bytes that are still reachable
	line      []byte
}

// stop carries an error out of the evaluation.
type stop struct{ err error }

// Run runs g. Args and results are addressable Go values of the program's types.
func Run(ctx context.Context, g *ir.Graph, config Config, args, results []reflect.Value) (err error) {
	m := &machine{Config: config, ctx: ctx, functions: g.Functions(), values: make([]value, len(g.Nodes())), data: map[*ir.Node]value{}}
	params := make([]value, len(args))
	for i, arg := range args {
		params[i] = fromGo(arg)
	}
	shareOverlaps(g, args, params)
	defer func() {
		switch v := recover().(type) {
		case nil:
		case stop:
			err = v.err
		default:
			panic(v)
		}
		for i := range written(g) {
			for j, elem := range params[i].parts {
				toGo(args[i].Index(j), elem)
			}
		}
	}()
	for i, v := range m.block(g.Root(), params...) {
		toGo(results[i], v)
	}
	return nil
}

func (m *machine) block(b *ir.Block, args ...value) []value {
	m.tick()
	for i, p := range b.Params() {
		m.values[p.ID()] = args[i]
	}
	for _, n := range b.Nodes() {
		m.values[n.ID()] = m.eval(n)
	}
	return m.all(b.Results())
}

// tick notices the end of the context.
func (m *machine) tick() {
	if m.steps++; m.steps%256 == 1 && m.ctx.Err() != nil {
		panic(stop{m.ctx.Err()})
	}
}

func (m *machine) get(n *ir.Node) value { return m.values[n.ID()] }

func (m *machine) int(n *ir.Node) int64 { return m.get(n).atom.(int64) }

func (m *machine) bool(n *ir.Node) bool { return m.get(n).atom.(bool) }

func (m *machine) all(nodes []*ir.Node) []value {
	values := make([]value, len(nodes))
	for i, n := range nodes {
		values[i] = m.get(n)
	}
	return values
}

func (m *machine) eval(n *ir.Node) value {
	if n.Op().IsLanewise() {
		var x [3]any
		for i, arg := range n.Args() {
			x[i] = m.get(arg).atom
		}
		return value{atom: scalar(n.Op(), n.Kind(), x[0], x[1], x[2])}
	}
	switch n.Op() {
	case ir.OpConst:
		return constant(n.Type(), n.Imm())
	case ir.OpData:
		if _, ok := m.data[n]; !ok {
			m.data[n] = fromGo(n.Data())
		}
		return m.data[n]
	case ir.OpStruct, ir.OpPack:
		return value{parts: m.all(n.Args())}
	case ir.OpField, ir.OpLane:
		return m.get(n.Arg(0)).parts[n.Imm()]
	case ir.OpLen:
		return value{atom: int64(len(m.get(n.Arg(0)).parts))}
	case ir.OpIndex, ir.OpLoad:
		from := m.get(n.Arg(0)).parts[m.int(n.Arg(1)):]
		if n.Kind() == ir.Vector {
			return value{parts: slices.Clone(from[:n.Type().Lanes()])}
		}
		return from[0].part(pathOf(n, n.Type()))
	case ir.OpWord:
		return joinBytes(n.Kind(), m.get(n.Arg(0)).parts[m.int(n.Arg(1)):])
	case ir.OpLanes:
		return lanewise(n, m.all(n.Args()))
	case ir.OpOffload:
		return value{atom: false}
	case ir.OpPrefetch:
		return value{}
	case ir.OpDef:
		return m.block(n.Regions()[0])[0]
	case ir.OpExternal:
		m.callExternal(n)
		return value{}
	case ir.OpAfter, ir.OpPin, ir.OpRare:
		return m.get(n.Arg(0))
	case ir.OpView:
		return value{parts: m.span(n)}
	case ir.OpElements:
		return elements(n.Arg(0).Type(), m.get(n.Arg(0)))
	case ir.OpBytes, ir.OpString, ir.OpCompare, ir.OpFind, ir.OpSame, ir.OpHash:
		return keyOp(n, m.all(n.Args()))
	case ir.OpCall:
		m.call(n)
		return value{}
	case ir.OpGuard, ir.OpCheckIndex, ir.OpAssert:
		m.check(n)
		return m.get(n.Arg(0))
	case ir.OpIf, ir.OpFor, ir.OpWhile:
		m.control(n)
		return value{}
	}
	if n.Op().Iterates() {
		return m.pattern(n)
	}
	return m.effect(n)
}

func (m *machine) span(n *ir.Node) []value {
	return m.get(n.Arg(0)).parts[m.int(n.Arg(1)):][:m.int(n.Arg(2))]
}

func trap(n *ir.Node, kind ir.TrapKind, text string, details ...int64) {
	panic(stop{ir.NewTrap(kind, n.Pos(), text, details...)})
}

func (m *machine) check(n *ir.Node) {
	switch n.Op() {
	case ir.OpAssert:
		if !m.bool(n.Arg(0)) {
			trap(n, ir.AssertFailed, n.Text())
		}
	case ir.OpCheckIndex:
		if i, length := m.int(n.Arg(0)), m.int(n.Arg(1)); i < 0 || i >= length {
			trap(n, ir.IndexOutOfRange, "", i, length)
		}
	default:
		if !m.bool(n.Arg(1)) {
			var details []int64
			for _, d := range n.Args()[2:] {
				details = append(details, m.int(d))
			}
			trap(n, n.Trap(), n.Text(), details...)
		}
	}
}

func (m *machine) control(n *ir.Node) {
	before := m.used
	switch n.Op() {
	case ir.OpIf:
		branch := n.Regions()[1]
		if m.bool(n.Arg(0)) {
			branch = n.Regions()[0]
		}
		for i, v := range m.block(branch) {
			m.values[n.Results()[i].ID()] = v
		}
	case ir.OpFor:
		for i := range m.int(n.Arg(0)) {
			m.block(n.Body(), value{atom: i})
			m.forget(before, n)
		}
	default:
		for m.block(n.Regions()[0])[0].atom.(bool) {
			m.block(n.Body())
			m.forget(before, n)
		}
	}
}

func (m *machine) effect(n *ir.Node) value {
	switch n.Op() {
	case ir.OpNewVar:
		return value{parts: m.all(n.Args())}
	case ir.OpGetVar:
		return m.get(n.Arg(0)).parts[0]
	case ir.OpSetVar:
		m.get(n.Arg(0)).parts[0] = m.get(n.Arg(1))
	case ir.OpStore:
		if from, x := m.get(n.Arg(0)).parts[m.int(n.Arg(1)):], m.get(n.Arg(2)); n.Arg(2).Kind() == ir.Vector {
			copy(from, x.parts)
		} else if span := n.Arg(0).Type().Span(n.Arg(2).Type()); span > 1 {
			splitWord(from[:span], x)
		} else {
			from[0] = from[0].with(pathOf(n, n.Arg(2).Type()), x)
		}
	case ir.OpBorrow, ir.OpRelease, ir.OpClaim:
		return m.get(n.Arg(0))
	case ir.OpAppend:
		elems, i := m.get(n.Arg(0)).parts, m.int(n.Arg(1))+m.int(n.Arg(2))
		if i == int64(len(elems)) {
			elems = m.append(n, elems, value{})
		}
		elems[i] = m.get(n.Arg(3))
		return value{parts: elems}
	case ir.OpThaw:
		return value{parts: m.append(n, nil, m.get(n.Arg(0)).parts...)}
	case ir.OpFreeze:
		return value{parts: m.append(n, nil, m.span(n)...)}
	case ir.OpNewBuffer:
		elems, zero := m.make(n, m.int(n.Arg(0))), constant(n.Type().Elem(), 0)
		for i := range elems {
			elems[i] = zero
		}
		return value{parts: elems}
	case ir.OpPrint:
		m.print(n)
	default:
		panic(fmt.Sprintf("interp: %v is not an operation of staged programs", n.Op()))
	}
	return value{}
}

func (m *machine) print(n *ir.Node) {
	var args []any
	for _, arg := range n.Args() {
		args = append(args, m.get(arg).atom)
	}
	if m.line = fmt.Appendf(m.line, n.Text(), args...); n.Imm() == 1 {
		if _, err := m.Output.Write(m.line); err != nil {
			panic(stop{fmt.Errorf("%v: printing: %w", n.Pos(), err)})
		}
		m.line = m.line[:0]
	}
}
