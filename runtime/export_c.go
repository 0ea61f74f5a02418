package runtime

import (
	"github.com/kiln-dsl/kiln/codegen"
	"github.com/kiln-dsl/kiln/internal/sealed"
	"github.com/kiln-dsl/kiln/internal/service"
	"github.com/kiln-dsl/kiln/ir"
	"github.com/kiln-dsl/kiln/runtime/internal/clib"
)

// cStackBytes is what nested calls may take in a C library, which finds them a stack that has it.
const cStackBytes = 4 << 20

func (services) ExportC(name string, exports []service.Export, target codegen.Target) (map[string][]byte, error) {
	kernels := clib.Kernels{Preamble: preamble(codegen.C)}
	if target == codegen.LLVM {
		kernels.LLVMPreamble = preamble(target)
	} else {
		target = codegen.C
	}
	functions := make([]clib.Function, len(exports))
	for i, e := range exports {
		f := clib.Function{Name: e.Name, Results: e.Results}
		for k, t := range e.Params {
			f.Params = append(f.Params, clib.Param{Name: e.ParamNames[k], Type: t, Mutable: e.Mutable[k], Shared: e.Shared[k]})
		}
		variants := []clib.Variant{{}, {AVX2: true}}
		if e.MayOverlap() {
			variants = append(variants, clib.Variant{Overlapping: true}, clib.Variant{AVX2: true, Overlapping: true})
		}
		for _, v := range variants {
			if err := compileC(e, &v, target); err != nil {
				return nil, err
			}
			f.Variants = append(f.Variants, v)
		}
		functions[i] = f
	}
	return clib.Generate(name, kernels, functions)
}

// preamble returns what every source begins with, which is all that an empty program has.
func preamble(target codegen.Target) string {
	return codegen.Generate(ir.NewGraph(), codegen.Options{Target: target}).Source()
}

// compileC fills in a variant that says only what it is for.
func compileC(e service.Export, v *clib.Variant, target codegen.Target) error {
	vectorBytes := 16
	if v.AVX2 {
		vectorBytes = 32
	}
	code, err := e.Generate(service.Variant{Target: target, VectorBytes: vectorBytes, StackBytes: cStackBytes, Overlapping: v.Overlapping})
	if err != nil {
		return err
	}
	p := &program{plan: sealed.Open(code.Plan())}
	p.lower()
	v.Source, v.StackBytes, v.Plan, v.Lowered, v.Sites = code.Source(), cStackBytes, p.plan, p.lowered, p.sites
	return nil
}
