package tile_test

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"reflect"
	"slices"
	"testing"

	"github.com/kiln-dsl/kiln"
	"github.com/kiln-dsl/kiln/internal/testenv"
	"github.com/kiln-dsl/kiln/internal/tile"
	. "github.com/kiln-dsl/kiln/ops"
)

func TestMain(m *testing.M) {
	tile.Usual = tile.Sizes{Grid: 64, Band: 2048, Unit: 32}
	testenv.Main(m)
}

type (
	Int  = Rep[int]
	Ints = Rep[[]int]
)

// A rule makes the next grid from the last two.
type rule func(grid, before Ints, width, step Int) Ints

func mix(xs ...Int) Int {
	total := Const(1)
	for _, x := range xs {
		total = Add(MulC(total, 31), x)
	}
	return total
}

func clamp(i, n Int) Int { return Max(Min(i, SubC(n, 1)), Const(0)) }

func cells(rows, width Int, f func(i, j Int) Int) Ints {
	return FlatMap(Tabulate(rows, Int.Rep), func(i Int) Ints { return Tabulate(width, func(j Int) Int { return f(i, j) }) })
}

func orZero(xs Ints, i Int) Int {
	return If(And(Le(Const(0), i), Lt(i, Len(xs))), func() Int { return At(xs, i) }, func() Int { return Const(0) })
}

func repeated(r rule) func(Ints, Int, Int) Ints {
	return func(start Ints, width, steps Int) Ints {
		grid, before := NewVar(start), NewVar(start)
		For(steps, func(step Int) {
			next := r(grid.Get(), before.Get(), width, step)
			before.Set(grid.Get())
			grid.Set(next)
		})
		return grid.Get()
	}
}

func clampedRows(grid, _ Ints, width, _ Int) Ints {
	rows := Div(Len(grid), width)
	at := func(i, j Int) Int { return At(grid, Add(Mul(clamp(i, rows), width), clamp(j, width))) }
	return cells(rows, width, func(i, j Int) Int { return mix(at(SubC(i, 2), j), at(i, AddC(j, 1)), at(AddC(i, 1), SubC(j, 1))) })
}

func wave(grid, before Ints, width, step Int) Ints {
	return Tabulate(Len(grid), func(i Int) Int {
		return mix(orZero(grid, Sub(i, width)), orZero(before, AddC(i, 1)), At(before, i), step)
	})
}

var rules = map[string]rule{
	"clamped rows": clampedRows,
	"wave":         wave,
	"a reach that grows": func(grid, _ Ints, _, step Int) Ints {
		return Tabulate(Len(grid), func(i Int) Int { return mix(orZero(grid, Add(i, square(step))), orZero(grid, Sub(i, step))) })
	},
	"a reach that leaps": func(grid, _ Ints, _, step Int) Ints {
		far := MulC(step, 100)
		return Tabulate(Len(grid), func(i Int) Int { return mix(At(grid, i), orZero(grid, Sub(i, far))) })
	},
	"a ring": func(grid, _ Ints, _, _ Int) Ints {
		return Tabulate(Len(grid), func(i Int) Int { return mix(At(grid, i), At(grid, Rem(AddC(i, 1), Len(grid)))) })
	},
	"a grid that shrinks": func(grid, _ Ints, _, _ Int) Ints {
		return Tabulate(Max(SubC(Len(grid), 1), Const(0)), func(i Int) Int { return mix(At(grid, i), At(grid, AddC(i, 1))) })
	},
	"a reach that is longer in one place": func(grid, _ Ints, _, _ Int) Ints {
		return Tabulate(Len(grid), func(i Int) Int {
			away := MulC(Sub(Min(DivC(i, 40), Const(1)), Min(DivC(i, 50), Const(1))), 9)
			return mix(orZero(grid, Add(i, away)), orZero(grid, Sub(i, away)), orZero(grid, SubC(i, 1)))
		})
	},
	"rows as slices": func(grid, before Ints, width, _ Int) Ints {
		rows := Rows(grid, width)
		return cells(Len(rows), width, func(i, j Int) Int {
			return mix(At(At(rows, Min(AddC(i, 1), SubC(Len(rows), 1))), j), orZero(before, Sub(Add(Mul(i, width), j), width)))
		})
	},
	"three dimensions": func(grid, _ Ints, width, _ Int) Ints {
		plane := MulC(width, 2)
		return FlatMap(Tabulate(Div(Len(grid), plane), Int.Rep), func(i Int) Ints {
			return cells(Const(2), width, func(j, k Int) Int {
				at := Add(Mul(i, plane), Add(Mul(j, width), k))
				return mix(orZero(grid, Sub(at, plane)), orZero(grid, Add(at, width)), j, k)
			})
		})
	},
	"a check that a late grid fails": func(grid, _ Ints, _, step Int) Ints {
		next := Tabulate(Len(grid), func(i Int) Int { return mix(At(grid, i), orZero(grid, AddC(i, 1))) })
		return Check(next, Ne(step, Const(6)), "the seventh step")
	},
	"a trap in a late step": func(grid, _ Ints, _, step Int) Ints {
		return Tabulate(Len(grid), func(i Int) Int { return mix(At(grid, Add(i, DivC(step, 9)))) })
	},
}

func square(x Int) Int { return Mul(x, x) }

func TestTiledStepsAreTheSame(t *testing.T) {
	for name, r := range rules {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			testenv.QuickCases(t, "clamped rows", "wave", "a reach that grows", "a check that a late grid fails")
			reference, err := kiln.Compile3(t.Context(), repeated(r), kiln.Target("interp"))
			if err != nil {
				t.Fatal(err)
			}
			f, err := kiln.Compile3(t.Context(), repeated(r), kiln.Verify(), kiln.Threads(3))
			if err != nil {
				t.Fatal(err)
			}
			wantTiledForm(t, f.Program)
			random := rand.New(rand.NewPCG(1, 2))
			for _, steps := range []int{0, 2, 3, 4, 7, 12, 41} {
				width := 1 + random.IntN(7)
				grid := random.Perm(random.IntN(200)*width + steps%2*random.IntN(2))
				want, wantErr := reference.Call(t.Context(), grid, width, steps)
				got, err := f.Call(t.Context(), grid, width, steps)
				if !slices.Equal(got, want) || fmt.Sprint(err) != fmt.Sprint(wantErr) {
					t.Errorf("%d steps on %d cells in rows of %d: the results differ, or the errors: %v and %v", steps, len(grid), width, err, wantErr)
				}
			}
		})
	}
}

// The state has two types of element, and one column lasts for three steps.
func TestOlderGridsKeepTheirSlots(t *testing.T) {
	t.Parallel()
	type cell = Pair[int, int8]
	steps := func(start Ints, count Int) Rep[Pair[[]int, []int8]] {
		a, b, c := NewVar(start), NewVar(Map(start, Neg)), NewVar(Map(start, square))
		small := NewVar(Map(start, Convert[int8]))
		For(count, func(Int) {
			next := Tabulate(Len(start), func(i Int) Rep[cell] {
				x := mix(orZero(a.Get(), AddC(i, 3)), orZero(b.Get(), SubC(i, 2)), orZero(c.Get(), SubC(i, 4)), Convert[int](At(small.Get(), i)))
				return MakePair(x, Convert[int8](DivC(x, 7)))
			})
			c.Set(b.Get())
			b.Set(a.Get())
			a.Set(Map(next, First))
			small.Set(Map(next, Second))
		})
		return MakePair(c.Get(), small.Get())
	}
	reference, err1 := kiln.Compile2(t.Context(), steps, kiln.Target("interp"))
	f, err2 := kiln.Compile2(t.Context(), steps, kiln.Verify(), kiln.Threads(3))
	if err := errors.Join(err1, err2); err != nil {
		t.Fatal(err)
	}
	wantTiledForm(t, f.Program)
	for _, count := range []int{3, 4, 5, 11} {
		start := rand.New(rand.NewPCG(3, 4)).Perm(701)
		want, err1 := reference.Call(t.Context(), start, count)
		got, err2 := f.Call(t.Context(), start, count)
		if err := errors.Join(err1, err2); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%d steps differ; the error is %v", count, err)
		}
	}
}

func wantTiledForm(t *testing.T, p *kiln.Program) {
	t.Helper()
	passes := p.Explain().Passes
	if i := slices.IndexFunc(passes, func(p kiln.Snapshot) bool { return p.Name == "tile" }); i > 0 && passes[i].IR == passes[i-1].IR {
		t.Error("it has no tiled form")
	}
}

func TestBandsLeaveRoomForTheGrids(t *testing.T) {
	if testenv.Device() != "" {
		t.Skip("devices have no tiled form")
	}
	defer func(old tile.Sizes) { tile.Usual = old }(tile.Usual)
	tile.Usual.Band = 1 << 30
	const size = 1 << 17
	f, err := kiln.Compile3(t.Context(), repeated(clampedRows), kiln.Threads(3), kiln.MemoryLimit(size*8*9/4))
	if err != nil {
		t.Fatal(err)
	}
	if _, err := f.Call(t.Context(), make([]int, size), 4, 41); err != nil {
		t.Error(err)
	}
}

// Steps that are taken at once have no grid between them, so a memory limit shows which form has run.
func TestWhenTheTiledFormRuns(t *testing.T) {
	t.Parallel()
	if testenv.Device() != "" {
		t.Skip("devices have no tiled form")
	}
	const width, size = 4, 200_000
	for name, tiled := range map[string]bool{"clamped rows": true, "a reach that grows": true, "a reach that leaps": false, "a ring": false} {
		f, err := kiln.Compile3(t.Context(), repeated(rules[name]), kiln.Threads(3), kiln.MemoryLimit(size*8*3/2))
		if err != nil {
			t.Fatal(err)
		}
		_, err = f.Call(t.Context(), make([]int, size), width, 4)
		if trap, _ := errors.AsType[*kiln.Trap](err); tiled && err != nil || !tiled && (trap == nil || trap.Kind != kiln.OutOfMemory) {
			t.Errorf("%s: %v", name, err)
		}
	}
}
