// Package optigraph is a language of graph algorithms: properties of nodes and edges, parallel
// traversals with reductions, deferred writes, frontiers, and breadth-first order.
//
// [Build] turns a [List] of edges into a [Network], which has the user's ids. Its [CSR] is the argument
// that a staged [Graph] stands for. Outside a program, the nodes are in the ascending order of their
// ids, and a node's place in that order is its index. Inside, they have numbers of their own.
//
// Results never depend on the number of threads. The file docs/optigraph.md is the manual.
package optigraph

import "github.com/kiln-dsl/kiln/lms"

func init() { lms.Library() }
