package optimesh

import (
	"reflect"
	"sync"

	"github.com/kiln-dsl/kiln/lms"
	"github.com/kiln-dsl/kiln/ops"
)

// A Domain is a mesh inside one staged program.
type Domain struct {
	mesh     *Mesh
	cache    map[any]any
	terms    int    // how many functions that give a value for an element are being staged
	copies   int    // how many times the body that is being staged is unrolled
	visiting *visit // the run of the body of a parallel Each that is being staged, or nil
}

// Stage returns m for use in the staging function that calls it.
func (m *Mesh) Stage() *Domain { return &Domain{mesh: m, cache: map[any]any{}, copies: 1} }

// Vertices returns the set of all vertices.
func (d *Domain) Vertices() Set[Vertex] { return whole[Vertex](d) }

// Edges returns the set of all edges.
func (d *Domain) Edges() Set[Edge] { return whole[Edge](d) }

// Faces returns the set of all faces.
func (d *Domain) Faces() Set[Face] { return whole[Face](d) }

// Cells returns the set of all cells.
func (d *Domain) Cells() Set[Cell] { return whole[Cell](d) }

// Links returns the set of all links.
func (d *Domain) Links() Set[Link] { return whole[Link](d) }

// cached returns what derive gave when it was first called with this key and this type of result.
// It keeps a table from entering the program once for each of its uses.
func cached[T any](d *Domain, key any, derive func() T) T {
	k := [2]any{key, reflect.TypeFor[T]()}
	if _, known := d.cache[k]; !known {
		d.cache[k] = derive()
	}
	return d.cache[k].(T)
}

// constant stages a table for use in any block. A constant belongs to the block that makes it,
// unless it is made outside staging, as it is on another goroutine.
func constant[T any](xs []T) (table ops.Rep[[]T]) {
	var made sync.WaitGroup
	made.Go(func() { table = ops.Const(xs) })
	made.Wait()
	return table
}

// lookup reads a table of indices.
func lookup(table ops.Rep[[]int32], i integer) integer { return ops.Convert[int](ops.At(table, i)) }

// rehearse stages a body in a parallel loop of no trips, which refuses writes to outer state. If the
// body prints, it returns the place.
func rehearse(body func(i integer)) (printsAt string) {
	ops.Tabulate(ops.Const(0), func(i integer) integer {
		body(i)
		for _, n := range lms.NodeOf(i).Home().Nodes() {
			if printsAt == "" && n.Prints() {
				printsAt = n.Pos().Short()
			}
		}
		return i
	})
	return printsAt
}

// inTerm stages code that computes a value for an element, and so writes no field.
func (d *Domain) inTerm(stage func()) {
	d.terms++
	stage()
	d.terms--
}
