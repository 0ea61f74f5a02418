package ir

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// String prints the live nodes of g as they would be scheduled.
func (g *Graph) String() string {
	var b strings.Builder
	for _, line := range g.Listing() {
		if b.WriteString(line.Text); line.ends {
			for i, pos := range line.Positions() {
				if i == 0 {
					b.WriteString("  //")
				}
				b.WriteString(" " + pos.Short())
			}
		}
		b.WriteString("\n")
	}
	return b.String()
}

// A Line is one of a printed graph.
type Line struct {
	Text string
	Node *Node // that it is part of, or nil
	ends bool  // the node
}

// Positions returns those of the line's node.
func (l Line) Positions() []Pos {
	if l.Node == nil {
		return nil
	}
	return l.Node.Positions()
}

// Listing returns the lines of [Graph.String], without the positions.
func (g *Graph) Listing() []Line {
	lines := g.listing("program")
	for i, f := range g.functions {
		lines = append(lines, f.listing("function "+strconv.Itoa(i))...)
	}
	return lines
}

func (g *Graph) listing(title string) []Line {
	p := printer{Schedule: ScheduleLate(g), names: map[*Node]string{}}
	p.WriteString(title)
	p.block(g.root, "")
	p.endLine(nil, false)
	return p.lines
}

type printer struct {
	*Schedule
	strings.Builder // the current line
	lines           []Line
	names           map[*Node]string
}

func (p *printer) endLine(n *Node, ends bool) {
	p.lines = append(p.lines, Line{p.String(), n, ends})
	p.Reset()
}

func (p *printer) name(n *Node) string {
	switch {
	case n.op == OpConst && n.Kind().IsScalar():
		return fmt.Sprint(GoValue(n.Kind(), n.imm))
	case n.op == OpConst:
		return n.typ.name + "{}"
	case n.op == OpWorld:
		return "world"
	case p.names[n] == "":
		p.names[n] = "v" + strconv.Itoa(len(p.names))
	}
	return p.names[n]
}

func (p *printer) list(nodes []*Node, typed bool) string {
	var names []string
	for _, n := range nodes {
		name := p.name(n)
		switch {
		case !typed:
		case n.Sink() != nil && n.op == OpParam:
			name += " " + n.Sink().describe()
		default:
			name += " " + n.typ.name
		}
		names = append(names, name)
	}
	return strings.Join(names, ", ")
}

func (s *Sink) describe() string {
	if s.kind == Reducing && !s.commutes {
		return "ordered reduce"
	}
	return sinkNames[s.kind]
}

func (p *printer) block(b *Block, indent string) {
	if len(b.params) > 0 {
		fmt.Fprintf(&p.Builder, " (%s)", p.list(b.params, true))
	}
	p.WriteString(" {")
	p.endLine(b.owner, false)
	for _, n := range p.Nodes(b) {
		if n.op != OpConst {
			p.node(n, indent+"  ")
		}
	}
	if results := p.Results(b); len(results) > 0 {
		fmt.Fprintf(&p.Builder, "%s  yield %s", indent, p.list(results, false))
		p.endLine(b.owner, false)
	}
	p.WriteString(indent + "}")
}

func (p *printer) node(n *Node, indent string) {
	p.WriteString(indent)
	defined := p.LiveResults(n)
	if n.Kind() != Void {
		defined = []*Node{n}
	}
	if len(defined) > 0 {
		p.WriteString(p.list(defined, true) + " = ")
	}
	p.WriteString(n.op.String() + n.attribute())
	if args := p.Args(n); len(args) > 0 {
		p.WriteString(" " + p.list(args, false))
	}
	for _, b := range p.Regions(n) {
		p.block(b, indent)
	}
	if fx := n.effects; fx != nil && len(n.regions) > 0 {
		if len(fx.reads) > 0 {
			p.WriteString(" reads " + p.list(fx.reads, false))
		}
		if len(fx.writes) > 0 {
			p.WriteString(" writes " + p.list(fx.writes, false))
		}
	}
	p.endLine(n, true)
}

func (n *Node) attribute() string {
	switch n.op {
	case OpData:
		return fmt.Sprintf("[%d elements]", n.Data().Len())
	case OpGuard:
		return fmt.Sprintf("[%v]", n.Trap())
	case OpField:
		return fmt.Sprintf("[%s]", n.args[0].typ.fields[n.imm].Name)
	case OpDef:
		return fmt.Sprintf("[%s]", n.Operation().Name)
	case OpExternal:
		return fmt.Sprintf("[%q]", n.External().Name)
	case OpForeign:
		return fmt.Sprintf("[%s]", n.Foreign().Symbol)
	case OpLanes:
		return fmt.Sprintf("[%v]", Op(n.imm))
	case OpPrint, OpAssert, OpNative:
		return fmt.Sprintf("[%q]", n.Text())
	}
	if n.imm != 0 || n.op == OpCall {
		return fmt.Sprintf("[%d]", n.imm)
	}
	return ""
}

// Positions returns the distinct positions of the sites of n.
func (n *Node) Positions() []Pos {
	var all []Pos
	for _, s := range n.sites {
		if !slices.Contains(all, s.Pos()) {
			all = append(all, s.Pos())
		}
	}
	return all
}

// GoValue returns a scalar, encoded as for [Node.Imm], as a Go value that package fmt can print.
func GoValue(k Kind, bits uint64) any {
	switch bits = extend(k, bits); {
	case k == Bool:
		return bits != 0
	case k == Float32:
		return float32(FloatValue(k, bits))
	case k == Float64:
		return FloatValue(k, bits)
	case k.IsSigned():
		return int64(bits)
	}
	return bits
}
