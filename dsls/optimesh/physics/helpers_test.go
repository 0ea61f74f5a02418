package physics

import (
	"context"
	"math/rand/v2"
	"testing"

	"github.com/kiln-dsl/kiln"
	"github.com/kiln-dsl/kiln/dsls/optimesh"
	"github.com/kiln-dsl/kiln/internal/testenv"
	"github.com/kiln-dsl/kiln/internal/testkit"
)

func TestMain(m *testing.M) { testenv.Main(m) }

type point = optimesh.Vec3

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// unit returns the unit square or cube with n blocks a side. Each inner vertex is moved at random, by up to the
// given share of a block.
func unit(shape optimesh.Shape, n int, jitter float64) *optimesh.Mesh {
	m, err := optimesh.Rectangle(shape, n, n, 1, 1)
	if err != nil {
		m = testkit.Must(optimesh.Box(shape, n, n, n, point{1, 1, 1}))
	}
	d, r := m.Description(), rand.New(rand.NewPCG(1, uint64(n)))
	for v, p := range d.Points {
		for axis, x := range p {
			if x > 0 && x < 1 {
				d.Points[v][axis] += (2*r.Float64() - 1) * jitter / float64(n)
			}
		}
	}
	return testkit.Must(optimesh.New(d))
}

// mixed cuts a third of the quadrilaterals of a mesh into triangles.
func mixed(m *optimesh.Mesh) *optimesh.Mesh {
	old, r := m.Description(), rand.New(rand.NewPCG(2, 2))
	d := optimesh.Description{Points: old.Points, Sets: old.Sets}
	for c := range old.Shapes {
		if q := old.Corners[4*c:]; r.IntN(3) == 0 {
			d.Shapes, d.Corners = append(d.Shapes, optimesh.Triangle, optimesh.Triangle), append(d.Corners, q[0], q[1], q[2], q[0], q[2], q[3])
		} else {
			d.Shapes, d.Corners = append(d.Shapes, optimesh.Quadrilateral), append(d.Corners, q[:4]...)
		}
	}
	return testkit.Must(optimesh.New(d))
}

type app interface {
	Start(context.Context, *optimesh.Mesh, ...kiln.Option) (*Simulation, error)
}

func started(t testing.TB, a app, m *optimesh.Mesh, opts ...kiln.Option) *Simulation {
	t.Helper()
	s, err := a.Start(t.Context(), m, opts...)
	check(t, err)
	t.Cleanup(func() { check(t, s.Close()) })
	return s
}

func swirl(p point) point { return point{0.5 - p[1], p[0] - 0.5, 0.3} }

func bump(p point) float64 { return max(0, 1-16*((p[0]-0.6)*(p[0]-0.6)+(p[1]-0.4)*(p[1]-0.4))) }
