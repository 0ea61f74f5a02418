package mpitest

import (
	"fmt"
	"os"
	"path/filepath"
	goruntime "runtime"
	"strings"
	"testing"

	"github.com/kiln-dsl/kiln"
	"github.com/kiln-dsl/kiln/internal/sealed"
	"github.com/kiln-dsl/kiln/internal/testenv"
	"github.com/kiln-dsl/kiln/ops"
	"github.com/kiln-dsl/kiln/runtime"
)

func eachMPI(t *testing.T, test func(*testing.T, testenv.MPI)) {
	for _, m := range []testenv.MPI{testenv.MPICH, testenv.OpenMPI} {
		t.Run(m.Name, func(t *testing.T) { test(t, m) })
	}
}

func TestWrongWrappers(t *testing.T) {
	eachMPI(t, func(t *testing.T, m testenv.MPI) {
		other := map[string]string{"mpich": "mpicc.openmpi", "openmpi": "mpicc.mpich"}[m.Name]
		testenv.Need(t, other)
		output, _ := m.Launch(t, 2, func(t *testing.T) { // Hydra ends the job when the first rank exits
			refused := func(wrapper string, texts ...string) {
				t.Helper()
				t.Setenv("MPICC", wrapper)
				_, err := kiln.Join(t.Context())
				wantError(t, err, kiln.ErrUnavailable, texts...)
			}
			path := os.Getenv("PATH")
			t.Setenv("PATH", t.TempDir())
			refused("", `"mpicc" was not found`, "install MPI")
			t.Setenv("PATH", path)
			refused(filepath.Join("no", "such"), "was not found", "MPICC")
			refused("false", "cannot build a trivial library", "with its headers")
			refused(other, "was started by", "set MPICC", "such as mpicc."+m.Name)
		})
		if !strings.Contains(output, "PASS") || strings.Contains(output, "FAIL") {
			t.Error(output)
		}
	})
}

func TestRankThatCannotJoinEndsTheJob(t *testing.T) {
	eachMPI(t, func(t *testing.T, m testenv.MPI) {
		output, err := m.Launch(t, 2, func(t *testing.T) {
			if os.Getenv("PMI_RANK")+os.Getenv("OMPI_COMM_WORLD_RANK") == "1" {
				t.Setenv("MPICC", "absent")
			}
			_, err := kiln.Join(t.Context())
			t.Fatal("Join has returned: ", err)
		})
		if err == nil || !strings.Contains(output, `"absent" was not found`) || strings.Contains(output, "returned: <nil>") {
			t.Errorf("the launcher's error is %v:\n%s", err, output)
		}
	})
}

// shares checks the defaults of a rank whose host and processors all the others have too.
func shares(t *testing.T, w *kiln.World) {
	threadShare, _ := sealed.Open(runtime.Config{}.Services()).Share()
	if os.Getenv("GOMAXPROCS") == "" && threadShare != max(1, goruntime.GOMAXPROCS(0)/w.Size()) {
		t.Errorf("one of %d ranks has %d threads", w.Size(), threadShare)
	}
	limit := func(opts ...kiln.Option) string {
		f := must(kiln.Compile1(t.Context(), func(n ops.Rep[int]) ops.Rep[[]int] {
			return ops.Tabulate(n, func(i ops.Rep[int]) ops.Rep[int] { return i })
		}, append(opts, kiln.Target("interp"))...))
		_, err := f.Call(t.Context(), 1<<50)
		return fmt.Sprint(err, f.Close())
	}
	share, whole := limit(kiln.MemoryLimit(runtime.ThisMachine().MemoryLimit/int64(w.Size()))), limit(kiln.MemoryLimit(runtime.ThisMachine().MemoryLimit))
	if got := limit(); got != share || (got == whole) != (w.Size() == 1) {
		t.Errorf("by default: %s\nwith a share: %s\nwith all: %s", got, share, whole)
	}
}
