package optiql

import (
	"cmp"
	"fmt"
	"runtime"
	"slices"
	"strings"

	"github.com/kiln-dsl/kiln"
	"github.com/kiln-dsl/kiln/dsls/optiql/internal/plan"
	"github.com/kiln-dsl/kiln/dsls/table"
)

// Limits on a query, with all its subqueries, and each part counted as often as it is used.
const (
	mostSteps = 1000
	mostTerms = 20_000
)

// An Error is a mistake in a query, at the line that wrote that part of it.
type Error struct {
	File    string
	Line    int
	Message string
}

// Error returns the position and the message.
func (e *Error) Error() string { return fmt.Sprintf("%s:%d: %s", e.File, e.Line, e.Message) }

// A site is the calls that led to a part of a query.
type site [8]uintptr

func here() (s site) {
	runtime.Callers(3, s[:])
	return s
}

// pos returns the first call that is outside this package.
func (s site) pos() plan.Pos {
	const self = "github.com/kiln-dsl/kiln/dsls/optiql."
	for frames := runtime.CallersFrames(s[:]); ; {
		if f, more := frames.Next(); !more || !strings.HasPrefix(f.Function, self) {
			return plan.Pos{File: f.File, Line: f.Line}
		}
	}
}

// A binder turns one query into a plan. It resolves names and checks types, and panics with an *Error.
type binder struct {
	at           site // of the part that is being bound
	steps, terms int
	inputs       []*plan.Input
	sources      []table.Source // of each input, as the user gave it
	params       map[string]*plan.Parameter
	world        *kiln.World // of the partitioned tables, if there are any
}

// bind returns the simplified plan of a query.
func bind(q Query, at site) (b *binder, bound *plan.Query, err error) {
	defer func() {
		switch failure := recover().(type) {
		case nil:
		case *Error:
			err = failure
		default:
			panic(failure)
		}
	}()
	b = &binder{at: at, params: map[string]*plan.Parameter{}}
	bound = b.subquery(q)
	for _, in := range b.inputs {
		if b.params[in.Name] != nil && in.Name != "" {
			b.fail("%q names both a parameter and an input", in.Name)
		}
	}
	return b, bound, nil
}

func (b *binder) fail(format string, args ...any) {
	panic(&Error{b.at.pos().File, b.at.pos().Line, fmt.Sprintf(format, args...)})
}

func (b *binder) must(err error) {
	if err != nil {
		b.fail("%v", err)
	}
}

// enter makes a site the current one, until the result is called.
func (b *binder) enter(at site) (leave func()) {
	outer := b.at
	b.at = at
	return func() { b.at = outer }
}

func (b *binder) query(q Query) *view {
	if q.bind == nil {
		b.fail("the Query is zero; start one with From")
	}
	defer b.enter(q.at)()
	if b.steps++; b.steps > mostSteps {
		b.fail("the query has more than %d steps; run a part of it first", mostSteps)
	}
	v := q.bind(b)
	v.rows.Pos = cmp.Or(v.rows.Pos, q.at.pos())
	return v
}

func (b *binder) subquery(q Query) *plan.Query {
	v := b.query(q)
	bound := &plan.Query{Rows: v.rows, Names: v.names, Outputs: v.values}
	bound.Simplify()
	return bound
}

// A view is rows, and names for expressions over them.
type view struct {
	rows   *plan.Node
	names  []string
	values []*plan.Expr
}

func (v *view) add(b *binder, name string, x *plan.Expr) {
	if slices.Contains(v.names, name) {
		b.fail("two columns are named %q; rename one with As", name)
	}
	v.names, v.values = append(v.names, name), append(v.values, x)
}

func (v *view) find(b *binder, name string) int {
	if i := slices.Index(v.names, name); i >= 0 {
		return i
	}
	fields := make([]table.Field, len(v.names))
	for i, name := range v.names {
		fields[i].Name = name
	}
	i, err := table.Find(fields, name)
	b.must(err)
	return i
}

func (v *view) get(b *binder, name string) *plan.Expr { return v.values[v.find(b, name)] }

// compute has a node evaluate those of the values that need it, once for each row.
func (v *view) compute(needs func(*plan.Expr) bool) *view {
	n := &plan.Node{Kind: plan.Compute, Inputs: []*plan.Node{v.rows}}
	for i, x := range v.values {
		if needs(x) {
			c := &plan.Column{Name: v.names[i], Type: x.Type}
			v.rows, v.values[i], n.Columns, n.Exprs = n, c.Ref(), append(n.Columns, c), append(n.Exprs, x)
		}
	}
	return v
}

// A scope is what an expression may refer to.
type scope struct {
	*binder
	*view
	sides [2]*view   // in a join
	group *plan.Node // in Agg, where the view has the keys
	input *view      // of the group
}

func (s *scope) expr(e Expr) *plan.Expr {
	if e.bind == nil {
		s.fail("the Expr is zero")
	}
	defer s.enter(e.at)()
	if e.descending {
		s.fail("Desc can only be the last step of a key of OrderBy or ThenBy")
	}
	if s.terms++; s.terms > mostTerms {
		s.fail("the expressions of the query have more than %d terms", mostTerms)
	}
	return e.bind(s)
}

// value is expr for what a column can hold.
func (s *scope) value(e Expr) *plan.Expr {
	x := s.expr(e)
	if x.Type.Kind == 0 && x.Op == plan.Apply {
		defer s.enter(e.at)()
		s.fail("no column can hold the %v that the function gives", x.Value.(*plan.Func).Result)
	}
	return x
}

// typed is value, with a bare null taken as a string.
func (s *scope) typed(e Expr) *plan.Expr {
	if x := s.value(e); x.Type.Kind != 0 {
		return x
	}
	return null(stringType)
}

func (s *scope) conditions(conds []Expr) (all []*plan.Expr) {
	for _, c := range conds {
		x := s.value(c)
		leave := s.enter(c.at)
		all = append(all, plan.Conjuncts(s.want(x, "a condition", table.BoolKind))...)
		leave()
	}
	return all
}

// node returns an expression that knows the current line.
func (b *binder) node(op plan.Op, t table.Type, value any, args ...*plan.Expr) *plan.Expr {
	x := plan.NewExpr(op, t, value, args...)
	if x.Pos = b.at.pos(); x.Size > mostTerms {
		b.fail("the expression has more than %d terms", mostTerms)
	}
	return x
}
