package optiql_test

import (
	"fmt"
	"math"
	"runtime"
	"strings"
	"testing"

	"github.com/kiln-dsl/kiln"
	. "github.com/kiln-dsl/kiln/dsls/optiql"
	"github.com/kiln-dsl/kiln/dsls/table"
	"github.com/kiln-dsl/kiln/ops"
)

type mistake struct {
	q    Query
	want string
}

func fails(message string, q Query) mistake {
	_, file, line, _ := runtime.Caller(1)
	return mistake{q, fmt.Sprintf("%s:%d: %s", file, line, message)}
}

func wantError(t *testing.T, message string) func(any, error) {
	return func(_ any, err error) {
		t.Helper()
		if err == nil || !strings.Contains(err.Error(), message) {
			t.Errorf("got the error %v, want %s", err, message)
		}
	}
}

func TestMistakesNameTheirLine(t *testing.T) {
	t.Parallel()
	q := FromRows([]struct {
		Price float64
		Name  string
		Day   table.Date
	}{{}})
	for _, m := range []mistake{
		fails(`there is no column "prise"; the nearest is "Price"`, q.Where(Col("prise").Gt(1))),
		fails(`there is no column "Nme"; the nearest is "Name"`, q.GroupBy("Nme").Agg(Count())),
		fails(`there is no column "Price"; the nearest is "x"`, q.Join(of(1), On("Price", "Price"))),
		fails(`there is no column "x"`, q.UnionAll(of(1))),
		fails("cannot compare Name, of the type string, and 1, of the type int", q.Where(Col("Name").Eq(1))),
		fails(`cannot compare "Price", of the type string, and Price, of the type float; a string is a constant here, so write Col`, q.Where(Col("Price").Gt("Price"))),
		fails("a condition cannot be Price, which has the type float", q.Where(Col("Price"))),
		fails("a number to add up cannot be Name", q.Agg(Col("Name").Sum())),
		fails(`"2024-02-30" is not a date`, q.Where(Col("Day").Between("2024-02-30", "2025-01-01"))),
		fails(`the column "Price" must be a key of the groups`, q.GroupBy("Name").Agg(Col("Price"))),
		fails("an aggregate can only be in Agg", q.Where(Col("Price").Mean().Gt(1))),
		fails(`two columns are named "Price"`, q.Agg(Col("Price").Min(), Col("Price").Max())),
		fails("the column 1 needs a name", q.Select(1)),
		fails("ThenBy must follow OrderBy", q.ThenBy("Name")),
		fails("Desc can only be the last step", q.OrderBy(Col("Price").Desc().Mul(2))),
		fails("the constant 1 sorts nothing", q.OrderBy(1)),
		fails("a limit cannot be -1", q.Limit(-1)),
		fails("a subquery must have one column", q.Select(Scalar(q).As("all"))),
		fails("a []int is not a value", q.Where(Col("Price").In([]int{1}))),
		fails("an argument of the type float64 cannot be Name", q.Select(Apply1(ops.Exp[float64], "Name"))),
		fails("the table is nil", From((*table.Table)(nil))),
		fails("the Query is zero", q.Join(Query{})),
		fails("overflow: the result is beyond the range of the type int", of(math.MaxInt64).Select(Col("x").Add(1))),
		fails("overflow: the result is beyond the range of the type int", of(math.MinInt64, -1).Agg(Col("x").Sum())),
		fails("overflow: the result has more than 38 digits", of(nines, nines, nines, nines).Agg(Col("x").Sum())),
		fails("overflow: the result has more than 38 digits", of(decimal("18446744073709551616")).Select(Col("x").Mul(Col("x")))),
		fails("a scalar subquery gives more than one row", q.Select(Scalar(of(1, 2)).As("one"))),
		fails("integer division by zero", of(0).Select(Apply1(func(d ops.Rep[int]) ops.Rep[int] { return ops.Div(d, d) }, "x"))),
	} {
		for _, target := range []string{"interp", "c"} {
			wantError(t, m.want)(m.q.Run(t.Context(), kiln.Target(target)))
		}
	}
}

func TestLimitsRefuseQuickly(t *testing.T) {
	t.Parallel()
	q, e, grown := of(1), x, of(1.0)
	for range 60 {
		q, e, grown = q.UnionAll(q), e.Add(e), grown.With(x.Add(x))
	}
	wantError(t, "more than 1000 steps")(q.Compile(t.Context()))
	wantError(t, "more than 20000 terms")(of(1).Select(e).Compile(t.Context()))
	wantCells(t, "1.152921504606847e+18")(grown.Run(t.Context(), kiln.Target("interp")))
}
