package service

import (
	"reflect"

	"github.com/kiln-dsl/kiln/codegen"
)

// An Export is a function that is compiled ahead of time.
type Export struct {
	Name            string
	ParamNames      []string
	Params, Results []reflect.Type
	Mutable         []bool // for each parameter, whether it is a slice that the function writes
	Shared          []bool // whether it may overlap others of these, in which case another variant must run

	// Generate compiles one variant. Each has a plan of its own.
	Generate func(Variant) (*codegen.Program, error)
}

// MayOverlap reports whether e needs a variant for arguments that overlap.
func (e Export) MayOverlap() bool {
	shared, written := 0, false
	for i, isShared := range e.Shared {
		if isShared {
			shared, written = shared+1, written || e.Mutable[i]
		}
	}
	return shared > 1 && written
}

// A Variant is one of the forms in which an [Export] is compiled.
type Variant struct {
	Target      codegen.Target
	VectorBytes int
	StackBytes  int
	Preemptible bool // as in [codegen.Options]
	Overlapping bool // some mutable argument overlaps another, and both are shared
}
