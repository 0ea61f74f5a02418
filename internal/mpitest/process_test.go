//go:build linux

package mpitest

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	goruntime "runtime"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"
	"unsafe"

	"github.com/kiln-dsl/kiln"
	"github.com/kiln-dsl/kiln/internal/testenv"
	"github.com/kiln-dsl/kiln/ops"
)

// handlers returns the kernel's record for each signal that Go handles.
func handlers() (all [32][4]uint64) {
	for signal := 1; signal < len(all); signal++ {
		_, _, _ = syscall.RawSyscall6(syscall.SYS_RT_SIGACTION, uintptr(signal), 0, uintptr(unsafe.Pointer(&all[signal])), 8, 0, 0)
	}
	return all
}

var nowhere *int

func recovers() (recovered bool) {
	defer func() { recovered = recover() != nil }()
	*nowhere = 1
	return false
}

// dereferenceNil has goroutines do that, and recover, until the result is called.
func dereferenceNil() (stop func()) {
	var stopped atomic.Bool
	var running sync.WaitGroup
	for range 4 {
		running.Go(func() {
			for n := 1; recovers() && !stopped.Load(); n++ {
				if n%20 == 0 {
					time.Sleep(time.Millisecond)
				}
			}
		})
	}
	return func() { stopped.Store(true); running.Wait() }
}

// Both ranks build the shim at once, in a cache that is empty.
func TestMPILeavesTheProcessAlone(t *testing.T) {
	if os.Getenv("CHILD") != "" {
		_, err := kiln.Join(t.Context())
		wantError(t, err, nil, "has already joined as this rank", "KILN_MPI=off")
		t.Setenv("KILN_MPI", "off")
		fmt.Println("The child is one of", must(kiln.Join(t.Context())).Size())
		return
	}
	eachMPI(t, func(t *testing.T, m testenv.MPI) {
		t.Setenv("KILN_CACHE", t.TempDir())
		m.Run(t, 2, func(t *testing.T) {
			before := handlers()
			defer dereferenceNil()()
			t.Setenv("MPICC", "absent")
			_, err := kiln.Join(t.Context())
			wantError(t, err, kiln.ErrUnavailable) // which does not rule out another try
			t.Setenv("MPICC", "")
			w := must(kiln.Join(t.Context()))

			child := exec.CommandContext(t.Context(), must(os.Executable()), "-test.run=MPILeavesTheProcessAlone")
			child.Env = append(os.Environ(), "CHILD=1")
			if output, err := child.CombinedOutput(); err != nil || !strings.Contains(string(output), "The child is one of 1") {
				t.Errorf("%v: %s", err, output)
			}
			collectives(t, w)
			during := handlers()
			if err := w.Close(); err != nil {
				t.Error(err)
			}
			if after := handlers(); during != before || after != before {
				t.Errorf("the signal handlers were %x, then %x, and then %x", before, during, after)
			}
		})
	})
}

// The victim has children, which must not keep the launcher from noticing.
func TestKilledRankEndsTheJob(t *testing.T) {
	eachMPI(t, func(t *testing.T, m testenv.MPI) {
		output, err := m.Launch(t, 3, func(t *testing.T) {
			w := must(kiln.Join(t.Context()))
			if w.Rank() == 1 {
				f := must(kiln.Compile1(t.Context(), ops.Not, kiln.Target("go")))
				defer goruntime.KeepAlive(f)
				if must(f.Call(t.Context(), true)) {
					t.Fatal("the worker is wrong")
				}
			}
			collectives(t, w)
			err := w.Together(t.Context(), "work", func(ctx context.Context) error {
				switch w.Rank() {
				case 0:
					<-ctx.Done()
				case 1:
					fmt.Println("Rank 1 is about to die.")
					_ = syscall.Kill(os.Getpid(), syscall.SIGKILL)
				}
				return nil
			})
			if err == nil {
				fmt.Println("A rank has not noticed.")
			}
		})
		if err == nil || !strings.Contains(output, "about to die") || strings.Contains(output, "has not noticed") {
			t.Errorf("the launcher's error is %v:\n%s", err, output)
		}
	})
}
