// Package kir is the kernel IR: structured, imperative code over scalars, vectors and addresses.
// Every target prints from it.
//
// Its arithmetic is the machine's. Shifts are by less than the width, divisors are neither 0 nor
// -1, converted floats are in range, and there is no minimum, maximum, magnitude or math function.
package kir

import (
	"regexp"

	"github.com/kiln-dsl/kiln/ir"
)

// A Type is a scalar, a vector of scalars, or an address. A vector of Bool is a mask.
type Type struct {
	Kind  ir.Kind
	Lanes int   // 0 for a scalar
	Space Space // that an address is in
}

// Frequent types.
var (
	Bool    = Type{Kind: ir.Bool}
	Int     = Type{Kind: ir.Int64}
	Pointer = Type{Kind: ir.Slice}
)

// Size returns the bytes of one lane in memory.
func (t Type) Size() int {
	if t.Kind == Pointer.Kind {
		return 8
	}
	return t.Kind.Type().Size()
}

// MaskBytes returns the width of a lane of a mask where that is held as integers. It fills a register if it can.
func (t Type) MaskBytes(vectorBytes int) int { return min(vectorBytes/t.Lanes, 8) }

// As returns the type with t's lanes and another kind.
func (t Type) As(k ir.Kind) Type { return Type{Kind: k, Lanes: t.Lanes} }

// A Form is the kind of an expression.
type Form uint8

// The forms.
const (
	Constant  Form = iota // Bits in every lane
	Variable              // Name
	Applied               // Op on Args, lane by lane
	Offset                // Args[0] + Args[1]*Stride + Bytes
	Loaded                // what is at the address Args[0]; it can be assigned to
	Packed                // a vector of Args, or of its one Arg in every lane
	Lane                  // lane number Bits of Args[0]
	AnyLane               // whether the mask Args[0] has a lane set
	SetLanes              // a Uint64 with a bit for each lane that is set in the mask Args[0]
	LowestBit             // the number of the lowest bit that is set in Args[0]
	BitCount              // how many bits are set in Args[0]
	Verbatim              // the code in Name, in which $0 stands for Args[0]
)

// An Expr is an expression. It has no effect, but reads variables and memory where it is used.
type Expr struct {
	Form          Form
	Op            ir.Op
	Type          Type
	Args          []*Expr
	Bits          uint64
	Name          string
	Stride, Bytes int
}

// Operators are the infix ops, as C and Go both spell them.
var Operators = map[ir.Op]string{
	ir.OpAdd: "+", ir.OpSub: "-", ir.OpMul: "*", ir.OpDiv: "/", ir.OpRem: "%",
	ir.OpAnd: "&", ir.OpOr: "|", ir.OpXor: "^", ir.OpShl: "<<", ir.OpShr: ">>",
	ir.OpEq: "==", ir.OpNe: "!=", ir.OpLt: "<", ir.OpLe: "<=",
}

// What every kernel is given. See the Context of the runtime's engine.
var (
	Frame    = &Expr{Form: Variable, Type: Pointer, Name: "frame"}
	Partial  = &Expr{Form: Variable, Type: Pointer, Name: "partial"}
	Buffers  = &Expr{Form: Variable, Type: Pointer, Name: "buffers"}
	Counters = &Expr{Form: Variable, Type: Pointer, Name: "counters"}
	Lo       = &Expr{Form: Variable, Type: Int, Name: "lo"}
	Hi       = &Expr{Form: Variable, Type: Int, Name: "hi"}
)

// Const returns a constant, encoded as for [ir.Node.Imm].
func Const(t Type, bits uint64) *Expr { return &Expr{Form: Constant, Type: t, Bits: bits} }

// Number returns a constant Int.
func Number(v int) *Expr { return Const(Int, uint64(v)) }

// Apply applies a lanewise op to operands of one type, or OpSelect to a condition and those.
func Apply(op ir.Op, args ...*Expr) *Expr {
	t := args[len(args)-1].Type
	switch op {
	case ir.OpEq, ir.OpNe, ir.OpLt, ir.OpLe:
		t = t.As(ir.Bool)
	case ir.OpAdd:
		if y := args[1]; t == Int && y.Form == Constant && y.Bits == 0 {
			return args[0]
		}
	}
	return &Expr{Form: Applied, Op: op, Type: t, Args: args}
}

// Cast applies OpConvert or OpBitcast.
func Cast(op ir.Op, to ir.Kind, x *Expr) *Expr {
	if x.Type.Kind == to {
		return x
	}
	return &Expr{Form: Applied, Op: op, Type: x.Type.As(to), Args: []*Expr{x}}
}

// Address returns base + index*stride + bytes.
func Address(base, index *Expr, stride, bytes int) *Expr {
	return &Expr{Form: Offset, Type: base.Type, Args: []*Expr{base, index}, Stride: stride, Bytes: bytes}
}

// Load returns the value at an address. It may not be a mask.
func Load(t Type, address *Expr) *Expr { return &Expr{Form: Loaded, Type: t, Args: []*Expr{address}} }

// Element returns element i of an array of t's lanes, and the following ones if t is a vector.
func Element(t Type, base, i *Expr) *Expr { return Load(t, Address(base, i, t.Size(), 0)) }

// Word returns the scalar kept in 64-bit word i.
func Word(t Type, base, i *Expr) *Expr { return Load(t, Address(base, i, 8, 0)) }

// Splat returns a vector with x in every lane.
func Splat(x *Expr, lanes int) *Expr {
	t := Type{Kind: x.Type.Kind, Lanes: lanes}
	if x.Form == Constant {
		return Const(t, x.Bits)
	}
	return &Expr{Form: Packed, Type: t, Args: []*Expr{x}}
}

// Pack returns a vector of numbers.
func Pack(lanes []*Expr) *Expr {
	return &Expr{Form: Packed, Type: Type{Kind: lanes[0].Type.Kind, Lanes: len(lanes)}, Args: lanes}
}

// Extract returns one lane of a vector of numbers.
func Extract(x *Expr, lane int) *Expr {
	return &Expr{Form: Lane, Type: Type{Kind: x.Type.Kind}, Args: []*Expr{x}, Bits: uint64(lane)}
}

// Any returns whether a mask has a lane set.
func Any(mask *Expr) *Expr { return &Expr{Form: AnyLane, Type: Bool, Args: []*Expr{mask}} }

// Bitset returns a mask as a Uint64, with the first lane in its lowest bit.
func Bitset(mask *Expr) *Expr {
	return &Expr{Form: SetLanes, Type: Type{Kind: ir.Uint64}, Args: []*Expr{mask}}
}

// Lowest returns the number of the lowest bit that is set in a Uint64, which is not 0.
func Lowest(bits *Expr) *Expr { return &Expr{Form: LowestBit, Type: Int, Args: []*Expr{bits}} }

// Population returns how many bits are set in a Uint64.
func Population(bits *Expr) *Expr { return &Expr{Form: BitCount, Type: Int, Args: []*Expr{bits}} }

// Code returns an expression in the language of the target.
func Code(t Type, code string, args []*Expr) *Expr {
	return &Expr{Form: Verbatim, Type: t, Name: code, Args: args}
}

var placeholder = regexp.MustCompile(`\$\d`)

// Expand returns the code of a Verbatim, with its operands printed into it.
func (x *Expr) Expand(operand func(*Expr) string) string {
	return placeholder.ReplaceAllStringFunc(x.Name, func(name string) string { return operand(x.Args[name[1]-'0']) })
}
