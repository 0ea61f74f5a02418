// Package optimesh is a language for computing on unstructured meshes of triangles, quadrilaterals,
// tetrahedra and hexahedra.
//
// A [Mesh] is a plain Go value, which [New] derives from points and cells. The file docs/optimesh.md is the manual.
package optimesh

import "github.com/kiln-dsl/kiln/lms"

func init() { lms.Library() }
