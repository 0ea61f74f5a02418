package llprint

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/kiln-dsl/kiln/codegen/internal/kir"
	"github.com/kiln-dsl/kiln/ir"
)

// A value is an operand: a constant, or the name of a result.
type value struct {
	typ  kir.Type
	text string
}

// String returns the operand after its type.
func (v value) String() string { return typ(v.typ) + " " + v.text }

func list(values []value) string {
	texts := make([]string, len(values))
	for i, v := range values {
		texts[i] = v.String()
	}
	return strings.Join(texts, ", ")
}

// width returns the bits of a lane.
func width(t kir.Type) int {
	if t.Kind == ir.Bool {
		return 1
	}
	return 8 * t.Size()
}

func typ(t kir.Type) string {
	switch t.Kind {
	case kir.Pointer.Kind:
		return inLanes(t, "ptr")
	case ir.Float32:
		return inLanes(t, "float")
	case ir.Float64:
		return inLanes(t, "double")
	}
	return inLanes(t, "i"+strconv.Itoa(width(t)))
}

func inLanes(t kir.Type, elem string) string {
	if t.Lanes == 0 {
		return elem
	}
	return fmt.Sprintf("<%d x %s>", t.Lanes, elem)
}

// intrinsic returns the name of an intrinsic's form for a type of floats.
func intrinsic(name string, t kir.Type) string {
	if t.Lanes == 0 {
		return fmt.Sprintf("llvm.%s.f%d", name, width(t))
	}
	return fmt.Sprintf("llvm.%s.v%df%d", name, t.Lanes, width(t))
}

func scalarOf(t kir.Type) kir.Type { return kir.Type{Kind: t.Kind} }

func int32Of(n int) value { return constant(kir.Type{Kind: ir.Int32}, uint64(n)) }

// constant has the bits in every lane. They are as for [ir.Node.Imm].
func constant(t kir.Type, bits uint64) value {
	switch {
	case t.Lanes > 0 && bits == 0:
		return value{t, "zeroinitializer"}
	case t.Lanes > 0:
		return vector(slices.Repeat([]value{constant(scalarOf(t), bits)}, t.Lanes))
	case t.Kind == ir.Bool:
		return value{t, strconv.FormatBool(bits != 0)}
	case t.Kind == kir.Pointer.Kind && bits == 0:
		return value{t, "null"}
	case t.Kind == kir.Pointer.Kind:
		return value{t, fmt.Sprintf("inttoptr (%v to ptr)", constant(kir.Int, bits))}
	case t.Kind.IsFloat():
		return value{t, floatLiteral(ir.FloatValue(t.Kind, bits))}
	}
	unused := 64 - width(t)
	return value{t, strconv.FormatInt(int64(bits)<<unused>>unused, 10)}
}

// vector returns a vector of constants.
func vector(lanes []value) value {
	return value{kir.Type{Kind: lanes[0].typ.Kind, Lanes: len(lanes)}, "<" + list(lanes) + ">"}
}

// floatLiteral spells either kind of float as a double, which LLVM narrows if that is exact.
func floatLiteral(v float64) string {
	if math.IsNaN(v) {
		return "0x7FF8000000000000"
	} else if math.IsInf(v, 0) {
		return fmt.Sprintf("0x%X", math.Float64bits(v))
	}
	digits, exponent, scaled := strings.Cut(strconv.FormatFloat(v, 'g', -1, 64), "e")
	if !strings.Contains(digits, ".") {
		digits += ".0"
	}
	if scaled {
		return digits + "e" + exponent
	}
	return digits
}
