package testenv

import (
	"flag"
	"hash/crc32"
	"os"
	"os/exec"
	"path"
	"slices"
	"strings"
	"testing"
)

// ways returns the depth of the tests, as package kilntest knows it. Unless KILN_TEST_WAYS names one,
// it is sample in CI and on a [Device], and otherwise quick.
func ways() string {
	if named := os.Getenv("KILN_TEST_WAYS"); named != "" {
		return named
	}
	if os.Getenv("KILN_CI") != "" || device != "" {
		return "sample"
	}
	return "quick"
}

// Quick reports whether a test should leave out sweeps, and whatever needs a large optional tool.
// What remains must still reach each feature, on the interpreter and natively.
func Quick() bool { return ways() == "quick" }

// ownCompiler is the user's CC.
var ownCompiler = os.Getenv("CC")

// Compiler returns the CC that tests should have. In a [Quick] run that does not optimise, which would take half of their time.
func Compiler() string {
	flag.Parse()
	if _, err := exec.LookPath("cc"); err != nil || !Quick() || ownCompiler != "" || flag.Lookup("test.bench").Value.String() != "" {
		return ownCompiler
	}
	return "cc -O0"
}

// Optimize has even a [Quick] run compile this test's C as a user's would be. The test cannot be parallel.
func Optimize(t *testing.T) { t.Setenv("CC", ownCompiler) }

// Sampled reports whether a test may share its cases among like variants, rather than run each on all.
func Sampled() bool { return ways() != "all" }

// SkipIfQuick skips the test in a [Quick] run, for a reason such as "it needs MPI".
func SkipIfQuick(t testing.TB, reason string) {
	t.Helper()
	if Quick() {
		t.Skip(reason + "; set KILN_TEST_WAYS=all to run it")
	}
}

// ByDepth returns its first argument in a [Quick] run, and otherwise its second.
func ByDepth[T any](quick, thorough T) T {
	if Quick() {
		return quick
	}
	return thorough
}

// QuickCases skips a subtest in a [Quick] run, unless its name is one of these.
func QuickCases(t testing.TB, names ...string) {
	t.Helper()
	if !slices.ContainsFunc(names, func(name string) bool { return path.Base(t.Name()) == strings.ReplaceAll(name, " ", "_") }) {
		SkipIfQuick(t, "other cases stand for this one")
	}
}

// Drawn reports true for one test in n of a [Quick] run, by its name, and otherwise for all.
func Drawn(t testing.TB, n uint32) bool {
	return !Quick() || crc32.ChecksumIEEE([]byte(t.Name()))%n == 0
}
