package physics

import (
	"math"
	"math/rand/v2"
	"slices"
	"sync"
	"testing"
	"time"

	"gonum.org/v1/gonum/floats"

	"github.com/kiln-dsl/kiln/dsls/optimesh"
	"github.com/kiln-dsl/kiln/internal/testkit"
)

// shuffled numbers the vertices and the cells of a mesh of one shape at random.
func shuffled(m *optimesh.Mesh) *optimesh.Mesh {
	old, r := m.Description(), rand.New(rand.NewPCG(3, 3))
	d, number := optimesh.Description{Points: make([]point, len(old.Points)), Shapes: old.Shapes}, r.Perm(len(old.Points))
	for v, p := range old.Points {
		d.Points[number[v]] = p
	}
	for _, c := range r.Perm(len(old.Shapes)) {
		for _, v := range m.Adjacent(optimesh.Cells, optimesh.Vertices).Of(c) {
			d.Corners = append(d.Corners, number[v])
		}
	}
	return testkit.Must(optimesh.New(d))
}

// unstructured returns triangles whose vertices have from four to eight neighbours.
func unstructured(n int) *optimesh.Mesh {
	old, r := unit(optimesh.Quadrilateral, n, 0.2).Description(), rand.New(rand.NewPCG(4, 4))
	d := optimesh.Description{Points: old.Points, Shapes: slices.Repeat([]optimesh.Shape{optimesh.Triangle}, 2*n*n), Sets: old.Sets}
	for q := range slices.Chunk(old.Corners, 4) {
		k := r.IntN(2)
		d.Corners = append(d.Corners, q[k], q[k+1], q[k+2], q[k], q[k+2], q[(k+3)%4])
	}
	return testkit.Must(optimesh.New(d))
}

// The values are away from 0, so that no subnormal numbers slow either side down.
var (
	warmSpot = Heat{Initial: Profile{Base: 1, At: bump}}
	eddy     = Convection{Velocity: swirl, Initial: Profile{Base: 1, At: bump}}
	splash   = Water{Surface: Profile{Base: 1, At: bump}, Bed: Profile{At: func(p point) float64 { return p[0] / 2 }}}
)

// BenchmarkStep times a step on a million cells, in turns with plain Go. It reports the medians.
func BenchmarkStep(b *testing.B) {
	random := sync.OnceValue(func() *optimesh.Mesh { return shuffled(unstructured(708)) })
	for _, c := range []struct {
		name string
		mesh func() *optimesh.Mesh
	}{
		{"triangles", func() *optimesh.Mesh { return random().Renumber() }},
		{"shuffled", random},
		{"quadrilaterals", func() *optimesh.Mesh { return unit(optimesh.Quadrilateral, 1000, 0.2).Renumber() }},
		{"tetrahedra", func() *optimesh.Mesh { return unit(optimesh.Tetrahedron, 56, 0.15).Renumber() }},
		{"hexahedra", func() *optimesh.Mesh { return unit(optimesh.Hexahedron, 100, 0.15).Renumber() }},
	} {
		b.Run(c.name, func(b *testing.B) {
			m := c.mesh()
			b.Run("heat", func(b *testing.B) { race(b, started(b, warmSpot, m), serialHeat(warmSpot, m)) })
			b.Run("convection", func(b *testing.B) { race(b, started(b, eddy, m), serialConvection(eddy, m)) })
			if m.Planar() {
				b.Run("water", func(b *testing.B) { race(b, started(b, splash, m), serialWater(splash, m)) })
			}
		})
	}
}

func race(b *testing.B, s *Simulation, plain serial) {
	const steps = 20
	var ours, theirs, want []float64
	for b.Loop() {
		start := time.Now()
		check(b, s.Step(b.Context(), steps))
		middle := time.Now()
		for range steps {
			want = plain()
		}
		ours, theirs = append(ours, middle.Sub(start).Seconds()), append(theirs, time.Since(middle).Seconds())
	}
	if gap := floats.Distance(s.Fields()[0].Values, want, math.Inf(1)); !(gap < 1e-9) {
		b.Fatalf("the results differ by %v", gap)
	}
	median := func(xs []float64) float64 { return slices.Sorted(slices.Values(xs))[len(xs)/2] * 1000 / steps }
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(median(ours), "ms/step")
	b.ReportMetric(median(theirs), "go-ms/step")
	b.ReportMetric(median(theirs)/median(ours), "x")
}
