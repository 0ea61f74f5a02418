package staging

import (
	"math"
	"math/cmplx"
	"testing"

	"github.com/kiln-dsl/kiln/kilntest"
)

// The counts are those of a radix-2 FFT in which no multiplication by 1 or i is left, and one by
// (1±i)/√2 takes two: 2n·log n - 7n + 12 multiplications, and 3n·log n - 3n + 4 additions.
func TestFFTHasNoTrivialTwiddles(t *testing.T) {
	t.Parallel()
	for n, want := range map[int][2]int{4: {0, 16}, 8: {4, 52}, 16: {28, 148}, 32: {108, 388}, 64: {332, 964}, 256: {2316, 5380}} {
		staged := func(xs Reals) Reals { return FFT(n, xs) }
		wantCount(t, staged, want[0], " * ")
		wantCount(t, staged, want[1], " + ", " - ")
		wantCount(t, staged, 0, "range ", "if ")
	}
}

func TestFFT(t *testing.T) {
	t.Parallel()
	const n = 16
	f, xs := kilntest.Compile1(t, func(xs Reals) Reals { return FFT(n, xs) }), smallNumbers(1, 2*n)
	ys := must(f.Call(xs))
	for k := range n {
		var want complex128
		for j := range n {
			want += complex(xs[2*j], xs[2*j+1]) * cmplx.Rect(1, -2*math.Pi*float64(j*k%n)/n)
		}
		if got := complex(ys[2*k], ys[2*k+1]); !(cmplx.Abs(got-want) < 1e-12) {
			t.Errorf("frequency %d is %v, want %v", k, got, want)
		}
	}
	if _, err := f.Call(append(xs, 0, 0)); err == nil {
		t.Error("an input that is too long is taken")
	}
}
