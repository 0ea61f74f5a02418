package kiln_test

import (
	"context"
	"errors"
	"fmt"
	"math/bits"
	"strings"
	"testing"

	"github.com/kiln-dsl/kiln"
	"github.com/kiln-dsl/kiln/ir"
	"github.com/kiln-dsl/kiln/kilntest"
	"github.com/kiln-dsl/kiln/lms"
	. "github.com/kiln-dsl/kiln/ops"
)

type Dynamic = Rep[lms.Dynamic]

// total adds up any number of terms, and takes in those that are totals.
type total struct{ terms []Int }

func (d total) Lower() Int { return Sum(SliceOf(d.terms...)) }

func (d total) Rewrite() (Int, bool) {
	for i, term := range d.terms {
		if inner, ok := lms.Match[total](term); ok {
			return lms.New(total{append(append(d.terms[:i:i], inner.terms...), d.terms[i+1:]...)}), true
		}
	}
	return Int{}, false
}

// each maps a lambda, and joins with another of its kind.
type each struct {
	xs Ints
	f  lms.Lambda[int, int]
}

func (d each) Lower() Ints { return Map(d.xs, d.f.Apply) }

func (d each) Rewrite() (Ints, bool) {
	inner, ok := lms.Match[each](d.xs)
	if !ok {
		return Ints{}, false
	}
	return mapEach(inner.xs, func(x Int) Int { return d.f.Apply(inner.f.Apply(x)) }), true
}

func mapEach(xs Ints, f func(Int) Int) Ints { return lms.New(each{xs, lms.NewLambda(f)}) }

type scaled struct {
	x  Real
	by float64
}

func (d scaled) Lower() Real { return MulC(d.x, d.by) }

func countOf[D any](f any, opts ...kiln.Option) (count int) {
	counting := lms.Pass{Name: "count", Run: func(_ context.Context, g *ir.Graph) (*ir.Graph, error) {
		for n := range lms.Nodes(g) {
			if lms.Is[D](n) {
				count++
			}
		}
		return g, nil
	}}
	must(kiln.Lower(context.Background(), f, append(opts, kiln.Passes(counting))...))
	return count
}

func TestOperandsInSlices(t *testing.T) {
	t.Parallel()
	nested := func(x Int) Int {
		terms := []Int{x, Const(10)}
		inner := lms.New(total{terms})
		terms[1] = Const(99) // the operation has a copy
		return lms.New(total{[]Int{inner, square(x), inner}})
	}
	bothWays(t, nested, 3, 35)
	want(t, 1)(countOf[total](nested), nil)
}

func TestLambdasAsOperands(t *testing.T) {
	t.Parallel()
	twice := func(xs Ints) Ints {
		n := Len(xs)
		return mapEach(mapEach(xs, func(x Int) Int { return Add(x, n) }), func(x Int) Int { return Div(Sum(Tabulate(x, itself)), At(xs, Const(0))) })
	}
	f := bothWays(t, twice, []int{1, 3}, []int{3, 10})
	want(t, 1)(countOf[each](twice), nil)
	wantTrap(t, failure(f.Call([]int{0})), kiln.DivideByZero)
}

type fresh struct{ x Real }

func (d fresh) Lower() Real        { return d.x }
func (fresh) Effects() lms.Effects { return lms.Effects{Allocates: true} }

func TestEqualOperationsAreOne(t *testing.T) {
	t.Parallel()
	f := func(x Real) Reals {
		return SliceOf(lms.New(scaled{x, 0}), lms.New(scaled{x, 0}), lms.New(scaled{x, negZero}), lms.New(fresh{x}), lms.New(fresh{x}))
	}
	bothWays(t, f, 1, []float64{0, 0, negZero, 1, 1})
	want(t, []int{2, 2})([]int{countOf[scaled](f), countOf[fresh](f)}, nil)
}

func TestRulesOfACompile(t *testing.T) {
	t.Parallel()
	toScaled := lms.NewRule(func(d lms.Binary[float64]) (Real, bool) {
		c, ok := lms.Match[lms.Constant[float64]](d.Y)
		if !ok || d.Op != ir.OpMul {
			return Real{}, false
		}
		return lms.New(scaled{d.X, c.Value}), true
	})
	joined := lms.NewRule(func(d scaled) (Real, bool) {
		inner, ok := lms.Match[scaled](d.x)
		if !ok {
			return Real{}, false
		}
		return lms.New(scaled{inner.x, inner.by * d.by}), true
	})
	unsigned := lms.NewRule(func(d lms.Unary[float64]) (Real, bool) {
		inner, ok := lms.Match[lms.Unary[float64]](d.X)
		if !ok || d.Op != ir.OpAbs || inner.Op != ir.OpNeg {
			return Real{}, false
		}
		return Abs(inner.X), true
	})
	called := Func(func(x Real) Real { return MulC(MulC(MulC(Abs(Neg(x)), 2), 4), 8) })
	f, rules := func(xs Reals) Reals { return Map(xs, called) }, kiln.Rules(toScaled, joined, unsigned)
	compiled := kilntest.Compile1(t, f, rules)
	want(t, []float64{64, 128})(compiled.Call([]float64{1, -2}))
	if staged := compiled.Explain().Passes[0].IR; countOf[scaled](f, rules) != 1 || strings.Contains(staged, "neg") {
		t.Errorf("the rules left\n%s", staged)
	}
}

func TestMatchingAnyBuiltin(t *testing.T) {
	t.Parallel()
	bothWays(t, func(xs Ints) Ints {
		sorted := Sort(xs)
		if lms.NodeOf(sorted).Op() != ir.OpSort {
			lms.Fail("a sort is a %v", lms.NodeOf(sorted).Op())
		}
		return lms.Cast[[]int](lms.Operand(sorted, 1))
	}, []int{2, 1}, []int{2, 1})
}

// bump has whichever effects it is told to declare.
type bump struct {
	counter, step Var[int]
	reads, writes bool
	prints, says  bool
}

func (d bump) Lower() Int {
	if d.counter.Set(Add(d.counter.Get(), d.step.Get())); d.prints {
		Print(d.counter.Get())
	}
	return d.counter.Get()
}

func (d bump) Effects() (e lms.Effects) {
	if e.Generic = d.says; d.reads {
		e.Reads = []lms.State{d.step}
	}
	if d.writes {
		e.Writes = []lms.State{d.counter}
	}
	return e
}

func TestDeclaredEffects(t *testing.T) {
	t.Parallel()
	f := bothWays(t, func(x Int) Int {
		d := bump{NewVar(x), NewVar(Const(1)), true, true, true, true}
		if _, matched := lms.Match[bump](lms.New(d)); matched {
			lms.Fail("an operation with effects matches")
		}
		d.step.Set(Const(10))
		For(Const(2), func(Int) { lms.New(d) })
		return d.counter.Get()
	}, 100, 121)
	want(t, "101\n111\n121\n")(f.Output(), nil)
}

type popCount struct{ x Rep[uint64] }

func (d popCount) Lower() Int {
	return Sum(Tabulate(Const(64), func(k Int) Int { return Convert[int](BitAnd(Shr(d.x, k), Const[uint64](1))) }))
}

func (popCount) Emit(target string) (string, bool) {
	code, ok := map[string]string{"c": "__builtin_popcountll($0)", "go": "bits.OnesCount64($0)"}[target]
	return code, ok
}

func TestEmitter(t *testing.T) {
	t.Parallel()
	xs := convertAll[uint64](randomInts(100, 1<<62))
	f := bothWays(t, func(xs Rep[[]uint64]) Reals {
		return Map(xs, func(x Rep[uint64]) Real {
			return Floor(Sqrt(Convert[float64](square(Add(lms.New(popCount{x}), lms.New(popCount{Const[uint64](7)}))))))
		})
	}, xs, tabulate(len(xs), func(i int) float64 { return float64(bits.OnesCount64(xs[i]) + 3) }))
	if f.WantLoops(1); !strings.Contains(f.Explain().Code, "__builtin_popcountll(") {
		t.Error("the emitter is not used")
	}
}

type (
	endless      struct{ x Int }
	endlessLower struct{ x Int }
	panics       struct{ x []Int }
	misspelt     struct{ x Int }
	retyped      struct{ x Dynamic }
	withFunc     struct{ f func() Int }
	withPointer  struct{ x *Int }
	badCode      struct{ popCount }
	refuses      struct{ x Int }
	withAny      struct{ x any }
	badSyntax    struct{ popCount }
)

func (d endless) Lower() Int                 { return d.x }
func (d endless) Rewrite() (Int, bool)       { return lms.New(endless{AddC(d.x, 1)}), true }
func (d endlessLower) Lower() Int            { return lms.New(d) }
func (d panics) Lower() Int                  { return d.x[0] }
func (d misspelt) Lower() Int                { return d.x }
func (d misspelt) Rewrite() (Real, bool)     { return Convert[float64](d.x), true }
func (d retyped) Lower() Dynamic             { return d.x }
func (retyped) Rewrite() (Dynamic, bool)     { return lms.ConstOf("text"), true }
func (d withFunc) Lower() Int                { return d.f() }
func (d withPointer) Lower() Int             { return *d.x }
func (badCode) Emit(string) (string, bool)   { return "$1", true }
func (withAny) Lower() Int                   { return Int{} }
func (badSyntax) Emit(string) (string, bool) { return "$0 +", true }
func (d refuses) Lower() Int                 { lms.Fail("the shapes differ"); return d.x }

func TestMistakesOfADSL(t *testing.T) {
	t.Parallel()
	again := kiln.Rules(lms.NewRule(func(d scaled) (Real, bool) { return lms.New(scaled{d.x, -d.by}), true }))
	for message, f := range map[string]func(at *int, x Int) Int{
		"rewrite of kiln_test.endless: more than 100":        func(at *int, x Int) Int { return lms.New(endless{mark(at, x)}) },
		"lowering of kiln_test.endlessLower: more than 100":  func(at *int, x Int) Int { return lms.New(endlessLower{mark(at, x)}) },
		"still rewrite kiln_test.scaled after 100":           func(at *int, x Int) Int { return Convert[int](mark(at, lms.New(scaled{Convert[float64](x), 2}))) },
		"lowering of kiln_test.panics: it panicked: runtime": func(at *int, _ Int) Int { return lms.New(*mark(at, &panics{})) },
		"lowering of kiln_test.refuses: the shapes differ":   func(at *int, x Int) Int { return lms.New(refuses{mark(at, x)}) },
		"Rewrite of kiln_test.misspelt must have the type":   func(at *int, x Int) Int { return lms.New(misspelt{mark(at, x)}) },
		"retyped has the type int64, but is replaced by":     func(at *int, x Int) Int { return lms.Cast[int](lms.New(retyped{lms.Cast[lms.Dynamic](mark(at, x))})) },
		"kiln_test.withFunc.f is a func":                     func(at *int, _ Int) Int { return lms.New(*mark(at, &withFunc{})) },
		"kiln_test.withPointer.x is a map, or a pointer":     func(at *int, x Int) Int { return lms.New(withPointer{mark(at, &x)}) },
		"emitter of kiln_test.badCode: the code":             func(at *int, x Int) Int { return lms.New(badCode{popCount{Convert[uint64](mark(at, x))}}) },
		"lowering of kiln_test.withAny: a zero Rep":          func(at *int, x Int) Int { return lms.New(withAny{mark(at, x)}) },
		"lead to themselves":                                 func(at *int, _ Int) Int { a := []any{nil}; a[0] = a; return lms.New(withAny{mark(at, a)}) },
		"kiln_test.bump writes the Var": func(at *int, x Int) Int {
			return lms.New(bump{counter: NewVar(mark(at, x)), step: NewVar(x), reads: true})
		},
		"kiln_test.bump reads the Var": func(at *int, x Int) Int {
			return lms.New(bump{counter: NewVar(mark(at, x)), step: NewVar(x), writes: true})
		},
		"kiln_test.bump prints": func(at *int, x Int) Int {
			return lms.New(bump{NewVar(mark(at, x)), NewVar(x), true, true, true, false})
		},
	} {
		line := 0
		_, err := kiln.Lower(t.Context(), func(x Int) Int { return f(&line, x) }, again)
		e, ok := errors.AsType[*kiln.StagingError](err)
		if !ok || !strings.Contains(e.Message, message) || !strings.HasSuffix(e.Pos.File, "dsl_test.go") || e.Pos.Line != line {
			t.Errorf("got the error %v, want %q at line %d", err, message, line)
		}
	}
}

func TestTransformerReplacesBlocks(t *testing.T) {
	t.Parallel()
	doubled := lms.Transformer{Block: func(c lms.Copier, b *ir.Block, params []Dynamic) ([]Dynamic, bool) {
		if b.Owner() == nil || b.Owner().Op() != ir.OpMap {
			return nil, false
		}
		return c.Inline(b, c.Inline(b, params...)...), true
	}}
	shown := lms.Transformer{Node: func(c lms.Copier, n *ir.Node) (y Dynamic, ok bool) {
		if n.Op() == ir.OpMul {
			Print(c.Value(n.Arg(0)))
		}
		return y, false
	}}
	called := Func(square)
	f := kilntest.Compile1(t, func(xs Ints) Ints { return Map(xs, func(x Int) Int { return AddC(called(x), 1) }) },
		kiln.Passes(lms.Pass{Name: "double", Run: doubled.Transform}, lms.Pass{Name: "show", Run: shown.Transform}))
	want(t, []int{5, 26})(f.Call([]int{1, 2}))
	want(t, "1\n2\n2\n5\n")(f.Output(), nil)
}

func TestFaultyPasses(t *testing.T) {
	t.Parallel()
	replacing := func(op ir.Op, f func(lms.Copier, *ir.Node) Dynamic) func(context.Context, *ir.Graph) (*ir.Graph, error) {
		return lms.Transformer{Node: func(c lms.Copier, n *ir.Node) (Dynamic, bool) {
			if n.Op() != op {
				return Dynamic{}, false
			}
			return f(c, n), true
		}}.Transform
	}
	for message, run := range map[string]func(context.Context, *ir.Graph) (*ir.Graph, error){
		"too dear":                        func(context.Context, *ir.Graph) (*ir.Graph, error) { return nil, errors.New("too dear") },
		"it panicked: oops":               func(context.Context, *ir.Graph) (*ir.Graph, error) { panic("oops") },
		"the same parameters and results": func(context.Context, *ir.Graph) (*ir.Graph, error) { return ir.NewGraph(), nil },
		"mul has the type int64, but":     replacing(ir.OpMul, func(lms.Copier, *ir.Node) Dynamic { return lms.ConstOf(1.5) }),
		"no value in the new program":     replacing(ir.OpMul, lms.Copier.Value),
		"can be copied but not replaced":  replacing(ir.OpNewVar, func(lms.Copier, *ir.Node) Dynamic { return lms.ConstOf(1) }),
		"is replaced by one that gives":   lms.Transformer{Block: func(lms.Copier, *ir.Block, []Dynamic) ([]Dynamic, bool) { return nil, true }}.Transform,
	} {
		_, err := kiln.Lower(t.Context(), func(x Int) Int { return square(NewVar(x).Get()) }, kiln.Passes(lms.Pass{Name: "mine", Run: run}))
		wantError(t, err, "pass mine", message)
	}
}

// Delite's example: only the imaginary parts are computed.
func TestConditionalConjugate(t *testing.T) {
	t.Parallel()
	type complexes = Pair[[]float64, []float64]
	type number = Rep[Pair[float64, float64]]
	conjugate := func(in Rep[complexes], wanted Truth) Rep[complexes] {
		zs := Zip(First(in), Second(in), MakePair)
		zs = If(wanted,
			func() Rep[[]Pair[float64, float64]] {
				return Map(zs, func(z number) number { return MakePair(First(z), Neg(Second(z))) })
			},
			func() Rep[[]Pair[float64, float64]] { return zs })
		return MakePair(Map(zs, First), Map(zs, Second))
	}
	kilntest.Compile2(t, conjugate).WantArrays(1)
	f, in := must(kiln.Compile2(t.Context(), conjugate, kiln.Target("c"))), complexes{First: []float64{1, 2}, Second: []float64{3, 4}}
	for wanted, imaginary := range map[bool][]float64{true: {-3, -4}, false: {3, 4}} {
		out := must(f.Call(t.Context(), in, wanted))
		if want(t, imaginary)(out.Second, nil); &out.First[0] != &in.First[0] {
			t.Error("the real parts were copied")
		}
	}
}

// A back end needs only package ir. This one evaluates loops over integers.
func TestABackEndOfItsOwn(t *testing.T) {
	t.Parallel()
	g := must(kiln.Lower(t.Context(), func(xs Ints) Int { return Sum(Filter(mapEach(xs, square), odd)) }))
	s, xs := ir.ScheduleLate(g), []int{1, 2, 3}
	values, totals := map[*ir.Node]int{}, map[*ir.Sink]int{}
	var run func(b *ir.Block, args ...int) []*ir.Node
	run = func(b *ir.Block, args ...int) []*ir.Node {
		for i, x := range args {
			values[b.Params()[i]] = x
		}
		for _, n := range s.Nodes(b) {
			arg := func(i int) int { return values[n.Arg(i)] }
			switch n.Op() {
			case ir.OpConst:
				values[n] = int(n.Imm())
			case ir.OpLen:
				values[n] = len(xs)
			case ir.OpIndex:
				values[n] = xs[arg(1)]
			case ir.OpAdd, ir.OpMul, ir.OpAnd, ir.OpEq:
				values[n] = map[ir.Op]int{ir.OpAdd: arg(0) + arg(1), ir.OpMul: arg(0) * arg(1), ir.OpAnd: arg(0) & arg(1), ir.OpEq: 1 - min(arg(0)^arg(1), 1)}[n.Op()]
			case ir.OpIf:
				run(n.Regions()[1-arg(0)])
			case ir.OpFold:
				totals[n.Sink()] = values[run(n.Regions()[0], totals[n.Sink()])[0]]
			case ir.OpLoop:
				sink := s.Sinks(n)[0]
				totals[sink] = values[sink.Operands()[0]]
				for i := range arg(0) {
					run(n.Body(), i)
				}
				values[sink.Results()[0]] = totals[sink]
			default:
				panic(fmt.Sprint("the graph has a ", n.Op()))
			}
		}
		return s.Results(b)
	}
	want(t, 10)(values[run(g.Root())[0]], nil)
}

func TestEmitterWithASyntaxError(t *testing.T) {
	t.Parallel()
	_, err := kiln.Compile1(t.Context(), func(x Rep[uint64]) Int { return lms.New(badSyntax{popCount{x}}) }, kiln.Target("c"))
	wantError(t, err, `"$0 +" that kiln_test.badSyntax emits at`, "dsl_test.go")
}

func TestTwoDSLsFuse(t *testing.T) {
	t.Parallel()
	bothWays(t, func(xs Ints) Real {
		return Sum(Map(mapEach(xs, square), func(x Int) Real { return lms.New(scaled{Convert[float64](x), 0.5}) }))
	}, []int{1, 3}, 5).WantLoops(1)
}

func TestWrongReplacementsTrap(t *testing.T) {
	t.Parallel()
	plus := func(x Dynamic, n int) Dynamic { return dynamic(AddC(lms.Cast[int](x), n)) }
	replacing := func(op ir.Op, f func(copied Dynamic) Dynamic) lms.Transformer {
		return lms.Transformer{Node: func(c lms.Copier, n *ir.Node) (Dynamic, bool) {
			if n.Op() != op {
				return Dynamic{}, false
			}
			return f(c.Copy(n)), true
		}}
	}
	for name, wrong := range map[string]lms.Transformer{
		"index of a loop": {Block: func(c lms.Copier, b *ir.Block, params []Dynamic) ([]Dynamic, bool) {
			if b.Owner() == nil || b.Owner().Op() != ir.OpFor {
				return nil, false
			}
			return c.Inline(b, plus(params[0], 1<<40)), true
		}},
		"slice":   replacing(ir.OpMap, func(Dynamic) Dynamic { return lms.ConstOf([]int{7}) }),
		"length":  replacing(ir.OpLen, func(n Dynamic) Dynamic { return plus(n, 2) }),
		"address": replacing(ir.OpAdd, func(i Dynamic) Dynamic { return plus(i, 1<<40) }),
		"check":   replacing(ir.OpCheckIndex, func(i Dynamic) Dynamic { return plus(i, 1<<40) }),
	} {
		t.Run(name, func(t *testing.T) {
			f := kilntest.Compile1(t, func(xs Ints) Ints {
				ys, buf := Map(xs, square), Thaw(xs)
				rest := buf.Slice(Const(1), buf.Len())
				For(Len(xs), func(i Int) { rest.Set(Const(0), Add(rest.Get(Const(0)), At(ys, i))) })
				return buf.Freeze()
			}, kiln.Passes(lms.Pass{Name: name, Run: wrong.Transform}))
			if _, trapped := errors.AsType[*kiln.Trap](failure(f.Call([]int{1, 2, 3}))); !trapped {
				t.Error("there is no trap")
			}
		})
	}
}

type peek struct{ v Var[int] }

func (d peek) Lower() Int           { return d.v.Get() }
func (d peek) Effects() lms.Effects { return lms.Effects{Reads: []lms.State{d.v}} }

func TestStateCannotBeSmuggled(t *testing.T) {
	t.Parallel()
	counting := lms.Transformer{Node: func(c lms.Copier, n *ir.Node) (y Dynamic, replaced bool) {
		if p, ok := lms.Operation[peek](c, n); ok {
			p.v.Set(AddC(p.v.Get(), 1))
		}
		return y, false
	}}
	_, err := kiln.Lower(t.Context(), func(xs Ints) Ints {
		v := NewVar(Const(0))
		return Map(xs, func(Int) Int { return lms.New(peek{v}) })
	}, kiln.Passes(lms.Pass{Run: counting.Transform}))
	wantError(t, err, "a parallel body writes the Var")

	_, err = kiln.Compile1(t.Context(), func(xs Ints) Ints { return lms.Cast[[]int](lms.Operand(Thaw(xs).Len(), 0)) }, kiln.Target("interp"))
	wantError(t, err, "has no operand 0 that can be used")
}
