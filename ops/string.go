package ops

import (
	"github.com/kiln-dsl/kiln/internal/stage"
	"github.com/kiln-dsl/kiln/ir"
)

// Bytes returns the bytes of s, without copying them unless they are a result of the program.
func Bytes[S ~string](s Rep[S]) Rep[[]byte] { return apply[[]byte](ir.OpBytes, untyped(s)) }

// StringLen returns len(s), in bytes.
func StringLen[S ~string](s Rep[S]) Rep[int] { return Len(Bytes(s)) }

// Substring returns s[lo:hi] without copying. It is an error unless 0 <= lo <= hi <= StringLen(s).
func Substring[S ~string](s Rep[S], lo, hi Rep[int]) Rep[S] {
	return apply[S](ir.OpString, untyped(Slice(Bytes(s), lo, hi)))
}

// IndexOf returns the offset of the first occurrence of part in s, or -1.
func IndexOf[S ~string](s, part Rep[S]) Rep[int] {
	return apply[int](ir.OpFind, untyped(s), untyped(part))
}

// Contains returns whether part occurs in s.
func Contains[S ~string](s, part Rep[S]) Rep[bool] {
	b, args := begin(untyped(IndexOf(s, part)))
	return result[bool](b, b.Apply(ir.OpLe, b.Int(0), args[0]))
}

// HasPrefix returns whether s begins with prefix.
func HasPrefix[S ~string](s, prefix Rep[S]) Rep[bool] {
	return hasAffix(untyped(s), untyped(prefix), false)
}

// HasSuffix returns whether s ends with suffix.
func HasSuffix[S ~string](s, suffix Rep[S]) Rep[bool] {
	return hasAffix(untyped(s), untyped(suffix), true)
}

// hasAffix compares affix with as much of one end of s as there is.
func hasAffix(s, affix stage.Value, atEnd bool) Rep[bool] {
	b, args := begin(s, affix)
	bytes, start := b.Apply(ir.OpBytes, args[0]), b.Int(0)
	length := b.Apply(ir.OpMin, b.Apply(ir.OpLen, bytes), b.Apply(ir.OpLen, b.Apply(ir.OpBytes, args[1])))
	if atEnd {
		start = b.Apply(ir.OpSub, b.Apply(ir.OpLen, bytes), length)
	}
	end := b.Apply(ir.OpString, b.Apply(ir.OpView, bytes, start, length))
	return result[bool](b, b.Apply(ir.OpSame, end, args[1]))
}
