package main

import (
	"os"
	"strings"
	"testing"

	"github.com/kiln-dsl/kiln/internal/testenv"
)

func TestMain(m *testing.M) { testenv.Main(m) }

func Example() {
	main()
	// Output: 4 <nil>
}

func TestREADMEShowsThisProgram(t *testing.T) {
	source, err := os.ReadFile("main.go")
	if err != nil {
		t.Fatal(err)
	}
	readme, err := os.ReadFile("../../README.md")
	if err != nil {
		t.Fatal(err)
	}
	if _, program, _ := strings.Cut(string(source), "\n"); !strings.Contains(string(readme), program) {
		t.Error("the README's program differs from main.go")
	}
}
