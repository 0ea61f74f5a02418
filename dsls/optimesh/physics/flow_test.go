package physics

import (
	"context"
	"errors"
	"math"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/kiln-dsl/kiln"
	"github.com/kiln-dsl/kiln/dsls/optimesh"
	"github.com/kiln-dsl/kiln/internal/testenv"
	"github.com/kiln-dsl/kiln/internal/testkit"
)

// conserves takes some steps, and checks the total, the sign, and the agreement with plain Go.
func conserves(t *testing.T, s *Simulation, plain serial, steps int) {
	t.Helper()
	initial, before := s.Fields()[0].Values, s.Total()
	check(t, s.Step(t.Context(), steps))
	var want []float64
	for range steps {
		want = plain()
	}
	got := s.Fields()[0].Values
	moved, gap := floats.Distance(got, initial, math.Inf(1)), floats.Distance(got, want, math.Inf(1))
	if !(math.Abs(s.Total()/before-1) < 1e-14 && slices.Min(got) >= 0 && moved > 0.1 && gap < 1e-9) || s.Steps() != steps {
		t.Errorf("the total went from %v to %v; the least value is %v, the greatest change %v, and the gap to plain Go %v", before, s.Total(), slices.Min(got), moved, gap)
	}
	if loops := s.Program().Explain().Loops; len(loops) > 2 {
		t.Errorf("a step is not one loop:\n%v", s.Program().Explain())
	}
}

func TestConvectionConservesMass(t *testing.T) {
	c := Convection{Velocity: swirl, Initial: Profile{At: bump}}
	for _, m := range []*optimesh.Mesh{mixed(unit(optimesh.Quadrilateral, 20, 0.2)), unit(optimesh.Tetrahedron, 6, 0.15)} {
		conserves(t, started(t, c, m), serialConvection(c, m), 200)
	}
}

func TestStepPrefetchesItsTables(t *testing.T) {
	testenv.Need(t, "cc")
	s := started(t, eddy, unit(optimesh.Triangle, 16, 0.2), kiln.Target("c"))
	if n := strings.Count(s.Program().Explain().Code, "prefetch"); n < 6 {
		t.Errorf("a loop over six columns has %d prefetches", n)
	}
}

func TestHeatGathersOutsideBranches(t *testing.T) {
	testenv.Need(t, "cc")
	passes := started(t, warmSpot, unstructured(8), kiln.Target("c")).Program().Explain().Passes
	if code := passes[len(passes)-1].IR; !strings.Contains(code, "= select ") || strings.Contains(code, "= if ") {
		t.Errorf("padding should be skipped by selections:\n%s", code)
	}
}

func TestConvectionThroughChannel(t *testing.T) {
	c := Convection{Velocity: func(point) point { return point{2} }, Open: []On{{"left", 3}, {"right", 9}}}
	s := started(t, c, unit(optimesh.Triangle, 16, 0.2))
	check(t, s.Advance(t.Context(), 0.03))
	if !(math.Abs(s.Total()-2*3*0.03) < 1e-14) || s.Time() != 0.03 {
		t.Errorf("at %v the mass is %v", s.Time(), s.Total())
	}
	check(t, s.Advance(t.Context(), 5))
	if got := s.Fields()[0].Values; !(slices.Min(got) > 3-1e-9 && slices.Max(got) < 3+1e-9) {
		t.Errorf("the channel holds from %v to %v, want 3", slices.Min(got), slices.Max(got))
	}
}

func TestWater(t *testing.T) {
	m, island := unit(optimesh.Triangle, 100, 0.2), Profile{At: bump}
	flood := Water{Bed: island, Surface: Profile{At: func(p point) float64 { return 1 - 3*p[0] }}}
	one, three := started(t, flood, m, kiln.Threads(1)), started(t, flood, m, kiln.Threads(3))
	conserves(t, one, serialWater(flood, m), 300)
	for range 3 {
		check(t, three.Step(t.Context(), 100))
	}
	if !slices.Equal(one.Fields()[2].Values, three.Fields()[2].Values) || one.Time() != three.Time() {
		t.Error("the result depends on the threads, or on how the steps are grouped")
	}

	lake := started(t, Water{Bed: island, Surface: Profile{Base: 0.5}}, m)
	depth := lake.Fields()[0].Values
	check(t, lake.Step(t.Context(), 100))
	if speed := floats.Norm(lake.Fields()[2].Values, math.Inf(1)); !(speed < 1e-12) || slices.Min(depth) != 0 || !floats.EqualApprox(lake.Fields()[0].Values, depth, 1e-13) {
		t.Errorf("a lake with an island moves, at %v", speed)
	}
}

// Ritter's solution is that of a dam that breaks over dry ground. Its front leaves through the open end.
func TestDamBreak(t *testing.T) {
	m := testkit.Must(optimesh.Rectangle(optimesh.Triangle, 400, 2, 4, 0.02))
	s := started(t, Water{Gravity: 1, Open: []string{"right"}, Surface: Profile{At: func(p point) float64 { return math.Floor(1.75 - p[0]/4) }}}, m)
	check(t, s.Advance(t.Context(), 1))
	mean := 0.0
	for c, got := range s.Fields()[0].Values {
		root := min(max((2-(m.Centres(optimesh.Cells)[c][0]-3))/3, 0), 1)
		mean += math.Abs(got-root*root) / float64(m.Count(optimesh.Cells))
	}
	if !(mean < 0.01) {
		t.Errorf("the mean error of the depth is %v", mean)
	}
}

func TestBadSettings(t *testing.T) {
	square, nan := unit(optimesh.Quadrilateral, 2, 0), math.NaN()
	dart := testkit.Must(optimesh.New(optimesh.Description{
		Points: []point{{0, 0}, {1, 0}, {0.1, 0.1}, {0, 1}}, Shapes: []optimesh.Shape{optimesh.Quadrilateral}, Corners: []int{0, 1, 2, 3},
	}))
	for _, c := range []struct {
		app  app
		mesh *optimesh.Mesh
		want string
	}{
		{Heat{Diffusivity: -1}, square, "the diffusivity is -1"},
		{Heat{Initial: Profile{Base: nan}}, square, "the initial temperature is NaN at vertex 0"},
		{Heat{Source: Profile{Values: []float64{1}}}, square, "the source has 1 values"},
		{Heat{Fixed: []On{{"lid", 1}}}, square, `no set "lid"`},
		{Heat{}, dart, "cell 0 is too far from convex"},
		{Convection{}, square, "the velocity is missing"},
		{Convection{Velocity: func(point) point { return point{nan} }}, square, "the velocity is [NaN"},
		{Water{Bed: Profile{Sets: []On{{"top", 1}}}}, square, `the set "top" has no cell`},
		{Water{}, unit(optimesh.Hexahedron, 1, 0), "needs a planar mesh"},
		{Water{Surface: Profile{Base: 1e308}}, square, "broken down"},
	} {
		if _, err := c.app.Start(t.Context(), c.mesh, kiln.Target("interp")); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("got %v, want %q", err, c.want)
		}
	}
}

func TestClock(t *testing.T) {
	s := started(t, Water{}, unit(optimesh.Triangle, 1, 0), kiln.Target("interp")) // dry, so nothing moves
	check(t, s.Step(t.Context(), 5))
	check(t, s.Advance(t.Context(), 2))
	ended, cancel := context.WithCancel(t.Context())
	cancel()
	if s.Advance(t.Context(), 1) == nil || s.Step(t.Context(), -1) == nil || !errors.Is(s.Advance(ended, 3), context.Canceled) {
		t.Error("going back, or going on after the context has ended, is no error")
	}
	if s.Time() != 2 || s.Steps() != 1 || !math.IsInf(s.TimeStep(), 1) || s.Total() != 0 {
		t.Errorf("the time is %v after %d steps of %v", s.Time(), s.Steps(), s.TimeStep())
	}
}
