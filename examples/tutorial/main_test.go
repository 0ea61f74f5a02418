package main

import (
	"os"
	"os/exec"
	"regexp"
	"strings"
	"testing"

	"github.com/kiln-dsl/kiln/internal/testenv"
)

func TestMain(m *testing.M) {
	if os.Getenv("KILN_TEST_MAIN") != "" {
		main()
		return
	}
	testenv.Main(m)
}

func TestThePageShowsTheOutput(t *testing.T) {
	page, err := os.ReadFile("../../docs/tutorial.md")
	if err != nil {
		t.Fatal(err)
	}
	cmd := exec.CommandContext(t.Context(), os.Args[0])
	cmd.Env = append(os.Environ(), "KILN_TEST_MAIN=1", "KILN_TARGET=c")
	output, err := cmd.CombinedOutput()
	varying := regexp.MustCompile(`\S*/|:\d+|\d+ vectors? of \d+ lanes`) // with the checkout and the processor
	if got := varying.ReplaceAllString(string(output), ""); err != nil || !strings.Contains(varying.ReplaceAllString(string(page), ""), "```text\n"+got+"```") {
		t.Errorf("the program gives %v and an output that the page does not show:\n%s", err, output)
	}
}
