package kiln_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/kiln-dsl/kiln"
	"github.com/kiln-dsl/kiln/internal/testenv"
	"github.com/kiln-dsl/kiln/lms"
	. "github.com/kiln-dsl/kiln/ops"
)

type record struct {
	Key   int
	Items []int
}

var recordKey = FieldOf(func(r *record) *int { return &r.Key })

func TestStagingErrors(t *testing.T) {
	t.Parallel()
	var stale Int
	var staleLine int
	must(kiln.Compile1(t.Context(), func(x Int) Int { stale = mark(&staleLine, Neg(x)); return x }, kiln.Target("interp")))

	// A test marks the line at fault in at, and any other that the message must name in also.
	for _, test := range []struct {
		name, message string
		f             func(at, also *int, x Int) Int
	}{
		{"Go variable set in a loop", "outside its block", func(at, also *int, x Int) Int {
			s := x
			For(x, func(Int) { s = mark(also, Add(s, x)) })
			return mark(at, Neg(s))
		}},
		{"constant leaves a branch", "outside its block", func(at, also *int, x Int) Int {
			s := Const(0)
			When(odd(x), func() { s = mark(also, Const(1)) })
			return mark(at, Neg(s))
		}},
		{"folded value leaves a branch", "outside its block", func(at, also *int, x Int) Int {
			s := x
			When(Const(true), func() { s = mark(also, AddC(x, 0)) })
			return mark(at, Neg(s))
		}},
		{"index leaves its pattern", "outside its block", func(at, also *int, x Int) Int {
			var s Int
			mark(also, Tabulate(x, func(i Int) Int { s = i; return i }))
			return mark(at, Neg(s))
		}},
		{"variable leaves its block", "outside its block", func(at, also *int, x Int) Int {
			var v Var[int]
			When(odd(x), func() { v = mark(also, NewVar(x)) })
			return mark(at, v.Get())
		}},
		{"value of another program", "another program", func(at, also *int, x Int) Int {
			*also = staleLine
			return mark(at, Add(stale, x))
		}},
		{"parallel body sets a variable", "parallel body", func(at, also *int, x Int) Int {
			v := mark(also, NewVar(x))
			return Sum(Tabulate(x, func(i Int) Int { When(odd(i), func() { v.Set(mark(at, i)) }); return i }))
		}},
		{"parallel body writes a view", "parallel body", func(at, also *int, x Int) Int {
			b := mark(also, NewBuffer[int](x))
			return Sum(Tabulate(x, func(i Int) Int { b.Slice(i, x).Set(Const(0), mark(at, i)); return i }))
		}},
		{"buffer in a variable", "not a value", func(at, _ *int, x Int) Int { return mark(at, NewVar(NewBuffer[int](x)).Get().Len()) }},
		{"buffer of slices", "not []int64", func(at, _ *int, x Int) Int { return mark(at, NewBuffer[[]int](x).Len()) }},
		{"zero Rep", "zero Rep", func(at, _ *int, x Int) Int { return mark(at, Add(x, Int{})) }},
		{"zero Field", "zero Field", func(at, _ *int, _ Int) Int { return mark(at, Field[record, int]{}.Get(Const(record{}))) }},
		{"field behind a pointer", "FieldOf", func(at, _ *int, _ Int) Int {
			return mark(at, FieldOf(func(r *record) *int { return &r.Items[0] }).Get(Const(record{})))
		}},
		{"field of something else", "address of a field", func(at, _ *int, _ Int) Int {
			return mark(at, FieldOf(func(*record) *int { return at }).Get(Const(record{})))
		}},
		{"field given twice", "Key is given twice", func(at, _ *int, x Int) Int {
			return recordKey.Get(mark(at, Struct(recordKey.Is(x), recordKey.Is(x))))
		}},
		{"pointers compared", "not compared", func(at, _ *int, x Int) Int { return Select(mark(at, Eq(Const(at), Const(at))), x, x) }},
		{"pointer key", "cannot be a key", func(at, _ *int, _ Int) Int { return Len(mark(at, Distinct(Const([]*int{at})))) }},
		{"no sort key", "from 1 to 32 keys", func(at, _ *int, x Int) Int { return Len(mark(at, SortBy(Tabulate(x, itself)))) }},
		{"short array", "needs 2 elements, not 1", func(at, _ *int, x Int) Int { mark(at, Array[[2]int](x)); return x }},
		{"no array", "int is not an array of int", func(at, _ *int, x Int) Int { return mark(at, ArrayAt[int](x, x)) }},
		{"wrong verb", "cannot be printed with %s", func(at, _ *int, x Int) Int { Printf("%s", mark(at, x)); return x }},
		{"Var printed", "what Get returns", func(at, _ *int, x Int) Int { Print(NewVar(mark(at, x))); return x }},
		{"extra verb", "2 verbs for 1 arguments", func(at, _ *int, x Int) Int { Printf("%d %d", mark(at, x)); return x }},
		{"reduction prints", "cannot print", func(at, _ *int, x Int) Int {
			return Reduce(Tabulate(x, itself), x, func(a, _ Int) Int { Print(mark(at, a)); return a })
		}},
		{"panic", "panicked: oops", func(at, _ *int, x Int) Int {
			return Sum(Tabulate(x, func(Int) Int { panic(mark(at, "oops")) }))
		}},
		{"run-time panic", "index out of range", func(at, _ *int, x Int) Int { return []Int{x}[mark(at, 1)] }},
		{"endless recursion", "nested more than", func(at, _ *int, x Int) Int {
			var f func() Int
			f = func() Int { return mark(at, If(mark(at, odd(x)), f, f)) }
			return f()
		}},
		{"unrolled loop", "use ops.For", func(at, also *int, x Int) Int {
			for {
				x = mark(at, mark(also, Mul(x, x)))
			}
		}},
	} {
		t.Run(test.name, func(t *testing.T) {
			if test.name == "unrolled loop" {
				testenv.SkipIfQuick(t, "it stages the largest graph")
			}
			eachTarget(t, func(t *testing.T, target kiln.Option) {
				var at, also int
				_, err := kiln.Compile1(t.Context(), func(x Int) Int { return test.f(&at, &also, x) }, target)
				e, ok := errors.AsType[*kiln.StagingError](err)
				if !ok {
					t.Fatalf("got the error %v, want a StagingError", err)
				}
				// The mark is not reached if the operation inside it fails, so look for its text.
				if line := sourceLine(t, e.Pos.File, e.Pos.Line); !strings.Contains(line, "mark(at, ") {
					t.Errorf("%v is at the line %q", e, line)
				}
				if wantError(t, err, test.message); also != 0 {
					wantError(t, errors.New(e.Message), fmt.Sprintf("staging_test.go:%d", also))
				}
			})
		})
	}
}

func sourceLine(t *testing.T, file string, line int) string {
	text, err := os.ReadFile(filepath.Base(file))
	if err != nil {
		t.Fatal(err)
	}
	return strings.Split(string(text), "\n")[line-1]
}

func TestEscapeThroughResult(t *testing.T) {
	t.Parallel()
	var made int
	_, err := kiln.Compile1(t.Context(), func(x Int) (s Int) {
		For(x, func(i Int) { s = mark(&made, Neg(i)) })
		return s
	})
	wantError(t, err, "outside its block", fmt.Sprintf("staging_test.go:%d", made))
}

func TestPanicKeepsItsCause(t *testing.T) {
	t.Parallel()
	if _, err := kiln.Compile1(t.Context(), func(Int) Int { panic(io.EOF) }); !errors.Is(err, io.EOF) {
		t.Errorf("got the error %v, want it to wrap io.EOF", err)
	}
	_, err := kiln.Compile1(t.Context(), func(x Int) Int {
		func() {
			defer func() { _ = recover() }()
			When(odd(x), func() { panic("oops") })
		}()
		return x
	})
	wantError(t, err, "left by a panic")
}

func TestStagingIsCancellable(t *testing.T) {
	t.Parallel()
	ctx, cancel := context.WithCancel(t.Context())
	_, err := kiln.Compile1(ctx, func(x Int) Int {
		for {
			Neg(x) // shared, so it never reaches the limit on nodes
			cancel()
		}
	})
	if !errors.Is(err, context.Canceled) {
		t.Errorf("got the error %v, want context.Canceled", err)
	}
}

func TestOperationOutsideCompile(t *testing.T) {
	t.Parallel()
	defer func() { wantError(t, recover().(error), "no program is being staged", "staging_test.go") }()
	Neg(Const(1))
}

func TestCompileInsideStaging(t *testing.T) {
	t.Parallel()
	ctx := t.Context()
	nine := sync.OnceValue(func() int {
		return must(must(kiln.Compile1(ctx, func(x Int) Int { return square(Add(NewVar(Const(1)).Get(), x)) })).Call(ctx, 2))
	})
	f := must(kiln.Compile1(ctx, func(x Int) Int {
		wantError(t, failure(kiln.Compile1(ctx, func(Int) Int { return Neg(x) })), "another program")
		return Add(x, NewVar(Const(nine())).Get())
	}))
	want(t, 10)(f.Call(ctx, 1))
}

func TestSame(t *testing.T) {
	t.Parallel()
	must(kiln.Compile2(t.Context(), func(xs Ints, x Real) Real {
		want(t, []bool{true, true, true, true, false, false, false})([]bool{
			lms.Same(Add(x, Const(2.0)), Add(Const(2.0), x)),
			lms.Same(Map(xs, square), Map(xs, func(y Int) Int { return Mul(y, y) })),
			lms.Same(Len(Map(xs, square)), Len(xs)),
			lms.Same(Mul(Const(6), Const(7)), Const(42)),
			lms.Same(Map(xs, square), Map(xs, Neg)),
			lms.Same(AddC(x, 0), x),
			lms.Same(Const(0.0), Const(negZero)),
		}, nil)
		return x
	}, kiln.Target("c")))
}

func TestCompileAnySignature(t *testing.T) {
	t.Parallel()
	ctx := t.Context()
	staged := func(b Buffer[int], v, w, x, y Int) (Int, Ints) {
		b.Set(v, w)
		return Add(x, y), b.Freeze()
	}
	eachTarget(t, func(t *testing.T, target kiln.Option) {
		var p *kiln.Program
		f := must(kiln.Compile[func(context.Context, []int, int, int, int, int) (int, []int, error)](ctx, staged, target, kiln.Handle(&p)))
		n, xs, err := f(ctx, []int{1, 1}, 1, 2, 3, 4)
		want(t, []int{1, 2, 7})(append(xs, n), err)
		if err := p.Close(); err != nil {
			t.Fatal(err)
		}
		if _, _, err := f(ctx, nil, 0, 0, 0, 0); !errors.Is(err, kiln.ErrClosed) {
			t.Errorf("got the error %v, want ErrClosed", err)
		}
		want(t, error(nil))(must(kiln.Compile[func(context.Context) error](ctx, func() {}, target))(ctx), nil)
	})
	wantError(t, failure(kiln.Compile[func(int) int](ctx, square)), "compiles to a func(context.Context, int) (int, error), not to a func(int) int")
	wantError(t, failure(kiln.Compile[func()](ctx, func(int) {})), "int in the signature")
	wantError(t, failure(kiln.Compile[any](ctx, func(x int) int { return x })), "mark it //kiln:lift")
	wantError(t, failure(kiln.Compile[func()](ctx, 3)), "cannot compile a value of type int")
	wantError(t, failure(kiln.Compile1(ctx, (func(Int) Int)(nil))), "neither nil")
}
