package table_test

import (
	"math"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/kiln-dsl/kiln/dsls/table"
	"github.com/kiln-dsl/kiln/internal/testkit"
)

var (
	boolType    = table.Type{Kind: table.BoolKind}
	intType     = table.Type{Kind: table.IntKind}
	floatType   = table.Type{Kind: table.FloatKind}
	decimalType = table.Type{Kind: table.DecimalKind, Scale: 2}
	dateType    = table.Type{Kind: table.DateKind}
	timeType    = table.Type{Kind: table.TimeKind}
	stringType  = table.Type{Kind: table.StringKind}
)

func errorOf[T any](_ T, err error) error { return err }

// wantErrors checks that each error mentions its key.
func wantErrors(t *testing.T, errors map[string]error) {
	t.Helper()
	for want, err := range errors {
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got the error %v, want one with %q", err, want)
		}
	}
}

func wantEqual[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("%s: got %v, want %v", what, got, want)
	}
}

func decimal(s string) table.Decimal { return testkit.Must(table.ParseDecimal(s)) }

func column(name string, t table.Type, values ...any) *table.Column {
	return testkit.Must(table.FromValues(table.Field{Name: name, Type: t}, values))
}

func valuesOf(c *table.Column) (values []any) {
	for row := range c.Len() {
		values = append(values, c.Value(row))
	}
	return values
}

func TestTables(t *testing.T) {
	a, b := column("a", intType, int64(1)), column("b", stringType, nil)
	ab := testkit.Must(table.New(a, b))
	wantEqual(t, "Fields", ab.Fields(), []table.Field{{"a", intType}, {"b", stringType}})
	ab.Columns()[0] = b
	if testkit.Must(ab.Column("a")) != a {
		t.Error("the table changed with the slice of its columns")
	}
	var batches [][]*table.Column
	for batch, err := range ab.Batches(t.Context(), []string{"b", "a"}) {
		batches = append(batches, testkit.Must(batch, err).Columns())
	}
	if len(batches) != 1 || !slices.Equal(batches[0], []*table.Column{b, a}) {
		t.Errorf("got the batches %v, want one that shares the columns", batches)
	}
	var unknown error
	for _, err := range ab.Batches(t.Context(), []string{"aa"}) {
		unknown = err
	}
	empty := testkit.Must(table.Empty(ab.Fields()))
	wantEqual(t, "Empty", []any{empty.Len(), empty.Fields()}, []any{0, ab.Fields()})
	wantErrors(t, map[string]error{
		`the nearest is "a"`:            unknown,
		"at least one column":           errorOf(table.New()),
		`two columns are named "a"`:     errorOf(table.New(a, a)),
		`"c" has 0 rows, but "a" has 1`: errorOf(table.New(a, column("c", intType))),
		"cannot hold the type untyped":  errorOf(table.Empty([]table.Field{{Name: "x"}})),
	})
}

func TestFind(t *testing.T) {
	fields := []table.Field{{Name: "price"}, {Name: "Price"}, {Name: "quantity"}, {Name: "größe"}}
	wantEqual(t, "index", testkit.Must(table.Find(fields, "Price")), 1)
	for name, nearest := range map[string]string{"PRICE": "price", "prise": "price", "qantity": "quantity", "quantityy": "quantity", "GRÖSE": "größe"} {
		wantErrors(t, map[string]error{`no column "` + name + `"; the nearest is "` + nearest + `"`: errorOf(table.Find(fields, name))})
	}
	wantErrors(t, map[string]error{"nor any other": errorOf(table.Find(nil, "x"))})
}

func TestTypesAndDates(t *testing.T) {
	for want, typ := range map[string]table.Type{
		"bool": boolType, "int": intType, "float": floatType, "decimal(2)": decimalType,
		"date": dateType, "time": timeType, "string": stringType, "untyped": {Kind: 99},
	} {
		wantEqual(t, "name", typ.String(), want)
	}
	wantEqual(t, "before 1970", table.NewDate(1969, 12, 31), -1)
	wantEqual(t, "carried over", table.NewDate(2023, 2, 29).String(), "2023-03-01")
	wantEqual(t, "Time", table.NewDate(1600, 2, 29).Time(), time.Date(1600, 2, 29, 0, 0, 0, 0, time.UTC))
}

func TestText(t *testing.T) {
	floats := column("x", floatType, 0.1, 1e15, 1e16, 1e-6, 1e-7, 0.0, math.Inf(-1), math.NaN(), nil)
	for row, want := range []string{"0.1", "1000000000000000", "1e+16", "0.000001", "1e-07", "0", "-Inf", "NaN", ""} {
		wantEqual(t, "float", floats.Text(row), want)
	}
	moment := time.Date(2001, 2, 3, 4, 5, 6, 7999, time.FixedZone("", 3600))
	wantEqual(t, "time", column("x", timeType, moment).Text(0), "2001-02-03T03:05:06.000007Z")
}

func TestString(t *testing.T) {
	got := testkit.Must(table.New(
		column("name", stringType, "żółwik", "null", nil, "\x1b\n", "\xff"),
		column("price", decimalType, decimal("1.5"), nil, decimal("-1000"), nil, nil),
		column("ok", boolType, true, false, nil, true, true))).String()
	wantEqual(t, "table", "\n"+got, `
name         price  ok
żółwik        1.50  true
"null"        null  false
null      -1000.00  null
"\x1b\n"      null  true
"\xff"        null  true
`)
	for rows, last := range map[int]string{0: "", 50: "", 53: "(3 more)\n"} {
		got := testkit.Must(table.FromRows(make([]struct{ N int }, rows))).String()
		wantEqual(t, "long table", got, "N\n"+strings.Repeat("0\n", min(rows, 50))+last)
	}
}

func TestStringOfAVeryLongValue(t *testing.T) {
	got := testkit.Must(table.New(column("x", stringType, strings.Repeat("a", 1<<20)))).String()
	if !strings.HasPrefix(got, "x\naaa") {
		t.Errorf("the table begins %.30q", got)
	}
}
