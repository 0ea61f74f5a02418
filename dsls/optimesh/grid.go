package optimesh

import (
	"fmt"
	"slices"
)

// Rectangle returns a grid of nx by ny quadrilaterals, or of twice as many triangles, from the origin to
// (width, height). Its sides are the sets "left", "right", "bottom" and "top".
func Rectangle(shape Shape, nx, ny int, width, height float64) (*Mesh, error) {
	if shape != Triangle && shape != Quadrilateral {
		return nil, fmt.Errorf("a rectangle is made of triangles or quadrilaterals, and cannot have a %v", shape)
	}
	return grid(shape, []int{nx, ny}, Vec3{width, height})
}

// Box returns a grid of nx by ny by nz hexahedra, or of six times as many tetrahedra, from the origin to the given
// corner. Its sides are the sets "left" and "right" in x, "bottom" and "top" in y, and "back" and "front" in z.
func Box(shape Shape, nx, ny, nz int, corner Vec3) (*Mesh, error) {
	if shape != Tetrahedron && shape != Hexahedron {
		return nil, fmt.Errorf("a box is made of tetrahedra or hexahedra, and cannot have a %v", shape)
	}
	return grid(shape, []int{nx, ny, nz}, corner)
}

// blockCells cuts a block of a grid into cells. Bit k of a corner is its step along axis k.
var blockCells = [...][][]int{
	Triangle:      {{0, 1, 3}, {0, 3, 2}},
	Quadrilateral: {{0, 1, 3, 2}},
	Tetrahedron:   {{0, 1, 3, 7}, {0, 3, 2, 7}, {0, 2, 6, 7}, {0, 6, 4, 7}, {0, 4, 5, 7}, {0, 5, 1, 7}},
	Hexahedron:    {{0, 1, 3, 2, 4, 5, 7, 6}},
}

var sideNames = [3][2]string{{"left", "right"}, {"bottom", "top"}, {"back", "front"}}

func grid(shape Shape, blocks []int, corner Vec3) (*Mesh, error) {
	var strides [3]int
	points, cells := 1, len(blockCells[shape])
	for axis, n := range blocks {
		if n < 1 || n > maxElements/max(points, cells) || !(corner[axis] > 0) {
			return nil, fmt.Errorf("a grid of %v blocks and the size %v is empty, or has more than %d cells or vertices", blocks, corner[:len(blocks)], maxElements)
		}
		strides[axis], points, cells = points, points*(n+1), cells*n
	}
	step := func(v, axis int) int { return v / strides[axis] % (blocks[axis] + 1) }
	d := Description{Points: make([]Vec3, points), Shapes: slices.Repeat([]Shape{shape}, cells), Corners: make([]int, 0, cells*shape.Corners())}
	for v := range d.Points {
		startsBlock := true
		for axis, n := range blocks {
			d.Points[v][axis] = float64(step(v, axis)) / float64(n) * corner[axis]
			startsBlock = startsBlock && step(v, axis) < n
		}
		if !startsBlock {
			continue
		}
		for _, cell := range blockCells[shape] {
			for _, k := range cell {
				d.Corners = append(d.Corners, v+k&1*strides[0]+k>>1&1*strides[1]+k>>2*strides[2])
			}
		}
	}
	m, err := New(d)
	if err != nil {
		return nil, err
	}
	for axis, n := range blocks {
		for end, name := range sideNames[axis] {
			s := namedSet{name: name}
			for _, f := range m.Boundary(Faces) {
				if !slices.ContainsFunc(m.Adjacent(Faces, Vertices).Of(int(f)), func(v int32) bool { return step(int(v), axis) != end*n }) {
					s.members[Faces] = append(s.members[Faces], f)
				}
			}
			m.sets = append(m.sets, s)
		}
	}
	return m, nil
}
