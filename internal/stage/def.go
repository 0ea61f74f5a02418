package stage

import (
	"fmt"
	"regexp"
	"slices"

	"github.com/kiln-dsl/kiln/ir"
)

// MaxRewrites bounds how many rewrites may follow from one another.
const MaxRewrites = 100

// An operation is a piece of a DSL's code that is running. What it stages belongs to the line of
// the user's that led to it.
type operation struct {
	site  *ir.Site
	depth int // how many are running
}

// Within runs code of a DSL on behalf of the operation that b is building. Errors in it say what it is.
func (b Builder) Within(what string, run func()) {
	p, outer := b.program, b.program.within
	p.within = &operation{site: b.site, depth: 1}
	if outer != nil {
		p.within.depth += outer.depth
	}
	defer func() {
		p.within = outer
		if value := recover(); value != nil {
			e := recovered(value)
			if _, reported := value.(*Error); !reported {
				e.Pos, e.Message = b.site.Pos(), fmt.Sprint("it panicked: ", value)
			}
			if !e.attributed {
				e.attributed, e.Message = true, "in "+what+": "+e.Message
			}
			panic(e)
		}
	}()
	if p.within.depth > MaxRewrites {
		b.Fail("more than %d rewrites and lowerings follow from one another, so they seem to loop for ever", MaxRewrites)
	}
	run()
	b.At(b.site)
}

// A Def is an operation of a DSL, without its static types.
type Def struct {
	Struct  any
	Dynamic bool // its static type does not say all
	Lower   func() Value
	Rewrite func() (Value, bool) // or nil
	Effects Effects
	Emit    func(target string) (code string, ok bool) // or nil
}

// Effects are those that a Def declares. The values are variables and buffers.
type Effects struct {
	Generic, Allocates bool
	Reads, Writes      []Value
}

// Define stages d, or what it rewrites to.
func (b Builder) Define(d Def) Value {
	var operands []*ir.Node
	kept, key := b.mapOperands(d.Struct, func(v Value) Value {
		operands = append(operands, b.Node(v))
		return Value{stamped: &stamped{site: b.site}} // not zero, but it keeps no program alive
	})
	name := nameOf(d.Struct)
	if len(operands) > MaxNodes {
		b.Fail("%s has more than %d operands", name, MaxNodes)
	}
	lowering := b.Body(InOrder, func([]Value) (y []Value) {
		b.Within("the lowering of "+name, func() { y = []Value{b.Value(b.Resume(d.Lower()))} })
		return y
	})
	if d.Rewrite != nil && !b.Verbatim() {
		var t *ir.Type
		if y, ok := b.Rewritten(name, true, d.Rewrite); ok {
			if t = b.Node(y).Type(); d.Dynamic {
				t = b.TypeOfResult(lowering)
			}
			return b.Replacement(name, y, t)
		}
	}
	if d.Effects.Allocates {
		key += fmt.Sprint(len(b.Graph.Nodes()))
	}
	if d.Effects.Generic && b.InReduction() {
		b.Fail(NoPrinting)
	}
	o := &ir.Operation{Name: name, Key: key, Ordered: d.Effects.Generic, Value: kept}
	n := b.Def(o, lowering, operands...)
	if b.checkEffects(n, d.Effects); d.Emit != nil {
		b.Within("the emitter of "+name, func() { o.Code = b.emit(n, d.Emit) })
	}
	return b.Value(n)
}

// Rewritten runs a rewrite of the named operation, which may or may not have a value.
func (b Builder) Rewritten(name string, valued bool, rewrite func() (Value, bool)) (y Value, ok bool) {
	b.Within("a rewrite of "+name, func() {
		if y, ok = rewrite(); ok && valued {
			b.Node(y)
		}
	})
	return y, ok
}

// Replacement returns y, which must have the type of the operation that it replaces.
func (b Builder) Replacement(name string, y Value, want *ir.Type) Value {
	if got := b.Node(y).Type(); got != want {
		b.Fail("%s has the type %v, but is replaced by a value of type %v", name, want, got)
	}
	return b.Value(b.Node(y))
}

var placeholder = regexp.MustCompile(`\$\d+`)

func (b Builder) emit(n *ir.Node, emit func(target string) (string, bool)) map[string]string {
	notScalar := func(v *ir.Node) bool { return !v.Kind().IsScalar() }
	if notScalar(n) || slices.ContainsFunc(n.Args(), notScalar) || n.HasEffects() {
		b.Fail("the operation must be pure, and take and give only numbers and bools")
	}
	codes := map[string]string{}
	for _, target := range []string{"c", "go"} {
		code, ok := emit(target)
		for _, name := range placeholder.FindAllString(code, -1) {
			if len(name) > 2 || int(name[1]-'0') >= len(n.Args()) {
				b.Fail("the code %q uses %s, but the operands are $0 up to $%d", code, name, min(len(n.Args()), 10)-1)
			}
		}
		if ok {
			codes[target] = code
		}
	}
	return codes
}

func (b Builder) checkEffects(n *ir.Node, declared Effects) {
	reads, writes := b.Nodes(declared.Reads...), b.Nodes(declared.Writes...)
	check := func(keys, allowed []*ir.Node, verb, list string) {
		for _, key := range keys {
			switch borrowed := func(w *ir.Node) bool { return w.Op() == ir.OpBorrow }; {
			case key.Op() != ir.OpWorld && !slices.Contains(allowed, key):
				b.Fail("the lowering of %s %s the Var or Buffer made at %v, which is not among the %s of its Effects",
					n.Operation().Name, verb, key.Pos(), list)
			case key.Op() == ir.OpWorld && !declared.Generic && (n.Prints() || n.Asserts() || !slices.ContainsFunc(n.Writes(), borrowed)):
				b.Fail("the lowering of %s prints, asserts or calls Go code, but its Effects are not Generic; "+
					"for a check that may vanish with its value, use ops.Check", n.Operation().Name)
			}
		}
	}
	check(n.Reads(), slices.Concat(reads, writes), "reads", "Reads")
	check(n.Writes(), writes, "writes", "Writes")
}

// Recall returns the struct of an OpDef, with a value for each operand.
func (b Builder) Recall(n *ir.Node, operands []*ir.Node) any {
	def, _ := b.mapOperands(n.Operation().Value, func(Value) (v Value) {
		v, operands = b.Value(operands[0]), operands[1:]
		return v
	})
	return def
}
