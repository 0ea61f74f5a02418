// Package stage runs staging functions. It is the part of package lms that packages ops and kiln
// need and users do not: which program is being built, and which values are in scope.
package stage

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"sync/atomic"

	"github.com/kiln-dsl/kiln/internal/callsite"
	"github.com/kiln-dsl/kiln/ir"
)

// Limits on one program, as it is staged.
const (
	MaxNodes = 250_000
	MaxDepth = 200
)

type program struct {
	ctx       context.Context
	graph     *ir.Graph
	scope     *scope
	active    atomic.Bool
	binding   bool               // the parameters are being wrapped, so they can still be borrowed
	borrowed  map[*ir.Node]bool  // parameters
	state     map[*ir.Node]Value // its variables and buffers
	within    *operation         // the operation of a DSL whose code is running, if any
	stated    *ir.Site           // the position that a DSL has given, if any
	region    *callsite.Region   // that the user has named, if any
	compiled  *ir.Site           // where staging began
	callee                       // if it is the body of a function
	dynamic   bool               // it has values whose types Go has not checked
	lifting   [2]any             // see [Builder.Lifting]
	instances []*instance        // of the functions, if it is not
}

// A scope is one run of a staging closure. It need not have a block of its own, since a branch on
// a constant is staged in line.
type scope struct {
	program *program
	outer   *scope
	depth   int
	fence   int      // the depth of the innermost parallel body
	opened  *ir.Site // nil for the outermost
	mode    Mode
	reduces bool
	closed  bool

	index Value               // of a Disjoint body
	uses  map[*ir.Node]*usage // by that body, of each buffer from outside it
}

// A Program is a staged function.
type Program struct {
	Graph   *ir.Graph
	Mutable []bool // for each parameter, whether it is a buffer that the program may write
	Shared  []bool // whether it may overlap others of these, as the slices of plain Go may; see fusion.Options
}

// A Function is what gets staged. It is called with the parameters, which it wraps in their
// declared types, and then returns the body.
type Function func(params []Value) (body func() []Value)

// Run stages f into g. Its results must have the given types.
func Run(ctx context.Context, g *ir.Graph, params, results []*ir.Type, f Function) (staged Program, err error) {
	err = stageInto(ctx, g, func(b Builder) {
		p := b.program
		p.binding, p.borrowed = true, map[*ir.Node]bool{}
		var args []Value
		for _, t := range params {
			args = append(args, b.Value(g.Param(t)))
		}
		body := f(args)
		p.binding = false
		root := p.scope
		b.complete(root, body())
		if got := ir.TypesOf(g.Root().Results()); !slices.Equal(got, results) {
			b.Fail("the function gives %v, but its signature says %v", got, results)
		}
		b.checkConstantsStay(results)
		staged.Mutable, staged.Shared = p.arguments()
	})
	staged.Graph = g
	return staged, err
}

// stageInto runs build, which completes g, as the program of this goroutine.
func stageInto(ctx context.Context, g *ir.Graph, build func(Builder)) (err error) {
	p := &program{ctx: ctx, graph: g, compiled: callsite.Caller()}
	p.scope = &scope{program: p}
	defer activate(p)()
	defer func() {
		if value := recover(); value != nil {
			err = recovered(value)
		}
		p.graph, p.borrowed, p.ctx, p.instances, p.state, p.lifting = nil, nil, nil, nil, nil, [2]any{} // a stray Rep must not keep these alive
	}()
	if build(p.begin(p.compiled)); !p.dynamic {
		return nil
	}
	err = ir.Verify(g)
	if mismatch, ok := errors.AsType[*ir.TypeError](err); ok {
		return &Error{Pos: mismatch.Node.Pos(), Message: "values of different types meet here: " + mismatch.Error()}
	}
	return err
}

// complete ends the graph, whose outermost scope is root.
func (b Builder) complete(root *scope, results []Value) {
	b.expect(root)
	b.Return(b.Nodes(results...)...)
}

func (p *program) begin(site *ir.Site) Builder {
	if outer := cmp.Or(p.stated, p.scope.opened, p.compiled); p.within != nil {
		site = p.within.site
	} else if site != outer && site != p.scope.opened {
		callsite.Inside(site, outer, p.region)
	}
	p.graph.At(site)
	b := Builder{p.graph, p, site}
	if err := p.ctx.Err(); err != nil {
		panic(&Error{Pos: site.Pos(), Message: "staging stopped: " + err.Error(), Cause: err})
	}
	if len(p.graph.Nodes()) > MaxNodes {
		pos, count := busiest(p.graph)
		b.Fail("the program has more than %d nodes, and %v made about %d of them; "+
			"a Go loop is unrolled by staging, so use ops.For or a pattern there", MaxNodes, pos, count)
	}
	return b
}

// busiest estimates from a sample which line made the most nodes.
func busiest(g *ir.Graph) (pos ir.Pos, count int) {
	const stride = 7
	counts := map[ir.Pos]int{}
	for i := 0; i < len(g.Nodes()); i += stride {
		if n := g.Nodes()[i]; len(n.Sites()) > 0 {
			if counts[n.Pos()] += stride; counts[n.Pos()] > count {
				pos, count = n.Pos(), counts[n.Pos()]
			}
		}
	}
	return pos, count
}

// Stating gives a position to the operations that a library stages in f.
func (b Builder) Stating(pos ir.Pos, f func()) {
	defer func(outer *ir.Site) { b.program.stated = outer }(b.program.stated)
	b.program.stated = callsite.At(pos)
	f()
}

// Naming puts the operations that are staged in f into a region.
func (b Builder) Naming(name string, f func()) {
	defer func(outer *callsite.Region) { b.program.region = outer }(b.program.region)
	b.program.region = &callsite.Region{Name: name, Outer: b.program.region}
	f()
}
