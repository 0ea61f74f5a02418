package main

import (
	"testing"

	"github.com/kiln-dsl/kiln/internal/testenv"
)

func TestMain(m *testing.M) { testenv.Main(m) }

func Example() {
	main()
	// Output:
	// [5.000 0.500 20.000]
	// [5.000 0.500 20.000]
}
