package kiln_test

import (
	"context"
	"fmt"
	"reflect"
	"testing"

	"github.com/kiln-dsl/kiln"
	"github.com/kiln-dsl/kiln/lms"
	. "github.com/kiln-dsl/kiln/ops"
)

func column[T any](name string) Column { return Column{Name: name, Type: reflect.TypeFor[T]()} }

func dynamic[T any](x Rep[T]) Dynamic { return lms.Cast[lms.Dynamic](x) }

func TestRecordsFromASchema(t *testing.T) {
	t.Parallel()
	const awkward = "größe \"*/%n\n"
	row := must(RecordOf(column[string]("city"), column[int8](awkward), column[map[int]int]("unused"), column[float64]("price")))
	place := must(RecordOf(Columns(row)[:2]...))
	rows := reflect.MakeSlice(reflect.SliceOf(row), 4, 4)
	for i := range rows.Len() {
		rows.Index(i).Field(0).SetString("ba"[i%2:][:1])
		rows.Index(i).Field(1).SetInt(int64(i / 3))
		rows.Index(i).Field(3).SetFloat(float64(1 + i))
	}
	eachTarget(t, func(t *testing.T, target kiln.Option) {
		results := []reflect.Type{reflect.SliceOf(place), reflect.TypeFor[[]float64](), reflect.TypeFor[[]int]()}
		f := must(kiln.CompileDynamic(t.Context(), []reflect.Type{rows.Type()}, results, func(args []Dynamic) []Dynamic {
			placeOf := func(r Dynamic) Dynamic {
				return Record(place, ColumnOf[lms.Dynamic](r, "city"), ColumnOf[lms.Dynamic](r, awkward))
			}
			all := lms.Cast[[]lms.Dynamic](args[0])
			totals := byKey(GroupReduce(all, placeOf, func(r Dynamic) Real { return ColumnOf[float64](r, "price") }, Add))
			index := NewIndex(Map(all, placeOf), itself)
			sizes := Map(totals, func(g Rep[Pair[lms.Dynamic, float64]]) Int { return Len(index.Lookup(First(g))) })
			return []Dynamic{dynamic(Map(totals, First)), dynamic(Map(totals, Second)), dynamic(sizes)}
		}, target, kiln.Verify()))
		got := must(f.Call(t.Context(), rows.Interface()))
		want(t, "[[{a 0} {a 1} {b 0}] [2 4 4] [1 1 2]]")(fmt.Sprint(got), nil)
		wantError(t, failure(f.Call(t.Context(), []int{1})), "is given [[]int]")
	})
}

func TestRecordsAreSplitIntoColumns(t *testing.T) {
	t.Parallel()
	row := must(RecordOf(column[int]("used"), column[int]("dead")))
	f := bothWays(t, func(xs Ints) Ints {
		rows := NewVar(Map(xs, func(x Int) Dynamic { return Record(row, dynamic(square(x)), dynamic(Sum(Tabulate(x, square)))) }))
		When(odd(Len(xs)), func() { rows.Set(Filter(rows.Get(), func(r Dynamic) Truth { return odd(ColumnOf[int](r, "used")) })) })
		return Map(rows.Get(), func(r Dynamic) Int { return ColumnOf[int](r, "used") })
	}, []int{1, 2, 3}, []int{1, 9})
	f.WantLoops(2)
	f.WantArrays(2)
}

func TestMistakesWithDynamicTypes(t *testing.T) {
	t.Parallel()
	row := must(RecordOf(column[int]("n")))
	for message, f := range map[string]func(x Int) Int{
		"int64 is used as a float64": func(x Int) Int { return Convert[int](lms.Cast[float64](x)) },
		`no column "m" among ["n"]`:  func(x Int) Int { return ColumnOf[int](Record(row, dynamic(x)), "m") },
		"has the type int64, not":    func(x Int) Int { return Convert[int](ColumnOf[int8](Record(row, dynamic(x)), "n")) },
		"is given a value of type":   func(Int) Int { return ColumnOf[int](Record(row, lms.ConstOf("x")), "n") },
		"is compared with one of":    func(x Int) Int { return Select(Eq(dynamic(x), lms.ConstOf(1.5)), x, x) },
		"meet here: the op if":       func(x Int) Int { return lms.Cast[int](Select(odd(x), dynamic(x), lms.ConstOf(1.5))) },
		"meet here: the op setvar":   func(x Int) Int { NewVar(dynamic(x)).Set(lms.ConstOf(1.5)); return x },
		"meet here: the op scan": func(x Int) Int {
			return Len(Scan(SliceOf(dynamic(x)), lms.ConstOf(1.5), func(a, _ Dynamic) Dynamic { return a }))
		},
		"meet here: the op tabulate": func(x Int) Int { return Len(SliceOf(Splat(x, 2).Rep())) },
		"differ in their lanes":      func(x Int) Int { return Splat(x, 2).Add(Splat(x, 4)).Lane(0) },
		"from 2 to 64, and not 3":    func(x Int) Int { return Splat(x, 3).Lane(0) },
		"vectors of int64 have no":   func(x Int) Int { return Splat(x, 2).Sqrt().Lane(0) },
		"has lms.Dynamic in it":      func(x Int) Int { return lms.Cast[int](Func(itself[lms.Dynamic])(dynamic(x))) },
		"give its real type":         func(x Int) Int { lms.NewLambda(itself[lms.Dynamic]); return x },
		"cannot take or return a str": func(Int) Int {
			return External("f", func(context.Context, string) (int, error) { return 0, nil }, Const(""))
		},
	} {
		eachTarget(t, func(t *testing.T, target kiln.Option) {
			wantError(t, failure(kiln.Compile1(t.Context(), f, target)), message, "record_test.go")
		})
	}
	wantError(t, failure(kiln.Compile1(t.Context(), dynamic[int])), "use CompileDynamic")
	wantError(t, failure(kiln.CompileDynamic(t.Context(), []reflect.Type{row}, nil, func(args []Dynamic) []Dynamic { return args })), "its signature says []")
	wantError(t, failure(RecordOf(column[int]("n"), column[bool]("n"))), `two columns are named "n"`)
}
