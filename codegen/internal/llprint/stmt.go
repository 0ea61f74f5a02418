package llprint

import (
	"fmt"
	"slices"
	"strings"

	"github.com/kiln-dsl/kiln/codegen/internal/kir"
	"github.com/kiln-dsl/kiln/ir"
)

func (p *printer) begin(label string) {
	p.label, p.lines = label, append(p.lines, label+":")
}

// jump ends the basic block, or drops it if it is empty and cannot be reached.
func (p *printer) jump(label string) {
	if last := len(p.lines) - 1; strings.HasPrefix(p.lines[last], unreachable) {
		p.lines = p.lines[:last]
	} else {
		p.line("br label %%%s", label)
	}
}

func (p *printer) fork(cond value, yes, no string, unlikely bool) {
	weights := ""
	if unlikely {
		weights = ", !prof !0"
	}
	p.line("br %v, label %%%s, label %%%s%s", cond, yes, no, weights)
}

// leaveIf returns from the function unless the integer is zero.
func (p *printer) leaveIf(x value) {
	next := p.fresh("next")
	p.fork(p.convert(x, kir.Bool), "leave", next, true)
	p.begin(next)
}

func (p *printer) block(body []kir.Stmt) {
	outer := len(p.rooms)
	for _, s := range body {
		p.stmt(s)
	}
	p.vacate(p.rooms[outer:])
	p.rooms = p.rooms[:outer]
}

const unreachable = "never"

// depart jumps out of the middle of a block. What follows cannot be reached, but must be in a basic block too.
func (p *printer) depart(label string) {
	p.jump(label)
	p.begin(p.fresh(unreachable))
}

func (p *printer) stmt(s kir.Stmt) {
	switch s := s.(type) {
	case kir.Declare:
		p.bind(s.Var, p.perhapsWide(s.Init))
	case kir.Reserve:
		p.reserve(s)
	case kir.Assign:
		if s.Dst.Form == kir.Variable {
			p.write(s.Dst, p.perhapsWide(s.Src))
		} else {
			p.store(p.expr(s.Dst.Args[0]), p.expr(s.Src))
		}
	case kir.Clear:
		p.call(kir.Type{}, "llvm.memset.p0.i64", p.expr(s.Address), constant(kir.Type{Kind: ir.Uint8}, 0), p.expr(s.Bytes), constant(kir.Bool, 0))
	case kir.Branch:
		p.branch(s)
	case kir.Repeat:
		p.repeat(s)
	case kir.Break:
		innermost := p.loops[len(p.loops)-1]
		p.vacate(p.rooms[innermost.rooms:])
		p.depart(innermost.end)
	case kir.Poll:
		p.leaveIf(p.op(kir.Type{Kind: ir.Uint32}, "load volatile i32, ptr %%stop"))
	case kir.Request:
		p.request(s)
	case kir.AtomicAdd:
		p.compute("atomicrmw %s %v, %v monotonic", binary[ir.OpAdd].on(s.X.Type.Kind), p.expr(s.Address), p.expr(s.X))
	case kir.Exchange:
		outcome := p.compute("cmpxchg %v, %v, %v seq_cst seq_cst", p.expr(s.Address), p.expr(s.Old), p.expr(s.New))
		p.bind(s.Var, p.op(s.Var.Type, "extractvalue {%s, i1} %s, 0", typ(s.Var.Type), outcome))
	case kir.Prefetch:
		const forReading, intoEveryCache, ofData = 0, 3, 1
		p.call(kir.Type{}, "llvm.prefetch.p0", p.expr(s.Address), int32Of(forReading), int32Of(intoEveryCache), int32Of(ofData))
	case kir.Obscure:
		p.write(s.Var, p.obscure(p.read(s.Var)))
	case kir.Call:
		p.callFunction(s)
	case kir.Foreign:
		p.callForeign(s)
	case kir.Line:
		p.line("; %s", s.Text())
	default:
		panic(fmt.Sprintf("llprint: a %T has no form in LLVM", s))
	}
}

func (p *printer) branch(s kir.Branch) {
	then, els := p.fresh("then"), p.fresh("end")
	end := els
	if len(s.Else) > 0 {
		els = p.fresh("else")
	}
	p.fork(p.expr(s.Cond), then, els, s.Unlikely)
	side := func(label string, body []kir.Stmt) {
		p.begin(label)
		p.block(body)
		p.jump(end)
	}
	if side(then, s.Then); len(s.Else) > 0 {
		side(els, s.Else)
	}
	p.begin(end)
}

// A loop is what a Break needs to know.
type loop struct {
	end   string
	rooms int // how many are in scope outside it
}

func (p *printer) repeat(s kir.Repeat) {
	head, end := p.fresh("loop"), p.fresh("done")
	p.jump(head)
	if p.begin(head); s.Cond != nil {
		body := p.fresh("body")
		p.fork(p.expr(s.Cond), body, end, false)
		p.begin(body)
	}
	p.loops = append(p.loops, loop{end, len(p.rooms)})
	p.block(s.Body)
	p.loops = p.loops[:len(p.loops)-1]
	if s.Index != nil {
		p.write(s.Index, p.expr(kir.Apply(ir.OpAdd, s.Index, kir.Number(s.Step))))
	}
	p.jump(head)
	p.begin(end)
}

func (p *printer) request(s kir.Request) {
	args := slices.Repeat([]value{constant(kir.Int, 0)}, 4)
	for i, arg := range s.Args {
		args[i] = p.convert(p.expr(arg), kir.Int)
	}
	if refused := p.op(kir.Int, "call i64 %%host(ptr %%c, i64 %d, %s)", s.Site, list(args)); s.Final {
		p.depart("leave")
	} else {
		p.leaveIf(refused)
	}
}

func (p *printer) callFunction(s kir.Call) {
	returned, args := structOf(s.Results), append([]value{{kir.Pointer, "%c"}}, p.exprs(s.Args)...)
	results := p.compute("call %s @%s(%s)", returned, s.Function, list(args))
	for i, r := range s.Results {
		p.bind(r, p.op(r.Type, "extractvalue %s %s, %d", returned, results, i))
	}
}

// callForeign widens narrow arguments, as C's callers do.
func (p *printer) callForeign(s kir.Foreign) {
	args := p.exprs(s.Args)
	for i, arg := range args {
		switch narrow := width(arg.typ) < 32; {
		case narrow && arg.typ.Kind.IsSigned():
			args[i].text = "signext " + arg.text
		case narrow:
			args[i].text = "zeroext " + arg.text
		}
	}
	if function := p.expr(s.Function).text; s.Result == nil {
		p.line("call void %s(%s)", function, list(args))
	} else {
		p.bind(s.Result, p.op(s.Result.Type, "call %s %s(%s)", typ(s.Result.Type), function, list(args)))
	}
}
