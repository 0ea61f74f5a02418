package testenv

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"
)

// An MPI is an implementation, with the settings that keep its jobs on this machine.
type MPI struct {
	Name      string // as in Debian's names for its launcher and its wrapper
	args, env []string
}

// The implementations that CI installs.
var (
	MPICH   = MPI{"mpich", strings.Fields("-launcher fork -hosts 127.0.0.1 -iface lo"), []string{"UCX_TLS=self,sm"}}
	OpenMPI = MPI{
		"openmpi", strings.Fields("--allow-run-as-root --oversubscribe --bind-to none --mca pml ob1 --mca btl self,vader"),
		[]string{"OMPI_MCA_plm=isolated", "OMPI_MCA_oob_tcp_if_include=lo", "OMPI_MCA_odls_base_sigkill_timeout=0", "UCX_TLS=self,sm"},
	}
)

// What a rank is told by the test that has launched it.
var launchedTest, launchersCache = os.Getenv("KILN_TEST_LAUNCHED"), os.Getenv("KILN_TEST_LAUNCHERS_CACHE")

// jobLimit ends a job that hangs.
const jobLimit = 3 * time.Minute

// OnRanks runs body in each of n processes, in a subtest for each MPI. See [MPI.Run].
func OnRanks(t *testing.T, n int, body func(t *testing.T)) {
	t.Helper()
	for _, m := range []MPI{MPICH, OpenMPI} {
		t.Run(fmt.Sprintf("%s-%d", m.Name, n), func(t *testing.T) { m.Run(t, n, body) })
	}
}

// Run has mpiexec start this binary n times, to run the test t alone. In those processes Run calls body, which
// may call kiln.Join, and then ends the test. So a test or subtest can launch only once, and what it does before
// that, each rank does too. Run returns what the ranks have printed, and fails unless body has passed on all.
// The ranks share this process's cache, and get the variables, which are given as NAME=value.
func (m MPI) Run(t *testing.T, n int, body func(t *testing.T), variables ...string) (output string) {
	t.Helper()
	output, err := m.Launch(t, n, body, variables...)
	if passed := strings.Count(output, passMark); err != nil || passed != n {
		t.Fatalf("%d of %d ranks have passed, and the launcher's error is %v:\n%s", passed, n, err, output)
	}
	return strings.ReplaceAll(output, passMark, "")
}

const passMark = "This rank has passed.\n"

// Launch is like Run, for a job that may fail. It returns the error of the launcher.
func (m MPI) Launch(t *testing.T, n int, body func(t *testing.T), variables ...string) (output string, err error) {
	t.Helper()
	if launchedTest != "" {
		if launchedTest == t.Name() {
			runRank(t, body)
		}
		t.SkipNow()
	}
	ctx, cancel := context.WithTimeout(t.Context(), jobLimit)
	defer cancel()
	self, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	only := "^" + strings.ReplaceAll(regexp.QuoteMeta(t.Name()), "/", "$/^") + "$"
	cmd := m.Command(ctx, t, n, self, "-test.run="+only, fmt.Sprint("-test.short=", testing.Short()), fmt.Sprint("-test.timeout=", jobLimit))
	cmd.Env = slices.Concat(cmd.Env, []string{"KILN_TEST_LAUNCHED=" + t.Name(), "KILN_TEST_LAUNCHERS_CACHE=" + os.Getenv("KILN_CACHE")}, variables)
	text, err := cmd.CombinedOutput()
	if ctx.Err() != nil {
		t.Fatalf("the job has not ended within %v:\n%s", jobLimit, text)
	}
	return string(text), err
}

func runRank(t *testing.T, body func(t *testing.T)) {
	if err := os.Setenv("KILN_CACHE", launchersCache); err != nil {
		t.Fatal(err)
	}
	if body(t); !t.Failed() {
		fmt.Print(passMark)
	}
}

// Command returns the command that starts a program as n ranks. It acts as [SkipIfQuick] and [Need].
func (m MPI) Command(ctx context.Context, t testing.TB, n int, program string, args ...string) *exec.Cmd {
	t.Helper()
	SkipIfQuick(t, "it needs MPI")
	Need(t, "mpiexec."+m.Name)
	Need(t, "mpicc."+m.Name)
	temp, err := os.MkdirTemp("", "kiln-job-") // a killed rank leaves files, and a socket's path must be short
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = os.RemoveAll(temp) })
	cmd := exec.CommandContext(ctx, "mpiexec."+m.Name, slices.Concat(m.args, []string{"-n", fmt.Sprint(n), program}, args)...)
	// The plugins of hwloc would look for displays and GPUs.
	cmd.Env = slices.Concat(os.Environ(), m.env, []string{"MPICC=", "KILN_MPI=", "TMPDIR=" + temp, "HWLOC_COMPONENTS=-gl,-opencl", "HWLOC_PLUGINS_PATH=" + temp})
	cmd.Cancel, cmd.WaitDelay = func() error { return cmd.Process.Signal(syscall.SIGTERM) }, 5*time.Second // so that it ends the ranks
	return cmd
}
