package optiml

import (
	"github.com/kiln-dsl/kiln/lms"
	"github.com/kiln-dsl/kiln/ops"
)

// Shapes are kept beside the cells and are computed from shapes alone. So the length of what a
// function gives for each row is known before any row is made.

type integer = ops.Rep[int]

// The messages that dense and sparse operations share.
const (
	lengthsDiffer = "vectors of %d and %d elements do not match"
	mismatch      = "a %d×%d and a %d×%d matrix do not match"
	productMisfit = "a %d×%d matrix cannot be multiplied by a %d×%d matrix"
	vectorMisfit  = "a %d×%d matrix cannot be multiplied by a vector of %d elements"
	noRow         = "there is no row %d in a %d×%d matrix"
)

// A demand is something that an operation needs of its operands.
type demand struct {
	met     ops.Rep[bool]
	format  string
	details []integer
}

func demanding(met ops.Rep[bool], format string, details ...integer) demand {
	return demand{met, format, details}
}

// given returns x, or fails unless the demand is met.
func given[T any](d demand, x ops.Rep[T]) ops.Rep[T] {
	return ops.Check(x, d.met, d.format, d.details...)
}

func size(n integer) demand { return demanding(ops.Ge(n, ops.Const(0)), "a size cannot be %d", n) }

// after returns x, once the checks on the size n have passed.
func after[T any](n integer, x ops.Rep[T]) ops.Rep[T] { return given(size(n), x) }

func below(i, n integer) ops.Rep[bool] { return ops.And(ops.Ge(i, ops.Const(0)), ops.Lt(i, n)) }

func spans(lo, hi, n integer) ops.Rep[bool] {
	return ops.And(ops.And(ops.Ge(lo, ops.Const(0)), ops.Le(lo, hi)), ops.Le(hi, n))
}

func indices(n integer) ops.Rep[[]int] { return ops.Tabulate(n, integer.Rep) }

// known returns a size that is fixed at staging.
func known(n integer) (int64, bool) { return lms.NodeOf(n).KnownInt() }

// first returns the size that f gives for index 0, and stages nothing else of f.
func first(f func(i integer) integer) integer { return lms.NewLambda(f).Apply(ops.Const(0)) }

// area returns the number of cells in a shape.
func area(rows, cols integer) integer {
	n := ops.Mul(rows, cols)
	return given(demanding(holds(n, rows, cols, cols), "there can be no %d×%d matrix", rows, cols), n)
}
