package fusion

import (
	"reflect"
	"slices"

	"github.com/kiln-dsl/kiln/ir"
)

// splitProgram removes structs and nested slices, as [Passes] describes.
func splitProgram(g *ir.Graph) *ir.Graph {
	transposed := map[parameter]bool{}
	for {
		known, function := len(transposed), -2
		next := g.Transform(func(g *ir.Graph) *ir.Graph {
			function++
			return split(g, function, transposed)
		})
		if len(transposed) == known {
			return next
		}
	}
}

// A parameter is a leaf among all those of the parameters of a function. The program is function -1.
type parameter struct{ function, leaf int }

func split(g *ir.Graph, function int, transposed map[parameter]bool) *ir.Graph {
	s := &splitter{
		Graph:      ir.NewGraph(),
		from:       ir.ScheduleLate(g),
		values:     make([]value, len(g.Nodes())),
		collectors: map[*ir.Sink]*collector{},
		reductions: map[*ir.Sink]*ir.Sink{},
		transposed: transposed,
	}
	at := parameter{function: function}
	for _, p := range g.Root().Params() {
		for _, f := range p.Type().Leaves() {
			var v value
			if transposed[at] {
				var nodes []*ir.Node
				for _, t := range packedTypes(f.Type, false) {
					nodes = append(nodes, s.Param(t))
				}
				v, _ = unflatten(f.Type, false, nodes)
			} else {
				v = value{{node: s.Param(carrier(f.Type))}}
			}
			s.values[p.ID()] = append(s.values[p.ID()], v...)
			at.leaf++
		}
	}
	s.Return(s.block(g.Root())...)
	return s.Graph
}

func (s *splitter) call(n *ir.Node) {
	var args []*ir.Node
	at := parameter{function: int(n.Imm())}
	for _, arg := range n.Args() {
		for i, f := range arg.Type().Leaves() {
			l := s.value(arg)[i]
			if l.nested || s.transposed[at] {
				s.transposed[at], l = true, s.inColumns(f.Type, l)
			}
			args = l.flatten(args)
			at.leaf++
		}
	}
	var types []*ir.Type
	for _, r := range n.Results() {
		types = append(types, packedTypes(r.Type(), false)...)
	}
	s.unpack(n.Results(), s.Call(n.Callee(), types, args...))
}

type splitter struct {
	*ir.Graph
	from       *ir.Schedule
	values     []value
	collectors map[*ir.Sink]*collector
	reductions map[*ir.Sink]*ir.Sink
	transposed map[parameter]bool
}

func (s *splitter) value(old *ir.Node) value { return s.values[old.ID()] }

// nodes returns the replacements of old values that have a single leaf.
func (s *splitter) nodes(old []*ir.Node) []*ir.Node {
	nodes := make([]*ir.Node, len(old))
	for i, v := range old {
		nodes[i] = s.value(v)[0].node
	}
	return nodes
}

// pack returns old values in the form that crosses a block's edge.
func (s *splitter) pack(old []*ir.Node) (nodes []*ir.Node) {
	for _, v := range old {
		for i, f := range v.Type().Leaves() {
			nodes = s.inColumns(f.Type, s.value(v)[i]).flatten(nodes)
		}
	}
	return nodes
}

// unpack is the inverse of pack.
func (s *splitter) unpack(old, nodes []*ir.Node) {
	for _, v := range old {
		s.values[v.ID()], nodes = unflatten(v.Type(), false, nodes)
	}
}

func (s *splitter) block(b *ir.Block) []*ir.Node {
	outer, replaced := s.At(), s.Replacing(s.from.Graph())
	for _, n := range s.from.Nodes(b) {
		s.At(n.Sites()...)
		s.Replacing(s.from.Graph(), n)
		if n.Kind() == ir.Void {
			s.statement(n)
		} else {
			s.values[n.ID()] = s.expression(n)
		}
	}
	s.At(outer...)
	s.Replacing(s.from.Graph(), replaced...)
	return s.pack(s.from.Results(b))
}

func (s *splitter) body(b *ir.Block, params []*ir.Node) ir.Body {
	return func(nodes []*ir.Node) []*ir.Node {
		s.unpack(params, nodes)
		return s.block(b)
	}
}

func (s *splitter) expression(n *ir.Node) (v value) {
	switch n.Op() {
	case ir.OpConst:
		for _, f := range n.Type().Leaves() {
			v = append(v, leaf{node: s.Const(carrier(f.Type), n.Imm())})
		}
		return v
	case ir.OpData:
		return value{{node: s.Data(n.Data())}}
	case ir.OpStruct:
		for _, field := range n.Args() {
			v = append(v, s.value(field)...)
		}
		return v
	case ir.OpField:
		v = s.value(n.Arg(0))
		for _, f := range n.Arg(0).Type().Fields()[:n.Imm()] {
			v = v[len(f.Type.Leaves()):]
		}
		return v[:len(n.Type().Leaves())]
	case ir.OpPin, ir.OpAfter:
		return s.wrap(n.Op(), s.value(n.Arg(0)), s.nodes(n.Args()[1:]))
	case ir.OpLen:
		return value{{node: s.length(s.value(n.Arg(0))[0])}}
	case ir.OpIndex, ir.OpLoad:
		return s.element(n.Op(), n.Type(), int(n.Imm()), s.value(n.Arg(0))[0], s.value(n.Arg(1))[0].node)
	case ir.OpView:
		args := s.nodes(n.Args())
		return value{s.view(s.value(n.Arg(0))[0], args[1], args[2])}
	case ir.OpBytes:
		return value{{node: s.New(ir.OpSliceAt, n.Type(), 0, s.pack(n.Args())...)}}
	case ir.OpString:
		bytes := s.nodes(n.Args())[0]
		return value{{node: s.New(ir.OpAddress, ir.Uint64.Type(), 0, bytes, s.Int(0))}, {node: s.Apply(ir.OpLen, bytes)}}
	case ir.OpElements:
		return value{{node: s.longArray(n, s.nodes(n.Args())[0])}}
	}
	return value{{node: s.Like(n, s.nodes(n.Args())...)}}
}

// longArray views an opaque array in place. The zero array has no address, so it gets one.
func (s *splitter) longArray(n, address *ir.Node) *ir.Node {
	t := n.Arg(0).Type().GoType()
	zeros := s.New(ir.OpAddress, address.Type(), 0, s.Data(reflect.New(t).Elem().Slice(0, t.Len())), s.Int(0))
	address = s.Apply(ir.OpSelect, s.Apply(ir.OpEq, address, s.Zero(address.Type())), zeros, address)
	return s.New(ir.OpSliceAt, n.Type(), 0, address, s.Int(int64(t.Len())))
}

func (s *splitter) statement(n *ir.Node) {
	regions := n.Regions()
	switch n.Op() {
	case ir.OpPrint:
		s.Print(n.Text(), n.Imm() == 1, s.pack(n.Args())...)
	case ir.OpAssert:
		s.Assert(s.nodes(n.Args())[0], n.Text())
	case ir.OpPrefetch:
		if xs := s.value(n.Arg(0))[0]; !xs.nested {
			s.Apply(ir.OpPrefetch, xs.node, s.value(n.Arg(1))[0].node)
		}
	case ir.OpAtomicAdd, ir.OpForeign:
		s.Like(n, s.nodes(n.Args())...)
	case ir.OpExternal:
		s.unpack(n.Results(), s.CallExternal(n.External(), packedTypes(n.Results()[0].Type(), false), s.pack(n.Args())...))
	case ir.OpCall:
		s.call(n)
	case ir.OpStore:
		at := s.nodes(n.Args()[:2])
		for i, f := range n.Arg(2).Type().Leaves() {
			s.New(ir.OpStore, n.Type(), n.Imm()+uint64(f.Offset), at[0], at[1], s.value(n.Arg(2))[i].node)
		}
	case ir.OpIf:
		s.unpack(s.from.LiveResults(n), s.If(s.nodes(n.Args())[0], s.body(regions[0], nil), s.body(regions[1], nil)))
	case ir.OpFor:
		args, params := s.pack(s.from.Args(n)), slices.Concat(n.Body().Params()[:1], s.from.State(n.Body()))
		s.unpack(s.from.LiveResults(n), s.ForIn(n.Order(), args[0], args[1:], s.body(n.Body(), params)))
	case ir.OpWhile:
		cond, body := s.body(regions[0], s.from.State(regions[0])), s.body(regions[1], s.from.State(regions[1]))
		s.unpack(s.from.LiveResults(n), s.WhileIn(n.Order(), s.pack(s.from.Args(n)), cond, body))
	case ir.OpLoop:
		s.loop(n)
	case ir.OpFold:
		s.Fold(s.reductions[n.Sink()], s.body(regions[0], regions[0].Params()))
	case ir.OpEmit:
		var row value
		for _, column := range s.from.Args(n)[1:] {
			row = append(row, s.value(column)...)
		}
		s.emit(s.collectors[n.Sink()], row)
	}
}

func (s *splitter) loop(n *ir.Node) {
	var sinks []*ir.Sink
	for _, old := range s.from.Sinks(n) {
		switch {
		case old.Collects():
			var leaves []ir.Field
			for _, column := range s.from.Columns(old) {
				leaves = append(leaves, column.Type().Elem().Leaves()...)
			}
			s.collectors[old] = s.newCollector(leaves, &sinks)
			continue
		case old.Merge() == nil:
			s.reductions[old] = s.InOrder(s.pack(old.Operands()))
		case old.Kind() == ir.Folding:
			s.reductions[old] = s.Running(s.pack(old.Operands()), s.body(old.Merge(), old.Merge().Params()))
		default:
			s.reductions[old] = s.Reduce(s.pack(old.Operands()), old.Commutes(), s.body(old.Merge(), old.Merge().Params()))
		}
		sinks = append(sinks, s.reductions[old])
	}
	s.Loop(s.value(n.Arg(0))[0].node, sinks, func(i *ir.Node) { s.body(n.Body(), n.Body().Params()[:1])([]*ir.Node{i}) })
	for _, old := range s.from.Sinks(n) {
		if !old.Collects() {
			s.unpack(old.Results(), s.reductions[old].Results())
			continue
		}
		c := s.collectors[old]
		columns, length := s.columns(c), c.sink.Len()
		s.values[old.Count().ID()] = value{{node: length}}
		for _, r := range s.from.Columns(old) {
			width := len(r.Type().Elem().Leaves())
			s.values[r.ID()], columns = value{fromColumns(r.Type(), columns[:width], length)}, columns[width:]
		}
	}
}
