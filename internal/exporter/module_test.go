package exporter

import (
	"context"
	"errors"
	"fmt"
	"log"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/kiln-dsl/kiln/internal/lifter"
	"github.com/kiln-dsl/kiln/internal/testenv"
)

var scratch string // a folder that lasts as long as the tests

func TestMain(m *testing.M) {
	scratch = must(os.MkdirTemp("", "kiln-exporter-"))
	for name, value := range map[string]string{"GOPROXY": "off", "GOWORK": "off"} {
		check(os.Setenv(name, value))
	}
	testenv.Main(m)
	check(os.RemoveAll(scratch))
}

func check(err error) {
	if err != nil {
		log.Panic(err)
	}
}

func must[T any](x T, err error) T {
	check(err)
	return x
}

// write makes files in a folder, and those that they are in.
func write[Text string | []byte](dir string, files map[string]Text) {
	for name, text := range files {
		path := filepath.Join(dir, name)
		check(os.MkdirAll(filepath.Dir(path), 0o700))
		check(os.WriteFile(path, []byte(text), 0o600))
	}
}

// newModule makes a folder into the module example.com/app, which uses this checkout.
func newModule(dir string) string {
	const kiln = "github.com/kiln-dsl/kiln"
	root := must(filepath.Abs("../.."))
	mod := strings.Replace(string(must(os.ReadFile(root+"/go.mod"))), kiln, "example.com/app", 1)
	write(dir, map[string]string{
		"go.mod": fmt.Sprintf("%s\nrequire %s v0.0.0\n\nreplace %[2]s => %q\n", mod, kiln, root),
		"go.sum": string(must(os.ReadFile(root + "/go.sum"))),
	})
	return dir
}

func goCommand(dir string, env []string, args ...string) error {
	cmd := exec.Command("go", args...)
	cmd.Dir = dir
	cmd.Env = append(cmd.Environ(), env...)
	if output, err := cmd.CombinedOutput(); err != nil {
		return commandError("go "+args[0], err, output)
	}
	return nil
}

// appSource is not in this folder, because positions skip the files of internal packages.
const appSource = "../../testdata/ahead"

// An app is that source, generated and built outside the checkout.
type app struct {
	dir, binary string
	files       map[string][]byte // of package main
}

var buildApp = sync.OnceValues(func() (*app, error) {
	a := &app{dir: filepath.Join(scratch, "app"), binary: filepath.Join(scratch, "app.exe")}
	check(os.CopyFS(a.dir, os.DirFS(appSource)))
	files, _, err := Generate(context.Background(), filepath.Join(newModule(a.dir), "programs"), nil)
	if err != nil {
		return nil, err
	}
	lifted, err := lifter.Lift(context.Background(), a.dir, ".")
	if err != nil {
		return nil, err
	}
	maps.Copy(files, lifted[0].Twins)
	if a.files, _, err = Generate(context.Background(), a.dir, files); err != nil {
		return nil, err
	}
	write("", files)
	write("", a.files)
	return a, goCommand(a.dir, []string{"CGO_ENABLED=0"}, "build", "-o", a.binary)
})

func theApp(t testing.TB) *app {
	t.Helper()
	if _, isTest := t.(*testing.T); isTest {
		testenv.SkipIfQuick(t, "the smaller app of the command's tests stands for this one")
	}
	a, err := buildApp()
	if err != nil && strings.Contains(err.Error(), "target is unavailable") {
		testenv.Require(t, errors.New("no C compiler here builds for x86-64"))
	}
	if err != nil {
		t.Fatal(err)
	}
	return a
}

// run runs the binary with nothing on its PATH, and no other environment but what is given.
func (a *app) run(t *testing.T, mode string, env ...string) string {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), 2*time.Minute)
	defer cancel()
	cmd := exec.CommandContext(ctx, a.binary, mode)
	cmd.Env = append([]string{"PATH="}, env...)
	output, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%s with %q: %v\n%.3000s", mode, env, err, output)
	}
	return string(output)
}
