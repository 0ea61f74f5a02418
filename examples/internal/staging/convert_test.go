package staging

import (
	"testing"

	"github.com/kiln-dsl/kiln/ops"
)

func via[A, B any](ours Layout[A], theirs Layout[B]) func(xs, ys ops.Rep[A]) ops.Rep[A] {
	return func(xs, ys ops.Rep[A]) ops.Rep[A] { return ProductVia(ours, theirs, xs, ys) }
}

func TestConversionsFuseAway(t *testing.T) {
	t.Parallel()
	wantCount(t, via(Structs, Slices), 7, "tabulate(") // as staged
	testProduct(t, "structs via slices", via(Structs, Slices), asStructs, 2)
	testProduct(t, "slices via structs", via(Slices, Structs), asSlices, 2)
}
