// Package testenv isolates Kiln's own tests from the machine.
package testenv

import (
	"log"
	"os"
	"os/exec"
	"testing"
)

// Main runs the tests with an empty cache and none of the user's settings but CC and KILN_LOG.
func Main(m *testing.M) {
	dir, err := os.MkdirTemp("", "kiln-test-")
	if err != nil {
		log.Fatal(err)
	}
	settings := map[string]string{"KILN_CACHE": dir, "KILN_TARGET": "", "KILN_THREADS": "", "KILN_MEMORY_LIMIT": ""}
	for name, value := range settings {
		if err := os.Setenv(name, value); err != nil {
			log.Fatal(err)
		}
	}
	m.Run()
	if err := os.RemoveAll(dir); err != nil {
		log.Fatal(err)
	}
}

// Need skips the test if a program is missing, except in CI, which must install it.
func Need(t testing.TB, program string) {
	t.Helper()
	switch _, err := exec.LookPath(program); {
	case err == nil:
	case os.Getenv("KILN_CI") != "":
		t.Fatal(err)
	default:
		t.Skipf("%s is not installed", program)
	}
}
