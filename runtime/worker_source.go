package runtime

import (
	"embed"
	"fmt"
	"reflect"
	"strings"
	"sync"

	"github.com/kiln-dsl/kiln/runtime/internal/engine"
	"github.com/kiln-dsl/kiln/runtime/internal/toolchain"
)

// workerSource is the packages that a worker is built from, beside its kernels.
//
//go:embed internal/engine internal/memory internal/pool internal/serve internal/wire
var workerSource embed.FS

const importPath = "github.com/kiln-dsl/kiln/runtime"

var workerModule = sync.OnceValues(func() (*toolchain.Module, error) { return toolchain.NewModule(importPath, workerSource) })

// workerMain returns the file that joins a plan and its kernels to those packages.
func workerMain(plan *engine.Plan, kernels []string) string {
	const format = `package main

import (
	"%[1]s/internal/engine"
	"%[1]s/internal/serve"
)

var plan = %s

func main() { serve.Main(plan, []engine.Kernel{%s}) }
`
	var b strings.Builder
	writeLiteral(&b, reflect.ValueOf(plan))
	return fmt.Sprintf(format, importPath, b.String(), strings.Join(kernels, ", "))
}

// writeLiteral writes a part of a plan as Go.
func writeLiteral(b *strings.Builder, v reflect.Value) {
	switch v.Kind() {
	case reflect.Pointer:
		b.WriteString("&")
		writeLiteral(b, v.Elem())
	case reflect.Slice:
		b.WriteString(v.Type().String() + "{")
		for _, elem := range v.Seq2() {
			writeLiteral(b, elem)
			b.WriteString(", ")
		}
		b.WriteString("}")
	case reflect.Struct:
		b.WriteString(v.Type().String() + "{\n")
		for field, value := range v.Fields() {
			if !value.IsZero() {
				b.WriteString(field.Name + ": ")
				writeLiteral(b, value)
				b.WriteString(",\n")
			}
		}
		b.WriteString("}")
	default:
		fmt.Fprint(b, v)
	}
}
