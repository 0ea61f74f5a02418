package plan

import (
	"math"

	"github.com/kiln-dsl/kiln/dsls/table"
)

// Guesses, for where statistics say nothing. Like all estimates, they bear only on speed.
const (
	guessedRows    = 100_000
	guessedMatch   = 0.1
	guessedCompare = 1.0 / 3
)

// An Optimiser orders joins by the statistics of the tables that the inputs have.
type Optimiser struct {
	tables  map[*Input]*table.Table
	agreed  map[*Input]float64 // the rows of all ranks, if it has no tables
	columns map[*Column]estimate
	ordered map[*Query]*Node
}

// An estimate describes a column as it was before any filter.
type estimate struct {
	rows, distinct float64
	least, most    float64 // equal if they are not known
	consecutive    bool
}

// NewOptimiser returns an optimiser for the tables. Staged inputs have none.
func NewOptimiser(tables map[*Input]*table.Table) *Optimiser {
	return &Optimiser{tables, map[*Input]float64{}, map[*Column]estimate{}, map[*Query]*Node{}}
}

// Consecutive reports whether each value of a column is one more than that in the row before.
func Consecutive(c *table.Column) bool {
	s := c.Stats()
	return s.Sorted && s.Unique && s.Max.Lo-s.Min.Lo == uint64(c.Len()-1)
}

func (o *Optimiser) scanRows(n *Node) float64 {
	if rows, ok := o.agreed[n.Input]; ok {
		return rows
	}
	t := o.tables[n.Input]
	if t == nil {
		return guessedRows
	}
	for _, c := range n.Columns {
		if stored, err := t.Column(c.Name); err == nil {
			s := stored.Stats()
			o.columns[c] = estimate{float64(t.Len()), float64(s.Distinct), toFloat(s.Min), toFloat(s.Max), Consecutive(stored)}
		}
	}
	return float64(t.Len())
}

func toFloat(x table.Int128) float64 {
	f, _ := x.Big().Float64()
	return f
}

// describe returns what is known of the values of e.
func (o *Optimiser) describe(e *Expr) estimate {
	if known, ok := o.columns[e.Column()]; ok {
		return known
	}
	guess := estimate{rows: 1, distinct: 1}
	for _, c := range e.Columns {
		known, ok := o.columns[c]
		if !ok {
			known = estimate{rows: guessedRows, distinct: guessedRows}
		}
		guess.rows, guess.distinct = max(guess.rows, known.rows), guess.distinct*known.distinct
	}
	if e.Op == Year {
		guess.distinct = math.Ceil(guess.distinct / 365)
	}
	guess.distinct = min(guess.distinct, guess.rows)
	return guess
}

// combinations returns how many different values some keys take together, and the rows of the
// largest table that they come from.
func (o *Optimiser) combinations(keys []*Expr) (distinct, rows float64) {
	distinct = 1
	for _, k := range keys {
		e := o.describe(k)
		distinct, rows = distinct*max(e.distinct, 1), max(rows, e.rows)
	}
	return distinct, rows
}

// rows estimates a node whose inputs have been estimated.
func (o *Optimiser) rows(n *Node) float64 {
	if n.Kind == Scan {
		return o.scanRows(n)
	}
	rows := n.Inputs[0].Rows
	switch n.Kind {
	case Filter:
		return rows * o.share(n.Conds)
	case Compute:
		for i, x := range n.Exprs {
			if known, ok := o.columns[x.Column()]; ok {
				o.columns[n.Columns[i]] = known
			}
		}
	case Expand:
		return rows / guessedCompare
	case InnerJoin:
		return rows * o.matches(n)
	case LeftJoin:
		return rows * max(o.matches(n), 1)
	case SemiJoin:
		return rows * min(o.matches(n), 1)
	case AntiJoin:
		return rows * max(1-o.matches(n), 0.5)
	case Group:
		distinct, _ := o.combinations(n.Exprs)
		for i, key := range n.Exprs {
			o.columns[n.Columns[i]] = o.describe(key)
		}
		return min(rows, distinct)
	case Sort:
		if n.Limit >= 0 {
			return min(rows, float64(n.Limit))
		}
	case Union:
		return rows + n.Inputs[1].Rows
	}
	return rows
}

// matches returns how many pairs a join finds for each row of its first input.
func (o *Optimiser) matches(n *Node) float64 {
	left, right, residual := n.Keys()
	leftKeys, leftRows := o.combinations(left)
	rightKeys, rightRows := o.combinations(right)
	keys := max(leftKeys, rightKeys)
	if len(left) > 1 { // the parts of a key are seldom independent: it tends to identify a row of the smaller table
		keys = min(keys, leftRows, rightRows)
	}
	return n.Inputs[1].Rows / max(keys, 1) * o.share(residual)
}

// share returns the part of the rows that meets all the conditions.
func (o *Optimiser) share(conds []*Expr) float64 {
	share, bounded := 1.0, map[*Column]float64{}
	for _, c := range conds {
		s := o.selectivity(c)
		if (c.Op == Lt || c.Op == Le) && len(c.Columns) == 1 { // two bounds on a column cut off different rows
			if before, ok := bounded[c.Columns[0]]; ok {
				s = max(before+s-1, before*s*guessedMatch) / before
			}
			bounded[c.Columns[0]] = s
		}
		share *= s
	}
	return share
}

func (o *Optimiser) selectivity(c *Expr) float64 {
	const least = 1e-9
	switch c.Op {
	case And:
		return max(o.share(c.Terms(And)), least)
	case Or:
		return min(o.selectivity(c.Args[0])+o.selectivity(c.Args[1]), 1)
	case Not:
		return max(1-o.selectivity(c.Args[0]), guessedMatch)
	case Eq:
		return 1 / max(o.describe(c.Args[0]).distinct, o.describe(c.Args[1]).distinct, 1)
	case Lt, Le:
		if below, ok := o.below(c.Args[0], c.Args[1]); ok {
			return max(below, least)
		}
		if below, ok := o.below(c.Args[1], c.Args[0]); ok {
			return max(1-below, least)
		}
	case Like, IsNull:
		return guessedMatch
	case Member:
		return min(max(o.Order(c.Value.(*Query)).Rows/max(o.describe(c.Args[0]).distinct, 1), least), 1)
	}
	return guessedCompare
}

// below returns the part of the values of x that is below a constant, supposing that they are spread evenly.
func (o *Optimiser) below(x, bound *Expr) (share float64, ok bool) {
	value := bound.Value
	if p, ok := value.(*Parameter); ok {
		value = p.Default
	}
	limit, ok := value.(table.Int128)
	e := o.describe(x)
	return min(max((toFloat(limit)-e.least)/(e.most-e.least), 0), 1), ok && e.least < e.most
}

// PerKey estimates how many rows of an ordered node have one value of some keys.
func (o *Optimiser) PerKey(n *Node, keys []*Expr) float64 {
	distinct, rows := o.combinations(keys)
	return n.Rows / max(min(distinct, rows), 1)
}
