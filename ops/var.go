package ops

import (
	"github.com/kiln-dsl/kiln/internal/stage"
	"github.com/kiln-dsl/kiln/ir"
	"github.com/kiln-dsl/kiln/lms"
)

// A VarOf is a variable that holds a value of the staged type S. Make one with [NewVar].
type VarOf[S lms.Staged[S, T], T any] stage.Var

// A Var is a variable that holds a Rep[T].
type Var[T any] = VarOf[Rep[T], T]

// NewVar returns a variable that holds init. A parallel body may read a variable from outside it,
// but not set it.
func NewVar[S lms.Staged[S, T], T any](init S) VarOf[S, T] {
	b, args := begin(untyped(init.Rep()))
	return VarOf[S, T](stage.VarAt(b.Value(b.Apply(ir.OpNewVar, args[0]))))
}

// Get returns the value that v holds now.
func (v VarOf[S, T]) Get() S { return wrap[S](apply[T](ir.OpGetVar, stage.CellOf(v))) }

// Set makes v hold x.
func (v VarOf[S, T]) Set(x S) {
	value := untyped(x.Rep())
	b := stage.Begin(stage.CellOf(v))
	b.Apply(ir.OpSetVar, b.Writable(stage.CellOf(v)), b.Node(value))
}

// String returns the code that has made v and set it so far, as a Rep's String does.
func (v VarOf[S, T]) String() string { return stage.Code(stage.CellOf(v)) }
