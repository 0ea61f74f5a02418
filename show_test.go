package kiln_test

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"strings"
	"testing"

	"github.com/kiln-dsl/kiln"
	"github.com/kiln-dsl/kiln/lift"
	"github.com/kiln-dsl/kiln/lms"
	. "github.com/kiln-dsl/kiln/ops"
)

var shownPosition = regexp.MustCompile(`show_test\.go:\d+`)

// wantCode compares what x prints with some lines, in which HERE is any line of this file.
func wantCode(t *testing.T, x any, lines ...string) {
	t.Helper()
	if got, want := shownPosition.ReplaceAllString(fmt.Sprint(x), "HERE"), strings.Join(lines, "\n"); got != want {
		t.Errorf("got\n%s\nwant\n%s", got, want)
	}
}

type stretched struct {
	X  Real
	By float64
}

func (s stretched) Lower() Real { return MulC(s.X, s.By) }

func TestClosedRepsPrint(t *testing.T) {
	t.Parallel()
	type ring struct{ Next []ring }
	endless := make([]ring, 1)
	endless[0].Next = endless
	wantCode(t, Int{}, "<zero Rep>")
	wantCode(t, Const(-2.5), "-2.5")
	wantCode(t, Const("a\nb"), `"a\nb"`)
	wantCode(t, Const(""), `string([]uint8{})`)
	wantCode(t, Const(upTo(large)), "[]int{0, 1, 2, 3, 4, 5, 6, 7, ... /* 70003 in all */}")
	wantCode(t, Const(Pair[bool, []string]{First: true, Second: []string{"x"}}), `ops.Pair[bool,[]string]{true, []string{"x"}}`)
	for _, x := range []any{Const(endless), Const(strings.Repeat("é", large)), Const([large]int{}), Const(new(1)), Const(upTo), Const[any](nil)} {
		if text := fmt.Sprint(x); len(text) > 300 || strings.Contains(text, "PANIC") {
			t.Errorf("a %T prints as %.400s", x, text)
		}
	}
	wantCode(t, must(kiln.Show(t.Context(), func() Int { return Sum(Tabulate(Const(10), square)) })),
		"func() int {",
		"	v1 := tabulate(10, func(i1 int) int {",
		"		return i1 * i1",
		"	})",
		"	v2 := reduce(v1, 0, func(p1 int, p2 int) int {",
		"		return p1 + p2",
		"	})",
		"	return v2",
		"}")
	wantError(t, failure(kiln.Show(t.Context(), 1)), "want a function")
	wantError(t, failure(kiln.Show(t.Context(), func() Int { return Int{} })), "a zero Rep")
}

func TestOpenRepsPrint(t *testing.T) {
	t.Parallel()
	var escaped Real
	escapedCode := []string{
		"// x1 []float64 is a parameter of the function",
		"// v1 float64 is the Var made at HERE",
		"// i1 int is the index of the loop at HERE",
		"v2 := x1[i1]",
		"v1 + v2 * v2",
	}
	must(kiln.Show(t.Context(), func(xs Reals, y Real) {
		wantCode(t, Mul(Sub(y, Sub(Neg(y), y)), y), "// x2 float64 is a parameter of the function", "x2 * (x2 - (-x2 - x2))")
		wantCode(t, lms.New[float64](stretched{y, 3}), "// x2 float64 is a parameter of the function", "kiln_test.stretched{By: 3}(x2)")
		total := NewVar(Const(0.0))
		For(Len(xs), func(i Int) {
			escaped = Add(total.Get(), Mul(At(xs, i), At(xs, i)))
			wantCode(t, escaped, escapedCode...)
			When(Lt(y, escaped), func() { total.Set(escaped) })
		})
		wantCode(t, escaped, escapedCode...)
		wantCode(t, total.Get(),
			"// x1 []float64 is a parameter of the function",
			"// x2 float64 is a parameter of the function",
			"var v1 = 0",
			"for i1 := range len(x1) {",
			"	v2 := x1[i1]",
			"	v3 := v1 + v2 * v2",
			"	if x2 < v3 {",
			"		v1 = v3",
			"	}",
			"}",
			"v1")
		var halve func(Real) Real
		halve = Func(func(x Real) Real {
			wantCode(t, halve(x), "// x1 float64 is a parameter of the function", "v1 := f1(x1)", "v1", "", "// f1 is still being staged")
			return x
		})
		halve(y)
	}))
	wantCode(t, escaped, escapedCode...)
}

func TestEffectsPrintInOrder(t *testing.T) {
	t.Parallel()
	wantCode(t, must(kiln.Show(t.Context(), func(cells Buffer[int], n Int) Int {
		v := NewVar(n)
		first, old := AddC(cells.Get(Const(0)), 1), v.Get()
		While(func() Truth { return Gt(v.Get(), Const(0)) }, func() {
			cells.Set(Const(0), v.Get())
			v.Set(SubC(v.Get(), 1))
		})
		return Check(Add(first, old), odd(n), "%d is even", n)
	})),
		"func(x1 []int, x2 int) int {",
		"	v1 := borrow(x1)",
		"	var v2 = x2",
		"	v3 := v1[0]",
		"	v4 := v2",
		"	for {",
		"		if !(0 < v2) { break }",
		"		v1[0] = v2",
		"		v2 = v2 - 1",
		"	}",
		`	check("%d is even", x2 & 1 == 1, x2)`,
		"	return v3 + 1 + v4",
		"}")
}

func TestStateAndCallsOfCPrint(t *testing.T) {
	t.Parallel()
	ticket := Foreign[func() Int](CFunc{Library: "any", Symbol: "ticket"})
	fill := Foreign[func(Buffer[int], Int)](CFunc{Library: "any", Symbol: "fill", Pure: true})
	wantCode(t, Buffer[int]{}, "<zero Buffer>")
	must(kiln.Show(t.Context(), func() {
		v, cells := NewVar(Const(1)), NewBuffer[int](Const(4))
		fill(cells.Slice(Const(1), Const(3)), Const(7))
		v.Set(ticket())
		wantCode(t, v, "var v1 = 1", "v2 := C.ticket()", "v1 = v2", "v1")
		wantCode(t, cells, "// a Buffer is its memory, start and length", "v1 := make([]int, 4)", "C.fill(v1, 1, 2, 7)", "v1, 0, 4")
	}))
}

// exponentials is written as a twin would be.
func exponentials(xs Reals) Reals {
	ys := lift.Make[[]float64](lift.Len(xs))
	lift.Range(lift.Len(xs), func(i Int) { lift.Elem[float64](ys, i).Set(Exp(At(xs, i))) })
	return ys
}

func TestALiftedSlicePrintsWithItsWrites(t *testing.T) {
	t.Parallel()
	must(kiln.Show(t.Context(), func(xs Reals) {
		text := fmt.Sprint(exponentials(xs))
		for _, part := range []string{"x1 []float64 is a parameter", "make([]float64, ", "exp(", "[i1] = "} {
			if !strings.Contains(text, part) {
				t.Errorf("%q is not in\n%s", part, text)
			}
		}
	}))
}

func TestSharedTermsPrintOnce(t *testing.T) {
	t.Parallel()
	const steps = 2000
	must(kiln.Show(t.Context(), func(x, y Real) {
		for range steps {
			x, y = Mul(x, x), AddC(y, 1)
		}
		if text := Sub(x, y).String(); strings.Count(text, "*") != steps || strings.Count(text, "+") != steps || len(text) > 40*steps {
			t.Errorf("the code has %d bytes:\n%.500s", len(text), text)
		}
	}))
}

func TestPrintingChangesNothing(t *testing.T) {
	t.Parallel()
	for _, target := range []string{"interp", "c"} {
		staged := func(see func(any)) string {
			f, err := kiln.Compile2(t.Context(), func(xs Reals, n Int) Real {
				cells, gcd := Thaw(xs), Func(func(_ string, a Int) Int { return Rem(a, n) })
				Foreach(n, func(i Int) { see(cells.Get(i)); cells.Set(i, Exp(cells.Get(i))) })
				groups := GroupBy(Sort(cells.Freeze()), func(x Real) Int { see(x); return gcd("key", Convert[int](x)) })
				see(groups)
				see(Splat(At(xs, n), 4).Rep())
				see(External("f", func(_ context.Context, n int) (int, error) { return n, nil }, n))
				lifted := exponentials(xs)
				see(lifted)
				return Add(Sum(lifted), Convert[float64](Len(groups)))
			}, kiln.Target(target))
			if errors.Is(err, kiln.ErrUnavailable) {
				t.Skip(err)
			}
			return must(f, err).Explain().Passes[0].IR
		}
		texts := [2]string{}
		for i, see := range []func(any){func(any) {}, func(x any) { _ = x.(fmt.Stringer).String() }} {
			texts[i] = staged(see)
		}
		want(t, texts[0])(texts[1], nil)
	}
}
