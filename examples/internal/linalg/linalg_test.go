package linalg

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/kiln-dsl/kiln/internal/testenv"
)

func TestMain(m *testing.M) { testenv.Main(m) }

func read(t *testing.T, path string) string {
	t.Helper()
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

// In a module of its own, the DSL can reach nothing internal.
func TestAsASeparateModule(t *testing.T) {
	testenv.SkipIfQuick(t, "it builds another module")
	kiln, err := filepath.Abs("../../..")
	if err != nil {
		t.Fatal(err)
	}
	dir := t.TempDir()
	for name, text := range map[string]string{
		"go.mod":       "module example.com/linalg\n\ngo 1.26\n",
		"go.work":      "go 1.26.0\n\nuse .\nuse \"" + filepath.ToSlash(kiln) + "\"\n",
		"linalg.go":    read(t, "linalg.go"),
		"demo/main.go": strings.ReplaceAll(read(t, "demo/main.go"), "github.com/kiln-dsl/kiln/examples/internal/", "example.com/"),
	} {
		path := filepath.Join(dir, name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(text), 0o600)); err != nil {
			t.Fatal(err)
		}
	}
	cmd := exec.CommandContext(t.Context(), "go", "run", "./demo")
	flags := os.Getenv("GOFLAGS") + " -mod=readonly" // as a workspace needs; the rest decide what is compiled already
	cmd.Dir, cmd.Env = dir, append(os.Environ(), "GOFLAGS="+flags, "GOWORK="+filepath.Join(dir, "go.work"))
	output, err := cmd.CombinedOutput()
	got := regexp.MustCompile(`\S*/main\.go`).ReplaceAllString(string(output), "main.go")
	if want := "```text\n" + got + "```"; err != nil || got == "" || !strings.Contains(read(t, "../../../docs/writing-a-dsl.md"), want) {
		t.Errorf("the demo gives %v and an output that the page does not show:\n%s", err, got)
	}
}

func TestThePageShowsThisCode(t *testing.T) {
	source := read(t, "linalg.go") + read(t, "demo/main.go")
	if lines := strings.Count(source, "\n"); lines >= 200 {
		t.Errorf("the example has %d lines", lines)
	}
	for _, block := range regexp.MustCompile("(?s)```go\n(.*?)```").FindAllStringSubmatch(read(t, "../../../docs/writing-a-dsl.md"), -1) {
		for part := range strings.SplitSeq(block[1], "\n\n") {
			if !strings.Contains(source, part) {
				t.Errorf("the example does not have\n%s", part)
			}
		}
	}
}
