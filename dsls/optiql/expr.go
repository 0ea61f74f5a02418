package optiql

import (
	"cmp"
	"slices"

	"github.com/kiln-dsl/kiln/dsls/optiql/internal/plan"
	"github.com/kiln-dsl/kiln/dsls/table"
)

// An Expr is a value for each row, or in [Groups.Agg] for each group. Unless [Expr.As] names it, it
// has the name of the first column in it.
type Expr struct {
	bind       func(*scope) *plan.Expr
	name       string
	descending bool
	at         site
}

// compose returns the expression that f makes of its bound operands.
func compose(f func(s *scope, xs []*plan.Expr) *plan.Expr, operands ...any) Expr {
	e, exprs := Expr{at: here()}, make([]Expr, len(operands))
	for i, operand := range operands {
		exprs[i] = Lit(operand)
		e.name = cmp.Or(e.name, exprs[i].name)
	}
	e.bind = func(s *scope) *plan.Expr {
		xs := make([]*plan.Expr, len(exprs))
		for i, operand := range exprs {
			xs[i] = s.value(operand)
		}
		return f(s, xs)
	}
	return e
}

// Col returns the column with a name.
func Col(name string) Expr {
	return Expr{name: name, at: here(), bind: func(s *scope) *plan.Expr {
		if s.group != nil && !slices.Contains(s.names, name) {
			s.input.find(s.binder, name)
			s.fail("the column %q must be a key of the groups, or inside an aggregate such as Sum or First", name)
		}
		return s.get(s.binder, name)
	}}
}

// columns takes each string as the name of a column.
func columns(operands []any) []Expr {
	exprs := make([]Expr, len(operands))
	for i, operand := range operands {
		if name, ok := operand.(string); ok {
			operand = Col(name)
		}
		exprs[i] = Lit(operand)
	}
	return exprs
}

// Lit returns a constant: nil, a bool, a number, a string, a table.Date, a table.Decimal or a
// time.Time, which is cut to the microsecond as those in tables are. An Expr is returned as it is.
//
// Beside a decimal, a float of up to 15 digits is the decimal that it was written as. Beside a date
// or a time, a string such as "2006-01-02" or "2006-01-02 15:04:05" is one too.
func Lit(value any) Expr {
	if e, ok := value.(Expr); ok {
		return e
	}
	return Expr{at: here(), bind: func(s *scope) *plan.Expr { return s.literal(value) }}
}

// Param returns a value that each run can set in its [Args], with no new compile. It has the type
// of its default, whatever it stands beside: so for a date or a decimal, give a table.Date or a
// table.Decimal. It is never null, and a decimal has up to 18 digits.
func Param(name string, byDefault any) Expr {
	return Expr{name: name, at: here(), bind: func(s *scope) *plan.Expr {
		p := &plan.Parameter{Name: name, Type: s.literal(byDefault).Type}
		var err error
		p.Default, err = argument(p, byDefault)
		s.must(err)
		if s.params[name] == nil {
			s.params[name] = p
		}
		if *s.params[name] != *p {
			s.fail("the parameter %q has two different defaults", name)
		}
		return s.node(plan.Param, p.Type, s.params[name])
	}}
}

// As returns e with a name.
func (e Expr) As(name string) Expr {
	e.name = name
	return e
}

// Desc makes [Query.OrderBy] put the greatest values of e first. Nulls come last either way.
// It is the last thing that is done to a key.
func (e Expr) Desc() Expr {
	e.descending = true
	return e
}

// Add returns e + x. Of a date and an int, it is a date that many days later.
// Ints and decimals are exact, and overflow is an error.
func (e Expr) Add(x any) Expr { return additive(plan.Add, "add", e, x) }

// Sub returns e - x, as for Add. Of two dates, it is the days between them.
func (e Expr) Sub(x any) Expr { return additive(plan.Sub, "subtract", e, x) }

func additive(op plan.Op, verb string, a, b any) Expr {
	return compose(func(s *scope, xs []*plan.Expr) *plan.Expr {
		if xs[0].Type == dateType && xs[1].Type == intType {
			return s.node(op, dateType, nil, xs...)
		}
		if xs = s.unify(verb, xs...); op == plan.Sub && xs[0].Type == dateType {
			return s.node(op, intType, nil, xs...)
		}
		return s.node(op, s.want(xs[0], "a number to "+verb, numbers...).Type, nil, xs...)
	}, a, b)
}

// Mul returns e × x. The scale of a product of decimals is the sum of theirs.
func (e Expr) Mul(x any) Expr {
	return compose(func(s *scope, xs []*plan.Expr) *plan.Expr {
		a, b := s.want(s.beside(xs[0], xs[1].Type), "a factor", numbers...), s.want(s.beside(xs[1], xs[0].Type), "a factor", numbers...)
		if a.Type == floatType || b.Type == floatType || a.Type == intType && b.Type == intType {
			xs = s.unify("multiply", a, b)
			return s.node(plan.Mul, xs[0].Type, nil, xs...)
		}
		if a.Type.Scale+b.Type.Scale > table.MaxDigits {
			s.fail("the product would have more than %d digits after its point; convert a factor with Float", table.MaxDigits)
		}
		return s.node(plan.Mul, decimalType(a.Type.Scale+b.Type.Scale), nil, a, b)
	}, e, x)
}

// Div returns e / x as a float, or null if x is zero.
func (e Expr) Div(x any) Expr {
	return compose(func(s *scope, xs []*plan.Expr) *plan.Expr { return s.node(plan.Div, floatType, nil, xs...) }, e.Float(), Lit(x).Float())
}

// Float returns a number as a float.
func (e Expr) Float() Expr {
	return compose(func(s *scope, xs []*plan.Expr) *plan.Expr {
		return s.cast(s.want(xs[0], "a number", numbers...), floatType)
	}, e)
}

func comparison(op plan.Op, a, b any) Expr {
	return compose(func(s *scope, xs []*plan.Expr) *plan.Expr { return s.compare(op, xs[0], xs[1]) }, a, b)
}

func (b *binder) compare(op plan.Op, x, y *plan.Expr) *plan.Expr {
	return b.node(op, boolType, nil, b.comparable(x, y)...)
}

// Eq returns e = x. NaN equals itself, and is above all other floats. Strings compare by their bytes.
func (e Expr) Eq(x any) Expr { return comparison(plan.Eq, e, x) }

// Ne returns e ≠ x.
func (e Expr) Ne(x any) Expr { return e.Eq(x).Not() }

// Lt returns e < x.
func (e Expr) Lt(x any) Expr { return comparison(plan.Lt, e, x) }

// Le returns e ≤ x.
func (e Expr) Le(x any) Expr { return comparison(plan.Le, e, x) }

// Gt returns e > x.
func (e Expr) Gt(x any) Expr { return comparison(plan.Lt, x, e).As(e.name) }

// Ge returns e ≥ x.
func (e Expr) Ge(x any) Expr { return comparison(plan.Le, x, e).As(e.name) }

// Between returns lo ≤ e ≤ hi.
func (e Expr) Between(lo, hi any) Expr { return e.Ge(lo).And(e.Le(hi)) }

func logical(op plan.Op, operands ...any) Expr {
	return compose(func(s *scope, xs []*plan.Expr) *plan.Expr {
		for i, x := range xs {
			xs[i] = s.want(x, "a condition", table.BoolKind)
		}
		return s.node(op, boolType, nil, xs...)
	}, operands...)
}

// And is false if e or x is, and otherwise null if either is.
func (e Expr) And(x any) Expr { return logical(plan.And, e, x) }

// Or is true if e or x is, and otherwise null if either is.
func (e Expr) Or(x any) Expr { return logical(plan.Or, e, x) }

// Not returns the opposite of a condition.
func (e Expr) Not() Expr { return logical(plan.Not, e) }

// IsNull returns whether e is null.
func (e Expr) IsNull() Expr {
	return compose(func(s *scope, xs []*plan.Expr) *plan.Expr {
		return s.node(plan.IsNull, boolType, nil, s.unify("test", xs...)...)
	}, e)
}

// IfNull returns e, or x where that is null.
func (e Expr) IfNull(x any) Expr {
	return compose(func(s *scope, xs []*plan.Expr) *plan.Expr {
		xs = s.unify("choose between", xs...)
		return s.node(plan.IfNull, xs[0].Type, nil, xs...)
	}, e, x)
}

// Case takes conditions, each followed by a value, and then perhaps one more value. It returns the
// value of the first condition that is true, or else the last value, or else null. It computes no other,
// apart from subqueries. It has the name of the first value that has one.
func Case(conditionsAndValues ...any) Expr {
	if len(conditionsAndValues)%2 == 0 {
		conditionsAndValues = append(slices.Clip(conditionsAndValues), nil)
	}
	name := ""
	for i, operand := range conditionsAndValues {
		if i%2 == 1 || i == len(conditionsAndValues)-1 {
			name = cmp.Or(name, Lit(operand).name)
		}
	}
	return compose(func(s *scope, xs []*plan.Expr) *plan.Expr {
		var values []*plan.Expr
		for i := 1; i < len(xs); i += 2 {
			values = append(values, xs[i])
		}
		values = s.unify("choose between", append(values, xs[len(xs)-1])...)
		result := values[len(values)-1]
		for i, value := range slices.Backward(values[:len(values)-1]) {
			result = s.node(plan.Case, result.Type, nil, s.want(xs[2*i], "a condition", table.BoolKind), value, result)
		}
		return result
	}, conditionsAndValues...).As(name)
}

// In returns whether e equals any of up to 1,000 values. For more, use [Expr.InQuery].
func (e Expr) In(values ...any) Expr {
	const most = 1000
	return compose(func(s *scope, xs []*plan.Expr) *plan.Expr {
		if len(values) > most {
			s.fail("In takes up to %d values; put more in a table, for InQuery", most)
		}
		var tests []*plan.Expr
		for _, x := range xs[1:] {
			tests = append(tests, s.compare(plan.Eq, xs[0], x))
		}
		if len(tests) == 0 {
			return s.literal(false)
		}
		return plan.Fold(plan.Or, tests)
	}, append([]any{e}, values...)...)
}

func (b *binder) oneColumn(q Query) *plan.Query {
	sub := b.subquery(q)
	if len(sub.Outputs) != 1 {
		b.fail("a subquery must have one column, but has %q", sub.Names)
	}
	return sub
}

// InQuery returns whether e equals any value in the one column of q. As in SQL it is null rather
// than false if one of those is null, or if e is and q has rows.
func (e Expr) InQuery(q Query) Expr {
	return compose(func(s *scope, xs []*plan.Expr) *plan.Expr {
		sub := s.oneColumn(q)
		xs = s.comparable(xs[0], sub.Outputs[0])
		sub.Outputs[0] = xs[1]
		return s.node(plan.Member, boolType, sub, xs[0])
	}, e)
}

// Scalar returns the value in the one column of q, or null if that has no row. More than one is an error.
func Scalar(q Query) Expr {
	return compose(func(s *scope, _ []*plan.Expr) *plan.Expr {
		sub := s.oneColumn(q)
		return s.node(plan.Scalar, sub.Outputs[0].Type, sub)
	})
}

// Like matches a whole string against a pattern, in which % stands for any text, _ for one
// character, and a backslash makes the next character ordinary.
func (e Expr) Like(pattern string) Expr {
	return compose(func(s *scope, xs []*plan.Expr) *plan.Expr {
		return s.node(plan.Like, boolType, pattern, s.want(xs[0], "the string for Like", table.StringKind))
	}, e)
}

// Substring returns up to length characters of a string, from start on, counting from 0.
// A negative start or length counts as 0.
func (e Expr) Substring(start, length any) Expr {
	return compose(func(s *scope, xs []*plan.Expr) *plan.Expr {
		return s.node(plan.Substring, stringType, nil,
			s.want(xs[0], "the string for Substring", table.StringKind), s.want(xs[1], "a start", table.IntKind), s.want(xs[2], "a length", table.IntKind))
	}, e, start, length)
}

// Date returns the day of a time, in UTC. A date is returned as it is.
func (e Expr) Date() Expr {
	return compose(func(s *scope, xs []*plan.Expr) *plan.Expr {
		return s.cast(s.want(xs[0], "a date or a time", moments...), dateType)
	}, e)
}

func (e Expr) datePart(op plan.Op) Expr {
	return compose(func(s *scope, xs []*plan.Expr) *plan.Expr { return s.node(op, intType, nil, xs...) }, e.Date())
}

// Year returns the year of a date or a time.
func (e Expr) Year() Expr { return e.datePart(plan.Year) }

// Month returns the month, from 1 to 12.
func (e Expr) Month() Expr { return e.datePart(plan.Month) }

// Day returns the day of the month, from 1 on.
func (e Expr) Day() Expr { return e.datePart(plan.Day) }
