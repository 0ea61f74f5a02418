package emit_test

import (
	"cmp"
	"fmt"
	"math"
	"math/big"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"

	. "github.com/kiln-dsl/kiln/dsls/optiql"
	"github.com/kiln-dsl/kiln/dsls/table"
	"github.com/kiln-dsl/kiln/ops"
)

// A row holds nil, a bool, a float64, a string, or a *big.Rat for any exact type.
type row map[string]any

// A term is an expression, beside its meaning for one row.
type term struct {
	Expr
	kind   table.Kind
	digits int  // bounds its size before the point, so that nothing overflows
	rough  bool // a sum of such floats would depend on its order
	eval   func(row) any
}

// A maker makes the same query for any data.
type maker struct {
	*rand.Rand
	tables []relation
	names  int
}

func pick[T any](m *maker, xs ...T) T { return xs[m.IntN(len(xs))] }

func order(a, b any) int {
	switch x := a.(type) {
	case *big.Rat:
		return x.Cmp(b.(*big.Rat))
	case float64:
		return cmp.Compare(-b.(float64), -x) // NaN is the greatest
	case bool:
		return strings.Compare(fmt.Sprint(a), fmt.Sprint(b))
	}
	return strings.Compare(a.(string), b.(string))
}

// modelled turns what a table holds into what a row does.
func modelled(v any) any {
	switch x := v.(type) {
	case int64:
		return big.NewRat(x, 1)
	case table.Date:
		return big.NewRat(int64(x), 1)
	case table.Decimal:
		r, _ := new(big.Rat).SetString(x.String())
		return r
	}
	return v
}

var kinds = []table.Kind{table.IntKind, table.IntKind, table.IntKind, table.DecimalKind, table.FloatKind, table.StringKind, table.DateKind, table.BoolKind}

// sample returns a value of a kind, which may be far from the others.
func sample(r *rand.Rand, kind table.Kind, far bool) any {
	n := int64(r.IntN(6) - 1)
	switch far = far && r.IntN(3) == 0; kind {
	case table.BoolKind:
		return n%2 == 0
	case table.FloatKind:
		return []float64{-1.5, 0, 1, 2, 2.5, math.NaN()}[n+1]
	case table.StringKind:
		return []string{"", "a", "ab", "bä", "äba", "a%b"}[n+1]
	case table.DateKind:
		return table.Date(n * map[bool]int64{false: 29, true: 100_003}[far])
	case table.DecimalKind:
		d, _ := table.ParseDecimal(fmt.Sprint(n, map[bool]string{false: ".5", true: "0000000000000000000000.0"}[far]))
		return d
	}
	return n * map[bool]int64{false: 1, true: 1e11}[far]
}

func digitsOf(kind table.Kind) int {
	return map[table.Kind]int{table.IntKind: 12, table.DecimalKind: 24}[kind]
}

func strict(f func(xs []any) any, args ...term) func(row) any {
	return func(r row) any {
		xs := make([]any, len(args))
		for i, arg := range args {
			if xs[i] = arg.eval(r); xs[i] == nil {
				return nil
			}
		}
		return f(xs)
	}
}

func condition(e Expr, eval func(row) any) term {
	return term{Expr: e, kind: table.BoolKind, eval: eval}
}

func (m *maker) leaf(columns []column, kind table.Kind) term {
	fitting := slices.DeleteFunc(slices.Clone(columns), func(c column) bool { return c.kind != kind })
	if len(fitting) > 0 && m.IntN(5) > 0 {
		return pick(m, fitting...).term()
	}
	v := sample(m.Rand, kind, m.IntN(4) == 0)
	t := term{Lit(v), kind, digitsOf(kind), false, func(row) any { return modelled(v) }}
	if m.IntN(4) == 0 && kind != table.DecimalKind && kind != table.FloatKind {
		t.Expr = Param(m.name(), v)
	}
	return t
}

func (m *maker) term(columns []column, kind table.Kind, depth int) term {
	sub := func(kind table.Kind) term { return m.term(columns, kind, depth-1) }
	switch choice := m.IntN(8); {
	case depth <= 0 || choice < 2 && kind != table.BoolKind:
		return m.leaf(columns, kind)
	case choice == 2:
		c, a, b := sub(table.BoolKind), sub(kind), sub(kind)
		if m.IntN(3) == 0 {
			b.Expr, b.eval = Lit(nil), func(row) any { return nil }
		}
		return term{Case(c.Expr, a.Expr, b.Expr), kind, max(a.digits, b.digits), a.rough || b.rough, func(r row) any {
			if c.eval(r) == true {
				return a.eval(r)
			}
			return b.eval(r)
		}}
	case choice == 7 && kind != table.BoolKind:
		a, b := sub(kind), sub(kind)
		return term{a.IfNull(b.Expr), kind, max(a.digits, b.digits), a.rough || b.rough, func(r row) any { return cmp.Or(a.eval(r), b.eval(r)) }}
	case kind == table.BoolKind:
		return m.test(sub)
	case kind == table.StringKind:
		s, start, length := sub(kind), m.IntN(3), m.IntN(3)
		return term{Expr: s.Substring(start, length), kind: kind, eval: strict(func(xs []any) any {
			runes := []rune(xs[0].(string))
			return string(runes[min(start, len(runes)):min(start+length, len(runes))])
		}, s)}
	case kind == table.IntKind && choice == 3:
		d, part := sub(table.DateKind), m.IntN(3)
		return term{[]Expr{d.Year(), d.Month(), d.Day()}[part], kind, 5, false, strict(func(xs []any) any {
			year, month, day := table.Date(xs[0].(*big.Rat).Num().Int64()).Time().Date()
			return big.NewRat(int64([]int{year, int(month), day}[part]), 1)
		}, d)}
	case kind == table.IntKind && choice == 4:
		x := sub(kind)
		return term{Apply1(ops.Abs[int64], x.Expr), kind, x.digits, false, strict(func(xs []any) any { return new(big.Rat).Abs(xs[0].(*big.Rat)) }, x)}
	case kind == table.FloatKind:
		a, b := sub(kind), sub(kind)
		return term{a.Div(b.Expr), kind, 0, true, strict(func(xs []any) any {
			if xs[1] == 0.0 {
				return nil
			}
			return xs[0].(float64) / xs[1].(float64)
		}, a, b)}
	}
	if kind == table.DateKind {
		d := sub(kind)
		return term{Expr: d.Add(31), kind: kind, eval: strict(func(xs []any) any { return total([]any{xs[0], big.NewRat(31, 1)}) }, d)}
	}
	return m.arithmetic(sub(kind), sub(pick(m, table.IntKind, kind)))
}

func (m *maker) arithmetic(a, b term) term {
	with := func(e Expr, digits int, op func(z, x, y *big.Rat) *big.Rat) term {
		return term{e, a.kind, digits, false, strict(func(xs []any) any { return op(new(big.Rat), xs[0].(*big.Rat), xs[1].(*big.Rat)) }, a, b)}
	}
	switch room, digits := digitsOf(a.kind)+5, max(a.digits, b.digits)+1; {
	case digits > room:
		return a
	case b.kind == table.IntKind && a.digits+b.digits <= 36 && a.kind == table.DecimalKind:
		return with(a.Mul(b.Expr), a.digits+b.digits, (*big.Rat).Mul)
	case m.IntN(2) == 0:
		return with(a.Add(b.Expr), digits, (*big.Rat).Add)
	default:
		return with(a.Sub(b.Expr), digits, (*big.Rat).Sub)
	}
}

// either is SQL's OR of any number of values.
func either(values ...any) any {
	if slices.Contains(values, true) {
		return true
	} else if slices.Contains(values, nil) {
		return nil
	}
	return false
}

func not(v any) any {
	if v == nil {
		return nil
	}
	return v == false
}

func equal(a, b any) any {
	if a == nil || b == nil {
		return nil
	}
	return order(a, b) == 0
}

func (m *maker) test(sub func(table.Kind) term) term {
	kind := pick(m, kinds...)
	switch m.IntN(12) {
	case 0, 1:
		a, b := sub(table.BoolKind), sub(table.BoolKind)
		return condition(a.Or(b.Expr), func(r row) any { return either(a.eval(r), b.eval(r)) })
	case 2:
		a, b := sub(table.BoolKind), sub(table.BoolKind)
		return condition(a.And(b.Expr), func(r row) any { return not(either(not(a.eval(r)), not(b.eval(r)))) })
	case 3:
		a := sub(table.BoolKind)
		return condition(a.Not(), func(r row) any { return not(a.eval(r)) })
	case 4:
		a := sub(kind)
		return condition(a.IsNull(), func(r row) any { return a.eval(r) == nil })
	case 5:
		s, pattern := sub(table.StringKind), pick(m, "", "%", "a", "_")+pick(m, "", "%", "b", "_", "ä", `\%`)+pick(m, "", "%", "b", "_", "%a")
		like := regexp.MustCompile("^" + strings.NewReplacer(`\%`, "%", "%", ".*", "_", ".").Replace(pattern) + "$")
		return condition(s.Like(pattern), strict(func(xs []any) any { return like.MatchString(xs[0].(string)) }, s))
	case 6:
		a, other := sub(kind), m.filter(m.scan())
		b := m.leaf(other.columns, kind)
		return condition(a.InQuery(other.Select(b.As("x"))), func(r row) any {
			var found []any
			for _, o := range other.rows {
				found = append(found, equal(a.eval(r), b.eval(o)))
			}
			return either(found...)
		})
	}
	a, b, which := sub(kind), sub(kind), m.IntN(6)
	if kind == table.IntKind && m.IntN(4) == 0 {
		b = sub(table.DecimalKind)
	} else if m.IntN(6) == 0 {
		other := m.filter(m.scan())
		x := m.leaf(other.columns, kind)
		least := extreme(values(x, other.rows), -1)
		b.Expr, b.eval = Scalar(other.Agg(x.Min().As("x"))), func(row) any { return least }
	}
	return condition([]func(any) Expr{a.Eq, a.Ne, a.Lt, a.Le, a.Gt, a.Ge}[which](b.Expr), strict(func(xs []any) any {
		c := order(xs[0], xs[1])
		return []bool{c == 0, c != 0, c < 0, c <= 0, c > 0, c >= 0}[which]
	}, a, b))
}

// values returns those that are not null.
func values(t term, rows []row) (xs []any) {
	for _, r := range rows {
		if x := t.eval(r); x != nil {
			xs = append(xs, x)
		}
	}
	return xs
}

func extreme(xs []any, sign int) any {
	if len(xs) == 0 {
		return nil
	}
	return slices.MaxFunc(xs, func(a, b any) int { return sign * order(a, b) })
}

func total(xs []any) (sum any) {
	for _, x := range xs {
		switch s := sum.(type) {
		case nil:
			sum = x
		case float64:
			sum = s + x.(float64)
		case *big.Rat:
			sum = new(big.Rat).Add(s, x.(*big.Rat))
		}
	}
	return sum
}

// aggregate returns a term whose eval is unused, and its meaning for a group.
func (m *maker) aggregate(in relation) (term, func([]row) any) {
	x := m.term(in.columns, pick(m, kinds...), 1)
	count := func(e Expr, n func([]row) int) (term, func([]row) any) {
		return term{Expr: e, kind: table.IntKind, digits: 6}, func(rows []row) any { return big.NewRat(int64(n(rows)), 1) }
	}
	as := func(e Expr, more int) term { return term{e, x.kind, x.digits + more, x.rough, nil} }
	adds := x.kind == table.FloatKind && !x.rough || x.kind == table.IntKind && x.digits < 14 || x.kind == table.DecimalKind && x.digits < 30
	switch choice := m.IntN(9); {
	case choice == 0:
		return count(Count(), func(rows []row) int { return len(rows) })
	case choice == 1:
		return count(x.Count(), func(rows []row) int { return len(values(x, rows)) })
	case choice == 2:
		return count(x.CountDistinct(), func(rows []row) int {
			return len(slices.CompactFunc(slices.SortedFunc(slices.Values(values(x, rows)), order), func(a, b any) bool { return order(a, b) == 0 }))
		})
	case choice == 3 && in.ordered:
		return as(x.First(), 0), func(rows []row) any {
			if len(rows) == 0 {
				return nil
			}
			return x.eval(rows[0])
		}
	case choice == 4 && in.ordered && x.kind == table.IntKind:
		last := Aggregate(Apply1(ops.Rep[int64].Rep, x.Expr), func(_, b ops.Rep[int64]) ops.Rep[int64] { return b }, ops.Rep[int64].Rep)
		return as(last, 0), func(rows []row) any {
			xs := slices.Insert(values(x, rows), 0, nil)
			return xs[len(xs)-1]
		}
	case choice > 4 && adds:
		return as(x.Sum(), 4), func(rows []row) any { return total(values(x, rows)) }
	case choice%2 == 0:
		return as(x.Min(), 0), func(rows []row) any { return extreme(values(x, rows), -1) }
	}
	return as(x.Max(), 0), func(rows []row) any { return extreme(values(x, rows), 1) }
}
