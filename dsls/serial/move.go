package serial

import (
	"context"
	"math/bits"
	"reflect"
	"unsafe"

	"github.com/kiln-dsl/kiln"
	"github.com/kiln-dsl/kiln/ops"
)

// This file stages the moves of numbers and bools between Go's layout and the packed one.
// They write no blank field and no pointer, and leave no padding in a table.

type (
	integer = ops.Rep[int]
	source  = ops.Rep[[]byte]
	target  = ops.Buffer[byte]
)

// rows are values that lie side by side. It has the layout of a string, and of the start of a slice.
type rows struct {
	first unsafe.Pointer
	count int
}

func (r rows) bytes(row *shape) []byte { return unsafe.Slice((*byte)(r.first), r.count*row.size()) }

type direction bool

const (
	toTable  direction = false
	toMemory direction = true
)

// pick returns which of two measures is that of the target, and which that of the source.
func (d direction) pick(inMemory, inTable int) (to, from int) {
	if d == toMemory {
		return inMemory, inTable
	}
	return inTable, inMemory
}

// A mover takes a target, a source, the number of a table and that of its rows.
type mover = kiln.Func4[[]byte, []byte, int, int, int]

func compileMover(ctx context.Context, tables []*shape, d direction, opts []kiln.Option) (*mover, error) {
	return kiln.Compile4(ctx, func(to target, from source, table, n integer) integer {
		for k, row := range tables {
			if len(stepsOf(row)) > 0 && (k == 0 || !row.isByte()) {
				ops.When(ops.Eq(table, ops.Const(k)), func() { d.moveAll(ops.Foreach, row, to, from, n) })
			}
		}
		return n
	}, opts...)
}

// moveAll moves n values that lie side by side. Small ones go in groups, which share their checks and their words.
func (d direction) moveAll(loop func(integer, func(integer)), s *shape, to target, from source, n integer) {
	const groupBytes = 256
	group := groupBytes / s.size()
	if !s.isDense() || s.hasBools {
		group = min(group, maxUnrolled/s.parts)
	}
	if group <= 1 {
		loop(n, func(i integer) { d.move(s, to, from, i) })
		return
	}
	groups, array := ops.DivC(n, group), arrayOf(reflect.ArrayOf(group, s.original), s)
	loop(groups, func(i integer) { d.move(array, to, from, i) })
	ops.For(ops.Rem(n, ops.Const(group)), func(i integer) { d.move(s, to, from, ops.Add(ops.MulC(groups, group), i)) })
}

// move moves value number i.
func (d direction) move(s *shape, to target, from source, i integer) {
	toSize, fromSize := d.pick(s.size(), s.width)
	to, from = to.Row(i, ops.Const(toSize)), part(from, ops.MulC(i, fromSize), fromSize)
	if d == toMemory && s.hasBools {
		ops.Assert(ops.Le(boolBits(s, from, 0), ops.Const[byte](1)), "a bool is neither 0 nor 1")
	}
	for _, step := range stepsOf(s) {
		toAt, fromAt := d.pick(step.offset, step.at)
		if a := step.array; a != nil {
			toSize, fromSize := d.pick(a.size(), a.width)
			d.moveAll(ops.For, a.elem, to.Slice(ops.Const(toAt), ops.Const(toAt+toSize)), part(from, ops.Const(fromAt), fromSize), ops.Const(a.length))
			continue
		}
		spare := min(toSize-toAt, fromSize-fromAt) - step.size // what follows a run is padding, or is written later
		if d == toMemory && (s.hasBlanks || len(s.tables) > 0) {
			spare = 0
		}
		moveRun(to, from, toAt, fromAt, step.size, spare)
	}
}

// part returns bytes whose number is known at staging, so that accesses at constant offsets need no checks.
func part(from source, start integer, size int) source {
	return ops.Slice(from, start, ops.AddC(start, size))
}

// A step moves a run of bytes that is the same in both layouts, or else each element of a long array.
type step struct {
	offset, at int
	size       int
	array      *shape
}

func stepsOf(s *shape) []step { return appendSteps(nil, s, 0, 0) }

// appendSteps joins runs that are next to each other in both layouts.
func appendSteps(steps []step, s *shape, offset, at int) []step {
	switch {
	case s.width == 0, s.kind == text, s.kind == list:
	case s.isDense():
		if n := len(steps) - 1; n >= 0 && steps[n].array == nil && steps[n].offset+steps[n].size == offset && steps[n].at+steps[n].size == at {
			steps[n].size += s.width
			break
		}
		steps = append(steps, step{offset: offset, at: at, size: s.width})
	case s.kind == record:
		for _, f := range s.fields {
			steps = appendSteps(steps, f.shape, offset+f.offset, at+f.at)
		}
	case s.unrolled():
		for i := range s.length {
			steps = appendSteps(steps, s.elem, offset+i*s.elem.size(), at+i*s.elem.width)
		}
	case len(stepsOf(s.elem)) > 0:
		steps = append(steps, step{offset: offset, at: at, array: s})
	}
	return steps
}

// boolBits returns the union of the bits of the bools in a packed value, but for those that a step of their own moves.
func boolBits(s *shape, from source, at int) ops.Rep[byte] {
	union := ops.Const[byte](0)
	switch {
	case !s.hasBools:
	case s.kind == boolean:
		return ops.At(from, ops.Const(at))
	case s.kind == record:
		for _, f := range s.fields {
			union = ops.BitOr(union, boolBits(f.shape, from, at+f.at))
		}
	case s.unrolled():
		for i := range s.length {
			union = ops.BitOr(union, boolBits(s.elem, from, at+i*s.elem.width))
		}
	case s.isDense():
		return ops.Reduce(ops.Tabulate(ops.Const(s.length), func(i integer) ops.Rep[byte] {
			return boolBits(s.elem, part(from, ops.AddC(ops.MulC(i, s.elem.width), at), s.elem.width), 0)
		}), union, ops.BitOr)
	}
	return union
}

// widestMove is in bytes.
const widestMove = 32

// moveRun copies a run in as few words as it can. It may copy some spare bytes after it too.
func moveRun(to target, from source, toAt, fromAt, size, spare int) {
	const mostUnrolled = 8
	word := min(1<<bits.Len(uint(size-1)), widestMove)
	if word <= size+spare {
		size = max(size, word)
	}
	for word > size { // the last word then overlaps the one before
		word /= 2
	}
	at := func(i integer) { moveWord(to, from, ops.AddC(i, toAt), ops.AddC(i, fromAt), word) }
	if whole := (size - 1) / word; whole > mostUnrolled {
		ops.For(ops.Const(whole), func(k integer) { at(ops.MulC(k, word)) })
	} else {
		for k := range whole {
			at(ops.Const(k * word))
		}
	}
	at(ops.Const(size - word))
}

// moveWord copies a power of two of bytes.
func moveWord(to target, from source, toAt, fromAt integer, size int) {
	switch size {
	case 1:
		to.Set(toAt, ops.At(from, fromAt))
	case 2:
		ops.SetWord(to, toAt, ops.LoadWord[uint16](from, fromAt))
	case 4:
		ops.SetWord(to, toAt, ops.LoadWord[uint32](from, fromAt))
	case 8:
		ops.SetWord(to, toAt, ops.LoadWord[uint64](from, fromAt))
	default:
		ops.SetVec(to, toAt, ops.LoadVec(from, fromAt, size))
	}
}
