package optiql

import (
	"cmp"
	"reflect"

	"github.com/kiln-dsl/kiln/dsls/optiql/internal/plan"
	"github.com/kiln-dsl/kiln/dsls/table"
	"github.com/kiln-dsl/kiln/lms"
	"github.com/kiln-dsl/kiln/ops"
)

type dynamic = ops.Rep[lms.Dynamic]

// Apply1 returns a staged function of a column, which is compiled into the query's loop.
//
// A and R are bool, int, int64, float64, string or table.Date, and a float64 takes any number. R may
// also be a slice of those for [Query.SelectMany], or any type for [Aggregate]. Where an argument
// is null, so is the result, and f does not run.
func Apply1[A, R any](f func(ops.Rep[A]) ops.Rep[R], a any) Expr {
	return apply(staged(func(xs []dynamic) ops.Rep[R] { return f(as[A](xs[0])) }), []any{a}, reflect.TypeFor[A]())
}

// Apply2 is [Apply1] for two columns.
func Apply2[A, B, R any](f func(ops.Rep[A], ops.Rep[B]) ops.Rep[R], a, b any) Expr {
	call := func(xs []dynamic) ops.Rep[R] { return f(as[A](xs[0]), as[B](xs[1])) }
	return apply(staged(call), []any{a, b}, reflect.TypeFor[A](), reflect.TypeFor[B]())
}

// Apply3 is [Apply1] for three columns.
func Apply3[A, B, C, R any](f func(ops.Rep[A], ops.Rep[B], ops.Rep[C]) ops.Rep[R], a, b, c any) Expr {
	call := func(xs []dynamic) ops.Rep[R] { return f(as[A](xs[0]), as[B](xs[1]), as[C](xs[2])) }
	return apply(staged(call), []any{a, b, c}, reflect.TypeFor[A](), reflect.TypeFor[B](), reflect.TypeFor[C]())
}

// Apply4 is [Apply1] for four columns.
func Apply4[A, B, C, D, R any](f func(ops.Rep[A], ops.Rep[B], ops.Rep[C], ops.Rep[D]) ops.Rep[R], a, b, c, d any) Expr {
	call := func(xs []dynamic) ops.Rep[R] { return f(as[A](xs[0]), as[B](xs[1]), as[C](xs[2]), as[D](xs[3])) }
	return apply(staged(call), []any{a, b, c, d}, reflect.TypeFor[A](), reflect.TypeFor[B](), reflect.TypeFor[C](), reflect.TypeFor[D]())
}

func staged[R any](f func([]dynamic) ops.Rep[R]) *plan.Func {
	return &plan.Func{Result: reflect.TypeFor[R](), Call: func(xs []dynamic) dynamic { return lms.Cast[lms.Dynamic](f(xs)) }}
}

func as[T any](x dynamic) ops.Rep[T] {
	if reflect.TypeFor[T]() == reflect.TypeFor[table.Date]() {
		return lms.Cast[T](ops.Convert[table.Date](lms.Cast[int64](x)))
	}
	return lms.Cast[T](x)
}

func apply(f *plan.Func, operands []any, params ...reflect.Type) Expr {
	e, args := Expr{at: here()}, columns(operands)
	for _, arg := range args {
		e.name = cmp.Or(e.name, arg.name)
	}
	e.bind = func(s *scope) *plan.Expr {
		xs := make([]*plan.Expr, len(args))
		for i, arg := range args {
			switch t, role := plan.TypeOf(params[i]), "an argument of the type "+params[i].String(); t.Kind {
			case 0:
				s.fail("the function takes a %v; it may take a bool, an int, an int64, a float64, a string or a table.Date", params[i])
			case table.FloatKind:
				xs[i] = s.cast(s.want(s.value(arg), role, numbers...), t)
			default:
				xs[i] = s.want(s.value(arg), role, t.Kind)
			}
		}
		return s.node(plan.Apply, plan.TypeOf(f.Result), f, xs...)
	}
	return e
}
