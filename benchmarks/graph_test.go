package benchmarks

import (
	"math/rand/v2"
	"os"
	"reflect"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/kiln-dsl/kiln"
	og "github.com/kiln-dsl/kiln/dsls/optigraph"
	"github.com/kiln-dsl/kiln/dsls/optigraph/algo"
	"github.com/kiln-dsl/kiln/ops"
)

// standardList is the graph of pagerank, from the folder that KILN_BENCH_DATA names if it is set.
func standardList() og.List[int32] {
	in := newInputs("pagerank", Data{Dir: os.Getenv("KILN_BENCH_DATA")})
	return must(in.graph(), in.err)
}

var standardGraph = sync.OnceValue(func() *og.Network[int32] { return must(og.Build(standardList())) })

// race takes turns between two ways to one result, and reports their median times and the median of their ratio.
func race[T any](b *testing.B, fast, slow func() T) {
	fast() // compiles
	var fastTimes, slowTimes, ratios []float64
	timed := func(f func() T, times *[]float64) (T, float64) {
		start := time.Now()
		result := f()
		*times = append(*times, 1e3*time.Since(start).Seconds())
		return result, (*times)[len(*times)-1]
	}
	for b.Loop() {
		got, fastTime := timed(fast, &fastTimes)
		want, slowTime := timed(slow, &slowTimes)
		if ratios = append(ratios, slowTime/fastTime); !reflect.DeepEqual(got, want) {
			b.Fatal("the results differ")
		}
	}
	b.ReportMetric(0, "ns/op")
	for unit, xs := range map[string][]float64{"ms": fastTimes, "baseline-ms": slowTimes, "speed-up": ratios} {
		b.ReportMetric(slices.Sorted(slices.Values(xs))[len(xs)/2], unit)
	}
}

// plainBFS uses a queue. If it may pull, it does so for the levels at which OptiGraph would.
func plainBFS(c og.CSR, source og.NodeNumber, mayPull bool) []int32 {
	starts, targets := c.Out()
	inStarts, sources := c.In()
	n := len(c.Numbers())
	levels, queue := slices.Repeat([]int32{og.Unreached}, n), append(make([]og.NodeNumber, 0, n), source)
	levels[source] = 0
	for done, level := 0, int32(0); done < len(queue); level++ {
		frontier, work := queue[done:], 0
		if done = len(queue); mayPull {
			for _, v := range frontier {
				work += 1 + int(starts[v+1]-starts[v])
			}
		}
		if 20*work <= n+len(targets) {
			for _, v := range frontier {
				for _, u := range targets[starts[v]:starts[v+1]] {
					if levels[u] == og.Unreached {
						levels[u], queue = level+1, append(queue, u)
					}
				}
			}
			continue
		}
		for v, old := range levels {
			if old != og.Unreached {
				continue
			}
			for _, u := range sources[inStarts[v]:inStarts[v+1]] {
				if levels[u] == level {
					levels[v], queue = level+1, append(queue, og.NodeNumber(v))
					break
				}
			}
		}
	}
	return byID(c, levels)
}

func raceBFS(b *testing.B, net *og.Network[int32], source int32, mayPull bool) {
	race(b, func() []int32 { return must(algo.BFS(b.Context(), net, source)).Values },
		func() []int32 { return plainBFS(net.CSR(), net.CSR().Numbers()[source], mayPull) })
}

// BenchmarkGraphBFS starts from the least id that has the mean number of edges, 16.
func BenchmarkGraphBFS(b *testing.B) {
	net := standardGraph()
	starts, _ := net.CSR().Out()
	source := int32(slices.IndexFunc(net.CSR().Numbers(), func(v og.NodeNumber) bool { return starts[v+1]-starts[v] == 16 }))
	b.Run("queue", func(b *testing.B) { raceBFS(b, net, source, false) })
	b.Run("pulling", func(b *testing.B) { raceBFS(b, net, source, true) })
}

// plainTriangles lists the earlier neighbours of each node. Then it marks those of one node at a
// time, and adds up the marks in their own lists. That is several times faster than merging lists.
func plainTriangles(c og.CSR) (total int) {
	outStarts, targets := c.Out()
	inStarts, sources := c.In()
	n := len(c.Numbers())
	starts, earlier, marks := make([]int32, n+1), make([]og.NodeNumber, 0, len(targets)), make([]uint8, n)
	for v := range og.NodeNumber(n) {
		for _, row := range [][]og.NodeNumber{targets[outStarts[v]:outStarts[v+1]], sources[inStarts[v]:inStarts[v+1]]} {
			for _, u := range row {
				if u >= v {
					break
				}
				if marks[u] == 0 {
					marks[u], earlier = 1, append(earlier, u)
				}
			}
		}
		starts[v+1] = int32(len(earlier))
		own := earlier[starts[v]:]
		for _, u := range own {
			total += marked(marks, earlier[starts[u]:starts[u+1]])
		}
		for _, u := range own {
			marks[u] = 0
		}
	}
	return total
}

//go:noinline
func marked(marks []uint8, nodes []og.NodeNumber) (total int) { // apart, its variables stay in registers
	for _, v := range nodes {
		total += int(marks[v])
	}
	return total
}

func BenchmarkGraphTriangles(b *testing.B) {
	net := standardGraph()
	race(b, func() int { return must(algo.Triangles(b.Context(), net)) }, func() int { return plainTriangles(net.CSR()) })
}

// grid has random weights.
func grid(height, width int32) *og.Network[int32] {
	var list og.List[int32]
	random := rand.New(rand.NewPCG(1, 1))
	join := func(u, v int32) {
		list.From, list.To, list.Weights = append(list.From, u), append(list.To, v), append(list.Weights, random.Float64())
	}
	for v := range height * width {
		if v%width > 0 {
			join(v-1, v)
		}
		if v >= width {
			join(v-width, v)
		}
	}
	return must(og.Build(list))
}

// BenchmarkGraphShapes times the algorithms on a shallow graph and on two deep ones, each of a million nodes.
func BenchmarkGraphShapes(b *testing.B) {
	for name, build := range map[string]func() *og.Network[int32]{
		"rmat": standardGraph, "grid": func() *og.Network[int32] { return grid(1000, 1000) }, "path": func() *og.Network[int32] { return grid(1, 1e6) },
	} {
		b.Run(name, func(b *testing.B) {
			net, ctx := build(), b.Context()
			source := int32(slices.Index(net.CSR().Numbers(), 0))
			for name, run := range map[string]func(){
				"bfs":         func() { must(algo.BFS(ctx, net, source)) },
				"paths":       func() { must(algo.ShortestPaths(ctx, net, source)) },
				"components":  func() { must(algo.Components(ctx, net)) },
				"labels":      func() { must(algo.LabelPropagation(ctx, net, 2)) },
				"clustering":  func() { must(algo.Clustering(ctx, net)) },
				"betweenness": func() { must(algo.Betweenness(ctx, net, algo.BetweennessSettings{Samples: 4})) },
			} {
				b.Run(name, func(b *testing.B) {
					run() // compiles
					for b.Loop() {
						run()
					}
				})
			}
		})
	}
}

// BenchmarkGraphStar gives all the work to the edges of one hub, and compares all threads with one.
func BenchmarkGraphStar(b *testing.B) {
	list := og.List[int32]{From: make([]int32, 1e6), Directed: true}
	for leaf := range int32(len(list.From)) {
		list.To = append(list.To, 1+leaf)
	}
	star := must(og.Build(list)).CSR()
	costly := func(e og.Edge) ops.Rep[float64] {
		x := ops.Convert[float64](e.Neighbour)
		for range 8 {
			x = ops.Sin(x)
		}
		return x
	}
	for name, staged := range map[string]func(og.Graph) ops.Rep[float64]{
		"reduce": func(g og.Graph) ops.Rep[float64] {
			return og.ReduceNodes(g, og.Sum[float64](), og.ReduceNeighbours(g.Out(), og.Sum[float64](), costly).At)
		},
		"push": func(g og.Graph) ops.Rep[float64] {
			x := og.NewNodeVar(og.Fill(g, ops.Const(0.0)))
			x.Send(g.Frontier(g.Node(ops.Const(0))), g.Out(), og.Message[float64]{Value: costly, Method: og.Push})
			return og.ReduceNodes(g, og.Sum[float64](), x.Get)
		},
	} {
		b.Run(name, func(b *testing.B) {
			on := func(threads int) func() float64 {
				f := must(kiln.Compile1(b.Context(), staged, kiln.Threads(threads)))
				return func() float64 { return must(f.Call(b.Context(), star)) }
			}
			race(b, on(0), on(1))
		})
	}
}

func BenchmarkGraphBuild(b *testing.B) {
	list := standardList()
	for b.Loop() {
		must(og.Build(list))
	}
}
