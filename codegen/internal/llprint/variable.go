package llprint

import (
	"fmt"
	"strings"

	"github.com/kiln-dsl/kiln/codegen/internal/kir"
	"github.com/kiln-dsl/kiln/ir"
)

func (p *printer) findAssigned(body []kir.Stmt) {
	note := func(x *kir.Expr) {
		if x != nil && x.Form == kir.Variable {
			p.assigned[x.Name] = true
		}
	}
	for _, s := range body {
		switch s := s.(type) {
		case kir.Assign:
			note(s.Dst)
		case kir.Obscure:
			note(s.Var)
		case kir.Branch:
			p.findAssigned(s.Then)
			p.findAssigned(s.Else)
		case kir.Repeat:
			note(s.Index)
			p.findAssigned(s.Body)
		}
	}
}

// bind declares a variable. One that never changes gives its name to the instruction that has just computed it.
func (p *printer) bind(variable *kir.Expr, v value) {
	if p.assigned[variable.Name] {
		p.allocas = append(p.allocas, fmt.Sprintf("  %%%s.at = alloca %s", variable.Name, typ(p.held(variable.Type))))
		p.write(variable, v)
		return
	}
	last := &p.lines[len(p.lines)-1]
	if instruction, ok := strings.CutPrefix(*last, "  "+v.text+" = "); ok && v.text == fmt.Sprintf("%%t%d", p.names) {
		v.text = "%" + variable.Name
		*last = "  " + v.text + " = " + instruction
	}
	p.values[variable.Name] = v
}

func (p *printer) read(variable *kir.Expr) value {
	if !p.assigned[variable.Name] {
		return p.values[variable.Name]
	}
	held := p.held(variable.Type)
	return p.op(held, "load %s, ptr %%%s.at", typ(held), variable.Name)
}

func (p *printer) write(variable *kir.Expr, v value) {
	if isMask(variable.Type) {
		v = p.obscure(p.widen(v))
	}
	p.line("store %v, ptr %%%s.at", v, variable.Name)
}

// obscure returns an address or a vector as a value that LLVM knows nothing of. A vector goes through a
// fence, since assembly would have to name one machine's registers.
func (p *printer) obscure(v value) value {
	if v.typ.Lanes == 0 {
		return p.op(v.typ, `call %s asm "", "=r,0"(%v) nounwind readnone`, typ(v.typ), v)
	}
	floats := v.typ
	if !floats.Kind.IsFloat() {
		floats = kir.Type{Kind: ir.Float32, Lanes: v.typ.Lanes * v.typ.Size() / 4}
	}
	return p.bitcast(p.call(floats, intrinsic("arithmetic.fence", floats), p.bitcast(v, floats)), v.typ)
}

// A room is an array on the stack. Those that are not in scope together can share their place.
type room struct{ bytes, address value }

func (p *printer) reserve(s kir.Reserve) {
	bytes := s.Count * s.Elem.Size() * max(s.Elem.Lanes, 1)
	r := room{constant(kir.Int, uint64(bytes)), value{kir.Pointer, "%" + s.Var.Name}}
	p.allocas = append(p.allocas, fmt.Sprintf("  %s = alloca [%d x i8], align 16", r.address.text, bytes))
	p.call(kir.Type{}, "llvm.lifetime.start.p0", r.bytes, r.address)
	p.rooms = append(p.rooms, r)
	p.bind(s.Var, r.address)
}

func (p *printer) vacate(rooms []room) {
	for _, r := range rooms {
		p.call(kir.Type{}, "llvm.lifetime.end.p0", r.bytes, r.address)
	}
}
