package clib

import (
	"fmt"

	"github.com/kiln-dsl/kiln/runtime/internal/engine"
)

// A planWriter writes an execution graph in the types of src/plan.h.
type planWriter struct {
	prefix  string
	kernels []string
}

func (w planWriter) graph(g *engine.Graph) record {
	waves := list("kiln_wave", g.Waves, func(wave engine.Wave) record {
		return record{{"steps", list("kiln_step", wave.Steps, w.step)}, {"release", slotList(wave.Release)}}
	})
	return record{{"waves", waves}, {"results", valueList(g.Results)}, {"release", slotList(g.Release)}}
}

var controls = map[engine.Control]string{engine.If: "KILN_IF", engine.For: "KILN_FOR", engine.While: "KILN_WHILE"}

func (w planWriter) step(s *engine.Step) record {
	r := record{{"control", controls[s.Control]}, {"operand", s.Operand}, {"outputs", valueList(s.Outputs)}, {"work", work(s.Work)}}
	if s.Graphs == nil {
		r = append(r, field{"kernel", w.prefix + w.kernels[s.Kernel]}, field{"heavy", s.Heavy})
	}
	if s.Loop != nil {
		r = append(r, field{"loop", "&(const kiln_loop)" + w.loop(s.Loop).String()})
	}
	if s.Whole != nil {
		r = append(r, field{"whole", "&(const kiln_step)" + w.step(s.Whole).String()})
	}
	return append(r, field{"start", valueList(s.Start)}, field{"index", s.Index}, field{"graphs", list("kiln_graph", s.Graphs, w.graph)})
}

func (w planWriter) loop(loop *engine.Loop) record {
	arrays := list("kiln_array", loop.Arrays, func(a engine.Array) record {
		return record{{"factors", slotList(a.Factors)}, {"columns", valueList(a.Columns)}, {"count", a.Count}, {"site", a.Site}}
	})
	lists := list("kiln_list", loop.Lists, func(l engine.List) record {
		return record{{"columns", valueList(l.Columns)}, {"parts", slotList(l.Parts)}, {"count", l.Count}, {"part_length", l.PartLength}, {"site", l.Site}}
	})
	r := record{{"align", loop.Align}, {"words", loop.Words}, {"arrays", arrays}, {"lists", lists}, {"partial", valueList(loop.Partial)}}
	if rows := loop.Rows; rows.PerEntry > 0 {
		r = append(r, field{"rows", record{{"offsets", value(rows.Offsets)}, {"per_entry", rows.PerEntry}, {"rest", work(rows.Rest)}}})
	}
	if loop.Merge >= 0 {
		r = append(r, field{"merge", w.prefix + w.kernels[loop.Merge]}, field{"merged", valueList(loop.Merged)})
	}
	return r
}

func work(w engine.Work) record {
	terms := list("kiln_term", w.Terms, func(t engine.Term) record {
		return record{{"coefficient", fmt.Sprintf("%x", t.Coefficient)}, {"factors", slotList(t.Factors)}}
	})
	return record{{"terms", terms}, {"irregular", w.Irregular}}
}

func slotList(slots []engine.Slot) string { return list("int", slots, itself) }

func valueList(values []engine.Value) string { return list("kiln_value", values, value) }

func value(v engine.Value) record {
	return record{{"slot", v.Slot}, {"is_slice", v.IsSlice}, {"elem_size", v.ElemSize}}
}
