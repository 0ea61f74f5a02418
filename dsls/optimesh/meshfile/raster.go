package meshfile

import (
	"fmt"
	"iter"
	"math"
	"slices"

	"gonum.org/v1/gonum/spatial/r2"

	"github.com/kiln-dsl/kiln/dsls/optimesh"
)

// A view projects a mesh along an axis onto pixels.
type view struct {
	right, up, depth int // axes
	low, high        optimesh.Vec3
	zoom             float64
	width, height    int
}

func newView(m *optimesh.Mesh) view {
	corners := m.Adjacent(optimesh.Cells, optimesh.Vertices)
	first := m.Points()[corners.Of(0)[0]]
	v := view{low: first, high: first, depth: 2}
	for c := range corners.Len() { // a vertex of no cell may be far away
		for _, corner := range corners.Of(c) {
			for axis, x := range m.Points()[corner] {
				v.low[axis], v.high[axis] = min(v.low[axis], x), max(v.high[axis], x)
			}
		}
	}
	extent := func(axis int) float64 { return v.high[axis] - v.low[axis] }
	for axis := range 2 {
		if extent(axis) < extent(v.depth) {
			v.depth = axis
		}
	}
	v.right, v.up = (v.depth+1)%3, (v.depth+2)%3
	v.zoom = plotSize / max(extent(v.right), extent(v.up))
	pixels := func(axis int) int { return max(1, int(math.Round(extent(axis)*v.zoom))) }
	v.width, v.height = pixels(v.right), pixels(v.up)
	return v
}

func (v view) caption() string {
	span := func(axis int) string {
		return fmt.Sprintf("%c from %.6g to %.6g", "xyz"[axis], v.low[axis], v.high[axis])
	}
	return fmt.Sprintf("across: %s   up: %s", span(v.right), span(v.up))
}

// A triangle is a cell, or half of one, in pixels.
type triangle struct {
	corners        [3]r2.Vec
	depths, values [3]float64
}

func triangles(m *optimesh.Mesh, v view, kind optimesh.Kind, values []float64) iter.Seq[triangle] {
	corners := m.Adjacent(optimesh.Cells, optimesh.Vertices)
	part := func(c int, places ...int) (t triangle) {
		for k, place := range places {
			vertex := corners.Of(c)[place]
			p := m.Points()[vertex]
			t.corners[k], t.depths[k] = r2.Vec{X: (p[v.right] - v.low[v.right]) * v.zoom, Y: (v.high[v.up] - p[v.up]) * v.zoom}, p[v.depth]
			if kind == optimesh.Vertices {
				t.values[k] = values[vertex]
			} else {
				t.values[k] = values[c]
			}
		}
		return t
	}
	return func(yield func(triangle) bool) {
		for c, shape := range m.Shapes() {
			a := part(c, 0, 1, 2)
			if shape == optimesh.Quadrilateral {
				b := part(c, 0, 2, 3)
				if a.area()*b.area() < 0 { // that diagonal lies outside
					a, b = part(c, 1, 2, 3), part(c, 1, 3, 0)
				}
				if !yield(b) {
					return
				}
			}
			if !yield(a) {
				return
			}
		}
	}
}

// signedArea is twice the area of three points.
func signedArea(a, b, c r2.Vec) float64 { return r2.Cross(r2.Sub(b, a), r2.Sub(c, a)) }

func (t triangle) area() float64 { return signedArea(t.corners[0], t.corners[1], t.corners[2]) }

// paint calls set for each pixel whose centre is in a triangle, last for the triangle that is nearest.
func (v view) paint(all iter.Seq[triangle], set func(x, y int, value float64)) {
	const seam = -1e-9 // so that rounding leaves no pixel to neither of two triangles
	nearest := slices.Repeat([]float64{math.Inf(-1)}, v.width*v.height)
	for t := range all {
		a, b, c, area := t.corners[0], t.corners[1], t.corners[2], t.area()
		for y := max(0, int(min(a.Y, b.Y, c.Y))); y <= min(v.height-1, int(max(a.Y, b.Y, c.Y))); y++ {
			for x := max(0, int(min(a.X, b.X, c.X))); x <= min(v.width-1, int(max(a.X, b.X, c.X))); x++ {
				p := r2.Vec{X: float64(x) + 0.5, Y: float64(y) + 0.5}
				wb, wc := signedArea(a, p, c)/area, signedArea(a, b, p)/area
				blend := func(z [3]float64) float64 { return z[0] + wb*(z[1]-z[0]) + wc*(z[2]-z[0]) }
				if depth := blend(t.depths); min(wb, wc, 1-wb-wc) >= seam && depth >= nearest[y*v.width+x] {
					nearest[y*v.width+x] = depth
					set(x, y, blend(t.values))
				}
			}
		}
	}
}
