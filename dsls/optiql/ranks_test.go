package optiql_test

import (
	"context"
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/kiln-dsl/kiln"
	. "github.com/kiln-dsl/kiln/dsls/optiql"
	"github.com/kiln-dsl/kiln/dsls/optiql/internal/exchange"
	"github.com/kiln-dsl/kiln/dsls/table"
	"github.com/kiln-dsl/kiln/dsls/textfile"
	"github.com/kiln-dsl/kiln/internal/testkit"
	"github.com/kiln-dsl/kiln/ops"
)

var interpreted = kiln.Target("interp")

// onRanks runs f on three ranks, and returns the error, which must be the same on all.
func onRanks(t *testing.T, f func(w *kiln.World) error) error {
	t.Helper()
	errs := make([]error, 3)
	testkit.Must(0, kiln.Simulate(len(errs), func(w *kiln.World) error {
		errs[w.Rank()] = f(w)
		return nil
	}))
	for rank, err := range errs {
		if fmt.Sprint(err) != fmt.Sprint(errs[0]) {
			t.Errorf("rank %d has the error %v, but rank 0 has %v", rank, err, errs[0])
		}
	}
	return errs[0]
}

// asIfMany has no rows count as few, until the test ends. The test must not be parallel.
func asIfMany(t *testing.T) {
	gather, broadcast, most := exchange.FewToGather, exchange.FewToBroadcast, exchange.MostBroadcast
	exchange.FewToGather, exchange.FewToBroadcast = -1, -1
	t.Cleanup(func() {
		exchange.FewToGather, exchange.FewToBroadcast, exchange.MostBroadcast = gather, broadcast, most
	})
}

func sequence(n int, f func(i int) any) *table.Table {
	values := make([]any, n)
	for i := range values {
		values[i] = f(i)
	}
	return tableOf(values...)
}

// A spreading is a query over tables that a function may partition, and what its plan then has.
type spreading struct {
	query func(from func(*table.Table) Query) Query
	plan  string
}

func checkSpreadings(t *testing.T, examples map[string]spreading) {
	for name, e := range examples {
		want := cells(testkit.Must(e.query(func(t *table.Table) Query { return From(t) }).Run(t.Context(), interpreted)))
		err := onRanks(t, func(w *kiln.World) error {
			c, err := e.query(func(t *table.Table) Query { return From(t.Share(w)) }).Compile(t.Context(), interpreted)
			if err != nil {
				return err
			}
			got, err := c.Run(t.Context(), nil)
			if err == nil && (cells(got) != want || want == "" || !strings.Contains(c.Plan(), e.plan)) {
				t.Errorf("%s: got %.300s, want %.300s, by a plan with %q:\n%s", name, cells(got), want, e.plan, c.Plan())
			}
			return errors.Join(err, c.Close())
		})
		if err != nil {
			t.Errorf("%s: %v", name, err)
		}
	}
}

// opaque has a state that no table can hold.
var opaque = Aggregate(Apply1(ops.Convert[int32, int64], "x"), func(a, _ ops.Rep[int32]) ops.Rep[int32] { return a }, ops.Convert[int64, int32])

func TestExchangesOfFewRows(t *testing.T) {
	numbers := sequence(30, func(i int) any { return i % 7 })
	checkSpreadings(t, map[string]spreading{
		"group": {func(from func(*table.Table) Query) Query { return from(numbers).GroupBy("x").Agg(Count()).OrderBy("x") }, "shuffle by (x) [gathered: 21 rows"},
		"join": {func(from func(*table.Table) Query) Query {
			return from(numbers).Join(from(tableOf(1, 2)), On("x", "x")).Agg(Count())
		}, "build by (x) [broadcast: 2 rows"},
	})
}

func TestExchangesOfManyRows(t *testing.T) {
	asIfMany(t)
	type tables = func(*table.Table) Query
	numbers := sequence(303, func(i int) any { return i * i % 101 })
	join := func(a, b *table.Table) func(tables) Query {
		return func(from tables) Query {
			return from(a).LeftJoin(from(b).Prefix("r"), On("x", "rx")).OrderBy("x", "rx")
		}
	}
	floats, huge := tableOf(0.0, math.NaN(), nil, 1.5, -math.NaN(), math.Copysign(0, -1)), decimal(strings.Repeat("9", 38))
	wide, fine := tableOf(huge, decimal("1"), decimal("-"+huge.String())), tableOf(decimal("1.00"), decimal("2.50"), nil)
	checkSpreadings(t, map[string]spreading{
		"small side": {join(numbers, tableOf(1, 4, nil)), "build by (x) [broadcast: 3 rows"},
		"small probe": {func(from tables) Query {
			words := from(sequence(2, func(i int) any { return strings.Repeat("a", 2000*i) })).Prefix("w")
			return from(numbers).Where(x.Lt(1)).Join(words).Agg(Count(), Col("wx").Max().Eq(""), x.Sum().As("sum"))
		}, "probe [broadcast: 3 rows"},
		"floats":  {func(from tables) Query { return join(floats, floats)(from).Select(x.Add(0), Col("rx").Add(0)) }, "probe by (x) [shuffled by hash"},
		"strings": {join(tableOf("a", "b", "c", "", nil, "e"), tableOf("e", "", "d", nil, "a", "a")), "probe by (x) [shuffled by hash"},
		"scales":  {join(wide, fine), "shuffled by hash"},
		"in":      {func(from tables) Query { return from(fine).Select(x.InQuery(from(wide))) }, "for the subquery"},
		"top":     {func(from tables) Query { return from(numbers).OrderBy(x.Desc()).Limit(40) }, "for the limit"},
		"state":   {func(from tables) Query { return from(numbers).GroupBy(x.Lt(50).As("low")).Agg(opaque).OrderBy("low") }, "shuffled by hash: 303 rows"},
		"distinct": {func(from tables) Query {
			return from(numbers).Agg(x.CountDistinct(), x.Lt(9).CountDistinct().As("two"), x.Add(5).First().As("first"))
		}, "shuffled by hash"},
	})
}

// A sort shares even equal keys evenly, and stays stable.
func TestPartsAreEven(t *testing.T) {
	asIfMany(t)
	const n = 2400
	rows := testkit.Must(From(sequence(n, func(i int) any { return i })).With(x.Ge(n-9).As("late")).Run(t.Context(), interpreted))
	for name, query := range map[string]func(Query) Query{
		"sort":  func(q Query) Query { return q.OrderBy(Col("late").Desc()) },
		"union": func(q Query) Query { return q.UnionAll(q.Where(x.Ge(0))) },
		"group": Query.Distinct,
	} {
		want, parts := testkit.Must(query(From(rows)).Run(t.Context(), interpreted)), make([]*table.Table, 3)
		testkit.Must(0, onRanks(t, func(w *kiln.World) error {
			parts[w.Rank()] = testkit.Must(query(From(rows.Share(w))).RunPartitioned(t.Context(), interpreted)).Part().(*table.Table)
			return nil
		}))
		for rank, part := range parts {
			if part.Len() > want.Len()/3*11/10 {
				t.Errorf("%s: rank %d has %d rows of %d", name, rank, part.Len(), want.Len())
			}
		}
		if got := testkit.Must(table.Concat(parts...)); got.Len() != want.Len() || name != "group" && cells(got) != cells(want) {
			t.Errorf("%s: the parts differ from the whole", name)
		}
	}
}

func TestQueryOverSharesOfAFile(t *testing.T) {
	path := filepath.Join(t.TempDir(), "f.csv")
	testkit.Must(0, os.WriteFile(path, []byte("k,x\n"+strings.Repeat("a,1\n\"b\n\",2.5\n", 500)), 0o600))
	testkit.Must(0, onRanks(t, func(w *kiln.World) error {
		file := testkit.Must(textfile.OpenShare(t.Context(), w, []string{path}, textfile.Options{BatchBytes: 500}))
		got := testkit.Must(From(file).GroupBy("k").Agg(x.Sum()).OrderBy("k").Run(t.Context(), interpreted))
		if want := "a 500.0; b\n 1250.0"; cells(got) != want {
			t.Errorf("got %q, want %q", cells(got), want)
		}
		return nil
	}))
}

func TestRanksFailTogether(t *testing.T) {
	asIfMany(t)
	exchange.MostBroadcast = 10
	numbers := sequence(30, func(i int) any { return i })
	path := filepath.Join(t.TempDir(), "f.csv")
	for i, text := range []string{"x\n1\n", "x\n2\n"} {
		testkit.Must(0, os.WriteFile(fmt.Sprint(path, i), []byte(text), 0o600))
	}
	fails := func(message string, q func(w *kiln.World, shared Query, odd int) Query) {
		t.Helper()
		wantError(t, message)(nil, onRanks(t, func(w *kiln.World) error {
			_, err := q(w, From(numbers.Share(w)), w.Rank()/2).Run(t.Context(), interpreted)
			if got := testkit.Must(From(numbers.Share(w)).Agg(Count()).Run(t.Context(), interpreted)); cells(got) != "30" {
				t.Errorf("afterwards there are %s rows", cells(got))
			}
			return err
		}))
	}
	const other = "rank 2 has another query than rank 0"
	fails(other, func(_ *kiln.World, q Query, odd int) Query { return q.Where(x.Gt(odd)) })
	fails(other, func(_ *kiln.World, q Query, odd int) Query { return q.Agg([]Expr{x.Min(), x.Max()}[odd]) })
	fails(other, func(w *kiln.World, _ Query, odd int) Query {
		return From(table.Partition(w, tableOf([]any{1, 1.5}[odd])))
	})
	fails(`there is no column "y"`, func(_ *kiln.World, q Query, odd int) Query { return q.Select([]string{"x", "y"}[odd]) })
	fails(`rank 2 differs from rank 0 in the parameter "p"`, func(_ *kiln.World, q Query, odd int) Query { return q.Where(x.Gt(Param("p", odd))) })
	fails("rank 2 differs from rank 0 in the table small, which is not partitioned", func(_ *kiln.World, q Query, odd int) Query {
		return q.SemiJoin(Input("small", tableOf(5, odd)), On("x", "x"))
	})
	fails(`rank 2 differs from rank 0 in the table that has the column "x"`, func(_ *kiln.World, q Query, odd int) Query {
		return q.SemiJoin(From(testkit.Must(textfile.Open(t.Context(), fmt.Sprint(path, odd), textfile.Options{}))), On("x", "x"))
	})
	fails("lacks its World or its part", func(w *kiln.World, _ Query, _ int) Query { return From(table.Partition(w, nil)) })
	fails("ranks_test.go:", func(_ *kiln.World, q Query, _ int) Query { return q.Agg(opaque) })
	fails("a state of the type int32 cannot be sent", func(_ *kiln.World, q Query, _ int) Query { return q.Agg(opaque) })
	fails("it has no key", func(_ *kiln.World, q Query, _ int) Query { return q.Join(q) })
	fails("a SemiJoin or an AntiJoin need not be", func(_ *kiln.World, q Query, _ int) Query { return q.Where(x.InQuery(q)) })

	err := onRanks(t, func(w *kiln.World) error {
		_, err := From(tableOf(1, 2, math.MaxInt64).Share(w)).Select(x.Add(1)).OrderBy("x").Run(t.Context(), interpreted)
		return err
	})
	if trap, ok := errors.AsType[*kiln.Trap](err); !ok || !strings.HasSuffix(trap.Pos.File, "ranks_test.go") || !strings.Contains(err.Error(), "rank 2") {
		t.Errorf("got %v, want the trap of rank 2", err)
	}
	err = onRanks(t, func(w *kiln.World) error {
		c := testkit.Must(From(numbers.Share(w)).Distinct().Compile(t.Context(), interpreted))
		ctx, cancel := context.WithCancel(t.Context())
		defer cancel()
		if w.Rank() == 1 {
			cancel()
		}
		_, err := c.Run(ctx, nil)
		return err
	})
	if !errors.Is(err, context.Canceled) {
		t.Errorf("got %v after a cancellation", err)
	}
}

func TestArgumentsArePartitionedAsCompiled(t *testing.T) {
	whole := tableOf(1, 2, 3)
	testkit.Must(0, kiln.Simulate(1, func(w *kiln.World) error {
		for _, sources := range [][]table.Source{{whole, whole.Share(w)}, {whole.Share(w), whole}} {
			c := testkit.Must(Input("t", sources[0]).Compile(t.Context(), interpreted))
			wantError(t, "partitioned")(c.Run(t.Context(), Args{"t": sources[1]}))
			testkit.Must(0, c.Close())
			if _, err := c.Run(t.Context(), nil); !errors.Is(err, kiln.ErrClosed) {
				t.Errorf("got %v after Close", err)
			}
		}
		wantError(t, "reads no partitioned table")(From(whole).RunPartitioned(t.Context(), interpreted))
		wantError(t, "cannot read a partitioned table")(kiln.Compile1(t.Context(), func(ops.Rep[int]) ops.Rep[[]struct{ X int }] {
			return Collect[struct{ X int }](From(whole.Share(w)))
		}))
		return nil
	}))
}

func TestAcrossIsRefused(t *testing.T) {
	own := testkit.Must(table.FromRows([]struct{ X int }{{1}}))
	for _, partitioned := range []bool{false, true} {
		err := onRanks(t, func(w *kiln.World) error {
			q := From(own)
			if partitioned {
				q = From(table.Partition(w, own))
			}
			_, err := q.Run(t.Context(), kiln.Across(w), interpreted)
			return err
		})
		if err == nil || !strings.Contains(err.Error(), "table.Partition") {
			t.Errorf("got %v", err)
		}
	}
}
