package kiln_test

import (
	"context"
	"errors"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/kiln-dsl/kiln"
	"github.com/kiln-dsl/kiln/internal/testenv"
	"github.com/kiln-dsl/kiln/kilntest"
	. "github.com/kiln-dsl/kiln/ops"
)

// A sample is a private copy of the library in testdata/foreign, by its path.
type sample string

const sampleHeader = "testdata/foreign/sample.h"

func buildSample(t *testing.T) sample {
	t.Helper()
	t.Parallel()
	testenv.Need(t, "cc")
	path := filepath.Join(t.TempDir(), "lib sample.so")
	if out, err := exec.CommandContext(t.Context(), "cc", "-O2", "-shared", "-fPIC", "-o", path, "testdata/foreign/sample.c").CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	return sample(path)
}

func (s sample) pure(symbol string, equivalent any) CFunc {
	return CFunc{Library: string(s), Symbol: symbol, Header: sampleHeader, Pure: true, Go: equivalent}
}

func (s sample) impure(symbol string, equivalent any) CFunc {
	return CFunc{Library: string(s), Symbol: symbol, Header: sampleHeader, Go: equivalent}
}

func (s sample) total() func(Ints) Int {
	total := Foreign[func(Ints, Rep[uint]) Int](s.pure("total", func(xs []int, n uint) int { return sum(xs[:n]) }))
	return func(xs Ints) Int { return total(xs, Convert[uint](Len(xs))) }
}

func (s sample) step() func(to, from Buffer[int]) {
	step := Foreign[func(_, _ Buffer[int], _ Rep[uint], _ Rep[int32])](s.pure("step", func(to, from []int, n uint, d int32) {
		for i := range n {
			to[i] = from[i] + int(d)
		}
	}))
	return func(to, from Buffer[int]) {
		Assert(Eq(to.Len(), from.Len()), "the lengths differ")
		step(to, from, Convert[uint](to.Len()), Const[int32](1))
	}
}

// nativeTargets are those that call the C function itself.
func nativeTargets(t *testing.T, test func(t *testing.T, target kiln.Option)) {
	for _, name := range []string{"c", "llvm"} {
		t.Run(name, func(t *testing.T) {
			testenv.QuickCases(t, "c")
			_, err := kiln.Compile1(t.Context(), itself[int], kiln.Target(name))
			testenv.Require(t, err)
			test(t, kiln.Target(name))
		})
	}
}

func TestForeignScalars(t *testing.T) {
	s := buildSample(t)
	type level uint16
	plainMix := func(a int8, b uint8, c int16, d level, e int32, f uint32, g int, h bool, i float32, j float64,
		k int8, l uint16, m, n, o, p, q, r float64, s float32,
	) (sum float64) {
		for at, x := range []float64{
			float64(a), float64(b), float64(c), float64(d), float64(e), float64(f), float64(g), map[bool]float64{true: 1}[h],
			float64(i), j, float64(k), float64(l), m, n, o, p, q, r, float64(s),
		} {
			sum += x * float64(at+1)
		}
		return sum
	}
	mix := Foreign[func(Rep[int8], Rep[uint8], Rep[int16], Rep[level], Rep[int32], Rep[uint32], Int, Truth, Rep[float32], Real,
		Rep[int8], Rep[uint16], Real, Real, Real, Real, Real, Real, Rep[float32]) Real](s.pure("mix", plainMix))
	narrow := Foreign[func(Int) Rep[int8]](s.pure("narrow", func(x int) int8 { return int8(x) }))
	isEven := Foreign[func(Int) Truth](s.pure("is_even", func(x int) bool { return x%2 == 0 }))
	halve := Foreign[func(Rep[float32]) Rep[float32]](s.pure("halve", func(x float32) float32 { return x / 2 }))
	staged := func(xs Ints) Reals {
		return Map(xs, func(x Int) Real {
			y := Convert[float64](x)
			return mix(narrow(x), Convert[uint8](x), Convert[int16](x), Convert[level](x), Convert[int32](x), Convert[uint32](x), x, isEven(x),
				halve(Convert[float32](x)), y, Convert[int8](Neg(x)), Const[uint16](65535), y, Const(1.0), y, Const(2.0), y, Const(3.0), Const[float32](4))
		})
	}
	xs := []int{0, 1, -1, 200, -200, 40000, -40001, 1 << 31, 1<<32 + 128}
	expected := tabulate(len(xs), func(i int) float64 {
		x, y := xs[i], float64(xs[i])
		return plainMix(int8(x), uint8(x), int16(x), level(x), int32(x), uint32(x), x, x%2 == 0, float32(x)/2, y, int8(-x), 65535, y, 1, y, 2, y, 3, 4)
	})
	want(t, expected)(kilntest.Compile1(t, staged).Call(xs))
	nativeTargets(t, func(t *testing.T, target kiln.Option) {
		want(t, expected)(must(kiln.Compile1(t.Context(), staged, target)).Call(t.Context(), xs))
	})
}

func TestPureForeignRunsInParallel(t *testing.T) {
	total := buildSample(t).total()
	twice := Func(func(xs Ints) Int { return Add(total(xs), total(Map(xs, itself))) })
	f := kilntest.Compile1(t, func(xs Ints) Int {
		sums := Map(Rows(xs, Const(3)), func(row Ints) Int { return Add(total(Map(row, square)), twice(row)) })
		return Reduce(sums, Const(0), func(a, b Int) Int { return total(SliceOf(a, b)) })
	})
	xs := upTo(600)
	want(t, sum(tabulate(len(xs), func(i int) int { return i*i + 2*i })))(f.Call(xs))
	want(t, 0)(f.Call(nil))
	if e := f.Explain(); !e.Loops[0].Parallel || e.Loops[0].Lanes > 0 {
		t.Errorf("want the rows shared among threads:\n%v", e)
	}
}

func TestForeignBuffers(t *testing.T) {
	s := buildSample(t)
	step, total := s.step(), s.total()
	f := kilntest.Compile2(t, func(cells Buffer[int], n Int) Ints {
		own := Thaw(Tabulate(n, square))
		before := own.Freeze()
		step(own.Slice(Const(1), n), own.Slice(Const(0), SubC(n, 1))) // each element is read after it is written
		between := own.Get(SubC(n, 1))
		Foreach(DivC(cells.Len(), 4), func(i Int) {
			row, small := cells.Row(i, Const(4)), NewStackArray[int](2)
			small.Set(Const(1), i)
			step(row.Slice(Const(1), Const(3)), small)
		})
		For(Const(2), func(Int) { step(own, own) })
		return Concat(before, own.Freeze(), SliceOf(between, total(cells.Freeze())))
	})
	cells := slices.Repeat([]int{9}, 8)
	want(t, []int{0, 1, 4, 9, 2, 3, 4, 5, 3, 41})(f.Call(cells, 4))
	want(t, []int{9, 1, 1, 9, 9, 1, 2, 9})(cells, nil)

	_, err := kiln.Compile1(t.Context(), func(cells Buffer[int]) Int {
		Foreach(cells.Len(), func(Int) { step(cells, cells) })
		return cells.Len()
	})
	wantError(t, err, "might write the same element")
}

func TestForeignArraysAndComplexNumbersAreFlat(t *testing.T) {
	trace := Foreign[func(m, z Reals) Real](buildSample(t).pure("trace", func(m, z []float64) float64 { return m[0] + m[3] + z[1] }))
	want(t, 25.0)(kilntest.Compile2(t, trace).Call([]float64{1, 2, 3, 4}, []float64{10, 20}))
}

func TestForeignEffects(t *testing.T) {
	s, tickets := buildSample(t), 0
	ticket := Foreign[func() Int](s.impure("ticket", func() int { tickets++; return tickets }))
	rewind := Foreign[func()](s.impure("rewind_tickets", func() { tickets = 0 }))
	skip := Func(func(n Int) Int { ticket(); return n })
	f := kilntest.Compile1(t, func(n Int) Ints {
		rewind()
		skip(n)
		Print(ticket())
		return Tabulate(n, func(Int) Int { return Sub(ticket(), MulC(ticket(), 2)) })
	})
	want(t, tabulate(300, func(i int) int { return -2*i - 5 }))(f.Call(300))
	want(t, "2\n")(f.Output(), nil)

	_, err := kiln.Compile1(t.Context(), func(xs Ints) Int { return Reduce(xs, Const(0), func(_, _ Int) Int { return ticket() }) })
	wantError(t, err, "foreign_test.go", "ticket, which is not Pure")

	// The function counts its calls, which shows what is done with one that is declared pure.
	counted := Foreign[func(Int) Int](s.pure("counted", nil))
	nativeTargets(t, func(t *testing.T, target kiln.Option) {
		f := must(kiln.Compile2(t.Context(), func(x, n Int) Int {
			counted(Neg(x))
			guarded := If(Lt(x, Const(0)), func() Int { return counted(square(x)) }, func() Int { return x })
			return Add(Sum(Tabulate(n, func(i Int) Int { return Mul(i, Add(counted(x), counted(x))) })), guarded)
		}, target))
		calls := must(kiln.Compile1(t.Context(), func(Int) Int { defer rewind(); return SubC(ticket(), 1) }, target))
		must(calls.Call(t.Context(), 0))
		for _, c := range []struct{ x, n, result, calls int }{{1, 10, 91, 1}, {1, 0, 1, 0}, {-2, 0, 4, 1}} {
			want(t, c.result)(f.Call(t.Context(), c.x, c.n))
			want(t, c.calls)(calls.Call(t.Context(), 0))
		}
	})
}

// Each of these would read far past its slice, and so crash, if the call came before the assertion.
func TestForeignWaitsForAssertions(t *testing.T) {
	total := Foreign[func(Ints, Rep[uint]) Int](buildSample(t).pure("total", func(xs []int, n uint) int { return sum(xs[:n]) }))
	fits := func(xs Ints, n Int) { Assert(Le(n, Len(xs)), "too few") }
	staged := func(xs, counts Ints, way Int) Int {
		n, y := At(counts, Const(0)), NewVar(Const(0))
		sumOf := func(n Int) Int { return total(xs, Convert[uint](n)) }
		for k, run := range []func() Int{
			func() Int { fits(xs, Sum(counts)); return sumOf(n) },
			func() Int { return Sum(Map(counts, func(i Int) Int { fits(xs, i); return Add(i, sumOf(n)) })) },
			func() Int {
				Map(counts, func(n Int) Int { fits(xs, n); return n })
				return Sum(Map(counts, func(Int) Int { return sumOf(At(counts, SubC(Len(counts), 1))) }))
			},
			func() Int {
				return Sum(Map(GroupBy(counts, itself), func(group Rep[Pair[int, []int]]) Int {
					fits(xs, First(group))
					return Sum(Map(Second(group), sumOf))
				}))
			},
		} {
			When(Eq(way, Const(k)), func() { y.Set(run()) })
		}
		return y.Get()
	}
	f := kilntest.Compile3(t, staged)
	inGo := must(kiln.Compile3(t.Context(), staged, kiln.Target("go")))
	for way, expected := range []int{3, 6 + 3, 2, 3 + 1} {
		wantTrap(t, failure(inGo.Call(t.Context(), []int{1, 2, 3}, []int{1 << 40, 1 << 40}, way)), kiln.AssertFailed)
		want(t, expected)(f.Call([]int{1, 2, 3}, []int{2, 1}, way))
		wantTrap(t, failure(f.Call([]int{1, 2, 3}, []int{1 << 40, 1 << 40}, way)), kiln.AssertFailed)
	}
}

func libc(t *testing.T) string {
	if runtime.GOOS != "linux" {
		t.Skip("it uses the GNU C library")
	}
	return "libc.so.6"
}

func TestForeignStringsAndPointers(t *testing.T) {
	t.Parallel()
	type word string
	span := Foreign[func(Rep[word], Rep[string]) Rep[uint]](CFunc{Library: libc(t), Symbol: "strspn", Header: "string.h", Pure: true, Go: func(s word, set string) uint {
		return uint(len(s) - len(strings.TrimLeft(string(s), set)))
	}})
	f := kilntest.Compile1(t, func(words Rep[[]word]) Rep[[]uint] {
		return Map(words, func(w Rep[word]) Rep[uint] { return span(w, Const("ab")) })
	})
	want(t, []uint{0, 2, 3})(f.Call([]word{"", word("abba")[:2], "baac"}))
	wantError(t, failure(f.Call([]word{"a\x00b"})), "foreign_test.go", "a zero at byte 1")

	type handle = Rep[uintptr]
	clone := Foreign[func(Rep[string]) handle](CFunc{Library: libc(t), Symbol: "strdup", Header: "string.h"})
	fetch := Foreign[func(Buffer[byte], handle, Rep[uint])](CFunc{Library: libc(t), Symbol: "memcpy", Header: "string.h"})
	free := Foreign[func(handle)](CFunc{Library: libc(t), Symbol: "free", Header: "stdlib.h"})
	nativeTargets(t, func(t *testing.T, target kiln.Option) {
		want(t, []byte("kiln"))(must(kiln.Compile1(t.Context(), func(s Rep[string]) Rep[[]byte] {
			p, bytes := clone(s), NewBuffer[byte](StringLen(s))
			fetch(bytes, p, Convert[uint](bytes.Len()))
			free(p)
			return bytes.Freeze()
		}, target)).Call(t.Context(), "kiln"))
	})
}

func TestCancellingBetweenForeignCalls(t *testing.T) {
	t.Parallel()
	sleep := Foreign[func(Rep[uint32])](CFunc{Library: libc(t), Symbol: "usleep", Header: "unistd.h"})
	nativeTargets(t, func(t *testing.T, target kiln.Option) {
		f := must(kiln.Compile1(t.Context(), func(n Int) Int {
			For(Const(50), func(Int) { sleep(Const[uint32](100_000)) })
			Assert(Lt(n, Const(0)), "the loop ran to its end")
			return n
		}, target))
		ctx, cancel := context.WithTimeout(t.Context(), time.Millisecond)
		defer cancel()
		if _, err := f.Call(ctx, 0); !errors.Is(err, context.DeadlineExceeded) {
			t.Errorf("got %v", err)
		}
	})
}

// calling returns the error of compiling a call of a C function of type F.
func calling[F any](t *testing.T, c CFunc, call func(F), opts ...kiln.Option) error {
	f := Foreign[F](c)
	return failure(kiln.Compile1(t.Context(), func(x Int) Int { call(f); return x }, append(opts, kiln.Verify())...))
}

func TestForeignMistakes(t *testing.T) {
	s := buildSample(t)
	onC := kiln.Target("c")
	testenv.Require(t, failure(kiln.Compile1(t.Context(), itself[int], onC)))
	plain := func(c CFunc, opts ...kiln.Option) error { return calling(t, c, func(f func() Int) { f() }, opts...) }
	with := func(change func(*CFunc)) CFunc { c := s.impure("ticket", nil); change(&c); return c }
	for expected, err := range map[string]error{
		`library "libabsent.so" cannot be loaded`:           plain(with(func(c *CFunc) { c.Library = "libabsent.so" }), onC),
		`library "testdata/foreign/sample.c" cannot be`:     plain(with(func(c *CFunc) { c.Library = "testdata/foreign/sample.c" }), onC),
		"has no such symbol":                                plain(s.impure("tiket", nil), onC),
		`header "absent.h" cannot be read`:                  plain(with(func(c *CFunc) { c.Header = "absent.h" }), onC),
		"stdio.h does not declare it":                       plain(with(func(c *CFunc) { c.Header = "stdio.h" }), onC),
		"declares it as a variable of type int64_t":         plain(s.impure("tickets", nil), onC),
		"has a Symbol that is not a name in C":              plain(s.impure("ticket(); abort", nil)),
		"has no Library":                                    plain(CFunc{Symbol: "ticket"}),
		"has a zero byte":                                   plain(with(func(c *CFunc) { c.Library += "\x00" })),
		"Go equivalent of type func() int32; want func() i": plain(s.impure("ticket", func() int32 { return 0 })),
		"Go equivalent that is a nil func":                  plain(s.impure("ticket", (func() int)(nil))),
		"ticket has no Go equivalent":                       plain(s.impure("ticket", nil), kiln.Target("interp")),
		"which the go target":                               plain(s.impure("ticket", nil), kiln.Target("go")),
		"with 0 parameters, but has 1":                      plain(s.impure("narrow", nil), onC),
		"declared with a result, but has none":              plain(s.impure("rewind_tickets", nil), onC),
		"the result has a type that cannot be passed":       calling(t, s.impure("origin", nil), func(f func()) { f() }, onC),
		"parameter 1 has a type that cannot be passed":      calling(t, s.impure("norm", nil), func(f func(Real)) { f(Const(0.0)) }, onC),
		"cannot take a plain int as parameter 1":            calling(t, s.impure("narrow", nil), func(f func(int)) { f(0) }),
		"cannot take a staged []string as parameter 1":      calling(t, s.impure("narrow", nil), func(f func(Rep[[]string])) { f(Const([]string{})) }),
		"cannot return a staged []int":                      calling(t, s.impure("ticket", nil), func(f func() Ints) { f() }),
		"has more than one result":                          calling(t, s.impure("ticket", nil), func(f func() (Int, Int)) { f() }),
		"is variadic":                                       calling(t, s.impure("ticket", nil), func(f func(...Int)) { f() }),
		"a variadic function cannot be called": calling(t, CFunc{Library: libc(t), Symbol: "printf", Header: "stdio.h"},
			func(f func(Rep[string])) { f(Const("")) }, onC),
		"the result is declared as Rep[uint8], but should be Rep[int8]": calling(t, s.impure("narrow", nil),
			func(f func(Int) Rep[uint8]) { f(Const(0)) }, onC),
		"parameter 1 is declared as Rep[float64], but should be Rep[float32]; " + sampleHeader + " has float halve(float)": calling(t, s.impure("halve", nil),
			func(f func(Real)) { f(Const(0.0)) }, onC),
		"parameter 1 is declared as Rep[[]int32], but should be Rep[[]int64]": calling(t, s.impure("total", nil),
			func(f func(Rep[[]int32], Rep[uint])) { f(Const([]int32{}), Const[uint](0)) }, onC),
		"parameter 2 is declared as Rep[[]int64], but should be Buffer[int64]": calling(t, s.impure("step", nil),
			func(f func(Buffer[int], Ints, Rep[uint], Rep[int32])) {
				f(NewBuffer[int](Const(0)), Const([]int{}), Const[uint](0), Const[int32](0))
			}, onC),
	} {
		if wantError(t, err, "foreign_test.go", expected); errors.Is(err, kiln.ErrUnavailable) {
			t.Errorf("%v is taken for a missing target", err)
		}
	}

	panics := Foreign[func() Int](s.impure("ticket", func() int { panic("no tickets") }))
	f := must(kiln.Compile1(t.Context(), func(Int) Int { return panics() }, kiln.Target("interp")))
	wantError(t, failure(f.Call(t.Context(), 0)), "foreign_test.go", "ticket: it panicked: no tickets")
}

func TestForeignAheadOfTime(t *testing.T) {
	s := buildSample(t)
	total := s.total()
	length := Foreign[func(Rep[string]) Rep[uint]](CFunc{Library: libc(t), Symbol: "strlen", Pure: true})
	exports := []kiln.Export{{Name: "F", Staged: func(s Rep[string]) Int { return total(Tabulate(Convert[int](length(s)), square)) }}}
	const main = `#include "f.h"
		#include <stdio.h>
		int main(void) {
			int64_t y;
			return f_F(NULL, "kiln", 4, &y, NULL) != F_OK || printf("%d", (int)y) < 0;
		}`
	p := newCProject(t, map[string][]byte{"main.c": []byte(main)}, must(kiln.GenerateC(t.Context(), "f", exports)))
	p.cc(t, "f.c", "main.c", string(s), "-o", "main", "-lm")
	want(t, "14")(p.run(t, nil, "./main"), nil)

	wantError(t, failure(kiln.GenerateGo(t.Context(), "example.com/f", exports)), "foreign_test.go", "cannot call the C function strlen")
}
