// Resume fits a line to points that are spread over ranks, by gradient descent. Kill any rank, start
// the job again, and it goes on from its latest checkpoint to the same result:
//
//	go build ./examples/resume && mpiexec -n 3 ./resume -dir fit
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"log"
	"math"

	"github.com/kiln-dsl/kiln"
	"github.com/kiln-dsl/kiln/ops"
)

// descend returns a better slope and intercept. It is written as if one process had all the points.
func descend(xs, ys ops.Rep[[]float64], slope, intercept ops.Rep[float64]) (_, _ ops.Rep[float64]) {
	misses := ops.Zip(xs, ys, func(x, y ops.Rep[float64]) ops.Rep[float64] { return ops.Sub(ops.FMA(slope, x, intercept), y) })
	rate := ops.Div(ops.Const(0.1), ops.Convert[float64](ops.Len(xs)))
	return ops.Sub(slope, ops.Mul(rate, ops.Sum(ops.Zip(misses, xs, ops.Mul)))), ops.Sub(intercept, ops.Mul(rate, ops.Sum(misses)))
}

// points returns this rank's share of n, which lie near y = 3x + 2.
func points(w *kiln.World, n int) (xs, ys []float64) {
	lo, hi := w.Share(n)
	for i := lo; i < hi; i++ {
		x := math.Sin(float64(i))
		xs, ys = append(xs, x), append(ys, 3*x+2+math.Cos(7*float64(i)))
	}
	return xs, ys
}

// A progress is all that a run must remember. It is equal on all ranks, so any number of them can resume it.
type progress struct {
	Steps            int
	Slope, Intercept float64
}

const stepsPerSave = 10

// fit calls report after each step that it takes.
func fit(ctx context.Context, w *kiln.World, dir string, n, steps int, report func(progress)) (progress, error) {
	p, _, err := kiln.LoadCheckpoint[progress](ctx, w, dir) // the zero value, the first time
	if err != nil {
		return p, err
	}
	step, err := kiln.Compile[func(context.Context, []float64, []float64, float64, float64) (float64, float64, error)](ctx, descend, kiln.Across(w, 0, 1))
	if err != nil {
		return p, err
	}
	for xs, ys := points(w, n); p.Steps < steps; {
		if p.Slope, p.Intercept, err = step(ctx, xs, ys, p.Slope, p.Intercept); err != nil {
			return p, err
		}
		p.Steps++
		if report(p); p.Steps%stepsPerSave == 0 {
			if err := kiln.SaveCheckpoint(ctx, w, dir, p); err != nil {
				return p, err
			}
		}
	}
	return p, nil
}

func main() {
	dir := flag.String("dir", "checkpoint", "a directory that all ranks share")
	n, steps := flag.Int("points", 10_000_000, "how many"), flag.Int("steps", 1000, "how many")
	flag.Parse()
	ctx := context.Background()
	w, err := kiln.Join(ctx)
	if err != nil {
		log.Fatal(err)
	}
	p, err := fit(ctx, w, *dir, *n, *steps, func(p progress) {
		if w.Rank() == 0 && p.Steps%100 == 0 {
			fmt.Println("step", p.Steps)
		}
	})
	if err := errors.Join(err, w.Close()); err != nil {
		log.Fatal(err)
	}
	if w.Rank() == 0 {
		fmt.Printf("y = %vx + %v\n", p.Slope, p.Intercept)
	}
}
