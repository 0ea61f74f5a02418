package main

import (
	"fmt"
	"go/types"
	"slices"
	"strings"
)

// spell writes a type as users can see it.
func (f *file) spell(t types.Type) string {
	switch t := t.(type) {
	case *types.Alias:
		if o := t.Obj(); isOurs(o.Pkg()) && (isInternal(o.Pkg()) || !o.Exported()) {
			return f.spell(t.Rhs())
		}
		return f.name(t.Obj()) + f.typeArgs(slices.Collect(t.TypeArgs().Types()))
	case *types.Named:
		return f.named(t)
	case *types.Pointer:
		return "*" + f.spell(t.Elem())
	case *types.Slice:
		return "[]" + f.spell(t.Elem())
	case *types.Array:
		return fmt.Sprintf("[%d]%s", t.Len(), f.spell(t.Elem()))
	case *types.Map:
		return fmt.Sprintf("map[%s]%s", f.spell(t.Key()), f.spell(t.Elem()))
	case *types.Chan:
		return [...]string{types.SendRecv: "chan ", types.SendOnly: "chan<- ", types.RecvOnly: "<-chan "}[t.Dir()] + f.spell(t.Elem())
	case *types.Signature:
		return "func" + f.signature(t)
	case *types.Struct:
		return "struct" + braces(slices.Concat(f.fields(t), hiddenFields(t)))
	case *types.Interface:
		if t.IsImplicit() {
			return f.spell(t.EmbeddedType(0))
		}
		return "interface" + braces(f.elements(t))
	case *types.Union:
		var terms []string
		for term := range t.Terms() {
			terms = append(terms, map[bool]string{true: "~"}[term.Tilde()]+f.spell(term.Type()))
		}
		return strings.Join(terms, " | ")
	case *types.Basic:
		if t.Kind() == types.UnsafePointer {
			return f.name(types.Unsafe.Scope().Lookup("Pointer"))
		}
	}
	return t.String()
}

func (f *file) named(t *types.Named) string {
	if home, ok := f.homes.At(t).(types.Object); ok {
		return f.name(home)
	}
	o := types.Object(t.Obj())
	switch home, ok := f.homes.At(t.Origin()).(types.Object); {
	case ok:
		o = home
	case isInternal(o.Pkg()):
		f.faults = append(f.faults, fmt.Errorf("%s.%s mentions %v, for which no public package has an alias", f.pkg.Path(), f.current.Name(), t))
	case o.Pkg() == f.pkg && !slices.Contains(f.pending, o):
		f.pending = append(f.pending, o)
	}
	return f.name(o) + f.typeArgs(slices.Collect(t.TypeArgs().Types()))
}

// name returns that of o, and imports its package if need be.
func (f *file) name(o types.Object) string {
	if o.Pkg() == nil || o.Pkg() == f.pkg {
		return o.Name()
	}
	name := o.Pkg().Name()
	for f.imports[name] != "" && f.imports[name] != o.Pkg().Path() {
		name += "_"
	}
	f.imports[name] = o.Pkg().Path()
	return name + "." + o.Name()
}

func (f *file) typeArgs(args []types.Type) string {
	var texts []string
	for _, t := range args {
		texts = append(texts, f.spell(t))
	}
	return brackets(texts)
}

func (f *file) typeParams(params *types.TypeParamList) string {
	var texts []string
	for param := range params.TypeParams() {
		texts = append(texts, param.Obj().Name()+" "+f.spell(param.Constraint()))
	}
	return brackets(texts)
}

func brackets(texts []string) string {
	if len(texts) == 0 {
		return ""
	}
	return "[" + strings.Join(texts, ", ") + "]"
}

func braces(lines []string) string {
	if len(lines) < 2 {
		return "{" + strings.Join(lines, "") + "}"
	}
	return " {\n" + strings.Join(lines, "\n") + "\n}"
}

// signature leaves out the names of the parameters, which may change.
func (f *file) signature(s *types.Signature) string {
	var params, results []string
	for v := range s.Params().Variables() {
		params = append(params, f.spell(v.Type()))
	}
	if last := len(params) - 1; s.Variadic() {
		params[last] = "..." + strings.TrimPrefix(params[last], "[]")
	}
	for v := range s.Results().Variables() {
		results = append(results, f.spell(v.Type()))
	}
	return fmt.Sprintf("(%s) (%s)", strings.Join(params, ", "), strings.Join(results, ", "))
}

// fields returns the exported ones, with those that an unexported field promotes.
func (f *file) fields(s *types.Struct) (lines []string) {
	for v := range s.Fields() {
		t := v.Type()
		if pointer, ok := t.(*types.Pointer); ok {
			t = pointer.Elem()
		}
		switch inner, isStruct := t.Underlying().(*types.Struct); {
		case v.Exported() && v.Embedded():
			lines = append(lines, f.spell(v.Type()))
		case v.Exported():
			lines = append(lines, v.Name()+" "+f.spell(v.Type()))
		case v.Embedded() && isStruct:
			lines = append(lines, f.fields(inner)...)
		}
	}
	return lines
}

// hiddenFields returns one that stands for all that are not exported, and is comparable if they are.
func hiddenFields(s *types.Struct) (lines []string) {
	for v := range s.Fields() {
		switch {
		case v.Exported():
		case !types.Comparable(v.Type()):
			return []string{"_ [0]func()"}
		default:
			lines = []string{"_ struct{}"}
		}
	}
	return lines
}

// elements returns those of an interface, with one method for all that are not exported.
func (f *file) elements(t *types.Interface) (lines []string) {
	for embedded := range t.EmbeddedTypes() {
		lines = append(lines, f.spell(embedded))
	}
	for m := range t.ExplicitMethods() {
		if m.Exported() {
			lines = append(lines, m.Name()+f.signature(m.Signature()))
		} else if !slices.Contains(lines, "unexported()") {
			lines = append(lines, "unexported()")
		}
	}
	return lines
}
