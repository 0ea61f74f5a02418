package plan

import (
	"fmt"
	"hash/fnv"
	"slices"

	"github.com/kiln-dsl/kiln/dsls/table"
)

// A Summary is what one rank knows of the table of one scan.
type Summary struct {
	rows    float64
	columns []estimate
}

func (q *Query) scans() (scans []*Node) {
	q.Walk(func(n *Node) {
		if n.Kind == Scan {
			scans = append(scans, n)
		}
	}, func(*Expr) {})
	return scans
}

// Summarise describes this rank's tables, for the others.
func (q *Query) Summarise(tables map[*Input]*table.Table) []Summary {
	o := NewOptimiser(tables)
	return mapped(q.scans(), func(n *Node) Summary {
		return Summary{o.scanRows(n), mapped(n.Columns, func(c *Column) estimate { return o.columns[c] })}
	})
}

// AgreedOptimiser returns one that knows only the summaries of all ranks, and so orders joins alike on each.
func (q *Query) AgreedOptimiser(ranks [][]Summary) *Optimiser {
	o := NewOptimiser(nil)
	for i, n := range q.scans() {
		o.agreed[n.Input] = 0
		for rank, summaries := range ranks {
			if s := summaries[i]; s.rows > 0 && (rank == 0 || n.Input.Spread) {
				o.agreed[n.Input] += s.rows
				for k, c := range n.Columns {
					o.columns[c] = o.columns[c].plus(s.columns[k])
				}
			}
		}
	}
	return o
}

// plus returns the estimate for the rows of both.
func (e estimate) plus(f estimate) estimate {
	if e.rows == 0 {
		e.least, e.most = f.least, f.most
	}
	both := estimate{rows: e.rows + f.rows, distinct: e.distinct + f.distinct, least: min(e.least, f.least), most: max(e.most, f.most)}
	if both.least < both.most {
		both.distinct = min(both.distinct, both.most-both.least+1)
	}
	return both
}

// Digest returns a number that differs between queries, and is the same in each process. Of the
// user's functions it knows only the types and the lines.
func (q *Query) Digest() uint64 {
	h := fnv.New64a()
	note := func(facts ...any) { _, _ = fmt.Fprintf(h, "%#v", facts) } // a hash takes all
	var inputs []*Input
	columns := map[*Column]int{}
	number := func(c *Column) int {
		if columns[c] == 0 {
			columns[c] = len(columns) + 1
		}
		return columns[c]
	}
	note(q.Names)
	q.Walk(func(n *Node) {
		note(n.Kind, n.Descending, n.Limit, len(n.Exprs), len(n.Conds))
		for _, c := range n.Columns {
			note(number(c), *c)
		}
		for _, a := range n.Aggregates {
			note(a.Reduction)
		}
		if in := n.Input; in != nil {
			inputs = append(inputs, in)
			note(slices.Index(inputs, in), in.Name, in.Spread, fileBelow(n) == nil)
		}
	}, func(e *Expr) {
		note(e.Op, e.Type, len(e.Args))
		switch v := e.Value.(type) {
		case *Column:
			note(number(v))
		case *Parameter:
			note(v.Name)
		case *Func:
			note(v.Result.String(), e.Pos.Line)
		case *Query:
		default:
			note(v)
		}
	})
	return h.Sum64()
}
