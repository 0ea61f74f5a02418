// Package optiql is a language of queries over tables, which Kiln compiles to fused parallel loops.
//
//	q := optiql.From(sales).
//		Where(optiql.Col("day").Ge("2024-01-01")).
//		GroupBy("shop").Agg(optiql.Col("price").Mul(optiql.Col("count")).Sum().As("revenue")).
//		OrderBy(optiql.Col("revenue").Desc()).Limit(10)
//	top, err := q.Run(ctx)
//
// A [Query] and an [Expr] are descriptions: they never change, and may be used many times. Mistakes
// in them come back from [Query.Compile] as an [*Error] with the line at fault.
//
// Where an operand has the type any, it is an Expr or a Go value for [Lit]. Where a column is
// expected, as in Select, GroupBy, OrderBy, On and the arguments of Apply1, a string is its name.
// Nulls follow the rules of SQL. The file docs/optiql.md has the rest.
package optiql

import "github.com/kiln-dsl/kiln/lms"

func init() { lms.Library() }
