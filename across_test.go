package kiln_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/kiln-dsl/kiln"
	"github.com/kiln-dsl/kiln/internal/testenv"
	. "github.com/kiln-dsl/kiln/ops"
)

// dealings are where the parts of three ranks end, in hundredths.
var dealings = [][2]int{{33, 66}, {0, 50}, {70, 70}, {100, 100}, {1, 2}}

func partOf[T any](xs []T, w *kiln.World, dealing [2]int) []T {
	ends := []int{0, len(xs) * dealing[0] / 100, len(xs) * dealing[1] / 100, len(xs)}
	return slices.Clone(xs[ends[w.Rank()]:ends[w.Rank()+1]])
}

func onRanks(t *testing.T, n int, f func(w *kiln.World)) {
	t.Helper()
	if err := kiln.Simulate(n, func(w *kiln.World) error { f(w); return nil }); err != nil {
		t.Error(err)
	}
}

func kindsOfSteps(p *kiln.Program) (kinds []string) {
	for _, c := range p.Explain().Communications {
		kinds = append(kinds, c.Kind)
	}
	return kinds
}

// A movement is what a call on evenly dealt data may do.
type movement struct {
	step      string // it is in Explain
	mostBytes int64  // that a rank sends, beyond the headers
}

// always is a small bound that holds for uneven parts too.
const always = 256

// distributes compares f on three ranks, in every dealing, with the interpreter on one.
func distributes[A, R any](t *testing.T, name string, f func(Rep[[]A]) Rep[R], xs []A, m movement) {
	t.Run(name, func(t *testing.T) {
		testenv.QuickCases(t, "reductions keep their order", "scans pass offsets", "buckets", "a stencil exchanges halos", "a join broadcasts a small table")
		t.Parallel()
		alone := must(kiln.Compile1(t.Context(), f, kiln.Target("interp")))
		inputs := [][]A{xs, xs[:len(xs)/100], nil}
		onRanks(t, 3, func(w *kiln.World) {
			across, err := kiln.Compile1(t.Context(), f, kiln.Across(w, 0), kiln.Verify(), kiln.Target(testenv.Device()))
			if err != nil {
				t.Error(err)
				return
			}
			if kinds := strings.Join(kindsOfSteps(across.Program), "\n"); across.Target() != "interp" && !strings.Contains(kinds, m.step) {
				t.Errorf("the steps have no %q:\n%s", m.step, kinds)
			}
			for i, xs := range inputs {
				expected, failure := alone.Call(t.Context(), xs)
				for k, dealing := range dealings {
					before := w.Traffic()
					got, err := across.Call(t.Context(), partOf(xs, w, dealing))
					if failure == nil {
						want(t, expected)(got, err)
					} else if trap, _ := errors.AsType[*kiln.Trap](err); trap == nil {
						t.Errorf("got %v, want %v", err, failure)
					}
					const header = 2 * 64
					after := w.Traffic()
					if sent := after.BytesSent - before.BytesSent - header*(after.Steps-before.Steps); i == 0 && (k == 0 || m.mostBytes == always) && sent > m.mostBytes && across.Target() != "interp" {
						t.Errorf("rank %d sent %d bytes, want at most %d", w.Rank(), sent, m.mostBytes)
					}
				}
			}
		})
	})
}

// digest depends on every element and its place, and has a small result.
func digest(xs Ints) Int {
	return Sum(Tabulate(Len(xs), func(i Int) Int { return Mul(At(xs, i), AddC(square(i), 1)) }))
}

// composeAffine is associative, but not commutative.
func composeAffine(f, g Rep[Pair[int, int]]) Rep[Pair[int, int]] {
	return MakePair(Mul(First(f), First(g)), Add(Mul(Second(f), First(g)), Second(g)))
}

func affineMap(x Int) Rep[Pair[int, int]] { return MakePair(Const(3), x) }

func TestAcrossRanks(t *testing.T) {
	t.Parallel()
	const n, width = 6000, 20
	xs := tabulate(n, func(i int) int { return i * 7919 % 1009 })
	share, identity := int64(8*n/3), func() Rep[Pair[int, int]] { return Const(Pair[int, int]{First: 1}) }
	low := func(bits int) func(Int) Int { return func(x Int) Int { return BitAnd(x, Const(1<<bits-1)) } }

	distributes(t, "maps and filters stay local", func(xs Ints) Int { return digest(Map(Filter(xs, odd), square)) }, xs, movement{"lengths", 0})
	distributes(t, "reductions keep their order", func(xs Ints) Rep[Pair[int, int]] {
		return MakePair(Second(Reduce(Map(xs, affineMap), identity(), composeAffine)), MinIndex(xs))
	}, xs, movement{"reduction", 0})
	distributes(t, "scans pass offsets", func(xs Ints) Int {
		return digest(Map(Scan(Map(Filter(xs, odd), affineMap), identity(), composeAffine), Second))
	}, xs, movement{"offsets of a scan", 0})
	distributes(t, "groups combine before they move", func(xs Ints) Int {
		groups := GroupReduce(xs, low(4), affineMap, composeAffine)
		return Fold(groups, Const(0), func(total Int, g Rep[Pair[int, Pair[int, int]]]) Int { return Add(total, Convert[int](Hash(g))) })
	}, xs, movement{"shuffle of groups", 1000})
	distributes(t, "buckets", func(xs Ints) Ints {
		return Map(GroupReduceDense(xs, Const(8), low(3), affineMap, identity(), composeAffine), Second)
	}, xs, movement{"buckets", 100})
	distributes(t, "the first rows", func(xs Ints) Ints { return TopK(xs, Const(5), Descending(low(6))) }, xs, movement{"first rows", 200})
	distributes(t, "a sort is stable", func(xs Ints) Int { return digest(SortBy(xs, Descending(low(1)))) }, xs, movement{"shuffle for a sort", 6 * share})
	distributes(t, "a stencil exchanges halos", func(xs Ints) Int {
		grid := NewVar(xs)
		For(Const(3), func(Int) {
			old := grid.Get()
			grid.Set(Tabulate(Len(old), func(i Int) Int {
				below := If(Lt(AddC(i, width), Len(old)), func() Int { return At(old, AddC(i, width)) }, func() Int { return i })
				return Add(Sub(At(old, i), At(old, Max(SubC(i, 1), Const(0)))), below)
			}))
		})
		return digest(grid.Get())
	}, xs, movement{"halo", 3 * 8 * (width + 1)})
	distributes(t, "rows that straddle ranks", func(xs Ints) Int { return digest(Map(Rows(xs, Const(width)), Sum)) }, xs, movement{"halo", 8 * width})
	distributes(t, "columns", func(xs Ints) Ints {
		return Tabulate(Const(4), func(j Int) Int {
			return Sum(Tabulate(DivC(Len(xs), 4), func(i Int) Int { return At(xs, Add(MulC(i, 4), Rem(j, Len(xs)))) }))
		})
	}, xs, movement{"reduction", always})
	distributes(t, "a ring", func(xs Ints) Int {
		return digest(Tabulate(Len(xs), func(i Int) Int { return At(xs, Rem(AddC(i, 1), Len(xs))) }))
	}, xs, movement{"looks up", 300})
	distributes(t, "a join broadcasts a small table", func(xs Ints) Int {
		return digest(Map(xs, func(x Int) Int { return At(xs, low(3)(x)) }))
	}, xs, movement{"looks up", 200})
	distributes(t, "a join shuffles a large one", func(xs Ints) Int {
		return digest(Map(Filter(xs, func(x Int) Truth { return Lt(x, Const(10)) }), func(x Int) Int { return At(xs, Rem(MulC(x, 617), Len(xs))) }))
	}, xs, movement{"looks up", share / 10})
	distributes(t, "a hash join", func(xs Ints) Int {
		return digest(Join(xs, NewIndex(Filter(xs, func(x Int) Truth { return Lt(x, Const(20)) }), itself), itself, Add))
	}, xs, movement{"halo", share})
	distributes(t, "ragged rows", func(xs Ints) Int {
		ends := Tabulate(DivC(Len(xs), 3), func(i Int) Int { return Add(MulC(i, 3), low(1)(Convert[int](Hash(At(xs, MulC(i, 3)))))) })
		ends = Scan(ends, Const(0), Max)
		return digest(Tabulate(Max(SubC(Len(ends), 1), Const(0)), func(i Int) Int { return Sum(Slice(xs, At(ends, i), At(ends, AddC(i, 1)))) }))
	}, xs, movement{"halo", 100})
	distributes(t, "elements and views", func(xs Ints) Int {
		return Add(At(xs, SubC(Len(xs), 2)), digest(Slice(xs, Const(7), SubC(Len(xs), 9))))
	}, xs, movement{"broadcast of an element", 0})
	distributes(t, "all pairs", func(xs Ints) Int {
		return digest(Map(xs, func(x Int) Int { return Count(xs, func(y Int) Truth { return Lt(x, y) }) }))
	}, xs[:600], movement{"halo", share})
	distributes(t, "a look-up that another decides", func(xs Ints) Int {
		return Sum(Tabulate(Len(xs), func(i Int) Int {
			next := func() Int { return At(xs, Rem(AddC(i, 1), Len(xs))) }
			return If(odd(At(xs, Rem(At(xs, i), Len(xs)))), next, func() Int { return i })
		}))
	}, xs, movement{"looks up", 2 * share})
	distributes(t, "a grid by division", func(xs Ints) Int {
		return digest(Tabulate(Len(xs), func(i Int) Int {
			return At(xs, Add(MulC(Max(SubC(DivC(i, width), 1), Const(0)), width), Rem(AddC(i, 1), Const(width))))
		}))
	}, xs, movement{"halo", 3 * 8 * width})
	distributes(t, "gradient descent", func(xs Ints) Ints {
		weights := NewVar(Const([]int{1, 2, 3}))
		For(Const(2), func(Int) {
			old, rows := weights.Get(), Rows(xs, Const(3))
			errs := Map(rows, func(row Ints) Int { return Sum(Zip(row, old, Mul)) })
			weights.Set(Tabulate(Const(3), func(j Int) Int {
				return Sub(At(old, j), Sum(Zip(rows, errs, func(row Ints, e Int) Int { return Mul(At(row, j), e) })))
			}))
		})
		return weights.Get()
	}, xs, movement{"reduction", 200})

	type row struct {
		Name  string
		Cells []int16
	}
	rows := tabulate(300, func(i int) row {
		return row{strings.Repeat("ab", i%5) + fmt.Sprint(i%7), slices.Repeat([]int16{int16(i)}, i%3)}
	})
	name := FieldOf(func(r *row) *string { return &r.Name })
	distributes(t, "strings and slices move", func(rows Rep[[]row]) Rep[[]row] { return SortBy(rows, Ascending(name.Get)) }, rows, movement{"gather", 1 << 20})
}

func TestAcrossSharesWhatHasTheLengthOfAPart(t *testing.T) {
	t.Parallel()
	const each = 100_000
	onRanks(t, 4, func(w *kiln.World) {
		f := must(kiln.Compile1(t.Context(), func(xs Ints) Int {
			return digest(Scan(Tabulate(Len(xs), square), Const(0), Max))
		}, kiln.Across(w, 0), kiln.MemoryLimit(3*8*each)))
		want(t, sum(tabulate(4*each, func(i int) int { return i * i * (i*i + 1) })))(f.Call(t.Context(), make([]int, each)))
	})
}

func TestAcrossLeavesResultsInParts(t *testing.T) {
	t.Parallel()
	xs := upTo(100)
	eachTarget(t, func(t *testing.T, target kiln.Option) {
		onRanks(t, 3, func(w *kiln.World) {
			f := must(kiln.Compile2(t.Context(), func(xs, ys Ints) Rep[Pair[[]int, int]] {
				return MakePair(Filter(Zip(xs, ys, Add), func(x Int) Truth { return Lt(x, Const(100)) }), Sum(xs))
			}, target, kiln.Across(w, 0, 1), kiln.PartitionedResults(0)))
			got := must(f.Call(t.Context(), partOf(xs, w, dealings[0]), partOf(xs, w, dealings[2])))
			if want(t, sum(xs))(got.Second, nil); len(got.First) == 50 {
				t.Errorf("rank %d has the whole result", w.Rank())
			}
			want(t, tabulate(50, func(i int) int { return 2 * i }))(slices.Concat(must(kiln.AllGather(t.Context(), w, got.First))...), nil)
		})
	})
}

// A strip is some rows of a grid, and says how they join.
type strip struct {
	Rows    int
	Cells   []int
	Weights []int `kiln:"whole"`
}

func (s strip) Partition(ctx context.Context, w *kiln.World) (strip, error) {
	rows, err := kiln.AllGather(ctx, w, s.Rows)
	s.Rows = sum(rows)
	return s, err
}

type mistaken []int

func (m *mistaken) Partition(context.Context, *kiln.World) (*mistaken, error) { return m, nil }

func TestAcrossStructs(t *testing.T) {
	t.Parallel()
	rows, cells := FieldOf(func(s *strip) *int { return &s.Rows }), FieldOf(func(s *strip) *[]int { return &s.Cells })
	weights := FieldOf(func(s *strip) *[]int { return &s.Weights })
	type argument = Pair[int, strip]
	eachTarget(t, func(t *testing.T, target kiln.Option) {
		onRanks(t, 2, func(w *kiln.World) {
			f := must(kiln.Compile1(t.Context(), func(p Rep[argument]) Ints {
				s := Second(p)
				return SliceOf(First(p), rows.Get(s), Sum(cells.Get(s)), Sum(weights.Get(s)))
			}, target, kiln.Across(w, 0)))
			mine := strip{w.Rank() + 1, []int{10, 20}, []int{7}}
			want(t, []int{5, 3, 60, 7})(f.Call(t.Context(), argument{First: 5, Second: mine}))
			wantError(t, failure(f.Call(t.Context(), argument{First: w.Rank(), Second: mine})), ".First of argument 0", "rank 1 has another")
			mine.Weights = []int{w.Rank()}
			wantError(t, failure(f.Call(t.Context(), argument{Second: mine})), ".Second.Weights of argument 0")
		})
	})
}

func TestAcrossRefuses(t *testing.T) {
	t.Parallel()
	var line int
	for reason, f := range map[string]func(Ints) Int{
		"folds a partitioned array in order": func(xs Ints) Int { return mark(&line, Fold(xs, Const(1), Sub)) },
		"one element at a time": func(xs Ints) Int {
			total := NewVar(Const(0))
			For(Len(xs), func(i Int) { total.Set(Sub(mark(&line, At(xs, i)), total.Get())) })
			return total.Get()
		},
		"writes a Buffer": func(xs Ints) Int { return mark(&line, Thaw(xs)).Get(Const(0)) },
		"it prints":       func(xs Ints) Int { return Sum(Map(xs, func(x Int) Int { Print(mark(&line, x)); return x })) },
		"ops.Func":        func(xs Ints) Int { return mark(&line, Func(Sum[[]int, int])(xs)) },
		"Go or C code": func(xs Ints) Int {
			return mark(&line, External("len", func(_ context.Context, xs []int) (int, error) { return len(xs), nil }, xs))
		},
	} {
		err := kiln.Simulate(1, func(w *kiln.World) error { return failure(kiln.Compile1(t.Context(), f, kiln.Across(w, 0))) })
		refusal, _ := errors.AsType[*kiln.StagingError](err)
		if wantError(t, err, reason); !errors.Is(err, kiln.ErrNotDistributable) || refusal.Pos.Line != line {
			t.Errorf("got %v, want a refusal of line %d", err, line)
		}
	}
	onRanks(t, 1, func(w *kiln.World) {
		wantError(t, failure(kiln.Compile1(t.Context(), digest, kiln.Across(w, 1))), "argument 1", "numbered from 0")
		wantError(t, failure(kiln.Compile1(t.Context(), square, kiln.Across(w, 0))), "no slice")
		wantError(t, failure(kiln.Compile1(t.Context(), digest, kiln.PartitionedResults(0))), "need the option Across")
		wantError(t, failure(kiln.Compile1(t.Context(), itself[strip], kiln.Across(w, 0), kiln.PartitionedResults(0))), "rules of its own")
		wantError(t, failure(kiln.Compile1(t.Context(), itself[[]*int], kiln.Across(w, 0))), "*int cannot")
		wantError(t, failure(kiln.Compile1(t.Context(), itself[mistaken], kiln.Across(w, 0))), "method Partition", "return a kiln_test.mistaken")
		wantError(t, failure(kiln.Lower(t.Context(), digest, kiln.Across(w, 0))), "across ranks")
	})
}

func TestAcrossFindsDifferentPrograms(t *testing.T) {
	t.Parallel()
	onRanks(t, 2, func(w *kiln.World) {
		for _, f := range []func(Ints) Int{
			func(xs Ints) Int { return AddC(Sum(xs), w.Rank()) },
			func(xs Ints) Int { return At(Const([]int{1, 2, w.Rank()}), Len(xs)) },
		} {
			err := failure(kiln.Compile1(t.Context(), f, kiln.Across(w, 0), kiln.Target("interp")))
			if wantError(t, err, "different programs"); !errors.Is(err, kiln.ErrOutOfStep) {
				t.Error(err)
			}
		}
		both := []*kiln.Func1[[]int, int]{
			must(kiln.Compile1(t.Context(), Sum[[]int, int], kiln.Across(w, 0), kiln.Target("interp"))),
			must(kiln.Compile1(t.Context(), digest, kiln.Across(w, 0), kiln.Target("interp"))),
		}
		wantError(t, failure(both[w.Rank()].Call(t.Context(), nil)), "out of step")
	})
}

func TestAcrossSharesTrapsAndCancellation(t *testing.T) {
	t.Parallel()
	// An element of 1 never ends, and one of 0 traps.
	work := func(xs Ints) Int {
		Print(Len(xs))
		return Sum(Map(xs, func(x Int) Int {
			v := NewVar(Div(Const(6), x))
			While(func() Truth { return Eq(v.Get(), Const(6)) }, func() { v.Set(Mul(v.Get(), x)) })
			return v.Get()
		}))
	}
	onRanks(t, 3, func(w *kiln.World) {
		var output bytes.Buffer
		f := must(kiln.Compile1(t.Context(), work, kiln.Across(w, 0), kiln.Output(&output), kiln.Threads(1)))
		_, err := f.Call(t.Context(), [][]int{{1}, {2}, {0}}[w.Rank()])
		wantError(t, err, "kiln: rank 2: ", "division by zero")
		if trap, _ := errors.AsType[*kiln.Trap](err); trap == nil || trap.Kind != kiln.DivideByZero {
			t.Errorf("rank %d has no trap in %v", w.Rank(), err)
		}

		ctx := t.Context()
		if w.Rank() == 1 {
			var cancel func()
			ctx, cancel = context.WithTimeout(ctx, 5*time.Millisecond)
			defer cancel()
		}
		_, err = f.Call(ctx, [][]int{{1}, {2}, {1}}[w.Rank()])
		if wantError(t, err, "kiln: rank 1: "); !errors.Is(err, context.DeadlineExceeded) {
			t.Error(err)
		}

		output.Reset()
		want(t, 9)(f.Call(t.Context(), []int{2}))
		want(t, []string{"3\n", "", ""}[w.Rank()])(output.String(), nil)
	})
}
