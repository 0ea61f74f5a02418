package clib

import (
	"fmt"
	"slices"

	"github.com/kiln-dsl/kiln/internal/plan"
	"github.com/kiln-dsl/kiln/ir"
)

// variant adds the kernels and the tables of v, and returns the name of the tables.
func (l *library) variant(symbol string, f Function, s *signature, v Variant) (name string, err error) {
	l.variants++
	name = fmt.Sprint("kiln_v", l.variants)
	sites, err := l.sites(append(slices.Clip(v.Sites), plan.Site{Pos: v.Plan.Pos, Trap: ir.OutOfMemory}))
	if err != nil {
		return "", err
	}
	frame, err := l.data.frame(v.Plan)
	if err != nil {
		return "", err
	}
	title, addKernels := symbol, l.kernelsInC
	if v.AVX2 {
		title += ", for AVX2"
	}
	if v.Overlapping {
		title += ", for arguments that overlap"
	}
	prefix := name + "_"
	if l.LLVMPreamble != "" { // the linker sees these
		prefix, addKernels = l.name+"_"+prefix, l.kernelsInLLVM
	}
	kernels, stack := addKernels(v, prefix)
	if slices.ContainsFunc(v.Sites, func(s plan.Site) bool { return s.Trap == ir.StackOverflow }) {
		stack += v.StackBytes
	}
	if len(v.Plan.Imports) > 0 {
		stack += v.StackBytes // what those take is unknown
	}
	l.stack = max(l.stack, stack)

	tables := record{
		{"params", params(f, s, v.Plan.Params)}, {"results", results(f, s, v.Plan.Root.Results)},
		{"frame", frame}, {"sites", sites}, {"result_site", len(v.Sites)}, {"buffers", v.Lowered.Buffers}, {"stack", stack},
		{"root", planWriter{prefix, v.Plan.Kernels}.graph(v.Lowered.Root)},
	}
	format := "\n// %s\n\n%s\nstatic const kiln_variant %s = %v;\n"
	if v.AVX2 {
		format = "\n#ifdef __x86_64__" + format + "#endif\n"
	}
	fmt.Fprintf(&l.code, format, title, kernels, name, tables)
	return name, nil
}

func params(f Function, s *signature, rest values) string {
	var operands []record
	for i, p := range f.Params {
		leaves := list("kiln_leaf", ir.TypeOf(p.Type).Leaves(), func(leaf ir.Field) record {
			return append(reachable(leaf), field{"slot", rest.next()})
		})
		operands = append(operands, record{{"name", quote(s.args[i].name)}, {"written", p.Mutable}, {"shared", p.Shared}, {"leaves", leaves}})
	}
	return list("kiln_operand", operands, itself)
}

// reachable describes a leaf of an argument, and those in its elements that lead to more memory.
func reachable(leaf ir.Field) record {
	if leaf.Type.Kind() != ir.Slice {
		return describe(leaf)
	}
	inner := slices.DeleteFunc(leaf.Type.Elem().Leaves(), func(f ir.Field) bool { return f.Type.Kind() != ir.Slice && !f.Text })
	return append(describe(leaf), field{"inner", list("kiln_leaf", inner, reachable)})
}

func results(f Function, s *signature, rest values) string {
	var operands []record
	for i, t := range f.Results {
		operands = append(operands, record{{"name", quote(s.results[i].name)}, {"size", t.Size()}, {"leaves", rest.columns(ir.TypeOf(t), false)}})
	}
	return list("kiln_operand", operands, itself)
}

// values are those that have yet to be paired with leaves, in the order that fusion.Split documents.
type values []plan.Value

func (vs *values) next() (slot plan.Slot) {
	slot, *vs = (*vs)[0].Slot, (*vs)[1:]
	return slot
}

// columns describes the leaves of a result or, if repeated, of the elements of a slice.
func (vs *values) columns(t *ir.Type, repeated bool) string {
	return list("kiln_leaf", t.Leaves(), func(leaf ir.Field) record {
		slot, inner := vs.next(), ""
		switch {
		case leaf.Type.IsFlat() && !repeated: // its two words serve as a column and a length
			inner = list("kiln_leaf", []record{{{"size", leaf.Type.Elem().Size()}, {"slot", slot}}}, itself)
			slot++
		case leaf.Type.Kind() == ir.Slice:
			inner = vs.columns(leaf.Type.Elem(), true)
		}
		return append(describe(leaf), field{"slot", slot}, field{"inner", inner})
	})
}

func describe(leaf ir.Field) record {
	form, size := "", leaf.Type.Size()
	switch {
	case leaf.Text:
		form = "KILN_TEXT"
	case leaf.Type.Kind() == ir.Slice:
		form, size = "KILN_SLICE", leaf.Type.Elem().Size()
	case leaf.Type.Kind() == ir.Opaque:
		form = "KILN_LONG_ARRAY"
	}
	return record{{"form", form}, {"offset", leaf.Offset}, {"size", size}}
}
