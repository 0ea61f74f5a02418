package kiln_test

import (
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/kiln-dsl/kiln"
	"github.com/kiln-dsl/kiln/internal/testenv"
	"github.com/kiln-dsl/kiln/kilntest"
	. "github.com/kiln-dsl/kiln/ops"
)

// rowSums adds up, for each row, the cells of a table of pairs that its indices name.
func rowSums(offsets, indices Rep[[]int32], table Reals) Reals {
	return Tabulate(SubC(Len(offsets), 1), func(i Int) Real {
		row := Slice(indices, Convert[int](At(offsets, i)), Convert[int](At(offsets, AddC(i, 1))))
		return Sum(Map(row, func(j Rep[int32]) Real { return At(table, AddC(MulC(Convert[int](j), 2), 1)) }))
	})
}

// skewedRows are enough, and lead to a table that is large enough, for a cut by work and for prefetching.
func skewedRows() (offsets, indices []int32, table []float64) {
	const rows, pairs = 20_000, 150_000
	r := rand.New(rand.NewPCG(1, 2))
	offsets = []int32{0}
	for i := range int32(rows) {
		offsets = append(offsets, offsets[i]+rows/(i+1)*(i%3))
	}
	return offsets, tabulate(int(offsets[rows]), func(int) int32 { return r.Int32N(pairs) }), tabulate(2*pairs, func(i int) float64 { return float64(i % 7) })
}

func TestRaggedRows(t *testing.T) {
	t.Parallel()
	offsets, indices, table := skewedRows()
	f := kilntest.Compile3(t, rowSums)
	want(t, tabulate(len(offsets)-1, func(i int) (total float64) {
		for _, j := range indices[offsets[i]:offsets[i+1]] {
			total += table[2*j+1]
		}
		return total
	}))(f.Call(offsets, indices, table))
	if !strings.Contains(f.Explain().Code, "prefetch") {
		t.Error("the gather does not prefetch")
	}
	indices[len(indices)-1] = -1 << 31 // is prefetched for, long before it is checked
	wantTrap(t, failure(f.Call(offsets, indices, table)), kiln.IndexOutOfRange)
	wantTrap(t, failure(f.Call([]int32{0, 1<<31 - 1, -5, 3}, indices, table)), kiln.SliceOutOfRange)
}

func TestGathersInVectorsPrefetch(t *testing.T) {
	t.Parallel()
	_, indices, table := skewedRows()
	staged := func(indices Rep[[]int32], table Reals) Reals {
		return Map(indices, func(j Rep[int32]) Real { return Sqrt(Mul(At(table, Convert[int](j)), At(table, Convert[int](j)))) })
	}
	f := kilntest.Compile2(t, staged)
	want(t, tabulate(len(indices), func(k int) float64 { return table[indices[k]] }))(f.Call(indices, table))
	if e := f.Explain(); e.Loops[0].Lanes == 0 || !strings.Contains(e.Code, "prefetch") {
		t.Errorf("want vectors and prefetching:\n%v", e)
	}
}

func TestRowsAreCutByTheirLengths(t *testing.T) {
	t.Parallel()
	// Each chunk starts from the identity, so one that is not neutral counts them.
	chunks, err := kiln.Compile2(t.Context(), func(offsets, zeros Ints) Int {
		sums := Tabulate(SubC(Len(offsets), 1), func(i Int) Int { return Sum(Slice(zeros, At(offsets, i), At(offsets, AddC(i, 1)))) })
		return Reduce(sums, Const(1), Add)
	}, kiln.Target("c"), kiln.NoVectors())
	testenv.Require(t, err)
	const hub = 1 << 22
	zeros := make([]int, hub+100)
	want(t, 1)(chunks.Call(t.Context(), upTo(101), zeros))
	star := tabulate(101, func(i int) int { return i + hub*min(i/50, 1) })
	want(t, 3)(chunks.Call(t.Context(), star, zeros)) // the hub, and the rows on each side of it
}

// A branch would have the gather inside it, where it is read lane by lane under a mask.
func TestSelectHasNoBranch(t *testing.T) {
	t.Parallel()
	f := kilntest.Compile2(t, func(indices, table Ints) Rep[[]Pair[int, bool]] {
		return Map(indices, func(j Int) Rep[Pair[int, bool]] {
			return Select(odd(j), MakePair(At(table, j), Const(true)), Const(Pair[int, bool]{First: -1}))
		})
	})
	want(t, []Pair[int, bool]{{First: -1}, {First: 8, Second: true}})(f.Call([]int{0, 1}, []int{7, 8}))
	wantTrap(t, failure(f.Call([]int{2}, []int{7, 8})), kiln.IndexOutOfRange)
}
