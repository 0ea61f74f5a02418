package meshfile

import (
	"errors"
	"slices"

	"gonum.org/v1/gonum/spatial/r3"
)

// maxCorners bounds the time that one polygon takes to cut up.
const maxCorners = 1000

// addPolygon adds a triangle or a quadrilateral as it is, and a larger polygon as triangles, by clipping ears.
// A convex one becomes a fan from its first corner.
func (d *draft) addPolygon(corners []int32, at place, groups []*group) error {
	if len(corners) <= 4 {
		d.add(2, corners, at, groups)
		return nil
	}
	p := polygon{points: d.points, corners: slices.Clone(corners)}
	for k := 2; k < len(corners); k++ {
		p.normal = r3.Add(p.normal, p.cross(corners[0], corners[k-1], corners[k]))
	}
	for k, misses := 1, 0; len(p.corners) >= 3; {
		n := len(p.corners)
		k %= n
		if a, b, c := p.corners[(k+n-1)%n], p.corners[k], p.corners[(k+1)%n]; p.isEar(a, b, c) {
			d.add(2, []int32{a, b, c}, at, groups)
			p.corners, misses = slices.Delete(p.corners, k, k+1), 0
		} else if k, misses = k+1, misses+1; misses == n {
			return errors.New("the polygon cannot be cut into triangles: it has no area, or crosses itself")
		}
	}
	return nil
}

type polygon struct {
	points  [][3]float64
	corners []int32
	normal  r3.Vec
}

func (p *polygon) side(from, to int32) r3.Vec {
	a, b := p.points[from], p.points[to]
	return r3.Vec{X: b[0] - a[0], Y: b[1] - a[1], Z: b[2] - a[2]}
}

func (p *polygon) cross(a, b, c int32) r3.Vec { return r3.Cross(p.side(a, b), p.side(a, c)) }

// turn is the sine of the angle at a from b to c, as seen along the normal.
func (p *polygon) turn(a, b, c int32) float64 {
	return r3.Dot(p.cross(a, b, c), p.normal) / (r3.Norm(p.side(a, b)) * r3.Norm(p.side(a, c)) * r3.Norm(p.normal))
}

// isEar reports whether a triangle turns the polygon's way, and has no other corner inside it or on it.
func (p *polygon) isEar(a, b, c int32) bool {
	const straight = 1e-9 // corners in line are so only to rounding
	return p.turn(b, c, a) > straight && !slices.ContainsFunc(p.corners, func(v int32) bool {
		return v != a && v != b && v != c && p.turn(c, a, v) >= -straight && p.turn(a, b, v) >= -straight && p.turn(b, c, v) >= -straight
	})
}
