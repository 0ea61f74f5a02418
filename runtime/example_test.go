//go:build (linux || darwin) && (amd64 || arm64) && !android && !kiln_nonative

package runtime_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"reflect"
	"unsafe"

	"go.uber.org/zap"

	"github.com/kiln-dsl/kiln"
	"github.com/kiln-dsl/kiln/codegen"
	"github.com/kiln-dsl/kiln/ir"
	"github.com/kiln-dsl/kiln/ops"
	"github.com/kiln-dsl/kiln/runtime"
)

// These are the steps of kiln.Compile1 and of a call, without their checks.
func ExampleLoad() {
	ctx, machine := context.Background(), runtime.ThisMachine()
	program, err := kiln.Lower(ctx, ops.Sum[[]int])
	if err != nil {
		log.Fatal(err)
	}
	code := codegen.Generate(program, codegen.Options{Target: codegen.C, VectorBytes: machine.VectorBytes, StackBytes: machine.StackBytes})

	xs, sum := []int{1, 2, 3}, 0
	signature := runtime.Signature{
		Params: []*ir.Type{ir.TypeOf(reflect.TypeOf(xs))}, Results: []*ir.Type{ir.TypeOf(reflect.TypeOf(sum))}, Mutable: []bool{false},
	}
	e, err := runtime.Load(ctx, code, signature, runtime.Config{Threads: 1, MemoryLimit: machine.MemoryLimit, Output: os.Stdout, Logger: zap.NewNop()})
	if err != nil {
		log.Fatal(err)
	}
	err = e.Call(ctx, []unsafe.Pointer{unsafe.Pointer(&xs)}, []unsafe.Pointer{unsafe.Pointer(&sum)}, false)
	fmt.Println(sum, err, e.Close())
	// Output: 6 <nil> <nil>
}
