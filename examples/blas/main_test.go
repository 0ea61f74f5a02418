package main

import (
	"errors"
	"math/rand/v2"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/kiln-dsl/kiln"
	"github.com/kiln-dsl/kiln/internal/testenv"
	"github.com/kiln-dsl/kiln/kilntest"
	"github.com/kiln-dsl/kiln/ops"
)

func TestMain(m *testing.M) { testenv.Main(m) }

func needOpenBLAS(t testing.TB) {
	t.Helper()
	if err := exec.CommandContext(t.Context(), "dpkg", "-s", "libopenblas-dev").Run(); err != nil {
		testenv.Require(t, errors.New("it needs Debian's libopenblas-dev"))
	}
}

// matrix has small integers, whose sums are exact in any order.
func matrix(r *rand.Rand, n int32) []float64 {
	cells := make([]float64, n*n)
	for i := range cells {
		cells[i] = float64(r.IntN(19) - 9)
	}
	return cells
}

func TestLayer(t *testing.T) {
	needOpenBLAS(t)
	f, r := kilntest.Compile3(t, layer), rand.New(rand.NewPCG(1, 2))
	if got, err := f.Call([]float64{1, -2, 3, 4}, []float64{8, 2, 2, 4}, 2); err != nil || !slices.Equal(got, []float64{2, 0, 16, 11}) {
		t.Errorf("got %v, %v", got, err)
	}
	for _, n := range []int32{1, 7, 130} { // OpenBLAS is compared with gonum
		if _, err := f.Call(matrix(r, n), matrix(r, n), n); err != nil {
			t.Error(err)
		}
	}
	for _, n := range []int32{-2, 0, 3, 1 << 14} {
		_, err := f.Call(matrix(r, 2), matrix(r, 2), n)
		if trap, ok := errors.AsType[*kiln.Trap](err); !ok || trap.Kind != kiln.AssertFailed {
			t.Errorf("order %d: got %v", n, err)
		}
	}
}

func TestEquivalentByColumns(t *testing.T) {
	needOpenBLAS(t)
	const byColumns, transposed int32 = 102, 112
	f := kilntest.Compile2(t, func(a, b numbers) numbers {
		c, size := ops.NewBuffer[float64](ops.Const(2)), ops.Const[int32]
		dgemm(size(byColumns), size(transposed), size(noTranspose), size(2), size(1), size(3), ops.Const(1.0), a, size(3), b, size(3), ops.Const(0.0), c, size(2))
		return c.Freeze()
	})
	if got, err := f.Call([]float64{1, 2, 3, 4, 5, 6}, []float64{1, 10, 100}); err != nil || !slices.Equal(got, []float64{321, 654}) {
		t.Errorf("got %v, %v", got, err)
	}
}

func TestThePageShowsThisProgram(t *testing.T) {
	source, err := os.ReadFile("main.go")
	if err != nil {
		t.Fatal(err)
	}
	page, err := os.ReadFile("../../docs/calling-c.md")
	if err != nil {
		t.Fatal(err)
	}
	blocks := regexp.MustCompile("(?s)```go\n(.*?)```").FindAllSubmatch(page, -1)
	if last := blocks[len(blocks)-1][1]; !strings.Contains(string(source), string(last)) {
		t.Error("the page's last program differs from main.go")
	}
}
