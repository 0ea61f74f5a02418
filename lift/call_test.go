package lift_test

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/kiln-dsl/kiln"
	"github.com/kiln-dsl/kiln/internal/oracle"
	"github.com/kiln-dsl/kiln/internal/testenv"
	"github.com/kiln-dsl/kiln/ir"
	"github.com/kiln-dsl/kiln/kilntest"
	"github.com/kiln-dsl/kiln/ops"
	"github.com/kiln-dsl/kiln/profiler"
)

// sourceAt returns the line that a position names.
func sourceAt(t *testing.T, pos ir.Pos) string {
	t.Helper()
	text, err := os.ReadFile(pos.File)
	if err != nil {
		t.Fatal(err)
	}
	return strings.Split(string(text), "\n")[pos.Line-1]
}

func TestOverlappingArguments(t *testing.T) {
	t.Parallel()
	for _, target := range append(oracle.Targets(), "go") {
		twin := oracle.Compile(t, axpy, stagedAxpy, kiln.Target(target))
		for _, starts := range [][2]int{{0, 0}, {1, 0}, {0, 1}, {700, 3}, {0, 1000}, {1000, 0}} {
			twin.Agree(func() []any {
				xs := make([]float64, 2000)
				for i := range xs {
					xs[i] = float64(i % 17)
				}
				return []any{xs[starts[0]:][:1000], xs[starts[1]:][:1000], -1.0}
			})
		}
	}
}

func TestOverlapIsRefusedIfOtherCodeReadsTheArgument(t *testing.T) {
	t.Parallel()
	f, err := kiln.Compile2(t.Context(), func(y ops.Buffer[float64], x ops.Rep[[]float64]) ops.Rep[float64] {
		stagedAxpy(y, x, ops.Const(2.0))
		return ops.Sum(x)
	})
	if err != nil {
		t.Fatal(err)
	}
	xs := []float64{1, 2}
	if _, err := f.Call(t.Context(), xs, xs); !errors.Is(err, kiln.ErrOverlap) {
		t.Errorf("got %v", err)
	}
}

func TestTwinsInsidePatterns(t *testing.T) {
	t.Parallel()
	f := kilntest.Compile3(t, func(cells ops.Buffer[float64], xs ops.Rep[[]float64], n ops.Rep[int]) ops.Rep[[]float64] {
		width := ops.Len(xs)
		ops.Foreach(n, func(i ops.Rep[int]) { stagedAxpy(cells.Row(i, width), xs, ops.Convert[float64](i)) })
		return ops.Map(ops.Rows(cells.Freeze(), width), func(row ops.Rep[[]float64]) ops.Rep[float64] { return ops.Sum(stagedPositives(row)) })
	})
	if got, err := f.Call([]float64{1, 1, 1, 1, 1, 1}, []float64{2, -3}, 3); !slices.Equal(got, []float64{2, 3, 5}) || err != nil {
		t.Errorf("got %v, %v", got, err)
	}
}

//kiln:lift
func powerByHalves(x float64, n int) float64 {
	switch {
	case n == 0:
		return 1
	case n%2 == 1:
		return x * powerByHalves(x, n-1)
	}
	root := powerByHalves(x, n/2)
	return root * root
}

//kiln:lift
func filtered(x, y, z float64, taps []float64) (total float64) {
	window := [3]float64{x, y, z}
	for i, tap := range taps {
		if tap != 0 {
			total += tap * window[i]
		}
	}
	return total
}

func TestKnownArgumentsAreEvaluated(t *testing.T) {
	t.Parallel()
	type double = ops.Rep[float64]
	for name, c := range map[string]struct {
		staged   func(x double) double
		products int
		want     float64
	}{
		"a loop":    {func(x double) double { return stagedPower(x, ops.Const(13)) }, 5, 8192},
		"recursion": {func(x double) double { return stagedPowerByHalves(x, ops.Const(13)) }, 5, 8192},
		"a slice":   {func(x double) double { return stagedFiltered(x, x, x, ops.Const([]float64{3, 0, 1})) }, 1, 8},
	} {
		f := kilntest.Compile1(t, c.staged)
		passes := f.Explain().Passes
		last := passes[len(passes)-1].IR
		if got, err := f.Call(2); got != c.want || err != nil || strings.Count(last, "= mul ") != c.products || strings.Count(last, "{") != 1 {
			t.Errorf("%s: got %v, %v from\n%s", name, got, err, last)
		}
	}
}

//kiln:lift
func threeLines(xs []int, i, d int) int {
	return xs[0] +
		xs[i] +
		sum(xs...)/d
}

func TestTrapsNameTheOriginal(t *testing.T) {
	t.Parallel()
	f := kilntest.Compile3(t, stagedThreeLines)
	for want, args := range map[string][2]int{"xs[i]": {1, 1}, "/d": {0, 0}} {
		_, err := f.Call([]int{1}, args[0], args[1])
		if trap, ok := errors.AsType[*kiln.Trap](err); !ok || !strings.Contains(sourceAt(t, trap.Pos), want) {
			t.Errorf("want a trap at %s, got %v", want, err)
		}
	}
}

//kiln:lift
func twoAppends(n int) int {
	a := append(make([]int, 0, n), 1)
	b := append(a, 2)
	c := append(a, 3) // here
	return b[1] + c[1]
}

//kiln:lift
func writtenAfterItIsKept(n int) (rows [][]int) {
	row := make([]int, 1)
	for i := range n {
		row[0] = i // here
		rows = append(rows, row)
	}
	return rows
}

//kiln:lift
func writesField(m image) {
	m.pixels[0] = 1 // here
}

//kiln:lift
func writesThroughPointer(v *vec) {
	v.X = 1 // here
}

//kiln:lift
func returnsLongArray(n int) (a [100]int) {
	a[n] = 1
	return a
}

func TestWhatWouldDifferIsRefused(t *testing.T) {
	t.Parallel()
	for want, staged := range map[string]any{
		"has since been appended to": stagedTwoAppends, "was put in another slice": stagedWrittenAfterItIsKept,
		"cannot be written": stagedWritesField, "through a pointer": stagedWritesThroughPointer, "use a slice": stagedReturnsLongArray,
	} {
		for _, target := range oracle.Targets() {
			_, err := kiln.Compile[any](t.Context(), staged, kiln.Target(target))
			e, ok := errors.AsType[*kiln.StagingError](err)
			if !ok || !strings.Contains(e.Message, want) || want != "use a slice" && !strings.HasSuffix(sourceAt(t, e.Pos), "// here") {
				t.Errorf("%s: want %q, got %v", target, want, err)
			}
		}
	}
}

//kiln:lift
func breadthFirst(n int) (queue []vec) {
	queue = append(queue, vec{})
	for head := 0; len(queue) < n; head++ {
		queue = append(queue, vec{queue[head].X + 1, 0}, vec{queue[head].X + 1, 1})
	}
	return queue
}

// With a copy for each append, this would take hours.
func TestAppendGrowsInPlace(t *testing.T) {
	testenv.SkipIfQuick(t, "it works at a large scale")
	t.Parallel()
	for _, target := range []string{oracle.Targets()[1], "go"} {
		oracle.Compile(t, breadthFirst, stagedBreadthFirst, kiln.Target(target)).Agree(func() []any { return []any{2_000_000} })
	}
}

func TestEndlessLoopStops(t *testing.T) {
	t.Parallel()
	f, err := kiln.Compile1(t.Context(), stagedForever)
	if err != nil {
		t.Fatal(err)
	}
	ctx, cancel := context.WithTimeout(t.Context(), 20*time.Millisecond)
	defer cancel()
	if _, err := f.Call(ctx, 1<<63-1); !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("got %v", err)
	}
}

func TestProfileNamesTheOriginal(t *testing.T) {
	t.Parallel()
	path := filepath.Join(t.TempDir(), "run.kiln")
	recorder, err := kiln.NewRecorder(path)
	if err != nil {
		t.Fatal(err)
	}
	twin := oracle.Compile(t, floatSum, stagedFloatSum, kiln.Target("c"), kiln.Profile(recorder))
	twin.Agree(twin.Random(1, 100_000))
	if err := recorder.Close(); err != nil {
		t.Fatal(err)
	}
	var table strings.Builder
	if p, err := profiler.Open(path); err != nil {
		t.Fatal(err)
	} else if err := p.WriteTable(&table); err != nil {
		t.Fatal(err)
	}
	for _, want := range []string{"total += x * 0.1", "mark the loop //kiln:parallel"} {
		if !strings.Contains(strings.Join(strings.Fields(table.String()), " "), want) || strings.Contains(table.String(), "kiln-pattern") {
			t.Errorf("want %q, and no line of a twin:\n%s", want, &table)
		}
	}
}
