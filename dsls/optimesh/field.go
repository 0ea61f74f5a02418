package optimesh

import (
	"math"
	"reflect"
	"slices"

	"github.com/kiln-dsl/kiln/lms"
	"github.com/kiln-dsl/kiln/ops"
)

// A Field has a value at each element of one kind. It is mutable, as an [ops.Var] is, so it keeps its
// values from one trip of an [ops.For] to the next. Copies of a Field are the same field.
type Field[E Element, T Value] struct{ s *store[T] }

type store[T Value] struct {
	domain  *Domain
	kind    Kind
	current ops.Var[[]T]

	known   []T // the values of a fixed field
	isFixed bool
}

// FieldOf returns a field that starts with a value for each element. Any other number of them is an error.
func FieldOf[E Element, T Value](d *Domain, values ops.Rep[[]T]) Field[E, T] {
	s := &store[T]{domain: d, kind: kindOf[E]()}
	s.requireOutsideLoops("made")
	s.current = ops.NewVar(s.checked(values))
	return Field[E, T]{s}
}

// NewField returns a field that starts with what f gives for each element.
func NewField[E Element, T Value](d *Domain, f func(E) ops.Rep[T]) Field[E, T] {
	return FieldOf[E](d, tabulate(whole[E](d), f))
}

// Zeros returns a field that starts with zeros.
func Zeros[E Element, T Value](d *Domain) Field[E, T] {
	return NewField(d, func(E) ops.Rep[T] { return filled[T](0, 0) })
}

// Fixed returns a field that cannot be written, whose values are copied into the program. On edges,
// links and faces it is the fastest kind to read, since each loop gets them in the order in which it needs them.
func Fixed[E Element, T Value](d *Domain, values []T) Field[E, T] {
	s := &store[T]{domain: d, kind: kindOf[E](), known: slices.Clone(values), isFixed: true}
	if len(values) != s.count() {
		lms.Fail("there are %d values, but one for each %v makes %d", len(values), s.kind, s.count())
	}
	return Field[E, T]{s}
}

func (f Field[E, T]) store() *store[T] {
	if f.s == nil {
		lms.Fail("a zero Field is used; make one with FieldOf, NewField, Zeros or Fixed")
	}
	return f.s
}

// Values returns the values as they are now.
func (f Field[E, T]) Values() ops.Rep[[]T] {
	s := f.store()
	if s.isFixed {
		return cached(s.domain, s, func() ops.Rep[[]T] { return constant(s.known) })
	}
	s.domain.visiting.note(s, readsOthers, caller())
	return s.values()
}

// Assign replaces all the values. It cannot be called in a loop over a set.
func (f Field[E, T]) Assign(values ops.Rep[[]T]) {
	s := f.store()
	s.requireMutable()
	s.requireOutsideLoops("assigned")
	s.current.Set(s.checked(values))
}

// At returns the value at an element.
func (f Field[E, T]) At(e E) ops.Rep[T] {
	s := f.store()
	at, v := untyped(s.domain, e), s.domain.visiting
	switch {
	case s.isFixed:
		return cached(s.domain, s, func() func(element) ops.Rep[T] { return columnsOf(s.known) })(at)
	case !v.isAt(at):
		v.note(s, readsOthers, caller())
	default:
		v.note(s, readsOwn, caller())
		if own, written := v.own[s]; written {
			return own.(draft[T]).Get()
		}
	}
	return s.at(at)
}

// Set stores a value at the element that the loop is at.
func (f Field[E, T]) Set(e E, x ops.Rep[T]) { f.write(e, x, nil, caller()) }

// Add adds to the value at the element that the loop is at, or at one that was reached from it.
func (f Field[E, T]) Add(e E, x ops.Rep[T]) { f.write(e, x, Plus, caller()) }

// Sub is like [Field.Add], but subtracts.
func (f Field[E, T]) Sub(e E, x ops.Rep[T]) { f.write(e, x, Minus, caller()) }

// Min is like [Field.Add], but keeps the lesser of each component.
func (f Field[E, T]) Min(e E, x ops.Rep[T]) { f.write(e, x, least, caller()) }

// Max is like [Field.Add], but keeps the greater of each component.
func (f Field[E, T]) Max(e E, x ops.Rep[T]) { f.write(e, x, greatest, caller()) }

// write combines x with the value at an element. With no function, it replaces that.
func (f Field[E, T]) write(e E, x ops.Rep[T], combine func(a, b ops.Rep[T]) ops.Rep[T], where line) {
	s := f.store()
	at, v := untyped(s.domain, e), s.domain.visiting
	s.requireMutable()
	switch {
	case s.domain.terms > 0:
		lms.Fail("a field can be written only by the body of a Set's Each, and not by a term of a reduction or of NewField")
	case v == nil:
		lms.Fail("a field is written outside any Set's Each; loop over a named set, or give the values to NewField or Assign")
	case at.origin != v:
		lms.Fail("the loop writes a field at a %v that it did not reach from its own element", at.kind)
	case combine == nil && !v.isAt(at):
		lms.Fail("the loop sets a field at a neighbouring %v, which other iterations may set too; use Add, Min or Max", at.kind)
	case combine == nil:
		v.note(s, setsOwn, where)
		combine = func(_, b ops.Rep[T]) ops.Rep[T] { return b }
	default:
		v.noteCombining(s, at, where)
	}
	if own, written := v.own[s]; written {
		own.(draft[T]).Set(combine(own.(draft[T]).Get(), x))
	} else if total, wanted := v.totals[s]; wanted {
		old := total.(draft[T]).Get()
		total.(draft[T]).Set(gathered(v, at, old, combine(old, x)))
	}
}

func (s *store[T]) requireMutable() {
	if s.isFixed {
		lms.Fail("a Fixed field cannot be written")
	}
}

func (s *store[T]) requireOutsideLoops(done string) {
	if s.domain.visiting != nil || s.domain.terms > 0 {
		lms.Fail("a field cannot be %s inside a loop over a set", done)
	}
}

func (s *store[T]) count() int { return s.domain.mesh.Count(s.kind) }

func (s *store[T]) checked(values ops.Rep[[]T]) ops.Rep[[]T] {
	n, want := ops.Len(values), ops.Const(s.count())
	return ops.Check(values, ops.Eq(n, want), "there are %d values, but one for each "+s.kind.String()+" makes %d", n, want)
}

// values restates the length, which is not known of a variable in a loop.
func (s *store[T]) values() ops.Rep[[]T] {
	return ops.Slice(s.current.Get(), ops.Const(0), ops.Const(s.count()))
}

func (s *store[T]) at(e element) ops.Rep[T] {
	return read(e, func(i integer) ops.Rep[T] { return ops.At(s.values(), i) })
}

// A mutable is a store of any type of value.
type mutable interface {
	// begin returns a variable that starts with the value at an element.
	begin(e element) anyDraft
	// replace takes the values from a column of records.
	replace(records ops.Rep[[]lms.Dynamic], name string)
}

// A draft is the next value of a field at one element.
type draft[T any] struct{ ops.Var[T] }

type anyDraft interface {
	result() ops.Rep[lms.Dynamic]
	// attempt returns a function that keeps or undoes the writes between the two calls.
	attempt() (settle func(keep boolean))
}

func (d draft[T]) attempt() func(boolean) {
	before := d.Get()
	return func(keep boolean) { d.Set(ops.Select(keep, d.Get(), before)) }
}

func (d draft[T]) result() ops.Rep[lms.Dynamic] { return lms.Cast[lms.Dynamic](d.Get()) }

func (s *store[T]) begin(e element) anyDraft { return draft[T]{ops.NewVar(s.at(e))} }

func (s *store[T]) replace(records ops.Rep[[]lms.Dynamic], name string) {
	s.current.Set(ops.Map(records, func(r ops.Rep[lms.Dynamic]) ops.Rep[T] { return ops.ColumnOf[T](r, name) }))
}

// columnsOf returns a reader of values that are known at staging. Each component has a column, unless it is always 0.
func columnsOf[T Value](values []T) func(element) ops.Rep[T] {
	if componentsOf[T]() == 1 {
		return (&column[T]{values}).at
	}
	columns := make([]*column[float64], componentsOf[T]())
	all := reflect.ValueOf(values)
	for k := range columns {
		part := make([]float64, len(values))
		for i := range part {
			part[i] = component(all.Index(i), k)
		}
		if slices.ContainsFunc(part, func(x float64) bool { return math.Float64bits(x) != 0 }) {
			columns[k] = &column[float64]{part}
		}
	}
	return func(e element) ops.Rep[T] {
		parts := make([]scalar, len(columns))
		for k, c := range columns {
			if parts[k] = ops.Const(0.0); c != nil {
				parts[k] = c.at(e)
			}
		}
		return compose[T](parts)
	}
}

func component(x reflect.Value, k int) float64 {
	if x.Index(0).Kind() == reflect.Array {
		x, k = x.Index(k/x.Len()), k%x.Len()
	}
	return x.Index(k).Float()
}
