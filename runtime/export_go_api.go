package runtime

import (
	"fmt"
	"go/token"
	"go/types"
	"path"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/kiln-dsl/kiln/internal/service"
	"github.com/kiln-dsl/kiln/ir"
)

// apiHead takes the name of the package, the import path of this one, the kinds of trap, and whether
// there are native kernels.
const apiHead = `// Package %[1]s has functions that Kiln compiled ahead of time. They are safe to call from many
// goroutines at once. A call fails with a [*Trap] where Go would have panicked, or with the error of its context.
package %[1]s

import (
	"context"
	"io"

	"%[2]s/internal/ahead"
	"%[2]s/internal/kernels"
)

// A Trap is a check that failed during a call. Its fields are the Kind of check, the Pos of the
// operation, with a File and a Line, and a Message. The function can be called again.
type Trap = ahead.Trap

// A TrapKind says which check failed.
type TrapKind = ahead.TrapKind

// The kinds of [Trap].
const (
%[3]s)

// ErrOverlap is wrapped by the error for an argument that would be written, and shares memory with another.
var ErrOverlap = ahead.ErrOverlap

// Settings say how the functions run. A field that is zero has its default.
type Settings struct {
	Threads     int       // that a call may use; by default GOMAXPROCS
	MemoryLimit int64     // the bytes of arrays that a call may hold; by default three quarters of the machine's
	Output      io.Writer // for what the functions print; by default standard output
	NoNative    bool      // run the Go kernels, even where the vectorised ones could
}

// Configure replaces the settings for the calls that follow.
func Configure(s Settings) { ahead.Configure(ahead.Settings(s)) }

// Native reports whether calls run vectorised machine code, rather than Go.
func Native() bool { return %[4]s }
`

func trapKinds() (names []string) {
	for k := ir.TrapKind(1); token.IsIdentifier(k.String()); k++ {
		names = append(names, k.String())
	}
	return names
}

// apiNames returns those that apiHead declares.
func apiNames() []string {
	return append(trapKinds(), "Trap", "TrapKind", "ErrOverlap", "Settings", "Configure", "Native")
}

// apiSource returns the file that users see.
func apiSource(name string, exports []service.Export, native bool) string {
	kinds := each(trapKinds(), func(kind string) string { return fmt.Sprintf("%s TrapKind = %[1]q\n", kind) })
	runsNative := "false"
	if native {
		runsNative = "ahead.Native()"
	}
	return fmt.Sprintf(apiHead, name, importPath, strings.Join(kinds, ""), runsNative) + strings.Join(each(exports, declareGo), "")
}

// A declarer spells the signature of one function. To import the package of a named type might make a
// cycle, or bring Kiln along, so each becomes a type parameter, whose layout the call checks.
type declarer struct {
	taken      []string // names
	typeParams []typeParam
	inResults  bool
}

type typeParam struct {
	name     string
	goType   reflect.Type
	inferred bool // from the arguments
}

func declareGo(e service.Export) string {
	d := &declarer{taken: []string{"ctx", "context", "kernels", "call", "err"}}
	params, fields := []string{"ctx context.Context"}, ""
	var inits, results, returned, written []string
	for i, t := range e.Params {
		name, spelt := d.fresh(e.ParamNames[i], "arg"), d.outermost(t)
		params, inits = append(params, name+" "+spelt), append(inits, fmt.Sprintf("a%d: %s", i+1, name))
		if fields += fmt.Sprintf("a%d %s\n", i+1, spelt); e.Mutable[i] {
			written = append(written, name)
		}
	}
	d.inResults = true
	for i, t := range e.Results {
		results, returned = append(results, d.outermost(t)), append(returned, fmt.Sprint("call.r", i+1))
		fields += fmt.Sprintf("r%d %s\n", i+1, results[i])
	}

	doc := "// " + e.Name + " runs the compiled function."
	if len(written) > 0 {
		doc += " It writes to " + strings.Join(written, " and ") + "."
	}
	var typeParams []string
	for _, inferred := range []bool{false, true} { // the caller gives only the first
		for _, p := range d.typeParams {
			if p.inferred == inferred {
				quoted := strconv.Quote(p.goType.String())
				doc += fmt.Sprintf("\n// %s is %s, or a type that is declared alike.", p.name, quoted[1:len(quoted)-1])
				typeParams = append(typeParams, p.name+" "+constraint(p.goType))
			}
		}
	}
	generic := ""
	if len(typeParams) > 0 {
		generic = "[" + strings.Join(typeParams, ", ") + "]"
	}
	const format = "\n%s\nfunc %s%s(%s) (%s) {\ncall := struct {\n%s}{%s}\nerr := kernels.%[2]s.Call(ctx, &call)\nreturn %[8]s\n}\n"
	return fmt.Sprintf(format, doc, e.Name, generic, strings.Join(params, ", "), strings.Join(append(results, "error"), ", "),
		fields, strings.Join(inits, ", "), strings.Join(append(returned, "err"), ", "))
}

func constraint(t reflect.Type) string {
	if t.Kind() <= reflect.Complex128 || t.Kind() == reflect.String {
		return "~" + t.Kind().String()
	}
	return "any"
}

// fresh returns a name that hides nothing which the function needs.
func (d *declarer) fresh(wanted, otherwise string) string {
	if !token.IsIdentifier(wanted) || wanted == "_" {
		wanted = otherwise
	}
	name := wanted
	for i := 2; slices.Contains(d.taken, name) || isPredeclaredType(name); i++ {
		name = fmt.Sprint(wanted, i)
	}
	d.taken = append(d.taken, name)
	return name
}

func isPredeclaredType(name string) bool {
	_, ok := types.Universe.Lookup(name).(*types.TypeName)
	return ok
}

// outermost spells a named slice without its name, since Go assigns one to the other.
func (d *declarer) outermost(t reflect.Type) string {
	if ir.TypeOf(t).Kind() == ir.Slice {
		return "[]" + d.spell(t.Elem())
	}
	return d.spell(t)
}

func (d *declarer) spell(t reflect.Type) string {
	if i := slices.IndexFunc(d.typeParams, func(p typeParam) bool { return p.goType == t }); i >= 0 {
		return d.typeParams[i].name
	}
	// A caller that only receives an ops.Pair should not have to name it.
	anonymous := t.PkgPath() == "" || d.inResults && t.Kind() == reflect.Struct && t.PkgPath() == path.Join(importPath, "../ops")
	switch {
	case !anonymous:
	case t.Kind() == reflect.Slice:
		return "[]" + d.spell(t.Elem())
	case t.Kind() == reflect.Array:
		return fmt.Sprintf("[%d]%s", t.Len(), d.spell(t.Elem()))
	case t.Kind() == reflect.Struct:
		fields := slices.Collect(t.Fields())
		if !slices.ContainsFunc(fields, func(f reflect.StructField) bool { return !f.IsExported() || f.Anonymous }) {
			return "struct{" + strings.Join(each(fields, d.field), "; ") + "}"
		}
	case !strings.Contains(t.String(), ".") && !strings.Contains(t.String(), "struct {"):
		return t.String() // it has only predeclared types in it
	}
	name, _, _ := strings.Cut(t.Name(), "[")
	d.typeParams = append(d.typeParams, typeParam{d.fresh(name, "T"), t, !d.inResults})
	return d.spell(t)
}

func (d *declarer) field(f reflect.StructField) string {
	if f.Tag != "" {
		return f.Name + " " + d.spell(f.Type) + " " + strconv.Quote(string(f.Tag))
	}
	return f.Name + " " + d.spell(f.Type)
}
