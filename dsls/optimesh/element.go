package optimesh

import (
	"slices"

	"github.com/kiln-dsl/kiln/lms"
	"github.com/kiln-dsl/kiln/ops"
)

// The elements are staged, and come from the loops of a [Set].
type (
	// A Vertex is a corner of cells.
	Vertex struct{ element }
	// An Edge runs along a cell, from its tail to its head.
	Edge struct{ element }
	// A Face is a side of the cell inside it, and of the one outside. In two dimensions it is a line.
	Face struct{ element }
	// A Cell is a polygon or a polyhedron.
	Cell struct{ element }
	// A Link joins two corners of a cell, from its tail to its head. It is an edge or a diagonal.
	Link struct{ element }
)

// An Element is any part of a mesh.
type Element interface {
	Vertex | Edge | Face | Cell | Link
}

type element struct {
	domain *Domain
	kind   Kind
	index  integer

	origin *visit // of the loop from whose element this one was reached, or nil
	route  []Kind // the kind at each step from there

	seen   *sighting // for an edge, a link or a face that was reached from one of its ends
	endOf  *sighting // for an end of such an element
	second bool      // which end
	mirror *boolean  // whether it is the outside of a face on the boundary, if it may be
	beyond integer   // that face
}

func kindOf[E Element]() Kind {
	switch any(E{}).(type) {
	case Vertex:
		return Vertices
	case Edge:
		return Edges
	case Face:
		return Faces
	case Cell:
		return Cells
	}
	return Links
}

func typed[E Element](e element) E { return E(struct{ element }{e}) }

// untyped checks that an element is of the domain, and has not been converted from another type.
func untyped[E Element](d *Domain, x E) element {
	e := struct{ element }(x).element
	switch {
	case e.domain == nil:
		lms.Fail("a zero %v is used; take one from a Set", kindOf[E]())
	case e.domain != d:
		lms.Fail("the %v is of another Domain; call Stage once for each mesh", e.kind)
	case e.kind != kindOf[E]():
		lms.Fail("a %v is used as a %v", e.kind, kindOf[E]())
	}
	return e
}

// step returns a neighbour.
func (e element) step(kind Kind, index integer) element {
	return element{domain: e.domain, kind: kind, index: index, origin: e.origin, route: append(slices.Clip(e.route), kind)}
}

// read returns what an array has for an element.
func read[T any](e element, at func(integer) ops.Rep[T]) ops.Rep[T] {
	if e.endOf != nil {
		return choose(e.endOf, e.second, at(e.endOf.near), at(e.endOf.far))
	}
	return at(e.index)
}

// end returns the first or the second end of an edge, a link or a face.
func (e element) end(second bool) element {
	kind, _ := endKind(e.kind)
	if s := e.seen; s != nil {
		end := e.step(kind, choose(s, second, s.near, s.far))
		end.endOf, end.second = s, second
		return end
	}
	return e.step(kind, lookup(cached(e.domain, [2]any{e.kind, second}, func() ops.Rep[[]int32] {
		both := e.domain.mesh.Adjacent(e.kind, kind)
		ends := make([]int32, both.Len())
		for i := range ends {
			if ends[i] = both.Of(i)[0]; second {
				ends[i] = both.Of(i)[len(both.Of(i))-1]
			}
		}
		return constant(ends)
	}), e.index))
}

// across returns the end that is not the given one.
func (e element) across(from element) element {
	if e.seen != nil && lms.Same(e.seen.near, from.index) {
		return e.step(from.kind, e.seen.far)
	}
	first, second := e.end(false).index, e.end(true).index
	return e.step(from.kind, ops.Select(ops.Eq(first, from.index), second, first))
}

func signOf(positive boolean) scalar { return ops.Select(positive, ops.Const(1.0), ops.Const(-1.0)) }

// Index returns the number of the element in its mesh.
func (e element) Index() ops.Rep[int] { return e.index }

// Centre returns the centroid; for a vertex, its position.
func (e element) Centre() ops.Rep[Vec3] { return geometric(e, "centre", e.domain.mesh.Centres) }

// Measure returns the length, the area or the volume, as [Mesh.Measures] does.
func (e element) Measure() ops.Rep[float64] { return geometric(e, "measure", e.domain.mesh.Measures) }

func geometric[T Value](e element, name string, values func(Kind) []T) ops.Rep[T] {
	return cached(e.domain, [2]any{name, e.kind}, func() func(element) ops.Rep[T] { return columnsOf(values(e.kind)) })(e)
}

// Vertices returns the adjacent vertices, as [Mesh.Adjacent] does.
func (e element) Vertices() Neighbours[Vertex] { return Neighbours[Vertex]{e} }

// Edges returns the adjacent edges, as [Mesh.Adjacent] does.
func (e element) Edges() Neighbours[Edge] { return Neighbours[Edge]{e} }

// Faces returns the adjacent faces, as [Mesh.Adjacent] does.
func (e element) Faces() Neighbours[Face] { return Neighbours[Face]{e} }

// Cells returns the adjacent cells, as [Mesh.Adjacent] does.
func (e element) Cells() Neighbours[Cell] { return Neighbours[Cell]{e} }

// Links returns the adjacent links, as [Mesh.Adjacent] does.
func (e element) Links() Neighbours[Link] { return Neighbours[Link]{e} }

// Tail returns the vertex at which the edge starts.
func (e Edge) Tail() Vertex { return Vertex{e.end(false)} }

// Head returns the vertex at which the edge ends.
func (e Edge) Head() Vertex { return Vertex{e.end(true)} }

// Across returns the other vertex of the edge, given one.
func (e Edge) Across(v Vertex) Vertex { return Vertex{e.across(untyped(e.domain, v))} }

// Sign returns 1 for the head, and -1 for the tail.
func (e Edge) Sign(v Vertex) ops.Rep[float64] {
	return signOf(ops.Eq(e.Head().index, untyped(e.domain, v).index))
}

// Tail returns the vertex at which the link starts.
func (l Link) Tail() Vertex { return Vertex{l.end(false)} }

// Head returns the vertex at which the link ends.
func (l Link) Head() Vertex { return Vertex{l.end(true)} }

// Across returns the other vertex of the link, given one.
func (l Link) Across(v Vertex) Vertex { return Vertex{l.across(untyped(l.domain, v))} }

// Inside returns the cell that the normal leaves.
func (f Face) Inside() Cell { return Cell{f.end(false)} }

// Outside returns the cell that the normal enters. On the boundary that is a mirror image of the inside
// cell: it has the same number, values and neighbours, but what is added to it is lost.
func (f Face) Outside() Cell { return f.mirrored(f.end(true), f.OnBoundary()) }

// Across returns the other cell of the face, given one. On the boundary the two are the inside cell and its [Face.Outside].
func (f Face) Across(c Cell) Cell {
	from := untyped(f.domain, c)
	return f.mirrored(f.across(from), ops.And(f.OnBoundary(), ops.Not(f.reflects(from))))
}

func (f Face) mirrored(cell element, mirror boolean) Cell {
	cell.mirror, cell.beyond = &mirror, f.index
	return Cell{cell}
}

// reflects reports whether a cell is the mirror image in this face, which its number does not show.
func (f Face) reflects(cell element) boolean {
	if cell.mirror == nil {
		return ops.Const(false)
	}
	return ops.And(*cell.mirror, ops.Eq(cell.beyond, f.index))
}

// OnBoundary reports whether the face has only one cell.
func (f Face) OnBoundary() ops.Rep[bool] {
	if f.seen != nil {
		return ops.Eq(f.seen.near, f.seen.far)
	}
	return ops.Eq(f.end(false).index, f.end(true).index)
}

// Normal returns the unit normal, as [Mesh.Normals] does.
func (f Face) Normal() ops.Rep[Vec3] {
	return geometric(f.element, "normal", func(Kind) []Vec3 { return f.domain.mesh.Normals() })
}

// Sign returns 1 for the inside cell, and -1 for the outside. It turns the normal away from the cell.
func (f Face) Sign(c Cell) ops.Rep[float64] {
	cell := untyped(f.domain, c)
	return signOf(ops.And(ops.Eq(f.Inside().index, cell.index), ops.Not(f.reflects(cell))))
}

// EdgeSign returns 1 if an edge of the face runs the way that the face does, and otherwise -1.
func (f Face) EdgeSign(e Edge) ops.Rep[float64] {
	untyped(f.domain, e)
	corners, follows := f.Vertices(), ops.NewVar(ops.Const(false))
	tail, head, n := e.Tail().index, e.Head().index, corners.Len()
	ops.For(n, func(k integer) {
		next := ops.Rem(ops.AddC(k, 1), n)
		follows.Set(ops.Or(follows.Get(), ops.And(ops.Eq(corners.At(k).index, tail), ops.Eq(corners.At(next).index, head))))
	})
	return signOf(follows.Get())
}
