package stage

// A State is a variable or a buffer. Both get the method from a field that they embed, so it is no part of their API.
type State interface{ cell() Value }

// CellOf returns the node that made s.
func CellOf(s State) Value { return s.cell() }

// Var is the underlying type of ops.VarOf.
type Var struct{ variable }

type variable struct{ made Value }

func (v variable) cell() Value { return v.made }

// VarAt returns the variable that a node has made.
func VarAt(cell Value) Var { return Var{variable{cell}} }

// Buffer is the underlying type of ops.Buffer.
type Buffer[T any] struct{ view }

type view struct{ span Span }

func (v view) cell() Value { return v.span.Root }

// A Span is the elements of a buffer that a view of it has.
type Span struct {
	Root, Start, Length Value
	Part                *Part
}

// BufferOf gives s the static type of element T, which the caller vouches for.
func BufferOf[T any](s Span) Buffer[T] { return Buffer[T]{view{s}} }

// SpanOf is the inverse of BufferOf.
func SpanOf[T any](b Buffer[T]) Span { return b.span }
