package goprint

import (
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/kiln-dsl/kiln/codegen/internal/kir"
	"github.com/kiln-dsl/kiln/ir"
)

// TestWhatGraphsSeldomGive runs code that folding would have removed, or that only vectors need.
func TestWhatGraphsSeldomGive(t *testing.T) {
	var b kir.Builder
	show := func(x *kir.Expr) { b.Add(kir.Request{Args: []*kir.Expr{x}}) }
	int8s, float := kir.Type{Kind: ir.Int8}, func(v float64) *kir.Expr { return kir.Const(kir.Type{Kind: ir.Float64}, math.Float64bits(v)) }
	bits := func(x *kir.Expr) *kir.Expr { return kir.Cast(ir.OpBitcast, ir.Int64, x) }

	show(kir.Apply(ir.OpAdd, kir.Const(int8s, 127), kir.Const(int8s, 1)))
	show(kir.Cast(ir.OpConvert, ir.Uint8, kir.Number(-1)))
	show(kir.Apply(ir.OpNeg, kir.Apply(ir.OpNeg, kir.Number(math.MinInt64))))
	show(bits(kir.Apply(ir.OpNeg, float(0))))
	show(kir.Apply(ir.OpEq, kir.Apply(ir.OpDiv, float(1), float(0)), float(math.Inf(1))))
	show(kir.Apply(ir.OpEq, kir.Apply(ir.OpAdd, float(0.1), float(0.2)), float(0.3)))
	show(kir.Apply(ir.OpShl, kir.Const(int8s, 1), b.Var("count", kir.Const(int8s, 7))))

	room := b.Stack(kir.Int, 2)
	b.Add(kir.Prefetch{Address: b.Var("unused", kir.Address(room, kir.Number(math.MaxInt64), 8, 0))})
	sum, n := b.Fresh("sum", kir.Int), b.Fresh("n", kir.Int)
	b.Add(kir.Call{Function: "triangle", Args: []*kir.Expr{kir.Number(10_000)}, Results: []*kir.Expr{sum}}) // moves the stack
	b.Set(kir.Element(kir.Int, room, kir.Number(1)), sum)
	b.Add(kir.Call{Function: "nothing"})
	show(kir.Load(kir.Type{Kind: ir.Uint32}, kir.Address(room, kir.Number(1), 8, -1)))
	kernel := kir.Kernel{Name: "kernel", Body: b.Body}

	b.Body = nil
	b.If(kir.Apply(ir.OpLt, kir.Number(0), n), func() {
		rest := b.Fresh("rest", kir.Int)
		b.Add(kir.Call{Function: "triangle", Args: []*kir.Expr{kir.Apply(ir.OpSub, n, kir.Number(1))}, Results: []*kir.Expr{rest}})
		b.Add(kir.Poll{})
		b.Set(sum, kir.Apply(ir.OpAdd, rest, n))
	}, nil)
	functions := []kir.Function{{Name: "triangle", Params: []*kir.Expr{n}, Results: []*kir.Expr{sum}, Body: b.Body}, {Name: "nothing"}}

	const main = `func main() { kernel(&context{Stop: new(uint32), Request: func(_, x, _, _, _ int64) bool { print(x, " "); return false }}, 0, 0) }`
	path := filepath.Join(t.TempDir(), "main.go")
	if err := os.WriteFile(path, []byte(Print([]kir.Kernel{kernel}, functions)+main), 0o600); err != nil {
		t.Fatal(err)
	}
	const want = "-128 255 -9223372036854775808 -9223372036854775808 1 0 -128 4211345408 "
	if got, err := exec.CommandContext(t.Context(), "go", "run", path).CombinedOutput(); err != nil || string(got) != want {
		t.Errorf("got %s and the error %v, want %s", got, err, want)
	}
}
