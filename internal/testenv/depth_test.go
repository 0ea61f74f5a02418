package testenv

import (
	"fmt"
	"testing"
)

// Were CI ever quick, it would pass without most of its checks.
func TestOnlyQuickRunsLeaveAnythingOut(t *testing.T) {
	if device != "" {
		t.Skip("a device changes the default")
	}
	for _, c := range []struct {
		ways, ci string
		quick    bool
	}{{"", "", true}, {"", "1", false}, {"sample", "", false}, {"all", "", false}, {"quick", "1", true}} {
		t.Setenv("KILN_TEST_WAYS", c.ways)
		t.Setenv("KILN_CI", c.ci)
		ran := 0
		for _, name := range []string{"one case", "another"} {
			t.Run(fmt.Sprint(c, "/", name), func(t *testing.T) {
				QuickCases(t, "one case")
				ran++
			})
		}
		if want := map[bool]int{true: 1, false: 2}[c.quick]; Quick() != c.quick || ByDepth(1, 2) != want || ran != want {
			t.Errorf("with %+v, Quick is %v and %d cases have run", c, Quick(), ran)
		}
	}
}
