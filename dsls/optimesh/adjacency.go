package optimesh

import (
	"cmp"
	"math"
	"slices"
)

// An Adjacency lists, for each element of one kind, some elements of another.
type Adjacency struct{ starts, items []int32 }

func newAdjacency(rows, items int) Adjacency {
	return Adjacency{make([]int32, 1, rows+1), make([]int32, 0, items)}
}

// endRow makes a row of the items that were appended since the last.
func (a *Adjacency) endRow() { a.starts = append(a.starts, position(len(a.items))) }

// position narrows a place in the lists of all elements. The limit on a mesh keeps it small enough,
// except where elements are adjacent through a vertex.
func position(i int) int32 {
	if i > math.MaxInt32 {
		panic("optimesh: the lists of adjacent elements have more than 2³¹-1 items in all")
	}
	return int32(i)
}

// Len returns the number of lists.
func (a Adjacency) Len() int { return max(len(a.starts)-1, 0) }

// Of returns the list of element i, which must not be written.
func (a Adjacency) Of(i int) []int32 { return slices.Clip(a.items[a.starts[i]:a.starts[i+1]]) }

// inverse returns, for each of the n items, the rows that hold it, in rising order.
func (a Adjacency) inverse(n int) Adjacency {
	b := Adjacency{make([]int32, n+2), make([]int32, len(a.items))}
	for _, x := range a.items {
		b.starts[x+2]++
	}
	for i := range n {
		b.starts[i+2] += b.starts[i+1]
	}
	for i := range a.Len() {
		for _, x := range a.Of(i) {
			b.items[b.starts[x+1]] = int32(i)
			b.starts[x+1]++
		}
	}
	b.starts = b.starts[:n+1]
	return b
}

// collect returns n rows. Each has what add appends to a list, in rising order and without repeats.
func collect(n int, add func(list []int32, i int) []int32) Adjacency {
	a := newAdjacency(n, n)
	var list []int32
	for i := range n {
		list = add(list[:0], i)
		slices.Sort(list)
		a.items = append(a.items, slices.Compact(list)...)
		a.endRow()
	}
	return a
}

// appendAll appends the lists of several elements.
func (a Adjacency) appendAll(list, elements []int32) []int32 {
	for _, x := range elements {
		list = append(list, a.Of(int(x))...)
	}
	return list
}

// Adjacent returns the elements of one kind that touch each of another.
//
// The vertices of an element are its corners in order: for an edge or a link, the tail and then the head.
// A face runs as its inside cell has it, anticlockwise seen from outside, and its edge k starts at its corner k.
// The links of a cell join its corners 0 and 1, 0 and 2, and so on, then 1 and 2, and so on.
// The cells of a face are the inside one and, unless it is on the boundary, the outside one.
//
// Cells are adjacent across a face, and vertices along an edge. Where neither element can be
// a part of the other, as with two faces, they are adjacent if they share a vertex.
//
// It panics if the lists would have more than 2³¹-1 items in all.
func (m *Mesh) Adjacent(from, to Kind) Adjacency {
	if m.dimension == 2 && from != to && m.canonical(from) == m.canonical(to) {
		return m.adjacent[Faces][Edges]()
	}
	return m.adjacent[m.canonical(from)][m.canonical(to)]()
}

func (m *Mesh) deriveAdjacency(from, to Kind) Adjacency {
	switch {
	case from == Cells && to == Cells:
		return m.through(from, Faces, to)
	case from == Vertices && to == Vertices:
		return m.through(from, Edges, to)
	case from == Cells && to == Vertices:
		return m.corners
	case from == Cells:
		return m.parts[to]().ofCell
	case to == Vertices:
		return m.parts[from]().corners
	case from == Faces && to == Edges:
		return m.edgesOfFaces()
	case from == Vertices, to == Cells, from == Edges && to == Faces:
		return m.Adjacent(to, from).inverse(m.Count(from))
	}
	return m.through(from, Vertices, to)
}

// through returns the other elements that are reached by way of a third kind.
func (m *Mesh) through(from, via, to Kind) Adjacency {
	first, second := m.Adjacent(from, via), m.Adjacent(via, to)
	return collect(first.Len(), func(list []int32, i int) []int32 {
		return slices.DeleteFunc(second.appendAll(list, first.Of(i)), func(x int32) bool { return from == to && int(x) == i })
	})
}

func (m *Mesh) edgesOfFaces() Adjacency {
	faces, edges := m.Adjacent(Faces, Vertices), m.parts[m.canonical(Edges)]()
	if m.dimension == 2 {
		return collect(faces.Len(), func(list []int32, f int) []int32 { return append(list, int32(f)) })
	}
	a := Adjacency{faces.starts, make([]int32, 0, len(faces.items))}
	for f := range faces.Len() {
		corners := faces.Of(f)
		for k, v := range corners {
			e, _ := edges.find([]int32{v, corners[(k+1)%len(corners)]})
			a.items = append(a.items, e)
		}
	}
	return a
}

// Boundary returns, in rising order, the faces that have only one cell; or their vertices, edges or cells;
// or the links between those vertices.
func (m *Mesh) Boundary(kind Kind) []int32 { return m.boundary[m.canonical(kind)]() }

func (m *Mesh) deriveBoundary(kind Kind) (members []int32) {
	switch kind {
	case Faces:
		cells := m.Adjacent(Faces, Cells)
		for f := range cells.Len() {
			if len(cells.Of(f)) == 1 {
				members = append(members, int32(f))
			}
		}
		return members
	case Links:
		return m.linksAmong(m.Boundary(Vertices))
	}
	return distinct(m.Adjacent(Faces, kind).appendAll(nil, m.Boundary(Faces)))
}

func (m *Mesh) linksAmong(vertices []int32) (members []int32) {
	among, ends := flags(vertices, len(m.points)), m.Adjacent(Links, Vertices)
	for l := range ends.Len() {
		if among[ends.Of(l)[0]] && among[ends.Of(l)[1]] {
			members = append(members, int32(l))
		}
	}
	return members
}

func distinct[T cmp.Ordered](xs []T) []T {
	slices.Sort(xs)
	return slices.Compact(xs)
}

// flags returns whether each of n elements is among the members.
func flags(members []int32, n int) []bool {
	is := make([]bool, n)
	for _, x := range members {
		is[x] = true
	}
	return is
}
