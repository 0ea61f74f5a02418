package kernel

import (
	"fmt"
	"slices"

	"github.com/kiln-dsl/kiln/codegen/internal/kir"
	"github.com/kiln-dsl/kiln/internal/plan"
	"github.com/kiln-dsl/kiln/ir"
)

// Functions use scratch buffers as they use the stack: each call takes the next few. Those come
// first among a worker's buffers. A function is told how many bytes of stack are left, and which
// buffer is its first.

// calls is what all the code of a program knows about its functions.
type calls struct {
	stackBytes int
	frames     []*kir.Expr // a constant for each function: no fewer bytes than its frame has
	allocates  []bool      // for each function: whether it, or one that it calls, has scratch buffers
}

// An activation is what the code of a function knows about the call that it is in.
type activation struct {
	stack, firstBuffer *kir.Expr
	buffers            *kir.Expr // a constant: how many it has
	used               int       // the same, so far
}

// AddFunctions translates the functions of the program. It comes before any kernel is added.
func (u *Unit) AddFunctions(bodies []*ir.Graph, stackBytes int) {
	u.calls = &calls{stackBytes: stackBytes}
	for _, g := range bodies {
		callee := NewUnit(ir.ScheduleLate(g), u.Plan, u.vectorBytes, u.slot)
		callee.calls, callee.Preemptible, u.Callees = u.calls, u.Preemptible, append(u.Callees, callee)
		u.calls.frames = append(u.calls.frames, unknownNumber())
		if u.kernelTallies != nil {
			callee.functionTallies = tallies{}
			u.newModelling().function(callee)
		}
	}
	u.calls.allocates = allocating(u.Callees)
	total, deepest := 0, 0
	for number, callee := range u.Callees {
		f, buffers := callee.function(number)
		frame := frameBytes(f)
		u.Functions, u.calls.frames[number].Bits = append(u.Functions, f), uint64(frame)
		total, deepest = total+buffers, max(deepest, (stackBytes*buffers+frame-1)/frame)
	}
	if u.Plan.Buffers = total; mayRecur(bodies) {
		u.Plan.Buffers = deepest
	}
}

func allocating(functions []*Unit) []bool {
	allocates := make([]bool, len(functions))
	for changed := true; changed; {
		changed = false
		for i, f := range slices.Backward(functions) {
			f.Walk(f.Graph().Root(), func(n *ir.Node) {
				own := n.Op() == ir.OpNewBuffer || n.Op() == ir.OpEmit || n.Op() == ir.OpExternal
				if !allocates[i] && (own || n.Op() == ir.OpCall && allocates[n.Imm()]) {
					allocates[i], changed = true, true
				}
			})
		}
	}
	return allocates
}

// unknownNumber returns a constant that is set after code has used it. It is not zero, which would fold.
func unknownNumber() *kir.Expr { return kir.Number(1) }

// mayRecur relies on a cycle having a call of a function that was declared no later than the caller.
func mayRecur(bodies []*ir.Graph) bool {
	for caller, g := range bodies {
		if slices.ContainsFunc(g.Nodes(), func(n *ir.Node) bool { return n.Op() == ir.OpCall && int(n.Imm()) <= caller }) {
			return true
		}
	}
	return false
}

func functionName(number int) string { return fmt.Sprint("function", number) }

func (u *Unit) function(number int) (f kir.Function, buffers int) {
	t, root := u.newTranslator(), u.Graph().Root()
	t.activation = &activation{stack: t.Fresh("stack", kir.Int), firstBuffer: t.Fresh("base", kir.Int), buffers: unknownNumber()}
	t.tallies = u.functionTallies
	params, results := t.fresh("a", root.Params()), t.fresh("result", root.Results())
	t.Add(kir.Poll{})
	t.assign(results, t.call(root, params...))
	t.activation.buffers.Bits = uint64(t.activation.used)
	return kir.Function{
		Name:    functionName(number),
		Params:  append(value{t.activation.stack, t.activation.firstBuffer}, slices.Concat(params...)...),
		Results: slices.Concat(results...),
		Body:    t.Body,
	}, t.activation.used
}

// fresh returns variables, not yet declared, that could hold the nodes.
func (t *translator) fresh(hint string, nodes []*ir.Node) []value {
	return each(nodes, func(n *ir.Node) value {
		return each(t.constant(n.Type(), 0), func(x *kir.Expr) *kir.Expr { return t.Fresh(hint, x.Type) })
	})
}

// frameBytes assumes that no variable stays in a register, and that none shares its place.
func frameBytes(f kir.Function) int {
	const linkage = 128 // the return address, saved registers and alignment
	var block func([]kir.Stmt) int
	block = func(body []kir.Stmt) (bytes int) {
		for _, s := range body {
			switch s := s.(type) {
			case kir.Declare:
				bytes += 8 * max(s.Var.Type.Lanes, 1)
			case kir.Reserve:
				bytes += 8 + s.Count*s.Elem.Size()
			case kir.Call:
				bytes += 8 * (len(s.Args) + 2*len(s.Results))
			case kir.Foreign:
				bytes += 8 * (len(s.Args) + 1)
			case kir.Branch:
				bytes += block(s.Then) + block(s.Else)
			case kir.Repeat:
				bytes += block(s.Body)
			}
		}
		return bytes
	}
	return linkage + 8*(len(f.Params)+2*len(f.Results)) + block(f.Body)
}

func (t *translator) callFunction(n *ir.Node) {
	stack, firstBuffer := kir.Number(t.calls.stackBytes), kir.Number(0)
	if a := t.activation; a != nil {
		stack, firstBuffer = a.stack, kir.Apply(ir.OpAdd, a.firstBuffer, a.buffers)
	}
	left := t.Let(kir.Apply(ir.OpSub, stack, t.calls.frames[n.Imm()]))
	t.check(kir.Apply(ir.OpLe, kir.Number(0), left), plan.Site{Pos: n.Pos(), Trap: ir.StackOverflow}, kir.Number(t.calls.stackBytes))

	args, results := slices.Concat(each(n.Args(), t.value)...), t.fresh("r", n.Results())
	t.Add(kir.Call{Function: functionName(int(n.Imm())), Args: append(value{left, firstBuffer}, args...), Results: slices.Concat(results...)})
	t.Add(kir.Poll{})
	for i, r := range n.Results() {
		if r.Kind() == ir.Slice && t.calls.allocates[n.Imm()] && t.Live(r) {
			results[i] = t.rescue(r, results[i])
		}
	}
	t.bind(n.Results(), results)
}

// rescue copies a slice out of what may be the callee's buffers, which the next call will use.
func (t *translator) rescue(r *ir.Node, xs value) value {
	elem, length := r.Type().Elem(), xs[1]
	address, i := t.allocate(elem, length, r.Pos()), t.Var("i", kir.Number(0))
	t.Count(i, length, 1, func() { t.Set(kir.Element(typeOf(elem), address, i), kir.Element(typeOf(elem), xs[0], i)) })
	return value{address, length}
}
