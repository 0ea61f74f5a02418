package meshfile

import (
	"fmt"

	"github.com/kiln-dsl/kiln/dsls/optimesh"
)

// A Value is what a field has at each element: a scalar, a vector, or a matrix by rows.
type Value interface {
	float64 | optimesh.Vec2 | optimesh.Vec3 | optimesh.Mat2 | optimesh.Mat3
}

// A Field is named values to write.
type Field struct {
	name   string
	kind   optimesh.Kind
	width  int // 1, 3 or 9
	values []float64
}

// NewField copies a value for each vertex, or each cell, in the numbering of the mesh that it will be written with.
// Vectors and matrices of two dimensions are padded with zeros to three, as ParaView wants them.
func NewField[T Value](name string, kind optimesh.Kind, values []T) Field {
	f := Field{name: name, kind: kind}
	for i := range values {
		switch x := any(&values[i]).(type) {
		case *float64:
			f.width, f.values = 1, append(f.values, *x)
		case *optimesh.Vec2:
			f.width, f.values = 3, append(f.values, x[0], x[1], 0)
		case *optimesh.Vec3:
			f.width, f.values = 3, append(f.values, x[:]...)
		case *optimesh.Mat2:
			f.width, f.values = 9, append(f.values, x[0][0], x[0][1], 0, x[1][0], x[1][1], 0, 0, 0, 0)
		case *optimesh.Mat3:
			f.width, f.values = 9, append(append(append(f.values, x[0][:]...), x[1][:]...), x[2][:]...)
		}
	}
	return f
}

func (f Field) at(i int) []float64 { return f.values[i*f.width : (i+1)*f.width] }

func (f Field) check(m *optimesh.Mesh) error {
	if f.kind != optimesh.Vertices && f.kind != optimesh.Cells {
		return fmt.Errorf("the field %q has a value for each %v, but only fields of vertices and of cells can be written", f.name, f.kind)
	}
	if n := len(f.values) / max(f.width, 1); n != m.Count(f.kind) {
		return fmt.Errorf("the field %q has %d values, but needs %d: one for each %v", f.name, n, m.Count(f.kind), f.kind)
	}
	return nil
}
