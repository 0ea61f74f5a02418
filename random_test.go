package kiln_test

import (
	"bytes"
	"context"
	"errors"
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/kiln-dsl/kiln"
	. "github.com/kiln-dsl/kiln/ops"
)

var (
	firstSeed = flag.Int("seed", 0, "the first random program")
	programs  = flag.Int("programs", 60, "how many random programs to test")
)

type record struct {
	Key    int
	Weight float32
	Items  []int
}

var (
	recordKey    = FieldOf(func(r *record) *int { return &r.Key })
	recordWeight = FieldOf(func(r *record) *float32 { return &r.Weight })
	recordItems  = FieldOf(func(r *record) *[]int { return &r.Items })
)

// A maker stages random expressions over the values in scope. Each closure gets a seed of its
// own, since one target may stage a branch that another folds away.
type maker struct {
	*rand.Rand
	fuel    int
	loops   int // around here; inner ones must be short
	quiet   bool
	ints    []Int
	slices  []Ints
	records []Rep[[]record]
}

func oneOf[T any](m *maker, choices ...T) T { return choices[m.IntN(len(choices))] }

// recent prefers what was made last, so that values are used.
func recent[T any](m *maker, values []T) T {
	return values[max(m.IntN(len(values)), m.IntN(len(values)), m.IntN(len(values)))]
}

// inner returns a function that gives the maker of a nested block.
func (m *maker) inner(loop bool) func(...Int) *maker {
	seed, outer := m.Uint64(), *m
	return func(params ...Int) *maker {
		n := outer
		n.Rand, n.fuel = rand.New(rand.NewPCG(seed, 0)), outer.fuel-1
		n.ints, n.slices, n.records = slices.Concat(n.ints, params, params), slices.Clip(n.slices), slices.Clip(n.records)
		if loop {
			n.loops++
		}
		return &n
	}
}

func (m *maker) sub() *maker { return m.inner(false)() }

func (m *maker) branches() (c Truth, then, els func(...Int) *maker) {
	return m.sub().truth(), m.inner(false), m.inner(false)
}

func (m *maker) small() Int { return BitAnd(m.sub().int(), Const(oneOf(m, 3, 7, 7, 31>>m.loops))) }

// source returns a slice to loop over, which is short inside another loop.
func (m *maker) source() Ints {
	xs := m.sub().slice()
	if m.loops > 0 {
		return Slice(xs, Const(0), Min(Len(xs), Const(oneOf(m, 2, 5, 37>>m.loops))))
	}
	return xs
}

func (m *maker) truth() Truth {
	if m.fuel > 0 && m.IntN(4) == 0 {
		return oneOf(m, And, Or)(m.sub().truth(), Not(m.sub().truth()))
	}
	a := m.sub().int()
	if m.IntN(2) == 0 {
		return Lt(BitAnd(a, Const(7)), Const(m.IntN(9)))
	}
	return oneOf(m, Lt[int], Le[int], Ne[int])(a, m.sub().int())
}

func (m *maker) int() (x Int) {
	defer func() { m.ints = append(m.ints, x) }()
	if m.fuel <= 0 {
		if m.IntN(5) == 0 {
			return Const(oneOf(m, 0, 1, -1, 2, 16, 1<<40))
		}
		return recent(m, m.ints)
	}
	switch m.IntN(16) {
	case 0:
		c, then, els := m.branches()
		return If(c, func() Int { return then().int() }, func() Int { return els().int() })
	case 1:
		a, b := m.sub().int(), m.sub().int()
		return If(Ne(b, Const(0)), func() Int { return Div(a, b) }, func() Int { return a })
	case 2, 3:
		return m.element()
	case 4:
		return Sum(m.source())
	case 5:
		xs, f := m.source(), oneOf(m, Maximum[[]int], MinIndex[[]int], Len[[]int])
		return If(Lt(Const(0), Len(xs)), func() Int { return f(xs) }, func() Int { return Const(-1) })
	case 6:
		lastNonZero := func(a, b Int) Int { return Select(Eq(b, Const(0)), a, b) }
		return Reduce(m.source(), Const(0), lastNonZero)
	case 7, 8:
		return m.sequential()
	case 9:
		a, b := Convert[float32](m.sub().int()), Convert[float32](Convert[int8](m.sub().int()))
		return Convert[int](oneOf(m, Div[float32], Max[float32], Mul[float32])(a, b))
	case 10:
		a, b := Convert[uint16](m.sub().int()), Convert[uint16](m.sub().int())
		return Convert[int](oneOf(m, Mul[uint16], Min[uint16], Shr[uint16, uint16])(a, b))
	case 11:
		x := m.sub().int()
		if c := m.sub().truth(); m.IntN(4) == 0 && !m.quiet {
			When(c, func() { Print(x) })
		} else {
			Assert(Or(c, Ne(x, Const(12345))), "unlucky")
		}
		return x
	}
	a := m.sub().int()
	m.ints = append(m.ints, a)
	return oneOf(m, Add[int], Add[int], Sub[int], Mul[int], Min[int], BitXor[int])(a, m.sub().int())
}

func (m *maker) element() Int {
	xs, i, fallback := m.sub().slice(), oneOf(m, m.small(), AddC(recent(m, m.ints), m.IntN(3)-1)), recent(m, m.ints)
	return If(And(Le(Const(0), i), Lt(i, Len(xs))), func() Int { return At(xs, i) }, func() Int { return fallback })
}

func (m *maker) sequential() Int {
	a, b, n, body := NewVar(m.sub().int()), NewVar(Const(0)), m.small(), m.inner(true)
	step := func(i Int) {
		in := body(i, b.Get(), a.Get())
		x, y := in.int(), a.Get()
		When(in.truth(), func() { b.Set(y) })
		a.Set(x)
	}
	if m.IntN(2) == 0 {
		For(n, step)
		return oneOf(m, a, b).Get()
	}
	i, test := NewVar(Const(0)), m.inner(true)
	While(func() Truth { return And(Lt(i.Get(), n), test(a.Get()).sub().truth()) }, func() {
		step(i.Get())
		i.Set(AddC(i.Get(), 1))
	})
	return oneOf(m, a, b, i).Get()
}

func (m *maker) slice() (xs Ints) {
	defer func() { m.slices = append(m.slices, xs) }()
	if m.fuel <= 0 {
		return recent(m, m.slices)
	}
	body := m.inner(true)
	switch m.IntN(15) {
	case 0:
		return Tabulate(m.small(), func(i Int) Int { return body(i).int() })
	case 1:
		return Tabulate(Len(m.source()), func(i Int) Int { return body(i).int() })
	case 2, 3:
		return Filter(m.source(), func(x Int) Truth { return body(x).truth() })
	case 4:
		xs, other := m.source(), m.inner(true)
		return Zip(xs, Map(xs, func(x Int) Int { return other(x).int() }), func(x, y Int) Int { return body(x, y).int() })
	case 5:
		return FlatMap(m.source(), func(x Int) Ints { return body(x).source() })
	case 6:
		c, then, els := m.branches()
		return If(c, func() Ints { return then().slice() }, func() Ints { return els().slice() })
	case 7:
		xs := m.sub().slice()
		return Slice(xs, Min(m.small(), Len(xs)), Len(xs))
	case 8:
		return m.mutated()
	case 9:
		older, newer := NewVar(m.source()), NewVar(m.source())
		For(BitAnd(m.small(), Const(3)), func(i Int) {
			in, last := body(i), newer.Get()
			in.slices = append(in.slices, older.Get(), last, last)
			newer.Set(in.source())
			When(in.truth(), func() { older.Set(last) })
		})
		return oneOf(m, older, newer).Get()
	case 10:
		width := Const(oneOf(m, 1, 5, 19))
		rows := Map(m.source(), func(x Int) Ints { return Tabulate(width, func(j Int) Int { return body(x, j).sub().int() }) })
		return Reduce(rows, Tabulate(width, func(Int) Int { return Const(0) }), func(a, b Ints) Ints { return Zip(a, b, Add) })
	case 11:
		return Map(m.sub().table(), func(r Rep[record]) Int { return body().within(r).int() })
	case 12:
		return FlatMap(m.sub().table(), recordItems.Get)
	}
	return Map(m.source(), func(x Int) Int { return body(x).int() })
}

func (m *maker) mutated() Ints {
	b, body := Thaw(m.source()), m.inner(true)
	before := b.Freeze()
	For(Min(b.Len(), Const(9)), func(i Int) { b.Set(i, body(b.Get(DivC(i, 2))).int()) })
	if m.IntN(2) == 0 {
		return b.Freeze()
	}
	return Zip(before, Tabulate(b.Len(), b.Get), BitXor)
}

func (m *maker) within(r Rep[record]) *maker {
	m.ints = append(m.ints, Convert[int](recordWeight.Get(r)), recordKey.Get(r))
	m.slices = append(m.slices, recordItems.Get(r), recordItems.Get(r))
	return m
}

func (m *maker) table() Rep[[]record] {
	body := m.inner(true)
	switch choice := m.IntN(5); {
	case m.fuel <= 0 || choice == 0:
		rs := recent(m, m.records)
		return Slice(rs, Min(Len(rs), Const(m.IntN(2))), Min(Len(rs), Const(400>>(3*m.loops)+1)))
	case choice == 1:
		return Filter(m.sub().table(), func(r Rep[record]) Truth { return body().within(r).truth() })
	case choice == 2:
		c, then, els := m.branches()
		return If(c, func() Rep[[]record] { return then().table() }, func() Rep[[]record] { return els().table() })
	}
	return Map(m.source(), func(x Int) Rep[record] {
		in := body(x)
		return Struct(recordKey.Is(in.int()), recordWeight.Is(Convert[float32](x)), recordItems.Is(in.source()))
	})
}

type randomResult = Pair[Pair[int, []int], []record]

func randomProgram(seed int) func(n Int, xs, ys Ints, rs Rep[[]record]) Rep[randomResult] {
	return func(n Int, xs, ys Ints, rs Rep[[]record]) Rep[randomResult] {
		m := &maker{Rand: rand.New(rand.NewPCG(uint64(seed), 1)), ints: []Int{n}, slices: []Ints{ys, xs}, records: []Rep[[]record]{rs}}
		m.fuel, m.quiet = 2+seed%3, seed%4 > 0
		m.slice()
		if seed%5 > 0 {
			m.slice()
			return MakePair(MakePair(m.int(), recent(m, m.slices)), Const[[]record](nil))
		}
		return MakePair(MakePair(n, m.slices[2]), m.table())
	}
}

func TestRandomPrograms(t *testing.T) {
	t.Parallel()
	for seed := *firstSeed; seed < *firstSeed+*programs; seed++ {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			t.Parallel()
			r := rand.New(rand.NewPCG(uint64(seed), 2))
			var expected, printed bytes.Buffer
			opts := []kiln.Option{kiln.Target("c"), kiln.Verify(), kiln.Output(&printed), kiln.Threads(1 + seed%3)}
			if seed%6 == 1 {
				opts = append(opts, kiln.VectorBytes(16))
			}
			if seed%7 == 0 {
				opts = append(opts, kiln.NoFusion())
			}
			reference := must(kiln.Compile4(t.Context(), randomProgram(seed), kiln.Target("interp"), kiln.Output(&expected)))
			native, err := kiln.Compile4(t.Context(), randomProgram(seed), opts...)
			if err != nil {
				t.Fatal(err)
			}
			numbers := func(n int) []int { return tabulate(n, func(int) int { return r.IntN(40) - 8 }) }
			for _, n := range []int{0, 1, 5, 16, 33, 71, 700} {
				xs, ys := numbers(n), numbers(r.IntN(n+1))
				rs := tabulate(n/2, func(i int) record { return record{i, float32(r.IntN(9)), numbers(r.IntN(20))} })
				expected.Reset()
				printed.Reset()
				ctx, cancel := context.WithTimeout(t.Context(), 2*time.Second)
				result, err := reference.Call(ctx, n%9, xs, ys, rs)
				if cancel(); errors.Is(err, context.DeadlineExceeded) {
					break // a few programs are quadratic
				}
				got, gotErr := native.Call(t.Context(), n%9, xs, ys, rs)
				if err != nil { // all accesses are guarded, so this is an assertion
					wantTrap(t, gotErr, kiln.AssertFailed)
					continue
				}
				want(t, result)(got, gotErr)
				want(t, expected.String())(printed.String(), nil)
			}
			if err := native.Close(); err != nil {
				t.Error(err)
			}
		})
	}
}
