// Package plain has four programs in ordinary Go, which kiln gen lifts.
package plain

//go:generate go run github.com/kiln-dsl/kiln/cmd/kiln gen

import "math"

// Prices returns the Black-Scholes price of each European call.
//
//kiln:lift
func Prices(spots, strikes, years []float64) []float64 {
	const rate, volatility = 0.02, 0.3
	normal := func(x float64) float64 { return (1 + math.Erf(x*(1/math.Sqrt2))) / 2 }
	prices := make([]float64, len(spots))
	for i, s := range spots {
		k, t := strikes[i], years[i]
		spread := volatility * math.Sqrt(t)
		d := (math.Log(s/k) + (rate+volatility*volatility/2)*t) / spread
		prices[i] = s*normal(d) - k*math.Exp(-rate*t)*normal(d-spread)
	}
	return prices
}

// Mandelbrot returns the steps that each point of a square grid takes to escape, row by row.
//
//kiln:lift
func Mandelbrot(size int) []int32 {
	grid := make([]int32, size*size)
	for i := range size {
		for j := range size {
			grid[i*size+j] = int32(escape(3*float64(j)/float64(size)-2, 3*float64(i)/float64(size)-1.5))
		}
	}
	return grid
}

const maxSteps = 256

//kiln:lift
func escape(cx, cy float64) int {
	x, y := 0.0, 0.0
	for steps := range maxSteps {
		if x*x+y*y > 4 {
			return steps
		}
		x, y = x*x-y*y+cx, 2*x*y+cy
	}
	return maxSteps
}

// A Vector is a point or a direction in space.
type Vector struct{ X, Y, Z float64 }

// A Body is a point mass.
type Body struct {
	Position, Velocity Vector
	Mass               float64
}

// addScaled returns v + k*w.
//
//kiln:lift
func (v Vector) addScaled(k float64, w Vector) Vector {
	return Vector{v.X + k*w.X, v.Y + k*w.Y, v.Z + k*w.Z}
}

const softening = 1e-3

// Step moves the bodies on by a time dt, under each other's gravity.
//
//kiln:lift
func Step(bodies []Body, dt float64) {
	for i := range bodies {
		b := &bodies[i]
		var pull Vector
		for _, other := range bodies {
			d := other.Position.addScaled(-1, b.Position)
			square := d.X*d.X + d.Y*d.Y + d.Z*d.Z + softening
			pull = pull.addScaled(other.Mass/(square*math.Sqrt(square)), d)
		}
		b.Velocity = b.Velocity.addScaled(dt, pull)
	}
	for i, b := range bodies {
		bodies[i].Position = b.Position.addScaled(dt, b.Velocity)
	}
}

// Blur returns the mean of each pixel and its eight neighbours. The border is left black.
//
//kiln:lift
func Blur(pixels []float32, width, height int) []float32 {
	out := make([]float32, width*height)
	for y := 1; y < height-1; y++ {
		for x := 1; x < width-1; x++ {
			var sum float32
			for dy := -1; dy <= 1; dy++ {
				for dx := -1; dx <= 1; dx++ {
					sum += pixels[(y+dy)*width+x+dx]
				}
			}
			out[y*width+x] = sum / 9
		}
	}
	return out
}
