package kiln_test

import (
	"math"
	"testing"

	"github.com/kiln-dsl/kiln"
	"github.com/kiln-dsl/kiln/kilntest"
	. "github.com/kiln-dsl/kiln/ops"
)

func TestForeachSegment(t *testing.T) {
	t.Parallel()
	f := kilntest.Compile4(t, func(buf Buffer[int], lengths Ints, n, second Int) Int {
		ForeachSegment(buf.Slice(Const(1), buf.Len()), lengths, n, func(i Int, segment func(Int) Buffer[int]) {
			for k, own := range []Buffer[int]{segment(Const(0)), segment(second)} {
				For(own.Len(), func(j Int) { own.Set(j, AddC(i, 10*(k+1))) })
			}
		})
		return n
	})
	buf := make([]int, 9)
	must(f.Call(buf, []int{2, 0, 1, 1, 3, 0}, 3, 1))
	want(t, []int{0, 10, 10, 12, 20, 21, 21, 21, 0})(buf, nil)

	const n = 5000
	lengths, expected := tabulate(2*n, func(j int) int { return j % 7 }), []int{0}
	for j, length := range lengths {
		expected = append(expected, tabulate(length, func(int) int { return j%n + 10*(j/n+1) })...)
	}
	long := make([]int, len(expected))
	must(f.Call(long, lengths, n, 1))
	want(t, expected)(long, nil)

	wantTrap(t, failure(f.Call(buf, []int{4, 5}, 1, 1)), kiln.SliceOutOfRange)
	wantTrap(t, failure(f.Call(buf, []int{1, math.MaxInt, math.MaxInt, 2, 1}, 1, 4)), kiln.SliceOutOfRange)
	wantTrap(t, failure(f.Call(buf, []int{1, 1, 1}, 2, 1)), kiln.IndexOutOfRange)
	wantError(t, failure(f.Call(buf, []int{2, -2, 2}, 1, 2)), "cannot have the length -2")
	wantError(t, failure(f.Call(buf, []int{1, 1, 1, 1}, 4, 1<<62)), "there is no segment 4611686018427387904")

	wantError(t, failure(kiln.Compile2(t.Context(), func(buf Buffer[int], lengths Ints) Int {
		ForeachSegment(buf, lengths, Len(lengths), func(i Int, segment func(Int) Buffer[int]) { segment(Const(0)).Set(Const(0), buf.Get(i)) })
		return buf.Len()
	})), "uses in two ways")
}
