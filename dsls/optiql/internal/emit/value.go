package emit

import (
	"fmt"
	"math/big"
	"strings"

	"github.com/kiln-dsl/kiln/dsls/optiql/internal/exact"
	"github.com/kiln-dsl/kiln/dsls/optiql/internal/plan"
	"github.com/kiln-dsl/kiln/dsls/table"
	"github.com/kiln-dsl/kiln/lms"
	. "github.com/kiln-dsl/kiln/ops"
)

type (
	dynamic = Rep[lms.Dynamic]
	truth   = Rep[bool]
)

func erase[T any](x Rep[T]) dynamic { return lms.Cast[lms.Dynamic](x) }

// A shape is what is known at staging about the values of a column or an expression.
type shape struct {
	table.Type
	nullable bool
	span     exact.Range // of its numbers, or of the indices of its strings
	pool     *pool       // has its strings, unless they are staged as strings

	origin     *relation // the scan whose column it is, or nil
	identifies bool      // a row of that scan
}

// A value is one of a shape's. Under a null, the data are anything but a bad index into a pool.
type value struct {
	null truth
	data dynamic // a bool, a float64, a string, an int64, or a Pair of words if the span is wide
}

func present[T any](x Rep[T]) value { return value{Const(false), erase(x)} }

func (v value) bool() truth         { return lms.Cast[bool](v.data) }
func (v value) int64() Rep[int64]   { return lms.Cast[int64](v.data) }
func (v value) float() Rep[float64] { return lms.Cast[float64](v.data) }
func (v value) isTrue() truth       { return And(Not(v.null), v.bool()) }
func (v value) isFalse() truth      { return And(Not(v.null), Not(v.bool())) }

// limit returns the range of a type that is stored as integers.
func limit(t table.Type) exact.Range {
	switch t.Kind {
	case table.DecimalKind:
		return exact.Decimal
	case table.DateKind:
		return exact.Int32
	}
	return exact.Int64
}

// anyOf returns the shape of which only the type is known.
func anyOf(t table.Type, nullable bool) shape {
	return shape{Type: t, nullable: nullable, span: limit(t)}
}

func (s shape) isExact() bool {
	return s.Kind == table.IntKind || s.Kind == table.DecimalKind || s.Kind == table.DateKind || s.Kind == table.TimeKind
}

func (s shape) isCoded() bool { return s.pool != nil && s.pool.ordered }

func (s shape) num(v value) exact.Num {
	if !s.span.Wide() {
		return exact.Of(v.int64(), s.span)
	}
	high, low := Unpair(lms.Cast[Pair[int64, uint64]](v.data))
	return exact.OfWords(high, low, s.span)
}

func (s shape) fromNum(x exact.Num) dynamic {
	if !s.span.Wide() {
		return erase(x.Int64())
	}
	return erase(MakePair(x.Words()))
}

func (s shape) text(v value) Rep[string] {
	if s.pool != nil {
		return s.pool.at(Convert[int](v.int64()))
	}
	return lms.Cast[string](v.data)
}

func (s shape) zero() dynamic {
	switch {
	case s.Kind == table.BoolKind:
		return erase(Const(false))
	case s.Kind == table.FloatKind:
		return erase(Const(0.0))
	case s.Kind == table.StringKind && s.pool == nil:
		return erase(Const(""))
	}
	return s.fromNum(exact.Constant(new(big.Int)))
}

func (s shape) null() value { return value{Const(true), s.zero()} }

func (s shape) orNull() shape {
	s.nullable = true
	return s
}

// pack returns v as one staged value, for a record or a branch.
func (s shape) pack(v value) dynamic {
	if s.nullable {
		return erase(MakePair(v.null, v.data))
	}
	return v.data
}

func (s shape) unpack(x dynamic) value {
	if !s.nullable {
		return present(x)
	}
	null, data := Unpair(lms.Cast[Pair[bool, lms.Dynamic]](x))
	return value{null, data}
}

// branch stages one of two values, of which only the chosen one is computed.
func (s shape) branch(c truth, then, otherwise func() value) value {
	return s.unpack(If(c, func() dynamic { return s.pack(then()) }, func() dynamic { return s.pack(otherwise()) }))
}

// common returns a shape that can hold the values of two, which have one type.
func common(a, b shape) shape {
	s := shape{Type: a.Type, nullable: a.nullable || b.nullable, span: a.span.Union(b.span)}
	if a.pool == b.pool {
		s.pool = a.pool
	} else {
		s.span = exact.Int64
	}
	return s
}

// from returns a value of another shape, which s can hold.
func (s shape) from(other shape, v value) value {
	switch {
	case s.isExact():
		v.data = s.fromNum(other.num(v))
	case s.pool != other.pool:
		v.data = erase(other.text(v))
	}
	return v
}

// at attributes what f stages to a line of the user's, if that is known.
func at[T any](pos plan.Pos, f func() T) (x T) {
	if pos.File == "" {
		return f()
	}
	lms.At(pos.File, pos.Line, func() { x = f() })
	return x
}

// check returns the data, or fails unless ok.
func check[T any](data Rep[T], ok truth, pos plan.Pos, message string) Rep[T] {
	return at(pos, func() Rep[T] { return Check(data, ok, strings.ReplaceAll(message, "%", "%%")) })
}

func overflows(t table.Type) string {
	if t.Kind == table.DecimalKind {
		return fmt.Sprintf("overflow: the result has more than %d digits", table.MaxDigits)
	}
	return fmt.Sprintf("overflow: the result is beyond the range of the type %v", t)
}

// tuple returns any number of values as one.
func tuple(xs ...dynamic) dynamic {
	switch n := len(xs); n {
	case 0:
		return erase(Const(struct{}{}))
	case 1:
		return xs[0]
	default:
		return erase(MakePair(tuple(xs[:n/2]...), tuple(xs[n/2:]...)))
	}
}

// untuple is the inverse of tuple.
func untuple(x dynamic, n int) []dynamic {
	if n <= 1 {
		return []dynamic{x}[:n]
	}
	return append(untuple(first(x), n/2), untuple(second(x), n-n/2)...)
}

func first(pair dynamic) dynamic  { return First(lms.Cast[Pair[lms.Dynamic, lms.Dynamic]](pair)) }
func second(pair dynamic) dynamic { return Second(lms.Cast[Pair[lms.Dynamic, lms.Dynamic]](pair)) }

func mapped[T, U any](xs []T, f func(T) U) []U {
	ys := make([]U, len(xs))
	for i, x := range xs {
		ys[i] = f(x)
	}
	return ys
}
