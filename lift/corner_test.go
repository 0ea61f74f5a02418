package lift_test

import (
	"errors"
	"math"
	"strings"
	"testing"

	"github.com/kiln-dsl/kiln"
	"github.com/kiln-dsl/kiln/internal/numbers/decimal"
	"github.com/kiln-dsl/kiln/internal/oracle"
)

//kiln:lift
func columns(m [][4]int, repeats int) {
	//kiln:parallel
	for j := range 4 {
		for range repeats {
			for i := range m {
				m[i][j]++
			}
		}
	}
}

func TestThreadsShareAnArray(t *testing.T) {
	t.Parallel()
	oracle.Compile(t, columns, stagedColumns, kiln.Threads(4)).Agree(func() []any { return []any{make([][4]int, 1), 5_000_000} })
}

//kiln:lift
func scramble[T ~uint64 | ~float64](x T) T { return x * 0x9e3779b97f4a7c15 }

const (
	half       = 1 / 2.0
	shift int8 = 3
)

//kiln:lift
func constants(u uint64, x float64) (uint64, float64, float32, int) {
	const two, seven float32 = 2, 7
	const local = 7.0
	return scramble(u) << shift, scramble(x)*(local/2+half) - -math.Pi, seven / two * math.E, int(shift) / 2 * int(u)
}

type payment struct {
	amount decimal.Number
	years  int
}

//kiln:lift
func age(payments []payment) {
	for i := range payments {
		payments[i].years++
	}
}

type ledger struct{ entries [100]int }

//kiln:lift
func pointsIntoLongArray(a, b ledger, i int) int {
	p := &a.entries[i]
	a = b
	return *p
}

//kiln:lift
func keepOdd(dst, xs []int) []int {
	for _, x := range xs {
		if x&1 == 1 {
			dst = append(dst, x)
		}
	}
	return dst
}

//kiln:lift
func filtersThroughHelper(xs []int) []int { return keepOdd(xs[:0], xs) }

//kiln:lift
func keyedInOrder(n int) (vec, [3]int) {
	next := func() int { n++; return n }
	return vec{Y: float64(next()), X: float64(next())}, [3]int{2: next(), 0: next(), next()}
}

func TestCorners(t *testing.T) {
	t.Parallel()
	for _, p := range []twins{
		{constants, stagedConstants}, {pointsIntoLongArray, stagedPointsIntoLongArray},
		{filtersThroughHelper, stagedFiltersThroughHelper}, {keyedInOrder, stagedKeyedInOrder},
	} {
		t.Run(p.name(), func(t *testing.T) {
			t.Parallel()
			p.sample(t)
		})
	}
	oracle.Compile(t, age, stagedAge).Agree(func() []any { return []any{[]payment{{1.23456, 1}}} })
}

//kiln:lift
func carve(n int) []int {
	backing := make([]int, 4)
	rows := [][]int{backing[:0]}
	rows[0] = append(rows[0], n)
	return backing
}

func TestFrontInsideSliceIsNotAppendedTo(t *testing.T) {
	t.Parallel()
	_, err := kiln.Compile1(t.Context(), stagedCarve)
	if e, ok := errors.AsType[*kiln.StagingError](err); !ok || !strings.Contains(e.Message, "front of a longer slice") {
		t.Errorf("got %v", err)
	}
}

//kiln:lift
func timeSteps(xs []float64, steps int) (t float64) {
	for range steps {
		for i := 1; i < len(xs); i++ {
			xs[i] += xs[i-1]
		}
		t += 0.5
	}
	return t
}

func TestDirectiveIsNotAdvisedForFloatsIfStoresMeet(t *testing.T) {
	t.Parallel()
	if e := oracle.Compile(t, timeSteps, stagedTimeSteps, kiln.Target("c")).Explain(); strings.Contains(e.String(), "to allow that") || e.InOrder == nil {
		t.Errorf("got\n%v", e)
	}
}
