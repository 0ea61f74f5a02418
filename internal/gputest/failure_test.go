package gputest

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/kiln-dsl/kiln"
	"github.com/kiln-dsl/kiln/internal/fakecuda"
	"github.com/kiln-dsl/kiln/internal/testenv"
	. "github.com/kiln-dsl/kiln/ops"
)

func TestTrapsComeBackFromThreads(t *testing.T) {
	t.Parallel()
	testenv.EachDevice(t, func(t *testing.T, target string) {
		// The threads of a block share each row, so the others are waiting when one fails.
		f := compile(t, func(xs Ints) Int {
			return Sum(Map(inRows(xs, Const(1000)), func(row Ints) Int {
				return Maximum(Map(row, func(x Int) Int {
					Assert(Ne(x, Const(7)), "seven")
					return Div(At(xs, x), x)
				}))
			}))
		}, target)
		xs := slices.Repeat([]int{1}, large)
		for bad, message := range map[int]string{0: "division by zero", 7: "seven", -3: "index -3 is out of range for length 70003"} {
			for _, at := range []int{5, large / 2, large - 4} {
				xs[at] = bad
				_, err := f.Call(t.Context(), xs)
				if wantError(t, err, "failure_test.go:", message); !errors.As(err, new(*kiln.Trap)) {
					t.Errorf("%v is no trap", err)
				}
				xs[at] = 1
			}
		}
		want(t, large/1000)(f.Call(t.Context(), xs))
		wantAllOnDevice(t, f.Program)
	})
}

// churn takes n steps that no compiler can skip, or goes on for ever if n is negative.
func churn(n Int) Int {
	left, x := NewVar(n), NewVar(n)
	While(func() Truth { return Ne(left.Get(), Const(0)) }, func() {
		left.Set(SubC(left.Get(), 1))
		x.Set(BitXor(MulC(x.Get(), 31), left.Get()))
	})
	return x.Get()
}

func TestLoopsOfUnknownLength(t *testing.T) {
	testenv.SkipIfQuick(t, "its loops are slow on a simulated device")
	t.Parallel()
	program := func(xs Ints) Ints { return Map(xs, churn) }
	testenv.EachDevice(t, func(t *testing.T, target string) {
		f, host := compile(t, program, target), compile(t, program, "c")
		xs := tabulate(300, func(i int) int { return i })
		want(t, interpret(t, program, xs))(f.Call(t.Context(), xs))
		wantAllOnDevice(t, f.Program)

		xs[100] = 1 << 25 // more than a thread may do in one launch
		want(t, must(host.Call(t.Context(), xs)))(f.Call(t.Context(), xs))
		want(t, 1)(f.DeviceStats().Retreats, nil)

		xs[100] = -1
		ctx, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
		defer cancel()
		if _, err := f.Call(ctx, xs); !errors.Is(err, context.DeadlineExceeded) {
			t.Errorf("an endless loop ended with %v", err)
		}
		want(t, []int{0})(f.Call(t.Context(), []int{0}))
	})
}

func TestLongLoopIsCancelledBetweenLaunches(t *testing.T) {
	t.Parallel()
	testenv.EachDevice(t, func(t *testing.T, target string) {
		f := compile(t, func(n Int) Int { return Sum(Tabulate(n, func(i Int) Int { return BitXor(square(i), i) })) }, target)
		ctx, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
		defer cancel()
		if _, err := f.Call(ctx, 1<<60); !errors.Is(err, context.DeadlineExceeded) {
			t.Errorf("the loop ended with %v", err)
		}
		want(t, 0)(f.DeviceStats().Retreats, nil)
	})
}

// costly looks worth a device for each element, but is quick, since it never takes its branch.
func costly(x Int) Int {
	slow := func() Int {
		return Fold(Tabulate(Const(4000), square), x, func(a, b Int) Int { return BitXor(Mul(a, x), b) })
	}
	return If(Lt(x, Const(0)), slow, func() Int { return Rem(AddC(MulC(x, 31), 7), Const(999_983)) })
}

// Each call that the runtime makes of the driver fails in turn. The program has a kernel that writes
// in place, one whose result is only on the device, and one that makes a list in two passes.
func TestEveryFailureOfTheDriver(t *testing.T) {
	driver := standIn(t)
	program := func(xs Ints) Ints {
		cells := Thaw(Map(xs, costly))
		Foreach(cells.Len(), func(i Int) { cells.Set(i, costly(cells.Get(i))) })
		ys := cells.Freeze()
		return Filter(ys, func(y Int) Truth { return odd(Shr(costly(Add(y, At(ys, Const(0)))), Const(9))) })
	}
	xs := scrambled(1000)
	expected := must(compile(t, program, "c").Call(t.Context(), xs))
	for _, target := range []string{"cuda", ""} {
		var errs, rescues int
		for _, function := range []string{"cuModuleLoadData", "cuModuleGetFunction", "cuMemAlloc", "cuMemcpyHtoDAsync", "cuMemsetD8Async", "cuEventRecord", "cuLaunchKernel", "cuMemcpyDtoHAsync", "cuStreamSynchronize"} {
			for _, inject := range []func(string, int, fakecuda.Status){driver.Fail, driver.Lose} {
				status := fakecuda.LaunchFailed
				if function == "cuMemAlloc" || function == "cuEventRecord" {
					status = fakecuda.OutOfMemory
				}
				for n, reached := 1, true; reached; n++ {
					inject(function, n, status)
					f, err := kiln.Compile1(t.Context(), program, kiln.Target(target))
					var got []int
					if err == nil {
						got, err = f.Call(t.Context(), xs)
					}
					switch reached = driver.Pending() == 0; {
					case !reached && n == 1:
						t.Errorf("target %q never calls %s", target, function)
					case err == nil && !slices.Equal(got, expected), err != nil && (!reached || !errors.Is(err, kiln.ErrDevice)):
						t.Errorf("on target %q, the failure of call %d of %s gave a wrong result or the error %v", target, n, function, err)
					case err != nil:
						errs++
					case f.DeviceStats().Retreats > 0 && status != fakecuda.OutOfMemory:
						rescues++
					}
					driver.Reset()
					if f != nil {
						check(t, f.Close())
					}
				}
			}
		}
		if forced := target != ""; forced && (errs == 0 || rescues > 0) || !forced && rescues == 0 {
			t.Errorf("on target %q, %d failures were errors, and the CPU took over after %d", target, errs, rescues)
		}
	}
}

func TestFailureNamesTheLineAndTheCause(t *testing.T) {
	driver := standIn(t)
	f := compile(t, squares, "cuda")
	driver.Fail("cuLaunchKernel", 1, fakecuda.LaunchFailed)
	wantError(t, failure(f.Call(t.Context(), []int{2})), "main_test.go:", "the device failed", "CUDA_ERROR_LAUNCH_FAILED")
	want(t, []int{4})(f.Call(t.Context(), []int{2}))

	_, err := kiln.Compile1(t.Context(), squares, kiln.Target("cuda"), kiln.Devices(2))
	wantError(t, err, "there is no device 2")
}

// OpenCL's libraries and NVRTC would take over the signals by which Go turns a fault into a panic.
func TestPanicsRecoverWhileDevicesWork(t *testing.T) {
	t.Parallel()
	testenv.EachDevice(t, func(t *testing.T, target string) {
		ctx, stop := context.WithCancel(t.Context())
		var wg sync.WaitGroup
		defer wg.Wait()
		defer stop()
		for range 4 {
			wg.Go(func() {
				for ; ctx.Err() == nil; time.Sleep(200 * time.Microsecond) {
					if message := fmt.Sprint(dereference(nil)); message != "runtime error: invalid memory address or nil pointer dereference" {
						t.Errorf("recovered %s", message)
					}
				}
			})
		}
		f := compile(t, func(xs Ints) Int { return Sum(Map(xs, modulo(13))) }, target)
		for range 20 {
			want(t, large)(f.Call(t.Context(), slices.Repeat([]int{14}, large)))
		}
		wantAllOnDevice(t, f.Program)
	})
}

func dereference(p *int) (result any) {
	defer func() { result = recover() }()
	return *p
}
