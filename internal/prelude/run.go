package prelude

import (
	"slices"

	"github.com/kiln-dsl/kiln/ir"
)

// runs is buckets whose rows come from an inner loop, for one cell after the other, as when vectors
// are added up. That loop updates the chunk's table itself, and so can do it in vectors.
type runs struct{ buckets }

// runInto returns the inner loop whose iterations give rows to consecutive buckets of s, or nil.
func (w *writer) runInto(s *ir.Sink) *ir.Node {
	if s.Kind() != ir.Bucketing || s.Writer() == nil {
		return nil
	}
	inner := w.From.Block(s.Writer()).Owner()
	if inner.Op() != ir.OpLoop || inner == s.Loop() || !w.advances(s.Writer().Arg(1), inner) {
		return nil
	}
	return inner
}

// advances reports whether i is the index of the loop plus an invariant.
func (w *writer) advances(i, loop *ir.Node) bool {
	switch {
	case i.Op().Forwards():
		return w.advances(i.Arg(0), loop)
	case i.Op() == ir.OpAdd:
		k := slices.IndexFunc(i.Args(), func(x *ir.Node) bool { return !w.From.Inside(x, loop) })
		return k >= 0 && w.advances(i.Arg(1-k), loop)
	}
	return i == loop.Body().Params()[0]
}

// width returns the length of a run if that is known before the source starts, and otherwise 1.
func (f feed) width() expr {
	for _, n := range f.run.Arg(0).Equals() {
		if !f.From.Inside(n, f.sink.Loop()) && f.Value(n) != nil {
			return f.of(f.Value(n)).clamp(1, freeCells)
		}
	}
	return f.int(1)
}

func (s *runs) limit(chunks expr) expr {
	s.layOut(s.source.size.mul(s.width()), chunks)
	s.direct, s.copies = s.bool(true), s.int(1)
	return s.most
}

func (s *runs) begin(chunk expr) consumer {
	table := chunk.mul(s.stride)
	return consumer{each: func(row []expr) { s.update(table.add(row[0]), row[1]) }, end: func() {}}
}

func (s *runs) finish() expr { return s.merge() }
