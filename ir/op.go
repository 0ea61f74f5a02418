package ir

// An Op is what a node does. The comments give operands, then regions in braces.
type Op uint8

// The operations. Their numbers never change, so those of later releases come last.
const (
	OpConst  Op = iota // the scalar in Imm, or the zero of any other type
	OpData             // a constant slice
	OpParam            // parameter of a block
	OpResult           // node: its result number Imm
	OpWorld            // the key of effects that are seen outside the program

	OpAdd
	OpSub
	OpMul
	OpMulHigh // the upper half of the product of two Uint64
	OpDiv     // an integer divisor has been checked
	OpRem
	OpMin
	OpMax
	OpAnd
	OpOr
	OpXor
	OpShl // x, count: the count is a Uint64
	OpShr
	OpEq
	OpNe
	OpLt
	OpLe
	OpNeg
	OpNot
	OpAbs
	OpSqrt
	OpFloor
	OpCeil
	OpTrunc
	OpFMA
	OpSelect // cond, then, else
	OpConvert
	OpBitcast

	OpExp
	OpLog
	OpErf
	OpTanh
	OpSin
	OpCos
	OpPow

	OpGuard      // x, ok, details...: x, or a trap
	OpCheckIndex // i, n: i, or a trap unless 0 <= i < n
	OpAgree      // x, y: x, once y, which equals it, is known
	OpAfter      // x, y: x, unless computing y traps
	OpPin        // x: x, but not before this block is entered
	OpRare       // cond: cond, which seldom holds
	OpOffload    // additions, bytes stored (Float64s): as the condition of an OpIf, whether devices should run its first branch

	OpStruct   // fields...
	OpField    // x: its field number Imm
	OpLen      // xs
	OpIndex    // xs, i: unchecked; the part of the element at byte Imm, or a vector from it on
	OpAddress  // xs, i: where byte Imm of the element is
	OpView     // xs, start, length: unchecked
	OpElements // array: a slice of them
	OpSliceAt  // address, length: unchecked
	OpWord     // bytes, i: unchecked; the little-endian integer that starts there

	OpBytes   // s: the bytes of a string
	OpString  // bytes: their string; they are part of another, or constant
	OpCompare // s, t: -1, 0 or 1
	OpFind    // s, t: where t first occurs in s, or -1
	OpSame    // x, y: whether they are one key, as all NaNs are
	OpHash    // x: a Uint64 that is equal for the same keys

	OpPack  // lanes...: a vector
	OpLane  // v: its lane number Imm
	OpLanes // vectors...: the op in Imm on each lane; a shift has a constant count

	OpNewVar    // init
	OpGetVar    // var
	OpSetVar    // var, x
	OpNewBuffer // n: Imm has the flags Zeroed, OnStack and Contended
	OpBorrow    // param: the caller's slice as a buffer
	OpThaw      // xs: a buffer that holds a copy
	OpFreeze    // buffer, start, length: a copy
	OpSeal      // buffer: its memory as a slice, of which no element is read once it has been written again
	OpRelease   // buffer: its memory, for one OpClaim or OpAppend, perhaps across a block's edge; the buffer is not used again
	OpClaim     // memory: a buffer in that same memory; the two may differ in their types of element
	OpAppend    // memory, start, length, x: as OpClaim, with x after that part of it; if that is at its end, it grows
	OpLoad      // buffer, i: as OpIndex
	OpStore     // buffer, i, x: sets the part of the element at byte Imm, or the elements that x spans
	OpAtomicAdd // buffer, i, x: adds to a number that other iterations may add to
	OpExchange  // buffer, i, old, new: the integer that was there, which is replaced atomically if it is old
	OpPrefetch  // buffer or slice, i: a hint that the element will soon be used; any i will do
	OpPrint     // at most one value for the format in Text; Imm is 1 at the end of a statement
	OpAssert    // ok

	OpIf       // cond {then} {else}
	OpFor      // n, state... {i, state... -> state...}: it and OpWhile have an [Order]
	OpWhile    // state... {state... -> cond} {state... -> state...}
	OpCall     // arguments...
	OpExternal // argument: a call of Go code
	OpForeign  // arguments...: a call of C code
	OpDef      // operands... {-> result}: an operation of a DSL, and its lowering
	OpNative   // scalars...: the expression in Text, in the language of the target

	OpTabulate // n {i -> y}
	OpMap      // n, slices... {elements... -> y}
	OpFilter   // n, xs {x -> keep}
	OpFlatMap  // n, xs {x -> ys}
	OpReduce   // n, xs, identity {a, b -> c}
	OpArgMin   // n, xs: -1 if there is no element
	OpArgMax
	OpScan         // n, xs, identity {a, b -> c}
	OpFoldLeft     // n, xs, start {total, x -> total}: Imm may be [Additive]
	OpForeach      // n {i}
	OpSort         // n, xs {x -> keys...}: bit k of Imm is set if key k descends
	OpTopK         // n, xs, k {x -> keys...}: the first k of that sort
	OpGroupBy      // n, xs {x -> key}
	OpGroupReduce  // n, xs {x -> key, value} {a, b -> c}
	OpBucketReduce // n, xs, size, identity {x -> checked index, value} {a, b -> c}

	OpLoop  // n, the sinks' operands... {i, sinks...} {merge}...: what the patterns are lowered to
	OpEmit  // sink, columns...
	OpFold  // sink {accumulators... -> accumulators...}
	OpOrder // n, rows: sorted, with Imm as for OpSort; the keys of a tuple are its fields but the last
)

// The flags of a buffer.
const (
	Zeroed    = 1 << iota
	OnStack   // it has a small constant length, and is never sealed
	Contended // iterations of an inner loop may update one cell, and rely on running in order
	Lifted    // it stands for a slice of plain Go
	Overlaps  // it is borrowed, and may share memory with others that have this flag
)

// Additive marks an OpFoldLeft that starts at zero and adds to its total, so that parts of xs may
// be folded apart, and their totals added.
const Additive = 1

// traits are facts about an op. Those up to unique also hold for a node whose regions have them.
type traits uint16

const (
	pinned    traits = 1 << iota // may not run where the source would not run it
	asserts                      // must run even if nothing uses it
	prints                       // writes output, or calls code that is not pure
	iterates                     // may take long
	parallel                     // has independent iterations
	diverges                     // may crash or never end, so it waits for the assertions before it
	joint                        // all ranks run it together
	unique                       // gives memory that will be written, so one run cannot stand for two
	repeats                      // runs its regions many times
	commutes                     // the two operands may be swapped
	reads                        // reads the key that is its first operand
	writes                       // writes the key that is its first operand
	allocates                    // is a new key
	lanewise                     // maps scalars to a scalar
	forwards                     // gives its first operand, if anything

	inherited = pinned | asserts | prints | iterates | parallel | diverges | joint | unique
	pattern   = pinned | iterates | repeats | parallel
	variadic  = -1
)

var opTable = [...]struct {
	name   string
	arity  int
	cost   int
	traits traits
}{
	OpConst:  {"const", 0, 0, 0},
	OpData:   {"data", 0, 0, 0},
	OpParam:  {"param", 0, 0, 0},
	OpResult: {"result", 1, 0, 0},
	OpWorld:  {"world", 0, 0, 0},

	OpAdd:     {"add", 2, 1, lanewise | commutes},
	OpSub:     {"sub", 2, 1, lanewise},
	OpMul:     {"mul", 2, 1, lanewise | commutes},
	OpMulHigh: {"mulhigh", 2, 2, lanewise | commutes},
	OpDiv:     {"div", 2, 10, lanewise},
	OpRem:     {"rem", 2, 10, lanewise},
	OpMin:     {"min", 2, 3, lanewise | commutes},
	OpMax:     {"max", 2, 3, lanewise | commutes},
	OpAnd:     {"and", 2, 1, lanewise | commutes},
	OpOr:      {"or", 2, 1, lanewise | commutes},
	OpXor:     {"xor", 2, 1, lanewise | commutes},
	OpShl:     {"shl", 2, 1, lanewise},
	OpShr:     {"shr", 2, 1, lanewise},
	OpEq:      {"eq", 2, 1, lanewise | commutes},
	OpNe:      {"ne", 2, 1, lanewise | commutes},
	OpLt:      {"lt", 2, 1, lanewise},
	OpLe:      {"le", 2, 1, lanewise},
	OpNeg:     {"neg", 1, 1, lanewise},
	OpNot:     {"not", 1, 1, lanewise},
	OpAbs:     {"abs", 1, 1, lanewise},
	OpSqrt:    {"sqrt", 1, 12, lanewise},
	OpFloor:   {"floor", 1, 1, lanewise},
	OpCeil:    {"ceil", 1, 1, lanewise},
	OpTrunc:   {"trunc", 1, 1, lanewise},
	OpFMA:     {"fma", 3, 1, lanewise},
	OpSelect:  {"select", 3, 1, lanewise},
	OpConvert: {"convert", 1, 1, lanewise},
	OpBitcast: {"bitcast", 1, 0, lanewise},

	OpExp:  {"exp", 1, 25, lanewise},
	OpLog:  {"log", 1, 35, lanewise},
	OpErf:  {"erf", 1, 60, lanewise},
	OpTanh: {"tanh", 1, 50, lanewise},
	OpSin:  {"sin", 1, 40, lanewise},
	OpCos:  {"cos", 1, 40, lanewise},
	OpPow:  {"pow", 2, 100, lanewise},

	OpGuard:      {"guard", variadic, 1, pinned | forwards},
	OpCheckIndex: {"checkindex", 2, 1, pinned | forwards},
	OpAgree:      {"agree", 2, 0, forwards},
	OpAfter:      {"after", 2, 0, forwards},
	OpPin:        {"pin", 1, 0, pinned | forwards},
	OpRare:       {"rare", 1, 0, 0},
	OpOffload:    {"offload", 2, 0, pinned},

	OpStruct:   {"struct", variadic, 0, 0},
	OpField:    {"field", 1, 0, 0},
	OpLen:      {"len", 1, 0, 0},
	OpIndex:    {"index", 2, 1, 0},
	OpAddress:  {"address", 2, 1, 0},
	OpView:     {"view", 3, 1, 0},
	OpElements: {"elements", 1, 1, 0},
	OpSliceAt:  {"sliceat", 2, 0, 0},
	OpWord:     {"word", 2, 1, 0},

	OpBytes:   {"bytes", 1, 0, 0},
	OpString:  {"string", 1, 0, 0},
	OpCompare: {"compare", 2, 20, 0},
	OpFind:    {"find", 2, 100, 0},
	OpSame:    {"same", 2, 10, 0},
	OpHash:    {"hash", 1, 12, 0},

	OpPack:  {"pack", variadic, 1, 0},
	OpLane:  {"lane", 1, 1, 0},
	OpLanes: {"lanes", variadic, 1, 0},

	OpNewVar:    {"newvar", 1, 0, pinned | allocates},
	OpGetVar:    {"getvar", 1, 0, pinned | reads},
	OpSetVar:    {"setvar", 2, 0, pinned | writes},
	OpNewBuffer: {"newbuffer", 1, 20, pinned | allocates},
	OpBorrow:    {"borrow", 1, 0, pinned | allocates},
	OpThaw:      {"thaw", 1, 20, pinned | allocates},
	OpFreeze:    {"freeze", 3, 20, pinned | reads},
	OpSeal:      {"seal", 1, 0, pinned | reads},
	OpRelease:   {"release", 1, 0, pinned | writes | unique},
	OpClaim:     {"claim", 1, 0, pinned | allocates},
	OpAppend:    {"append", 4, 4, pinned | allocates},
	OpLoad:      {"load", 2, 1, pinned | reads},
	OpStore:     {"store", 3, 1, pinned | writes},
	OpAtomicAdd: {"atomicadd", 3, 20, pinned | writes},
	OpExchange:  {"exchange", 4, 20, pinned | writes},
	OpPrefetch:  {"prefetch", 2, 1, pinned},
	OpPrint:     {"print", variadic, 500, pinned | prints},
	OpAssert:    {"assert", 1, 1, pinned | asserts},

	OpIf:       {"if", 1, 1, 0},
	OpFor:      {"for", variadic, 1, pinned | iterates | repeats},
	OpWhile:    {"while", variadic, 1, pinned | iterates | repeats | diverges},
	OpCall:     {"call", variadic, 50, pinned | iterates | diverges},
	OpExternal: {"external", variadic, 500, pinned},
	OpForeign:  {"foreign", variadic, 50, pinned | diverges},
	OpDef:      {"def", variadic, 0, 0},
	OpNative:   {"native", variadic, 2, 0},

	OpTabulate:     {"tabulate", 1, 1, pattern},
	OpMap:          {"map", variadic, 1, pattern},
	OpFilter:       {"filter", 2, 1, pattern},
	OpFlatMap:      {"flatmap", 2, 1, pattern},
	OpReduce:       {"reduce", 3, 1, pattern},
	OpArgMin:       {"argmin", 2, 1, pattern},
	OpArgMax:       {"argmax", 2, 1, pattern},
	OpScan:         {"scan", 3, 1, pattern},
	OpFoldLeft:     {"foldleft", 3, 1, pattern},
	OpForeach:      {"foreach", 1, 1, pattern},
	OpSort:         {"sort", 2, 1, pattern},
	OpTopK:         {"topk", 3, 1, pattern},
	OpGroupBy:      {"groupby", 2, 1, pattern},
	OpGroupReduce:  {"groupreduce", 2, 1, pattern},
	OpBucketReduce: {"bucketreduce", 4, 1, pattern},

	OpLoop:  {"loop", variadic, 1, pattern},
	OpEmit:  {"emit", variadic, 1, pinned | writes},
	OpFold:  {"fold", 1, 0, pinned | writes},
	OpOrder: {"order", 2, 5000, pinned | iterates | parallel},
}

// String returns the name under which op is printed.
func (op Op) String() string { return opTable[op].name }

// Cost estimates the work of op alone, in additions.
func (op Op) Cost() int { return opTable[op].cost }

// Commutes reports whether the two operands of op may be swapped.
func (op Op) Commutes() bool { return op.is(commutes) }

// IsLanewise reports whether op is a pure function from scalars to a scalar.
func (op Op) IsLanewise() bool { return op.is(lanewise) }

// IsMath reports whether op is a transcendental function.
func (op Op) IsMath() bool { return OpExp <= op && op <= OpPow }

// Forwards reports whether op gives its first operand, once something has been checked or reached.
func (op Op) Forwards() bool { return op.is(forwards) }

// Allocates reports whether op makes a variable or a buffer.
func (op Op) Allocates() bool { return op.is(allocates) }

// Iterates reports whether op is a loop of any kind.
func (op Op) Iterates() bool { return op.is(repeats) }

func (op Op) is(t traits) bool { return opTable[op].traits&t != 0 }
