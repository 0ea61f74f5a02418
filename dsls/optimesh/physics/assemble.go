package physics

import (
	"math"

	"gonum.org/v1/gonum/spatial/r3"

	"github.com/kiln-dsl/kiln/dsls/optimesh"
)

// A sample is a point of a quadrature rule on a reference cell.
type sample struct {
	weight float64
	value  []float64       // of the shape function of each corner
	slope  []optimesh.Vec3 // of the same, along the axes of the reference cell
}

var rules = map[optimesh.Shape][]sample{
	optimesh.Triangle:      {{1.0 / 2, []float64{1.0 / 3, 1.0 / 3, 1.0 / 3}, []optimesh.Vec3{{-1, -1}, {1, 0}, {0, 1}}}},
	optimesh.Tetrahedron:   {{1.0 / 6, []float64{0.25, 0.25, 0.25, 0.25}, []optimesh.Vec3{{-1, -1, -1}, {1, 0, 0}, {0, 1, 0}, {0, 0, 1}}}},
	optimesh.Quadrilateral: gaussRule(2),
	optimesh.Hexahedron:    gaussRule(3),
}

// gaussRule has two points along each axis of the cube from -1 to 1.
func gaussRule(dimension int) (rule []sample) {
	corners := []optimesh.Vec3{{-1, -1, -1}, {1, -1, -1}, {1, 1, -1}, {-1, 1, -1}, {-1, -1, 1}, {1, -1, 1}, {1, 1, 1}, {-1, 1, 1}}[:1<<dimension]
	for _, towards := range corners {
		s := sample{weight: 1}
		for _, corner := range corners {
			value, factors := 1.0, optimesh.Vec3{}
			for axis := range dimension {
				factors[axis] = (1 + corner[axis]*towards[axis]/math.Sqrt(3)) / 2
				value *= factors[axis]
			}
			var slope optimesh.Vec3
			for axis := range dimension {
				slope[axis] = value / factors[axis] * corner[axis] / 2
			}
			s.value, s.slope = append(s.value, value), append(s.slope, slope)
		}
		rule = append(rule, s)
	}
	return rule
}

func vec(p optimesh.Vec3) r3.Vec { return r3.Vec{X: p[0], Y: p[1], Z: p[2]} }

// assemble returns the finite-element Laplacian as a weight for each link, and the lumped mass of each vertex.
func assemble(m *optimesh.Mesh) (weights, mass []float64, err error) {
	weights, mass = make([]float64, m.Count(optimesh.Links)), make([]float64, m.Count(optimesh.Vertices))
	cornersOf, linksOf := m.Adjacent(optimesh.Cells, optimesh.Vertices), m.Adjacent(optimesh.Cells, optimesh.Links)
	for c, shape := range m.Shapes() {
		corners, links := cornersOf.Of(c), linksOf.Of(c)
		var offsets, gradients [8]r3.Vec
		for a, v := range corners {
			offsets[a] = r3.Sub(vec(m.Points()[v]), vec(m.Points()[corners[0]]))
		}
		var facing r3.Vec
		for _, s := range rules[shape] {
			var x, y, z r3.Vec // the images of the reference axes
			for a, slope := range s.slope {
				x, y, z = r3.Add(x, r3.Scale(slope[0], offsets[a])), r3.Add(y, r3.Scale(slope[1], offsets[a])), r3.Add(z, r3.Scale(slope[2], offsets[a]))
			}
			normal := r3.Cross(x, y)
			if m.Dimension() == 2 {
				z = r3.Unit(normal)
			}
			jacobian := r3.Dot(normal, z)
			if !(jacobian > 0) || m.Dimension() == 2 && r3.Dot(normal, facing) < 0 {
				return nil, nil, &optimesh.Error{Kind: optimesh.Cells, Index: int(m.Original(optimesh.Cells)[c]), Problem: "is too far from convex for a finite element"}
			}
			facing = normal
			yz, zx := r3.Cross(y, z), r3.Cross(z, x)
			for a, slope := range s.slope { // these are the gradients times the Jacobian
				gradients[a] = r3.Add(r3.Add(r3.Scale(slope[0], yz), r3.Scale(slope[1], zx)), r3.Scale(slope[2], normal))
				mass[corners[a]] += s.weight * jacobian * s.value[a]
			}
			next, scale := links, s.weight/jacobian
			for a := range corners {
				for b := a + 1; b < len(corners); b++ {
					weights[next[0]] -= scale * r3.Dot(gradients[a], gradients[b])
					next = next[1:]
				}
			}
		}
	}
	return weights, mass, nil
}
