package optimesh

import (
	"fmt"
	"math"
	"slices"

	"github.com/kiln-dsl/kiln/lms"
	"github.com/kiln-dsl/kiln/ops"
)

// A Set is some elements of one kind. Its members are known at staging.
type Set[E Element] struct{ *selection }

type selection struct {
	domain  *Domain
	kind    Kind
	all     bool
	members []int32 // in rising order
}

func whole[E Element](d *Domain) Set[E] {
	kind := kindOf[E]()
	return Set[E]{cached(d, kind, func() *selection { return &selection{d, kind, true, upTo(d.mesh.Count(kind))} })}
}

// narrow returns those members that are in a list, or else those that are not. The name stands for the list.
func (s Set[E]) narrow(name string, among bool, list func() []int32) Set[E] {
	return Set[E]{cached(s.domain, [3]any{s.selection, name, among}, func() *selection {
		listed := flags(list(), s.domain.mesh.Count(s.kind))
		members := slices.DeleteFunc(slices.Clone(s.members), func(x int32) bool { return listed[x] != among })
		return &selection{s.domain, s.kind, len(members) == len(listed), members}
	})}
}

// Named returns the members that are in any of the mesh's sets of these names, as [Mesh.Set] gives them.
func (s Set[E]) Named(names ...string) Set[E] {
	return s.narrow(fmt.Sprintf("%q", names), true, func() (list []int32) {
		for _, name := range names {
			members, err := s.domain.mesh.Set(name, s.kind)
			if err != nil {
				lms.Fail("%v", err)
			}
			list = append(list, members...)
		}
		return list
	})
}

// Boundary returns the members that are on the boundary, as [Mesh.Boundary] gives it.
func (s Set[E]) Boundary() Set[E] { return s.narrow("boundary", true, s.boundary) }

// Interior returns the members that are not on the boundary.
func (s Set[E]) Interior() Set[E] { return s.narrow("boundary", false, s.boundary) }

func (s *selection) boundary() []int32 { return s.domain.mesh.Boundary(s.kind) }

// Len returns the number of members.
func (s Set[E]) Len() int { return len(s.members) }

// At returns member k. A k that is out of range is an error.
func (s Set[E]) At(k ops.Rep[int]) E { return typed[E](s.member(within(k, ops.Const(s.Len())))) }

func within(k, n integer) integer {
	return ops.Check(k, ops.And(ops.Ge(k, ops.Const(0)), ops.Lt(k, n)), "there is no element %d among %d", k, n)
}

func (s *selection) member(k integer) element {
	if !s.all {
		k = lookup(cached(s.domain, s, func() ops.Rep[[]int32] { return constant(s.members) }), k)
	}
	return element{domain: s.domain, kind: s.kind, index: k}
}

// Contains reports whether e is a member.
func (s Set[E]) Contains(e E) ops.Rep[bool] { return s.contains(untyped(s.domain, e)) }

func (s *selection) contains(e element) boolean {
	if s.all || len(s.members) == 0 {
		return ops.Const(s.all)
	}
	return cached(s.domain, s, func() *column[bool] { return &column[bool]{flags(s.members, s.domain.mesh.Count(s.kind))} }).at(e)
}

// Each runs a body for each member, in parallel. The body may use a field in one of three ways:
//
//   - read it at any element;
//   - read and write it at the member alone;
//   - add to it, or take a minimum or a maximum, at the member and at any elements that it reaches from there.
//
// Anything else is a staging error. Inside another loop over a set, Each runs in order, and writes no field.
func (s Set[E]) Each(body func(E)) {
	if d := s.domain; d.terms > 0 || d.visiting != nil {
		ops.For(ops.Const(s.Len()), func(k integer) { body(typed[E](s.member(k))) })
		return
	}
	stageLoop(s.selection, func(e element) { body(typed[E](e)) })
}

// tabulate returns what f gives for each member.
func tabulate[E Element, T any](s Set[E], f func(E) ops.Rep[T]) (values ops.Rep[[]T]) {
	s.domain.inTerm(func() {
		values = ops.Tabulate(ops.Const(s.Len()), func(k integer) ops.Rep[T] { return f(typed[E](s.member(k))) })
	})
	return values
}

// Neighbours are the elements of one kind that are adjacent to an element.
type Neighbours[E Element] struct{ of element }

func (n Neighbours[E]) rows() Adjacency { return n.of.domain.mesh.Adjacent(n.of.kind, kindOf[E]()) }

func (n Neighbours[E]) key() [2]Kind { return [2]Kind{n.of.kind, kindOf[E]()} }

func (n Neighbours[E]) table() *table {
	return cached(n.of.domain, n.key(), func() *table {
		end, hasEnds := endKind(kindOf[E]())
		return n.of.domain.mesh.newTable(n.rows(), kindOf[E](), hasEnds && end == n.of.kind)
	})
}

// lists returns the starts and the items of the adjacency.
func (n Neighbours[E]) lists() (starts, items ops.Rep[[]int32]) {
	both := cached(n.of.domain, n.key(), func() [2]ops.Rep[[]int32] {
		return [2]ops.Rep[[]int32]{constant(n.rows().starts), constant(n.rows().items)}
	})
	return both[0], both[1]
}

// Len returns their number.
func (n Neighbours[E]) Len() ops.Rep[int] {
	starts, _ := n.lists()
	return ops.Sub(lookup(starts, ops.AddC(n.of.index, 1)), lookup(starts, n.of.index))
}

// At returns neighbour k. A k that is out of range is an error.
func (n Neighbours[E]) At(k ops.Rep[int]) E {
	starts, items := n.lists()
	return typed[E](n.of.step(kindOf[E](), lookup(items, ops.Add(lookup(starts, n.of.index), within(k, n.Len())))))
}

// Each runs a body for each neighbour, in order.
func (n Neighbours[E]) Each(body func(E)) {
	n.table().each(n.of, func(e element, live boolean) { ops.When(live, func() { body(typed[E](e)) }) })
}

// A Range is a [Set] or [Neighbours].
type Range[E Element] interface {
	// Each runs a body for each element.
	Each(body func(E))
	// At returns element k.
	At(k ops.Rep[int]) E

	isRange()
}

func (Set[E]) isRange()        {} //nolint:unused // it closes the interface to other types
func (Neighbours[E]) isRange() {} //nolint:unused // it closes the interface to other types

// Reduce combines the terms of the elements of a range: over a set in parallel, as [ops.Reduce] does, and over
// neighbours in order. A term may write no field or outer Var. That of a neighbour may be computed more than once, so it may not print.
func Reduce[E Element, T any](r Range[E], term func(E) ops.Rep[T], identity ops.Rep[T], combine func(a, b ops.Rep[T]) ops.Rep[T]) ops.Rep[T] {
	return reduceSkipping(r, term, identity, combine, func(live boolean, before, x ops.Rep[T]) ops.Rep[T] {
		return ops.If(live, func() ops.Rep[T] { return combine(before, x) }, before.Rep)
	})
}

// reduce is Reduce for a function that cannot trap, and so needs no branch around padding.
func reduce[E Element, T any](r Range[E], term func(E) ops.Rep[T], identity ops.Rep[T], combine func(a, b ops.Rep[T]) ops.Rep[T]) ops.Rep[T] {
	return reduceSkipping(r, term, identity, combine, func(live boolean, before, x ops.Rep[T]) ops.Rep[T] {
		return ops.Select(live, combine(before, x), before)
	})
}

// reduceSkipping takes the neighbours of an element by step, which must ignore a term that is not live.
func reduceSkipping[E Element, T any](
	r Range[E], term func(E) ops.Rep[T], identity ops.Rep[T], combine func(a, b ops.Rep[T]) ops.Rep[T],
	step func(live boolean, before, x ops.Rep[T]) ops.Rep[T],
) ops.Rep[T] {
	if s, ok := r.(Set[E]); ok {
		return ops.Reduce(tabulate(s, term), identity, combine)
	}
	n, ok := r.(Neighbours[E])
	if !ok {
		lms.Fail("a %T is neither a Set nor Neighbours", r)
	}
	total := ops.NewVar(identity)
	n.of.domain.inTerm(func() {
		if printsAt := rehearse(func(i integer) {
			e, _ := n.table().entry(n.of, i, false)
			term(typed[E](e))
		}); printsAt != "" {
			lms.Fail("a term of a reduction over neighbours prints at %s, but it may be computed more than once; print in their Each", printsAt)
		}
		n.table().each(n.of, func(e element, live boolean) {
			x := term(typed[E](e)) // also for padding, since a selection costs vectors less than a branch
			total.Set(step(live, total.Get(), x))
		})
	})
	return total.Get()
}

// Sum returns the sum of the terms.
func Sum[E Element, T Value](r Range[E], term func(E) ops.Rep[T]) ops.Rep[T] {
	return reduce(r, term, filled[T](0, 0), Plus)
}

// Minimum returns the least of the terms, component by component. That of none is +Inf, or the greatest int.
func Minimum[E Element, T Value](r Range[E], term func(E) ops.Rep[T]) ops.Rep[T] {
	return reduce(r, term, filled[T](math.Inf(1), math.MaxInt), least)
}

// Maximum returns the greatest of the terms, component by component. That of none is -Inf, or the least int.
func Maximum[E Element, T Value](r Range[E], term func(E) ops.Rep[T]) ops.Rep[T] {
	return reduce(r, term, filled[T](math.Inf(-1), math.MinInt), greatest)
}
