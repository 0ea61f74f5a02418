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

func isConst(t dwarf.Type) bool {
	for ; t != nil; t = beneath(t) {
		if q, ok := t.(*dwarf.QualType); ok && q.Qual == "const" {
			return true
		}
	}
	return false
}

// spell writes a type much as C does, where package dwarf would write it as Go does.
func spell(t dwarf.Type) string {
	switch t := t.(type) {
	case nil:
		return "void"
	case *dwarf.PtrType:
		return spell(t.Type) + " *"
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
	params := make([]string, len(t.ParamType))
	for i, param := range t.ParamType {
		params[i] = spell(param)
	}
	return spell(t.ReturnType) + " " + name + "(" + strings.Join(params, ", ") + ")"
}
