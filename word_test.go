package kiln_test

import (
	"encoding/binary"
	"math"
	"reflect"
	"slices"
	"testing"

	"github.com/kiln-dsl/kiln"
	"github.com/kiln-dsl/kiln/kilntest"
	"github.com/kiln-dsl/kiln/lms"
	. "github.com/kiln-dsl/kiln/ops"
)

func TestWordsAreLittleEndianAndUnaligned(t *testing.T) {
	t.Parallel()
	type row struct {
		A int8
		B int16
		C float32
		D uint64
		E float64
	}
	const width = 23
	f := kilntest.Compile3(t, func(out Buffer[byte], in Rep[[]byte], n Int) Int {
		Foreach(n, func(i Int) {
			to, at := out.Row(i, Const(width)), MulC(i, width)
			SetWord(to, Const(0), DivC(LoadWord[int8](in, at), 2))
			SetWord(to, Const(1), DivC(LoadWord[int16](in, AddC(at, 1)), 3))
			SetWord(to, Const(3), MulC(LoadWord[float32](in, AddC(at, 3)), 2))
			SetWord(to, Const(7), AddC(LoadWord[uint64](in, AddC(at, 7)), 1))
			SetWord(to, Const(15), Neg(LoadWord[float64](in, AddC(at, 15))))
		})
		return Convert[int](out.Get(Const(8)))
	})
	rows := tabulate(300, func(i int) row {
		return row{int8(i), int16(-100 * i), float32(i) / 3, math.MaxUint32<<i + 255, 1 / float64(i)}
	})
	in := must(binary.Append(nil, binary.LittleEndian, rows))
	for i, r := range rows {
		rows[i] = row{r.A / 2, r.B / 3, r.C * 2, r.D + 1, -r.E}
	}
	expected, out := must(binary.Append(nil, binary.LittleEndian, rows)), make([]byte, len(in))
	want(t, int(expected[8]))(f.Call(out, in, len(rows)))
	want(t, expected)(out, nil)
	wantTrap(t, failure(f.Call(out, in[:len(in)-1], len(rows))), kiln.IndexOutOfRange)
}

func TestWordsAreChecked(t *testing.T) {
	t.Parallel()
	f := kilntest.Compile3(t, func(buf Buffer[byte], from, to Int) Int {
		doubled := Map(buf.Freeze(), func(x Rep[byte]) Rep[byte] { return Add(x, x) })
		SetWord(buf, to, LoadWord[uint32](doubled, from))
		return from
	})
	buf := []byte{1, 2, 3, 4, 5, 6}
	must(f.Call(buf, 1, 2))
	want(t, []byte{1, 2, 4, 6, 8, 10})(buf, nil)
	for _, bad := range []int{-1, -4, 3, 6, math.MaxInt, math.MaxInt - 2} {
		wantTrap(t, failure(f.Call(buf, bad, 0)), kiln.IndexOutOfRange)
		wantTrap(t, failure(f.Call(buf, 0, bad)), kiln.IndexOutOfRange)
	}
}

func TestCopyBytes(t *testing.T) {
	t.Parallel()
	f := kilntest.Compile2(t, func(buf Buffer[byte], from Rep[[]byte]) Int {
		CopyBytes(buf.Slice(Const(1), SubC(buf.Len(), 1)), from)
		return buf.Len()
	})
	for n := range 70 {
		from, buf := tabulate(n, func(i int) byte { return byte(i + 1) }), make([]byte, n+2)
		must(f.Call(buf, from))
		want(t, slices.Concat([]byte{0}, from, []byte{0}))(buf, nil)
		wantTrap(t, failure(f.Call(make([]byte, n+3), from)), kiln.LengthMismatch)
		wantTrap(t, failure(f.Call(buf, append(from, 0))), kiln.LengthMismatch)
	}
	bothWays(t, func(from Rep[[]byte]) Rep[[]byte] {
		doubled := Map(from, func(x Rep[byte]) Rep[byte] { return Add(x, x) })
		buf := NewBuffer[byte](MulC(Len(from), 2))
		Foreach(Const(2), func(i Int) { CopyBytes(buf.Row(i, Const(5)), doubled) })
		return buf.Freeze()
	}, []byte{1, 2, 3, 4, 5}, []byte{2, 4, 6, 8, 10, 2, 4, 6, 8, 10})
}

func TestDynamicBuffersAndArrays(t *testing.T) {
	t.Parallel()
	type dynamic = Rep[lms.Dynamic]
	params := []reflect.Type{reflect.TypeFor[[]int](), reflect.TypeFor[[2]int](), reflect.TypeFor[[100]int]()}
	compile := func(body func(xs Ints, short, long dynamic), opts ...kiln.Option) (*kiln.DynamicFunc, error) {
		return kiln.CompileDynamic(t.Context(), params, nil, func(args []dynamic) []dynamic {
			body(lms.Cast[[]int](args[0]), args[1], args[2])
			return nil
		}, opts...)
	}
	eachTarget(t, func(t *testing.T, target kiln.Option) {
		f := must(compile(func(xs Ints, short, long dynamic) {
			Borrow(xs).Set(Const(1), Add(Sum(Elements[int](short)), lms.Cast[int](ArrayAt[lms.Dynamic](long, Const(99)))))
		}, target))
		xs := []int{7, 7}
		must(f.Call(t.Context(), xs, [2]int{1, 2}, [100]int{99: 40}))
		want(t, []int{7, 43})(xs, f.Close())
	})
	for _, c := range []struct {
		message string
		body    func(xs Ints, short, long dynamic)
	}{
		{"also used as a value", func(xs Ints, _, _ dynamic) { Sum(xs); Borrow(xs) }},
		{"also used as a value", func(xs Ints, _, _ dynamic) { Borrow(xs); Sum(xs) }},
		{"also used as a value", func(xs Ints, a, _ dynamic) { Select(odd(ArrayAt[int](a, Const(0))), xs, Const([]int{1})); Borrow(xs) }},
		{"only a parameter", func(xs Ints, _, _ dynamic) { Borrow(Map(xs, square)) }},
		{"outside all its blocks", func(xs Ints, _, _ dynamic) { For(Const(2), func(Int) { Borrow(xs) }) }},
		{"[2]int is not an array of bool", func(_ Ints, short, _ dynamic) { Elements[bool](short) }},
		{"is not an array", func(xs Ints, _, _ dynamic) { Elements[lms.Dynamic](xs) }},
	} {
		wantError(t, failure(compile(c.body)), c.message)
	}
}
