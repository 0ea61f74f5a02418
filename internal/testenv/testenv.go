// Package testenv isolates Kiln's own tests from the machine.
package testenv

import (
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"runtime/debug"
	"sync"
	"testing"

	"github.com/kiln-dsl/kiln/internal/fakecuda"
)

var (
	scratch string // a folder that lasts as long as the tests
	device  = os.Getenv("KILN_TEST_DEVICE")
	standIn = sync.OnceValues(func() (*fakecuda.Driver, error) { return fakecuda.Install(scratch) })
)

// Main runs the tests with an empty cache and none of the user's settings but CC and KILN_LOG.
// They see no CUDA device, unless KILN_TEST_DEVICE is cuda, or is stand-in, which installs package fakecuda.
// Package kilntest goes as deep as they do: see [Quick].
func Main(m *testing.M) {
	var err error
	if scratch, err = os.MkdirTemp("", "kiln-test-"); err != nil {
		log.Fatal(err)
	}
	settings := map[string]string{
		"KILN_CACHE": scratch, "POCL_CACHE_DIR": scratch, "KILN_TEST_DEVICE": Device(),
		"KILN_TARGET": "", "KILN_THREADS": "", "KILN_MEMORY_LIMIT": "", "KILN_DEVICES": "", "KILN_PROFILE": "",
		"KILN_TEST_WAYS": ways(), "CC": Compiler(),
	}
	switch device {
	case "cuda":
	case "stand-in":
		if _, err := standIn(); err != nil {
			log.Fatal(err)
		}
	default:
		settings["KILN_CUDA_DRIVER"] = filepath.Join(scratch, "no-driver")
	}
	for name, value := range settings {
		if err := os.Setenv(name, value); err != nil {
			log.Fatal(err)
		}
	}
	if os.Getenv("GOGC") == "" {
		debug.SetGCPercent(300) // compiling makes much garbage beside a small heap
	}
	m.Run()
	if err := os.RemoveAll(scratch); err != nil {
		log.Fatal(err)
	}
}

// Device returns the target that the tests should compare with the interpreter in place of the usual ones, or "".
func Device() string {
	if device == "stand-in" {
		return "cuda"
	}
	return device
}

// StandIn installs the stand-in for CUDA for the rest of the process. It skips a test of another device.
func StandIn(t testing.TB) *fakecuda.Driver {
	t.Helper()
	if device != "" && device != "stand-in" {
		t.Skip("it needs the stand-in for CUDA")
	}
	driver, err := standIn()
	Require(t, err)
	return driver
}

// EachDevice runs a test in parallel on the stand-in for CUDA and on OpenCL, or else on the [Device].
func EachDevice(t *testing.T, test func(t *testing.T, target string)) {
	targets := []string{Device()}
	if device == "" {
		targets = []string{"cuda", "opencl"}
		_, _ = standIn() // now, since it sets variables that OpenCL's threads might be reading later
	}
	for _, target := range targets {
		t.Run(target, func(t *testing.T) {
			if t.Parallel(); device == "" && target == "cuda" {
				StandIn(t)
			} else if device == "" {
				SkipIfQuick(t, "it needs OpenCL")
			}
			test(t, target)
		})
	}
}

// Need skips the test if a program is missing, except in CI, which must install it.
func Need(t testing.TB, program string) {
	t.Helper()
	_, err := exec.LookPath(program)
	Require(t, err)
}

// Require is like Need, for anything else that CI installs. The error says why it is missing.
func Require(t testing.TB, missing error) {
	t.Helper()
	switch {
	case missing == nil:
	case os.Getenv("KILN_CI") != "":
		t.Fatal(missing)
	default:
		t.Skip(missing)
	}
}

// Data returns the path of a file or folder in ../shared/data, which lies beside the repository.
// That is not part of the project, so without it the test skips even in CI.
func Data(t testing.TB, name string) string {
	t.Helper()
	root, err := os.Getwd()
	if err != nil {
		t.Fatal(err)
	}
	for ; root != filepath.Dir(root); root = filepath.Dir(root) {
		if _, err := os.Stat(filepath.Join(root, "go.mod")); err == nil {
			break
		}
	}
	dir := filepath.Join(root, "..", "shared", "data")
	if _, err := os.Stat(dir); err != nil {
		t.Skipf("the reference data is missing: %v", err)
	}
	return filepath.Join(dir, filepath.FromSlash(name))
}
