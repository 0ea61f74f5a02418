package lift_test

import (
	"strings"
	"testing"

	"github.com/kiln-dsl/kiln/internal/oracle"
)

// These were shrunk from the functions that internal/lifter/random found faults with.

func TestRegressions(t *testing.T) {
	t.Parallel()
	for _, p := range []twins{
		{unusedIndex, stagedUnusedIndex}, {fallsBetweenJumps, stagedFallsBetweenJumps},
		{returnsArgument, stagedReturnsArgument}, {appendsToEither, stagedAppendsToEither},
		{appendsToClipped, stagedAppendsToClipped}, {appendsInCallee, stagedAppendsInCallee},
		{popsWhilePushing, stagedPopsWhilePushing}, {raisedAfterContest, stagedRaisedAfterContest}, {countdown, stagedCountdown},
		{appendsToEitherArgument, stagedAppendsToEitherArgument},
	} {
		t.Run(p.name(), func(t *testing.T) {
			t.Parallel()
			p.sample(t)
		})
	}
}

//kiln:lift
func unusedIndex(xs []int, n, k int) {
	for range n {
		if k >= 0 && k < len(xs) {
			xs[k] *= 3
		}
	}
}

//kiln:lift
func fallsBetweenJumps(a, b int) int {
	switch {
	case a > 3:
		if b > 5 {
			return 1
		}
		fallthrough
	case a > 1:
		if b > 3 {
			return 2
		}
		fallthrough
	default:
		a++
	}
	return a
}

//kiln:lift
func returnsArgument(xs []int) (out []int) {
	out = make([]int, len(xs))
	for i, x := range xs {
		if x < -1 {
			return xs
		}
		out[i] = -x
	}
	return out
}

//kiln:lift
func appendsToEither(xs []int, n int) ([]int, []int) {
	spare := make([]int, 3)
	if n > 4 {
		xs = spare[:1]
	}
	return append(xs, n), spare
}

//kiln:lift
func appendsToEitherArgument(written, read []int, first bool) []int {
	clear(written)
	either := read
	if first {
		either = written
	}
	return append(either, 1)
}

//kiln:lift
func appendsToClipped(xs []int) []int {
	front := xs[: len(xs)/2 : len(xs)/2]
	return append(front, 1)
}

//kiln:lift
func withOne(xs []int) []int { return append(xs, 1) }

//kiln:lift
func appendsInCallee(xs []int) []int { return withOne(xs[:len(xs)/2]) }

//kiln:lift
func popsWhilePushing(xs []int) []int {
	stack := make([]int, len(xs))
	copy(stack, xs)
	pop := func() int {
		top := stack[len(stack)-1]
		stack = stack[:len(stack)-1]
		return top
	}
	for len(stack) > 3 {
		stack = append(stack, pop()-2*pop())
	}
	return stack
}

//kiln:lift
func raisedAfterContest(xs []int) (best, at int) {
	for i, x := range xs {
		if x > best {
			best, at = x, i
		}
		best = max(best, i)
	}
	return best, at
}

//kiln:lift
func countdown(list []int, n int) []int {
	if n <= 0 {
		return append(list, 0)
	}
	return append(countdown(list, n-1), n)
}

//kiln:lift
func countsDownOverTail(n int) []int {
	xs := []int{7, 8, 9}
	countdown(xs[:1], n)
	return xs
}

//kiln:lift
func closureAppendsOverTail(n int) []int {
	var down func(list []int, n int) []int
	down = func(list []int, n int) []int {
		if n <= 0 {
			return append(list, 0)
		}
		return down(list, n-1)
	}
	xs := []int{7, 8, 9}
	down(xs[:1], n)
	return xs
}

func TestRecursionCannotAppendOverTail(t *testing.T) {
	t.Parallel()
	for _, p := range []twins{{countsDownOverTail, stagedCountsDownOverTail}, {closureAppendsOverTail, stagedClosureAppendsOverTail}} {
		if _, err := oracle.New(t.Context(), p.original, p.staged); err == nil || !strings.Contains(err.Error(), "front of a longer slice") {
			t.Errorf("%s: want a refusal, got %v", p.name(), err)
		}
	}
}

//kiln:lift
func readsEither(xs []int) (total int) {
	own := make([]int, len(xs))
	copy(own, xs)
	other := own
	if len(xs) == 100 {
		other = make([]int, len(xs))
	}
	for i, x := range xs {
		a, b := own, own
		if x > 5 {
			a = other
		}
		if x&1 == 0 {
			b = other
		}
		total += a[i] * b[i]
	}
	return total
}

// A load from the array that a slice is not a part of would crash, since that one is empty.
func TestOnlyTheChosenArrayIsRead(t *testing.T) {
	t.Parallel()
	twins{readsEither, stagedReadsEither}.agree(t, 0)
}
