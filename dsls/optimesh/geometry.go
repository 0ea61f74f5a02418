package optimesh

import (
	"math"

	"gonum.org/v1/gonum/spatial/r3"
)

// geometry holds the size and the centroid of each element of a kind.
type geometry struct {
	measures []float64
	centres  []Vec3
}

// Measures returns the length, area or volume of each element of a kind. That of a vertex is 1.
// A warped cell of a surface is measured as the two triangles that meet at its first corner, and a warped face
// by its shadow along its normal.
func (m *Mesh) Measures(kind Kind) []float64 { return m.geometry[m.canonical(kind)]().measures }

// Centres returns the centroid of each element of a kind.
func (m *Mesh) Centres(kind Kind) []Vec3 { return m.geometry[m.canonical(kind)]().centres }

// Normals returns the unit normal of each face, which points from its inside cell to its outside.
// On a surface in space it is tangent to the surface.
func (m *Mesh) Normals() []Vec3 { return m.normals() }

func fromR3(p r3.Vec) Vec3 { return Vec3{p.X, p.Y, p.Z} }

// An outline is the positions of the corners of an element.
type outline []r3.Vec

// trace returns the outline of some vertices, in the memory of o.
func (m *Mesh) trace(o outline, corners []int32) outline {
	o = o[:0]
	for _, v := range corners {
		p := &m.points[v]
		o = append(o, r3.Vec{X: p[0], Y: p[1], Z: p[2]})
	}
	return o
}

func (o outline) mean() (sum r3.Vec) {
	for _, p := range o {
		sum = r3.Add(sum, p)
	}
	return r3.Scale(1/float64(len(o)), sum)
}

func length(v r3.Vec) float64 { return math.Sqrt(r3.Norm2(v)) }

// triangle returns the area of three corners, times their normal.
func (o outline) triangle(a, b, c int) r3.Vec {
	return r3.Scale(0.5, r3.Cross(r3.Sub(o[b], o[a]), r3.Sub(o[c], o[a])))
}

// vectorArea returns the area of a polygon, times its normal.
func (o outline) vectorArea() r3.Vec {
	if len(o) == 3 {
		return o.triangle(0, 1, 2)
	}
	return r3.Add(o.triangle(0, 1, 2), o.triangle(0, 2, 3))
}

func (o outline) polygon() (area float64, centre r3.Vec) {
	normal := o.vectorArea()
	if len(o) == 3 {
		return length(normal), o.mean()
	}
	for k := 1; k <= 2; k++ {
		t := o.triangle(0, k, k+1)
		part := math.Copysign(length(t), r3.Dot(t, normal))
		area += part
		centre = r3.Add(centre, r3.Scale(part/3, r3.Add(o[0], r3.Add(o[k], o[k+1]))))
	}
	return area, r3.Scale(1/area, centre)
}

// crossed reports whether neither diagonal cuts a quadrilateral into triangles that face the same way.
func (o outline) crossed() bool {
	return r3.Dot(o.triangle(0, 1, 2), o.triangle(0, 2, 3)) <= 0 && r3.Dot(o.triangle(1, 2, 3), o.triangle(1, 3, 0)) <= 0
}

// polyhedron returns the signed volume. A hexahedron is cut into a tetrahedron for each side of each
// face, and is twisted if those differ in sign.
func (o outline) polyhedron() (volume float64, centre r3.Vec, twisted bool) {
	middle := o.mean()
	if len(o) == 4 {
		return r3.Dot(o.triangle(0, 1, 2), r3.Sub(o[3], o[0])) / 3, middle, false
	}
	least, most := math.Inf(1), math.Inf(-1)
	for _, places := range templates[Hexahedron].faces {
		var face [4]r3.Vec
		for k, place := range places {
			face[k] = r3.Sub(o[place], middle)
		}
		hub := outline(face[:]).mean()
		for k, a := range face {
			b := face[(k+1)%4]
			part := r3.Dot(r3.Cross(a, b), hub) / 6
			volume, least, most = volume+part, min(least, part), max(most, part)
			centre = r3.Add(centre, r3.Scale(part/4, r3.Add(hub, r3.Add(a, b))))
		}
	}
	return volume, r3.Add(middle, r3.Scale(1/volume, centre)), least <= 0 && most >= 0
}

// orient refuses cells of no size or of a twisted shape, and turns those whose size is negative.
func (m *Mesh) orient() (turned []bool, err error) {
	turned = make([]bool, len(m.shapes))
	var o outline
	scratch := make([]int32, 0, 8)
	for c, shape := range m.shapes {
		t, corners := &templates[shape], m.corners.Of(c)
		o = m.trace(o, corners)
		shortest, longest := math.Inf(1), 0.0
		for _, e := range t.edges {
			square := r3.Norm2(r3.Sub(o[e[0]], o[e[1]]))
			shortest, longest = min(shortest, square), max(longest, square)
		}
		// This much of a size may be due to the rounding of the coordinates alone.
		noise := 0x1p-52 * (length(o[0]) + math.Sqrt(longest)) * math.Sqrt(longest)
		size, twisted, measure := 0.0, false, "area"
		if m.dimension == 2 {
			normal := o.vectorArea()
			size, twisted, turned[c] = length(normal), shape == Quadrilateral && o.crossed(), m.planar && normal.Z < 0
		} else {
			size, _, twisted = o.polyhedron()
			noise, measure, turned[c] = noise*math.Sqrt(longest), "volume", size < 0
		}
		switch {
		case shortest == 0:
			return nil, cellError(c, "is degenerate: two of its corners are at one point")
		case math.Abs(size) <= noise:
			return nil, cellError(c, "is degenerate: it has no %s", measure)
		case twisted:
			return nil, cellError(c, "is twisted: its corners are out of order, or it passes through itself")
		case turned[c]:
			copy(corners, appendAt(scratch, corners, t.mirror))
		}
	}
	return turned, nil
}

func (m *Mesh) deriveGeometry(kind Kind) geometry {
	g := geometry{make([]float64, m.Count(kind)), m.points}
	if kind == Vertices {
		for v := range g.measures {
			g.measures[v] = 1
		}
		return g
	}
	g.centres = make([]Vec3, len(g.measures))
	var o outline
	corners := m.Adjacent(kind, Vertices)
	for i := range g.measures {
		var centre r3.Vec
		switch o = m.trace(o, corners.Of(i)); {
		case len(o) == 2:
			g.measures[i], centre = length(r3.Sub(o[1], o[0])), o.mean()
		case kind == Faces:
			_, centre = o.polygon()
			g.measures[i] = length(o.vectorArea())
		case m.dimension == 2:
			g.measures[i], centre = o.polygon()
		default:
			g.measures[i], centre, _ = o.polyhedron()
		}
		g.centres[i] = fromR3(centre)
	}
	return g
}

func (m *Mesh) deriveNormals() []Vec3 {
	corners := m.Adjacent(Faces, Vertices)
	normals := make([]Vec3, corners.Len())
	var o outline
	for f := range normals {
		var n r3.Vec
		switch o = m.trace(o, corners.Of(f)); {
		case m.dimension == 3:
			n = o.vectorArea()
		case m.planar:
			n = r3.Vec{X: o[1].Y - o[0].Y, Y: o[0].X - o[1].X}
		default:
			n = m.acrossEdge(f)
		}
		normals[f] = fromR3(r3.Scale(1/length(n), n))
	}
	return normals
}

// acrossEdge returns the mean of the directions in which a surface leaves one cell of a face and enters the other.
func (m *Mesh) acrossEdge(f int) r3.Vec {
	var leaving [2]r3.Vec
	var room [4]r3.Vec
	for side, c := range m.Adjacent(Faces, Cells).Of(f) {
		o := m.trace(room[:], m.corners.Of(int(c)))
		for k, g := range m.Adjacent(Cells, Faces).Of(int(c)) {
			if int(g) == f {
				leaving[side] = r3.Unit(r3.Cross(r3.Sub(o[(k+1)%len(o)], o[k]), o.vectorArea()))
			}
		}
	}
	if mean := r3.Sub(leaving[0], leaving[1]); length(mean) > 1e-8 {
		return mean
	}
	return leaving[0] // the surface doubles back
}
