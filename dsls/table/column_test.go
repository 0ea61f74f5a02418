package table_test

import (
	"cmp"
	"fmt"
	"math"
	"math/rand/v2"
	"reflect"
	"slices"
	"testing"
	"time"

	"github.com/kiln-dsl/kiln/dsls/table"
	"github.com/kiln-dsl/kiln/internal/testkit"
)

func newColumn(d table.Data) *table.Column { return testkit.Must(table.NewColumn("x", d)) }

func concat(parts ...*table.Column) *table.Column {
	var tables []*table.Table
	for _, p := range parts {
		tables = append(tables, testkit.Must(table.New(p)))
	}
	return testkit.Must(table.Concat(tables...)).Columns()[0]
}

func TestNewColumnRefusals(t *testing.T) {
	ab, limit := table.NewTexts([]string{"a", "b"}), table.Int128{Lo: 0x098a224000000000, Hi: 0x4b3b4ca85a86c47a} // 10^38
	for want, cases := range map[string][]table.Data{
		"cannot hold the type": {
			{Type: intType}, {Type: intType, Values: []int{1}}, {Type: intType, Values: []float64{1}}, {Type: intType, Values: []table.Int128{}},
			{Type: boolType, Values: []int8{1}}, {Type: floatType, Values: []int64{1}}, {Type: stringType, Values: []bool{true}},
			{Values: []int8{1}}, {Type: table.Type{Kind: table.IntKind, Scale: 1}, Values: []int8{1}},
			{Type: table.Type{Kind: table.DecimalKind, Scale: 39}, Values: []int8{1}},
			{Type: table.Type{Kind: table.DecimalKind, Scale: -1}, Values: []int8{1}},
		},
		"has offsets that do not divide": {
			{Type: stringType, Texts: table.Texts{Bytes: "ab", Offsets: []int32{0, 3}}},
			{Type: stringType, Texts: table.Texts{Bytes: "ab", Offsets: []int64{-1, 1}}},
			{Type: stringType, Texts: table.Texts{Bytes: "ab", Offsets: []int32{0, 2, 1}}},
			{Type: stringType, Texts: table.Texts{Bytes: "ab", Offsets: []int{0, 2}}},
		},
		"has 2 values, but says of 1": {{Type: stringType, Texts: ab, Nulls: []bool{false}}},
		"holds integers from": {
			{Type: stringType, Texts: ab, Values: []int8{2}}, {Type: stringType, Texts: ab, Values: []int8{-1}}, {Type: stringType, Values: []int8{0}},
			{Type: dateType, Values: []int64{math.MaxInt32 + 1}}, {Type: decimalType, Values: []table.Int128{limit}},
			{Type: decimalType, Values: []table.Int128{{Lo: -limit.Lo, Hi: ^limit.Hi}}},
		},
	} {
		for _, d := range cases {
			wantErrors(t, map[string]error{`"x" ` + want: errorOf(table.NewColumn("x", d))})
		}
	}
}

func TestNewColumn(t *testing.T) {
	codes := []int64{1, 99, 0}
	c := newColumn(table.Data{Type: stringType, Values: codes, Texts: table.NewTexts([]string{"a", "b"}), Nulls: []bool{false, true, false}})
	wantEqual(t, "anything may stand for a null", valuesOf(c), []any{"b", nil, "a"})
	wantEqual(t, "shared", &c.Data().Values.([]int64)[0] == &codes[0], true)

	c = newColumn(table.Data{Type: stringType, Values: []int8{0, 1, 2}, Texts: table.NewTexts([]string{"z", "a", "z"}), Nulls: make([]bool, 3)})
	wantEqual(t, "recoded", c.Data(), table.Data{Type: stringType, Values: []int8{1, 0, 1}, Texts: table.NewTexts([]string{"a", "z"})})
}

func TestFromValues(t *testing.T) {
	wantEqual(t, "rescaled", valuesOf(column("x", decimalType, decimal("1"), nil, decimal("2.500"))), []any{decimal("1.00"), nil, decimal("2.50")})
	refusal := func(t table.Type, v any) error {
		return errorOf(table.FromValues(table.Field{Name: "x", Type: t}, []any{nil, v}))
	}
	wantErrors(t, map[string]error{
		"the int 1 at index 1": refusal(intType, 1),
		"0.001 at index 1":     refusal(decimalType, decimal("0.001")),
		"the time.Time":        refusal(timeType, time.Date(300000, 1, 1, 0, 0, 0, 0, time.UTC)),
	})
}

func convert[T int8 | int16 | int32 | int64](xs []int64) any {
	out := make([]T, len(xs))
	for i, x := range xs {
		out[i] = T(x)
	}
	return out
}

var layouts = []func([]int64) any{convert[int8], convert[int16], convert[int32], convert[int64]}

// randomColumn has any layout that suits its type, and rubbish under its nulls.
func randomColumn(random *rand.Rand, t table.Type) *table.Column {
	xs, d := make([]int64, random.IntN(12)), table.Data{Type: t}
	shift, nullable := []int{0, 31, 32, 48, 55, 56, 61}[random.IntN(7)], random.IntN(2) == 0
	words := make([]string, len(xs))
	for i := range xs {
		xs[i], words[i] = int64(random.Uint64())>>shift, "abcd"[random.IntN(3):2+random.IntN(3)]
		d.Nulls = append(d.Nulls, nullable && random.IntN(3) == 0)
		if t == stringType && !d.Nulls[i] {
			xs[i] = random.Int64N(int64(len(xs)))
		}
	}
	if t != stringType && random.IntN(3) == 0 {
		slices.Sort(xs)
	}
	d.Values = layouts[random.IntN(4)](xs)
	var bools []bool
	var floats []float64
	var wide []table.Int128
	for _, x := range xs {
		bools, floats = append(bools, x > 0), append(floats, float64(x))
		wide = append(wide, table.Int128{Lo: uint64(x), Hi: x >> 62})
	}
	switch other := random.IntN(2) == 0; {
	case t == boolType:
		d.Values = bools
	case t == floatType:
		d.Values = floats
	case t == decimalType && other:
		d.Values = wide
	case t == dateType:
		d.Values = layouts[random.IntN(3)](xs)
	case t == stringType:
		if d.Texts = table.NewTexts(words); other {
			d.Values = nil
		}
	}
	return newColumn(d)
}

var allTypes = []table.Type{boolType, intType, floatType, decimalType, dateType, timeType, stringType}

// integersOf returns the integers or codes that are not null, and whether the layout has any.
func integersOf(c *table.Column) (xs []table.Int128, ok bool) {
	if c.Data().Values == nil || c.Type() == boolType || c.Type() == floatType {
		return nil, false
	}
	for row := range c.Len() {
		switch v := reflect.ValueOf(c.Data().Values).Index(row); {
		case c.Value(row) == nil:
		case v.CanInt():
			xs = append(xs, table.Int128{Lo: uint64(v.Int()), Hi: v.Int() >> 63})
		default:
			xs = append(xs, v.Interface().(table.Int128))
		}
	}
	return xs, true
}

func compare(x, y table.Int128) int { return cmp.Or(cmp.Compare(x.Hi, y.Hi), cmp.Compare(x.Lo, y.Lo)) }

func checkStats(t *testing.T, c *table.Column) {
	t.Helper()
	got, counts := c.Stats(), map[any]int{}
	for _, v := range valuesOf(c) {
		counts[v]++
	}
	want := table.Stats{Nulls: counts[nil], Distinct: got.Distinct}
	delete(counts, nil)
	if xs, _ := integersOf(c); len(xs) > 0 {
		want.Min, want.Max = slices.MinFunc(xs, compare), slices.MaxFunc(xs, compare)
		want.Sorted = want.Nulls == 0 && slices.IsSortedFunc(xs, compare)
		if _, wide := c.Data().Values.([]table.Int128); wide {
			want.Sorted = want.Sorted && got.Sorted // see TestSortedWideDecimals
		}
		want.Unique = got.Unique && len(counts) == c.Len()
	}
	if got != want || got.Distinct < len(counts) || got.Distinct > c.Len()-want.Nulls {
		t.Fatalf("%v has %+v, want %+v and at least %d distinct", c.Data(), got, want, len(counts))
	}
}

func TestStatsAgainstBruteForce(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for i := range 5000 {
		checkStats(t, randomColumn(random, allTypes[i%len(allTypes)]))
	}
}

func TestKeysAreKnownToBeUnique(t *testing.T) {
	for _, keys := range [][]int64{{5}, {math.MinInt64, 0, math.MaxInt64}, {3, 1, 2}, {100, -20, 7}} {
		c := newColumn(table.Data{Type: intType, Values: keys})
		checkStats(t, c)
		wantEqual(t, fmt.Sprint(keys), c.Stats().Unique, true)
	}
}

func TestConcat(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 3))
	for i := range 3000 {
		parts := make([]*table.Column, 1+random.IntN(3))
		var want []any
		for k := range parts {
			parts[k] = randomColumn(random, allTypes[i%len(allTypes)])
			want = append(want, valuesOf(parts[k])...)
		}
		got := concat(parts...)
		if !slices.Equal(valuesOf(got), want) {
			t.Fatalf("got %v, want %v", valuesOf(got), want)
		}
		checkStats(t, got)
		checkCompact(t, got)
	}
}

func checkCompact(t *testing.T, c *table.Column) {
	t.Helper()
	d := c.Data()
	xs, integers := integersOf(c)
	if c.Type() == stringType && !integers || d.Nulls != nil && c.Stats().Nulls == 0 {
		t.Fatalf("%v is not compact", d)
	}
	for i := 1; i < d.Texts.Len(); i++ {
		if d.Texts.At(i-1) >= d.Texts.At(i) {
			t.Fatalf("the dictionary %v does not ascend", d.Texts)
		}
	}
	bytes := 1
	for _, x := range xs {
		n := x.Big()
		if n.Sign() < 0 {
			n.Not(n)
		}
		for n.BitLen() >= 8*bytes {
			bytes *= 2
		}
	}
	if integers && int(reflect.TypeOf(d.Values).Elem().Size()) != bytes {
		t.Fatalf("%v is held as %T, where %d bytes suit", d, d.Values, bytes)
	}
}

func numerals(n int) table.Texts {
	texts := make([]string, n)
	for i := range texts {
		texts[i] = fmt.Sprintf("%05d", i)
	}
	return table.NewTexts(texts)
}

func TestConcatAtTheLargestDictionary(t *testing.T) {
	for n, coded := range map[int]bool{math.MaxInt16: true, math.MaxInt16 + 1: false} {
		many := newColumn(table.Data{Type: stringType, Texts: numerals(n)})
		few := newColumn(table.Data{Type: stringType, Texts: numerals(2), Values: []int8{1, -7}, Nulls: []bool{false, true}})
		if got := concat(few, many); (got.Data().Values != nil) != coded || !slices.Equal(valuesOf(got), append(valuesOf(few), valuesOf(many)...)) {
			t.Errorf("%d strings are held as %T, or have changed", n, got.Data().Values)
		}
	}
}

func TestConcatCodesFewStringsOfALargeDictionary(t *testing.T) {
	checkCompact(t, concat(newColumn(table.Data{Type: stringType, Texts: numerals(40000), Values: []int8{1, 1, 2}})))
}

func TestConcatErrors(t *testing.T) {
	of := func(name string, t table.Type) *table.Table { return testkit.Must(table.New(column(name, t))) }
	wantErrors(t, map[string]error{
		"no tables":                errorOf(table.Concat()),
		"another [{b int}]":        errorOf(table.Concat(of("a", intType), of("b", intType))),
		"another [{a decimal(0)}]": errorOf(table.Concat(of("a", decimalType), of("a", table.Type{Kind: table.DecimalKind}))),
	})
}
