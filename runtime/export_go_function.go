package runtime

import (
	"fmt"
	"go/scanner"
	"go/token"
	"regexp"
	"slices"
	"strings"

	"github.com/kiln-dsl/kiln/codegen"
	"github.com/kiln-dsl/kiln/internal/plan"
	"github.com/kiln-dsl/kiln/internal/sealed"
	"github.com/kiln-dsl/kiln/internal/service"
	"github.com/kiln-dsl/kiln/ir"
	"github.com/kiln-dsl/kiln/runtime/internal/ahead"
	"github.com/kiln-dsl/kiln/runtime/internal/engine"
	"github.com/kiln-dsl/kiln/runtime/internal/srcfile"
	"github.com/kiln-dsl/kiln/runtime/internal/toolchain"
)

// A goFunction is an export on its way to being an [ahead.Function].
type goFunction struct {
	declaration   ahead.Declaration
	plain, native []*goVariant // for arguments that are apart, and then if need be for those that overlap
}

// A goVariant is the same for an [ahead.Variant].
type goVariant struct {
	export  string
	name    string // what its identifiers start with
	code    *codegen.Program
	program ahead.Program
	image   *toolchain.Image // if it is native
}

func newGoFunction(e service.Export, native bool, positions srcfile.Names) (*goFunction, error) {
	f := &goFunction{declaration: ahead.Declaration{Name: e.Name}}
	for i, t := range e.Params {
		f.declaration.Params = append(f.declaration.Params, ahead.Value{Name: e.ParamNames[i], Layout: ahead.Layout(t), Mutable: e.Mutable[i], Shared: e.Shared[i]})
	}
	for i, t := range e.Results {
		f.declaration.Results = append(f.declaration.Results, ahead.Value{Name: fmt.Sprint("result ", i+1), Layout: ahead.Layout(t)})
	}
	forms := []string{""}
	if e.MayOverlap() {
		forms = append(forms, "Overlapping")
	}
	for _, form := range forms {
		v, err := f.compile(e, "go"+form, service.Variant{Target: codegen.Go, Overlapping: form != ""}, positions)
		if f.plain = append(f.plain, v); err == nil && native {
			v, err = f.compile(e, "native"+form, service.Variant{Target: codegen.C, VectorBytes: nativeVectorBytes, Preemptible: true, Overlapping: form != ""}, positions)
			f.native = append(f.native, v)
		}
		if err != nil {
			return nil, err
		}
	}
	return f, nil
}

func (f *goFunction) compile(e service.Export, kind string, variant service.Variant, positions srcfile.Names) (*goVariant, error) {
	variant.StackBytes = ahead.StackBytes
	code, err := e.Generate(variant)
	if err != nil {
		return nil, err
	}
	p := &program{plan: sealed.Open(code.Plan())}
	p.lower()
	signature := Signature{Params: each(e.Params, ir.TypeOf), Results: each(e.Results, ir.TypeOf)}
	lowered := ahead.Program{Plan: p.lowered, Signature: signature.lower(p.plan), Frame: slices.Clone(p.plan.Frame)}

	for _, site := range append(p.sites, plan.Site{Pos: p.plan.Pos, Trap: ir.OutOfMemory}) {
		worded := ahead.Site{Pos: ahead.Pos{File: positions.Relative(site.Pos.File), Line: site.Pos.Line}}
		switch site.Request {
		case plan.Invoke:
			if site.External.Of != nil {
				return nil, fmt.Errorf("%v: a Go package that is compiled ahead of time cannot call the C function %s; a C library can", worded.Pos, site.External.Name)
			}
			return nil, fmt.Errorf("%v: ops.External cannot be compiled ahead of time, since the Go function %q exists only in this process", worded.Pos, site.External.Name)
		case plan.Print:
			worded.Format, worded.Printed = site.Text, printedType(&site)
		case plan.Fail, plan.Grow:
			worded.Trap = ahead.TrapKind(site.Trap.String())
			worded.Format, worded.Details = site.Trap.Format(site.Text)
		}
		lowered.Sites = append(lowered.Sites, worded)
	}
	for _, data := range p.plan.Data {
		c, err := flatten(data.Slice)
		if err != nil {
			return nil, err
		}
		lowered.Frame[data.Slot] = 0
		lowered.Constants = append(lowered.Constants, ahead.Use{Slot: engine.Slot(data.Slot), Constant: f.number(c)})
	}
	return &goVariant{export: e.Name, name: kind + "_" + e.Name, code: code, program: lowered}, nil
}

// number returns that of a constant, which all variants share.
func (f *goFunction) number(c ahead.Constant) int {
	known := &f.declaration.Constants
	i := slices.IndexFunc(*known, func(k ahead.Constant) bool { return k.Bytes == c.Bytes && slices.Equal(k.Pointers, c.Pointers) })
	if i < 0 {
		i, *known = len(*known), append(*known, c)
	}
	return i
}

// functionsSource returns the file that has the plans.
func functionsSource(functions []*goFunction) string {
	const head = `// Package kernels has the code and the plans of the functions.
package kernels

import (
	"reflect"

	"%[1]s/internal/ahead"
	"%[1]s/internal/engine"
	"%[1]s/internal/host"
)

var _ reflect.Type // not every plan has one
`
	text := fmt.Appendf(nil, head, importPath)
	variants := func(list []*goVariant) (text string) {
		for i, v := range list {
			text += fmt.Sprintf("%s: &ahead.Variant{\nProgram: %s,\nKernels: %s,\n},\n", [...]string{"Apart", "Overlapping"}[i], literal(v.program), v.kernels())
		}
		return "ahead.Variants{\n" + text + "}"
	}
	for _, f := range functions {
		text = fmt.Appendf(text, "\n// %s is the function of that name.\nvar %[1]s = &ahead.Function{\nDeclaration: %s,\nGo: %s,\nNative: %s,\n}\n",
			f.declaration.Name, literal(f.declaration), variants(f.plain), variants(f.native))
		for _, v := range f.native {
			text = fmt.Appendf(text, "\nvar %s_code uintptr // set by the assembly, where that is built\n", v.name)
		}
	}
	return string(text)
}

// kernels returns an expression for those of v.
func (v *goVariant) kernels() string {
	names := sealed.Open(v.code.Plan()).Kernels
	if v.image == nil {
		return "[]engine.Kernel{" + strings.Join(each(names, func(name string) string { return v.name + "_" + name }), ", ") + "}"
	}
	offsets := each(names, func(name string) string { return fmt.Sprintf(", %#x", v.image.Symbols[name]) })
	return "ahead.NativeKernels(" + v.name + "_code" + strings.Join(offsets, "") + ")"
}

// ownFunction matches the start of a function of a program, as opposed to a helper that all have.
var ownFunction = regexp.MustCompile(`(?m)^func (\w+)\(c \*context`)

// kernelsSource joins the Go of all variants into one file.
func kernelsSource(functions []*goFunction) string {
	var helpers, bodies string
	for _, f := range functions {
		for _, v := range f.plain {
			_, source, _ := strings.Cut(v.code.Source(), "package main\n")
			own := each(ownFunction.FindAllStringSubmatch(source, -1), func(match []string) string { return match[1] })
			if helpers = source; len(own) > 0 {
				helpers = source[:ownFunction.FindStringIndex(source)[0]]
				bodies += "\n" + prefixed(source[len(helpers):], own, v.name+"_")
			}
		}
	}
	return "package kernels\n" + helpers + bodies
}

// prefixed returns Go source in which some identifiers have a prefix.
func prefixed(source string, names []string, prefix string) string {
	var s scanner.Scanner
	var b strings.Builder
	file, copied := token.NewFileSet().AddFile("", -1, len(source)), 0
	s.Init(file, []byte(source), nil, 0)
	for pos, kind, text := s.Scan(); kind != token.EOF; pos, kind, text = s.Scan() {
		if kind == token.IDENT && slices.Contains(names, text) {
			b.WriteString(source[copied:file.Offset(pos)] + prefix)
			copied = file.Offset(pos)
		}
	}
	return b.String() + source[copied:]
}
