package learn

import (
	"cmp"
	"context"
	"fmt"
	"math/rand/v2"
	"slices"

	"github.com/kiln-dsl/kiln"
	"github.com/kiln-dsl/kiln/dsls/optiml"
	"github.com/kiln-dsl/kiln/ops"
)

// RBM trains a restricted Boltzmann machine with binary units, by one step of contrastive
// divergence. It reads each cell as a probability, so a column that leaves the range from 0 to 1
// is scaled to that. The loss is the mean squared error of the reconstructions.
type RBM struct {
	Hidden   int     // units; 16
	Epochs   int     // 20
	Batch    int     // rows; 16
	Rate     float64 // 0.1
	Seed     uint64
	Progress Progress
}

// A Machine is the result of [RBM].
type Machine struct {
	Weights         Matrix    // a row for each hidden unit
	Visible, Hidden []float64 // biases
	Low, Range      []float64 // a cell x stands for (x - Low) / Range
}

const mostHidden = 1 << 16

func hidden(visible, weights matrix, bias vector) matrix {
	return visible.Times(weights.T()).Plus(bias).Map(optiml.Sigmoid)
}

func diverge(x matrix, batch ops.Rep[[]int], low, span vector, w matrix, a, b vector, rate number, seed ops.Rep[uint64]) (matrix, vector, vector, number) {
	v0 := x.PickRows(batch).Minus(low).Div(span)
	h0 := hidden(v0, w, b)
	noise := optiml.NewMatrix(h0.Rows(), h0.Cols(), func(i, j integer) number {
		return ops.RandomUniform[float64](seed, ops.Add(ops.Mul(i, h0.Cols()), j))
	})
	on := h0.Zip(noise, func(p, u number) number { return ops.Select(ops.Lt(u, p), ops.Const(1.0), ops.Const(0.0)) })
	v1 := on.Times(w).Plus(a).Map(optiml.Sigmoid)
	h1 := hidden(v1, w, b)
	rate = ops.Div(rate, ops.Convert[float64](v0.Rows()))
	// One product serves for h0ᵀv0 - h1ᵀv1.
	change := h0.Above(h1.Map(ops.Neg)).T().Times(v0.Above(v1))
	return w.Plus(change.Scale(rate)), a.Plus(v0.Minus(v1).SumRows().Scale(rate)), b.Plus(h0.Minus(h1).SumRows().Scale(rate)), v0.Minus(v1).Map(square).Sum()
}

// Fit trains a machine on the rows of x.
func (s RBM) Fit(ctx context.Context, x Matrix, opts ...kiln.Option) (*Machine, error) {
	err := cmp.Or(alone(opts), checkSamples(x, x.Rows), checkSetting("Hidden", s.Hidden), checkSetting("Epochs", s.Epochs),
		checkSetting("Batch", s.Batch), checkSetting("Rate", s.Rate))
	if err != nil {
		return nil, err
	}
	if s.Hidden > mostHidden {
		return nil, fmt.Errorf("there can be %d hidden units at most, not %d", mostHidden, s.Hidden)
	}
	type signature = func(ctx context.Context, x Matrix, batch []int, low, span []float64, w Matrix, a, b []float64, rate float64, seed uint64) (
		Matrix, []float64, []float64, float64, error)
	step, err := compile[signature](ctx, opts, program{name: "rbm"}, diverge)
	if err != nil {
		return nil, err
	}
	random := rand.New(rand.NewPCG(s.Seed, 0))
	m := newMachine(x, cmp.Or(s.Hidden, 16), random)
	for epoch := range cmp.Or(s.Epochs, 20) {
		var total, loss float64
		for batch := range slices.Chunk(random.Perm(x.Rows), cmp.Or(s.Batch, 16)) {
			m.Weights, m.Visible, m.Hidden, loss, err = step(ctx, x, batch, m.Low, m.Range, m.Weights, m.Visible, m.Hidden, cmp.Or(s.Rate, 0.1), random.Uint64())
			if total += loss; err != nil {
				return nil, err
			}
		}
		s.Progress.report(epoch+1, total/float64(x.Rows*x.Cols))
	}
	return finished(m, nil)
}

func newMachine(x Matrix, units int, random *rand.Rand) *Machine {
	d := x.Cols
	m := &Machine{Weights: Matrix{Rows: units, Cols: d, Stride: d}, Visible: make([]float64, d), Hidden: make([]float64, units)}
	for range units * d {
		m.Weights.Data = append(m.Weights.Data, 0.01*random.NormFloat64())
	}
	low, high := slices.Clone(x.Row(0)), slices.Clone(x.Row(0))
	for i := range x.Rows {
		for j, cell := range x.Row(i) {
			low[j], high[j] = min(low[j], cell), max(high[j], cell)
		}
	}
	for j := range d {
		if low[j] >= 0 && high[j] <= 1 {
			low[j], high[j] = 0, 1
		}
		m.Low, m.Range = append(m.Low, low[j]), append(m.Range, cmp.Or(high[j]-low[j], 1))
	}
	return m
}

// Predict returns the probability that each hidden unit is on, for each row of x.
func (m *Machine) Predict(ctx context.Context, x Matrix, opts ...kiln.Option) (Matrix, error) {
	if err := checkQuery(m, x); err != nil {
		return Matrix{}, err
	}
	f, err := compile[func(context.Context, Matrix, []float64, []float64, Matrix, []float64) (Matrix, error)](ctx, opts, program{name: "hidden"},
		func(x matrix, low, span vector, w matrix, b vector) matrix {
			return hidden(x.Minus(low).Div(span), w, b)
		})
	if err != nil {
		return Matrix{}, err
	}
	return finite(f(ctx, x, m.Low, m.Range, m.Weights, m.Hidden))
}

// Features returns the number of columns that m takes.
func (m *Machine) Features() int { return m.Weights.Cols }

func (m *Machine) check() error {
	d, units := m.Weights.Cols, m.Weights.Rows
	return cmp.Or(checkRows("Weights", m.Weights, units), checkVector("Hidden", m.Hidden, units),
		checkVector("Visible", m.Visible, d), checkVector("Low", m.Low, d), checkVector("Range", m.Range, d))
}
