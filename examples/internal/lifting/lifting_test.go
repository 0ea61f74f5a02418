package lifting

import (
	"reflect"
	"slices"
	"testing"

	"github.com/kiln-dsl/kiln"
	"github.com/kiln-dsl/kiln/internal/testenv"
)

func TestMain(m *testing.M) { testenv.Main(m) }

func TestTwins(t *testing.T) {
	t.Setenv("KILN_TARGET", "interp")
	ctx, xs := t.Context(), []float64{-3, 0.5, 2}
	if n, err := clipAll(ctx, xs); n != 2 || err != nil || !slices.Equal(xs, []float64{-1, 0.5, 1}) {
		t.Errorf("Clip gives %v, %v and leaves %v", n, err, xs)
	}
	table, err := kiln.Compile2(ctx, StagedTable)
	if err != nil {
		t.Fatal(err)
	}
	if got, err := table.Call(ctx, 3, 4); !reflect.DeepEqual(got, Table(3, 4)) || err != nil {
		t.Errorf("Table gives %v, %v", got, err)
	}
	dot, err := kiln.Compile2(ctx, StagedDot)
	if err != nil {
		t.Fatal(err)
	}
	if got, err := dot.Call(ctx, xs, xs); got != 2.25 || err != nil {
		t.Errorf("Dot gives %v, %v", got, err)
	}
}
