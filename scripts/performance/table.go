package main

import (
	"fmt"
	"math"
	"slices"
	"strings"
)

func sorted[T any](xs []T, of func(T) float64) []float64 {
	values := make([]float64, len(xs))
	for i, x := range xs {
		values[i] = of(x)
	}
	slices.Sort(values)
	return values
}

func median[T any](xs []T, of func(T) float64) float64 {
	values := sorted(xs, of)
	return (values[len(xs)/2] + values[(len(xs)-1)/2]) / 2
}

func ratio(t timing) float64 { return t.PeerSeconds / t.Seconds }

var peerNames = strings.NewReplacer("numpy", "NumPy", "scipy", "SciPy", "numba", "Numba", "jax", "JAX", "sklearn", "scikit-learn", "polars", "Polars", "duckdb", "DuckDB")

func milliseconds(seconds float64) string {
	switch {
	case seconds == 0:
		return "-"
	case seconds < 0.1:
		return fmt.Sprintf("%.1f ms", 1000*seconds)
	}
	return fmt.Sprintf("%.0f ms", 1000*seconds)
}

// table returns Markdown. The limits are the best that any app's profile measured.
func table(rows []row) string {
	bytes := slices.Max(sorted(rows, func(r row) float64 { return r.limits.Bytes }))
	flops := slices.Max(sorted(rows, func(r row) float64 { return r.limits.Flops }))
	var b strings.Builder
	b.WriteString("\n| App | Kiln | Plain Go | Fastest peer | Speed-up over it | Range | Share of a limit | First compile | Peak memory |\n")
	b.WriteString(strings.Repeat("|---", 9) + "|\n")
	logs, losses := 0.0, 0
	for _, r := range rows {
		seconds, speedUp, ratios := median(r.rounds, func(t timing) float64 { return t.Seconds }), median(r.rounds, ratio), sorted(r.rounds, ratio)
		verdict := fmt.Sprintf("**%.2fx**", speedUp)
		if logs += math.Log(speedUp); speedUp < 1 {
			verdict, losses = verdict+", a loss", losses+1
		}
		limit, share := "memory", r.bytes/seconds/bytes
		if arithmetic := r.flops / seconds / flops; arithmetic > share {
			limit, share = "arithmetic", arithmetic
		}
		var peers []string
		for _, t := range r.rounds {
			peers = append(peers, peerNames.Replace(t.FastestPeer))
		}
		slices.Sort(peers)
		fmt.Fprintf(&b, "| `%s` | %s | %s | %s, %s | %s | %.2f to %.2f | %.0f%% of %s | %.2f s | %.0f MB |\n", r.app, milliseconds(seconds),
			milliseconds(median(r.rounds, func(t timing) float64 { return t.Plain })),
			strings.Join(slices.Compact(peers), " or "), milliseconds(median(r.rounds, func(t timing) float64 { return t.PeerSeconds })),
			verdict, ratios[0], ratios[len(ratios)-1], 100*share, limit, r.rounds[0].Compile,
			median(r.rounds, func(t timing) float64 { return float64(t.PeakBytes[0]) })/1e6)
	}
	fmt.Fprintf(&b, "\nThe geometric mean is **%.2fx**, and Kiln loses %d of %d. Each row is the median of %d rounds. The limits were %.0f GB/s and %.0f GFLOP/s in `float64`.\n\n",
		math.Exp(logs/float64(len(rows))), losses, len(rows), len(rows[0].rounds), bytes/1e9, flops/1e9)
	return b.String()
}
