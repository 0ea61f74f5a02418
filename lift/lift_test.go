package lift_test

//go:generate go run ../cmd/kiln gen ./...

import (
	"reflect"
	"runtime"
	"strings"
	"testing"

	"github.com/kiln-dsl/kiln"
	"github.com/kiln-dsl/kiln/internal/oracle"
	"github.com/kiln-dsl/kiln/internal/testenv"
)

func TestMain(m *testing.M) { testenv.Main(m) }

type twins struct{ original, staged any }

func (p twins) name() string {
	name := runtime.FuncForPC(reflect.ValueOf(p.original).Pointer()).Name()
	return name[strings.LastIndex(name, ".")+1:]
}

// agree also tries slices of a length that takes vectors and threads, if that is given.
func (p twins) agree(t *testing.T, long int) (compiled *oracle.Twin) {
	for _, target := range oracle.Targets() {
		compiled = p.agreeOn(t, target, long)
	}
	return compiled
}

func (p twins) agreeOn(t *testing.T, target string, long int) *oracle.Twin {
	compiled := oracle.Compile(t, p.original, p.staged, kiln.Target(target), kiln.Threads(3))
	trials := testenv.ByDepth(30, 120)
	panics := 0
	for seed := range trials {
		if compiled.Agree(compiled.Random(uint64(seed), []int{0, 1, 2, 5, 37, 150}[seed%6])) {
			panics++
		}
	}
	if panics > trials*9/10 {
		t.Errorf("%d of %d calls panic, which shows too little", panics, trials)
	}
	for seed := 0; seed < 3 && long > 0 && target != "interp"; seed++ {
		compiled.Agree(compiled.Random(uint64(seed), long))
	}
	return compiled
}

// sample is agree for a case of a long table. A quick run compiles one in three, and interprets them all.
func (p twins) sample(t *testing.T) {
	if testenv.Drawn(t, 3) {
		p.agree(t, 0)
	} else {
		p.agreeOn(t, "interp", 0)
	}
}

func TestTwinsAgree(t *testing.T) {
	t.Parallel()
	for _, p := range []twins{
		{arithmetic, stagedArithmetic}, {conversions, stagedConversions}, {shifts, stagedShifts}, {shortCircuit, stagedShortCircuit},
		{classify, stagedClassify}, {shadowing, stagedShadowing}, {collatz, stagedCollatz}, {labels, stagedLabels},
		{counters, stagedCounters}, {forever, stagedForever}, {swaps, stagedSwaps}, {checked, stagedChecked},
		{closures, stagedClosures}, {generics, stagedGenerics}, {fibonacci, stagedFibonacci}, {isEven, stagedIsEven},
		{recursiveClosure, stagedRecursiveClosure}, {iterators, stagedIterators}, {runes, stagedRunes},
		{structs, stagedStructs}, {nextGreater, stagedNextGreater}, {arrays, stagedArrays}, {longArrays, stagedLongArrays},
		{views, stagedViews}, {eitherWay, stagedEitherWay}, {writesResult, stagedWritesResult},
		{filterInPlace, stagedFilterInPlace}, {outgrows, stagedOutgrows}, {trialDivision, stagedTrialDivision}, {runs, stagedRuns},
		{words, stagedWords}, {dedupe, stagedDedupe}, {insertionSort, stagedInsertionSort}, {passesViews, stagedPassesViews},
		{drawn, stagedDrawn}, {inset, stagedInset}, {sparseProduct, stagedSparseProduct}, {power, stagedPower},
	} {
		t.Run(p.name(), func(t *testing.T) {
			t.Parallel()
			p.sample(t)
		})
	}
}

func TestLoopsBecomePatterns(t *testing.T) {
	t.Parallel()
	long := testenv.ByDepth(50_000, 200_000)
	for _, c := range []struct {
		twins
		long, parallel int
		inOrder        []string // a part of the reason for each loop that stays so
	}{
		{twins{squares, stagedSquares}, long, 1, nil},
		{twins{positives, stagedPositives}, long, 1, nil},
		{twins{pipeline, stagedPipeline}, long, 1, nil},
		{twins{statistics, stagedStatistics}, long, 1, nil},
		{twins{extremes, stagedExtremes}, long, 1, nil},
		{twins{pairUp, stagedPairUp}, long, 1, nil},
		{twins{rotated, stagedRotated}, long, 1, nil},
		{twins{expand, stagedExpand}, long, 1, nil},
		{twins{product, stagedProduct}, 0, 1, nil},
		{twins{transpose, stagedTranspose}, 0, 1, nil},
		{twins{partly, stagedPartly}, 0, 1, nil},
		{twins{rowSums, stagedRowSums}, long, 1, nil},
		{twins{triangle, stagedTriangle}, 0, 1, nil},
		{twins{axpy, stagedAxpy}, long, 1, nil},
		{twins{attract, stagedAttract}, 1000, 2, []string{"round differently"}},
		{twins{strided, stagedStrided}, 0, 2, []string{"only for sizes"}},
		{twins{pingPong, stagedPingPong}, long, 2, []string{"an earlier one"}},
		{twins{generations, stagedGenerations}, long, 1, []string{"an earlier one"}},
		{twins{eliminate, stagedEliminate}, 0, 1, []string{"that another uses"}},
		{twins{shiftedCopy, stagedShiftedCopy}, 0, 1, []string{"only for sizes"}},
		{twins{accumulates, stagedAccumulates}, 0, 1, nil},
		{twins{floatSum, stagedFloatSum}, 0, 0, []string{"//kiln:parallel"}},
		{twins{records, stagedRecords}, 0, 0, []string{"an earlier one"}},
		{twins{runningTotals, stagedRunningTotals}, 0, 0, []string{"an earlier one has computed at pattern_test.go"}},
		{twins{smear, stagedSmear}, 0, 0, []string{"that another uses"}},
		{twins{histogram, stagedHistogram}, 0, 0, []string{"may write an element"}},
		{twins{find, stagedFind}, 0, 0, []string{"may leave early"}},
	} {
		t.Run(c.name(), func(t *testing.T) {
			t.Parallel()
			e, parallel := c.agree(t, c.long).Explain(), 0
			for _, loop := range e.Loops {
				if loop.Parallel && loop.Depth == 0 {
					parallel++
				}
			}
			ok := parallel == c.parallel && len(e.InOrder) == len(c.inOrder)
			for i := 0; ok && i < len(c.inOrder); i++ {
				ok = strings.Contains(e.InOrder[i].Reason, c.inOrder[i])
			}
			if !ok {
				t.Errorf("want %d parallel loops, and in order %q; got\n%v", c.parallel, c.inOrder, e)
			}
		})
	}
}
