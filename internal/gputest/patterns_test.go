package gputest

import (
	"math"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/kiln-dsl/kiln"
	"github.com/kiln-dsl/kiln/dsls/matmul"
	"github.com/kiln-dsl/kiln/internal/testenv"
	. "github.com/kiln-dsl/kiln/ops"
)

// compose joins two maps x → ax + b modulo 2³², with a in the high half. It is associative, and does not commute.
func compose(f, g Int) Int {
	low := func(x Int) Int { return BitAnd(x, Const(1<<32-1)) }
	high := func(x Int) Int { return low(Shr(x, Const(32))) }
	return BitOr(Shl(Mul(high(f), high(g)), Const(32)), low(Add(Mul(low(f), high(g)), low(g))))
}

const identityMap = 1 << 32

func asMap(x Int) Int { return BitOr(Shl(BitOr(x, Const(1)), Const(32)), x) }

func flatten(groups Rep[[]Pair[int, int]]) Ints {
	return Sort(Map(groups, func(g Rep[Pair[int, int]]) Int { return Add(MulC(First(g), 1_000_003), Second(g)) }))
}

// inRows cuts xs into rows, and leaves out the rest.
func inRows(xs Ints, width Int) Rep[[][]int] {
	return Rows(Slice(xs, Const(0), Sub(Len(xs), Rem(Len(xs), width))), width)
}

var patterns = map[string]func(xs Ints) Ints{
	"map and zip": func(xs Ints) Ints { return Zip(xs, Map(xs, square), Sub) },
	"reduce": func(xs Ints) Ints {
		return SliceOf(Sum(xs), Count(xs, odd), Reduce(Map(xs, asMap), Const(identityMap), compose),
			Convert[int](Sum(Map(xs, Convert[float64]))), MinIndex(Map(Concat(xs, SliceOf(Const(5))), modulo(1000))))
	},
	"filter": func(xs Ints) Ints { return Filter(xs, odd) },
	"flatMap": func(xs Ints) Ints {
		return FlatMap(xs, func(x Int) Ints { return Tabulate(modulo(4)(x), func(i Int) Int { return Add(x, i) }) })
	},
	"flatMap of long rows": func(xs Ints) Ints {
		return FlatMap(Tabulate(Const(20), square), func(n Int) Ints { return Slice(xs, Const(0), Min(n, Len(xs))) })
	},
	"scan": func(xs Ints) Ints { return Scan(Map(xs, asMap), Const(identityMap), compose) },
	"few cells": func(xs Ints) Ints {
		return GroupReduceDense(xs, Const(37), modulo(37), asMap, Const(identityMap), compose)
	},
	"few cells, added":  func(xs Ints) Ints { return GroupReduceDense(xs, Const(37), modulo(37), itself, Const(0), Add) },
	"many cells, added": func(xs Ints) Ints { return GroupReduceDense(xs, Const(5003), modulo(5003), itself, Const(0), Add) },
	"many cells, in order": func(xs Ints) Ints {
		return GroupReduceDense(xs, Const(5003), modulo(5003), asMap, Const(identityMap), compose)
	},
	"hashed groups": func(xs Ints) Ints { return flatten(GroupReduce(xs, modulo(9001), asMap, compose)) },
	"stable sort":   func(xs Ints) Ints { return SortBy(xs, Descending(modulo(100))) },
	"short and long rows": func(xs Ints) Ints {
		return Map(inRows(xs, Select(odd(Len(xs)), Const(333), Const(3))), func(row Ints) Int {
			return Add(Maximum(row), Reduce(Map(row, asMap), Const(identityMap), compose))
		})
	},
	"segments": func(xs Ints) Ints {
		edge := func(i Int) Int { return Min(square(i), Len(xs)) }
		return Tabulate(Const(300), func(i Int) Int { return Sum(Slice(xs, edge(i), edge(AddC(i, 1)))) })
	},
	"stencil": func(xs Ints) Ints {
		state := NewVar(xs)
		For(Const(3), func(Int) {
			old := state.Get()
			at := func(i Int) Int { return At(old, Min(Max(i, Const(0)), SubC(Len(old), 1))) }
			state.Set(Tabulate(Len(old), func(i Int) Int { return Add(at(SubC(i, 1)), at(AddC(i, 1))) }))
		})
		return state.Get()
	},
	"an array for each iteration": func(xs Ints) Ints {
		return Map(xs, func(x Int) Int {
			own := NewBuffer[int](AddC(modulo(70)(x), 1))
			For(own.Len(), func(i Int) { own.Set(i, Mul(x, i)) })
			return own.Get(Rem(square(x), own.Len()))
		})
	},
	"foreach, with arrays that outgrow their room": func(xs Ints) Ints {
		out := Thaw(xs)
		Foreach(Len(xs), func(i Int) {
			own := NewBuffer[int](AddC(Div(i, Const(1000)), 1))
			own.Set(Rem(At(xs, i), own.Len()), i)
			out.Set(i, Add(out.Get(i), AddC(own.Get(Const(0)), 1))) // a second run would show
		})
		return out.Freeze()
	},
	"matrix product": func(xs Ints) Ints {
		m, k, n := Div(Len(xs), Const(700)), Const(67), Const(93)
		cells := Map(Map(xs, modulo(9)), Convert[float32])
		b := Tabulate(Mul(k, n), func(i Int) Rep[float32] { return Convert[float32](modulo(7)(i)) })
		return Map(matmul.Product(Slice(cells, Const(0), Mul(m, k)), b, m, k, n), Convert[int])
	},
}

func TestPatternsAgreeWithTheInterpreter(t *testing.T) {
	t.Parallel()
	sizes := []int{0, 1, 32, 257, 4096, large}
	for name, pattern := range patterns {
		t.Run(name, func(t *testing.T) {
			testenv.QuickCases(t, "reduce", "flatMap", "scan", "few cells, added", "stencil")
			t.Parallel()
			expected := sync.OnceValue(func() [][]int {
				return tabulate(len(sizes), func(i int) []int { return interpret(t, pattern, scrambled(sizes[i])) })
			})
			testenv.EachDevice(t, func(t *testing.T, target string) {
				f := compile(t, pattern, target)
				for i, n := range sizes {
					want(t, expected()[i])(f.Call(t.Context(), scrambled(n)))
				}
				wantAllOnDevice(t, f.Program)
			})
		})
	}
}

func floatTotals(xs Reals) Reals {
	cell := func(x Real) Int { return Rem(Convert[int](MulC(Abs(x), 1e6)), Const(5003)) }
	eighths := func(x Real) Rep[float32] { return Convert[float32](DivC(Floor(MulC(x, 8)), 8)) }
	exact := GroupReduceDense(xs, Const(5003), cell, eighths, Const(float32(0)), Add)
	return Concat(SliceOf(Sum(xs)), Zip(GroupReduceDense(xs, Const(5003), cell, itself, Const(0.0), Add), Map(exact, Convert[float64]), Add))
}

func TestFloatsAreRepeatableUnlessAtomicsAreAllowed(t *testing.T) {
	testenv.SkipIfQuick(t, "it repeats large sums on a simulated device")
	t.Parallel()
	xs := tabulate(large, func(i int) float64 { return math.Sin(float64(i)) })
	expected := interpret(t, floatTotals, xs)
	near := func(x, y float64) bool { return math.Abs(x-y) < 1e-9 }
	testenv.EachDevice(t, func(t *testing.T, target string) {
		ordered, atomic := compile(t, floatTotals, target), compile(t, floatTotals, target, kiln.FloatAtomics())
		first := must(ordered.Call(t.Context(), xs))
		var wg sync.WaitGroup
		for range 3 {
			wg.Go(func() {
				if got, err := ordered.Call(t.Context(), xs); err != nil || !slices.Equal(got, first) {
					t.Errorf("another call gave other bits, or the error %v", err)
				}
			})
		}
		wg.Wait()
		if !slices.EqualFunc(first, expected, near) || !slices.EqualFunc(must(atomic.Call(t.Context(), xs)), expected, near) {
			t.Error("the totals are wrong")
		}
		adds := func(f *kiln.Func1[[]float64, []float64]) bool {
			passes := f.Explain().Passes
			return strings.Contains(passes[len(passes)-1].IR, "atomic")
		}
		if adds(ordered) || adds(atomic) != (target == "cuda") {
			t.Errorf("atomics are used: %v by default, %v if allowed", adds(ordered), adds(atomic))
		}
	})
}

// The sum of each row is 0 or 1, depending on how it is grouped. The pass that counts the positive
// ones must group as the pass that writes them does, although only that needs the order of the other list.
func TestCountingRoundsAsWritingDoes(t *testing.T) {
	t.Parallel()
	const rows, width = 50, 1000
	xs := make([]float64, rows*width)
	for row := range slices.Chunk(xs, width) {
		row[0], row[1], row[256] = 1e17, -1e17, 1
	}
	positives := func(xs Reals) Reals { return Filter(xs, func(x Real) Truth { return Gt(x, Const(0.0)) }) }
	testenv.EachDevice(t, func(t *testing.T, target string) {
		f := compile(t, func(xs Reals) Rep[Pair[[]float64, []float64]] {
			all := Rows(xs, Div(Len(xs), Const(rows)))
			return MakePair(FlatMap(all, positives), positives(Map(all, Sum)))
		}, target)
		got, err := f.Call(t.Context(), xs)
		want(t, slices.Repeat([]float64{1e17, 1}, rows))(got.First, err)
		want(t, slices.Repeat([]float64{1}, len(got.Second)))(got.Second, nil)
		wantAllOnDevice(t, f.Program)
	})
}
