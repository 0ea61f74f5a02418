package optiml

import (
	"slices"

	"github.com/kiln-dsl/kiln/dsls/matmul"
	"github.com/kiln-dsl/kiln/lms"
	"github.com/kiln-dsl/kiln/ops"
)

// A product is the cells of AB, whose shapes have been checked.
type product[T ops.Float] struct {
	a, b    Matrix[T]
	factors []lms.Lambda[int, []T] // if it is a sum of outer products of stored rows: those rows, as for outerSum
}

// Times returns the matrix product of m and n.
func (m Matrix[T]) Times(n Matrix[T]) Matrix[T] {
	fits := demanding(ops.Eq(m.cols, n.rows), productMisfit, m.rows, m.cols, n.rows, n.cols)
	p := product[T]{a: m.given(fits), b: n.given(fits)}
	if m.transposed && !n.transposed {
		p.factors = append(p.factors, lambda(m.T().eachRow()))
		if !m.T().same(n) {
			p.factors = append(p.factors, lambda(n.eachRow()))
		}
	}
	return define(p, p.a.rows, p.b.cols)
}

// same reports whether m and n are known to be one matrix, whatever checks each has been through.
func (m Matrix[T]) same(n Matrix[T]) bool {
	equal := func(a, b integer) bool {
		return slices.ContainsFunc(lms.NodeOf(a).Equals(), lms.NodeOf(b).KnownEqual)
	}
	return lms.Same(m.cells, n.cells) && m.transposed == n.transposed && equal(m.stride, n.stride) && equal(m.rows, n.rows) && equal(m.cols, n.cols)
}

// rowMajor is [Matrix.flat] for a matrix that is not transposed, with no copy unless there are gaps between its rows.
func (m Matrix[T]) rowMajor() ops.Rep[[]T] {
	return ops.If(ops.Eq(m.stride, m.cols), func() ops.Rep[[]T] { return ops.Slice(m.cells, ops.Const(0), ops.Mul(m.rows, m.cols)) }, m.flat)
}

// smallSide bounds a product whose sums stay in the cache while the rows go by.
const smallSide = 192

func (p product[T]) Lower() ops.Rep[[]T] {
	m, k, n := p.a.rows, p.a.cols, p.b.cols
	general := func() ops.Rep[[]T] {
		if p.a.transposed || p.b.transposed {
			return matmul.ProductOf(p.a.at, p.b.at, m, k, n)
		}
		return matmul.Product(p.a.rowMajor(), p.b.rowMajor(), m, k, n)
	}
	if p.factors == nil {
		return general()
	}
	streamed := func() ops.Rep[[]T] { return outerSum(p.factors, m, k, n) }
	height, fixedHeight := known(m)
	width, fixedWidth := known(n)
	switch {
	case lms.Distributed():
		return streamed()
	case !fixedHeight || !fixedWidth:
		return ops.If(ops.Le(ops.Max(m, n), ops.Const(smallSide)), streamed, general)
	case max(height, width) <= smallSide:
		return streamed()
	}
	return general()
}

// Rewrite leaves the order of three or more factors to be chosen when their shapes are known.
func (p product[T]) Rewrite() (cells ops.Rep[[]T], ok bool) {
	factors := slices.Concat(p.a.factors(), p.b.factors())
	if len(factors) == 2 || len(factors) > longestChain {
		return cells, false
	}
	return lms.New(chain[T]{factors}), true
}

// factors returns matrices whose product is m: just m, unless it was multiplied in the current block.
func (m Matrix[T]) factors() (factors []Matrix[T]) {
	if m.transposed {
		for _, f := range slices.Backward(m.T().factors()) {
			factors = append(factors, f.T())
		}
		return factors
	}
	if p, ok := definition[product[T]](m); ok {
		factors = []Matrix[T]{p.a, p.b}
	} else if c, ok := definition[chain[T]](m); ok {
		factors = c.factors
	}
	if factors == nil || !lms.Local(m.cells) {
		return []Matrix[T]{m}
	}
	for i, f := range factors {
		factors[i] = f.given(size(m.rows))
	}
	return factors
}

// A combination is the cells of A + B or A - B, whose shapes have been checked.
type combination[T ops.Float] struct {
	a, b     Matrix[T]
	subtract bool
}

func (m Matrix[T]) combine(o Operand[T], subtract bool) Matrix[T] {
	n, isMatrix := o.(Matrix[T])
	if !isMatrix || len(m.factors()) == 1 || len(n.factors()) == 1 {
		return m.Zip(o, sign[T](subtract))
	}
	n, _ = n.spread(m.rows, m.cols)
	m = m.given(size(n.rows))
	return define(combination[T]{m, n, subtract}, m.rows, m.cols)
}

func sign[T ops.Float](subtract bool) func(a, b ops.Rep[T]) ops.Rep[T] {
	if subtract {
		return ops.Sub
	}
	return ops.Add
}

func (c combination[T]) Lower() ops.Rep[[]T] { return c.a.zip(c.b, sign[T](c.subtract)).cells }

// Rewrite turns AB + AC into A(B + C), and BA + CA into (B + C)A.
func (c combination[T]) Rewrite() (cells ops.Rep[[]T], ok bool) {
	x, y := c.a.factors(), c.b.factors()
	lastX, lastY := len(x)-1, len(y)-1
	switch {
	case x[0].same(y[0]):
		return x[0].Times(multiply(x[1:]).combine(multiply(y[1:]), c.subtract)).cells, true
	case x[lastX].same(y[lastY]):
		return multiply(x[:lastX]).combine(multiply(y[:lastY]), c.subtract).Times(x[lastX]).cells, true
	}
	return cells, false
}

func multiply[T ops.Float](factors []Matrix[T]) Matrix[T] {
	m := factors[0]
	for _, f := range factors[1:] {
		m = m.Times(f)
	}
	return m
}

// TimesVector returns the product of m and the column v. That of a transpose is a weighted sum of rows.
func (m Matrix[T]) TimesVector(v Vector[T]) Vector[T] {
	fits := demanding(ops.Eq(m.cols, v.length), vectorMisfit, m.rows, m.cols, v.length)
	m, v = m.given(fits), v.given(fits)
	if len(m.factors()) > 1 {
		return Vector[T]{lms.New(application[T]{m, v}), m.rows}
	}
	return m.apply(v)
}

func (m Matrix[T]) apply(v Vector[T]) Vector[T] {
	if !m.transposed {
		return m.ReduceRows(func(row Vector[T]) ops.Rep[T] { return ops.Dot(row.cells, v.cells) })
	}
	row := m.T().eachRow()
	return sumOf(m.rows, numbered(v.cells), func(p ops.Rep[ops.Pair[int, T]]) Vector[T] { return row(ops.First(p)).Scale(ops.Second(p)) })
}

// An application is the elements of Mv, where M is a product.
type application[T ops.Float] struct {
	m Matrix[T]
	v Vector[T]
}

func (a application[T]) Lower() ops.Rep[[]T] { return a.m.apply(a.v).cells }

// Rewrite turns (AB)v into A(Bv).
func (a application[T]) Rewrite() (ops.Rep[[]T], bool) {
	for _, f := range slices.Backward(a.m.factors()) {
		a.v = f.TimesVector(a.v)
	}
	return a.v.cells, true
}
