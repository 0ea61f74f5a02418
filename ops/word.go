package ops

import (
	"math/bits"

	"github.com/kiln-dsl/kiln/internal/stage"
	"github.com/kiln-dsl/kiln/ir"
)

// LoadWord returns the number whose little-endian bits start at bytes[i], which need not be aligned.
// It is an error if any of its bytes is out of range.
func LoadWord[T Number](bytes Rep[[]byte], i Rep[int]) Rep[T] {
	b, args := begin(untyped(bytes), untyped(i))
	t := typeOf[T]()
	index := b.CheckedIndex(args[1], b.Apply(ir.OpLen, args[0]), t.Size())
	return result[T](b, bitcast(b, t, b.New(ir.OpWord, wordOf(t), 0, args[0], index)))
}

// SetWord stores x as [LoadWord] reads it.
func SetWord[T Number](buf Buffer[byte], i Rep[int], x Rep[T]) {
	t := typeOf[T]()
	b, root, index := locateLanes(buf, i, t.Size(), true)
	b.Apply(ir.OpStore, root, index, bitcast(b, wordOf(t), b.Node(untyped(x))))
}

// wordOf returns the unsigned integer that has the size of a number.
func wordOf(t *ir.Type) *ir.Type {
	return (ir.Uint8 + ir.Kind(bits.TrailingZeros(uint(t.Size())))).Type()
}

func bitcast(b stage.Builder, to *ir.Type, x *ir.Node) *ir.Node {
	if to.Kind().IsInteger() && x.Kind().IsInteger() {
		return b.New(ir.OpConvert, to, 0, x)
	}
	return b.New(ir.OpBitcast, to, 0, x)
}
