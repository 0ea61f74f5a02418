package fusion

import (
	"slices"

	"github.com/kiln-dsl/kiln/ir"
)

// Regroup turns a group-by, and a map that only reduces or counts each group, into a group-reduce
// and a map over its totals. It works on the patterns, before they are lowered.
func Regroup(g *ir.Graph) *ir.Graph {
	if !slices.ContainsFunc(g.Nodes(), func(n *ir.Node) bool { return n.Op() == ir.OpGroupBy }) {
		return g
	}
	s := ir.ScheduleEarly(g)
	c, users := ir.NewCopier(s, ir.NewGraph()), usersOf(s)
	found, skipped := map[*ir.Node]*aggregation{}, map[*ir.Node]bool{}
	s.Walk(g.Root(), func(n *ir.Node) {
		a := &aggregation{Copier: c, users: users, mapping: n, derived: map[*ir.Node]bool{}}
		if n.Op() != ir.OpMap || !a.recognize() {
			return
		}
		found[n], skipped[n.Arg(0)], skipped[n.Arg(1)] = a, true, true
	})
	c.Rewrite = func(n *ir.Node) bool {
		if a := found[n]; a != nil {
			a.rewrite(skipped)
			return true
		}
		return skipped[n]
	}
	return c.Run()
}

// usersOf lists the nodes that use each value. A node uses the results of its regions, and nil
// those of the program.
func usersOf(s *ir.Schedule) map[*ir.Node][]*ir.Node {
	users := map[*ir.Node][]*ir.Node{}
	note := func(user *ir.Node, values []*ir.Node) {
		for _, v := range values {
			users[v] = append(users[v], user)
		}
	}
	note(nil, s.Graph().Root().Results())
	s.Walk(s.Graph().Root(), func(n *ir.Node) {
		note(n, s.Args(n))
		for _, b := range s.Regions(n) {
			note(n, s.Results(b))
		}
	})
	return users
}

// An aggregation is a map over the groups of a group-by.
type aggregation struct {
	*ir.Copier
	users   map[*ir.Node][]*ir.Node
	mapping *ir.Node
	key     *ir.Node          // of the group, if it is used
	derived map[*ir.Node]bool // its members, and the maps and filters of those
	totals  []*ir.Node        // the reductions and lengths of those
}

func (a *aggregation) recognize() bool {
	m := a.mapping
	count, groups := m.Arg(0), m.Arg(1)
	if len(m.Args()) != 2 || groups.Op() != ir.OpGroupBy || groups.HasEffects() || groups.Home() != m.Home() ||
		slices.Contains(a.From.Free(m), groups) || slices.Contains(a.From.Free(m), count) ||
		slices.ContainsFunc(a.users[groups], func(u *ir.Node) bool { return u != m && u != count }) ||
		slices.ContainsFunc(a.users[count], func(u *ir.Node) bool { return u != nil && u.ID() < m.ID() }) {
		return false
	}
	for _, u := range a.users[m.Body().Params()[0]] {
		switch {
		case u.Op() != ir.OpField:
			return false
		case u.Imm() == 0:
			a.key = u
		default:
			a.derived[u] = true
		}
	}
	for _, n := range a.From.Nodes(m.Body()) {
		a.classify(n)
	}
	for xs := range a.derived {
		for _, u := range a.users[xs] {
			if !a.derived[u] && u.Op() != ir.OpLen && !slices.Contains(a.totals, u) {
				return false
			}
		}
	}
	return true
}

func (a *aggregation) classify(n *ir.Node) {
	switch n.Op() {
	case ir.OpLen:
		if a.derived[n.Arg(0)] {
			a.totals = append(a.totals, n)
		}
	case ir.OpMap, ir.OpFilter:
		if a.rowByRow(n, n.Args()[1:]) {
			a.derived[n] = true
		}
	case ir.OpReduce:
		if a.rowByRow(n, n.Args()[1:2]) && n.Type().Storable() && !a.From.Inside(n.Arg(2), a.mapping) {
			a.totals = append(a.totals, n)
		}
	}
}

// rowByRow reports whether the pattern n needs nothing of a group but one element at a time.
func (a *aggregation) rowByRow(n *ir.Node, inputs []*ir.Node) bool {
	ofGroup := func(v *ir.Node) bool { return a.From.Inside(v, a.mapping) }
	return !n.HasEffects() && n.Arg(0).Op() == ir.OpLen &&
		!slices.ContainsFunc(inputs, func(xs *ir.Node) bool { return !a.derived[xs] }) &&
		!slices.ContainsFunc(a.From.Free(n), ofGroup)
}

func (a *aggregation) rewrite(skipped map[*ir.Node]bool) {
	g, m, groups := a.To, a.mapping, a.mapping.Arg(1)
	// A length that only sets the count of patterns is not needed any more.
	totals := slices.DeleteFunc(slices.Clone(a.totals), func(n *ir.Node) bool {
		return n.Op() == ir.OpLen && !slices.ContainsFunc(a.users[n], func(u *ir.Node) bool {
			return !a.derived[u] && !slices.Contains(a.totals, u)
		})
	})
	keyAndValue := func(x []*ir.Node) []*ir.Node {
		key, values := a.Inline(groups.Body(), x[0])[0], make([]*ir.Node, len(totals))
		for k, n := range totals {
			values[k] = a.contribution(n, x[0])
		}
		return []*ir.Node{key, g.Tuple(values...)}
	}
	merge := func(p []*ir.Node) []*ir.Node {
		merged := make([]*ir.Node, len(totals))
		for k, n := range totals {
			merged[k] = a.combine(n, g.Field(p[0], k), g.Field(p[1], k))
		}
		return []*ir.Node{g.Tuple(merged...)}
	}
	row := ir.TupleOf(groups.Body().Results()[0].Type(), ir.TupleOf(ir.TypesOf(totals)...))
	sites := g.At(slices.Concat(groups.Sites(), m.Sites())...)
	rows := g.Pattern(ir.OpGroupReduce, ir.SliceOf(row), 0, []ir.Body{keyAndValue, merge}, a.Values(groups.Args())...)
	g.At(sites...)

	for _, n := range a.From.Nodes(m.Body()) {
		skipped[n] = skipped[n] || n == a.key || a.derived[n] || slices.Contains(a.totals, n)
	}
	finish := func(p []*ir.Node) []*ir.Node {
		if a.key != nil {
			a.Bind(a.key, g.Field(p[0], 0))
		}
		for k, n := range totals {
			a.Bind(n, a.combine(n, a.identity(n), g.Field(g.Field(p[0], 1), k))) // a sum of -0 is +0
		}
		return a.Inline(m.Body())
	}
	a.Bind(m.Arg(0), g.Apply(ir.OpLen, rows))
	a.Bind(m, g.Pattern(ir.OpMap, m.Type(), 0, []ir.Body{finish}, a.Value(m.Arg(0)), rows))
}

func (a *aggregation) identity(total *ir.Node) *ir.Node {
	if total.Op() == ir.OpLen {
		return a.To.Int(0)
	}
	return a.Value(total.Arg(2))
}

func (a *aggregation) combine(total, x, y *ir.Node) *ir.Node {
	if total.Op() == ir.OpLen {
		return a.To.Apply(ir.OpAdd, x, y)
	}
	return a.Inline(total.Body(), x, y)[0]
}

// contribution returns what the member x adds to a total.
func (a *aggregation) contribution(total, x *ir.Node) *ir.Node {
	if total.Op() == ir.OpLen {
		return a.follow(total.Arg(0), x, a.identity(total), func(*ir.Node) *ir.Node { return a.To.Int(1) })
	}
	return a.follow(total.Arg(1), x, a.identity(total), func(y *ir.Node) *ir.Node { return y })
}

// follow returns use of what the member x becomes in the derived slice xs, or absent if a filter drops it.
func (a *aggregation) follow(xs, x, absent *ir.Node, use func(*ir.Node) *ir.Node) *ir.Node {
	if xs.Op() == ir.OpField {
		return use(x)
	}
	var next func(elems []*ir.Node) *ir.Node
	next = func(elems []*ir.Node) *ir.Node {
		if rest := xs.Args()[1+len(elems):]; len(rest) > 0 {
			return a.follow(rest[0], x, absent, func(y *ir.Node) *ir.Node { return next(append(slices.Clip(elems), y)) })
		}
		y := a.Inline(xs.Body(), elems...)[0]
		if xs.Op() == ir.OpMap {
			return use(y)
		}
		return a.To.If(y,
			func([]*ir.Node) []*ir.Node { return []*ir.Node{use(elems[0])} },
			func([]*ir.Node) []*ir.Node { return []*ir.Node{absent} })[0]
	}
	return next(nil)
}
