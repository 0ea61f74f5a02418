// Package meaning uses two types that bring their own staged meaning, and know nothing of each other, in one function.
package meaning

//go:generate go run github.com/kiln-dsl/kiln/cmd/kiln gen

import (
	"github.com/kiln-dsl/kiln/internal/numbers/decimal"
	"github.com/kiln-dsl/kiln/internal/numbers/dual"
)

// A Payment is due in some years.
type Payment struct {
	Amount decimal.Number
	Years  float64
}

// Value returns the sum of some payments after a fee of 2.5%, what that is worth today at a rate of
// interest, and how the worth changes with the rate.
//
//kiln:lift
func Value(payments []Payment, rate float64) (total decimal.Number, worth, slope float64) {
	r := dual.Variable(rate)
	var today dual.Number
	//kiln:parallel
	for _, p := range payments {
		net := p.Amount - (p.Amount * 0.025).Cents()
		total += net
		today += dual.Number(net) * (-r * dual.Number(p.Years)).Exp()
	}
	return total, float64(today), today.Derivative()
}
