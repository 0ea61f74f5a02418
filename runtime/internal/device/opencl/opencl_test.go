package opencl

import (
	"errors"
	"log"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/kiln-dsl/kiln/internal/testenv"
	"github.com/kiln-dsl/kiln/runtime/internal/device"
	"github.com/kiln-dsl/kiln/runtime/internal/device/devicetest"
	"github.com/kiln-dsl/kiln/runtime/internal/native"
)

func TestMain(m *testing.M) {
	dir, err := os.MkdirTemp("", "kiln-pocl-")
	if err == nil {
		err = os.Setenv("POCL_CACHE_DIR", dir)
	}
	if err != nil {
		log.Fatal(err)
	}
	m.Run()
	if err := os.RemoveAll(dir); err != nil {
		log.Fatal(err)
	}
}

func first(t *testing.T) device.Device {
	t.Helper()
	testenv.SkipIfQuick(t, "it needs OpenCL")
	devices, err := Devices()
	testenv.Require(t, err)
	return devices[0]
}

// inFreshProcess runs the test again in a process that has not loaded OpenCL, with more settings.
// It returns true only there.
func inFreshProcess(t *testing.T, settings ...string) bool {
	t.Helper()
	if os.Getenv("KILN_TEST_CHILD") != "" {
		return true
	}
	t.Parallel()
	first(t)
	cmd := exec.Command(os.Args[0], "-test.run=^"+t.Name()+"$", "-test.timeout=2m")
	cmd.Env = slices.DeleteFunc(os.Environ(), func(s string) bool { return strings.HasPrefix(s, "POCL_SIGFPE_HANDLER=") })
	cmd.Env = append(append(cmd.Env, "KILN_TEST_CHILD=1", "GOMAXPROCS=8"), settings...)
	if out, err := cmd.CombinedOutput(); err != nil {
		t.Errorf("%v\n%.2000s", err, out)
	}
	return false
}

func TestConformance(t *testing.T) {
	t.Parallel()
	devicetest.Run(t, first(t), devicetest.Dialect{Kernel: "__kernel void", Prelude: `
#pragma OPENCL FP_CONTRACT OFF
typedef ulong u64;
#define GLOBAL __global
#define SHARED __local
#define BARRIER barrier(CLK_LOCAL_MEM_FENCE)
#define THREAD get_local_id(0)
#define THREADS get_local_size(0)
#define BLOCK get_group_id(0)
`})
}

// A kernel cannot be made to fail safely, so an event that the test fails stands for its launch.
func TestFailureOfCommandLasts(t *testing.T) {
	t.Parallel()
	ok := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	shared := first(t).(*gpu)
	g := &gpu{cl: shared.cl, description: shared.description}
	b, err := g.Alloc(1)
	ok(err)
	library, err := native.Open(loaderPath())
	ok(err)
	functions, err := library.Bind("clCreateUserEvent", "clSetUserEventStatus")
	ok(err)
	event, err := api{functions}.create("clCreateUserEvent", g.context)
	ok(err)
	g.pending = append(g.pending, command{"kernel k", event})
	ok(g.Clear(b, 1))
	ok(api{functions}.call("clSetUserEventStatus", event, outOfResources))
	for _, err := range []error{g.Download([]byte{0}, b, 0), g.Wait(), g.Clear(b, 1)} {
		fails(t, err, "kernel k: CL_OUT_OF_RESOURCES")
		if errors.Is(err, device.ErrOutOfMemory) {
			t.Error("a fault passes for want of memory")
		}
	}
	ok(g.Free(b))
}
