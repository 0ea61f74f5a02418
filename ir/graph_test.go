package ir

import (
	"reflect"
	"regexp"
	"strings"
	"testing"

	"github.com/kiln-dsl/kiln/internal/callsite"
)

var integer = Int64.Type()

func nothing([]*Node) []*Node { return nil }

func yield(f func() *Node) Body { return func([]*Node) []*Node { return []*Node{f()} } }

func wantText(t *testing.T, g *Graph, want string) {
	t.Helper()
	if err := Verify(g); err != nil {
		t.Fatal(err)
	}
	want = regexp.MustCompile(`(?m)^\t+`).ReplaceAllString(strings.TrimPrefix(want, "\n"), "")
	if got := g.String(); got != want {
		t.Errorf("got\n%swant\n%s", got, want)
	}
}

func checkedDiv(g *Graph, x, y *Node) *Node {
	return g.Apply(OpDiv, x, g.Guard(y, g.Apply(OpNe, y, g.Int(0)), DivideByZero))
}

func TestRewrites(t *testing.T) {
	g := NewGraph()
	x, y, f := g.Param(integer), g.Param(integer), g.Param(Float64.Type())
	float := func(v float64) *Node { return g.Const(f.Type(), FloatBits(Float64, v)) }
	mayTrap := checkedDiv(g, x, y)
	for _, test := range []struct {
		name string
		a, b *Node
		same bool
	}{
		{"x+y = y+x", g.Apply(OpAdd, x, y), g.Apply(OpAdd, y, x), true},
		{"(x+2)-2 = x", g.Apply(OpSub, g.Apply(OpAdd, g.Int(2), x), g.Int(2)), x, true},
		{"(x+y)-x = y", g.Apply(OpSub, g.Apply(OpAdd, x, y), x), y, true},
		{"x*0 = 0", g.Apply(OpMul, x, g.Int(0)), g.Int(0), true},
		{"7/-2 = -3", checkedDiv(g, g.Int(7), g.Int(-2)), g.Int(-3), true},
		{"f/4 = f*0.25", g.Apply(OpDiv, f, float(4)), g.Apply(OpMul, f, float(0.25)), true},
		{"f/3 is not f*(1/3)", g.Apply(OpDiv, f, float(3)), g.Apply(OpMul, f, float(1.0/3)), false},
		{"f+0 is not f", g.Apply(OpAdd, f, float(0)), f, false},
		{"(x/y)*0 may trap", g.Apply(OpMul, mayTrap, g.Int(0)), g.Int(0), false},
		{"x/y - x/y may trap", g.Apply(OpSub, mayTrap, mayTrap), g.Int(0), false},
		{"constants have types", g.Zero(integer), g.Zero(Uint64.Type()), false},
	} {
		if (test.a == test.b) != test.same {
			t.Errorf("%s: shared is %v", test.name, !test.same)
		}
	}
}

func TestCodeMotion(t *testing.T) {
	g := NewGraph()
	x, y, c := g.Param(integer), g.Param(integer), g.Param(Bool.Type())
	g.Apply(OpXor, x, y) // dead
	onlyInBranch := g.Apply(OpNeg, y)
	sum := g.For(x, []*Node{g.Int(0), g.Int(1)}, func(p []*Node) []*Node {
		invariant, trapping := g.Apply(OpMul, x, y), checkedDiv(g, x, y)
		return []*Node{g.Apply(OpAdd, p[1], g.Apply(OpSub, invariant, trapping)), g.Apply(OpMul, p[2], p[0])}
	})
	g.Return(g.If(c, yield(func() *Node { return onlyInBranch }), yield(func() *Node { return x }))[0], sum[0])
	wantText(t, Simplify(g), `
		program (v0 int64, v1 int64, v2 bool) {
		  v3 int64 = mul v0, v1
		  v4 bool = ne v1, 0
		  v5 int64 = for v0, 0 (v6 int64, v7 int64) {
		    v8 int64 = guard[DivideByZero] v1, v4
		    v9 int64 = div v0, v8
		    v10 int64 = sub v3, v9
		    v11 int64 = add v7, v10
		    yield v11
		  }
		  v12 int64 = if v2 {
		    v13 int64 = neg v1
		    yield v13
		  } {
		    yield v0
		  }
		  yield v12, v5
		}
		`)
}

func TestTrapsOfTwoBranchesAreNotShared(t *testing.T) {
	g := NewGraph()
	x, y := g.Param(integer), g.Param(integer)
	var quotients []*Node
	for range 2 {
		g.If(g.Param(Bool.Type()), yield(func() *Node {
			quotients = append(quotients, checkedDiv(g, x, y))
			return x
		}), yield(func() *Node { return y }))
	}
	if quotients[0] == quotients[1] || quotients[0].Home() == g.Root() {
		t.Error("a division has left its branch")
	}
}

func TestEffects(t *testing.T) {
	g := NewGraph()
	x := g.Param(integer)
	kept, unread := g.Apply(OpNewVar, x), g.Apply(OpNewVar, x)
	g.Apply(OpSetVar, unread, g.Apply(OpGetVar, kept)) // a later write does not keep this read alive
	g.For(x, nil, func(i []*Node) []*Node {
		own := g.Apply(OpNewVar, i[0])
		g.Apply(OpSetVar, kept, g.Apply(OpGetVar, own))
		return nil
	})
	result := g.Apply(OpGetVar, kept)
	g.Apply(OpSetVar, kept, x)
	g.If(g.Apply(OpLt, x, result), func([]*Node) []*Node { g.Print("less\n", true); return nil }, nothing)
	g.Return(result)
	wantText(t, g, `
		program (v0 int64) {
		  v1 int64 = newvar v0
		  for v0 (v2 int64) {
		    v3 int64 = newvar v2
		    v4 int64 = getvar v3
		    setvar v1, v4
		  } writes v1
		  v5 int64 = getvar v1
		  v6 bool = lt v0, v5
		  if v6 {
		    print["less\n"]
		  } {
		  } writes world
		  yield v5
		}
		`)
}

func TestEffectEdgesAreLinear(t *testing.T) {
	g := NewGraph()
	v := g.Apply(OpNewVar, g.Int(0))
	const n = 3000
	for i := range n {
		if x := g.Apply(OpGetVar, v); i%50 == 0 {
			g.Apply(OpSetVar, v, x)
		}
	}
	edges := 0
	for _, node := range g.Nodes() {
		if node.effects != nil {
			edges += len(node.effects.needs) + len(node.effects.follows)
		}
	}
	if edges < n || edges > 3*n {
		t.Errorf("%d reads made %d edges", n, edges)
	}
}

func TestSharedNodeKeepsEverySite(t *testing.T) {
	g := NewGraph()
	x := g.Param(integer)
	g.At(callsite.Caller())
	g.Apply(OpNeg, x)
	g.At(callsite.Caller())
	if at := g.Apply(OpNeg, x).Positions(); len(at) != 2 || at[1].Line != at[0].Line+2 {
		t.Errorf("the positions are %v", at)
	}
}

func TestVerifyFindsFaults(t *testing.T) {
	for message, build := range map[string]func(g *Graph, x *Node){
		"the op add takes [int64 int32]": func(g *Graph, x *Node) { g.Apply(OpAdd, x, g.Param(Int32.Type())) },
		"operands, want":                 func(g *Graph, x *Node) { g.Apply(OpNeg, x, x) },
		"not in scope": func(g *Graph, x *Node) {
			var index *Node
			g.For(x, nil, func(p []*Node) []*Node { index = p[0]; return nil })
			g.Print("%v", true, index)
		},
		"two places": func(g *Graph, x *Node) {
			s := g.Collect(integer)
			g.Loop(x, []*Sink{s}, func(i *Node) { g.Emit(s, i); g.Emit(s, i) })
		},
	} {
		g := NewGraph()
		build(g, g.Param(integer))
		g.Return()
		if err := Verify(g); err == nil || !strings.Contains(err.Error(), message) {
			t.Errorf("got the error %v, want %q", err, message)
		}
	}
}

func TestTypeOf(t *testing.T) {
	type list []list
	type named []int
	type node struct {
		A    int8
		Next []node
		B    struct{ C, D float32 }
	}
	if TypeOf(reflect.TypeFor[named]()) != SliceOf(integer) || TypeOf(reflect.TypeFor[list]()).Kind() != Opaque {
		t.Error("a named or a recursive slice has the wrong type")
	}
	leaves := TypeOf(reflect.TypeFor[node]()).Leaves()
	if len(leaves) != 4 || leaves[1].Type.Kind() != Opaque || leaves[3].Offset != 36 {
		t.Errorf("the leaves are %v", leaves)
	}
}
