package optimesh

import (
	"cmp"
	"fmt"
	"math"
	"slices"
)

// Renumber returns the same mesh with its elements numbered so that neighbours are near each other in memory.
// The cells follow a Z-order curve, and the vertices come as the cells first use them. Edges, faces and
// links are derived anew, and may run the other way. [Restore] takes a field back to the first numbering.
func (m *Mesh) Renumber() *Mesh {
	r := &Mesh{dimension: m.dimension, planar: m.planar, corners: newAdjacency(len(m.shapes), len(m.corners.items))}
	cells := alongCurve(m.Centres(Cells))
	vertices := make([]int32, 0, len(m.points))
	newVertex := slices.Repeat([]int32{-1}, len(m.points))
	number := func(v int32) int32 {
		if newVertex[v] < 0 {
			newVertex[v], vertices = int32(len(vertices)), append(vertices, v)
		}
		return newVertex[v]
	}
	newCell := make([]int32, len(cells))
	for i, c := range cells {
		newCell[c] = int32(i)
		for _, v := range m.corners.Of(int(c)) {
			r.corners.items = append(r.corners.items, number(v))
		}
		r.corners.endRow()
	}
	for v := range m.points {
		number(int32(v)) // those that no cell uses
	}
	r.points, r.shapes = pick(m.points, vertices), pick(m.shapes, cells)
	r.original[Vertices], r.original[Cells] = pick(m.Original(Vertices), vertices), pick(m.Original(Cells), cells)
	r.prepare()
	for _, s := range m.sets {
		t := namedSet{name: s.name}
		t.members[Vertices], t.members[Cells] = distinct(pick(newVertex, s.members[Vertices])), distinct(pick(newCell, s.members[Cells]))
		for _, kind := range []Kind{Edges, Faces} {
			for _, old := range s.members[kind] {
				x, _ := r.parts[kind]().find(pick(newVertex, m.Adjacent(kind, Vertices).Of(int(old))))
				t.members[kind] = append(t.members[kind], x)
			}
			slices.Sort(t.members[kind])
		}
		r.sets = append(r.sets, t)
	}
	return r
}

func pick[T any](xs []T, indices []int32) []T {
	picked := make([]T, len(indices))
	for i, k := range indices {
		picked[i] = xs[k]
	}
	return picked
}

// alongCurve returns the indices of the points in the order of their interleaved coordinates.
func alongCurve(points []Vec3) []int32 {
	const bits = 21
	low, extent := points[0], math.SmallestNonzeroFloat64
	for axis := range low {
		high := low[axis]
		for _, p := range points {
			low[axis], high = min(low[axis], p[axis]), max(high, p[axis])
		}
		extent = max(extent, high-low[axis])
	}
	type stop struct {
		place uint64
		index int32
	}
	stops := make([]stop, len(points))
	for i, p := range points {
		stops[i].index = int32(i)
		for axis, x := range p {
			step := uint64((x - low[axis]) / extent * (1<<bits - 1))
			for b := range bits {
				stops[i].place |= (step >> b & 1) << (3*b + axis)
			}
		}
	}
	slices.SortFunc(stops, func(a, b stop) int { return cmp.Or(cmp.Compare(a.place, b.place), cmp.Compare(a.index, b.index)) })
	order := make([]int32, len(stops))
	for i, s := range stops {
		order[i] = s.index
	}
	return order
}

// Original returns the number that each vertex or cell had in the [Description], however often the mesh has been
// renumbered. For other kinds, which a description does not number, it returns nil.
func (m *Mesh) Original(kind Kind) []int32 {
	if m.original[kind] != nil || kind != Vertices && kind != Cells {
		return m.original[kind]
	}
	return upTo(m.Count(kind))
}

func upTo(n int) []int32 {
	xs := make([]int32, n)
	for i := range xs {
		xs[i] = int32(i)
	}
	return xs
}

// Arrange takes a value for each vertex or cell in the order of the [Description], and returns them in that of m.
func Arrange[T any](m *Mesh, kind Kind, values []T) ([]T, error) {
	original, err := m.originalOf(kind, len(values))
	return pick(values, original), err
}

// Restore is the inverse of [Arrange].
func Restore[T any](m *Mesh, kind Kind, values []T) ([]T, error) {
	original, err := m.originalOf(kind, len(values))
	restored := make([]T, len(original))
	for i, k := range original {
		restored[k] = values[i]
	}
	return restored, err
}

func (m *Mesh) originalOf(kind Kind, values int) ([]int32, error) {
	switch original := m.Original(kind); {
	case original == nil:
		return nil, fmt.Errorf("a description numbers only vertices and cells, and no %v", kind)
	case len(original) != values:
		return nil, fmt.Errorf("there are %d values, but one for each %v makes %d", values, kind, len(original))
	default:
		return original, nil
	}
}
