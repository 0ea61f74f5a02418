package optiql_test

import (
	"database/sql"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/kiln-dsl/kiln"
	. "github.com/kiln-dsl/kiln/dsls/optiql"
	"github.com/kiln-dsl/kiln/dsls/table"
	"github.com/kiln-dsl/kiln/internal/testenv"
	"github.com/kiln-dsl/kiln/internal/testkit"
	"github.com/kiln-dsl/kiln/kilntest"
	"github.com/kiln-dsl/kiln/ops"
)

func TestMain(m *testing.M) { testenv.Main(m) }

// columnOf makes a column of the type of its values, or else of ints.
func columnOf(name string, values ...any) *table.Column {
	t := table.Type{Kind: table.IntKind}
	for i, v := range values {
		switch x := v.(type) {
		case int:
			values[i] = int64(x)
		case float64:
			t.Kind = table.FloatKind
		case string:
			t.Kind = table.StringKind
		case time.Time:
			t.Kind = table.TimeKind
		case table.Date:
			t.Kind = table.DateKind
		case table.Decimal:
			t = table.Type{Kind: table.DecimalKind, Scale: x.Scale}
		}
	}
	return testkit.Must(table.FromValues(table.Field{Name: name, Type: t}, values))
}

func tableOf(values ...any) *table.Table { return testkit.Must(table.New(columnOf("x", values...))) }

func of(values ...any) Query { return From(tableOf(values...)) }

func decimal(s string) table.Decimal { return testkit.Must(table.ParseDecimal(s)) }

var x = Col("x")

// cells returns the rows with semicolons between them, and their cells with spaces.
func cells(t *table.Table) string {
	rows := make([]string, t.Len())
	for i := range rows {
		var row []string
		for _, c := range t.Columns() {
			if row = append(row, c.Text(i)); c.Value(i) == nil {
				row[len(row)-1] = "null"
			}
		}
		rows[i] = strings.Join(row, " ")
	}
	return strings.Join(rows, "; ")
}

func wantCells(t *testing.T, want string) func(*table.Table, error) {
	return func(got *table.Table, err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		} else if cells(got) != want {
			t.Errorf("got %s, want %s", cells(got), want)
		}
	}
}

type example struct {
	q    Query
	want string
}

func check(t *testing.T, targets []string, examples map[string]example) {
	for name, e := range examples {
		for _, target := range targets {
			t.Run(name+"/"+target, func(t *testing.T) {
				t.Parallel()
				wantCells(t, e.want)(e.q.Run(t.Context(), kiln.Target(target), kiln.Verify()))
			})
		}
	}
}

func TestPitfalls(t *testing.T) {
	t.Parallel()
	eight := From(testkit.Must(table.New(columnOf("x", 1), columnOf("value", 8))))
	for _, n := range []int{1, 10_001} {
		of := func(values ...any) Query { return of(slices.Repeat(values, n)...) }
		check(t, []string{"interp", "go", "c"}, map[string]example{
			"float keys":            {of(math.NaN(), 1.0, math.NaN()).GroupBy("x").Agg(Count()).OrderBy("x"), fmt.Sprintf("1 %d; NaN %d", n, 2*n)},
			"two zeros":             {of(0.0, math.Copysign(0, -1)).Distinct(), "0"},
			"emptied group":         {of(3, 4).Where(x.Gt(9)).Agg(Count(), x.Mean()), "0 null"},
			"self-comparison":       {of(4, nil).Where(x.Ge(x)).Distinct(), "4"},
			"filter on a left join": {of(1, 2).LeftJoin(eight, On("x", "x")).Where(Col("value").IsNull()).Select("x").Distinct(), "2"},
			"not in with a null":    {of(5, 6).Where(x.InQuery(of(6, nil)).Not().Or(x.In(6, nil).Not())), ""},
		})
	}
	mean := testkit.Must(Input("t", tableOf(nil)).Agg(x.Mean()).Compile(t.Context()))
	for _, n := range []int{0, 1, 3, 4, 5, 15, 16, 17, 1023, 1025, 4097, 70_000, 1<<20 + 1} {
		wantCells(t, "null")(mean.Run(t.Context(), Args{"t": tableOf(make([]any, n)...)}))
	}
}

var nines = decimal(strings.Repeat("9", 38))

func TestExpressions(t *testing.T) {
	t.Parallel()
	letters := func(s ops.Rep[string]) ops.Rep[[]string] {
		return ops.Tabulate(ops.StringLen(s), func(i ops.Rep[int]) ops.Rep[string] { return ops.Substring(s, i, ops.AddC(i, 1)) })
	}
	into100 := Apply1(func(d ops.Rep[int]) ops.Rep[int] { return ops.Div(ops.Const(100), d) }, "x")
	weekday := Apply1(func(d ops.Rep[table.Date]) ops.Rep[int] {
		return ops.Convert[int](ops.Rem(ops.AddC(d, 4), ops.Const[table.Date](7)))
	}, "x")
	moment := time.Date(1969, 12, 31, 23, 59, 59, 0, time.UTC)
	check(t, []string{"interp", "c"}, map[string]example{
		"exact decimals":       {of(decimal("0.10"), decimal("0.20")).Agg(x.Sum(), x.Sum().Eq(0.3).As("is"), x.Mul(1.5).Max().As("most")), "0.30 true 0.300"},
		"wide products":        {of(decimal("-9000000000000000000"), decimal("3")).Select(x.Mul(x).Mul(-1)), "-81000000000000000000000000000000000000; -9"},
		"sums that come back":  {of(nines, nines, nines, decimal("-"+nines.String()), decimal("-"+nines.String())).Agg(x.Sum()), nines.String()},
		"ints that come back":  {of(math.MaxInt64, math.MaxInt64, -math.MaxInt64).Agg(x.Sum(), x.Mean().As("mean")), "9223372036854775807 3.0744573456182584e+18"},
		"extreme keys":         {of(math.MinInt64, 0, math.MaxInt64).SemiJoin(of(math.MaxInt64, math.MaxInt64-1), On("x", "x")), "9223372036854775807"},
		"division by zero":     {of(0, 4).Select(Lit(1).Div(x)), "null; 0.25"},
		"overflow under null":  {of(math.MaxInt64, 1).Select(Case(x.Lt(9), x.Add(1)).IfNull(0)), "0; 2"},
		"guarded function":     {of(0, 5, 7).Join(of(5, 50), On("x", "x")).Where(into100.Eq(20)), "5"},
		"select many":          {of("ab", nil, "", "c").SelectMany(Apply1(letters, "x").As("letter")), "ab a; ab b; c c"},
		"dates":                {of(table.NewDate(2024, 2, 28)).Select(x.Add(2), x.Sub("2023-02-28").As("days"), weekday.As("weekday")), "2024-03-01 365 3"},
		"the ends of time":     {of(table.Date(math.MinInt32), table.Date(math.MaxInt32)).Select(x.Year(), x.Month().As("m"), x.Day().As("d")), "-5877641 6 23; 5881580 7 11"},
		"times":                {of(moment).Select(x.Date(), x.Lt("1970-01-01").As("old"), x.Eq("1969-12-31 23:59:59").As("is")), "1969-12-31 true true"},
		"text stays text":      {of(`*/"%n\`, "b").Where(x.Like(`*/"\%n\\`).And(x.Eq(`*/"%n\`))).Select(x.As("*/\n")), `*/"%n\`},
		"union of two scales":  {of(1, 2).Union(of(decimal("2.0"), decimal("2.5"))).OrderBy("x"), "1.0; 2.0; 2.5"},
		"round constants":      {of(decimal("1000000000000000.01")).Where(x.Gt(1e15)).Select(x.Sub(1e15)), "0.01"},
		"scales far apart":     {of(nines, decimal("-"+nines.String()), decimal("0")).Select(x.Gt(0.5), x.InQuery(of(decimal("0.0"))).As("in")), "true false; false false; false true"},
		"the name of a case":   {From(testkit.Must(table.New(columnOf("k", 2), columnOf("x", nil)))).With(Case(Col("k").Gt(1), x.IfNull(5))), "2 5"},
		"null padding":         {of(1).UnionAll(of(2).Select(Lit(nil).As("x"))), "1; null"},
		"guarded subquery":     {of(1).Select(Case(x.Gt(5), Scalar(of(1, 2)), x)), "1"},
		"guarded key":          {of(0, 50).LeftJoin(of(2, 4), x.Ne(0), into100.Eq(Col("x_right"))).OrderBy("x"), "0 null; 50 2"},
		"function as a key":    {of(25, 50).Join(of(2, 3), On(into100, "x")), "50 2"},
		"names of a self-join": {of(1, 2).Join(of(1, 2), x.Lt(Col("x_right"))).Drop("x"), "2"},
	})
}

func TestDecimalsBecomeTheNearestFloat(t *testing.T) {
	t.Parallel()
	random := rand.New(rand.NewPCG(38, 0))
	for _, scale := range []int{0, 2, 18, 30, 38} {
		values := make([]any, 3000)
		for i := range values {
			digits := fmt.Sprintf("%019d%019d", random.Uint64N(1e19), random.Uint64N(1e19))[random.IntN(38):]
			d := decimal([]string{"", "-"}[i%2] + digits[:len(digits)-i%3*len(digits)/3] + strings.Repeat("0", i%3*len(digits)/3))
			values[i] = table.Decimal{Unscaled: d.Unscaled, Scale: scale}
		}
		got := testkit.Must(of(values...).Select(x.Float()).Run(t.Context())).Columns()[0]
		for i, d := range values {
			if want := d.(table.Decimal).Float64(); got.Value(i) != want {
				t.Fatalf("%v becomes %v, want %v", d, got.Value(i), want)
			}
		}
	}
}

type place struct{ Page string }

type visit struct {
	place
	Day   table.Date
	Score sql.Null[int32] `kiln:"score"`
	Note  *string
}

func TestInsideAStagedFunction(t *testing.T) {
	t.Parallel()
	type best struct {
		Title string
		Score sql.Null[int8]
		Last  table.Date
		Other any `kiln:"-"`
		seen  bool
	}
	titles := FromRows([]struct{ Page, Title string }{{"a", "Start"}, {"b", "Help"}})
	f := kilntest.Compile1(t, func(visits ops.Rep[[]visit]) ops.Rep[[]best] {
		return Collect[best](FromRep(visits).Join(titles, On("Page", "Page")).GroupBy("Title").Agg(Col("score").Max(), Col("Day").Max().As("last")).OrderBy("Title"))
	})
	score := func(n int32) sql.Null[int32] { return sql.Null[int32]{V: n, Valid: true} }
	got, err := f.Call([]visit{{place{"a"}, 3, score(7), nil}, {place: place{"b"}, Day: 1}, {place{"a"}, 2, score(9), nil}, {}})
	if want := "[{Help {0 false} 1970-01-02 <nil> false} {Start {9 true} 1970-01-04 <nil> false}]"; err != nil || got[0].seen || fmt.Sprint(got) != want {
		t.Errorf("got %v, %v; want %s", got, err, want)
	}
	if _, err := f.Call([]visit{{place{"a"}, 3, score(300), nil}}); err == nil || !strings.Contains(err.Error(), "the field Score cannot hold") {
		t.Errorf("a score of 300 gives the error %v", err)
	}
}
