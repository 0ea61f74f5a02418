// Package linalg is the small DSL that docs/writing-a-dsl.md builds.
package linalg

import (
	"context"

	"github.com/kiln-dsl/kiln/dsls/matmul"
	"github.com/kiln-dsl/kiln/ir"
	"github.com/kiln-dsl/kiln/lms"
	"github.com/kiln-dsl/kiln/ops"
)

func init() { lms.Library() }

// Dense is a square matrix outside a program.
type Dense struct {
	Order int
	Cells []float64
}

var (
	order = ops.FieldOf(func(d *Dense) *int { return &d.Order })
	cells = ops.FieldOf(func(d *Dense) *[]float64 { return &d.Cells })
)

// A Matrix is a staged Dense.
type Matrix struct{ dense ops.Rep[Dense] }

// Rep lets a Matrix be a parameter, a result or the content of a variable.
func (m Matrix) Rep() ops.Rep[Dense] { return m.dense }

// Wrap is the inverse of Rep.
func (Matrix) Wrap(r ops.Rep[Dense]) Matrix { return Matrix{r} }

// Plus returns m + n.
func (m Matrix) Plus(n Matrix) Matrix { return Matrix{lms.New(Sum{m, n})} }

// Times returns the product of m and n.
func (m Matrix) Times(n Matrix) Matrix { return Matrix{lms.New(Product{m, n})} }

// Sum is A + B.
type Sum struct{ A, B Matrix }

// Product is AB.
type Product struct{ A, B Matrix }

func commonOrder(a, b Matrix) ops.Rep[int] {
	m, n := order.Get(a.dense), order.Get(b.dense)
	return ops.Check(m, ops.Eq(m, n), "the matrices have the orders %d and %d", m, n)
}

// Lower adds cell by cell.
func (s Sum) Lower() ops.Rep[Dense] {
	return ops.Struct(order.Is(commonOrder(s.A, s.B)), cells.Is(ops.Zip(cells.Get(s.A.dense), cells.Get(s.B.dense), ops.Add)))
}

// Lower uses another DSL.
func (p Product) Lower() ops.Rep[Dense] {
	n := commonOrder(p.A, p.B)
	return ops.Struct(order.Is(n), cells.Is(matmul.Product(cells.Get(p.A.dense), cells.Get(p.B.dense), n, n, n)))
}

// Rewrite turns AB + AC into A(B + C), which may round differently.
func (s Sum) Rewrite() (ops.Rep[Dense], bool) {
	ab, left := lms.Match[Product](s.A.dense)
	ac, right := lms.Match[Product](s.B.dense)
	if left && right && lms.Same(ab.A.dense, ac.A.dense) {
		return ab.A.Times(ab.B.Plus(ac.B)).dense, true
	}
	return ops.Rep[Dense]{}, false
}

// AddTo adds the cells of m to a total, and returns m.
func (m Matrix) AddTo(total ops.Buffer[float64]) Matrix { return Matrix{lms.New(addTo{m, total})} }

type addTo struct {
	m     Matrix
	total ops.Buffer[float64]
}

func (a addTo) Effects() lms.Effects { return lms.Effects{Writes: []lms.State{a.total}} }

func (a addTo) Lower() ops.Rep[Dense] {
	xs := cells.Get(a.m.dense)
	ops.Foreach(ops.Len(xs), func(i ops.Rep[int]) { a.total.Set(i, ops.Add(a.total.Get(i), ops.At(xs, i))) })
	return a.m.dense
}

// FindProducts returns a pass that reports the line of each product that is left.
func FindProducts(report func(ir.Pos)) lms.Pass {
	return lms.Pass{Name: "find products", Run: func(_ context.Context, program *ir.Graph) (*ir.Graph, error) {
		for n := range lms.Nodes(program) {
			if lms.Is[Product](n) {
				report(n.Pos())
			}
		}
		return program, nil
	}}
}

// LogProducts is a pass that makes each product print its order.
var LogProducts = lms.Pass{Name: "log products", Run: lms.Transformer{
	Node: func(c lms.Copier, n *ir.Node) (y ops.Rep[lms.Dynamic], replaced bool) {
		p, ok := lms.Operation[Product](c, n)
		if !ok {
			return y, false
		}
		ops.Print("a product of order", order.Get(p.A.dense))
		return c.Copy(n), true
	},
}.Transform}
