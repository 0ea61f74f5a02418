// Package lifting has the functions that docs/lifting.md shows.
package lifting

import (
	"context"
	"math"

	"github.com/kiln-dsl/kiln"
)

//go:generate go run github.com/kiln-dsl/kiln/cmd/kiln gen

// Clip bounds the size of each number, and counts those that it changes.
//
//kiln:lift
func Clip(xs []float64, limit float64) (clipped int) {
	for i, x := range xs {
		if math.Abs(x) > limit {
			xs[i] = math.Copysign(limit, x)
			clipped++
		}
	}
	return clipped
}

func clipAll(ctx context.Context, xs []float64) (int, error) {
	clip, err := kiln.Compile2(ctx, StagedClip) // once; then call it as often as you like
	if err != nil {
		return 0, err
	}
	return clip.Call(ctx, xs, 1)
}

// Table returns a table of products.
//
//kiln:lift
func Table(height, width int) [][]int {
	grid := make([][]int, height)
	for i := range grid {
		grid[i] = make([]int, width) // first in a loop over all rows, which does not leave early
		for j := range width {
			grid[i][j] = i * j
		}
	}
	return grid
}

// Dot returns the inner product of two vectors.
//
//kiln:lift
func Dot(xs, ys []float64) (sum float64) {
	//kiln:parallel
	for i, x := range xs {
		sum += x * ys[i]
	}
	return sum
}
