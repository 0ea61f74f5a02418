package lift_test

import (
	"context"
	"errors"
	"strings"
	"testing"

	"github.com/kiln-dsl/kiln"
	"github.com/kiln-dsl/kiln/internal/numbers/decimal"
	"github.com/kiln-dsl/kiln/internal/numbers/dual"
	"github.com/kiln-dsl/kiln/internal/oracle"
	"github.com/kiln-dsl/kiln/kilntest"
	"github.com/kiln-dsl/kiln/lift"
	"github.com/kiln-dsl/kiln/ops"
)

// A span is staged as one word, in which its zero is not zero.
type span struct{ Lo, Hi int32 }

type packed struct{ word ops.Rep[int64] }

var lo, hi = ops.FieldOf(func(s *span) *int32 { return &s.Lo }), ops.FieldOf(func(s *span) *int32 { return &s.Hi })

func (p packed) Rep() ops.Rep[int64]           { return p.word }
func (packed) Wrap(word ops.Rep[int64]) packed { return packed{word} }
func (span) Stage(s ops.Rep[span]) packed      { return packed{}.Construct(lo.Get(s), hi.Get(s)) }
func (p packed) Unstage() ops.Rep[span]        { return ops.Struct(lo.Is(p.FieldLo()), hi.Is(p.FieldHi())) }
func (p packed) FieldLo() ops.Rep[int32]       { return ops.Convert[int32](ops.BitNot(p.word)) }
func (p packed) FieldHi() ops.Rep[int32] {
	return ops.Convert[int32](ops.Shr(ops.BitNot(p.word), ops.Const(32)))
}
func (p packed) WithHi(x ops.Rep[int32]) packed { return p.Construct(p.FieldLo(), x) }
func (p packed) OpEq(q packed) ops.Rep[bool]    { return ops.Eq(p.word, q.word) }
func (s span) Width() int32                     { return s.Hi - s.Lo }
func (p packed) Width() ops.Rep[int32]          { return ops.Sub(p.FieldHi(), p.FieldLo()) }
func (packed) Construct(lo, hi ops.Rep[int32]) packed {
	return packed{ops.BitNot(ops.BitOr(ops.Convert[int64](ops.Convert[uint32](lo)), ops.Shl(ops.Convert[int64](hi), ops.Const(32))))}
}

type labelled struct {
	span
	label int
}

//kiln:lift
func spans(given []labelled, more []span, x int32) (all []span, width int32, same bool) {
	all = make([]span, 2)
	all[1] = span{Hi: x}
	for i := range given {
		given[i].Hi += x
		width += given[i].Width()
		same = same || given[i] == labelled{label: 3}
	}
	return append(all, more...), width, same || all[0] == all[1]
}

func TestMeaningOfFieldsAndConstruction(t *testing.T) {
	t.Parallel()
	twins{spans, stagedSpans}.agree(t, 0)
}

//kiln:lift
func horner[T ~float64](coefficients []T, x T) (y T) {
	for _, c := range coefficients {
		y = y*x + c
	}
	return max(y, -100)
}

//kiln:lift
func slopeOfPolynomial(x float64) (float64, decimal.Number) {
	v := dual.Variable(x)
	coefficients := make([]dual.Number, 3)
	coefficients[0], coefficients[2] = v, 7 // x³ + 7
	return horner(coefficients, v).Derivative(), horner([]decimal.Number{0.1, 0.2}, 1)
}

func TestMeaningsPassThroughGenericsAndSlices(t *testing.T) {
	t.Parallel()
	for _, target := range oracle.Targets() {
		f, err := kiln.Compile[func(context.Context, float64) (float64, decimal.Number, error)](t.Context(), stagedSlopeOfPolynomial, kiln.Target(target))
		if err != nil {
			t.Fatal(err)
		}
		if slope, sum, err := f(t.Context(), 2); slope != 12 || sum != 0.3 || err != nil {
			t.Errorf("%s: got %v, %v, %v", target, slope, sum, err)
		}
	}
}

//kiln:lift
func cube(x dual.Number) dual.Number { return x * x * x }

func TestMeaningsReachStagedCode(t *testing.T) {
	t.Parallel()
	f := kilntest.Compile1(t, func(x ops.Rep[float64]) ops.Rep[float64] {
		return lift.As[dual.Staged](stagedCube(lift.Of[dual.Number](dual.StagedVariable(x)))).Derivative()
	})
	if got, err := f.Call(5); got != 75 || err != nil {
		t.Errorf("got %v, %v", got, err)
	}
}

//kiln:lift
func tooFine(x decimal.Number) decimal.Number {
	return x * 0.00001
}

func TestMeaningRefusesLiteral(t *testing.T) {
	t.Parallel()
	_, err := kiln.Compile1(t.Context(), stagedTooFine)
	if e, ok := errors.AsType[*kiln.StagingError](err); !ok || !strings.Contains(e.Message, "four places") {
		t.Errorf("got %v", err)
	}
}
