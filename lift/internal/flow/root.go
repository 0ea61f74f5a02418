package flow

import (
	"reflect"
	"slices"

	"github.com/kiln-dsl/kiln/internal/stage"
	"github.com/kiln-dsl/kiln/ir"
)

// A root is an array that slices are parts of, and that the program may write.
type root struct {
	id     int
	memory *Variable // holds its buffer, which each append replaces
	*history
	outer *outer // nil if lifted code made it
}

// An outer is a buffer that lifted code has been given. Its elements are in Go's form.
type outer struct {
	stage.Span
	elem     *Form
	readOnly bool
}

// A history is what has been done to a root. It is about all paths, so it is never taken back.
type history struct {
	born      int
	grown     bool   // so its capacity in Go is unknown
	clobbered bool   // a slice from before an append may see other elements than it does in Go
	readOnly  bool   // it may be a copy of a slice that cannot be written
	escaped   ir.Pos // where a copy has been taken for a slice that Go would share it with
}

// absorb adds another history to h, and reports whether that has changed it.
func (h *history) absorb(other *history) bool {
	old := *h
	h.grown, h.clobbered, h.readOnly = h.grown || other.grown, h.clobbered || other.clobbered, h.readOnly || other.readOnly
	if h.escaped == (ir.Pos{}) {
		h.escaped = other.escaped
	}
	return *h != old
}

func (s *session) learn(r *root, news history) {
	if r.absorb(&news) {
		s.learned = append(s.learned, r.history)
	}
}

func (o Op) newRoot(buffer *ir.Node) *root {
	r := &root{id: o.now(), memory: o.NewVariable(nil)}
	r.history, r.memory.memory, r.memory.value = &history{born: r.id}, r, buffer
	return r
}

func (r *root) buffer() *ir.Node { return r.memory.value.(*ir.Node) }

func (o Op) newBuffer(t *ir.Type, n *ir.Node) *ir.Node {
	return o.New(ir.OpNewBuffer, t, ir.Zeroed|ir.Lifted, n)
}

func (o Op) thaw(xs *ir.Node) *ir.Node { return o.New(ir.OpThaw, xs.Type(), ir.Lifted, xs) }

// A hold is a root that a slice may be a part of, and the buffer that it had when the slice was made.
type hold struct {
	*root
	buffer *ir.Node
}

// stale reports whether the root has been appended to through another slice. In Go, this one may then have been left behind.
func (h hold) stale() bool { return h.buffer != h.root.buffer() }

// whole returns a slice of a new root.
func (o Op) whole(buffer, length, capacity *ir.Node) *Slice {
	r := o.newRoot(buffer)
	return &Slice{typ: buffer.Type(), holds: []hold{{r, buffer}}, tag: o.Int(int64(r.id)), start: o.Int(0), length: length, capacity: capacity}
}

// Enter returns the slice that a buffer of elements of a Go type stands for.
func (o Op) Enter(elem reflect.Type, span stage.Span) *Slice {
	if part, ok := o.VirtualOf(span.Root).(*bufferRoot); ok && part.span == span {
		return part.slice
	}
	nodes, form := o.Nodes(span.Root, span.Start, span.Length), FormOf(elem)
	r := o.newRoot(nodes[0])
	if o.Lift(nodes[0]); o.kinds[form.Type] == nil {
		o.kinds[form.Type] = new(history)
	}
	r.history, r.outer = o.kinds[form.Type], &outer{Span: span, elem: form}
	return &Slice{typ: ir.SliceOf(form.Type), holds: []hold{{r, nodes[0]}}, tag: o.Int(int64(r.id)), start: nodes[1], length: nodes[2], capacity: nodes[2]}
}

// Share returns a slice that is only read. If it is an argument of the program, then it sees what is written to others that overlap it.
func (o Op) Share(t reflect.Type, v stage.Value) Value {
	if o.VirtualOf(v) != nil {
		return o.Open(t, v)
	}
	n := o.Node(v)
	if !o.IsArgument(n) || n.Kind() != ir.Slice || n.Type().Elem().Has(ir.Slice, ir.String, ir.Opaque) {
		return o.Open(t, v)
	}
	buffer := o.Apply(ir.OpBorrow, n)
	s := o.Enter(t.Elem(), stage.Span{Root: o.Value(buffer), Start: o.Value(o.Int(0)), Length: o.Value(o.Apply(ir.OpLen, n)), Part: o.View(nil)})
	s.holds[0].outer.readOnly = true
	return s
}

// A bufferRoot is the root of a slice that is passed as an ops.Buffer.
type bufferRoot struct {
	slice *Slice
	span  stage.Span
	node  func(Op) *ir.Node
}

// Node is part of [stage.Virtual].
func (p *bufferRoot) Node(b stage.Builder) *ir.Node { return p.node(resume(b)) }

// Parts is part of [stage.Virtual].
func (p *bufferRoot) Parts() []*ir.Node { return parts(p.slice) }

// Lend returns s as a buffer. Lifted code gets s back from that, and other code is taken to write it.
func (o Op) Lend(elem reflect.Type, s *Slice) stage.Span {
	root := &bufferRoot{slice: s, node: func(o Op) *ir.Node {
		holds := o.candidates(s)
		if len(holds) != 1 || holds[0].outer == nil && !FormOf(elem).isPlain() {
			o.Fail("hand-written code can only write a slice of plain elements that is known to be part of one array, which lifted code has made or may write")
		}
		return o.access(holds[0], true)
	}}
	root.span = stage.Span{Root: o.Virtual(root), Start: o.Value(s.start), Length: o.Value(s.length), Part: o.View(nil)}
	return root.span
}

const cannotWrite = "the slice may be one that cannot be written: a package's variable, an argument whose elements are not all numbers, " +
	"a slice inside an argument, or one inside another that is no grid"

// access returns the buffer of a root, which is about to be read or written through a slice.
func (o Op) access(h hold, write bool) *ir.Node {
	h.memory.checkSession(o)
	switch o.touch(h.history, write); {
	case h.stale() && (write || h.clobbered):
		o.Fail("the slice shares memory with one that has since been appended to, so what it holds depends on their capacity; " +
			"use only the result of append, or copy the slice first")
	case !write:
	case h.readOnly || h.outer != nil && h.outer.readOnly:
		o.Fail(cannotWrite)
	case h.escaped != (ir.Pos{}):
		o.Fail("the slice is written after it was put in another slice, or passed to a recursive function, at %v; fill it first", h.escaped)
	case h.grown:
		o.learn(h.root, history{clobbered: true})
	}
	if h.outer != nil {
		return o.Access(h.outer.Root, h.outer.Part, write)
	}
	if write && !h.memory.settable(o) {
		o.Fail("a slice of lifted code is written in a block of hand-staged code that it was made outside of")
	}
	return h.root.buffer()
}

// candidates returns the roots that s may be a part of here.
func (o Op) candidates(s *Slice) []hold {
	if len(s.holds) < 2 {
		return s.holds
	}
	holds := slices.DeleteFunc(slices.Clone(s.holds), func(h hold) bool {
		for tag, picked := range o.picks {
			if tag == s.tag && picked != h.root || picked == h.root && o.apart[[2]*ir.Node{tag, s.tag}] {
				return true
			}
		}
		return false
	})
	if len(holds) == 0 { // so this is never reached
		return s.holds[:1]
	}
	return holds
}

func (o Op) mayShare(a, b *Slice) bool {
	if a.isNil() || b.isNil() { // each may be given any root
		return true
	}
	return !o.apart[[2]*ir.Node{a.tag, b.tag}] && slices.ContainsFunc(a.holds, func(h hold) bool {
		return slices.ContainsFunc(b.holds, func(k hold) bool { return h.root == k.root })
	})
}

// dispatch calls f for each root that s may be a part of, with a slice that has that root alone.
func (o Op) dispatch(s *Slice, f func(*Slice) Value) Value {
	holds := o.candidates(s)
	only := func(h hold) Value {
		one := *s
		one.holds, one.tag = []hold{h}, o.Int(int64(h.id))
		return f(&one)
	}
	if len(holds) == 1 {
		return only(holds[0])
	}
	o.dispatched = append(o.dispatched, s)
	var from func(holds []hold) Value
	from = func(holds []hold) Value {
		picked := func() Value {
			o.picks[s.tag] = holds[0].root
			defer func(outer int) { delete(o.picks, s.tag); o.picked = outer }(o.picked)
			o.picked = len(o.Graph.Nodes())
			return only(holds[0])
		}
		if len(holds) == 1 {
			return picked()
		}
		return o.Choose(o.isTag(s.tag, holds[0].root), picked, func() Value { return from(holds[1:]) })
	}
	return from(holds)
}
