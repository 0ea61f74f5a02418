package stress

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/kiln-dsl/kiln"
	"github.com/kiln-dsl/kiln/internal/testenv"
	"github.com/kiln-dsl/kiln/internal/testkit"
	"github.com/kiln-dsl/kiln/ops"
)

// multiples returns a function that lists the odd numbers below n, times the factor. It traps if n
// is negative, and never ends if n is endless.
func multiples(factor int) func(n integer) ops.Rep[[]int] {
	return func(n integer) ops.Rep[[]int] {
		v := ops.NewVar(n)
		ops.While(func() ops.Rep[bool] { return ops.Eq(v.Get(), ops.Const(endless)) }, func() { v.Set(ops.Max(v.Get(), n)) })
		return ops.Map(ops.Filter(ops.Tabulate(v.Get(), itself), odd), func(x integer) integer { return ops.MulC(x, factor) })
	}
}

const endless = 1

var rounds = flag.Int("rounds", 2, "how many functions each goroutine of a crowd compiles")

// A function is multiples, compiled.
type function struct {
	*kiln.Func1[int, []int]
	factor  int
	closing atomic.Bool
}

// A member is one goroutine of a crowd.
type member struct {
	*testing.T
	*rand.Rand
	target string
	shared *atomic.Pointer[function]
}

// hurried returns a context that ends at any time from now to a few milliseconds on.
func (m member) hurried() context.Context {
	ctx, cancel := context.WithTimeout(m.Context(), time.Duration(m.IntN(1<<m.IntN(24))))
	m.Cleanup(cancel)
	return ctx
}

// excused reports whether err is that of a context which has ended.
func excused(ctx context.Context, err error) bool {
	return ctx.Err() != nil && errors.Is(err, ctx.Err())
}

// compile returns nil after a failure.
func (m member) compile(ctx context.Context) *function {
	factor := 2 + m.IntN(2)
	f, err := kiln.Compile1(ctx, multiples(factor), kiln.Target(m.target), kiln.Threads(1+m.IntN(mostThreads)))
	if err == nil {
		return &function{Func1: f, factor: factor}
	}
	if !excused(ctx, err) {
		m.Errorf("compiling: %v", err)
	}
	return nil
}

const mostThreads = 4

func (m member) call(f *function) {
	ctx, n := m.Context(), 2*m.IntN(100)
	switch m.IntN(6) {
	case 0:
		ctx, n = m.hurried(), endless
	case 1:
		n = -1 - n
	case 2:
		ctx = m.hurried()
		fallthrough
	case 3:
		if m.target != "interp" {
			n *= 500 // enough for several threads
		}
	}
	got, err := f.Call(ctx, n)
	if excused(ctx, err) || errors.Is(err, kiln.ErrClosed) && f.closing.Load() {
		return
	}
	if trap, ok := errors.AsType[*kiln.Trap](err); ok && n < 0 && strings.Contains(trap.Message, fmt.Sprint(n)) {
		return
	}
	right := err == nil && n >= 0 && n != endless && len(got) == n/2
	for i, x := range got {
		right = right && x == (2*i+1)*f.factor
	}
	if !right {
		m.Errorf("%d gives %d elements, which are not the multiples of %d, and the error %v", n, len(got), f.factor, err)
	}
}

// close closes a function twice, while it is being called.
func (m member) close(f *function) {
	var wg sync.WaitGroup
	f.closing.Store(true)
	for range 2 {
		wg.Go(func() {
			if err := f.Close(); err != nil {
				m.Errorf("closing: %v", err)
			}
		})
	}
	m.call(f)
	wg.Wait()
	if _, err := f.Call(m.Context(), 0); !errors.Is(err, kiln.ErrClosed) {
		m.Errorf("a call after Close gives the error %v", err)
	}
}

func (m member) act() {
	ctx := m.Context()
	if m.IntN(2) == 0 {
		ctx = m.hurried()
	}
	f := m.compile(ctx)
	for range 8 {
		if shared := m.shared.Load(); shared != nil {
			m.call(shared)
		}
	}
	if f == nil {
		return
	}
	switch m.call(f); m.IntN(3) {
	case 0:
		m.close(f)
	case 1:
		if old := m.shared.Swap(f); old != nil {
			m.close(old)
		}
	default: // it is left to the collector
	}
}

func TestCrowd(t *testing.T) {
	for target, tool := range map[string]string{"c": "cc", "go": "go", "interp": ""} {
		t.Run(target, func(t *testing.T) {
			if tool != "" {
				testenv.Need(t, tool)
			}
			temp := t.TempDir()
			t.Setenv("TMPDIR", temp)
			before := holdings(t, temp)
			var shared atomic.Pointer[function]
			var wg sync.WaitGroup
			for i := range uint64(64) {
				m := member{t, rand.New(rand.NewPCG(i, 0)), target, &shared}
				wg.Go(func() {
					for range *rounds {
						m.act()
					}
				})
			}
			wg.Wait()
			shared.Store(nil)
			wantReleased(t, temp, before)
		})
	}
}

// holdings counts what compiled functions can leak, by kind.
func holdings(t *testing.T, temp string) map[string]int {
	maps, err := os.ReadFile("/proc/self/maps")
	if err != nil {
		t.Skip("what a process holds cannot be counted here:", err)
	}
	stacks := make([]byte, 1<<20)
	stacks = stacks[:runtime.Stack(stacks, true)]
	held := map[string]int{
		"goroutines":      strings.Count(string(stacks), "\ncreated by ") - strings.Count(string(stacks), "pool.(*pool).publish in"), // the pool keeps its own
		"mappings":        strings.Count(string(maps), temp) + strings.Count(string(maps), "memfd:kiln"),
		"temporary files": len(testkit.Must(os.ReadDir(temp))),
		"descriptors":     len(testkit.Must(os.ReadDir("/proc/self/fd"))),
	}
	for _, thread := range testkit.Must(filepath.Glob("/proc/self/task/*/children")) {
		children, _ := os.ReadFile(thread) // it may have ended
		held["processes"] += len(strings.Fields(string(children)))
	}
	return held
}

// wantReleased waits for the collector, and for goroutines and processes that are on their way out.
func wantReleased(t *testing.T, temp string, before map[string]int) {
	for tries := 0; ; tries++ {
		runtime.GC()
		leaked := map[string]int{}
		for kind, n := range holdings(t, temp) {
			if n > before[kind] {
				leaked[kind] = n - before[kind]
			}
		}
		if len(leaked) == 0 {
			return
		}
		if tries == 500 {
			t.Fatalf("leaked %v", leaked)
		}
		time.Sleep(10 * time.Millisecond)
	}
}
