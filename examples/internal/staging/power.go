// Package staging has short program generators to learn from. The file docs/staging.md leads through them.
package staging

import "github.com/kiln-dsl/kiln/ops"

// A Real is a float64 that is known only when the program runs. A plain float64 is known at staging.
type Real = ops.Rep[float64]

// Power returns x to the power of n. The recursion and its tests are Go's, so they are over by the
// time that the program runs. Only the multiplications are left.
func Power(x Real, n uint) Real {
	switch {
	case n == 0:
		return ops.Const(1.0)
	case n%2 == 1:
		return ops.Mul(x, Power(x, n-1))
	}
	half := Power(x, n/2)
	return ops.Mul(half, half)
}
