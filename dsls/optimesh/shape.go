package optimesh

import "strconv"

// A Kind is a sort of element.
type Kind uint8

// A face is a side of a cell, so in two dimensions face i is edge i. A link joins two corners of a
// cell, by an edge or a diagonal. So the links are the entries of a finite-element matrix.
const (
	Vertices Kind = iota
	Edges
	Faces
	Cells
	Links
	kinds = iota
)

// String returns the name of one element, such as "vertex".
func (k Kind) String() string {
	if k >= kinds {
		return "kind " + strconv.Itoa(int(k))
	}
	return [...]string{"vertex", "edge", "face", "cell", "link"}[k]
}

// A Shape is that of a cell. Its corners are ordered as in Gmsh and VTK: around a polygon, and for
// a hexahedron around one face and then likewise around the opposite one.
type Shape uint8

// The shapes of cells.
const (
	Triangle Shape = iota + 1
	Quadrilateral
	Tetrahedron
	Hexahedron
)

// A template lists the parts of a shape by the places of their corners.
type template struct {
	name               string
	dimension, corners int
	edges, faces       [][]int // faces run anticlockwise, seen from outside
	mirror             []int   // the order of corners that turns it inside out
}

var (
	triangleSides      = [][]int{{0, 1}, {1, 2}, {2, 0}}
	quadrilateralSides = [][]int{{0, 1}, {1, 2}, {2, 3}, {3, 0}}

	templates = [...]template{
		Triangle:      {"triangle", 2, 3, triangleSides, triangleSides, []int{0, 2, 1}},
		Quadrilateral: {"quadrilateral", 2, 4, quadrilateralSides, quadrilateralSides, []int{0, 3, 2, 1}},
		Tetrahedron: {
			"tetrahedron", 3, 4,
			[][]int{{0, 1}, {0, 2}, {0, 3}, {1, 2}, {1, 3}, {2, 3}},
			[][]int{{0, 2, 1}, {0, 1, 3}, {1, 2, 3}, {0, 3, 2}},
			[]int{0, 2, 1, 3},
		},
		Hexahedron: {
			"hexahedron", 3, 8,
			[][]int{{0, 1}, {1, 2}, {2, 3}, {3, 0}, {4, 5}, {5, 6}, {6, 7}, {7, 4}, {0, 4}, {1, 5}, {2, 6}, {3, 7}},
			[][]int{{0, 3, 2, 1}, {4, 5, 6, 7}, {0, 1, 5, 4}, {1, 2, 6, 5}, {2, 3, 7, 6}, {3, 0, 4, 7}},
			[]int{0, 3, 2, 1, 4, 7, 6, 5},
		},
	}
)

func (s Shape) known() bool { return s >= Triangle && s <= Hexahedron }

// String returns a name such as "triangle".
func (s Shape) String() string {
	if !s.known() {
		return "shape " + strconv.Itoa(int(s))
	}
	return templates[s].name
}

// Corners returns the number of corners, or 0 if s is not a shape.
func (s Shape) Corners() int {
	if !s.known() {
		return 0
	}
	return templates[s].corners
}

// parts returns the edges, the faces or the links.
func (t *template) parts(kind Kind) (parts [][]int) {
	switch kind {
	case Edges:
		return t.edges
	case Faces:
		return t.faces
	}
	for a := range t.corners {
		for b := a + 1; b < t.corners; b++ {
			parts = append(parts, []int{a, b})
		}
	}
	return parts
}
