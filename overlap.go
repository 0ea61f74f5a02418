package kiln

import (
	"fmt"
	"slices"
	"unsafe"

	"github.com/kiln-dsl/kiln/internal/golayout"
	"github.com/kiln-dsl/kiln/internal/stage"
	"github.com/kiln-dsl/kiln/ir"
)

// An overlapCheck finds memory that a call would write, and also read or write by another name.
type overlapCheck struct {
	params, results [][]sliceLeaf
	mutable, shared []bool
}

// A sliceLeaf is a leaf that is a slice, with those of its elements.
type sliceLeaf struct {
	ir.Field
	inner []sliceLeaf
}

func sliceLeaves(t *ir.Type) (leaves []sliceLeaf) {
	for _, f := range t.Leaves() {
		if f.Type.Kind() == ir.Slice {
			leaves = append(leaves, sliceLeaf{f, sliceLeaves(f.Type.Elem())})
		}
	}
	return leaves
}

func newOverlapCheck(params, results []*ir.Type, staged stage.Program) overlapCheck {
	c := overlapCheck{mutable: staged.Mutable, shared: staged.Shared}
	for _, t := range params {
		c.params = append(c.params, sliceLeaves(t))
	}
	for _, t := range results {
		c.results = append(c.results, sliceLeaves(t))
	}
	return c
}

// check reports whether some arguments overlap in a way that lifted code allows, and fails for any other overlap.
func (c overlapCheck) check(args, results []unsafe.Pointer, reuse bool) (overlapping bool, err error) {
	for i, arg := range args {
		if !c.mutable[i] {
			continue
		}
		buffer, t := golayout.At(arg, 0), c.params[i][0].Type
		span := golayout.SpanOf(buffer.Data, buffer.Len, t.Elem())
		for k, other := range args {
			switch {
			case k == i || !reaches(other, c.params[k], span):
			case c.shared[i] && c.shared[k] && c.params[k][0].Type == t:
				overlapping = true
			default:
				return false, fmt.Errorf("%w: argument %d is a Buffer, and shares memory with argument %d", ErrOverlap, i+1, k+1)
			}
		}
	}
	if reuse {
		err = c.checkDestinations(args, results)
	}
	return overlapping, err
}

func (c overlapCheck) checkDestinations(args, results []unsafe.Pointer) error {
	written := make([]golayout.Span, 0, 4)
	for i := range results {
		for _, leaf := range c.results[i] {
			if !leaf.Type.IsFlat() {
				continue // it is replaced, not written
			}
			dst := golayout.At(results[i], leaf.Offset)
			span := golayout.SpanOf(dst.Data, dst.Cap, leaf.Type.Elem())
			if other := c.reader(span, args); other >= 0 {
				return fmt.Errorf("%w: the destination, up to its capacity, shares memory with argument %d", ErrOverlap, other+1)
			}
			if slices.ContainsFunc(written, span.Overlaps) {
				return fmt.Errorf("%w: two slices of the destination, up to their capacities, share memory", ErrOverlap)
			}
			written = append(written, span)
		}
	}
	return nil
}

// reader returns an argument that reaches into the span, or -1.
func (c overlapCheck) reader(span golayout.Span, args []unsafe.Pointer) int {
	for i, arg := range args {
		if reaches(arg, c.params[i], span) {
			return i
		}
	}
	return -1
}

func reaches(value unsafe.Pointer, leaves []sliceLeaf, span golayout.Span) bool {
	return anyReaches(value, 1, 0, leaves, span)
}

// anyReaches is reaches for n values of the given size that lie side by side.
func anyReaches(first unsafe.Pointer, n, size int, leaves []sliceLeaf, span golayout.Span) bool {
	for i := range n {
		for k := range leaves {
			leaf := &leaves[k]
			s, elem := golayout.At(first, i*size+leaf.Offset), leaf.Type.Elem()
			if golayout.SpanOf(s.Data, s.Len, elem).Overlaps(span) || len(leaf.inner) > 0 && anyReaches(s.Data, s.Len, elem.Size(), leaf.inner, span) {
				return true
			}
		}
	}
	return false
}
