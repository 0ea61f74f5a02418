package plan

import (
	"fmt"
	"reflect"
	"slices"

	"github.com/kiln-dsl/kiln/dsls/table"
	"github.com/kiln-dsl/kiln/lms"
	"github.com/kiln-dsl/kiln/ops"
)

// A Stream is the part of a query that runs on each batch of a source that is not in memory.
type Stream struct {
	Scan    *Node  // of the source
	Partial *Query // makes rows from a batch
	Merge   *Query // if not nil, makes fewer rows of those in Result, which stand for them
	Enough  int    // if not negative, no more rows than this are needed
	Result  *Input // has the rows made of all batches, for the rest of the query
}

// Streams takes the scans of files out of q and its subqueries, each with the filters, and the
// aggregate or limit, that come next.
func (q *Query) Streams() (streams []*Stream) {
	queries := []*Query{q}
	readers := map[*Column]int{} // how many expressions read each column
	q.Walk(func(*Node) {}, func(e *Expr) {
		readers[e.Column()]++
		if sub, ok := e.Value.(*Query); ok {
			queries = append(queries, sub)
		}
	})
	var cut func(n *Node) *Node
	cut = func(n *Node) *Node {
		if s, rest := stream(n, readers); s != nil {
			s.Result.Spread, streams = s.Scan.Input.Spread, append(streams, s)
			return rest
		}
		for i, in := range n.Inputs {
			n.Inputs[i] = cut(in)
		}
		return n
	}
	for _, q := range queries {
		q.Rows = cut(q.Rows)
	}
	return streams
}

// fileBelow returns the scan of a file from which n makes its rows one by one, or else nil.
func fileBelow(n *Node) *Node {
	switch n.Kind {
	case Scan:
		if _, inMemory := n.Input.Source.(*table.Table); !inMemory && n.Input.Source != nil {
			return n
		}
	case Filter, Compute, Expand:
		return fileBeneath(n)
	}
	return nil
}

// fileBeneath is fileBelow for the input of n, if n needs nothing else.
func fileBeneath(n *Node) *Node {
	if len(n.Inputs) != 1 || slices.ContainsFunc(n.expressions(), func(e *Expr) bool { return e.Has(Scalar, Member) }) {
		return nil
	}
	return fileBelow(n.Inputs[0])
}

// stream returns the stream that ends in n, if there is one, and what takes the place of n.
func stream(n *Node, readers map[*Column]int) (s *Stream, rest *Node) {
	s = &Stream{Scan: fileBeneath(n), Enough: -1, Result: &Input{}}
	switch {
	case s.Scan != nil && n.Kind == Group && splits(n):
		return s, s.group(n)
	case s.Scan != nil && n.Kind == Sort && n.Limit >= 0:
		carried := readAbove(n.Inputs[0], readers)
		s.Partial = store(n, carried)
		top := *n
		top.Inputs = []*Node{load(s.Result, carried)}
		if s.Merge = store(&top, carried); len(n.Exprs) == 0 {
			s.Enough = n.Limit
		}
		return s, &top
	case fileBelow(n) != nil:
		carried := readAbove(n, readers)
		s.Scan, s.Partial = fileBelow(n), store(n, carried)
		return s, load(s.Result, carried)
	}
	return nil, nil
}

// readAbove returns the columns of a chain of nodes that something outside the chain reads.
func readAbove(top *Node, readers map[*Column]int) []*Column {
	inside := map[*Column]int{}
	var made []*Column
	(&Query{Rows: top}).Walk(func(n *Node) { made = append(made, n.Columns...) }, func(e *Expr) { inside[e.Column()]++ })
	return slices.DeleteFunc(made, func(c *Column) bool { return readers[c] == inside[c] })
}

func storedName(i int) string { return fmt.Sprint("#", i) }

// store returns the query that gives columns of n, under the names that load expects.
func store(n *Node, columns []*Column) *Query {
	q := &Query{Rows: n, Outputs: Refs(columns)}
	if len(columns) == 0 { // the rows still count
		q.Outputs = []*Expr{True}
	}
	for i := range q.Outputs {
		q.Names = append(q.Names, storedName(i))
	}
	return q
}

// load returns a node that makes the columns again, from what has been stored.
func load(stored *Input, columns []*Column) *Node {
	scan := &Node{Kind: Scan, Input: stored}
	for i, c := range columns {
		scan.Columns = append(scan.Columns, &Column{storedName(i), c.Type})
	}
	return &Node{Kind: Compute, Inputs: []*Node{scan}, Columns: columns, Exprs: Refs(scan.Columns)}
}

// splits reports whether the aggregates of batches can be kept in a table, and combined.
func splits(group *Node) bool {
	has := func(test func(Aggregate) bool) bool { return slices.ContainsFunc(group.Aggregates, test) }
	// Grouping by the distinct values would lose the order.
	return len(group.Columns) > 0 && !has(Aggregate.isOpaque) && (!has(Aggregate.isDistinct) || !has(Aggregate.isOrdered))
}

// isOpaque reports whether no table can hold the state of a.
func (a Aggregate) isOpaque() bool {
	return a.Reduction == Custom && stateFields(a.Merge.Result) == nil
}

// group has each batch grouped by the keys of n and the values that it counts distinctly.
func (s *Stream) group(n *Node) *Node {
	partial := &Node{Kind: Group, Inputs: n.Inputs, Pos: n.Pos}
	merge, final := &Node{Kind: Group, Pos: n.Pos}, &Node{Kind: Group, Columns: n.Columns, Aggregates: slices.Clone(n.Aggregates), Pos: n.Pos}
	var loaded []*Column
	add := func(name string, t table.Type) *Expr {
		partial.Columns, merge.Columns = append(partial.Columns, &Column{name, t}), append(merge.Columns, &Column{name, t})
		loaded = append(loaded, &Column{name, t})
		return loaded[len(loaded)-1].Ref()
	}
	addKey := func(key *Expr) *Expr {
		stored := add(key.String(), key.Type)
		partial.Exprs, merge.Exprs = append(partial.Exprs, key), append(merge.Exprs, stored)
		return stored
	}
	for _, key := range n.Exprs {
		final.Exprs = append(final.Exprs, addKey(key))
	}
	for i, a := range n.Aggregates {
		if a.Reduction == CountDistinct {
			final.Aggregates[i].Arg = addKey(a.Arg)
		}
		if a.Reduction == First && len(partial.Exprs) == 0 {
			addKey(True) // so that a batch with no rows gives none, rather than a first null
		}
	}
	for i, a := range n.Aggregates {
		result, again := n.Columns[len(n.Exprs)+i], &final.Aggregates[i]
		switch a.Reduction {
		case CountDistinct:
		case Custom:
			fields, stored := stateFields(a.Merge.Result), []*Expr{}
			for _, f := range fields {
				stored = append(stored, add(result.Name, TypeOf(f.Result)))
			}
			again.Arg = NewExpr(Apply, a.Arg.Type, stateOf(a.Merge.Result), stored...)
			for _, f := range fields {
				first, second := a, *again
				first.Finish, second.Finish = f, f
				partial.Aggregates, merge.Aggregates = append(partial.Aggregates, first), append(merge.Aggregates, second)
			}
		default:
			if again.Arg = add(result.Name, result.Type); a.Reduction == Count {
				again.Reduction = Tally
			}
			partial.Aggregates, merge.Aggregates = append(partial.Aggregates, a), append(merge.Aggregates, *again)
		}
	}
	merge.Inputs = []*Node{load(s.Result, loaded)}
	final.Inputs = merge.Inputs
	s.Partial, s.Merge = store(partial, partial.Columns), store(merge, merge.Columns)
	return final
}

// stateFields returns functions that take the state of a custom aggregate apart into columns, or else nil.
func stateFields(state reflect.Type) (fields []*Func) {
	if isPlain(state) {
		return []*Func{stateOf(state)}
	}
	for _, c := range ops.Columns(state) {
		if !isPlain(c.Type) {
			return nil
		}
		fields = append(fields, &Func{c.Type, func(args []lms.Rep[lms.Dynamic]) lms.Rep[lms.Dynamic] {
			return ops.ColumnOf[lms.Dynamic](args[0], c.Name)
		}})
	}
	return fields
}

// isPlain reports whether a Func takes a type as it gives it.
func isPlain(t reflect.Type) bool { return TypeOf(t).Kind != 0 && TypeOf(t).Kind != table.DateKind }

// stateOf returns the inverse of stateFields.
func stateOf(state reflect.Type) *Func {
	return &Func{state, func(fields []lms.Rep[lms.Dynamic]) lms.Rep[lms.Dynamic] {
		if isPlain(state) {
			return fields[0]
		}
		return ops.Record(state, fields...)
	}}
}
