package optiql_test

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/kiln-dsl/kiln"
	. "github.com/kiln-dsl/kiln/dsls/optiql"
	"github.com/kiln-dsl/kiln/dsls/table"
	"github.com/kiln-dsl/kiln/dsls/textfile"
	"github.com/kiln-dsl/kiln/internal/testkit"
	"github.com/kiln-dsl/kiln/ops"
)

func TestParametersNeedNoCompile(t *testing.T) {
	t.Parallel()
	q := Input("t", tableOf(decimal("1.50"), decimal("20.00"))).Where(x.Gt(Param("least", decimal("0.00"))))
	c := testkit.Must(q.Agg(x.Mul(Param("times", 1)).Sum()).Compile(t.Context()))
	program := c.Program()
	wantCells(t, "21.50")(c.Run(t.Context(), nil))
	wantCells(t, "184467440737095516140.00")(c.Run(t.Context(), Args{"least": 1.5, "times": math.MaxInt64}))
	wantCells(t, "21.00")(c.Run(t.Context(), Args{"t": tableOf(decimal("0.00"), decimal("21.00"))}))
	if c.Program() != program {
		t.Error("it was compiled again")
	}
	wantError(t, "decimal(2) cannot hold the decimal(3) 0.001")(c.Run(t.Context(), Args{"least": 0.001}))
	wantError(t, `it has ["least" "t" "times"]`)(c.Run(t.Context(), Args{"most": 1}))
	wantError(t, `the column "x" has the type int, but the query is for decimal(2)`)(c.Run(t.Context(), Args{"t": tableOf(1)}))
	if _, err := c.Run(t.Context(), nil); errors.Join(err, c.Close()) != nil {
		t.Fatal(err)
	}
	wantError(t, kiln.ErrClosed.Error())(c.Run(t.Context(), nil))
}

func TestAssumptionsAreChecked(t *testing.T) {
	t.Parallel()
	q := of(1, 2, 3, 1<<40).Join(Input("t", tableOf(1, 2, 3)), On("x", "x")).GroupBy("x").Agg(Count()).OrderBy("x")
	c := testkit.Must(q.Compile(t.Context()))
	if !strings.Contains(c.Plan(), "[direct]") {
		t.Errorf("the plan is\n%s", c.Plan())
	}
	var runs sync.WaitGroup
	for want, data := range map[string][]any{
		"2 1; 3 1": {2, 3}, "1 1; 3 1": {3, 1}, "1 2": {1, 1}, "2 1": {nil, 2}, "1099511627776 1": {-5, 1 << 40}, "": {},
	} {
		runs.Go(func() {
			if got, err := c.Run(t.Context(), Args{"t": tableOf(data...)}); err != nil || cells(got) != want {
				t.Errorf("%v gives %v, %v; want %s", data, got, err, want)
			}
		})
	}
	runs.Wait()
}

func TestCompilingStops(t *testing.T) {
	t.Parallel()
	random := rand.New(rand.NewPCG(8, 8))
	long := table.NewTexts(strings.Split(strings.Repeat("a", 200), ""))
	next := func() (_ *table.Table, sum int) {
		columns := []*table.Column{testkit.Must(table.NewColumn("s", table.Data{Type: table.Type{Kind: table.StringKind}, Texts: long, Values: []int8{1}}))}
		if random.IntN(2) == 0 {
			columns[0] = testkit.Must(table.NewColumn("s", table.Data{Type: table.Type{Kind: table.StringKind}, Texts: table.NewTexts([]string{"a"})}))
		}
		for _, name := range strings.Split("abcde", "") {
			n := 1 << (8 * random.IntN(5))
			columns, sum = append(columns, columnOf(name, n)), sum+n
		}
		return testkit.Must(table.New(columns...)), sum
	}
	first, _ := next()
	q := Input("t", first).Where(Col("s").Eq("a")).Select(Col("a").Add(Col("b")).Add(Col("c")).Add(Col("d")).Add(Col("e")))
	c, late := testkit.Must(q.Compile(t.Context(), kiln.Target("interp"))), map[*kiln.Program]bool{}
	for i := range 200 {
		data, sum := next()
		if wantCells(t, fmt.Sprint(sum))(c.Run(t.Context(), Args{"t": data})); i >= 100 {
			late[c.Program()] = true
		}
	}
	if len(late) > 1 {
		t.Errorf("the last hundred runs had %d programs", len(late))
	}
}

// A counting source has batches of the numbers below 50,000, and notes what is asked of it.
type counting struct {
	batches, served int
	asked           []string
}

var batch = sync.OnceValue(func() *table.Table {
	numbers := make([]any, 50_000)
	for i := range numbers {
		numbers[i] = i
	}
	return testkit.Must(table.New(columnOf("x", numbers...), columnOf("unused", numbers...)))
})

func (*counting) Fields() []table.Field { return batch().Fields() }

func (e *counting) Batches(ctx context.Context, columns []string) iter.Seq2[*table.Table, error] {
	return func(yield func(*table.Table, error) bool) {
		for e.asked = columns; e.served < e.batches; {
			e.served++
			for t, err := range batch().Batches(ctx, columns) {
				if !yield(t, err) {
					return
				}
			}
		}
	}
}

func TestStreaming(t *testing.T) {
	t.Parallel()
	type span = ops.Pair[float64, float64]
	width := Aggregate(Apply2(ops.MakePair[float64, float64], "x", "x"),
		func(a, b ops.Rep[span]) ops.Rep[span] {
			return ops.MakePair(ops.Min(ops.First(a), ops.First(b)), ops.Max(ops.Second(a), ops.Second(b)))
		},
		func(s ops.Rep[span]) ops.Rep[float64] { return ops.Sub(ops.Second(s), ops.First(s)) })
	for want, c := range map[string]struct {
		of     func(Query) Query
		served int
	}{
		"1500 2000 4": {func(q Query) Query {
			return q.Where(x.Lt(5)).With(x.Add(1).As("y")).Agg(Col("y").Sum(), Count().Mul(4), width)
		}, 100},
		"50000 100": {func(q Query) Query { return q.GroupBy("x").Agg(Count()).Agg(x.Count(), Col("count").Min()) }, 100},
		"50000":     {func(q Query) Query { return q.Agg(x.CountDistinct()) }, 100},
		"49999":     {func(q Query) Query { return q.OrderBy(x.Desc()).Limit(3).Select("x").Distinct() }, 100},
		"7; 7":      {func(q Query) Query { return q.Where(x.Eq(7)).Select("x").Limit(2) }, 2},
	} {
		t.Run(want, func(t *testing.T) {
			t.Parallel()
			source := &counting{batches: 100} // 40 MB as int64
			wantCells(t, want)(c.of(From(source)).Run(t.Context(), kiln.MemoryLimit(20<<20)))
			if source.served != c.served || !slices.Equal(source.asked, []string{"x"}) {
				t.Errorf("it read %d batches of %q", source.served, source.asked)
			}
		})
	}
}

func TestQueryOverAFile(t *testing.T) {
	t.Parallel()
	var text strings.Builder
	text.WriteString("day;shop;price\r\n")
	for i := range 30_000 {
		fmt.Fprintf(&text, "2024-%02d-01;s%d;%d,25\r\n", 1+i%12, i%3, i/10_000*1000)
	}
	path := filepath.Join(t.TempDir(), "sales.csv")
	if err := os.WriteFile(path, []byte(text.String()), 0o600); err != nil {
		t.Fatal(err)
	}
	sales := From(testkit.Must(textfile.Open(t.Context(), path, textfile.Options{BatchBytes: 1})))
	q := sales.Where(Col("day").Month().Le(3)).GroupBy("shop").Agg(Count(), Col("price").Max()).Where(Col("shop").Ne("s1")).OrderBy("shop")
	wantCells(t, "s0 2500 2000.25; s2 2500 2000.25")(q.Run(t.Context()))
}
