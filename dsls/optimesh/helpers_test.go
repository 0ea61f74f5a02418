package optimesh

import (
	"math/rand/v2"
	"testing"

	"github.com/kiln-dsl/kiln/internal/testenv"
	"github.com/kiln-dsl/kiln/internal/testkit"
)

func TestMain(m *testing.M) { testenv.Main(m) }

var shapes = []Shape{Triangle, Quadrilateral, Tetrahedron, Hexahedron}

// unit returns the unit square or cube, with n blocks a side.
func unit(shape Shape, n int) *Mesh {
	if shape == Triangle || shape == Quadrilateral {
		return testkit.Must(Rectangle(shape, n, n, 1, 1))
	}
	return testkit.Must(Box(shape, n, n, n, Vec3{1, 1, 1}))
}

// irregular returns a unit mesh with its inner vertices moved, its cells shuffled and some of them listed
// backwards. A third of the quadrilaterals are cut in two. The given share of the cells is left out.
func irregular(r *rand.Rand, shape Shape, n int, holes float64) *Mesh {
	m := unit(shape, n)
	d := Description{Points: m.Description().Points}
	for v, p := range d.Points {
		for axis, x := range p {
			if x > 0 && x < 1 {
				d.Points[v][axis] += (r.Float64() - 0.5) * 0.3 / float64(n)
			}
		}
	}
	add := func(shape Shape, corners []int32, places ...int) {
		d.Shapes = append(d.Shapes, shape)
		for _, k := range places {
			d.Corners = append(d.Corners, int(corners[k]))
		}
	}
	for i, c := range r.Perm(m.Count(Cells)) {
		switch corners := m.Adjacent(Cells, Vertices).Of(c); {
		case i > 0 && r.Float64() < holes:
		case shape == Quadrilateral && r.IntN(3) == 0:
			add(Triangle, corners, 0, 1, 3)
			add(Triangle, corners, 1, 3, 2)
		case r.IntN(2) == 0:
			add(shape, corners, []int{2, 1, 0, 3, 6, 5, 4, 7}[:len(corners)]...)
		default:
			add(shape, corners, []int{0, 1, 2, 3, 4, 5, 6, 7}[:len(corners)]...)
		}
	}
	return testkit.Must(New(d))
}
