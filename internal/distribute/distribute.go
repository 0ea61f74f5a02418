// Package distribute rewrites a fused program so that each rank of a job runs it on its own parts of the arrays.
//
// Control flow and scalars are replicated: every rank computes the same. A slice is either whole on
// every rank, or a [part]. A parallel loop that reads parts runs only the iterations whose elements
// this rank holds. What else they read is fetched beforehand, and its sinks are combined afterwards.
// Indices and lengths stay those of the whole, so every check and its message is as in one process.
package distribute

import (
	"fmt"
	"slices"

	"github.com/kiln-dsl/kiln/internal/ranged"
	"github.com/kiln-dsl/kiln/internal/ranks"
	"github.com/kiln-dsl/kiln/ir"
)

// A Plan says where a program runs, and how its arguments and results are held.
type Plan struct {
	World           *ranks.World
	Params, Results [][]bool // for each leaf of each, whether it is a slice that is partitioned
	OwnMemory       bool     // kernels cannot see this process's memory, where strings would arrive
}

// A Refusal is an operation that cannot be distributed.
type Refusal struct {
	Pos    ir.Pos
	Reason string
}

func (r *Refusal) Error() string { return fmt.Sprintf("%v: %s", r.Pos, r.Reason) }

// Run distributes a graph whose patterns are lowered. Its error is a [*Refusal]. After the passes that
// follow, [Sequence] must fix the order of the steps that it adds.
func Run(g *ir.Graph, plan Plan) (_ *ir.Graph, err error) {
	defer func() {
		switch r := recover().(type) {
		case nil:
		case *Refusal:
			err = r
		default:
			panic(r)
		}
	}()
	return g.Transform(func(g *ir.Graph) *ir.Graph {
		if g.IsFunction() {
			return g
		}
		return distribute(analyse(unnest(analyse(g, plan)), plan), plan)
	}), nil
}

type distributor struct {
	*ir.Copier
	*builder
	*analysis
	inOrder []*ir.Node // the sequential loops around the current node
}

func distribute(a *analysis, plan Plan) *ir.Graph {
	g, root := ir.NewGraph(), a.s.Graph().Root()
	d := &distributor{Copier: ir.NewCopier(a.s, g), builder: newBuilder(g, plan), analysis: a}
	d.Rewrite = d.replicated
	var params []*ir.Node
	for _, p := range root.Params() {
		params = append(params, g.Param(p.Type()))
	}
	for i, p := range root.Params() {
		g.At(firstSites(a.s)...)
		params[i] = d.eachSlice(params[i], p.Type(), func(leaf int, xs *ir.Node, _ *ir.Type) *ir.Node {
			if plan.Params[i][leaf] {
				return d.locate(xs).value(d.builder)
			}
			return xs
		})
	}
	results := d.Inline(root, params...)
	for i, r := range root.Results() {
		d.at(r)
		results[i] = d.eachSlice(results[i], r.Type(), func(leaf int, xs *ir.Node, t *ir.Type) *ir.Node {
			if plan.Results[i][leaf] {
				return d.asPart(xs, t).local
			}
			return d.asWhole(xs, t, "to return it whole")
		})
	}
	g.Return(results...)
	return g
}

// firstSites stands in for the line of the arguments, which have none.
func firstSites(s *ir.Schedule) []*ir.Site {
	for _, n := range s.Nodes(s.Graph().Root()) {
		if n.Pos() != (ir.Pos{}) {
			return n.Sites()[:1]
		}
	}
	return nil
}

// at has new nodes stand for the line of an old value, if it has one.
func (d *distributor) at(old *ir.Node) {
	if len(old.Sites()) > 0 {
		d.To.At(old.Sites()...)
	}
}

// holdsParts reports whether the replacement of an old value has a part in it, which gives it another type.
func (d *distributor) holdsParts(old *ir.Node) bool {
	v := d.Value(old)
	return v != nil && v.Type() != old.Type()
}

// replicated rewrites a node that every rank runs alike.
func (d *distributor) replicated(n *ir.Node) bool {
	switch op := n.Op(); {
	case op == ir.OpIf:
		d.branch(n)
	case op == ir.OpFor || op == ir.OpWhile:
		d.sequential(n)
	case op == ir.OpLoop:
		d.loop(n)
	case !slices.ContainsFunc(d.s.Args(n), d.holdsParts):
		return false
	case d.carry(n):
	case op == ir.OpStruct:
		d.Bind(n, d.To.Struct(n.Type(), d.Values(n.Args())...))
	case op == ir.OpView:
		d.Bind(n, d.view(d.partOf(n.Arg(0)), d.Value(n.Arg(1)), d.Value(n.Arg(2))).value(d.builder))
	case op == ir.OpOrder:
		d.Bind(n, d.To.Apply(ir.OpAfter, d.sort(d.partOf(n.Arg(1)), n.Imm()).value(d.builder), d.Value(n.Arg(0))))
	case ranged.IsAccess(n):
		d.element(n)
	default:
		d.useWhole(n)
	}
	return true
}

func (d *distributor) partOf(old *ir.Node) part { return d.asPart(d.Value(old), old.Type()) }

// carry rewrites a node that takes a value with parts in it, but reads no element. It reports whether n is such a node.
func (d *distributor) carry(n *ir.Node) bool {
	switch n.Op() {
	case ir.OpPin, ir.OpAfter:
		d.Bind(n, d.To.Apply(n.Op(), d.Values(n.Args())...))
	case ir.OpField:
		d.Bind(n, d.To.Field(d.Value(n.Arg(0)), int(n.Imm())))
	case ir.OpLen:
		d.Bind(n, d.partOf(n.Arg(0)).total)
	case ir.OpPrefetch:
	default:
		return false
	}
	return true
}

// element has the rank that holds an element send it to all.
func (d *distributor) element(n *ir.Node) {
	for _, loop := range d.inOrder {
		if d.s.Inside(n, loop) && !d.sharesWork(loop) {
			d.refuseIfSplit(n, n.Arg(0), "it reads a partitioned array in a loop that runs in order, one element at a time; use a parallel pattern")
			d.CopyWith(n, []*ir.Node{d.whole(n.Arg(0), "to read it in order"), d.Value(n.Arg(1))})
			return
		}
	}
	elements := d.view(d.partOf(n.Arg(0)), d.Value(n.Arg(1)), d.Int(ranged.Span(n)))
	d.CopyWith(n, []*ir.Node{d.allGather(elements.local, "broadcast of an element"), d.Int(0)})
}

// useWhole is for an operation that Kiln cannot see into.
func (d *distributor) useWhole(n *ir.Node) {
	var args []*ir.Node
	for _, arg := range n.Args() {
		d.refuseIfSplit(n, arg, opaqueUse(n))
		args = append(args, d.whole(arg, "for an operation that needs all of it"))
	}
	d.CopyWith(n, args)
}

func opaqueUse(n *ir.Node) string {
	switch n.Op() {
	case ir.OpBorrow:
		return "a partitioned argument cannot be a Buffer, or a slice that lifted code writes; return a new array"
	case ir.OpCall:
		return "it passes a partitioned array to an ops.Func, which would need all of it; stage the function in place"
	case ir.OpExternal, ir.OpForeign:
		return "it passes a partitioned array to Go or C code, which would need all of it"
	case ir.OpIf:
		return "it chooses among partitioned arrays inside a parallel loop; choose among their elements"
	}
	return "it needs all of a partitioned array in one place"
}

// refuseIfSplit lets groups be gathered, since there may be few of them, but not the data themselves.
func (d *distributor) refuseIfSplit(n, value *ir.Node, reason string) {
	if d.spreads[value].level() == split {
		panic(&Refusal{n.Pos(), reason})
	}
}

// whole returns the replacement of an old value, with all its slices whole.
func (d *distributor) whole(old *ir.Node, why string) *ir.Node {
	return d.conform(d.Value(old), old.Type(), nil, why)
}

// conform holds the slices of x, which stands for a value of type t, as the spread says.
func (d *distributor) conform(x *ir.Node, t *ir.Type, want spread, why string) *ir.Node {
	if want == nil && x.Type() == t {
		return x
	}
	return d.eachSlice(x, t, func(leaf int, xs *ir.Node, t *ir.Type) *ir.Node {
		if want != nil && want[leaf] != whole {
			return d.asPart(xs, t).value(d.builder)
		}
		return d.asWhole(xs, t, why)
	})
}

// conformAll gives values the forms of their old counterparts.
func (d *distributor) conformAll(values, counterparts []*ir.Node) []*ir.Node {
	for i, old := range counterparts {
		values[i] = d.conform(values[i], old.Type(), d.spreads[old], "to be the state of a loop")
	}
	return values
}

func (d *distributor) branch(n *ir.Node) {
	results := d.s.LiveResults(n)
	side := func(k int) ir.Body {
		return func([]*ir.Node) []*ir.Node { return d.conformAll(d.Inline(n.Regions()[k]), results) }
	}
	cond := d.Value(n.Arg(0))
	if d.differsByRank(n) {
		cond = d.To.Bool(false)
	}
	d.BindAll(results, d.To.If(cond, side(0), side(1)))
}

func (d *distributor) sequential(n *ir.Node) {
	results, args := d.s.LiveResults(n), d.Values(d.s.Args(n))
	start := d.conformAll(args[len(args)-len(results):], results)
	enter := func(b *ir.Block, params []*ir.Node) []*ir.Node {
		counters := len(params) - len(results)
		d.BindAll(d.s.State(b), params[counters:])
		return d.Inline(b, params[:counters]...)
	}
	step := func(params []*ir.Node) []*ir.Node { return d.conformAll(enter(n.Body(), params), results) }
	d.inOrder = append(d.inOrder, n)
	if n.Op() == ir.OpFor {
		d.BindAll(results, d.To.ForIn(n.Order(), args[0], start, step))
	} else {
		cond := func(params []*ir.Node) []*ir.Node { return enter(n.Regions()[0], params) }
		d.BindAll(results, d.To.WhileIn(n.Order(), start, cond, step))
	}
	d.inOrder = d.inOrder[:len(d.inOrder)-1]
}
