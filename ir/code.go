package ir

import (
	"fmt"
	"slices"
	"strings"
)

// Code returns how some values of one graph are computed, in a notation close to Go. Their blocks
// need not be complete. Comments name what is free in them, and the functions that they call follow.
func Code(values ...*Node) string {
	c := newCoder(new(codeFunctions), nil)
	c.survey(values)
	c.statements(c.outermost(), "")
	c.line("", "%s", c.list(values))
	return c.legend() + c.finish()
}

// Code is like the function [Code], for the whole of a complete program.
func (g *Graph) Code() string {
	c := newCoder(new(codeFunctions), g.root)
	c.function("func")
	return c.finish()
}

// A coder writes the code of one graph. Unlike [Graph.String] it needs no schedule, leaves out
// the checks that Go implies, and writes a value that is used once where it is used.
type coder struct {
	functions *codeFunctions
	root      *Block // nil unless the whole graph is written
	out       strings.Builder

	nodes  map[*Block][]*Node // those that are shown, by home
	uses   map[*Node][]use    // with an entry for each that is shown
	place  map[*Node]use      // where those that may be written in line end up
	texts  map[*Node]expression
	free   []*Node
	counts map[string]int // of the names with each prefix
}

// A use is by a node, or by the end of a block, or else by the reader.
type use struct {
	user *Node
	end  *Block
}

// codeFunctions numbers the functions in the order in which they are met.
type codeFunctions struct {
	list    []*Function
	numbers map[*Function]int
}

func (fs *codeFunctions) name(f *Function) string {
	if fs.numbers == nil {
		fs.numbers = map[*Function]int{}
	}
	if fs.numbers[f] == 0 {
		fs.list = append(fs.list, f)
		fs.numbers[f] = len(fs.list)
	}
	if f.Statics != nil {
		return fmt.Sprintf("f%d[%s]", fs.numbers[f], abridgeAll(f.Statics))
	}
	return fmt.Sprintf("f%d", fs.numbers[f])
}

func newCoder(functions *codeFunctions, root *Block) *coder {
	return &coder{
		functions: functions, root: root, nodes: map[*Block][]*Node{}, uses: map[*Node][]use{},
		place: map[*Node]use{}, texts: map[*Node]expression{}, counts: map[string]int{},
	}
}

// finish appends the functions that are called, and returns all the code.
func (c *coder) finish() string {
	for i := 0; i < len(c.functions.list); i++ {
		f := c.functions.list[i]
		if f.staged == nil {
			c.line("\n", "// %s is still being staged", c.functions.name(f))
			continue
		}
		body := newCoder(c.functions, f.staged.root)
		body.function("func " + c.functions.name(f))
		c.out.WriteString("\n" + body.out.String())
	}
	return strings.TrimSuffix(c.out.String(), "\n")
}

func (c *coder) line(indent, format string, args ...any) {
	fmt.Fprintf(&c.out, "%s%s\n", indent, fmt.Sprintf(format, args...))
}

// outermost returns the nodes that are in no region of another that is shown.
func (c *coder) outermost() (nodes []*Node) {
	for b, own := range c.nodes {
		if _, inside := c.uses[b.owner]; !inside {
			nodes = append(nodes, own...)
		}
	}
	slices.SortFunc(nodes, byID)
	return nodes
}

// legend says what each free variable is.
func (c *coder) legend() string {
	var b strings.Builder
	slices.SortStableFunc(c.free, byID)
	for _, v := range c.free {
		what := "a parameter of the block at " + v.Pos().Short()
		switch {
		case v.op == OpNewVar:
			what = "the Var made at " + v.Pos().Short()
		case v.op != OpParam:
			what = "the Buffer made at " + v.Pos().Short()
		case v.home.parent == nil:
			what = "a parameter of the function"
		case v.isIndex():
			what = "the index of the loop at " + v.Pos().Short()
		}
		fmt.Fprintf(&b, "// %s %s is %s\n", c.texts[v].text, v.typ.goName(), what)
	}
	return b.String()
}

func (n *Node) isIndex() bool {
	_, counted := n.aux.(*Node)
	return n.op == OpParam && counted
}

// name gives v a new name.
func (c *coder) name(v *Node) string {
	prefix := "v"
	switch {
	case v.isIndex():
		prefix = "i"
	case v.op == OpParam && v.home.parent == nil: // it has one name in every printout
		c.texts[v] = atom("x%d", v.imm+1)
		return c.texts[v].text
	case v.op == OpParam:
		prefix = "p"
	}
	c.counts[prefix]++
	c.texts[v] = atom("%s%d", prefix, c.counts[prefix])
	return c.texts[v].text
}

// define names the values of n, and returns the start of their declaration.
func (c *coder) define(n *Node) string {
	values := n.results
	if n.Kind() != Void && !n.isCheck() && !n.callsVoid() {
		values = []*Node{n}
	}
	if len(values) == 0 {
		return ""
	}
	return join(values, c.name) + " := "
}

func (c *coder) signature(b *Block) string {
	params := join(b.params, func(p *Node) string { return c.name(p) + " " + p.typ.goName() })
	results := join(b.results, func(r *Node) string { return r.typ.goName() })
	if len(b.results) > 1 {
		results = "(" + results + ")"
	}
	return strings.TrimSpace("(" + params + ") " + results)
}

func (c *coder) function(head string) {
	c.survey(nil)
	c.line("", "%s%s {", head, c.signature(c.root))
	c.block(c.root, "", "return ")
	c.line("", "}")
}

func (c *coder) block(b *Block, indent, yield string) {
	if c.statements(c.nodes[b], indent+"\t"); len(b.results) > 0 {
		c.line(indent, "\t%s%s", yield, c.list(b.results))
	}
}

// maxInline is the length past which an expression gets a name, even if it is used once.
const maxInline = 60

func (c *coder) statements(nodes []*Node, indent string) {
	for _, n := range nodes {
		if len(n.shownRegions()) > 0 {
			c.compound(n, indent)
			continue
		}
		e := c.expression(n)
		at, inline := c.place[n]
		switch {
		case n.op == OpNewVar:
			c.line(indent, "var %s = %s", c.name(n), e.text)
		case n.op == OpConst, n.op == OpData && len(e.text) <= maxInline/2, inline && (len(e.text) <= maxInline || at.user == nil):
			if c.texts[n] = e; len(n.results) == 1 {
				c.texts[n.results[0]] = e
			}
		default:
			c.line(indent, "%s%s", c.define(n), e.text)
		}
	}
}

// compound writes a node that has regions. As in Go they are the blocks of a statement, or else functions.
func (c *coder) compound(n *Node, indent string) {
	args, first := c.list(n.shownArgs()), n.regions[0]
	switch {
	case n.op == OpIf:
		c.line(indent, "%sif %s {", c.define(n), args)
		c.block(first, indent, "")
		if els := n.regions[1]; len(c.nodes[els])+len(els.results) > 0 {
			c.line(indent, "} else {")
			c.block(els, indent, "")
		}
	case n.op == OpFor && len(n.results) == 0:
		c.line(indent, "for %s := range %s {", c.name(first.params[0]), args)
		c.block(first, indent, "")
	case n.op == OpWhile && len(n.results) == 0:
		c.line(indent, "for {")
		c.statements(c.nodes[first], indent+"\t")
		c.line(indent, "\tif !%s { break }", c.operand(first.results[0], unary))
		c.block(n.Body(), indent, "")
	default:
		head := c.define(n) + n.op.String() + "(" + args
		for _, b := range n.regions {
			if !strings.HasSuffix(head, "(") {
				head += ", "
			}
			c.line(indent, "%sfunc%s {", head, c.signature(b))
			c.block(b, indent, "return ")
			head = "}"
		}
		c.line(indent, "})")
		return
	}
	c.line(indent, "}")
}

func join[T any](items []T, text func(T) string) string {
	texts := make([]string, len(items))
	for i, item := range items {
		texts[i] = text(item)
	}
	return strings.Join(texts, ", ")
}
