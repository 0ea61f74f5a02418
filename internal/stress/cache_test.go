package stress

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/kiln-dsl/kiln"
	"github.com/kiln-dsl/kiln/internal/testenv"
	"github.com/kiln-dsl/kiln/internal/testkit"
)

// gatedCompiler holds each build until eight have begun. If told to, it then writes the start of a
// library and kills the process that ran it.
const gatedCompiler = `
[ "$1" = --version ] && exec cc "$@"
echo >>"$GATE"
until [ $(wc -l <"$GATE") -ge 8 ]; do sleep 0.02; done
[ "$DOOMED" = true ] || exec cc "$@"
while [ "$1" != -o ]; do shift; done
printf '\177ELF' >"$2"
kill -9 $PPID
`

func TestProcessesShareAColdCache(t *testing.T) {
	run := func(factor int) {
		f := testkit.Must(kiln.Compile1(t.Context(), multiples(factor), kiln.Target("c"), kiln.CacheDir(os.Getenv("CACHE"))))
		if got := testkit.Must(f.Call(t.Context(), 6)); !slices.Equal(got, []int{factor, 3 * factor, 5 * factor}) {
			t.Errorf("got %v for the factor %d", got, factor)
		}
		testkit.Must(0, f.Close())
	}
	if os.Getenv("DOOMED") != "" {
		if os.Getenv("BUILD_IN") == "cache" {
			t.Setenv("TMPDIR", filepath.Join(os.TempDir(), "missing"))
		}
		run(2)
		return
	}

	testenv.Need(t, "sh")
	testenv.Need(t, "cc")
	cache, temp, tools := t.TempDir(), t.TempDir(), t.TempDir()
	compiler, gate := filepath.Join(tools, "cc"), filepath.Join(tools, "gate")
	testkit.Must(0, os.WriteFile(compiler, []byte(gatedCompiler), 0o600))
	for name, value := range map[string]string{"CACHE": cache, "TMPDIR": temp, "CC": "sh " + compiler, "GATE": gate} {
		t.Setenv(name, value)
	}

	var wg sync.WaitGroup
	for i := range 8 {
		wg.Go(func() {
			doomed := i < 4
			cmd := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^"+t.Name()+"$")
			cmd.Env = append(os.Environ(), fmt.Sprint("DOOMED=", doomed), "BUILD_IN="+[]string{"temp", "cache"}[i%2])
			out, err := cmd.CombinedOutput()
			if killed := cmd.ProcessState.ExitCode() < 0; killed != doomed || !doomed && err != nil {
				t.Errorf("process %d: %v: %s", i, err, out)
				testkit.Must(0, os.WriteFile(gate, slices.Repeat([]byte("\n"), 8), 0o600)) // lest the others wait for it
			}
		})
	}
	wg.Wait()

	left := func() []string {
		return append(testkit.Must(filepath.Glob(filepath.Join(temp, "kiln-temp-*"))), testkit.Must(filepath.Glob(filepath.Join(cache, "*", "kiln-temp-*")))...)
	}
	builds := func() int { return len(testkit.Must(os.ReadFile(gate))) }
	if run(2); builds() != 8 || len(left()) != 4 {
		t.Fatalf("a later run makes it %d builds, want 8; and the four that were killed have left %v", builds(), left())
	}
	for _, path := range left() {
		testkit.Must(0, os.Chtimes(path, time.Time{}, time.Now().Add(-2*time.Hour)))
	}
	if run(3); len(left()) > 0 {
		t.Errorf("a build two hours on has not removed %v", left())
	}
}
