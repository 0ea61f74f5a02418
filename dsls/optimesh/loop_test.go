package optimesh

import (
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/kiln-dsl/kiln"
	"github.com/kiln-dsl/kiln/internal/testkit"
	"github.com/kiln-dsl/kiln/ops"
)

type floats = ops.Rep[[]float64]

// evaluate runs a program on the interpreter, and natively if asked, where it must give the same bits.
func evaluate(t *testing.T, m *Mesh, native bool, program func(*Domain) floats) (result []float64) {
	t.Helper()
	variants := [][]kiln.Option{{kiln.Target("interp")}}
	if native {
		variants = append(variants, []kiln.Option{kiln.Threads(3), kiln.Verify()})
	}
	for i, opts := range variants {
		f, err := kiln.Compile1(t.Context(), func(integer) floats { return program(m.Stage()) }, opts...)
		if err != nil {
			t.Fatal(err)
		}
		got, err := f.Call(t.Context(), 0)
		if err != nil || i > 0 && !slices.Equal(got, result) {
			t.Fatalf("variant %d differs from the interpreter, or gives the error %v", i, err)
		}
		result = got
	}
	return result
}

func noise(r *rand.Rand, n int) []float64 {
	xs := make([]float64, n)
	for i := range xs {
		xs[i] = r.NormFloat64()
	}
	return xs
}

// fan returns triangles around a hub, whose row in a table is longer than the columns.
func fan(n int) *Mesh {
	d := Description{Points: []Vec3{{}}, Shapes: slices.Repeat([]Shape{Triangle}, n)}
	for k := range n {
		sin, cos := math.Sincos(2 * math.Pi * float64(k) / float64(n))
		d.Points, d.Corners = append(d.Points, Vec3{cos, sin}), append(d.Corners, 0, 1+k, 1+(k+1)%n)
	}
	return testkit.Must(New(d))
}

func testMeshes(r *rand.Rand) []*Mesh {
	meshes := []*Mesh{fan(50), unit(Triangle, 1)}
	for _, shape := range shapes {
		meshes = append(meshes, irregular(r, shape, 3, 0), irregular(r, shape, 3, 0.5))
	}
	return meshes
}

func TestLoopsGiveTheBitsOfSerialLoops(t *testing.T) {
	r := rand.New(rand.NewPCG(3, 3))
	for i, m := range testMeshes(r) {
		u, w := noise(r, m.Count(Cells)), noise(r, m.Count(Faces))
		got := evaluate(t, m, i == 0, func(d *Domain) floats {
			value, weight := FieldOf[Cell](d, ops.Const(u)), Fixed[Face](d, w)
			flux, gain, peak, corner := Zeros[Face, float64](d), Zeros[Cell, float64](d), Zeros[Vertex, float64](d), Zeros[Vertex, float64](d)
			d.Faces().Each(func(f Face) {
				flux.Set(f, ops.Mul(weight.At(f), ops.Add(value.At(f.Inside()), ops.MulC(value.At(f.Outside()), 3))))
				gain.Sub(f.Inside(), flux.At(f))
				ops.When(ops.Gt(weight.At(f), ops.Const(-1.0)), func() { gain.Add(f.Outside(), flux.At(f)) })
				f.Vertices().Each(func(v Vertex) { peak.Max(v, flux.At(f)) })
			})
			d.Faces().Boundary().Each(func(f Face) {
				flux.Add(f, ops.Const(1.0))
				corner.Add(f.Inside().Vertices().At(ops.Const(1)), gain.At(f.Inside()))
			})
			return ops.Concat(flux.Values(), gain.Values(), peak.Values(), corner.Values())
		})

		flux, gain := make([]float64, len(w)), make([]float64, len(u))
		peak, corner := make([]float64, m.Count(Vertices)), make([]float64, m.Count(Vertices))
		for f := range flux {
			cells := m.Adjacent(Faces, Cells).Of(f)
			flux[f] = float64(w[f] * (u[cells[0]] + float64(3*u[cells[len(cells)-1]])))
			if gain[cells[0]] -= flux[f]; len(cells) == 2 && w[f] > -1 {
				gain[cells[1]] += flux[f]
			}
			for _, v := range m.Adjacent(Faces, Vertices).Of(f) {
				peak[v] = max(peak[v], flux[f])
			}
		}
		for _, f := range m.Boundary(Faces) {
			c := m.Adjacent(Faces, Cells).Of(int(f))[0]
			flux[f]++
			corner[m.Adjacent(Cells, Vertices).Of(int(c))[1]] += gain[c]
		}
		if !slices.Equal(got, slices.Concat(flux, gain, peak, corner)) {
			t.Errorf("mesh %d: the loops differ from plain Go", i)
		}
	}
}

func TestAddingAcrossFacesOfCells(t *testing.T) {
	r := rand.New(rand.NewPCG(4, 4))
	for i, m := range testMeshes(r) {
		u := noise(r, m.Count(Cells))
		got := evaluate(t, m, i == 4, func(d *Domain) floats {
			value, total := Fixed[Cell](d, u), Zeros[Cell, float64](d)
			ops.For(ops.Const(2), func(integer) {
				d.Cells().Each(func(c Cell) {
					total.Sub(c, value.At(c))
					c.Faces().Each(func(f Face) {
						total.Add(f.Across(c), value.At(c))
						total.Add(f.Outside(), ops.Const(0.1))
					})
				})
			})
			return total.Values()
		})
		want := make([]float64, len(u))
		for range 2 {
			for c, x := range u {
				want[c] -= x
				for _, f := range m.Adjacent(Cells, Faces).Of(c) {
					if both := m.Adjacent(Faces, Cells).Of(int(f)); len(both) == 2 {
						want[int(both[0]+both[1])-c] += x
						want[both[1]] += 0.1
					}
				}
			}
		}
		if !slices.Equal(got, want) {
			t.Errorf("mesh %d: got %v, want %v", i, got, want)
		}
	}
}

func TestOrientation(t *testing.T) {
	for i, m := range testMeshes(rand.New(rand.NewPCG(5, 5))) {
		worst := evaluate(t, m, false, func(d *Domain) floats {
			closed := Maximum(d.Cells(), func(c Cell) scalar {
				return Norm(Sum(c.Faces(), func(f Face) ops.Rep[Vec3] { return Scale(f.Normal(), ops.Mul(f.Sign(c), f.Measure())) }))
			})
			along := func(e Edge) ops.Rep[Vec3] { return Minus(e.Head().Centre(), e.Tail().Centre()) }
			towards := Maximum(d.Vertices(), func(v Vertex) scalar {
				return Sum(v.Edges(), func(e Edge) scalar {
					return Norm(Minus(Scale(along(e), e.Sign(v)), Minus(v.Centre(), e.Across(v).Centre())))
				})
			})
			stokes := ops.Const(0.0)
			if m.Dimension() == 3 {
				stokes = Maximum(d.Faces(), func(f Face) scalar {
					twice := Sum(f.Edges(), func(e Edge) ops.Rep[Vec3] { return Scale(Cross(e.Tail().Centre(), along(e)), f.EdgeSign(e)) })
					return Norm(Minus(twice, Scale(f.Normal(), ops.MulC(f.Measure(), 2))))
				})
			}
			ends := Sum(d.Vertices(), func(v Vertex) integer { return v.Links().Len() })
			return ops.SliceOf(closed, towards, stokes, ops.Abs(ops.Convert[float64](ops.SubC(ends, 2*d.Links().Len()))))
		})
		if !(slices.Max(worst) < 1e-14) {
			t.Errorf("mesh %d: the identities are off by %v", i, worst)
		}
	}
}

func TestMirrorIsTheOtherSideOfItsFace(t *testing.T) {
	m := unit(Triangle, 2)
	got := evaluate(t, m, false, func(d *Domain) floats {
		returns := Zeros[Cell, float64](d)
		d.Cells().Each(func(c Cell) {
			c.Faces().Each(func(f Face) { returns.Add(f.Across(f.Across(c)), ops.Const(1.0)) })
		})
		return ops.Concat(returns.Values(), NewField(d, func(f Face) scalar { return f.Sign(f.Outside()) }).Values())
	})
	if want := append(slices.Repeat([]float64{3}, m.Count(Cells)), slices.Repeat([]float64{-1}, m.Count(Faces))...); !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestPaddingIsNotCombined(t *testing.T) {
	got := evaluate(t, unit(Triangle, 2), false, func(d *Domain) floats {
		return ops.SliceOf(Sum(d.Cells(), func(c Cell) scalar {
			return Reduce(c.Cells(), func(Cell) scalar { return ops.Const(1.0) }, ops.Const(0.0), func(a, b scalar) scalar {
				ops.Assert(ops.Lt(a, ops.Convert[float64](c.Cells().Len())), "a term too many")
				return ops.Add(a, b)
			})
		}))
	})
	if got[0] != 16 {
		t.Errorf("got %v, want twice the 8 inner faces", got)
	}
}

func TestBodyThatRunsOncePrintsInOrder(t *testing.T) {
	var out strings.Builder
	f := testkit.Must(kiln.Compile1(t.Context(), func(values floats) floats {
		d := unit(Triangle, 1).Stage()
		u := FieldOf[Cell](d, values)
		d.Cells().Each(func(c Cell) { u.Add(c, u.At(c)); ops.Print(u.At(c)) })
		return u.Values()
	}, kiln.Output(&out)))
	if _, err := f.Call(t.Context(), []float64{1, 2}); err != nil || out.String() != "2\n4\n" {
		t.Errorf("got %q, %v", &out, err)
	}
}

func TestNamedSets(t *testing.T) {
	got := evaluate(t, testkit.Must(Rectangle(Quadrilateral, 4, 4, 2, 1)), false, func(d *Domain) floats {
		held := Zeros[Vertex, float64](d)
		d.Vertices().Named("left", "top").Each(func(v Vertex) { held.Set(v, ops.Const(1.0)) })
		return ops.SliceOf(ops.Sum(held.Values()), Sum(d.Faces().Named("top"), Face.Measure), Sum(d.Cells().Interior(), Cell.Measure),
			Minimum(d.Cells().Named("top"), Cell.Measure), held.At(d.Vertices().At(ops.Const(0))))
	})
	if want := []float64{9, 2, 0.5, math.Inf(1), 1}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestAlgebra(t *testing.T) {
	got := evaluate(t, unit(Quadrilateral, 1), true, func(d *Domain) floats {
		fixed, total := Fixed[Cell](d, []Mat3{{{2, 0, 1}, {1, 1, 0}, {0, 2, 1}}}), Zeros[Vertex, Mat3](d)
		d.Cells().Each(func(c Cell) { total.Add(c.Vertices().At(ops.Const(0)), fixed.At(c)) })
		a, b, v := total.At(d.Vertices().At(ops.Const(0))), ops.Const(Mat2{{1, 2}, {3, 4}}), ops.Const(Vec2{1, -2})
		return ops.SliceOf(slices.Concat([]scalar{Det(a), Trace(a), Det(b), Norm(ops.Const(Vec4{1, 1, 1, 1}))},
			Components(Times(a, Inverse(a))), Components(Inverse(b)), Components(TimesVector(b, v)), Components(Outer[Mat2](v, TimesVector(b, v))))...)
	})
	if want := []float64{4, 4, -2, 2, 1, 0, 0, 0, 1, 0, 0, 0, 1, -2, 1, 1.5, -0.5, -3, -5, -3, -5, 6, 10}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func stagingError(t *testing.T, program func(d *Domain, u Field[Cell, float64])) string {
	t.Helper()
	_, err := kiln.Compile1(t.Context(), func(values floats) floats {
		d := unit(Triangle, 2).Stage()
		u := FieldOf[Cell](d, values)
		program(d, u)
		return u.Values()
	})
	if _, ok := errors.AsType[*kiln.StagingError](err); !ok {
		t.Fatalf("got %v, want a staging error", err)
	}
	return err.Error()
}

func TestConflictNamesBothLines(t *testing.T) {
	_, _, here, _ := runtime.Caller(0)
	message := stagingError(t, func(d *Domain, u Field[Cell, float64]) {
		d.Faces().Each(func(f Face) {
			x := u.At(f.Inside())
			u.Add(f.Outside(), x)
		})
	})
	if want := fmt.Sprintf("loop_test.go:%d reads it at other elements, and loop_test.go:%d accumulates", here+3, here+4); !strings.Contains(message, want) {
		t.Errorf("got %q, want %q", message, want)
	}
}

func TestMistakes(t *testing.T) {
	type field = Field[Cell, float64]
	one := ops.Const(1.0)
	inCells := func(body func(*Domain, field, Cell)) func(*Domain, field) {
		return func(d *Domain, u field) { d.Cells().Each(func(c Cell) { body(d, u, c) }) }
	}
	next := func(c Cell) Cell { return c.Cells().At(ops.Const(0)) }
	for _, c := range []struct {
		want    string
		program func(*Domain, field)
	}{
		{"conflict", inCells(func(_ *Domain, u field, c Cell) { u.Set(c, Sum(c.Cells(), u.At)) })},
		{"conflict", inCells(func(_ *Domain, u field, c Cell) { u.Add(c, ops.Sum(u.Values())) })},
		{"conflict", inCells(func(_ *Domain, u field, c Cell) { u.Add(next(c), u.At(c)) })},
		{"conflict", inCells(func(_ *Domain, u field, c Cell) { u.Add(next(c), one); u.Set(c, one) })},
		{"sets a field at a neighbouring cell", inCells(func(_ *Domain, u field, c Cell) { u.Set(next(c), one) })},
		{"did not reach", inCells(func(d *Domain, u field, _ Cell) { u.Add(d.Cells().At(ops.Const(0)), one) })},
		{"inside a loop", inCells(func(d *Domain, _ field, _ Cell) { Zeros[Cell, int](d) })},
		{"a Fixed field", inCells(func(d *Domain, _ field, c Cell) { Fixed[Cell](d, make([]float64, 8)).Set(c, one) })},
		{"a vertex is used as a cell", func(d *Domain, u field) { u.At(Cell(d.Vertices().At(ops.Const(0)))) }},
		{"another Domain", func(_ *Domain, u field) { u.At(unit(Triangle, 1).Stage().Cells().At(ops.Const(0))) }},
		{"only by the body", func(d *Domain, u field) { Sum(d.Cells(), func(c Cell) scalar { u.Set(c, one); return one }) }},
		{"outside any Set's Each", func(d *Domain, u field) { u.Set(d.Cells().At(ops.Const(0)), one) }},
		{"the body prints at loop_test.go", inCells(func(_ *Domain, u field, c Cell) {
			c.Cells().Each(func(o Cell) { ops.Print(o.Index()); u.Add(o, one) })
		})},
		{"neighbours prints at loop_test.go", inCells(func(_ *Domain, _ field, c Cell) {
			Sum(c.Cells(), func(o Cell) scalar { ops.Print(o.Index()); return one })
		})},
		{"writes the Var made outside", inCells(func(_ *Domain, _ field, c Cell) {
			count := ops.NewVar(one)
			Sum(c.Cells(), func(Cell) scalar { count.Set(ops.Add(count.Get(), one)); return one })
		})},
		{`no set "inlet"`, func(d *Domain, _ field) { d.Faces().Named("inlet") }},
		{"there are 1 values", func(d *Domain, _ field) { Fixed[Cell](d, []int{1}) }},
		{"does not go with", func(*Domain, field) { TimesVector(ops.Const(Mat2{}), ops.Const(Vec3{})) }},
	} {
		if got := stagingError(t, c.program); !strings.Contains(got, c.want) {
			t.Errorf("got %q, want %q", got, c.want)
		}
	}
}

func TestTraps(t *testing.T) {
	f := testkit.Must(kiln.Compile1(t.Context(), func(values floats) floats {
		d := unit(Triangle, 1).Stage()
		u := FieldOf[Cell](d, values)
		d.Cells().Each(func(c Cell) { ops.Assert(ops.Ge(u.At(c), ops.Const(0.0)), "negative") })
		return u.Values()
	}))
	for want, values := range map[string][]float64{"there are 3 values, but one for each cell makes 2": {1, 2, 3}, "negative": {1, -1}} {
		if _, err := f.Call(t.Context(), values); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
