package staging

import (
	"testing"

	"github.com/kiln-dsl/kiln/kilntest"
	"github.com/kiln-dsl/kiln/ops"
)

// These put the parts of a vector into each layout, in plain Go.

func asStructs(re, im []float64) (xs []Pair[float64]) {
	for i := range re {
		xs = append(xs, Pair[float64]{First: re[i], Second: im[i]})
	}
	return xs
}

func asAlternating(re, im []float64) (xs []float64) {
	for i := range re {
		xs = append(xs, re[i], im[i])
	}
	return xs
}

func asTall(re, im []float64) (xs [][2]float64) {
	for i := range re {
		xs = append(xs, [2]float64{re[i], im[i]})
	}
	return xs
}

func asSlices(re, im []float64) Pair[[]float64] { return Pair[[]float64]{First: re, Second: im} }
func asHalves(re, im []float64) []float64       { return append(re[:len(re):len(re)], im...) }
func asWide(re, im []float64) [2][]float64      { return [2][]float64{re, im} }

// testProduct checks a product against Go's, and that it is one loop that makes so many arrays.
func testProduct[T any](t *testing.T, name string, product func(xs, ys ops.Rep[T]) ops.Rep[T], as func(re, im []float64) T, arrays int) {
	t.Run(name, func(t *testing.T) {
		t.Parallel()
		const n = 101
		a, b, c, d := smallNumbers(1, n), smallNumbers(2, n), smallNumbers(3, n), smallNumbers(4, n)
		re, im := make([]float64, n), make([]float64, n)
		for i := range n {
			z := complex(a[i], b[i]) * complex(c[i], d[i])
			re[i], im[i] = real(z), imag(z)
		}
		f := kilntest.Compile2(t, product)
		wantEqual(t, must(f.Call(as(a, b), as(c, d))), as(re, im))
		f.WantLoops(1)
		f.WantArrays(arrays)
		if _, err := f.Call(as(a[1:], b[1:]), as(c, d)); err == nil {
			t.Error("vectors of different lengths are taken")
		}
	})
}

func TestProductInSixLayouts(t *testing.T) {
	t.Parallel()
	testProduct(t, "structs", Structs.Product, asStructs, 2) // a slice of structs is made as columns
	testProduct(t, "slices", Slices.Product, asSlices, 2)
	testProduct(t, "alternating", Alternating.Product, asAlternating, 1)
	testProduct(t, "halves", Halves.Product, asHalves, 1)
	testProduct(t, "tall", Tall.Product, asTall, 2)
	testProduct(t, "wide", Wide.Product, asWide, 2)
}
