package kiln_test

import (
	"runtime"
	"testing"

	"github.com/kiln-dsl/kiln"
	"github.com/kiln-dsl/kiln/lms"
	. "github.com/kiln-dsl/kiln/ops"
)

// readable has a slice in each kind of place where a program can read and return one.
type readable struct {
	Flat   []int
	nested [][]int
	Short  [2][]int
	Rows   []Pair[string, []int]
	Plain  []Pair[int, int]
	Wide   [][65]int
}

func newReadable() readable {
	return readable{
		Flat: []int{1}, nested: [][]int{{2}}, Short: [2][]int{{3}, {4}}, Rows: []Pair[string, []int]{{First: "five", Second: []int{5}}},
		Plain: []Pair[int, int]{{First: 6}}, Wide: [][65]int{{7}},
	}
}

func (r readable) spoil() {
	r.Flat[0], r.nested[0][0], r.Short[1][0], r.Rows[0].Second[0], r.Plain[0].First, r.Wide[0][0] = -1, -1, -1, -1, -1, -1
	r.nested[0], r.Rows[0].First = nil, "spoilt"
}

// holding has its constant as an attribute.
type holding[T any] struct{ Value T }

func (h holding[T]) Lower() Rep[T] { return Const(h.Value) }

// crossings are the ways in which a Go value becomes a Rep.
func crossings[T any]() map[string]func(T) Rep[T] {
	return map[string]func(T) Rep[T]{
		"Const":   Const[T],
		"ConstOf": func(v T) Rep[T] { return lms.Cast[T](lms.ConstOf(v)) },
		"an attribute": func(v T) Rep[T] {
			return lms.New[T](holding[T]{v})
		},
		"a static argument": Func(Const[T]),
	}
}

func TestWhatAProgramCanReadIsCopied(t *testing.T) {
	t.Parallel()
	eachTarget(t, func(t *testing.T, target kiln.Option) {
		for name, cross := range crossings[readable]() {
			f := must(kiln.Compile1(t.Context(), func(Int) Rep[readable] {
				r := newReadable()
				defer r.spoil()
				return cross(r)
			}, target))
			t.Run(name, func(t *testing.T) {
				must(f.Call(t.Context(), 0)).spoil()
				var into readable
				if err := f.CallInto(t.Context(), &into, 0); err != nil {
					t.Fatal(err)
				}
				into.spoil()
				want(t, newReadable())(f.Call(t.Context(), 0))
			})
		}
	})
}

func TestALongArrayOfSlicesIsReadButNotReturned(t *testing.T) {
	t.Parallel()
	eachTarget(t, func(t *testing.T, target kiln.Option) {
		long := [65][]int{64: {1}}
		f := must(kiln.Compile1(t.Context(), func(i Int) Ints { return ArrayAt[[]int](Const(long), i) }, target))
		long[64][0] = -1
		must(f.Call(t.Context(), 64))[0] = -1
		want(t, []int{1})(f.Call(t.Context(), 64))
		wantError(t, failure(kiln.Compile1(t.Context(), func(Int) Rep[Pair[int, [][65][]int]] {
			return MakePair(Const(0), Const([][65][]int{long}))
		}, target)), "would share its slices", "constant_test.go")
	})
}

func TestAMatchedAttributeIsACopy(t *testing.T) {
	t.Parallel()
	must(kiln.Show(t.Context(), func() {
		r := newReadable()
		x := lms.New[readable](holding[readable]{r})
		for range 2 {
			r.spoil()
			matched, _ := lms.Match[holding[readable]](x)
			r = matched.Value
			want(t, newReadable())(r, nil)
		}
	}))
}

type family struct{ Children []family }

type unreadable struct {
	Pointer *int
	Map     map[int]int
	Func    func() int
	Channel chan int
	Boxed   any
	Family  family
	Complex complex128
}

func TestTheRestIsPassedAlong(t *testing.T) {
	t.Parallel()
	eachTarget(t, func(t *testing.T, target kiln.Option) {
		boxed := []int{1}
		u := unreadable{new(1), map[int]int{}, func() int { return boxed[0] }, make(chan int), boxed, family{make([]family, 1)}, 1i}
		outside := Const([]unreadable{u, {Pointer: new(7)}})
		f := must(kiln.Compile1(t.Context(), func(i Int) Rep[unreadable] { return Select(Lt(i, Const(0)), Const(u), At(outside, Abs(i))) }, target))
		boxed[0], u.Map[0] = 2, 2
		runtime.GC()
		for _, i := range []int{-1, 0} {
			got := must(f.Call(t.Context(), i))
			if got.Pointer != u.Pointer || got.Map[0] != 2 || got.Func() != 2 || got.Channel != u.Channel || got.Boxed.([]int)[0] != 2 ||
				&got.Family.Children[0] != &u.Family.Children[0] || got.Complex != 1i {
				t.Errorf("got %+v, want %+v", got, u)
			}
		}
		want(t, 7)(*must(f.Call(t.Context(), 1)).Pointer, nil)
	})
}

func TestAConstantHoldsNoReps(t *testing.T) {
	t.Parallel()
	for _, f := range []func(Int){
		func(x Int) { Const(x) },
		func(x Int) { Const([]Int{x}) },
		func(x Int) { lms.ConstOf(Pair[int, Var[int]]{Second: NewVar(x)}) },
	} {
		wantError(t, failure(kiln.Show(t.Context(), f)), "holds staged values", "constant_test.go")
	}
}
