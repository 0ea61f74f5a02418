package kiln_test

import (
	"bytes"
	"cmp"
	"context"
	"flag"
	"maps"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/kiln-dsl/kiln"
	"github.com/kiln-dsl/kiln/internal/testenv"
	. "github.com/kiln-dsl/kiln/ops"
)

var cFlags = flag.String("cflags", "-O1", "more flags for building the C libraries and their callers, such as -fsanitize=thread")

type cRecord struct {
	Live  bool
	Name  string
	Tags  []int16
	Place [2]float32
	Wide  [70]uint8
	Mass  float64
}

//nolint:unused // C uses the fields
type awkward struct {
	class int8
	_     [0]int64
	I     int8
	α     int16
	_     struct{}
}

func cCases() []cCase {
	ints := tabulate(large, func(i int) int { return i * 7919 % 10007 })
	reals := tabulate(large, func(i int) float64 { return math.Sin(float64(i)) * float64(i%13) })
	records := []cRecord{{true, "one", []int16{1, 2}, [2]float32{1, 2}, [70]uint8{69: 1}, 1.5}, {}, {true, "th\x00ree", []int16{-3}, [2]float32{3, 4}, [70]uint8{3}, -2}}
	live, name := FieldOf(func(r *cRecord) *bool { return &r.Live }), FieldOf(func(r *cRecord) *string { return &r.Name })
	var depth func(Int) Int
	depth = Func(func(n Int) Int {
		return If(Eq(n, Const(0)), func() Int { return n }, func() Int { return AddC(Abs(depth(SubC(n, 1))), 1) })
	})

	var countdown func(Int) Ints
	countdown = Func(func(n Int) Ints {
		return If(Eq(n, Const(0)), func() Ints { return SliceOf(n) }, func() Ints { return Concat(SliceOf(n), countdown(SubC(n, 1))) })
	})

	offsets, indices, table := skewedRows()

	return []cCase{
		{"ragged", func(offsets, indices Rep[[]int32], table Reals) Real { // its rounding depends on the cut
			return Sum(Map(rowSums(offsets, indices, table), Sqrt))
		}, [][]any{{offsets, indices, table}}},
		{"odd", func(xs Ints) Ints { return Filter(xs, odd) }, [][]any{{ints}, {[]int{}}, {[]int{2, 3}}}},
		{"rounding", func(xs Reals) (Real, Reals) {
			ys := Map(xs, func(x Real) Real { return Add(Mul(Exp(x), x), Sqrt(Abs(Floor(x)))) })
			return Sum(ys), ys
		}, [][]any{{reals}, {reals[:5]}}},
		{"wraps", func(x Int, y Rep[int32], z Rep[int8], not Truth) (Truth, Rep[int32], Rep[int8], Truth) {
			return Lt(x, AddC(x, 1)), DivC(MulC(y, 2), 2), Neg(z), Not(not)
		}, [][]any{{math.MaxInt, int32(math.MaxInt32), int8(-128), true}, {1, int32(-2), int8(3), false}}},
		{"groups", func(xs Ints) Rep[[]Pair[int, []int]] {
			return GroupBy(xs, func(x Int) Int { return BitAnd(x, Const(1023)) })
		}, [][]any{{ints}, {[]int{}}}},
		{"columns", func(xs Reals, width Int) Reals {
			zeros := Tabulate(width, func(Int) Real { return Const(0.0) })
			return Reduce(Rows(xs, width), zeros, func(a, b Reals) Reals { return Zip(a, b, Add) })
		}, [][]any{{reals[:70_000], 7}, {reals[:10], 3}}},
		{"nothing", func(i Int) Ints { return At(Const([][]int{}), i) }, [][]any{{0}}},
		{"sorted", func(xs Ints) Ints { return Sort(Map(xs, Neg)) }, [][]any{{ints}}},
		{"relax", func(xs Reals, rounds Int) (Reals, Int) {
			v, steps := NewVar(xs), NewVar(Const(0))
			For(rounds, func(i Int) {
				old := v.Get()
				v.Set(If(odd(i), func() Reals { return old }, func() Reals {
					mean := Div(Sum(old), Convert[float64](Len(old)))
					return Map(old, func(x Real) Real { return Sub(x, mean) })
				}))
			})
			While(func() Truth { return Gt(Maximum(v.Get()), Const(1.0)) }, func() {
				v.Set(Map(v.Get(), func(x Real) Real { return MulC(x, 0.5) }))
				steps.Set(AddC(steps.Get(), 1))
			})
			return v.Get(), steps.Get()
		}, [][]any{{reals, 5}, {reals[:9], 4}, {reals[:0], 0}}},
		{"views", func(n Int) (Ints, Ints, Ints) {
			xs := Tabulate(n, square)
			return xs, xs, Slice(xs, Const(1), n)
		}, [][]any{{large}, {0}, {-1}, {cMemoryLimit}}},
		{"records", func(rs Rep[[]cRecord], r Rep[cRecord], s Rep[string]) (Rep[[]cRecord], Rep[cRecord]) {
			return Filter(rs, live.Get), name.With(r, Substring(s, Const(1), StringLen(s)))
		}, [][]any{{records, records[0], "text"}, {records[1:2], records[1], "t"}}},
		{"constants", func(i Int) (Rep[cRecord], Rep[[2]int], Rep[string]) {
			return At(Const(records), i), Array[[2]int](At(Const(ints[:100]), i), i), Const("*/ \"??/\\\n%s é")
		}, [][]any{{0}, {2}, {3}}},
		{"lengths", func(out Buffer[int], rows Nested) {
			For(Len(rows), func(i Int) { out.Set(i, Len(At(rows, i))) })
		}, [][]any{{[]int{9, 9, 9}, [][]int{{1, 2}, nil}}, {[]int{9}, [][]int{{1}, {2}}}}},
		{"countdown", func(n Int) Ints { return countdown(n) }, [][]any{{2000}}},
		{"depth", func(n Int) Int { return depth(n) }, [][]any{{10_000}, {-1}}},
		{"checks", func(x Int) Int {
			Assert(Ne(x, Const(1)), "100%d \"sure\" */ ??/\n0 1")
			return Div(Const(7), Check(x, Ne(x, Const(2)), "%d%% of 10 is not %d", x, Neg(x)))
		}, [][]any{{0}, {1}, {2}, {3}}},
		{"printing", func(xs Reals, ns Ints, s Rep[string]) {
			For(Len(xs), func(i Int) {
				x := At(xs, i)
				Printf("%v %v|%8.2f|%-+12.3e|%012G|% .3g|%.0f\n", x, Convert[float32](x), x, x, x, x, x)
			})
			For(Len(ns), func(i Int) {
				n := At(ns, i)
				Printf("%v %v %v|%+06d|%-#8x|%#o|%.0b|%#08X|%6.3d\n", n, Convert[int8](n), Convert[uint16](n), n, n, n, n, n, n)
			})
			Printf("%s|%7.2s|%-6v|%07s|100%%|", s, s, odd(Len(xs)), s)
			Print(ns)
		}, [][]any{{
			append([]float64{0, negZero, 1, -0.1, 1e-4, 1e-5, 123456, 1234567, 1e5, 1e21, 0x1p-44, 5e-324, math.MaxFloat64, inf, -inf, nan}, reals[:99]...),
			[]int{0, 1, -1, 200, math.MinInt, math.MaxInt}, "héllo",
		}}},
		{"endless", func(x Int) Int {
			return Sum(Tabulate(Const(100), func(i Int) Int {
				v := NewVar(Add(x, i))
				While(func() Truth { return Gt(v.Get(), Const(0)) }, func() { v.Set(BitOr(v.Get(), Const(1))) })
				return v.Get()
			}))
		}, nil},
	}
}

func cExports(cases []cCase) (exports []kiln.Export) {
	for _, c := range cases {
		exports = append(exports, kiln.Export{Name: c.name, Staged: c.staged})
	}
	return exports
}

// otherLibrary is a small one with awkward names.
func otherLibrary(t *testing.T) map[string][]byte {
	shared := func(variant int) any {
		return func(out Buffer[int], _, _ Ints) Int { return Min(out.Len(), Const(variant)) }
	}
	return must(kiln.GenerateSharedC(t.Context(), "other", []kiln.Export{
		{Name: "divide", Staged: Div[float64]},
		{Name: "free", Staged: func(x Rep[awkward], _, _ Int) Rep[awkward] { return x }, Params: []string{"error", "int", "int64_t"}},
		{Name: "greet", Staged: func(n Int) { Print("hello", n) }},
		{Name: "shared", Staged: shared(0)},
	}, shared(1)))
}

// A cProject is a folder with generated files in it.
type cProject string

func newCProject(t *testing.T, libraries ...map[string][]byte) cProject {
	if runtime.GOOS != "linux" {
		t.Skip("C libraries are tested only on Linux")
	}
	testenv.Need(t, cCompiler()[0])
	dir := t.TempDir()
	for _, files := range libraries {
		for name, text := range files {
			if err := os.WriteFile(filepath.Join(dir, name), text, 0o600); err != nil {
				t.Fatal(err)
			}
		}
	}
	return cProject(dir)
}

func cCompiler() []string { return strings.Fields(cmp.Or(os.Getenv("CC"), "cc")) }

func (p cProject) try(t *testing.T, input []byte, command ...string) (string, error) {
	cmd := exec.CommandContext(t.Context(), command[0], command[1:]...)
	cmd.Dir, cmd.Stdin = string(p), bytes.NewReader(input)
	output, err := cmd.CombinedOutput()
	return string(output), err
}

func (p cProject) run(t *testing.T, input []byte, command ...string) string {
	t.Helper()
	output, err := p.try(t, input, command...)
	if err != nil {
		t.Fatalf("%s: %v\n%.6000s", command, err, output)
	}
	return output
}

func (p cProject) cc(t *testing.T, args ...string) {
	t.Helper()
	p.run(t, nil, slices.Concat(cCompiler(), strings.Fields("-Wall -Wextra -Werror -fwrapv -fPIC -pthread -I. "+*cFlags), args, []string{"-I", cTestdata})...)
}

var cTestdata = must(filepath.Abs("testdata/clibrary"))

// compareWithTarget links driver.c with a library, and checks that the cases come out as on the c target.
func (p cProject) compareWithTarget(t *testing.T, cases []cCase, objects ...string) {
	p.cc(t, slices.Concat([]string{"-O0", "driver.c"}, objects, []string{"-o", "driver", "-lm"})...)
	for portable, width := range map[string]kiln.Option{"0": kiln.MaxVectorBytes(32), "1": kiln.MaxVectorBytes(16)} {
		var input []byte
		for _, c := range cases {
			if len(c.calls) > 0 {
				input = append(input, cInput(t, c, width, kiln.StackBytes(4<<20))...)
			}
		}
		for _, threads := range []string{"1", "2", "7"} {
			p.run(t, input, "./driver", threads, portable)
		}
	}
}

func TestCLibrary(t *testing.T) {
	testenv.SkipIfQuick(t, "it compiles every case twice")
	t.Parallel()
	cases := cCases()
	generate := func(threads int) map[string][]byte {
		return must(kiln.GenerateC(t.Context(), "demo", cExports(cCases()), kiln.Threads(threads)))
	}
	files := generate(1)
	p := newCProject(t, files, otherLibrary(t), map[string][]byte{"driver.c": cDriver(files["demo.h"], cases)})
	p.cc(t, "-c", "demo.c", "other.c")

	t.Run("agrees with the c target", func(t *testing.T) { p.compareWithTarget(t, cases, "demo.o") })
	t.Run("serves a caller", func(t *testing.T) {
		p.cc(t, filepath.Join(cTestdata, "caller.c"), "demo.o", "other.o", "-o", "caller", "-lm")
		want(t, "hello 2\n")(p.run(t, nil, "./caller"), nil)
	})
	t.Run("shows only its own symbols", func(t *testing.T) {
		testenv.Need(t, "nm")
		for line := range strings.Lines(p.run(t, nil, "nm", "-g", "--defined-only", "demo.o")) {
			if !strings.Contains(line, " T demo_") {
				t.Error(line)
			}
		}
	})
	t.Run("has a header for C++", func(t *testing.T) {
		testenv.Need(t, "g++")
		source := "#include \"demo.h\"\n#include \"other.h\"\nint main() { double x; return other_divide(nullptr, 1, 2, &x, nullptr) || x != 0.5; }"
		p.run(t, []byte(source), "g++", "-std=c++11", "-Wall", "-Wextra", "-pedantic", "-Werror", "-I.", "-c", "-o", "plus.o", "-xc++", "-")
		p.cc(t, "plus.o", "other.o", "-o", "plus", "-lm")
		p.run(t, nil, "./plus")
	})
	t.Run("is the same every time", func(t *testing.T) {
		if !maps.EqualFunc(files, generate(5), bytes.Equal) {
			t.Error("the files differ")
		}
		for name, text := range files {
			if !bytes.HasPrefix(text, []byte("// Code generated by Kiln. DO NOT EDIT.\n")) || bytes.Contains(text, []byte(must(os.Getwd()))) {
				t.Errorf("%s lacks the first line, or has this machine's paths", name)
			}
		}
	})
}

// Under any flags, the library must be right, or else refuse to compile or to run.
func TestCLibraryUnderOtherFlags(t *testing.T) {
	t.Parallel()
	const main = `#include "f.h"
		int main(void) {
			bool grows;
			double rest, third;
			int32_t status = f_f(NULL, INT64_MAX, 1 + 0x1p-30, 1 + 0x1p-29, 5, &grows, &rest, &third, NULL);
			return status != F_MISCOMPILED && (status != F_OK || grows || rest != 0 || third != 0x1.aaaaaaaaaaaabp0);
		}`
	p := newCProject(t, map[string][]byte{"main.c": []byte(main)}, must(kiln.GenerateC(t.Context(), "f", []kiln.Export{{
		Name: "f", Staged: func(n Int, x, y, z Real) (Truth, Real, Real) { return Lt(n, AddC(n, 1)), Sub(Mul(x, x), y), DivC(z, 3) },
	}})))
	for _, c := range []struct{ compiler, flags, refusal string }{
		{"gcc", "-O2 -ffp-contract=fast", ""},
		{"gcc", "-O2 -ffast-math", "-fno-fast-math"},
		{"clang", "-O1 -fwrapv -ffp-contract=fast", ""},
		{"clang", "-O1 -fwrapv -freciprocal-math", ""},
		{"clang", "-O1", "needs the flag -fwrapv"},
	} {
		t.Run(c.compiler+" "+c.flags, func(t *testing.T) {
			testenv.QuickCases(t, "gcc -O2 -ffp-contract=fast")
			testenv.Need(t, c.compiler)
			output, err := p.try(t, nil, strings.Fields(c.compiler+" "+c.flags+" -Wall -Wextra -Werror -pthread f.c main.c -o main -lm")...)
			if (err != nil) != (c.refusal != "") || !strings.Contains(output, c.refusal) {
				t.Fatalf("%v\n%s", err, output)
			} else if err == nil {
				p.run(t, nil, "./main")
			}
		})
	}
}

func TestGenerateCRefuses(t *testing.T) {
	t.Parallel()
	type tree struct{ Children []tree }
	for why, staged := range map[string]any{
		"parameter arg1: the type *int is not":        itself[*int],
		"field Second of ops.Pair[int,map[int]int]":   itself[[]Pair[int, map[int]int]],
		"contains itself":                             itself[tree],
		"result 1: the type struct {} has no size":    func() Rep[struct{}] { return Const(struct{}{}) },
		"[99]string is too long":                      itself[[99]string],
		"a constant: field Second":                    func(i Int) Int { return First(At(Const([]Pair[int, *int]{{}, {}}), i)) },
		"cannot print a value of type string with %q": func(s Rep[string]) { Printf("%q", s) },
		"it calls the Go function twice through ops.External": func(x Int) Int {
			return External("twice", func(_ context.Context, x int) (int, error) { return 2 * x, nil }, x)
		},
	} {
		wantError(t, failure(kiln.GenerateC(t.Context(), "demo", []kiln.Export{{Name: "F", Staged: staged}})), "F cannot be exported to C", why)
	}
	f := kiln.Export{Name: "F", Staged: square}
	wantError(t, failure(kiln.GenerateC(t.Context(), "demo", []kiln.Export{f, f})), "a name of its own")
	wantError(t, failure(kiln.GenerateC(t.Context(), "demo", nil)), "at least one function")
	for _, name := range []string{"", "../demo", "1st", "kiln"} {
		wantError(t, failure(kiln.GenerateC(t.Context(), name, []kiln.Export{f})), "cannot name a C library")
	}
}
