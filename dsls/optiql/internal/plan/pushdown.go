package plan

import "slices"

// Simplify moves conditions towards the scans, and drops the columns that nothing reads.
// It needs no statistics.
func (q *Query) Simplify() {
	q.Rows = push(q.Rows, nil)
	needed := map[*Column]bool{}
	need(needed, q.Outputs)
	prune(q.Rows, needed)
}

// isPinned reports whether a condition must stay where it was written. A function of the user's
// may fail on rows that would not have reached it.
func isPinned(cond *Expr) bool { return cond.Has(Apply) }

func divide(conds []*Expr, test func(*Expr) bool) (yes, no []*Expr) {
	for _, c := range conds {
		if test(c) {
			yes = append(yes, c)
		} else {
			no = append(no, c)
		}
	}
	return yes, no
}

// movableInto divides conditions by whether they can be tested on the rows of n.
func movableInto(n *Node, conds []*Expr) (inside, outside []*Expr) {
	return divide(conds, func(c *Expr) bool { return !isPinned(c) && c.Within(n) })
}

// push returns the rows of n that meet conditions, none of which is pinned.
func push(n *Node, conds []*Expr) *Node {
	var first, second []*Expr // for its inputs
	switch n.Kind {
	case Filter:
		pinned, free := divide(n.Conds, isPinned)
		return push(n.Inputs[0], slices.Concat(free, conds)).Where(pinned)
	case Scan:
		// Subqueries come last, so that a file can stream through the rest.
		late, early := divide(conds, func(c *Expr) bool { return c.Has(Scalar, Member) })
		return n.Where(early).Where(late)
	case Compute, Expand:
		first, conds = movableInto(n.Inputs[0], conds)
	case InnerJoin:
		first, n.Conds = movableInto(n.Inputs[0], slices.Concat(n.Conds, conds))
		second, n.Conds = movableInto(n.Inputs[1], n.Conds)
		first, second, conds = append(first, implied(n.Inputs[0], n.Conds)...), append(second, implied(n.Inputs[1], n.Conds)...), nil
	case LeftJoin, SemiJoin, AntiJoin:
		first, conds = movableInto(n.Inputs[0], conds)
		second, n.Conds = movableInto(n.Inputs[1], n.Conds)
	case Group:
		if keys := n.Columns[:len(n.Exprs)]; len(keys) > 0 { // with none, there is a row whatever the input
			first, conds = movableInto(&Node{Columns: keys}, conds)
			first = replaceAll(first, keys, n.Exprs)
		}
	case Sort:
		if n.Limit < 0 {
			first, conds = conds, nil
		}
	case Union:
		first, second, conds = replaceAll(conds, n.Columns, n.Exprs), replaceAll(conds, n.Columns, n.Exprs[len(n.Columns):]), nil
	}
	for i, in := range n.Inputs {
		n.Inputs[i] = push(in.Where([][]*Expr{first, second}[i]), nil)
	}
	return n.Where(conds)
}

func replaceAll(conds []*Expr, columns []*Column, by []*Expr) (replaced []*Expr) {
	for _, c := range conds {
		replaced = append(replaced, c.replace(columns, by))
	}
	return replaced
}

// implied returns what alternatives over both sides of a join demand of the side n alone.
func implied(n *Node, conds []*Expr) (weaker []*Expr) {
	for _, c := range conds {
		var demands []*Expr
		alternatives := c.Terms(Or)
		for _, a := range alternatives {
			if local, _ := movableInto(n, a.Terms(And)); len(local) > 0 {
				demands = append(demands, Fold(And, local))
			}
		}
		if len(demands) == len(alternatives) {
			weaker = append(weaker, Fold(Or, demands))
		}
	}
	return weaker
}

// Conjuncts returns conditions that together mean cond. It takes out what all alternatives share,
// which may be the key of a join.
func Conjuncts(cond *Expr) (all []*Expr) {
	for _, c := range cond.Terms(And) {
		alternatives := c.Terms(Or)
		lacks := func(a, term *Expr) bool { return !containsEqual(a.Terms(And), term) }
		shared, _ := divide(alternatives[0].Terms(And), func(term *Expr) bool {
			return !isPinned(term) && !slices.ContainsFunc(alternatives, func(a *Expr) bool { return lacks(a, term) })
		})
		var rests []*Expr
		for _, a := range alternatives {
			if _, rest := divide(a.Terms(And), func(term *Expr) bool { return containsEqual(shared, term) }); len(rest) > 0 {
				rests = append(rests, Fold(And, rest))
			}
		}
		if all = append(all, shared...); len(rests) == len(alternatives) {
			all = append(all, Fold(Or, rests))
		}
	}
	return all
}

func containsEqual(exprs []*Expr, e *Expr) bool {
	return slices.ContainsFunc(exprs, func(x *Expr) bool { return Equal(x, e) })
}

func need(needed map[*Column]bool, exprs []*Expr) {
	for _, e := range exprs {
		for _, c := range e.Columns {
			needed[c] = true
		}
	}
}

func prune(n *Node, needed map[*Column]bool) {
	switch keys := len(n.Exprs); n.Kind {
	case Scan:
		n.Columns = kept(n.Columns, n.Columns, needed)
	case Compute, Union:
		n.Exprs, n.Columns = kept(n.Exprs, n.Columns, needed), kept(n.Columns, n.Columns, needed)
	case Group:
		results := n.Columns[keys:]
		n.Aggregates, n.Columns = kept(n.Aggregates, results, needed), slices.Concat(n.Columns[:keys], kept(results, results, needed))
	}
	need(needed, n.expressions())
	for _, in := range n.Inputs {
		prune(in, needed)
	}
}

// kept returns the items whose columns are needed. With more items than columns, these repeat.
func kept[T any](items []T, columns []*Column, needed map[*Column]bool) (some []T) {
	for i, item := range items {
		if needed[columns[i%len(columns)]] {
			some = append(some, item)
		}
	}
	return some
}
