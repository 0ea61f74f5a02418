package kiln_test

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"

	"github.com/kiln-dsl/kiln"
	"github.com/kiln-dsl/kiln/fusion"
	"github.com/kiln-dsl/kiln/internal/testenv"
	"github.com/kiln-dsl/kiln/kilntest"
	. "github.com/kiln-dsl/kiln/ops"
)

func wantRefusal(t *testing.T, e *kiln.Explanation, reason string) {
	t.Helper()
	if !slices.ContainsFunc(e.Refusals, func(r fusion.Refusal) bool {
		return strings.Contains(r.Reason, reason) && strings.HasSuffix(r.First.File, "_test.go") && r.Second.Line > 0
	}) {
		t.Errorf("no refusal says %q\n%v", reason, e)
	}
}

// costly is too dear to be recomputed, so it must be fused or stored. It returns x.
func costly(x Int) Int { return DivC(MulC(x, 3), 3) }

func TestPipelineIsOneLoop(t *testing.T) {
	t.Parallel()
	f := kilntest.Compile2(t, func(xs, ys Ints) Int {
		return Sum(Map(Filter(Zip(xs, ys, Add), odd), square))
	})
	f.WantLoops(1)
	f.WantArrays(0)
	if loop := f.Explain().Loops[0]; !loop.Parallel || loop.Lanes < 2 {
		t.Errorf("the loop is %v, want it parallel and vectorised", loop)
	}
	for _, n := range []int{0, 1, 3, 4, 5, 15, 16, 17, 33, large} {
		ys := tabulate(n, func(i int) int { return i / 3 })
		want(t, sum(tabulate(n, func(i int) int { z := i + ys[i]; return z % 2 * z * z })))(f.Call(upTo(n), ys))
	}
}

func TestFusion(t *testing.T) {
	t.Parallel()
	const n = 1000
	total, odds, squares := n*(n-1)/2, n*n/4, (n-1)*n*(2*n-1)/6
	for _, test := range []struct {
		name                  string
		f                     func(xs Ints) Int
		result, loops, arrays int
		refusal               string
	}{
		{"siblings", func(xs Ints) Int { return Add(Add(Sum(xs), Maximum(xs)), MaxIndex(xs)) }, total + 2*(n-1), 1, 0, ""},
		{"diamond", func(xs Ints) Int {
			a := Map(xs, costly)
			return Sum(Zip(Map(a, costly), Map(a, Neg), func(x, y Int) Int { return Mul(x, Neg(y)) }))
		}, squares, 1, 0, ""},
		{"filters in a row", func(xs Ints) Int {
			return Sum(Filter(Map(Filter(xs, odd), costly), func(x Int) Truth { return Lt(x, Const(10)) }))
		}, 25, 1, 0, ""},
		{"count and sum of a filter", func(xs Ints) Int {
			kept := Filter(xs, odd)
			return Add(Add(Len(kept), Sum(kept)), Minimum(kept))
		}, n/2 + odds + 1, 1, 0, ""},
		{"zip of one filter", func(xs Ints) Int {
			kept := Filter(xs, odd)
			return Sum(Zip(Map(kept, costly), kept, Add))
		}, 2 * odds, 1, 0, ""},
		{"flatMap", func(xs Ints) Int {
			return Sum(Filter(FlatMap(xs, func(x Int) Ints { return Tabulate(Rem(x, Const(4)), itself) }), odd))
		}, n / 2, 2, 0, ""},
		{"rows", func(xs Ints) Int {
			return Sum(Map(Map(Rows(xs, Const(10)), func(row Ints) Ints { return Map(row, costly) }), Sum))
		}, total, 2, 0, ""},
		{"producer waits for its consumer", func(xs Ints) Int {
			a, top := Map(xs, costly), Maximum(xs)
			return Sum(Map(a, func(x Int) Int { return Sub(top, x) }))
		}, total, 2, 0, "finished result"},
		{"equal patterns are shared", func(xs Ints) Int {
			return Add(At(Map(xs, costly), Const(1)), At(Map(xs, costly), Const(2)))
		}, 3, 1, 1, ""},
		{"dead pattern", func(xs Ints) Int { return Len(Map(xs, costly)) }, n, 0, 0, ""},
		{"variables do not get in the way", func(xs Ints) Int {
			v := NewVar(Map(xs, costly))
			v.Set(Map(v.Get(), square))
			return Sum(v.Get())
		}, squares, 1, 0, ""},
		{"producer sinks into the branch", func(xs Ints) Int {
			a := Map(xs, costly)
			return If(odd(Len(xs)), func() Int { return Const(0) }, func() Int { return Sum(a) })
		}, total, 1, 0, ""},
		{"shifted read", func(xs Ints) Int {
			return Sum(Slice(Map(xs, costly), Const(1), Len(xs)))
		}, total, 2, 1, "other indices"},
		{"length of a filter", func(xs Ints) Int {
			kept := Filter(xs, odd)
			return Sum(Map(kept, func(x Int) Int { return Mul(x, Len(kept)) }))
		}, odds * n / 2, 2, 1, "needs the length"},
		{"unrelated lengths", func(xs Ints) Int {
			return Add(Sum(xs), Sum(Tabulate(DivC(Len(xs), 2), itself)))
		}, total + n/2*(n/2-1)/2, 2, 0, "lengths"},
		{"read by a sequential loop", func(xs Ints) Int {
			a, last := Map(xs, costly), NewVar(Const(0))
			For(Len(a), func(i Int) { last.Set(At(a, i)) })
			return last.Get()
		}, n - 1, 1, 1, "sequential loop"},
		{"buffer", func(xs Ints) Int {
			b := Thaw(xs)
			return Sum(Tabulate(b.Len(), b.Get))
		}, total, 2, 0, "effects"},
		{"printing", func(xs Ints) Int {
			return Sum(Map(xs, func(x Int) Int { Print(x); return x }))
		}, total, 2, 0, "prints"},
	} {
		t.Run(test.name, func(t *testing.T) {
			t.Parallel()
			f := kilntest.Compile1(t, test.f)
			want(t, test.result)(f.Call(upTo(n)))
			f.WantLoops(test.loops)
			f.WantArrays(test.arrays)
			if test.refusal != "" {
				wantRefusal(t, f.Explain(), test.refusal)
			}
			if test.name != "printing" {
				must(f.Call(upTo(large - 3)))
			}
		})
	}
}

func TestInvariantLoopsAreHoisted(t *testing.T) {
	t.Parallel()
	for name, f := range map[string]func(xs Ints) Int{
		"map": func(xs Ints) Int { return Sum(Map(xs, func(Int) Int { return Maximum(xs) })) },
		"nested maps": func(xs Ints) Int {
			return Sum(Map(xs, func(x Int) Int {
				return Sub(Sum(Tabulate(Const(1), func(Int) Int { return Add(x, Maximum(xs)) })), x)
			}))
		},
		"while": func(xs Ints) Int {
			i, total := NewVar(Const(0)), NewVar(Const(0))
			While(func() Truth { return Lt(i.Get(), Len(xs)) }, func() {
				i.Set(AddC(i.Get(), 1))
				total.Set(Add(total.Get(), Maximum(xs)))
			})
			return total.Get()
		},
	} {
		t.Run(name, func(t *testing.T) {
			all := kilntest.Compile1(t, f)
			want(t, 90)(all.Call(upTo(10)))
			want(t, 0)(all.Call(nil))
			const n = 3_000_000 // squared, it would take hours
			want(t, n*(n-1))(must(kiln.Compile1(t.Context(), f)).Call(t.Context(), upTo(n)))
		})
	}
}

func TestWhileInConditionsStaysSmall(t *testing.T) {
	t.Parallel()
	const depth = 6
	var nest func(xs Ints, level int) Int
	nest = func(xs Ints, level int) Int {
		if level == 0 {
			return Const(1)
		}
		i := NewVar(Const(0))
		While(func() Truth { return Lt(i.Get(), nest(Slice(xs, Min(i.Get(), Const(1)), Len(xs)), level-1)) }, func() {
			i.Set(Add(i.Get(), Sum(Map(xs, func(x Int) Int { return AddC(x, level) }))))
		})
		return i.Get()
	}
	f := kilntest.Compile1(t, func(xs Ints) Int { return nest(xs, depth) })
	must(f.Call(upTo(20)))
	f.WantLoops(depth)
}

func TestChainOfStencilsStaysSmall(t *testing.T) {
	testenv.SkipIfQuick(t, "it compiles much code")
	t.Parallel()
	f := kilntest.Compile1(t, func(xs Ints) Ints {
		for range 30 {
			previous := xs
			xs = Tabulate(SubC(Len(xs), 1), func(i Int) Int { return Add(At(previous, i), At(previous, AddC(i, 1))) })
		}
		return xs
	})
	want(t, []int{1 << 30, 1 << 30})(f.Call(slices.Repeat([]int{1}, 32)))
}

func TestStencilsJoinWhileThatIsCheap(t *testing.T) {
	t.Parallel()
	smooth := func(xs Ints) Ints {
		return Tabulate(SubC(Len(xs), 2), func(i Int) Int {
			return Add(Add(At(xs, i), At(xs, AddC(i, 2))), MulC(At(xs, AddC(i, 1)), 2))
		})
	}
	twice := func(xs Ints) Ints { return smooth(smooth(xs)) }
	impulse := []int{0, 0, 0, 0, 1, 0, 0, 0, 0}
	for _, c := range []struct {
		f        func(Ints) Ints
		expected []int
		loops    int
	}{
		{twice, []int{1, 4, 6, 4, 1}, 1},
		{func(xs Ints) Ints { return twice(twice(xs)) }, []int{70}, 2},
		{func(xs Ints) Ints { return Gather(smooth(xs), xs) }, []int{0, 0, 0, 0, 0, 0, 0, 0, 0}, 2}, // it reads anywhere
	} {
		f := kilntest.Compile1(t, c.f)
		want(t, c.expected)(f.Call(impulse))
		f.WantLoops(c.loops)
	}
	past := kilntest.Compile1(t, func(xs Ints) Ints {
		ys := smooth(Slice(xs, Const(0), Const(5)))
		return Tabulate(Len(ys), func(i Int) Int { return Add(At(ys, i), At(ys, AddC(i, 1))) })
	})
	past.WantLoops(1)
	wantTrap(t, failure(past.Call(impulse)), kiln.IndexOutOfRange)
}

func TestVectorisation(t *testing.T) {
	t.Parallel()
	collatz := func(x Int) Int {
		n, steps := NewVar(AddC(x, 1)), NewVar(Const(0))
		While(func() Truth { return Ne(n.Get(), Const(1)) }, func() {
			n.Set(Select(odd(n.Get()), AddC(MulC(n.Get(), 3), 1), Shr(n.Get(), Const(1))))
			steps.Set(AddC(steps.Get(), 1))
		})
		return steps.Get()
	}
	width := Const(20)
	for _, test := range []struct {
		name       string
		f          func(xs Ints) Ints
		vectorised []bool
	}{
		{"inner while", func(xs Ints) Ints { return Map(xs, collatz) }, []bool{true}},
		{"filter", func(xs Ints) Ints { return Filter(xs, odd) }, []bool{true}},
		{"row sums", func(xs Ints) Ints { return Map(Rows(xs, width), Sum) }, []bool{false, true}},
		{"column sums", func(xs Ints) Ints {
			return Tabulate(width, func(j Int) Int {
				return Sum(Map(Rows(xs, width), func(row Ints) Int { return At(row, j) }))
			})
		}, []bool{true, true}}, // the inner one for the columns left over
	} {
		t.Run(test.name, func(t *testing.T) {
			f := kilntest.Compile1(t, test.f)
			must(f.Call(upTo(2020)))
			e := f.Explain()
			got := tabulate(len(e.Loops), func(i int) bool { return e.Loops[i].Lanes > 0 })
			if !slices.Equal(got, test.vectorised) {
				t.Errorf("vectorised loops are %v, want %v\n%v", got, test.vectorised, e)
			}
		})
	}
}

func TestExecutionGraph(t *testing.T) {
	t.Parallel()
	e := must(kiln.Compile2(t.Context(), func(xs, ys Ints) Int {
		total := NewVar(Add(Sum(xs), Sum(ys)))
		For(Len(ys), func(Int) { total.Set(Sum(Map(xs, func(x Int) Int { return Mul(x, total.Get()) }))) })
		return total.Get()
	})).Explain()

	type step struct {
		ID, Wave int
		Kind     string
		Needs    []int
		Graphs   [][]step
	}
	var graph struct{ Steps []step }
	if err := json.Unmarshal([]byte(e.GraphJSON), &graph); err != nil {
		t.Fatal(err)
	}
	want(t, []step{
		{ID: 0, Kind: "parallel"},
		{ID: 1, Kind: "parallel"},
		{ID: 2, Wave: 1, Kind: "serial", Needs: []int{0, 1}},
		{ID: 3, Wave: 2, Kind: "for", Needs: []int{2}, Graphs: [][]step{{{ID: 4, Kind: "parallel"}}}},
	})(graph.Steps, nil)
	for _, text := range []string{"digraph kiln {", "s1 -> s2;", "subgraph cluster_3_0", `parallel loop0\nfusion_test.go:`} {
		if !strings.Contains(e.GraphDOT, text) {
			t.Errorf("the DOT output lacks %q:\n%s", text, e.GraphDOT)
		}
	}
}
