// Package optimesh is a language for computing on unstructured meshes of triangles, quadrilaterals,
// tetrahedra and hexahedra.
//
// A [Mesh] is a plain Go value, which [New] derives from points and cells. Inside a staging function,
// [Mesh.Stage] gives it as a [Domain], whose sets of elements have parallel loops that read and write a [Field].
// The program is compiled for that mesh, and holds those of its tables that it uses.
//
// A loop gives the same bits as if it visited its elements one by one, in rising order. Its body may be
// staged and run more than once, so it may not print. The file docs/optimesh.md is the manual.
package optimesh

import "github.com/kiln-dsl/kiln/lms"

func init() { lms.Library() }
