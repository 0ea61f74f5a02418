package benchmarks

import (
	"context"
	"math"

	"github.com/kiln-dsl/kiln"
	"github.com/kiln-dsl/kiln/ops"
)

const rate, volatility = 0.02, 0.3

// blackScholes prices European calls from their spot prices, strikes and years to expiry.
func blackScholes(spots, strikes, years ops.Rep[[]float64]) ops.Rep[[]float64] {
	normal := func(x ops.Rep[float64]) ops.Rep[float64] {
		return ops.DivC(ops.AddC(ops.Erf(ops.MulC(x, 1/math.Sqrt2)), 1), 2)
	}
	return ops.Tabulate(ops.Len(spots), func(i ops.Rep[int]) ops.Rep[float64] {
		s, k, t := ops.At(spots, i), ops.At(strikes, i), ops.At(years, i)
		spread := ops.MulC(ops.Sqrt(t), volatility)
		d := ops.Div(ops.Add(ops.Log(ops.Div(s, k)), ops.MulC(t, rate+volatility*volatility/2)), spread)
		discounted := ops.Mul(k, ops.Exp(ops.MulC(t, -rate)))
		return ops.Sub(ops.Mul(s, normal(d)), ops.Mul(discounted, normal(ops.Sub(d, spread))))
	})
}

func plainBlackScholes(spots, strikes, years []float64) []float64 {
	normal := func(x float64) float64 { return (1 + math.Erf(x*(1/math.Sqrt2))) / 2 }
	prices := make([]float64, len(spots))
	for i, s := range spots {
		k, t := strikes[i], years[i]
		spread := volatility * math.Sqrt(t)
		d := (math.Log(s/k) + (rate+volatility*volatility/2)*t) / spread
		prices[i] = s*normal(d) - k*math.Exp(-rate*t)*normal(d-spread)
	}
	return prices
}

var blackScholesApp = app{"blackscholes", 1e-9, func(ctx context.Context, opts []kiln.Option) (*kiln.Program, binder, error) {
	f, err := kiln.Compile3(ctx, blackScholes, opts...)
	if err != nil {
		return nil, nil, err
	}
	return f.Program, func(in *inputs) trial {
		s, k, t := in.uniform("s", 5e6, 5, 30), in.uniform("k", 5e6, 1, 100), in.uniform("t", 5e6, 0.25, 10)
		return trial{
			func() (any, error) { return f.Call(ctx, s, k, t) },
			func() any { return plainBlackScholes(s, k, t) },
		}
	}, nil
}}
