package ops

import "github.com/kiln-dsl/kiln/ir"

// CopyBytes fills buf with the bytes. It is an error if their lengths differ.
func CopyBytes(buf Buffer[byte], bytes Rep[[]byte]) {
	b, args := begin(untyped(Len(bytes)), buf.span().Length)
	n, first := result[int](b, b.CheckedEqual(args[0], args[1])), Const(0)
	// move checks nothing: each offset is in range in its branch, where it is pinned.
	move := func(op ir.Op, word *ir.Type, offsets ...Rep[int]) {
		for _, offset := range offsets {
			b, args := begin(buf.span().Start, untyped(bytes), untyped(offset))
			root, i := b.Access(buf.span().Root, buf.span().Part, true), b.Apply(ir.OpPin, args[2])
			b.Apply(ir.OpStore, root, b.Apply(ir.OpAdd, args[0], i), b.New(op, word, 0, args[1], i))
		}
	}
	// Words overlap so that there are few cases, since the processor cannot predict the length of a string.
	sixteen := ir.VectorOf(ir.Uint8, 16)
	either(Ge(n, Const(16)), func() {
		move(ir.OpIndex, sixteen, first, SubC(n, 16))
		For(Shr(SubC(n, 17), Const(4)), func(k Rep[int]) { move(ir.OpIndex, sixteen, MulC(AddC(k, 1), 16)) })
	}, func() {
		either(Ge(n, Const(4)), func() {
			second, last := Shr(BitAnd(n, Const(8)), Const(1)), SubC(n, 4)
			move(ir.OpWord, ir.Uint32.Type(), first, second, Sub(last, second), last)
		}, func() {
			When(Ge(n, Const(1)), func() { move(ir.OpIndex, ir.Uint8.Type(), first, Shr(n, Const(1)), SubC(n, 1)) })
		})
	})
}

func either(c Rep[bool], then, els func()) {
	b, args := begin(untyped(c))
	b.If(args[0], statement(b, then), statement(b, els))
}
