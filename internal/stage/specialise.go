package stage

import (
	"fmt"
	"reflect"
	"slices"
)

// Limits that end a runaway specialisation.
const (
	MaxSpecialisations = 1000     // in one program
	MaxStaticBytes     = 64 << 10 // of the static arguments of one call, spelled out
)

// A specialisation is a callable with its static arguments, if it has any.
type specialisation struct {
	callable *Callable
	statics  []reflect.Value
	key      string // equal for equal statics, which keep alive whatever it has the address of
}

// specialise copies the static arguments.
func (b Builder) specialise(c *Callable, statics []reflect.Value) specialisation {
	s, w := specialisation{callable: c}, &operandWalk{Builder: b, static: true}
	w.replace = func(Value) (_ Value) {
		b.Fail("a static argument holds a Rep, a Var or a Buffer; give each Rep a parameter of its own")
		return
	}
	for _, arg := range statics {
		own := reflect.New(arg.Type()).Elem()
		own.Set(arg)
		w.walk(own, fmt.Sprintf("the static argument (%v)", arg.Type()))
		s.statics = append(s.statics, own)
	}
	s.key = w.attributes.String()
	return s
}

// checkGrowth fails unless the program has room for one more specialisation.
func (b Builder) checkGrowth(main *program) {
	const advice = "a static argument must take few values, so make one that keeps changing a Rep"
	count, nodes := 0, 0
	for i, in := range main.instances {
		if in.statics == nil {
			continue
		}
		if count++; main.graph.Functions()[i] != nil {
			nodes += len(main.graph.Functions()[i].Nodes())
		}
	}
	for p := b.program; p != main; p = p.caller {
		nodes += len(p.graph.Nodes())
	}
	if count >= MaxSpecialisations {
		b.Fail("the program needs more than %d specialisations; %s", MaxSpecialisations, advice)
	}
	if nodes > MaxNodes {
		b.Fail("the %d specialisations of the program have more than %d nodes; %s", count, MaxNodes, advice)
	}
}

// firstOf returns the outermost body of c that is being staged around p, or nil.
func (p *program) firstOf(c *Callable) (first *program) {
	for ; p != nil; p = p.caller {
		if p.instance != nil && p.instance.callable == c {
			first = p
		}
	}
	return first
}

// restagesFor reports whether the function p, which may be nil, will be staged again with all that
// it calls, because one of those has captured these values too late. If each were staged again by
// itself, a chain of them would take exponential time.
func (p *program) restagesFor(late []Value) bool {
	if p == nil || slices.ContainsFunc(late, func(v Value) bool { return !p.calledFrom(v.scope.program) }) {
		return false
	}
	p.instance.stale = true
	return true
}
