package plan

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"github.com/kiln-dsl/kiln/dsls/table"
)

var (
	kindNames = [...]string{
		Scan: "scan", Filter: "filter", Compute: "compute", Expand: "expand", InnerJoin: "join", LeftJoin: "left join",
		SemiJoin: "semi join", AntiJoin: "anti join", Group: "group", Sort: "sort", Union: "union",
	}
	reductionNames = [...]string{
		Count: "count", CountDistinct: "count distinct", Tally: "tally", Sum: "sum", Min: "min", Max: "max", First: "first", Custom: "aggregate",
	}
	infixNames    = map[Op]string{Add: "+", Sub: "-", Mul: "*", Div: "/", Eq: "=", Lt: "<", Le: "<=", And: "and", Or: "or"}
	functionNames = map[Op]string{
		Not: "not", IsNull: "is null", Case: "case", IfNull: "if null", Substring: "substring", Year: "year", Month: "month", Day: "day", Apply: "func",
	}
)

// String names a reduction.
func (r Reduction) String() string { return reductionNames[r] }

// Print returns a line for each node of q, above those of its subqueries and inputs. Rows gives
// the nodes of a query.
func Print(q *Query, rows func(*Query) *Node) string {
	p := printer{rows: rows}
	p.query(q, "result", "")
	return p.text.String()
}

type printer struct {
	text strings.Builder
	rows func(*Query) *Node
}

func (p *printer) query(q *Query, title, indent string) {
	fmt.Fprintf(&p.text, "%s%s %s\n", indent, title, list(q.Outputs, ", "))
	p.subqueries(q.Outputs, indent+"  ")
	p.node(p.rows(q), indent+"  ")
}

func (p *printer) subqueries(exprs []*Expr, indent string) {
	for _, e := range exprs {
		if q, ok := e.Value.(*Query); ok {
			p.query(q, "subquery", indent)
		}
		p.subqueries(e.Args, indent)
	}
}

func (p *printer) node(n *Node, indent string) {
	p.text.WriteString(indent + strings.TrimSpace(kindNames[n.Kind]+" "+n.operands()))
	if n.Method != "" {
		fmt.Fprintf(&p.text, " [%s]", n.Method)
	}
	if n.Rows > 0 {
		fmt.Fprintf(&p.text, " ~%.0f rows", max(n.Rows, 1))
	}
	p.text.WriteString("\n")
	p.subqueries(n.expressions(), indent+"  ")
	for _, in := range n.Inputs {
		p.node(in, indent+"  ")
	}
}

func (n *Node) operands() string {
	var parts []string
	for i, e := range n.Exprs {
		if parts = append(parts, e.String()); n.Kind == Sort && n.Descending[i] {
			parts[i] += " descending"
		}
	}
	switch {
	case n.Kind == Scan:
		return fmt.Sprintf("%s(%s)", n.Input.Name, list(Refs(n.Columns), ", "))
	case n.Kind == Group:
		return fmt.Sprintf("by (%s) %s", strings.Join(parts, ", "), list(Refs(n.Columns[len(parts):]), ", "))
	case n.Kind == Sort && n.Limit >= 0:
		parts = append(parts, fmt.Sprint("first ", n.Limit))
	}
	return cmp.Or(list(n.Conds, " and "), strings.Join(parts, ", "))
}

func list(exprs []*Expr, separator string) string {
	texts := make([]string, len(exprs))
	for i, e := range exprs {
		texts[i] = e.String()
	}
	return strings.Join(texts, separator)
}

// String returns the expression much as SQL would have it.
func (e *Expr) String() string {
	switch e.Op {
	case Ref:
		return e.Column().Name
	case Literal:
		return literalText(e.Value, e.Type)
	case Param:
		return "$" + e.Value.(*Parameter).Name
	case Cast:
		return e.Args[0].String()
	case Like:
		return fmt.Sprintf("(%v like %q)", e.Args[0], e.Value)
	case Scalar:
		return "subquery"
	case Member:
		return fmt.Sprintf("(%v in subquery)", e.Args[0])
	case And, Or:
		return "(" + list(e.Terms(e.Op), " "+infixNames[e.Op]+" ") + ")"
	}
	if name, ok := infixNames[e.Op]; ok {
		return "(" + list(e.Args, " "+name+" ") + ")"
	}
	return functionNames[e.Op] + "(" + list(e.Args, ", ") + ")"
}

func literalText(value any, t table.Type) string {
	switch v := value.(type) {
	case nil:
		return "null"
	case table.Int128:
		switch t.Kind {
		case table.DateKind:
			return table.Date(v.Lo).String()
		case table.TimeKind:
			return time.UnixMicro(int64(v.Lo)).UTC().Format(time.RFC3339Nano)
		}
		return table.Decimal{Unscaled: v, Scale: t.Scale}.String()
	}
	return fmt.Sprintf("%#v", value)
}
