package kilntest_test

import (
	"testing"

	"github.com/kiln-dsl/kiln/kilntest"
	"github.com/kiln-dsl/kiln/ops"
)

func Example() {
	var t *testing.T // that of your test

	f := kilntest.Compile1(t, func(xs ops.Rep[[]int]) ops.Rep[int] { return ops.Sum(ops.Map(xs, ops.Abs)) })
	f.WantLoops(1)
	f.WantArrays(0)
	if got, err := f.Call([]int{1, -2, 3}); got != 6 || err != nil {
		t.Errorf("got %d, %v", got, err)
	}
}
