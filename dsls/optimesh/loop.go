package optimesh

import (
	"fmt"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"

	"github.com/kiln-dsl/kiln/lms"
	"github.com/kiln-dsl/kiln/ops"
)

// A loop is a parallel Each. Its body is staged first in a loop of no trips, to learn what it does to
// each field. Then each field that it writes is computed anew, by a loop over that field's own elements:
// each of those runs the body for the members that may write to it, and keeps the writes that do.
// So nothing is scattered, and no contribution is stored.
type loop struct {
	*selection
	body func(element)
	uses []*use // in the order of their first appearance
}

// An access is a way to use a field.
type access uint8

const (
	readsOthers access = iota
	readsOwn
	setsOwn
	combinesOwn
	combinesOthers
	accesses = iota
)

var accessNames = [accesses]string{
	"reads it at other elements", "reads it at its own element", "sets it at its own element",
	"accumulates into it at its own element", "accumulates into it at other elements",
}

// conflicts reports whether the result would depend on the order of the iterations.
func (a access) conflicts(b access) bool {
	a, b = min(a, b), max(a, b)
	return a == readsOthers && b >= setsOwn || a <= setsOwn && b == combinesOthers
}

type line struct {
	file   string
	number int
}

// caller returns the line that called its caller.
func caller() line {
	_, file, number, _ := runtime.Caller(2)
	return line{file, number}
}

func (l line) String() string { return filepath.Base(l.file) + ":" + strconv.Itoa(l.number) }

// A use is what a loop does to one field.
type use struct {
	field  mutable
	first  [accesses]line // of each access that there is
	target Kind
	routes [][]Kind // to the elements at which it accumulates
}

func (u *use) has(a access) bool { return u.first[a] != line{} }

// A visit is one staging of the body. Its methods take nil as being outside any loop.
type visit struct {
	loop   *loop
	own    map[mutable]anyDraft // the fields that are written at the loop's element alone
	totals map[mutable]anyDraft // the fields that are being gathered
	target integer              // the element that they are gathered for
}

// isAt reports whether e is the loop's own element.
func (v *visit) isAt(e element) bool { return v != nil && e.origin == v && len(e.route) == 0 }

// gathered returns what a total is after a write at e, which changes it only if e is the target.
func gathered[T any](v *visit, e element, before, after ops.Rep[T]) ops.Rep[T] {
	if s := e.endOf; s != nil && lms.Same(s.near, v.target) {
		after = choose(s, e.second, after, before) // a mirror image is always the far end
	} else if after = ops.Select(ops.Eq(e.index, v.target), after, before); e.mirror != nil {
		after = ops.Select(*e.mirror, before, after)
	}
	return after
}

// note records an access, and refuses one that conflicts with an earlier one.
func (v *visit) note(field mutable, a access, where line) *use {
	if v == nil {
		return nil
	}
	i := slices.IndexFunc(v.loop.uses, func(u *use) bool { return u.field == field })
	if i < 0 {
		i, v.loop.uses = len(v.loop.uses), append(v.loop.uses, &use{field: field})
	}
	u := v.loop.uses[i]
	for b := range access(accesses) {
		if u.has(b) && a.conflicts(b) {
			lms.Fail("the iterations of this loop conflict over a field: %v %s, and %v %s; write to a second field, or use two loops",
				u.first[b], accessNames[b], where, accessNames[a])
		}
	}
	if !u.has(a) {
		u.first[a] = where
	}
	return u
}

func (v *visit) noteCombining(field mutable, at element, where line) {
	a := combinesOthers
	if v.isAt(at) {
		a = combinesOwn
	}
	u := v.note(field, a, where)
	u.target, u.routes = at.kind, append(u.routes, at.route)
}

func stageLoop(over *selection, body func(element)) {
	l := &loop{selection: over, body: body}
	printsAt := rehearse(func(i integer) { l.run(&visit{}, l.element(l.kind, i)) })
	var own []mutable
	var shared [kinds][]mutable
	var routes [kinds][][]Kind
	for _, u := range l.uses {
		switch {
		case u.has(combinesOthers) && printsAt != "":
			lms.Fail("the body prints at %s, but it runs several times for each element, since %v %s; print in a loop of its own",
				printsAt, u.first[combinesOthers], accessNames[combinesOthers])
		case u.has(combinesOthers):
			shared[u.target], routes[u.target] = append(shared[u.target], u.field), append(routes[u.target], u.routes...)
		case u.has(setsOwn), u.has(combinesOwn):
			own = append(own, u.field)
		}
	}

	// All new values come from the old ones, so none is stored until all are staged.
	var commits []func()
	for target, fields := range shared {
		if len(fields) > 0 {
			commits = append(commits, l.gather(Kind(target), fields, routes[target], own))
		}
	}
	if len(own) > 0 || len(commits) == 0 { // a body that writes nothing may still assert
		commits = append(commits, l.rewrite(l.kind, own, func(e element, drafts map[mutable]anyDraft) {
			ops.When(l.contains(e), func() { l.run(&visit{own: drafts}, e) })
		}))
	}
	for _, commit := range commits {
		commit()
	}
}

func (l *loop) element(kind Kind, index integer) element {
	return element{domain: l.domain, kind: kind, index: index}
}

// run stages the body for one member.
func (l *loop) run(v *visit, member element) {
	v.loop, member.origin, member.route = l, v, nil
	l.domain.visiting = v
	l.body(member)
	l.domain.visiting = nil
}

func beginAll(fields []mutable, at element) map[mutable]anyDraft {
	drafts := map[mutable]anyDraft{}
	for _, f := range fields {
		drafts[f] = f.begin(at)
	}
	return drafts
}

// rewrite stages a parallel loop in which each element of a kind edits its values of some fields.
// The function that it returns stores them.
func (l *loop) rewrite(kind Kind, fields []mutable, edit func(element, map[mutable]anyDraft)) (commit func()) {
	records := ops.Tabulate(ops.Const(l.domain.mesh.Count(kind)), func(i integer) ops.Rep[lms.Dynamic] {
		e := l.element(kind, i)
		drafts := beginAll(fields, e)
		edit(e, drafts)
		columns, values := make([]ops.Column, len(fields)), make([]ops.Rep[lms.Dynamic], len(fields))
		for k, f := range fields {
			values[k] = drafts[f].result()
			columns[k] = ops.Column{Name: strconv.Itoa(k), Type: lms.TypeOf(values[k])}
		}
		record, _ := ops.RecordOf(columns...) // the names differ
		return ops.Record(record, values...)
	})
	return func() {
		for k, f := range fields {
			f.replace(records, strconv.Itoa(k))
		}
	}
}

// gather rewrites the fields of one kind into which the body accumulates along some routes.
func (l *loop) gather(target Kind, fields []mutable, routes [][]Kind, own []mutable) (commit func()) {
	slices.SortFunc(routes, slices.Compare)
	routes = slices.CompactFunc(routes, slices.Equal)
	writers := cached(l.domain, [2]any{l.selection, fmt.Sprint(target, routes)}, func() *table {
		m := l.domain.mesh
		end, hasEnds := endKind(l.kind)
		atEnds := hasEnds && len(routes) == 1 && slices.Equal(routes[0], []Kind{end})
		return m.newTable(l.reach(routes).inverse(m.Count(target)), l.kind, atEnds)
	})
	return l.rewrite(target, fields, func(e element, totals map[mutable]anyDraft) {
		writers.each(e, func(member element, live boolean) {
			var settles []func(keep boolean)
			for _, f := range fields {
				settles = append(settles, totals[f].attempt())
			}
			l.run(&visit{own: beginAll(own, member), totals: totals, target: e.index}, member)
			for _, settle := range settles {
				settle(live) // a selection costs vectors less than a branch around padding
			}
		})
	})
}

// reach returns, for each member, all the elements to which some routes may lead.
func (l *loop) reach(routes [][]Kind) Adjacency {
	m := l.domain.mesh
	isMember := flags(l.members, m.Count(l.kind))
	var here, next []int32
	return collect(len(isMember), func(list []int32, i int) []int32 {
		if !isMember[i] {
			return list
		}
		for _, route := range routes {
			here = append(here[:0], int32(i))
			from := l.kind
			for _, to := range route {
				here, next, from = distinct(m.Adjacent(from, to).appendAll(next[:0], here)), here, to
			}
			list = append(list, here...)
		}
		return list
	})
}
