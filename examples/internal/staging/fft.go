package staging

import (
	"math"

	"github.com/kiln-dsl/kiln/ops"
)

// A scaled is the number factor·x, which is partly known at staging. Kiln never folds x*0 or x+0,
// since that could change a NaN or the sign of a zero. A generator that wants such algebra does it itself.
type scaled struct {
	factor float64
	x      Real
}

func (a scaled) times(c float64) scaled { return scaled{a.factor * c, a.x} }

func (a scaled) plus(b scaled) scaled {
	switch {
	case a.factor == 0:
		return b
	case b.factor == 0:
		return a
	case a.factor == b.factor:
		return scaled{a.factor, ops.Add(a.x, b.x)}
	case a.factor == -b.factor:
		return scaled{a.factor, ops.Sub(a.x, b.x)}
	}
	return a.settled().plus(b.settled())
}

// settled stages the multiplication, but keeps the sign, so that c·x and -c·x share it. Kiln folds x*1.
func (a scaled) settled() scaled {
	return scaled{math.Copysign(1, a.factor), ops.MulC(a.x, math.Abs(a.factor))}
}

func (a scaled) value() Real {
	if a = a.settled(); a.factor < 0 {
		return ops.Neg(a.x)
	}
	return a.x
}

type point struct{ re, im scaled }

// twiddle returns the parts of exp(-2πik/n) for k below n/2, exactly where they are 0, 1 or equal in size.
func twiddle(k, n int) (re, im float64) {
	if 8*k%n == 0 {
		const h = math.Sqrt2 / 2
		w := [...]complex128{1, h - h*1i, -1i, -h - h*1i}[8*k/n]
		return real(w), imag(w)
	}
	im, re = math.Sincos(-2 * math.Pi * float64(k) / float64(n))
	return re, im
}

// transform is the textbook recursion of Cooley and Tukey. It has no special case for any twiddle.
func transform(xs []point) []point {
	n := len(xs)
	if n == 1 {
		return xs
	}
	var halves [2][]point
	for i, x := range xs {
		halves[i%2] = append(halves[i%2], x)
	}
	evens, odds, ys := transform(halves[0]), transform(halves[1]), make([]point, n)
	for k, o := range odds {
		c, s := twiddle(k, n)
		re, im := o.re.times(c).plus(o.im.times(-s)), o.re.times(s).plus(o.im.times(c))
		ys[k] = point{evens[k].re.plus(re), evens[k].im.plus(im)}
		ys[k+n/2] = point{evens[k].re.plus(re.times(-1)), evens[k].im.plus(im.times(-1))}
	}
	return ys
}

// FFT returns the Fourier transform of n complex numbers, as straight-line code. Their real and
// imaginary parts alternate in xs and in the result, and n is a power of two.
func FFT(n int, xs Reals) Reals {
	if n < 1 || n&(n-1) != 0 {
		panic("the size of an FFT must be a power of two")
	}
	ops.Assert(ops.Eq(ops.Len(xs), ops.Const(2*n)), "the input has the wrong length for this FFT")
	points := make([]point, n)
	for k := range points {
		points[k] = point{scaled{1, ops.At(xs, ops.Const(2*k))}, scaled{1, ops.At(xs, ops.Const(2*k+1))}}
	}
	ys := ops.NewBuffer[float64](ops.Const(2 * n))
	for k, y := range transform(points) {
		ys.Set(ops.Const(2*k), y.re.value())
		ys.Set(ops.Const(2*k+1), y.im.value())
	}
	return ys.Freeze()
}
