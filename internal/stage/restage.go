package stage

import (
	"context"
	"slices"

	"github.com/kiln-dsl/kiln/internal/callsite"
	"github.com/kiln-dsl/kiln/ir"
)

// A Restaging copies a staged graph, while code of a DSL stages replacements for parts of it.
type Restaging struct {
	*ir.Copier
	program   *program
	functions []*ir.Function    // of the new program, by number
	changed   map[*ir.Node]bool // the old nodes whose values may not be what they were
}

// Hooks are offered each part of the old graph, and report whether they have replaced it.
type Hooks struct {
	Node  func(r *Restaging, n *ir.Node) bool
	Block func(r *Restaging, b *ir.Block, params []Value) ([]Value, bool)
}

// Restage returns the copy of a program and its functions.
func Restage(ctx context.Context, g *ir.Graph, hooks Hooks) (*ir.Graph, error) {
	next := g.NewLike()
	return next, stageInto(ctx, next, func(b Builder) {
		b.program.dynamic = true
		var functions []*ir.Function
		for range g.Functions() {
			functions = append(functions, next.Declare())
		}
		for i, body := range g.Functions() {
			p := &program{ctx: ctx, graph: next.NewBody(), callee: callee{caller: b.program}}
			p.scope = &scope{program: p}
			func() {
				defer activate(p)()
				next.Define(functions[i], restage(p, body, functions, hooks))
			}()
		}
		restage(b.program, g, functions, hooks)
	})
}

func restage(p *program, g *ir.Graph, functions []*ir.Function, hooks Hooks) *ir.Graph {
	r := &Restaging{ir.NewCopier(ir.ScheduleEarly(g), p.graph), p, functions, map[*ir.Node]bool{}}
	r.Rewrite = func(n *ir.Node) bool {
		if hooks.Node(r, n) {
			r.changed[n] = true
		} else {
			r.Copy(n)
		}
		return true
	}
	r.Enter = func(old *ir.Block, args []*ir.Node) []*ir.Node {
		b := r.At(old.Owner())
		return b.Body(modeOf(old), func(params []Value) []Value {
			results, replaced := hooks.Block(r, old, params)
			if !replaced {
				results = r.inline(old, params, old.Owner() != nil && r.changed[old.Owner()])
			}
			if n := old.Owner(); n != nil && n.Op() == ir.OpBucketReduce && old == n.Body() {
				size := b.CheckedLength(r.Value(n.Arg(2)))
				results[0] = b.Value(b.Apply(ir.OpCheckIndex, b.Resume(results[0]), size))
			}
			return results
		})(args)
	}
	return r.Run()
}

func modeOf(b *ir.Block) Mode {
	n := b.Owner()
	if n == nil {
		return InOrder
	}
	switch op := n.Op(); {
	case op == ir.OpIf, op == ir.OpFor, op == ir.OpWhile, op == ir.OpDef:
		return InOrder
	case op == ir.OpReduce, op == ir.OpScan, b != n.Regions()[0]:
		return Reduction
	}
	return Parallel
}

// At begins an operation that stands for an old node, which may be nil.
func (r *Restaging) At(n *ir.Node) Builder {
	site := callsite.Caller()
	if n != nil && len(n.Sites()) > 0 {
		site = n.Sites()[0]
	}
	r.To.At(site)
	return Builder{r.To, r.program, site}
}

// Copy rebuilds a node.
func (r *Restaging) Copy(n *ir.Node) {
	b, old := r.At(n), n.Args()
	args := r.Operands(n)
	if r.To.At(n.Sites()...); slices.ContainsFunc(old, func(x *ir.Node) bool { return r.changed[x.Def()] }) {
		r.changed[n], args = true, b.recheck(n, args)
	}
	if n.Op() == ir.OpCall {
		r.BindAll(n.Results(), r.To.Call(r.functions[n.Imm()], ir.TypesOf(n.Results()), args...))
	} else {
		r.CopyWith(n, args)
	}
	if n.Op().Allocates() {
		b.Value(r.Value(n)) // which notes its scope
	}
}

// Operands returns what has become of the operands of an old node.
func (r *Restaging) Operands(n *ir.Node) []*ir.Node {
	args := r.Values(n.Args())
	if slices.Contains(args, nil) {
		r.At(n).Fail("an operand of the %v has no value in the new program yet", n.Op())
	}
	return args
}

// Inline copies the nodes of an old block into the current one, and returns its results.
func (r *Restaging) Inline(old *ir.Block, args []Value) []Value { return r.inline(old, args, true) }

func (r *Restaging) inline(old *ir.Block, args []Value, changed bool) (results []Value) {
	for _, p := range old.Params() {
		r.changed[p] = changed
	}
	b := r.At(old.Owner())
	nodes := b.Nodes(args...)
	if got, want := ir.TypesOf(nodes), ir.TypesOf(old.Params()); !slices.Equal(got, want) {
		b.Fail("a block of %v is given %v", want, got)
	}
	for _, n := range r.InlineNodes(old, nodes) {
		results = append(results, b.Value(n))
	}
	return results
}
