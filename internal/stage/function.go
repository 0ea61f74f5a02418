package stage

import (
	"math"
	"reflect"
	"slices"

	"github.com/kiln-dsl/kiln/ir"
)

// A Callable is a function that each program stages for itself, at its first call there. If
// it has static arguments, it is staged once for each set of those.
type Callable struct {
	Params, Results []*ir.Type
	Body            func(statics []reflect.Value, params []Value) []Value
}

// An instance is a callable in one program. The values that it uses from outside become parameters.
type instance struct {
	*ir.Function
	specialisation
	captures []Value
	passed   int      // the fewest of those that a call has passed
	stale    bool     // another specialisation that it calls has captured some too late
	reduces  *ir.Site // a call of it in the function of a reduction
}

// A callee is what a program has if it is the body of a function.
type callee struct {
	caller   *program
	instance *instance
	captured map[*ir.Node]*ir.Node // the parameter for each node from outside
}

func (p *program) calledFrom(other *program) bool {
	return p.caller != nil && (p.caller == other || p.caller.calledFrom(other))
}

// main returns the program that p is a function of, and how many calls are being staged,
// apart from specialised ones.
func (p *program) main() (main *program, depth int) {
	for ; p.caller != nil; p = p.caller {
		if p.instance == nil || p.instance.statics == nil {
			depth++
		}
	}
	return p, depth
}

// Call stages a call, and returns its results.
func (b Builder) Call(c *Callable, statics []reflect.Value, args []Value) (results []Value) {
	nodes, in := b.Nodes(args...), b.instanceOf(b.specialise(c, statics))
	if b.At(b.site); b.InReduction() {
		in.reduces = b.site
	}
	if b.program.caller == nil { // so every function is complete
		b.program.checkReductions()
	}
	in.passed = min(in.passed, len(in.captures))
	for _, r := range b.Graph.Call(in.Function, c.Results, append(nodes, b.Nodes(in.captures...)...)...) {
		results = append(results, b.Value(r))
	}
	return results
}

// NoPrinting is why a reduction is refused.
const NoPrinting = "the function of a reduction cannot print or call Go code or impure C, as it runs an unspecified number of times"

func (p *program) checkReductions() {
	for _, in := range p.instances {
		if in.reduces != nil && in.Prints() {
			panic(errorAt(in.reduces, NoPrinting))
		}
		in.reduces = nil
	}
}

func (b Builder) instanceOf(s specialisation) *instance {
	main, depth := b.program.main()
	if i := slices.IndexFunc(main.instances, func(in *instance) bool { return in.callable == s.callable && in.key == s.key }); i >= 0 {
		return main.instances[i]
	}
	if depth >= MaxDepth {
		b.Fail("more than %d functions are being staged inside each other; call ops.Func once, and recur through its result", MaxDepth)
	}
	if s.statics != nil {
		b.checkGrowth(main)
	}
	in, known := &instance{specialisation: s}, len(main.instances)
	first := b.program.firstOf(s.callable)
	if first != nil { // they run the same Go code, so they probably capture the same
		in.captures = slices.Clone(first.instance.captures)
	}
	for {
		in.Function, in.passed = main.graph.Declare(), math.MaxInt
		in.Statics, in.stale = s.statics, false
		main.instances = append(main.instances[:known], in)
		body := b.define(in, main.graph.NewBody())
		if late := in.captures[min(in.passed, len(in.captures)):]; !in.stale && (len(late) == 0 || first.restagesFor(late)) {
			main.graph.Define(in.Function, body)
			return in
		}
		main.graph.Undeclare(in.Function) // it called itself before all its captures were known
	}
}

func (b Builder) define(in *instance, g *ir.Graph) *ir.Graph {
	p := &program{ctx: b.program.ctx, graph: g, within: b.program.within, callee: callee{b.program, in, map[*ir.Node]*ir.Node{}}}
	p.scope = &scope{program: p, opened: b.site}
	defer activate(p)()
	inner, root := p.begin(b.site), p.scope
	var params []Value
	for _, t := range in.callable.Params {
		params = append(params, inner.Value(g.Param(t)))
	}
	for _, v := range in.captures {
		p.captured[v.node] = g.RootParam(v.node.Type())
	}
	own := inner.specialise(in.callable, in.statics) // a copy that the body may change
	inner.complete(root, in.callable.Body(own.statics, params))
	return g
}

// capture returns the parameter that stands for a value from outside the function.
func (b Builder) capture(v Value) *ir.Node {
	p := b.program
	if v.node.Op().Allocates() {
		b.Fail("a function made by ops.Func or lms.NewLambda uses the Var or Buffer made outside it at %v; pass and return values instead", v.site.Pos())
	}
	if p.captured[v.node] == nil {
		p.captured[v.node] = b.RootParam(v.node.Type())
		p.instance.captures = append(p.instance.captures, v)
	}
	return p.captured[v.node]
}
