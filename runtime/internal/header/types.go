package header

import (
	"cmp"
	"debug/dwarf"
	"strings"
)

func is[T dwarf.Type](t dwarf.Type) bool {
	_, ok := t.(T)
	return ok
}

// beneath returns what a typedef or a qualifier is applied to, or nil if t is neither.
func beneath(t dwarf.Type) dwarf.Type {
	switch t := t.(type) {
	case *dwarf.TypedefType:
		return t.Type
	case *dwarf.QualType:
		return t.Type
	}
	return nil
}

func underlying(t dwarf.Type) dwarf.Type {
	for beneath(t) != nil {
		t = beneath(t)
	}
	return t
}

// innermost is like underlying, but gives the elements of an array of any rank.
func innermost(t dwarf.Type) dwarf.Type {
	if array, ok := underlying(t).(*dwarf.ArrayType); ok {
		return innermost(array.Type)
	}
	return underlying(t)
}

func isConst(t dwarf.Type) bool {
	switch t := t.(type) {
	case nil:
		return false
	case *dwarf.ArrayType:
		return isConst(t.Type)
	case *dwarf.QualType:
		return t.Qual == "const" || isConst(t.Type)
	}
	return isConst(beneath(t))
}

// parameters takes f() for f(void), as C23 does. Older compilers describe it as f(...).
func parameters(f *dwarf.FuncType) []dwarf.Type {
	if len(f.ParamType) == 1 && is[*dwarf.DotDotDotType](f.ParamType[0]) {
		return nil
	}
	return f.ParamType
}

// spell writes a type much as C does, where package dwarf would write it as Go does.
func spell(t dwarf.Type) string {
	switch t := t.(type) {
	case nil:
		return "void"
	case *dwarf.PtrType:
		return spell(t.Type) + " *"
	case *dwarf.ArrayType:
		return spell(t.Type) + "[]"
	case *dwarf.QualType:
		if t.Qual != "const" || is[*dwarf.PtrType](t.Type) {
			return spell(t.Type)
		}
		return "const " + spell(t.Type)
	case *dwarf.EnumType:
		return strings.TrimSpace("enum " + t.EnumName)
	case *dwarf.StructType:
		return t.Kind + " " + cmp.Or(t.StructName, "{...}")
	case *dwarf.FuncType:
		return spellFunction("", t)
	}
	return t.String()
}

func spellFunction(name string, t *dwarf.FuncType) string {
	var params []string
	for _, param := range parameters(t) {
		params = append(params, spell(param))
	}
	return spell(t.ReturnType) + " " + name + "(" + strings.Join(params, ", ") + ")"
}
