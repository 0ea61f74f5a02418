package fusion

import (
	"slices"

	"github.com/kiln-dsl/kiln/ir"
)

// regroup turns a group-by, and a map that only reduces or counts each group, into a group-reduce
// and a map over its totals. It works on the patterns, before they are lowered.
func regroup(g *ir.Graph) *ir.Graph {
	if !g.Has(ir.OpGroupBy) {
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
	users        map[*ir.Node][]*ir.Node
	mapping      *ir.Node
	key, members *ir.Node          // of the group, if they are used
	derived      map[*ir.Node]bool // its members, and the maps and filters of those
	totals       []*ir.Node        // the reductions and lengths of those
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
			a.members, a.derived[u] = u, true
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
// It will then run before the rest of the mapping, so it must not need to wait for an assertion there.
func (a *aggregation) rowByRow(n *ir.Node, inputs []*ir.Node) bool {
	ofGroup := func(v *ir.Node) bool { return a.From.Inside(v, a.mapping) }
	return !n.HasEffects() && (!n.Diverges() || !a.mapping.Asserts()) && n.Arg(0).Op() == ir.OpLen &&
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
		row := member{a, map[*ir.Node]element{a.members: {g.Bool(true), x[0]}}}
		for k, n := range totals {
			values[k] = row.contribution(n)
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

// A member is what one element of a group has become in each derived slice.
type member struct {
	*aggregation
	in map[*ir.Node]element
}

// An element has a meaningful value only if it is present, that is, if no filter has dropped it.
type element struct{ present, value *ir.Node }

// contribution returns what the member adds to a total.
func (m member) contribution(total *ir.Node) *ir.Node {
	if total.Op() == ir.OpLen {
		return m.choose(m.follow(total.Arg(0)).present, m.identity(total), func() *ir.Node { return m.To.Int(1) })
	}
	e := m.follow(total.Arg(1))
	return m.choose(e.present, m.identity(total), func() *ir.Node { return e.value })
}

func (m member) choose(present, absent *ir.Node, value func() *ir.Node) *ir.Node {
	return m.To.If(present,
		func([]*ir.Node) []*ir.Node { return []*ir.Node{value()} },
		func([]*ir.Node) []*ir.Node { return []*ir.Node{absent} })[0]
}

func (m member) follow(xs *ir.Node) element {
	e, known := m.in[xs]
	if known {
		return e
	}
	var args []*ir.Node
	for _, input := range xs.Args()[1:] { // all have one length, and so the same members
		e = m.follow(input)
		args = append(args, e.value)
	}
	y := m.choose(e.present, m.To.Zero(xs.Body().Results()[0].Type()), func() *ir.Node { return m.Inline(xs.Body(), args...)[0] })
	if xs.Op() == ir.OpFilter {
		e.present = y
	} else {
		e.value = y
	}
	m.in[xs] = e
	return e
}
