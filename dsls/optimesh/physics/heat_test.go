package physics

import (
	"math"
	"slices"
	"testing"

	"github.com/kiln-dsl/kiln"
	"github.com/kiln-dsl/kiln/dsls/optimesh"
	"github.com/kiln-dsl/kiln/internal/testenv"
	"github.com/kiln-dsl/kiln/internal/testkit"
)

// heatError returns the L2 error of a decaying mode, which is held at 0 on the left and the right, and insulated elsewhere.
func heatError(t *testing.T, m *optimesh.Mesh) float64 {
	const diffusivity, until = 0.5, 0.05
	mode := func(p point) float64 { return math.Sin(math.Pi*p[0]) * math.Cos(math.Pi*p[1]) * math.Cos(math.Pi*p[2]) }
	s := started(t, Heat{Diffusivity: diffusivity, Initial: Profile{At: mode}, Fixed: []On{{"left", 0}, {"right", 0}}}, m, kiln.NoVectors()) // which compiles sooner
	check(t, s.Advance(t.Context(), until))
	decay, sum := math.Exp(-diffusivity*float64(m.Dimension())*math.Pi*math.Pi*until), 0.0
	for v, got := range s.Fields()[0].Values {
		sum += s.measures[v] * math.Pow(got-decay*mode(m.Points()[v]), 2)
	}
	return math.Sqrt(sum)
}

func TestHeatConvergesAtSecondOrder(t *testing.T) {
	for name, c := range map[string]struct {
		n    int
		mesh func(n int) *optimesh.Mesh
	}{
		"regular triangles": {16, func(n int) *optimesh.Mesh { return unit(optimesh.Triangle, n, 0) }},
		"triangles":         {16, func(n int) *optimesh.Mesh { return unit(optimesh.Triangle, n, 0.2) }},
		"mixed":             {16, func(n int) *optimesh.Mesh { return mixed(unit(optimesh.Quadrilateral, n, 0.2)).Renumber() }},
		"tetrahedra":        {8, func(n int) *optimesh.Mesh { return unit(optimesh.Tetrahedron, n, 0.15) }},
		"hexahedra":         {8, func(n int) *optimesh.Mesh { return unit(optimesh.Hexahedron, n, 0.15) }},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			coarse, fine := heatError(t, c.mesh(c.n)), heatError(t, c.mesh(3*c.n))
			order := math.Log(coarse/fine) / math.Log(3)
			t.Logf("the error falls from %.3g to %.3g, which is order %.2f", coarse, fine, order)
			if !(order > 1.8 && fine < 1e-3) {
				t.Fail()
			}
		})
	}
}

// A linear temperature is steady if the right flux enters. That is the patch test.
func TestHeatKeepsLinearProfile(t *testing.T) {
	m := unit(optimesh.Tetrahedron, 4, 0.2)
	s := started(t, Heat{Diffusivity: 2, Initial: Profile{Base: 1, At: func(p point) float64 { return 3 * p[0] }}, Fixed: []On{{"left", 1}}, Influx: []On{{"right", 6}}}, m, kiln.Target("interp"))
	check(t, s.Step(t.Context(), 50))
	for v, got := range s.Fields()[0].Values {
		if want := 1 + 3*m.Points()[v][0]; !(math.Abs(got-want) < 1e-13) {
			t.Fatalf("vertex %d has %v, want %v", v, got, want)
		}
	}
}

// A sheet that is folded along a line of the mesh conducts as the flat one does.
func TestHeatOnSurface(t *testing.T) {
	flat := unit(optimesh.Quadrilateral, 8, 0)
	d, initial := flat.Description(), make([]float64, len(flat.Points()))
	for v, p := range d.Points {
		initial[v], d.Points[v] = bump(p), point{min(p[0], 0.5), p[1], max(p[0]-0.5, 0)}
	}
	d.Points = append(d.Points, point{9, 9, 9}) // in no cell
	a := started(t, Heat{Initial: Profile{Values: initial}, Source: Profile{Base: 2}}, flat, kiln.Target("interp"))
	b := started(t, Heat{Initial: Profile{Values: append(initial, 7)}, Source: Profile{Base: 2}}, testkit.Must(optimesh.New(d)), kiln.Target("interp"))
	before := b.Total()
	check(t, a.Advance(t.Context(), 0.02))
	check(t, b.Advance(t.Context(), 0.02))
	near := func(x, y float64) bool { return math.Abs(x-y) < 1e-13 }
	if !slices.EqualFunc(append(a.Fields()[0].Values, 7), b.Fields()[0].Values, near) || !near(b.Total(), before+2*0.02) {
		t.Errorf("the sheets differ, or the heat went from %v to %v", before, b.Total())
	}
}

func TestAppsOnDevices(t *testing.T) {
	m := mixed(unit(optimesh.Quadrilateral, 40, 0.2))
	apps := []app{Heat{Initial: Profile{At: bump}, Fixed: []On{{"top", 1}}}}
	if testenv.Device() != "" {
		apps = append(apps, Convection{Velocity: swirl, Initial: Profile{At: bump}}, Water{Surface: Profile{At: bump}})
	}
	testenv.EachDevice(t, func(t *testing.T, target string) {
		for _, a := range apps {
			const steps = 20
			cpu, device := started(t, a, m, kiln.Target("c")), started(t, a, m, kiln.Target(target))
			check(t, cpu.Step(t.Context(), steps))
			check(t, device.Step(t.Context(), steps))
			if !slices.Equal(cpu.Fields()[0].Values, device.Fields()[0].Values) {
				t.Errorf("%T: the device and the CPU differ", a)
			}
			stats, runs := device.Program().DeviceStats(), 0
			for _, k := range stats.Kernels {
				runs += k.Runs
			}
			if runs < steps || stats.Retreats > 0 || stats.Downloads >= steps {
				t.Errorf("%T did not stay on the device: %+v", a, stats)
			}
		}
	})
}
