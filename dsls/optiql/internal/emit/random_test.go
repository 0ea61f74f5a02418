package emit_test

import (
	"context"
	"flag"
	"fmt"
	"iter"
	"maps"
	"math/big"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/kiln-dsl/kiln"
	. "github.com/kiln-dsl/kiln/dsls/optiql"
	"github.com/kiln-dsl/kiln/dsls/optiql/internal/emit"
	"github.com/kiln-dsl/kiln/dsls/table"
	"github.com/kiln-dsl/kiln/internal/testenv"
	"github.com/kiln-dsl/kiln/internal/testkit"
)

var (
	firstSeed = flag.Uint64("seed", 0, "of the first random query")
	queries   = flag.Uint64("queries", testenv.ByDepth[uint64](50, 200), "how many random queries to run")
	native    = flag.Uint64("native", 31, "one query in so many runs as C")
)

func TestMain(m *testing.M) { testenv.Main(m) }

type column struct {
	name   string
	kind   table.Kind
	digits int
	rough  bool
}

func (c column) term() term {
	return term{Col(c.name), c.kind, c.digits, c.rough, func(r row) any { return r[c.name] }}
}

// A relation is a query, beside its rows as worked out one by one.
type relation struct {
	Query
	columns []column
	rows    []row
	ordered bool
}

func (m *maker) name() string {
	m.names++
	return fmt.Sprint("c", m.names)
}

func (m *maker) column(t term) column { return column{m.name(), t.kind, t.digits, t.rough} }

func (m *maker) scan() relation {
	t, prefix := pick(m, m.tables...), m.name()
	out := relation{Query: t.Prefix(prefix), ordered: true}
	for _, c := range t.columns {
		c.name = prefix + c.name
		out.columns = append(out.columns, c)
	}
	for _, r := range t.rows {
		renamed := row{}
		for name, v := range r {
			renamed[prefix+name] = v
		}
		out.rows = append(out.rows, renamed)
	}
	return out
}

func (m *maker) filter(in relation) relation {
	c := m.term(in.columns, table.BoolKind, 1+m.IntN(2))
	in.Query, in.rows = in.Where(c.Expr), slices.DeleteFunc(slices.Clone(in.rows), func(r row) bool { return c.eval(r) != true })
	return in
}

func merged(a, b row) row {
	both := maps.Clone(a)
	maps.Copy(both, b)
	return both
}

func (m *maker) with(in relation) relation {
	t := m.term(in.columns, pick(m, kinds...), 2)
	c := m.column(t)
	out := relation{in.With(t.As(c.name)), append(slices.Clone(in.columns), c), nil, in.ordered}
	for _, r := range in.rows {
		out.rows = append(out.rows, merged(r, row{c.name: t.eval(r)}))
	}
	return out
}

func (m *maker) join(left, right relation) relation {
	both := slices.Concat(left.columns, right.columns)
	var conds []term
	for range pick(m, 0, 1, 1, 1, 1, 2) {
		key := pick(m, right.columns[0], pick(m, right.columns...))
		a, b := m.leaf(left.columns, key.kind), key.term()
		conds = append(conds, condition(On(a.Expr, b.Expr), func(r row) any { return equal(a.eval(r), b.eval(r)) }))
	}
	if m.IntN(3) == 0 {
		conds = append(conds, m.term(both, table.BoolKind, 2))
	}
	var exprs []Expr
	for _, c := range conds {
		exprs = append(exprs, c.Expr)
	}
	kind := pick(m, "inner", "inner", "left", "semi", "anti")
	join := map[string]func(Query, ...Expr) Query{"inner": left.Join, "left": left.LeftJoin, "semi": left.SemiJoin, "anti": left.AntiJoin}[kind]
	out := relation{Query: join(right.Query, exprs...), columns: both}
	if kind == "semi" || kind == "anti" {
		out.columns = left.columns
	}
	for _, l := range left.rows {
		var pairs []row
		for _, r := range right.rows {
			if pair := merged(l, r); !slices.ContainsFunc(conds, func(c term) bool { return c.eval(pair) != true }) {
				pairs = append(pairs, pair)
			}
		}
		if kind == "inner" || kind == "left" {
			out.rows = append(out.rows, pairs...)
		}
		if kind == "semi" && len(pairs) > 0 || (kind == "left" || kind == "anti") && len(pairs) == 0 {
			out.rows = append(out.rows, l)
		}
	}
	return out
}

func text(columns []column, r row) (s string) {
	for _, c := range columns {
		switch v := r[c.name].(type) {
		case float64:
			s += fmt.Sprint(v+0, "|")
		case *big.Rat:
			s += v.RatString() + "|"
		default:
			s += fmt.Sprintf("%#v|", v)
		}
	}
	return s
}

func (m *maker) group(in relation) (out relation) {
	var keys []any
	var terms []term
	for range pick(m, 0, 1, 1, 2, 3) {
		t := pick(m, in.columns[0].term(), m.term(in.columns, pick(m, kinds...), m.IntN(2)))
		c := m.column(t)
		keys, terms, out.columns = append(keys, t.As(c.name)), append(terms, t), append(out.columns, c)
	}
	groups := map[string][]row{}
	if len(keys) == 0 {
		groups[""], out.rows = nil, []row{{}}
	}
	keyColumns := out.columns
	for _, r := range in.rows {
		key := row{}
		for i, t := range terms {
			key[keyColumns[i].name] = t.eval(r)
		}
		if _, seen := groups[text(keyColumns, key)]; !seen {
			out.rows = append(out.rows, key)
		}
		groups[text(keyColumns, key)] = append(groups[text(keyColumns, key)], r)
	}
	var results []Expr
	for range max(m.IntN(4), 1-len(keys)) {
		t, eval := m.aggregate(in)
		c := m.column(t)
		results, out.columns = append(results, t.As(c.name)), append(slices.Clip(out.columns), c)
		for _, r := range out.rows {
			r[c.name] = eval(groups[text(keyColumns, r)])
		}
	}
	out.Query = in.GroupBy(keys...).Agg(results...)
	return out
}

// project keeps some columns, by whose values the rows can then be put in one order.
func (m *maker) project(in relation, most int) relation {
	var names []any
	all := in.columns
	in.columns = nil
	for _, i := range m.Perm(len(all))[:min(len(all), most)] {
		in.columns, names = append(in.columns, all[i]), append(names, all[i].name)
	}
	in.Query = in.Select(names...)
	return in
}

func (m *maker) sort(in relation) relation {
	if !in.ordered {
		in = m.project(in, 3)
	}
	var keys []any
	var signs []int
	columns := in.columns[max(len(in.columns)-3, 0):]
	for _, c := range columns {
		sign := pick(m, 1, -1)
		keys, signs = append(keys, map[int]Expr{1: Col(c.name), -1: Col(c.name).Desc()}[sign]), append(signs, sign)
	}
	in.Query, in.ordered = in.OrderBy(keys[0]).ThenBy(keys[1:]...), true
	in.rows = slices.SortedStableFunc(slices.Values(in.rows), func(a, b row) int {
		for i, c := range columns {
			if x, y := a[c.name], b[c.name]; x == nil != (y == nil) {
				return order(x == nil, y == nil)
			} else if x != nil && order(x, y) != 0 {
				return signs[i] * order(x, y)
			}
		}
		return 0
	})
	return in
}

func (m *maker) union(in, other relation) relation {
	in = m.project(in, 2)
	var exprs []any
	rows := make([]row, len(other.rows))
	for i, c := range in.columns {
		t := m.leaf(other.columns, c.kind)
		exprs, in.columns[i].digits, in.columns[i].rough = append(exprs, t.As(c.name)), max(c.digits, t.digits), c.rough || t.rough
		for k, r := range other.rows {
			rows[k] = merged(row{c.name: t.eval(r)}, rows[k])
		}
	}
	return relation{in.UnionAll(other.Select(exprs...)), in.columns, slices.Concat(in.rows, rows), in.ordered && other.ordered}
}

func (m *maker) query(depth int) relation {
	if depth <= 0 {
		return m.scan()
	}
	in := m.query(depth - 1)
	switch m.IntN(11) {
	case 0, 1:
		return m.filter(in)
	case 2:
		return m.with(in)
	case 3, 4:
		return m.group(in)
	case 5:
		return m.union(in, m.query(m.IntN(depth)))
	case 6:
		return m.sort(in)
	case 7:
		if n := m.IntN(6); in.ordered {
			in.Query, in.rows = in.Limit(n), in.rows[:min(n, len(in.rows))]
			return in
		}
		return m.sort(in)
	}
	return m.join(in, m.query(m.IntN(min(depth, 3))))
}

// A batched is a source that is not a table.
type batched struct {
	*table.Table
	parts []*table.Table
}

func (b *batched) Batches(ctx context.Context, columns []string) iter.Seq2[*table.Table, error] {
	return func(yield func(*table.Table, error) bool) {
		for _, part := range b.parts {
			for batch, err := range part.Batches(ctx, columns) {
				if !yield(batch, err) {
					return
				}
			}
		}
	}
}

// randomTable has a column of each kind. The first is often sorted or unique.
// If it is partitioned over a World, the parts have any sizes.
func randomTable(r *rand.Rand, streamed bool, w *kiln.World) (relation, table.Source) {
	n := []int{0, 1, 4, 7, 9, 20}[r.IntN(6)]
	t, cells := relation{rows: make([]row, n)}, make([][]any, len(kinds)-1)
	for k, kind := range kinds[1:] {
		nullable, far, style, key := r.IntN(2) == 0, r.IntN(3) == 0, r.IntN(5), int64(r.IntN(3)-1)
		t.columns = append(t.columns, column{name: fmt.Sprint("_", k), kind: kind, digits: digitsOf(kind)})
		for range n {
			v := sample(r, kind, far)
			if key += []int64{1, 1 + r.Int64N(2), r.Int64N(2), 1, 0}[style]; k == 0 && style < 4 {
				v = key
			} else if nullable && r.IntN(4) == 0 {
				v = nil
			}
			cells[k] = append(cells[k], v)
		}
		if style == 3 {
			r.Shuffle(n, func(i, j int) { cells[k][i], cells[k][j] = cells[k][j], cells[k][i] })
		}
		for i, v := range cells[k] {
			t.rows[i] = merged(row{t.columns[k].name: modelled(v)}, t.rows[i])
		}
	}
	plain := r.IntN(2) == 0
	part := func(from, to int) *table.Table {
		var columns []*table.Column
		for k, c := range t.columns {
			f := table.Field{Name: c.name, Type: table.Type{Kind: c.kind, Scale: map[table.Kind]int{table.DecimalKind: 1}[c.kind]}}
			stored := testkit.Must(table.FromValues(f, cells[k][from:to]))
			if c.kind == table.StringKind && plain {
				texts := make([]string, to-from)
				for i := range texts {
					texts[i] = stored.Text(i)
				}
				stored = testkit.Must(table.NewColumn(c.name, table.Data{Type: f.Type, Texts: table.NewTexts(texts), Nulls: stored.Data().Nulls}))
			}
			columns = append(columns, stored)
		}
		return testkit.Must(table.New(columns...))
	}
	cut := r.IntN(n + 1)
	between := func(from, to int) table.Source {
		if !streamed {
			return part(from, to)
		}
		a, b := min(max(cut/2, from), to), min(max(cut, from), to)
		return &batched{part(0, 0), []*table.Table{part(from, a), part(a, b), part(b, to)}}
	}
	if w == nil {
		return t, between(0, n)
	}
	bounds := []int{0, n}
	for range w.Size() - 1 {
		bounds = append(bounds, r.IntN(n+1))
	}
	slices.Sort(bounds)
	plain = plain != (w.Rank() == 1)
	return t, table.Partition(w, between(bounds[w.Rank()], bounds[w.Rank()+1]))
}

// randomQuery partitions one table or both, if it is given a World.
func randomQuery(seed, data uint64, w *kiln.World) (relation, Args) {
	m, args, r := &maker{Rand: rand.New(rand.NewPCG(seed, 0))}, Args{}, rand.New(rand.NewPCG(seed, data))
	for i, name := range []string{"a", "b"} {
		over := w
		if seed%5 == uint64(i) {
			over = nil
		}
		t, source := randomTable(r, seed%4 == 1, over)
		t.Query, args[name] = Input(name, source), source
		m.tables = append(m.tables, t)
	}
	q := m.project(m.query(1+m.IntN(3)), 5)
	// Both inputs must occur, so that both can be replaced.
	q.Query = q.Where(Scalar(m.tables[0].Agg(Count())).Add(Scalar(m.tables[1].Agg(Count()))).Ge(0))
	return q, args
}

func (q relation) texts(result *table.Table) (rows []string) {
	for i := range result.Len() {
		r := row{}
		for _, c := range result.Columns() {
			r[c.Name()] = modelled(c.Value(i))
		}
		rows = append(rows, text(q.columns, r))
	}
	return rows
}

func (q relation) check(got []string) error {
	var want []string
	for _, r := range q.rows {
		want = append(want, text(q.columns, r))
	}
	if !q.ordered {
		slices.Sort(got)
		slices.Sort(want)
	}
	if diff := cmp.Diff(want, got); diff != "" {
		return fmt.Errorf("the rows differ (-want +got):\n%s", diff)
	}
	return nil
}

// Each query is compiled for some data, and then run on other data too.
func TestRandomQueries(t *testing.T) {
	count := *queries
	if testing.Short() {
		count /= 10
	}
	for seed := *firstSeed; seed < *firstSeed+count; seed++ {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			if seed%3 == 0 {
				defer emit.AsIfLarge()()
			}
			target, datasets := "interp", uint64(3)
			if seed%*native == 0 {
				target, datasets = "c", 2
			}
			q, _ := randomQuery(seed, 1, nil)
			c, err := q.Compile(t.Context(), kiln.Target(target), kiln.Verify())
			if err != nil {
				t.Fatal(err)
			}
			for data := range datasets {
				q, args := randomQuery(seed, data+1, nil)
				result, err := c.Run(t.Context(), args)
				if err == nil {
					err = q.check(q.texts(result))
				}
				if err != nil {
					t.Fatalf("%v\n%s", err, c.Plan())
				}
			}
		})
	}
}
