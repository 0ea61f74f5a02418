package optigraph_test

import (
	"math"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/kiln-dsl/kiln"
	og "github.com/kiln-dsl/kiln/dsls/optigraph"
	"github.com/kiln-dsl/kiln/dsls/optiml"
	"github.com/kiln-dsl/kiln/internal/testenv"
	"github.com/kiln-dsl/kiln/internal/testkit"
	"github.com/kiln-dsl/kiln/ops"
)

type (
	net     = *og.Network[int]
	integer = ops.Rep[int]
	truth   = ops.Rep[bool]
	results = ops.Rep[[]int]
)

// A link joins two indices.
type link struct{ from, to, weight, entry int }

// links returns the edges that leave each node, so an undirected one twice.
func links(n net) (all []link) {
	for e := range n.Edges() {
		i, _ := n.Index(e.From)
		j, _ := n.Index(e.To)
		if all = append(all, link{i, j, int(e.Weight), e.Entry}); !n.Directed() && i != j {
			all = append(all, link{j, i, int(e.Weight), e.Entry})
		}
	}
	return all
}

func reversed(all []link) (back []link) {
	for _, l := range all {
		back = append(back, link{l.to, l.from, l.weight, l.entry})
	}
	return back
}

// bothWays is for Graph.Both.
func bothWays(n net) []link {
	if n.Directed() {
		return append(links(n), reversed(links(n))...)
	}
	return links(n)
}

func weight(e og.Edge) integer { return ops.Convert[int](e.Weight) }

func every(k int, g og.Graph) func(og.Node) truth {
	return func(v og.Node) truth { return ops.Eq(ops.Rem(g.Index(v), ops.Const(k)), ops.Const(0)) }
}

func indexOf(g og.Graph) og.NodeProperty[int] { return og.MapNodes(g, g.Index) }

func upTo(n int) []int {
	xs := make([]int, n)
	for i := range xs {
		xs[i] = i
	}
	return xs
}

// compare checks a function of a graph and the places in its list. The larger graphs have hubs of several
// pieces and large frontiers, and are too much for the interpreter.
func compare(t *testing.T, staged func(og.Graph, ops.Rep[[]int]) results, plain func(net) []int) {
	t.Parallel()
	for target, most := range map[string]int{"interp": 100, testenv.Device(): math.MaxInt} {
		opts := []kiln.Option{kiln.Verify(), kiln.Threads(3)}
		if target != "" {
			opts = append(opts, kiln.Target(target))
		}
		f := testkit.Must(kiln.Compile2(t.Context(), staged, opts...))
		for seed, m := range []int{0, 0, 1, 9, 60, 60, 40000, 40000} {
			if list := randomList(uint64(seed), 1+m/3, m, seed%2 == 0); m <= most {
				list.Duplicates = og.KeepAll
				n := testkit.Must(og.Build(list))
				got, want := testkit.Must(f.Call(t.Context(), n.CSR(), upTo(m))), plain(n)
				if len(got) != len(want) {
					t.Fatalf("%s, seed %d: %d results, want %d", f.Target(), seed, len(got), len(want))
				}
				for i := range want {
					if got[i] != want[i] {
						t.Fatalf("%s, seed %d: result %d, for %d nodes, is %d, want %d", f.Target(), seed, i, n.NumNodes(), got[i], want[i])
					}
				}
			}
		}
	}
}

func TestTraversals(t *testing.T) {
	compare(t, func(g og.Graph, places ops.Rep[[]int]) results {
		entry := og.EdgePropertyOf(g, places)
		term := func(e og.Edge) integer {
			return ops.Add(ops.Mul(entry.At(e), g.Index(e.Neighbour)), ops.Mul(weight(e), g.Index(e.Node)))
		}
		index := og.NodePropertyOf(g, ops.Tabulate(g.NumNodes(), integer.Rep))
		return ops.Concat(
			og.ReduceNeighbours(g.Both(), og.Sum[int](), term).Slice(g),
			og.MapNodes(g, func(v og.Node) integer { return og.ReduceAround(g.In(), v, og.Min[int](), term) }).Slice(g),
			index.Update(og.Sum[int](), og.CollectNeighbours(g.Out(), func(e og.Edge) og.Writes[int] {
				return og.WriteIf(ops.Gt(weight(e), ops.Const(3)), e.Neighbour, index.At(e.Node))
			})).Slice(g),
			og.MapEdges(g, func(e og.Edge) integer { return ops.Mul(entry.At(e), weight(e)) }).Slice(),
			ops.SliceOf(og.ReduceEdges(g, og.Sum[int](), func(e og.Edge) integer { return ops.Mul(index.At(e.Node), index.At(e.Neighbour)) })),
		)
	}, func(n net) []int {
		term := func(l link) int { return l.entry*l.to + l.weight*l.from }
		sums, least, written := make([]int, n.NumNodes()), slices.Repeat([]int{math.MaxInt}, n.NumNodes()), upTo(n.NumNodes())
		for _, l := range bothWays(n) {
			sums[l.from] += term(l)
		}
		for _, l := range reversed(links(n)) {
			least[l.from] = min(least[l.from], term(l))
		}
		total := 0
		for _, l := range links(n) {
			if l.weight > 3 {
				written[l.to] += l.from
			}
			if n.Directed() || l.from <= l.to {
				total += l.from * l.to
			}
		}
		var products []int
		for e := range n.Edges() {
			products = append(products, e.Entry*int(e.Weight))
		}
		return slices.Concat(sums, least, written, products, []int{total})
	})
}

// membership checks that a frontier has no node twice.
func membership(g og.Graph, f og.Frontier) results {
	writes := ops.Map(f.Nodes(), func(v og.Node) ops.Rep[og.Write[int]] { return ops.MakePair(v, ops.Const(1)) })
	return og.Fill(g, ops.Const(0)).Update(og.Sum[int](), writes).Slice(g)
}

// Each step reads the variable that it writes, and must see the old values by every method.
func TestStepsDeferTheirWrites(t *testing.T) {
	for name, c := range map[string]struct {
		method og.Method
		serial bool
	}{"push": {og.Push, false}, "pull": {og.Pull, false}, "serial": {og.Auto, true}} {
		t.Run(name, func(t *testing.T) {
			compare(t, func(g og.Graph, _ ops.Rep[[]int]) results {
				if c.serial {
					g = g.Serial()
				}
				x, senders := og.NewNodeVar(indexOf(g)), g.Where(every(2, g))
				received := x.Send(senders, g.Both(), og.Message[int]{
					To:     func(v og.Node) truth { return ops.Not(every(5, g)(v)) },
					Along:  func(e og.Edge) truth { return ops.Lt(x.Get(e.Node), ops.Add(x.Get(e.Neighbour), weight(e))) },
					Value:  func(e og.Edge) integer { return ops.Mul(x.Get(e.Node), weight(e)) },
					By:     og.Sum[int](),
					Method: c.method,
				})
				x.Gather(senders, g.In(), og.Sum[int](), func(e og.Edge) integer { return x.Get(e.Neighbour) })
				x.Assign(received, func(v og.Node) integer { return x.Get(g.Node(ops.DivC(g.Index(v), 2))) })
				return ops.Concat(x.Freeze().Slice(g), membership(g, received.Union(senders.Filter(every(3, g)))))
			}, plainSteps)
		})
	}
}

func plainSteps(n net) []int {
	x, received := upTo(n.NumNodes()), make([]int, n.NumNodes())
	for _, l := range bothWays(n) {
		if l.from%2 == 0 && l.to%5 != 0 && l.from < l.to+l.weight {
			x[l.to], received[l.to] = x[l.to]+l.from*l.weight, 1
		}
	}
	old := slices.Clone(x)
	for _, l := range links(n) {
		if l.to%2 == 0 {
			x[l.to] += old[l.from]
		}
	}
	old = slices.Clone(x)
	for i := range x {
		if received[i] == 1 {
			x[i] = old[i/2]
		}
		if i%6 == 0 {
			received[i] = 1
		}
	}
	return append(x, received...)
}

func TestBreadthFirstOrder(t *testing.T) {
	compare(t, func(g og.Graph, _ ops.Rep[[]int]) results {
		one := g.Node(ops.Const(1))
		order, levels := og.BreadthFirst(g.Frontier(one, g.Node(ops.Const(0)), one), g.In())
		turns, turn := og.NewNodeVar(og.Fill(g, ops.Const(0))), ops.NewVar(ops.Const(0))
		note := func(f og.Frontier) {
			turn.Set(ops.AddC(turn.Get(), 1))
			turns.Assign(f, func(v og.Node) integer { return ops.Add(ops.MulC(turns.Get(v), 1000), turn.Get()) })
		}
		order.Forward(note)
		order.Reverse(note)
		return ops.Concat(ops.Map(levels.Slice(g), ops.Convert[int]), turns.Freeze().Slice(g), ops.SliceOf(order.Len()))
	}, func(n net) []int {
		levels, turns, count, all := slices.Repeat([]int{og.Unreached}, n.NumNodes()), make([]int, n.NumNodes()), 0, links(n)
		for levels[0], levels[1] = 0, 0; slices.Contains(levels, count); count++ {
			for _, l := range all {
				if levels[l.to] == count && levels[l.from] == og.Unreached {
					levels[l.from] = count + 1
				}
			}
		}
		for i, level := range levels {
			if level != og.Unreached {
				turns[i] = 1000*(level+1) + 2*count - level
			}
		}
		return slices.Concat(levels, turns, []int{count})
	})
}

// The floats do not add exactly, the parents have rivals, and the result goes on into another DSL.
func TestThreadsChangeNoBit(t *testing.T) {
	t.Parallel()
	type outcome = ops.Pair[[]og.NodeNumber, []float64]
	staged := func(g og.Graph) ops.Rep[outcome] {
		parent := og.NewNodeVar(og.Fill(g, ops.Const[og.NodeNumber](-1)))
		parent.Send(g.Where(every(3, g)), g.Out(), og.Message[og.NodeNumber]{Value: func(e og.Edge) og.Node { return e.Node }})
		sums := og.ReduceNeighbours(g.Out(), og.Sum[float64](), func(e og.Edge) ops.Rep[float64] { return ops.Sqrt(e.Weight) })
		v := optiml.VectorOf(sums.Slice(g))
		return ops.MakePair(parent.Freeze().Slice(g), v.Over(v.Norm()).Rep())
	}
	list := randomList(1, 10000, 80000, false)
	list.Duplicates = og.KeepAll
	c := testkit.Must(og.Build(list)).CSR()
	on := func(threads int) outcome {
		return testkit.Must(testkit.Must(kiln.Compile1(t.Context(), staged, kiln.Threads(threads))).Call(t.Context(), c))
	}
	want := on(1)
	if !reflect.DeepEqual(on(7), want) {
		t.Error("the results differ")
	}
	starts, neighbours := c.Out()
	for i, v := range c.Numbers() {
		senders := slices.DeleteFunc(slices.Clone(neighbours[starts[v]:starts[v+1]]), func(u og.NodeNumber) bool { return i%100 == 0 && slices.Index(c.Numbers(), u)%3 != 0 })
		if parent := want.First[i]; i%100 == 0 && !slices.Contains(senders, parent) && (parent != -1 || len(senders) > 0) {
			t.Fatalf("node %d has the parent %d, but the senders %v", v, parent, senders)
		}
	}
}

func TestExtremes(t *testing.T) {
	t.Parallel()
	identity := func(r any) any {
		return reflect.ValueOf(testkit.Must(kiln.Compile[any](t.Context(), r, kiln.Target("interp")))).Call([]reflect.Value{reflect.ValueOf(t.Context())})[0].Interface()
	}
	for want, r := range map[any]any{
		int8(127): og.Min[int8]().Identity.Rep, int64(math.MinInt64): og.Max[int64]().Identity.Rep,
		uint16(65535): og.Min[uint16]().Identity.Rep, uint(0): og.Max[uint]().Identity.Rep,
		float32(math.Inf(1)): og.Min[float32]().Identity.Rep, math.Inf(-1): og.Max[float64]().Identity.Rep,
		false: og.Any().Identity.Rep, true: og.All().Identity.Rep,
	} {
		if got := identity(r); got != want {
			t.Errorf("got %v, want %v", got, want)
		}
	}
}

func TestMistakes(t *testing.T) {
	t.Parallel()
	c, one := testkit.Must(og.Build(og.List[int]{From: []int{1, 2}, To: []int{2, 3}})).CSR(), ops.Const([]int{1})
	send := func(m og.Message[int]) func(og.Graph) results {
		return func(g og.Graph) results {
			return membership(g, og.NewNodeVar(indexOf(g)).Send(g.Frontier(), g.Out(), m))
		}
	}
	for want, staged := range map[string]func(og.Graph) results{
		"1 values for 3 nodes":             func(g og.Graph) results { return og.NodePropertyOf(g, one).Slice(g) },
		"1 values for a list of 2 edges":   func(g og.Graph) results { return og.EdgePropertyOf(g, one).Slice() },
		"no node with the index 3 among 3": func(g og.Graph) results { return ops.SliceOf(g.Out().Degree(g.Node(g.NumNodes()))) },
		"a zero Reduction":                 func(g og.Graph) results { return og.ReduceNeighbours(g.In(), og.Reduction[int]{}, weight).Slice(g) },
		"needs a Value":                    send(og.Message[int]{}),
		"needs both an Identity":           send(og.Message[int]{Value: weight, By: og.Reduction[int]{Combine: ops.Add[int]}, Method: og.Push}),
		"an Identity and a Combine":        send(og.Message[int]{Value: weight, By: og.Reduction[int]{Identity: ops.Const(0)}}),
		"a zero Direction":                 func(g og.Graph) results { return og.ReduceNeighbours(og.Direction{}, og.Sum[int](), weight).Slice(g) },
		"5 is not a Method":                send(og.Message[int]{Value: weight, Method: 5}),
		"4 visits to 3 nodes": func(g og.Graph) results {
			return ops.SliceOf(og.Visit(g.Frontier(g.Node(ops.Const(0))), func(f og.Frontier) og.Frontier { return f }).Len())
		},
	} {
		f, err := kiln.Compile1(t.Context(), staged, kiln.Target("interp"))
		if err == nil {
			_, err = f.Call(t.Context(), c)
		}
		if err == nil || !strings.Contains(err.Error(), want) || !strings.Contains(err.Error(), "traverse_test.go") {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
