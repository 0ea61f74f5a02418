package main

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
	"golang.org/x/text/encoding/unicode"

	"github.com/kiln-dsl/kiln/internal/testenv"
)

func TestMain(m *testing.M) { testscript.Main(m, map[string]func(){"kiln": main}) }

func TestScripts(t *testing.T) {
	// Scripts have no home, and would otherwise compile the standard library for each worker.
	values, err := exec.CommandContext(t.Context(), "go", "env", "GOCACHE", "GOMODCACHE", "GOMOD").Output()
	if err != nil {
		t.Fatal(err)
	}
	goEnv := strings.Split(string(values), "\n")
	commands := map[string]func(*testscript.TestScript, bool, []string){"usekiln": func(ts *testscript.TestScript, _ bool, _ []string) {
		const module = "github.com/kiln-dsl/kiln"
		own, root := strings.Replace(ts.ReadFile(goEnv[2]), module, "example.com/app", 1), filepath.Dir(goEnv[2])
		ts.Check(os.WriteFile(ts.MkAbs("go.mod"), fmt.Appendf(nil, "%s\nrequire %s v0.0.0\n\nreplace %[2]s => %q\n", own, module, root), 0o600))
		ts.Check(os.WriteFile(ts.MkAbs("go.sum"), []byte(ts.ReadFile(root+"/go.sum")), 0o600))
		ts.Setenv("GOMODCACHE", goEnv[1])
		ts.Setenv("GOPROXY", "off")
		for _, name := range []string{"GOFLAGS", "CGO_ENABLED", "CC"} { // or all would be compiled again
			ts.Setenv(name, os.Getenv(name))
		}
	}}
	condition := func(name string) (bool, error) {
		if name != "quick" {
			return false, errors.New("there is no such condition")
		}
		return testenv.Quick() || testing.Short(), nil
	}
	testscript.Run(t, testscript.Params{Dir: "testdata", Cmds: commands, Condition: condition, Setup: func(env *testscript.Env) error {
		env.Setenv("KILN_CACHE", filepath.Join(env.WorkDir, "cache"))
		env.Setenv("KILN_CUDA_DRIVER", filepath.Join(env.WorkDir, "no-driver"))
		env.Setenv("POCL_CACHE_DIR", filepath.Join(env.WorkDir, "pocl"))
		env.Setenv("OCL_ICD_VENDORS", filepath.Join(env.WorkDir, "no-vendors"))
		env.Setenv("GOCACHE", goEnv[0])
		if testenv.Quick() {
			env.Setenv("CC", testenv.Compiler())
		}
		return nil
	}})
}

func TestPeersAsShellsSaveThem(t *testing.T) {
	line := func(peer string, seconds float64) string {
		return fmt.Sprintf(`{"workload": "w", "peer": %q, "seconds": %v, "checksum": 18446744073709551615}`+"\n", peer, seconds)
	}
	clean := line("slow", 3) + line("fast", 2) + line("kiln", 1)
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(clean)
	if err != nil {
		t.Fatal(err)
	}
	for _, text := range []string{clean, "\ufeff" + clean, utf16, strings.ReplaceAll(clean, "\n", "\r\n \r\n"), strings.TrimSpace(clean)} {
		path := filepath.Join(t.TempDir(), "peers.json")
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		if peers, err := readPeers(path); err != nil || peers["w"].Peer != "fast" {
			t.Errorf("%q gave %v, %v", text, peers, err)
		}
	}
}
