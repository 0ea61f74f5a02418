package optimesh

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"sync"
)

// A Description is what a file says of a mesh. Vertices and cells are numbered from 0, in its order.
type Description struct {
	Points  []Vec3
	Shapes  []Shape // of each cell
	Corners []int   // the vertices of each cell in turn
	Sets    []NamedSet
}

// A NamedSet is a part of a mesh, such as an inlet or a material. Edges and faces are given by their
// corners, in any order. In two dimensions they are the same, and either list will do.
type NamedSet struct {
	Name     string
	Vertices []int
	Edges    [][2]int
	Faces    [][]int
	Cells    []int
}

// An Error is a fault in one element of a [Description].
type Error struct {
	Kind    Kind
	Index   int    // of the vertex or the cell; with a Set, the place in its list of that kind
	Set     string // the name of the set that is at fault, or ""
	Problem string // what follows the name of the element, such as "has no area"
}

// Error names the element and the problem.
func (e *Error) Error() string {
	if e.Set != "" {
		return fmt.Sprintf("%v %d of the set %q %s", e.Kind, e.Index, e.Set, e.Problem)
	}
	return fmt.Sprintf("%v %d %s", e.Kind, e.Index, e.Problem)
}

func cellError(c int, format string, args ...any) error {
	return &Error{Kind: Cells, Index: c, Problem: fmt.Sprintf(format, args...)}
}

const (
	maxElements   = 1 << 26 // of vertices, and of cells; the 28 links of each still have int32 places
	maxCoordinate = 1e50    // the square of a volume is finite
)

// A Mesh is cells of one dimension, with their vertices, edges and faces. It never changes, and is safe
// to use from many goroutines. The slices that its methods return are its own, and must not be written.
type Mesh struct {
	points    []Vec3
	shapes    []Shape
	corners   Adjacency
	dimension int
	planar    bool
	sets      []namedSet
	original  [kinds][]int32 // the numbers before renumbering

	// Most uses need few of these, so each is derived when it is first asked for.
	parts    [kinds]func() parts
	adjacent [kinds][kinds]func() Adjacency
	geometry [kinds]func() geometry
	boundary [kinds]func() []int32
	normals  func() []Vec3
}

// New derives a mesh from a description, which it copies. Vertices and cells keep their numbers.
//
// A cell in the plane or in space whose corners are listed the wrong way round is turned. A vertex
// that no cell uses is kept, and has no neighbours. A coordinate that is not finite, an index out of range, a cell that
// is degenerate, twisted or folded over its neighbour, and a face of three cells are each an [*Error].
func New(d Description) (*Mesh, error) {
	m := &Mesh{points: slices.Clone(d.Points), shapes: slices.Clone(d.Shapes)}
	switch {
	case len(d.Shapes) == 0:
		return nil, errors.New("the mesh has no cells")
	case max(len(d.Shapes), len(d.Points)) > maxElements:
		return nil, fmt.Errorf("the mesh has %d vertices and %d cells, but the limit of each is %d", len(d.Points), len(d.Shapes), maxElements)
	}
	if err := checkPoints(d.Points); err != nil {
		return nil, err
	}
	if err := m.takeCorners(d.Corners); err != nil {
		return nil, err
	}
	turned, err := m.orient()
	if err != nil {
		return nil, err
	}
	m.prepare()
	if err := m.checkFaces(turned); err != nil {
		return nil, err
	}
	if err := m.takeSets(d.Sets); err != nil {
		return nil, err
	}
	return m, nil
}

func checkPoints(points []Vec3) error {
	for v, p := range points {
		for _, x := range p {
			if !(math.Abs(x) <= maxCoordinate) {
				return &Error{Kind: Vertices, Index: v, Problem: fmt.Sprintf("has the coordinate %v, which is not between %v and %v", x, -maxCoordinate, maxCoordinate)}
			}
		}
	}
	return nil
}

func (m *Mesh) takeCorners(corners []int) error {
	m.corners = newAdjacency(len(m.shapes), len(corners))
	for c, shape := range m.shapes {
		switch {
		case !shape.known():
			return cellError(c, "has the unknown %v", shape)
		case templates[shape].dimension != templates[m.shapes[0]].dimension:
			return cellError(c, "is a %v, but the first cell is a %v, of another dimension", shape, m.shapes[0])
		case len(corners) < shape.Corners():
			return cellError(c, "is a %v, but only %d corners are left for it", shape, len(corners))
		}
		for k, v := range corners[:shape.Corners()] {
			if v < 0 || v >= len(m.points) {
				return cellError(c, "has the corner %d, but there are %d vertices", v, len(m.points))
			}
			if slices.Contains(corners[:k], v) {
				return cellError(c, "is degenerate: it has one vertex at two corners")
			}
			m.corners.items = append(m.corners.items, int32(v))
		}
		m.corners.endRow()
		corners = corners[shape.Corners():]
	}
	if len(corners) > 0 {
		return fmt.Errorf("%d corners are left over after the last cell", len(corners))
	}
	m.dimension = templates[m.shapes[0]].dimension
	height := m.points[m.corners.items[0]][2]
	m.planar = m.dimension == 2 && !slices.ContainsFunc(m.corners.items, func(v int32) bool { return m.points[v][2] != height })
	return nil
}

func (m *Mesh) prepare() {
	for from := range Kind(kinds) {
		m.parts[from] = sync.OnceValue(func() parts { return m.deriveParts(from) })
		m.geometry[from] = sync.OnceValue(func() geometry { return m.deriveGeometry(from) })
		m.boundary[from] = sync.OnceValue(func() []int32 { return m.deriveBoundary(from) })
		for to := range Kind(kinds) {
			m.adjacent[from][to] = sync.OnceValue(func() Adjacency { return m.deriveAdjacency(from, to) })
		}
	}
	m.normals = sync.OnceValue(m.deriveNormals)
}

// canonical gives the edges of a two-dimensional mesh as its faces.
func (m *Mesh) canonical(kind Kind) Kind {
	if kind == Edges && m.dimension == 2 {
		return Faces
	}
	return kind
}

// Dimension returns that of the cells: 2, also for a surface in space, or 3.
func (m *Mesh) Dimension() int { return m.dimension }

// Planar reports whether the cells are polygons whose corners all have the same z.
func (m *Mesh) Planar() bool { return m.planar }

// Points returns the position of each vertex.
func (m *Mesh) Points() []Vec3 { return m.points }

// Shapes returns the shape of each cell.
func (m *Mesh) Shapes() []Shape { return m.shapes }

// Count returns the number of elements of a kind.
func (m *Mesh) Count(kind Kind) int {
	if kind == Vertices {
		return len(m.points)
	}
	return m.Adjacent(kind, Vertices).Len()
}

// Description returns a new description of m, from which a changed mesh can be made.
func (m *Mesh) Description() Description {
	d := Description{Points: slices.Clone(m.points), Shapes: slices.Clone(m.shapes), Corners: widen(m.corners.items)}
	for _, s := range m.sets {
		d.Sets = append(d.Sets, m.describe(s))
	}
	return d
}

func widen(xs []int32) []int {
	wide := make([]int, len(xs))
	for i, x := range xs {
		wide[i] = int(x)
	}
	return wide
}
