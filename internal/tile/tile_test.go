package tile_test

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/kiln-dsl/kiln"
	"github.com/kiln-dsl/kiln/internal/testenv"
	"github.com/kiln-dsl/kiln/internal/tile"
	. "github.com/kiln-dsl/kiln/ops"
)

func TestMain(m *testing.M) {
	tile.Usual = tile.Sizes{Grid: 64, Band: 2048}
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
	"a trap in a late step": func(grid, _ Ints, _, step Int) Ints {
		return Tabulate(Len(grid), func(i Int) Int { return mix(At(grid, Add(i, DivC(step, 9)))) })
	},
}

func square(x Int) Int { return Mul(x, x) }

func TestTiledStepsAreTheSame(t *testing.T) {
	for name, r := range rules {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			reference, err := kiln.Compile3(t.Context(), repeated(r), kiln.Target("interp"))
			if err != nil {
				t.Fatal(err)
			}
			f, err := kiln.Compile3(t.Context(), repeated(r), kiln.Verify(), kiln.Threads(3))
			if err != nil {
				t.Fatal(err)
			}
			passes := f.Explain().Passes
			if i := slices.IndexFunc(passes, func(p kiln.Snapshot) bool { return p.Name == "tile" }); i > 0 && passes[i].IR == passes[i-1].IR {
				t.Error("it has no tiled form")
			}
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
