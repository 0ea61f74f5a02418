package stage

import (
	"reflect"
	"slices"

	"github.com/kiln-dsl/kiln/ir"
)

// A Lambda is a function that has been staged, and the values from outside that it uses.
type Lambda struct {
	body     *ir.Graph
	captures []Value
}

// NewLambda stages f now, in a graph of its own.
func (b Builder) NewLambda(params []*ir.Type, f func(params []Value) []Value) Lambda {
	main, depth := b.program.main()
	if depth >= MaxDepth {
		b.Fail("more than %d lambdas are being staged inside each other", MaxDepth)
	}
	in := new(instance)
	in.callable = &Callable{Params: params, Body: func(_ []reflect.Value, params []Value) []Value { return f(params) }}
	return Lambda{b.define(in, main.graph.NewBody()), in.captures}
}

// Inline stages a copy of the body of l, and returns its results.
func (b Builder) Inline(l Lambda, args ...Value) (results []Value) {
	if l.body == nil {
		b.Fail("a zero Lambda is used; make one with lms.NewLambda")
	}
	nodes := b.Nodes(slices.Concat(args, l.captures)...)
	if got, want := ir.TypesOf(nodes), ir.TypesOf(l.body.Root().Params()); !slices.Equal(got, want) {
		b.Fail("a lambda of %v is applied to %v", want[:len(args)], got[:len(args)])
	}
	if b.InReduction() && slices.ContainsFunc(l.body.Root().Nodes(), (*ir.Node).Prints) {
		b.Fail(NoPrinting)
	}
	for _, r := range ir.NewCopier(ir.ScheduleEarly(l.body), b.Graph).Inline(l.body.Root(), nodes...) {
		results = append(results, b.Value(r))
	}
	return results
}
