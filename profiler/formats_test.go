package profiler

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/google/pprof/profile"

	"github.com/kiln-dsl/kiln"
	"github.com/kiln-dsl/kiln/dsls/optiml/learn"
	"github.com/kiln-dsl/kiln/dsls/optiql"
	"github.com/kiln-dsl/kiln/internal/recording"
	"github.com/kiln-dsl/kiln/internal/testenv"
	"github.com/kiln-dsl/kiln/ops"
)

func wantOnlyTestFiles(t *testing.T, text string) {
	t.Helper()
	for _, name := range regexp.MustCompile(`\w+\.go\b`).FindAllString(text, -1) {
		if !strings.HasSuffix(name, "_test.go") {
			t.Fatalf("a report names %s", name)
		}
	}
}

func TestEveryFormatNamesTheHotLine(t *testing.T) {
	t.Parallel()
	p, hot := record(t, planted, waves(200_000), 3), plantedLabel("hot")

	if first := p.Lines()[0]; first.Line != lineOf("hot") || filepath.Base(first.File) != "main_test.go" || !first.Estimated {
		t.Errorf("the slowest line is %+v", first)
	}
	a := p.analyse()
	var fused []int
	for _, s := range a.hotKernels()[0].Lines {
		fused = append(fused, a.Lines[s.Of].Line)
	}
	if want := []int{lineOf("hot") - 1, lineOf("hot"), lineOf("scales"), lineOf("calls"), lineOf("sums")}; !slices.Equal(slices.Sorted(slices.Values(fused)), want) {
		t.Errorf("the kernel has the lines %v, want %v", fused, want)
	}

	table := written(t, p.WriteTable)
	if !regexp.MustCompile(`SOURCE\n` + hot + ` +~.*ops.Pow`).MatchString(table) {
		t.Errorf("the table does not start with %s:\n%s", hot, table)
	}
	wantText(t, table, "~ is an estimate", "profiler.planted")

	var trace struct{ TraceEvents []traceEvent }
	check(t, json.Unmarshal([]byte(written(t, p.WriteTrace)), &trace))
	longest := slices.MaxFunc(slices.DeleteFunc(trace.TraceEvents, func(e traceEvent) bool { return e.Category != "kernel" }),
		func(a, b traceEvent) int { return byTime(b.Duration, a.Duration) })
	if !strings.HasSuffix(longest.Name, " "+hot) || !strings.HasPrefix(fmt.Sprint(longest.Args["lines (estimated shares)"]), hot) {
		t.Errorf("the longest kernel in the trace is %+v", longest)
	}

	parsed := must(profile.ParseData([]byte(written(t, p.WritePprof))))
	heaviest := slices.MaxFunc(parsed.Sample, func(a, b *profile.Sample) int { return int(a.Value[2] - b.Value[2]) })
	var stack []string
	for _, l := range heaviest.Location {
		stack = append(stack, fmt.Sprint(filepath.Ext(l.Line[0].Function.Name), l.Line[0].Line))
	}
	if want := []string{fmt.Sprint(".damped", lineOf("hot")), fmt.Sprint(".planted", lineOf("calls"))}; !slices.Equal(stack, want) || heaviest.Label["share"][0] != "estimated" {
		t.Errorf("the heaviest sample has the stack %v and the labels %v, want %v", stack, heaviest.Label, want)
	}

	page := written(t, p.WriteHTML)
	wantText(t, page, hot)
	page = page[strings.Index(page, "<noscript>"):strings.LastIndex(page, "<script>")]
	wantOnlyTestFiles(t, table+written(t, p.WriteTrace)+parsed.String()+page)

	t.Run("go tool pprof", func(t *testing.T) {
		testenv.SkipIfQuick(t, "it builds the tool")
		testenv.Need(t, "go")
		path := filepath.Join(t.TempDir(), "run.pprof")
		check(t, os.WriteFile(path, []byte(written(t, p.WritePprof)), 0o600))
		// Go builds the tool on demand, and only go run heeds GOFLAGS, and so finds the standard library compiled.
		listing := must(exec.CommandContext(t.Context(), "go", "run", "cmd/pprof", "-list", "damped", path).CombinedOutput())
		if !regexp.MustCompile(fmt.Sprintf(`\ds +[\d.]+\w*s +%d:.*// hot|\dms +[\d.]+ms +%[1]d:.*// hot`, lineOf("hot"))).Match(listing) {
			t.Errorf("the hot line has no time in:\n%s", listing)
		}
	})
}

func TestSharesFollowTheSizes(t *testing.T) {
	t.Parallel()
	program := func(width Int) Real {
		return ops.Sum(ops.Tabulate(ops.Const(5000), func(i Int) Real {
			x := ops.Exp(ops.Sin(ops.Convert[float64](i)))                                                                 // outer
			return ops.Sum(ops.Tabulate(width, func(j Int) Real { return ops.Sqrt(ops.Add(x, ops.Convert[float64](j))) })) // inner
		}))
	}
	for width, hot := range map[int]string{1: "outer", 500: "inner"} {
		if got := record(t, program, width, 1).Lines()[0].Line; got != lineOf(hot) {
			t.Errorf("for rows of %d the slowest line is %d, want the %s", width, got, hot)
		}
	}
}

func costly(x Real) Real { return ops.Pow(ops.Sin(x), ops.Exp(x)) } // costly

func dearer(x Real) Real {
	return ops.Pow(ops.Pow(ops.Tanh(ops.Erf(ops.Cos(x))), ops.Log(x)), ops.Pow(x, ops.Exp(ops.Cos(ops.Log(x)))))
}

func TestSharesFollowControlFlow(t *testing.T) {
	testenv.SkipIfQuick(t, "it runs for seconds")
	t.Parallel()
	cheap := func(x Real) Real { return ops.Sqrt(x) } //nolint:gocritic // it needs a line of its own
	either := func(c ops.Rep[bool], x Real) Real {
		return ops.If(c, func() Real { return cheap(x) }, func() Real { return costly(x) })
	}
	for name, element := range map[string]func(i, n Int, x Real) Real{
		"in the first half":  func(i, n Int, x Real) Real { return either(ops.Ge(i, ops.DivC(n, 2)), x) },
		"in the second half": func(i, n Int, x Real) Real { return either(ops.Lt(i, ops.DivC(n, 2)), x) },
		"after the first turn of a While": func(_, _ Int, x Real) Real {
			turn, total := ops.NewVar(ops.Const(0)), ops.NewVar(x)
			ops.While(func() ops.Rep[bool] { return ops.Lt(turn.Get(), ops.Const(10)) }, func() {
				total.Set(either(ops.Eq(turn.Get(), ops.Const(0)), total.Get()))
				turn.Set(ops.AddC(turn.Get(), 1))
			})
			return total.Get()
		},
		"in many calls of a Func": func(_, _ Int, x Real) Real {
			f := ops.Func(costly)
			x = ops.Pow(ops.Tanh(ops.Erf(ops.Cos(x))), ops.Log(x))
			for range 5 {
				x = f(x)
			}
			return x
		},
		"in a branch that is nearly always taken": func(_, _ Int, x Real) Real {
			return ops.If(ops.Gt(x, ops.Const(0.0)), func() Real { return costly(x) }, func() Real { return dearer(x) })
		},
		"beside a While that ends at once": func(_, _ Int, x Real) Real {
			v := ops.NewVar(x)
			ops.While(func() ops.Rep[bool] { return ops.Lt(v.Get(), ops.Const(0.0)) }, func() { v.Set(dearer(v.Get())) })
			return costly(v.Get())
		},
		"in a row whose length is read": func(_, _ Int, x Real) Real {
			return ops.Sum(ops.Tabulate(ops.Convert[int](ops.MulC(x, 40)), func(j Int) Real { return costly(ops.Add(dearer(x), ops.Convert[float64](j))) }))
		},
		"beside 2^40 calls, none of which happens": func(_, _ Int, x Real) Real {
			f := ops.Func(dearer)
			for range 40 {
				inner := f
				f = ops.Func(func(x Real) Real {
					return ops.Add(ops.Sum(ops.Tabulate(ops.Const(2), func(Int) Real { return inner(x) })), ops.Sum(ops.Tabulate(ops.Const(3), func(Int) Real { return inner(cheap(x)) })))
				})
			}
			return ops.If(ops.Lt(x, ops.Const(0.0)), func() Real { return f(x) }, func() Real { return costly(x) })
		},
	} {
		p := record(t, func(xs Reals) Real {
			return ops.Sum(ops.Tabulate(ops.Len(xs), func(i Int) Real { return element(i, ops.Len(xs), ops.At(xs, i)) }))
		}, waves(20_000), 1)
		if got := p.Lines()[0].Line; got != lineOf("costly") {
			t.Errorf("with the costly line %s, the slowest is %d", name, got)
		}
	}
}

func TestLibrariesAreSkipped(t *testing.T) {
	t.Parallel()
	type sale struct{ Shop, Cents int }
	sales := make([]sale, 50_000)
	for i := range sales {
		sales[i] = sale{i * 7919 % 10_007, i}
	}
	query := must(Open(recordIn(t, func(profile kiln.Option) {
		q := optiql.FromRows(sales).
			GroupBy("Shop").Agg(optiql.Col("Cents").Sum()) // groups
		_, err := q.Run(t.Context(), profile, kiln.Target("c"))
		check(t, err)
	})))
	filters := must(Open(recordIn(t, func(profile kiln.Option) {
		q := optiql.FromRows(sales).Where(optiql.Col("Shop").Ge(0)).
			Where(optiql.Col("Cents").Div(7).Div(3).Div(9).Div(11).Lt(0)) // tests
		_, err := q.Run(t.Context(), profile, kiln.Target("c"))
		check(t, err)
	})))
	model := must(Open(recordIn(t, func(profile kiln.Option) {
		_, err := learn.KMeans{K: 2}.Fit(t.Context(), learn.Matrix{Rows: 500, Cols: 2, Data: waves(1000)}, profile, kiln.Target("c")) // learns
		check(t, err)
	})))
	for hot, p := range map[string]*Profile{"groups": query, "tests": filters, "learns": model} {
		if got := p.Lines()[0]; got.Line != lineOf(hot) {
			t.Errorf("the slowest line is %+v, want the one that %s", got, hot)
		}
		parsed := must(profile.ParseData([]byte(written(t, p.WritePprof)))).String()
		wantText(t, parsed, "profiler.TestLibrariesAreSkipped")
		wantOnlyTestFiles(t, written(t, p.WriteTable)+parsed)
	}
}

func TestFindings(t *testing.T) {
	t.Parallel()
	apart := func(xs Reals) Reals {
		total := ops.Sum(xs)                                               // totals
		return ops.Map(xs, func(x Real) Real { return ops.Div(x, total) }) // divides
	}
	inOrder := func(xs Reals) Real {
		sum := ops.NewVar(ops.Const(0.0))
		ops.For(ops.Len(xs), func(i Int) { sum.Set(ops.Add(sum.Get(), ops.At(xs, i))) }) // steps
		return sum.Get()
	}
	called := func(xs Reals) Reals {
		return ops.Map(xs, ops.Func(ops.Exp[float64])) // applies
	}
	fresh := record(t, scaleAndShift, waves(1<<20), 1)
	fresh.analyse().hotKernels()[0].counts[recording.Time] = 4e6
	fresh.analyse().Programs[0].run.Total.Counts[recording.Time] = 5e6 // or a busy machine makes the kernel negligible
	at := func(comment string) string { return fmt.Sprint("formats_test.go:", lineOf(comment)) }
	for expected, p := range map[string]*Profile{
		"The loops at " + at("totals") + " and " + at("divides") + " were not fused: the second needs the finished result":  record(t, apart, waves(200_000), 1),
		"It runs on one thread, since at " + at("steps") + " the iterations of a For or a While run in order.\n    If they": record(t, inOrder, waves(200_000), 1),
		"The loop at " + at("applies") + " is not vectorised: it calls a function.\n    A plain Go function":                record(t, called, waves(200_000), 1),
		"Each run allocates":          fresh,
		"is too little work to share": record(t, apart, waves(5000), 100),
		"It ran in the interpreter":   record(t, apart, waves(100), 1, kiln.Target("interp")),
	} {
		wantText(t, written(t, p.WriteTable), expected)
	}
}

func TestAdviceIsForReasonsThatExist(t *testing.T) {
	t.Parallel()
	var source string
	for _, pattern := range []string{"../fusion/*.go", "../codegen/*.go", "../codegen/internal/kernel/*.go"} {
		for _, path := range must(filepath.Glob(pattern)) {
			source += string(must(os.ReadFile(path)))
		}
	}
	for reason := range advice {
		if !strings.Contains(source, `"`+reason+`"`) {
			t.Errorf("the compiler never says %q", reason)
		}
	}
}

func TestConcurrentCallsGetTracksOfTheirOwn(t *testing.T) {
	t.Parallel()
	p := must(Open(recordIn(t, func(profile kiln.Option) {
		f, err := kiln.Compile1(t.Context(), planted, profile, kiln.Target("c"), kiln.Threads(3))
		check(t, err)
		var wg sync.WaitGroup
		for range 4 {
			wg.Go(func() {
				for range 10 {
					must(f.Call(t.Context(), waves(20_000)))
				}
			})
		}
		wg.Wait()
	})))
	calls := 0
	tracks, _ := p.analyse().timeline()
	for _, track := range tracks {
		for i, s := range track.spans {
			if i > 0 && s.start < track.spans[i-1].end {
				t.Errorf("on %s, %+v overlaps the span before", track.name, s)
			}
			if s.kind == "call" {
				calls++
			}
		}
	}
	if a := p.analyse(); calls != 40 || a.Programs[0].Calls != 40 || a.hotKernels()[0].Runs != 40 {
		t.Errorf("of 40 concurrent calls, %d are in the timeline and %v were counted", calls, a.Programs[0].Calls)
	}
}
