package kiln_test

import (
	"flag"
	"math"
	"math/rand/v2"
	"testing"
	"unsafe"

	"github.com/kiln-dsl/kiln"
	big "github.com/kiln-dsl/kiln/internal/bigmath"
	"github.com/kiln-dsl/kiln/internal/testenv"
	. "github.com/kiln-dsl/kiln/ops"
)

var mathSamples = flag.Int("samples", testenv.ByDepth(40, 150), "points in each range at which a math function is tested")

const maxULPs = 2

type point struct{ x, y float64 }

type mathFunction[T Float] struct {
	name   string
	staged func(x, y Rep[T]) Rep[T]
	plain  func(x, y float64) float64
	exact  func(x, y big.Real) big.Real
	ranges []func(*rand.Rand) point
}

func oneArgument[T Float](name string, staged func(Rep[T]) Rep[T], plain func(float64) float64,
	exact func(big.Real) big.Real, ranges ...func(*rand.Rand) point,
) mathFunction[T] {
	return mathFunction[T]{
		name, func(x, _ Rep[T]) Rep[T] { return staged(x) }, func(x, _ float64) float64 { return plain(x) },
		func(x, _ big.Real) big.Real { return exact(x) }, ranges,
	}
}

func between(lo, hi float64) func(*rand.Rand) point {
	return func(r *rand.Rand) point { return point{x: lo + (hi-lo)*r.Float64()} }
}

func binades(lo, hi int) func(*rand.Rand) point {
	return func(r *rand.Rand) point { return point{x: math.Ldexp(1+r.Float64(), lo+r.IntN(hi-lo))} }
}

// mathFunctions takes the least and greatest exponents of T.
func mathFunctions[T Float](least, greatest int) []mathFunction[T] {
	logRange := between(float64(least)*math.Ln2, float64(greatest)*math.Ln2-0.001)
	angles := []func(*rand.Rand) point{
		between(-7, 7), binades(-40, 30), binades(24, greatest-1),
		func(r *rand.Rand) point { return point{x: float64(r.IntN(1<<r.IntN(30))+1) * (math.Pi / 2)} },
		// No float64 is closer to a multiple of a right angle.
		func(*rand.Rand) point {
			return point{x: min(math.Ldexp(6381956970095103, 797), math.Ldexp(1, greatest-1))}
		},
	}
	powers := func(base func(*rand.Rand) point) func(*rand.Rand) point {
		return func(r *rand.Rand) point {
			x := float64(T(base(r).x))
			if x == 1 {
				x = 2
			}
			_, e := math.Frexp(x)
			return point{x, 0.999 * logRange(r).x / (math.Log(math.Ldexp(x, -e)) + float64(e)*math.Ln2)}
		}
	}
	return []mathFunction[T]{
		oneArgument("exp", Exp[T], math.Exp, big.Exp, between(-1, 1), logRange, binades(-60, 0), between(float64(greatest)*math.Ln2-1, float64(greatest)*math.Ln2-0.001)),
		oneArgument("log", Log[T], math.Log, big.Log, between(0.5, 2), between(0.999, 1.001), binades(least, greatest-1), binades(least, least+20)),
		oneArgument("erf", Erf[T], math.Erf, big.Erf, between(-1.5, 1.5), between(-7, 7), binades(least, 0)),
		oneArgument("tanh", Tanh[T], math.Tanh, big.Tanh, between(-1, 1), between(-25, 25), binades(-100, 0)),
		oneArgument("sin", Sin[T], math.Sin, big.Sin, angles...),
		oneArgument("cos", Cos[T], math.Cos, big.Cos, angles...),
		{"pow", Pow[T], math.Pow, func(x, y big.Real) big.Real { return big.Exp(y.Mul(big.Log(x))) }, []func(*rand.Rand) point{
			powers(between(0.5, 2)), powers(between(0.999, 1.001)), powers(binades(least, greatest-1)),
			func(r *rand.Rand) point { return point{10*r.Float64() + 0.1, float64(r.IntN(20) - 10)} },
		}},
	}
}

// ulps returns how far got is from exact, in units of T's last place.
func ulps[T Float](got T, exact big.Real) float64 {
	digits, least := 53, -1074
	if unsafe.Sizeof(got) == 4 {
		digits, least = 24, -149
	}
	if g := float64(got); math.IsNaN(g) || math.IsInf(g, 0) {
		return inf
	}
	return math.Abs(big.Of(float64(got)).Sub(exact).Scale(-max(exact.MantExp(nil)-digits, least)).Round())
}

func checkMath[T Float](t *testing.T, least, greatest int) {
	testenv.QuickCases(t, "float64")
	for _, fn := range mathFunctions[T](least, greatest) {
		t.Run(fn.name, func(t *testing.T) {
			t.Parallel()
			testenv.QuickCases(t, "exp", "log", "sin", "pow")
			run := func(xs, ys []T, opts ...kiln.Option) []T {
				f := must(kiln.Compile2(t.Context(), func(xs, ys Rep[[]T]) Rep[[]T] { return Zip(xs, ys, fn.staged) }, opts...))
				if e := f.Explain(); len(opts) == 1 && e.Target == "c" && e.Loops[0].Lanes == 0 {
					t.Errorf("not vectorised:\n%v", e)
				}
				return must(f.Call(t.Context(), xs, ys))
			}

			var xs, ys []T
			r := rand.New(rand.NewPCG(1, 2))
			for i := range len(fn.ranges) * *mathSamples {
				p := fn.ranges[i%len(fn.ranges)](r) // mixed, so that lanes take different paths
				xs, ys = append(xs, T(p.x)), append(ys, T(p.y))
			}
			native, interpreted := run(xs, ys, kiln.Target("c")), run(xs, ys, kiln.Target("interp"))
			want(t, native)(run(xs, ys, kiln.Target("c"), kiln.NoVectors()), nil)
			if device := testenv.Device(); device != "" {
				want(t, native)(run(xs, ys, kiln.Target(device)), nil)
			}
			var worst [2]float64
			for i, x := range xs {
				exact := fn.exact(big.Of(float64(x)), big.Of(float64(ys[i])))
				for k, got := range []T{interpreted[i], native[i]} {
					e := ulps(got, exact)
					if e > maxULPs && worst[k] <= maxULPs {
						t.Errorf("%s: at (%v, %v) got %v, want %v: %.3g ulps", targets[k], x, ys[i], got, exact.Round(), e)
					}
					worst[k] = max(worst[k], e)
				}
			}
			t.Logf("worst error in %d points: %.2f ulps in c, %.2f in interp", len(xs), worst[1], worst[0])

			// Where the result is itself special, Go's is the one that the standard gives.
			special := []T{0, T(negZero), 1, -1, 0.5, -0.5, 2, -2, 3, -3, 1e30, -1e30, T(inf), T(-inf), T(nan)}
			n := len(special)
			xs, ys = tabulate(n*n, func(i int) T { return special[i/n] }), tabulate(n*n, func(i int) T { return special[i%n] })
			for _, target := range testedTargets() {
				for i, got := range run(xs, ys, kiln.Target(target)) {
					w := float64(T(fn.plain(float64(xs[i]), float64(ys[i]))))
					if ordinary := math.Abs(w) != 1 && w != 0 && !math.IsNaN(w-w); ordinary && math.Abs(float64(xs[i])) == 1e30 {
						continue
					} else if !sameBits(float64(got), w) && !(ordinary && math.Abs(float64(got)-w) <= 1e-6*math.Abs(w)) {
						t.Errorf("%s: at (%v, %v) got %v, want %v", target, xs[i], ys[i], got, w)
					}
				}
			}
		})
	}
}

func TestMath(t *testing.T) {
	skipIfShort(t)
	t.Parallel()
	t.Run("float32", func(t *testing.T) { checkMath[float32](t, -149, 128) })
	t.Run("float64", func(t *testing.T) { checkMath[float64](t, -1074, 1024) })
}
