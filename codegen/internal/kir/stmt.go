package kir

import (
	"strconv"

	"github.com/kiln-dsl/kiln/ir"
)

// A Stmt is one of the statement types below.
type Stmt interface{ stmt() }

type (
	// Declare introduces a variable, which is visible to the end of its block.
	Declare struct{ Var, Init *Expr }
	// Reserve introduces a variable that points to room for Count scalars on the stack.
	Reserve struct {
		Var   *Expr
		Elem  Type
		Count int
	}
	// Assign sets a variable, or stores to what a Loaded expression reads.
	Assign struct{ Dst, Src *Expr }
	// Clear sets a number of bytes to zero.
	Clear struct{ Address, Bytes *Expr }
	// Branch runs one of two blocks.
	Branch struct {
		Cond       *Expr
		Then, Else []Stmt
		Unlikely   bool
	}
	// Repeat runs Body while Cond, if any, holds. After each run it adds Step to Index, if any.
	Repeat struct {
		Cond, Index *Expr
		Step        int
		Body        []Stmt
	}
	// Break leaves the innermost Repeat.
	Break struct{}
	// Poll leaves the kernel if the call has been stopped.
	Poll struct{}
	// Request calls the host with up to four Ints, and leaves the kernel if it says so or if
	// the request is final.
	Request struct {
		Site  int
		Args  []*Expr
		Final bool
	}
	// AtomicAdd adds to the number at an address.
	AtomicAdd struct{ Address, X *Expr }
	// Exchange declares Var as the integer at an address, which it replaces with New if it is Old.
	Exchange struct{ Var, Address, Old, New *Expr }
	// Prefetch hints that the address will soon be used. It need not be valid.
	Prefetch struct{ Address *Expr }

	// Obscure keeps the compiler from looking into how an address or a vector was computed.
	Obscure struct{ Var *Expr }

	// Call runs a function, and declares a variable for each of its results. Those are
	// meaningless if the call has been stopped.
	Call struct {
		Function      string
		Args, Results []*Expr
	}

	// Foreign calls the C function at an address, and declares Result unless that is nil.
	Foreign struct {
		Function, Result *Expr
		Args             []*Expr
	}

	// Line says where the statements after it come from.
	Line struct{ Pos ir.Pos }
)

func (Declare) stmt()   {}
func (Reserve) stmt()   {}
func (Assign) stmt()    {}
func (Clear) stmt()     {}
func (Branch) stmt()    {}
func (Repeat) stmt()    {}
func (Break) stmt()     {}
func (Poll) stmt()      {}
func (Request) stmt()   {}
func (AtomicAdd) stmt() {}
func (Exchange) stmt()  {}
func (Prefetch) stmt()  {}
func (Obscure) stmt()   {}
func (Call) stmt()      {}
func (Foreign) stmt()   {}
func (Line) stmt()      {}

// Text returns the position with whatever could end a comment or continue it escaped. It ends in
// a line number.
func (l Line) Text() string {
	quoted := strconv.QuoteToASCII(l.Pos.Short())
	return quoted[1 : len(quoted)-1]
}

// A Kernel is a function that the runtime's engine calls.
type Kernel struct {
	Name string
	Body []Stmt
}

// A Function is code that kernels and functions call. It sees the context of the kernel, but not
// [Lo] and [Hi]. Its parameters and results are scalar variables; the body assigns to the results.
// Where a statement would leave a kernel, it returns to the caller, which polls.
type Function struct {
	Name            string
	Params, Results []*Expr
	Body            []Stmt
}

// A Builder gathers statements. Its zero value is ready to use.
type Builder struct {
	Body  []Stmt
	names int
}

// Add appends a statement. A Line replaces one that nothing came from.
func (b *Builder) Add(s Stmt) {
	if _, isLine := s.(Line); isLine && len(b.Body) > 0 {
		if _, wasLine := b.Body[len(b.Body)-1].(Line); wasLine {
			b.Body = b.Body[:len(b.Body)-1]
		}
	}
	b.Body = append(b.Body, s)
}

// Fresh returns a variable without declaring it. Its name has an underscore before a number,
// which no name of a target's own does.
func (b *Builder) Fresh(hint string, t Type) *Expr {
	b.names++
	return &Expr{Form: Variable, Type: t, Name: hint + "_" + strconv.Itoa(b.names)}
}

// Var declares a variable.
func (b *Builder) Var(hint string, init *Expr) *Expr {
	v := b.Fresh(hint, init.Type)
	b.Add(Declare{v, init})
	return v
}

// Let evaluates x here, unless it is a constant or a variable already.
func (b *Builder) Let(x *Expr) *Expr {
	if x.Form == Constant || x.Form == Variable {
		return x
	}
	return b.Var("x", x)
}

// Stack returns the address of room for count scalars.
func (b *Builder) Stack(elem Type, count int) *Expr {
	v := b.Fresh("lanes", Pointer)
	b.Add(Reserve{v, elem, count})
	return v
}

// Set assigns src to dst.
func (b *Builder) Set(dst, src *Expr) { b.Add(Assign{dst, src}) }

// SetAll assigns to all the variables at once, so a source may be one of them.
func (b *Builder) SetAll(vars, sources []*Expr) {
	position := make(map[*Expr]int, len(vars))
	for i, v := range vars {
		position[v] = i
	}
	saved := make([]*Expr, len(vars))
	for i, src := range sources {
		if j, isVar := position[src]; isVar && j < i {
			saved[i] = b.Var("old", src)
		} else {
			saved[i] = b.Let(src)
		}
	}
	for i, v := range vars {
		if v != saved[i] {
			b.Set(v, saved[i])
		}
	}
}

func (b *Builder) block(build func()) []Stmt {
	if build == nil {
		return nil
	}
	outer := b.Body
	b.Body = nil
	build()
	inner := b.Body
	b.Body = outer
	return inner
}

// If adds a branch. Els may be nil.
func (b *Builder) If(cond *Expr, then, els func()) {
	b.Add(Branch{Cond: cond, Then: b.block(then), Else: b.block(els)})
}

// Unlikely is like If, for a condition that seldom holds.
func (b *Builder) Unlikely(cond *Expr, then, els func()) {
	b.Add(Branch{Cond: cond, Then: b.block(then), Else: b.block(els), Unlikely: true})
}

// Loop repeats body until it breaks.
func (b *Builder) Loop(body func()) { b.Add(Repeat{Body: b.block(body)}) }

// BreakUnless leaves the innermost loop if cond does not hold.
func (b *Builder) BreakUnless(cond *Expr) {
	b.If(Apply(ir.OpNot, cond), func() { b.Add(Break{}) }, nil)
}

// Count repeats body, advancing the variable i, while a whole step fits below limit.
func (b *Builder) Count(i, limit *Expr, step int, body func()) {
	cond := Apply(ir.OpLt, i, limit)
	if step > 1 {
		cond = Apply(ir.OpLe, i, Apply(ir.OpSub, limit, Number(step)))
	}
	b.Add(Repeat{cond, i, step, b.block(body)})
}
