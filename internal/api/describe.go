package main

import (
	"cmp"
	"errors"
	"fmt"
	"go/constant"
	"go/format"
	"go/types"
	"maps"
	"slices"
	"strings"

	"golang.org/x/tools/go/types/typeutil"
	"golang.org/x/tools/txtar"
)

func isOurs(p *types.Package) bool { return p != nil && strings.HasPrefix(p.Path()+"/", module+"/") }

func isInternal(p *types.Package) bool {
	return isOurs(p) && strings.Contains(p.Path()+"/", "/internal/")
}

func exported(p *types.Package) (all []types.Object) {
	for _, name := range p.Scope().Names() {
		if o := p.Scope().Lookup(name); o.Exported() {
			all = append(all, o)
		}
	}
	return all
}

// describe returns the record of those packages that users can import. Each must come after its imports.
//
// A type of an internal package is recorded where it first has an alias, as if it were declared there.
// So its fields and methods are checked, and its real name is not. It is an error to mention one that has no alias.
func describe(all []*types.Package) ([]byte, error) {
	all = slices.DeleteFunc(slices.Clone(all), func(p *types.Package) bool { return !isOurs(p) || isInternal(p) || p.Name() == "main" })
	homes := new(typeutil.Map)
	for _, p := range all {
		for _, o := range exported(p) {
			if t := aliased(o); t != nil && homes.At(t) == nil {
				homes.Set(t, o)
			}
		}
	}
	slices.SortFunc(all, func(p, q *types.Package) int { return cmp.Compare(p.Path(), q.Path()) })
	record := &txtar.Archive{Comment: []byte("The API that Kiln promises, as go run ./internal/api -record wrote it.\n\n")}
	var faults []error
	for _, p := range all {
		f := &file{pkg: p, homes: homes, imports: map[string]string{}, pending: exported(p)}
		source, err := f.source()
		record.Files, faults = append(record.Files, txtar.File{Name: p.Path(), Data: append(source, '\n')}), append(faults, err)
	}
	return txtar.Format(record), errors.Join(faults...)
}

// aliased returns the internal type that o is an alias of, or nil.
func aliased(o types.Object) *types.Named {
	alias, ok := o.Type().(*types.Alias)
	t, named := types.Unalias(o.Type()).(*types.Named)
	switch _, isType := o.(*types.TypeName); {
	case !isType || !ok || !named || !isInternal(t.Obj().Pkg()):
		return nil
	case alias.TypeParams().Len() > 0:
		return t.Origin()
	}
	return t
}

// A file is the record of one package, as it is being written.
type file struct {
	pkg     *types.Package
	homes   *typeutil.Map     // the alias that stands for each internal type
	imports map[string]string // the path for each name
	pending []types.Object    // to declare: what is exported, and then the other types that this mentions
	current types.Object
	faults  []error
}

func (f *file) source() ([]byte, error) {
	var head, body strings.Builder
	for i := 0; i < len(f.pending); i++ {
		f.current = f.pending[i]
		body.WriteString(f.declaration(f.current) + "\n")
	}
	fmt.Fprintf(&head, "package %s\n\n", f.pkg.Name())
	for _, name := range slices.Sorted(maps.Keys(f.imports)) {
		fmt.Fprintf(&head, "import %s %q\n", name, f.imports[name])
	}
	source, err := format.Source([]byte(head.String() + "\n" + body.String()))
	return source, errors.Join(append(f.faults, err)...)
}

func (f *file) declaration(o types.Object) string {
	switch o := o.(type) {
	case *types.Const:
		value := o.Val().ExactString()
		if x, _ := constant.Float64Val(constant.ToFloat(o.Val())); o.Val().Kind() == constant.Float {
			value = fmt.Sprintf("%#.17g", x) // the exact form is a fraction, which Go would divide as integers
		}
		if basic, ok := o.Type().(*types.Basic); ok && basic.Info()&types.IsUntyped != 0 {
			return fmt.Sprintf("const %s = %s", o.Name(), value)
		}
		return fmt.Sprintf("const %s %s = %s", o.Name(), f.spell(o.Type()), value)
	case *types.Var:
		return fmt.Sprintf("var %s %s", o.Name(), f.spell(o.Type()))
	case *types.Func:
		return "func " + o.Name() + f.typeParams(o.Signature().TypeParams()) + f.signature(o.Signature())
	}
	if t := aliased(o); t != nil && f.homes.At(t) == o {
		return f.definition(o, t)
	}
	if alias, ok := o.Type().(*types.Alias); ok {
		return fmt.Sprintf("type %s%s = %s", o.Name(), f.typeParams(alias.TypeParams()), f.spell(alias.Rhs()))
	}
	return f.definition(o, o.Type().(*types.Named))
}

// definition declares t, with its methods, under the name of o.
func (f *file) definition(o types.Object, t *types.Named) string {
	var params *types.TypeParamList
	if t.TypeArgs().Len() == 0 {
		params = t.TypeParams()
	}
	head := "type " + o.Name() + f.typeParams(params) + " "
	fields, isStruct := t.Underlying().(*types.Struct)
	if isStruct && !o.Exported() { // users can only pass it along
		return head + "struct{ _ [0]func() }"
	}
	text, receiver := head+f.spell(t.Underlying()), o.Name()
	if params != nil {
		var args []types.Type
		for param := range params.TypeParams() {
			args = append(args, param)
		}
		instance, _ := types.Instantiate(nil, t, args, false) // so that every method has the same names for them
		t, receiver = instance.(*types.Named), receiver+f.typeArgs(args)
	}
	ofValue := types.NewMethodSet(t)
	for m := range types.NewMethodSet(types.NewPointer(t)).Methods() {
		if !m.Obj().Exported() || len(m.Index()) > 1 && fields.Field(m.Index()[0]).Exported() {
			continue
		}
		star := "*"
		if ofValue.Lookup(nil, m.Obj().Name()) != nil {
			star = ""
		}
		text += fmt.Sprintf("\nfunc (%s%s) %s%s", star, receiver, m.Obj().Name(), f.signature(m.Type().(*types.Signature)))
	}
	return text
}
