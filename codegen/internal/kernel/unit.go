// Package kernel translates parts of a scheduled graph to the kernel IR, and vectorises their loops.
package kernel

import (
	"fmt"

	"github.com/kiln-dsl/kiln/codegen/internal/kir"
	"github.com/kiln-dsl/kiln/internal/plan"
	"github.com/kiln-dsl/kiln/ir"
)

// A Unit gathers the kernels of one program.
type Unit struct {
	*ir.Schedule
	Plan          *plan.Plan // gains the kernels' symbols, sites and buffers
	Kernels       []kir.Kernel
	DeviceKernels []kir.DeviceKernel
	Functions     []kir.Function
	Callees       []*Unit // of the functions
	Preemptible   bool    // every loop that may be long polls
	calls         *calls
	vectorBytes   int
	slot          func(*ir.Node) plan.Value
	vectors       map[*ir.Node]*vectorPlan

	kernelTallies   map[int]tallies // by kernel; nil unless the program is profiled
	functionTallies tallies         // of the function that the unit is
}

// NewUnit returns an empty unit. Slot says where a value that passes between kernels is kept.
// A vector width of 0 turns vectorisation off.
func NewUnit(s *ir.Schedule, p *plan.Plan, vectorBytes int, slot func(*ir.Node) plan.Value) *Unit {
	return &Unit{Schedule: s, Plan: p, vectorBytes: vectorBytes, slot: slot, vectors: map[*ir.Node]*vectorPlan{}}
}

// Vectorization returns how many iterations of a translated loop run in one vector and how many
// such vectors are interleaved, or else why it is scalar.
func (u *Unit) Vectorization(loop *ir.Node) (lanes, interleave int, refusal string) {
	p := u.vectors[loop]
	if p == nil {
		return 0, 0, "it is only run for single lanes"
	}
	return p.lanes, p.interleave, p.refusal
}

func (u *Unit) newTranslator() *translator {
	return &translator{Unit: u, values: map[*ir.Node]value{}, sinks: map[*ir.Sink]*sink{}, gatherers: map[*ir.Node]*gatherer{}}
}

// add builds a kernel that starts by reading its inputs from the frame, and returns its number.
func (u *Unit) add(kind string, inputs []*ir.Node, build func(*translator)) int {
	t := u.newTranslator()
	for _, v := range inputs {
		if _, done := t.values[v]; done || v.Op() == ir.OpConst {
			continue
		}
		if c, known := v.KnownInt(); known { // it comes through a check, which the C compiler cannot see from here
			t.values[v] = value{t.Var("x", kir.Const(typeOf(v.Type()), uint64(c)))}
		} else {
			t.values[v] = t.let(u.words(kir.Frame, u.slot(v)))
		}
	}
	build(t)
	name := fmt.Sprintf("%s%d", kind, len(u.Kernels))
	u.Kernels, u.Plan.Kernels = append(u.Kernels, kir.Kernel{Name: name, Body: t.Body}), append(u.Plan.Kernels, name)
	return len(u.Kernels) - 1
}

// words returns the value kept at base, which can be read or assigned to.
func (u *Unit) words(base *kir.Expr, at plan.Value) (v value) {
	if at.Type.Kind() == ir.Vector {
		part, count := u.parts(at.Type)
		for k := range count {
			v = append(v, kir.Load(part, kir.Address(base, kir.Number(k), at.Type.Size()/count, 8*int(at.Slot))))
		}
		return v
	}
	v = value{kir.Word(typeOf(at.Type), base, kir.Number(int(at.Slot)))}
	if at.IsSlice() {
		v = append(v, kir.Word(kir.Int, base, kir.Number(int(at.Slot)+1)))
	}
	return v
}

func (t *translator) store(dst, src value) {
	for i := range dst {
		t.Set(dst[i], src[i])
	}
}

// Serial adds a kernel that runs the nodes in order.
func (u *Unit) Serial(nodes, inputs, outputs []*ir.Node) int {
	return u.add("serial", inputs, func(t *translator) {
		t.counting(nodes, func() {
			for _, n := range nodes {
				t.node(n)
			}
		})
		for _, v := range outputs {
			t.store(u.words(kir.Frame, u.slot(v)), t.value(v))
		}
	})
}
