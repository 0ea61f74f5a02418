package plain

import (
	"math"

	. "github.com/kiln-dsl/kiln/ops"
)

// The same programs, staged by hand.

type (
	integer = Rep[int]
	double  = Rep[float64]
)

func handPrices(spots, strikes, years Rep[[]float64]) Rep[[]float64] {
	const rate, volatility = 0.02, 0.3
	normal := func(x double) double { return DivC(AddC(Erf(MulC(x, 1/math.Sqrt2)), 1), 2) }
	return Tabulate(Len(spots), func(i integer) double {
		s, k, t := At(spots, i), At(strikes, i), At(years, i)
		spread := MulC(Sqrt(t), volatility)
		d := Div(Add(Log(Div(s, k)), MulC(t, rate+volatility*volatility/2)), spread)
		return Sub(Mul(s, normal(d)), Mul(Mul(k, Exp(MulC(t, -rate))), normal(Sub(d, spread))))
	})
}

func grid[T any](height, width integer, cell func(i, j integer) Rep[T]) Rep[[]T] {
	return FlatMap(Tabulate(height, integer.Rep), func(i integer) Rep[[]T] {
		return Tabulate(width, func(j integer) Rep[T] { return cell(i, j) })
	})
}

func handMandelbrot(size integer) Rep[[]int32] {
	coordinate := func(i integer, least float64) double {
		return SubC(Div(MulC(Convert[float64](i), 3), Convert[float64](size)), -least)
	}
	return grid(size, size, func(i, j integer) Rep[int32] {
		cx, cy := coordinate(j, -2), coordinate(i, -1.5)
		x, y, steps := NewVar(Const(0.0)), NewVar(Const(0.0)), NewVar(Const(0))
		While(func() Rep[bool] {
			return And(Le(Add(Mul(x.Get(), x.Get()), Mul(y.Get(), y.Get())), Const(4.0)), Lt(steps.Get(), Const(maxSteps)))
		}, func() {
			a, b := x.Get(), y.Get()
			x.Set(Add(Sub(Mul(a, a), Mul(b, b)), cx))
			y.Set(Add(Mul(MulC(a, 2), b), cy))
			steps.Set(AddC(steps.Get(), 1))
		})
		return Convert[int32](steps.Get())
	})
}

var (
	position = FieldOf(func(b *Body) *Vector { return &b.Position })
	velocity = FieldOf(func(b *Body) *Vector { return &b.Velocity })
	mass     = FieldOf(func(b *Body) *float64 { return &b.Mass })
	axes     = []Field[Vector, float64]{
		FieldOf(func(v *Vector) *float64 { return &v.X }), FieldOf(func(v *Vector) *float64 { return &v.Y }), FieldOf(func(v *Vector) *float64 { return &v.Z }),
	}
)

func byAxis(f func(get func(Rep[Vector]) double) double) Rep[Vector] {
	return Struct(axes[0].Is(f(axes[0].Get)), axes[1].Is(f(axes[1].Get)), axes[2].Is(f(axes[2].Get)))
}

func addScaled(v Rep[Vector], k double, w Rep[Vector]) Rep[Vector] {
	return byAxis(func(get func(Rep[Vector]) double) double { return Add(get(v), Mul(k, get(w))) })
}

func handStep(bodies Buffer[Body], dt double) {
	old := bodies.Freeze()
	Foreach(Len(old), func(i integer) {
		b, pull := At(old, i), NewVar(Const(Vector{}))
		For(Len(old), func(j integer) {
			other := At(old, j)
			d := byAxis(func(get func(Rep[Vector]) double) double { return Sub(get(position.Get(other)), get(position.Get(b))) })
			squared := func(axis int) double { return Mul(axes[axis].Get(d), axes[axis].Get(d)) }
			square := AddC(Add(Add(squared(0), squared(1)), squared(2)), softening)
			pull.Set(addScaled(pull.Get(), Div(mass.Get(other), Mul(square, Sqrt(square))), d))
		})
		v := addScaled(velocity.Get(b), dt, pull.Get())
		bodies.Set(i, position.With(velocity.With(b, v), addScaled(position.Get(b), dt, v)))
	})
}

func handBlur(pixels Rep[[]float32], width, height integer) Rep[[]float32] {
	inner := func(i, n integer) Rep[bool] { return And(Gt(i, Const(0)), Lt(i, SubC(n, 1))) }
	return grid(height, width, func(y, x integer) Rep[float32] {
		return If(And(inner(y, height), inner(x, width)), func() Rep[float32] {
			sum := Const[float32](0)
			for dy := -1; dy <= 1; dy++ {
				for dx := -1; dx <= 1; dx++ {
					sum = Add(sum, At(pixels, AddC(Add(Mul(AddC(y, dy), width), x), dx)))
				}
			}
			return DivC(sum, 9)
		}, func() Rep[float32] { return Const[float32](0) })
	})
}
