package optiql

import (
	"fmt"
	"math"
	"math/big"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/kiln-dsl/kiln/dsls/optiql/internal/exact"
	"github.com/kiln-dsl/kiln/dsls/optiql/internal/plan"
	"github.com/kiln-dsl/kiln/dsls/table"
)

var (
	boolType   = table.Type{Kind: table.BoolKind}
	intType    = table.Type{Kind: table.IntKind}
	floatType  = table.Type{Kind: table.FloatKind}
	dateType   = table.Type{Kind: table.DateKind}
	timeType   = table.Type{Kind: table.TimeKind}
	stringType = table.Type{Kind: table.StringKind}

	numbers = []table.Kind{table.IntKind, table.DecimalKind, table.FloatKind}
	moments = []table.Kind{table.DateKind, table.TimeKind}
)

func decimalType(scale int) table.Type { return table.Type{Kind: table.DecimalKind, Scale: scale} }

func null(t table.Type) *plan.Expr { return plan.NewExpr(plan.Literal, t, nil) }

// constant returns a Go value as a plan has it, and its type.
func constant(v any) (any, table.Type, error) {
	whole := func(n int64) table.Int128 { return exact.Int128(big.NewInt(n)) }
	switch x := v.(type) {
	case nil:
		return nil, table.Type{}, nil
	case table.Date:
		return whole(int64(x)), dateType, nil
	case time.Time:
		if !time.UnixMicro(x.UnixMicro()).Equal(x.Truncate(time.Microsecond)) {
			return nil, timeType, fmt.Errorf("the time %v is out of range", x)
		}
		return whole(x.UnixMicro()), timeType, nil
	case table.Decimal:
		if _, ok := x.Rescale(x.Scale); !ok {
			return nil, table.Type{}, fmt.Errorf("a decimal has up to %d digits, and no negative scale", table.MaxDigits)
		}
		return x.Unscaled, decimalType(x.Scale), nil
	}
	switch x := reflect.ValueOf(v); {
	case x.CanInt():
		return whole(x.Int()), intType, nil
	case x.CanUint() && x.Uint() <= math.MaxInt64:
		return whole(int64(x.Uint())), intType, nil
	case x.CanUint():
		return table.Int128{Lo: x.Uint()}, decimalType(0), nil
	case x.CanFloat():
		return x.Float(), floatType, nil
	case x.Kind() == reflect.Bool:
		return x.Bool(), boolType, nil
	case x.Kind() == reflect.String:
		return x.String(), stringType, nil
	}
	return nil, table.Type{}, fmt.Errorf("a %T is not a value that a column can hold", v)
}

// asWritten returns the decimal that a float was written as, if that is short.
func asWritten(x float64) (table.Decimal, bool) {
	const digits = 15 // so few survive the trip through a float, both ways
	significand, _, _ := strings.Cut(strconv.FormatFloat(math.Abs(x), 'e', -1, 64), "e")
	d, err := table.ParseDecimal(strconv.FormatFloat(x, 'f', -1, 64))
	return d, err == nil && len(significand) <= len(".")+digits
}

// reread returns a constant as one of the type t, if it is text for a date or a time, or a float
// that was written as a decimal.
func reread(v any, t table.Type) (_ any, ok bool, _ error) {
	if x, isFloat := v.(float64); isFloat && t.Kind == table.DecimalKind {
		d, ok := asWritten(x)
		return d, ok, nil
	}
	text, isText := v.(string)
	if !isText || !slices.Contains(moments, t.Kind) {
		return v, false, nil
	}
	if day, err := time.Parse(time.DateOnly, text); err == nil {
		return table.NewDate(day.Date()), true, nil
	}
	for _, layout := range []string{time.RFC3339, time.DateTime, "2006-01-02T15:04:05", "2006-01-02 15:04", "2006-01-02T15:04"} {
		if moment, err := time.Parse(layout, text); err == nil {
			return moment, true, nil
		}
	}
	return nil, false, fmt.Errorf("%q is not a date such as 2006-01-02, or a time such as 2006-01-02 15:04:05", text)
}

func (b *binder) literal(v any) *plan.Expr {
	value, t, err := constant(v)
	b.must(err)
	return plan.NewExpr(plan.Literal, t, value)
}

// beside returns x as it is meant next to a value of the type t.
func (b *binder) beside(x *plan.Expr, t table.Type) *plan.Expr {
	switch {
	case x.Op != plan.Literal:
		return x
	case x.Value == nil:
		return null(t)
	}
	v, ok, err := reread(x.Value, t)
	if b.must(err); ok {
		return b.literal(v)
	}
	return x
}

// want checks that x has one of some kinds. A bare null gets the first.
func (b *binder) want(x *plan.Expr, role string, kinds ...table.Kind) *plan.Expr {
	if x = b.beside(x, table.Type{Kind: kinds[0]}); !slices.Contains(kinds, x.Type.Kind) {
		b.fail("%s cannot be %v, which has the type %v", role, x, x.Type)
	}
	return x
}

// unify brings some expressions to one type, which loses nothing unless it is float.
func (b *binder) unify(verb string, xs ...*plan.Expr) []*plan.Expr {
	var t table.Type
	for i := range xs {
		for _, y := range xs {
			if y.Op != plan.Literal || y.Value != nil {
				xs[i] = b.beside(xs[i], y.Type)
			}
		}
	}
	for _, x := range xs {
		among := func(kinds []table.Kind) bool {
			return slices.Contains(kinds, t.Kind) && slices.Contains(kinds, x.Type.Kind)
		}
		switch {
		case t.Kind == 0 || t == x.Type:
			t = x.Type
		case x.Op == plan.Literal && x.Value == nil:
		case among(moments):
			t = timeType
		case !among(numbers):
			hint := ""
			if slices.ContainsFunc(xs, func(x *plan.Expr) bool { return x.Op == plan.Literal && x.Type.Kind == table.StringKind }) {
				hint = "; a string is a constant here, so write Col for a column"
			}
			b.fail("cannot %s %v, of the type %v, and %v, of the type %v%s", verb, xs[0], xs[0].Type, x, x.Type, hint)
		case t == floatType || x.Type == floatType:
			t = floatType
		default:
			t = decimalType(max(t.Scale, x.Type.Scale))
		}
	}
	if t.Kind == 0 {
		t = intType
	}
	for i, x := range xs {
		xs[i] = b.cast(x, t)
	}
	return xs
}

// comparable is unify for two values that are only compared, so that one may be too large for the other's scale.
func (b *binder) comparable(x, y *plan.Expr) []*plan.Expr {
	xs := b.unify("compare", x, y)
	for i, z := range xs {
		if z != x && z != y && z.Op == plan.Cast && z.Type.Kind == table.DecimalKind {
			xs[i] = b.node(plan.Cast, z.Type, plan.Saturating{}, z.Args...)
		}
	}
	return xs
}

func (b *binder) cast(x *plan.Expr, t table.Type) *plan.Expr {
	n, known := x.Value.(table.Int128)
	d := table.Decimal{Unscaled: n, Scale: x.Type.Scale}
	scaled, fits := d.Rescale(t.Scale)
	switch {
	case x.Type == t:
		return x
	case x.Op == plan.Literal && x.Value == nil:
		return null(t)
	case known && t == floatType:
		return b.literal(d.Float64())
	case known && t.Kind == table.DecimalKind && fits:
		return b.literal(scaled)
	}
	return b.node(plan.Cast, t, nil, x)
}
