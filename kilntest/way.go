package kilntest

import (
	"hash/crc32"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/kiln-dsl/kiln"
)

// A test is skipped if a way is unavailable, unless that is optional.
type way struct {
	name     string
	opts     []kiln.Option
	optional bool
}

var (
	interpreter = way{name: "the interpreter", opts: []kiln.Option{kiln.Target("interp")}}
	usualWays   = []way{
		{name: "c on 1 thread", opts: []kiln.Option{kiln.Target("c"), kiln.Threads(1)}},
		{name: "c on 3 threads", opts: []kiln.Option{kiln.Target("c"), kiln.Threads(3)}},
	}
	// Each of these takes another run of a compiler.
	slowWays = []way{
		{name: "c without fusion", opts: []kiln.Option{kiln.Target("c"), kiln.NoFusion()}},
		{name: "c without vectors", opts: []kiln.Option{kiln.Target("c"), kiln.NoVectors()}},
		{name: "go on 3 threads", opts: []kiln.Option{kiln.Target("go"), kiln.Threads(3)}, optional: true},
	}
)

type thorough struct{ testing.TB }

// Thorough returns a t for which KILN_TEST_WAYS=sample leaves nothing out. It is for a function
// that no other test resembles, such as a table of operations.
func Thorough(t testing.TB) testing.TB { return thorough{t} }

// otherWays returns the ways to compare with the interpreter's program.
func otherWays(t testing.TB, device string, interpreted *kiln.Program) []way {
	t.Helper()
	_, exempt := t.(thorough)
	switch setting := os.Getenv("KILN_TEST_WAYS"); {
	case !slices.Contains([]string{"", "all", "sample", "quick"}, setting):
		t.Fatalf("KILN_TEST_WAYS is %q, but must be all, sample or quick", setting)
	case device != "":
		return []way{{name: device, opts: []kiln.Option{kiln.Target(device)}}}
	case testing.Short():
		return usualWays
	case setting == "quick":
		return slices.Concat(usualWays, inTurn(t, interpreted, 8*len(slowWays)))
	case setting == "sample" && !exempt:
		return slices.Concat(usualWays, inTurn(t, interpreted, len(slowWays)))
	}
	return slices.Concat(usualWays, slowWays)
}

// inTurn gives a function one of some turns, and returns the slow way that has that turn, if any does.
// Neither the order of the tests nor their place in a file matters, so a failure repeats.
func inTurn(t testing.TB, interpreted *kiln.Program, turns int) []way {
	operations := strings.Count(interpreted.Explain().Passes[0].IR, "\n")
	turn := int((crc32.ChecksumIEEE([]byte(t.Name())) + uint32(operations)) % uint32(turns))
	if turn >= len(slowWays) {
		return nil
	}
	return slowWays[turn : turn+1]
}
