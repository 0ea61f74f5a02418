package table_test

import (
	"database/sql"
	"fmt"
	"math"
	"reflect"
	"testing"
	"time"

	"github.com/kiln-dsl/kiln/dsls/table"
	"github.com/kiln-dsl/kiln/internal/testkit"
)

// roundTrip checks values of T as they are, behind pointers, and in sql.Null.
func roundTrip[T any](t *testing.T, want table.Type, values ...T) {
	t.Helper()
	type row struct {
		Plain   T
		Pointer *T
		Null    sql.Null[T]
	}
	rows := []row{{Plain: values[0]}}
	for _, v := range values {
		rows = append(rows, row{v, &v, sql.Null[T]{V: v, Valid: true}})
	}
	got, name := testkit.Must(table.FromRows(rows)), reflect.TypeFor[T]().String()
	wantEqual(t, name, got.Fields(), []table.Field{{"Plain", want}, {"Pointer", want}, {"Null", want}})
	wantEqual(t, name, testkit.Must(table.Rows[row](got)), rows)
	wantEqual(t, name, table.KindOf(reflect.TypeFor[T]()), want.Kind)
}

func TestEveryFieldType(t *testing.T) {
	type label string
	roundTrip(t, boolType, true, false)
	roundTrip(t, intType, -1, math.MaxInt)
	roundTrip[int8](t, intType, math.MinInt8, math.MaxInt8)
	roundTrip[int16](t, intType, math.MinInt16, math.MaxInt16)
	roundTrip[int32](t, intType, math.MinInt32, math.MaxInt32)
	roundTrip[int64](t, intType, math.MinInt64, math.MaxInt64)
	roundTrip[uint](t, intType, 0, math.MaxInt)
	roundTrip[uint8](t, intType, 0, math.MaxUint8)
	roundTrip[uint16](t, intType, 0, math.MaxUint16)
	roundTrip[uint32](t, intType, 0, math.MaxUint32)
	roundTrip[uint64](t, intType, 0, math.MaxInt64)
	roundTrip(t, intType, time.Hour)
	roundTrip[float32](t, floatType, 0.1, math.MaxFloat32)
	roundTrip(t, floatType, 0.1, math.Inf(-1))
	roundTrip(t, stringType, "b", "", "\xff")
	roundTrip[label](t, stringType, "x")
	roundTrip(t, decimalType, decimal("-0.01"), decimal("123456789012345678901234567890.12"))
	roundTrip[table.Date](t, dateType, math.MinInt32, 0, math.MaxInt32)
	roundTrip(t, timeType, time.Time{}, time.UnixMicro(-1).UTC())
}

func TestOlderSQLNulls(t *testing.T) {
	type row struct {
		S sql.NullString
		B sql.NullByte
		T sql.NullTime
	}
	rows := []row{{}, {sql.NullString{Valid: true}, sql.NullByte{Byte: 200, Valid: true}, sql.NullTime{Time: time.Unix(1, 0).UTC(), Valid: true}}}
	wantEqual(t, "rows", testkit.Must(table.Rows[row](testkit.Must(table.FromRows(rows)))), rows)
}

func TestTagsAndEmbedding(t *testing.T) {
	type inner struct{ Deep int }
	type Middle struct {
		inner
		City string `kiln:"town"`
	}
	type row struct {
		ID int `kiln:"id"`
		Middle
		table.Date
		Skipped []int `kiln:"-"`
		private int
	}
	got := testkit.Must(table.FromRows([]row{{1, Middle{inner{2}, "Oslo"}, 3, []int{4}, 5}}))
	wantEqual(t, "fields", got.Fields(), []table.Field{{"id", intType}, {"Deep", intType}, {"town", stringType}, {"Date", dateType}})
	wantEqual(t, "rows", testkit.Must(table.Rows[row](got)), []row{{1, Middle{inner{2}, "Oslo"}, 3, nil, 0}})
}

func TestDecimalsTakeTheLargestScale(t *testing.T) {
	got := testkit.Must(table.FromRows([]struct{ X *table.Decimal }{{new(decimal("1"))}, {}, {new(decimal("0.125"))}}))
	wantEqual(t, "values", fmt.Sprint(valuesOf(got.Columns()[0])), "[1.000 <nil> 0.125]")
}

func TestFromRowsErrors(t *testing.T) {
	type Inner struct{ X int }
	wantErrors(t, map[string]error{
		"must be a struct, not int":       errorOf(table.FromRows([]int{1})),
		"must be a struct, not *":         errorOf(table.FromRows([]*Inner{})),
		"at least one column":             errorOf(table.FromRows([]struct{}{})),
		"the type []uint8; tag it":        errorOf(table.FromRows([]struct{ X []byte }{})),
		"the type **int":                  errorOf(table.FromRows([]struct{ X **int }{})),
		"the field Named":                 errorOf(table.FromRows([]struct{ Named Inner }{})),
		"the field Inner":                 errorOf(table.FromRows([]struct{ *Inner }{})),
		"18446744073709551615 at index 1": errorOf(table.FromRows([]struct{ X uint64 }{{0}, {math.MaxUint64}})),
		"decimal(38), which cannot hold":  errorOf(table.FromRows([]struct{ X table.Decimal }{{decimal("1")}, {table.Decimal{Scale: 38}}})),
		`two columns are named "X"`: errorOf(table.FromRows([]struct {
			X int
			Y int `kiln:"X"`
		}{})),
	})
}

// as reads a column of one value into a field of type T.
func as[T any](t table.Type, v any) (x T, _ error) {
	rows, err := table.Rows[struct{ X T }](testkit.Must(table.New(column("X", t, v))))
	if err != nil {
		return x, err
	}
	return rows[0].X, nil
}

func TestRowsConverts(t *testing.T) {
	wantEqual(t, "int as float", testkit.Must(as[float32](intType, int64(3))), 3)
	wantEqual(t, "decimal as float", testkit.Must(as[float64](decimalType, decimal("0.1"))), 0.1)
	wantEqual(t, "whole decimal as int", testkit.Must(as[int8](decimalType, decimal("-3"))), -3)
	wantEqual(t, "int as decimal", testkit.Must(as[table.Decimal](intType, int64(-3))), decimal("-3"))
	wantEqual(t, "date as time", testkit.Must(as[time.Time](dateType, table.Date(1))), time.Unix(86400, 0).UTC())
	wantErrors(t, map[string]error{
		"the int null at index 0, which a field of type int cannot": errorOf(as[int](intType, nil)),
		"the int 128":                         errorOf(as[int8](intType, int64(128))),
		"the int 256":                         errorOf(as[*uint8](intType, int64(256))),
		"the int -1":                          errorOf(as[uint64](intType, int64(-1))),
		"the int 65":                          errorOf(as[string](intType, int64(65))),
		"the int 7":                           errorOf(as[table.Date](intType, int64(7))),
		"the float 1.5":                       errorOf(as[int](floatType, 1.5)),
		"the decimal(2) 1.50":                 errorOf(as[int](decimalType, decimal("1.5"))),
		"the decimal(2) 9223372036854775808.": errorOf(as[int64](decimalType, decimal("9223372036854775808"))),
		"the date 1970-01-02":                 errorOf(as[int32](dateType, table.Date(1))),
		"the time 1970":                       errorOf(as[table.Date](timeType, time.Unix(1, 0))),
		"no column can hold":                  errorOf(as[any](intType, int64(1))),
	})
}

func TestRowsMatchesNames(t *testing.T) {
	one, two := int64(1), int64(2)
	from := testkit.Must(table.New(column("order_key", intType, one), column("a_b", intType, one), column("AB", intType, two)))
	type row struct{ OrderKey, AB int }
	wantEqual(t, "rows", testkit.Must(table.Rows[row](from)), []row{{1, 2}})
	wantErrors(t, map[string]error{
		`no column "Ab"`:             errorOf(table.Rows[struct{ Ab int }](from)), // two are alike
		`the nearest is "order_key"`: errorOf(table.Rows[struct{ OrderKeys int }](from)),
	})
}
