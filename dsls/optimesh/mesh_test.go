package optimesh

import (
	"errors"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/kiln-dsl/kiln/internal/testkit"
)

var allKinds = []Kind{Vertices, Edges, Faces, Cells, Links}

func TestGrids(t *testing.T) {
	for shape, want := range map[Shape][]int{ // the count of each kind, and of the boundary's faces
		Triangle:      {9, 16, 16, 8, 16, 8},
		Quadrilateral: {9, 12, 12, 4, 20, 8},
		Tetrahedron:   {27, 98, 120, 48, 98, 48},
		Hexahedron:    {27, 54, 36, 8, 158, 24},
	} {
		m := unit(shape, 2)
		var got []int
		for _, kind := range allKinds {
			got = append(got, m.Count(kind))
		}
		if got = append(got, len(m.Boundary(Faces))); !slices.Equal(got, want) {
			t.Errorf("%v: the counts are %v, want %v", shape, got, want)
		}
		area := 0.0
		for _, f := range testkit.Must(m.Set("top", Faces)) {
			area += m.Measures(Faces)[f] * m.Normals()[f][1]
		}
		if area != 1 || len(testkit.Must(m.Set("top", Cells))) != 0 || !slices.Equal(testkit.Must(m.Set("boundary", Edges)), m.Boundary(Edges)) {
			t.Errorf("%v: the top has the area %v, or the sets have the wrong members", shape, area)
		}
	}
	for _, n := range []int{0, -1, 1 << 20, math.MaxInt} {
		if _, err := Rectangle(Triangle, n, n, 1, 1); err == nil {
			t.Errorf("a grid of %d blocks a side is accepted", n)
		}
	}
}

func TestTopologyOfRandomMeshes(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 1))
	for trial := range 40 {
		shape, holes := shapes[trial%4], float64(trial/4%2)*0.3
		m := irregular(r, shape, 1+r.IntN(4), holes)
		if trial >= 24 {
			m = m.Renumber()
		}
		checkSymmetry(t, m)
		checkDivergence(t, m)
		euler, volume := m.Count(Vertices)-m.Count(Edges)+m.Count(Cells), 0.0
		if m.Dimension() == 3 {
			euler += m.Count(Faces) - 2*m.Count(Cells)
		}
		for _, v := range m.Measures(Cells) {
			volume += v
		}
		if holes == 0 && (euler != 1 || math.Abs(volume-1) > 1e-13) {
			t.Errorf("trial %d: Euler's characteristic is %d, and the volume %v", trial, euler, volume)
		}
	}
}

func checkSymmetry(t *testing.T, m *Mesh) {
	t.Helper()
	for _, from := range allKinds {
		for _, to := range allKinds {
			for i := range m.Count(from) {
				for _, j := range m.Adjacent(from, to).Of(i) {
					if !slices.Contains(m.Adjacent(to, from).Of(int(j)), int32(i)) {
						t.Fatalf("%v %d touches %v %d, but not the reverse", from, i, to, j)
					}
				}
			}
		}
	}
}

// checkDivergence checks that the faces of each cell close it, and face outwards.
func checkDivergence(t *testing.T, m *Mesh) {
	t.Helper()
	for c, volume := range m.Measures(Cells) {
		var gap Vec3
		flux := 0.0
		for _, f := range m.Adjacent(Cells, Faces).Of(c) {
			area := m.Measures(Faces)[f]
			if int(m.Adjacent(Faces, Cells).Of(int(f))[0]) != c {
				area = -area
			}
			for axis, n := range m.Normals()[f] {
				gap[axis] += n * area
				flux += n * area * (m.Centres(Faces)[f][axis] - m.Centres(Cells)[c][axis])
			}
		}
		tolerance := 1e-12
		if m.Shapes()[c] == Hexahedron {
			tolerance = 0.1 // its faces are warped
		}
		if !(math.Abs(gap[0])+math.Abs(gap[1])+math.Abs(gap[2]) < 1e-14 && math.Abs(flux/float64(m.Dimension())/volume-1) < tolerance) {
			t.Fatalf("cell %d has the gap %v, the flux %v and the volume %v", c, gap, flux, volume)
		}
	}
}

func TestBadMeshes(t *testing.T) {
	square := []Vec3{{0, 0}, {1, 0}, {1, 1}, {0, 1}, {2, 0}, {0.9, 0.1}, {0, 0, 1}, {0, 0}, {3, 1}}
	of := func(shape Shape, corners ...int) Description {
		return Description{Points: square, Shapes: slices.Repeat([]Shape{shape}, len(corners)/shape.Corners()), Corners: corners}
	}
	with := func(sets ...NamedSet) Description {
		d := of(Quadrilateral, 0, 1, 2, 3)
		d.Sets = sets
		return d
	}
	twisted := unit(Hexahedron, 1).Description()
	twisted.Corners[0], twisted.Corners[1] = twisted.Corners[1], twisted.Corners[0]
	for want, d := range map[string]Description{
		"no cells":                                   {Points: square},
		"vertex 1 has the coordinate NaN":            {Points: []Vec3{{}, {math.NaN()}}, Shapes: []Shape{Triangle}},
		"cell 0 has the unknown shape 9":             {Shapes: []Shape{9}},
		"cell 0 is a triangle, but only 0":           {Shapes: []Shape{Triangle}},
		"cell 1 is a tetrahedron, but the first":     {Points: square, Shapes: []Shape{Triangle, Tetrahedron}, Corners: []int{0, 1, 2, 0, 1, 2, 6}},
		"1 corners are left over":                    of(Triangle, 0, 1, 2, 3),
		"cell 1 has the corner 9":                    of(Triangle, 0, 1, 2, 0, 2, 9),
		"cell 0 has the corner -1":                   of(Triangle, 0, 1, -1),
		"cell 0 is degenerate: it has one vertex":    of(Triangle, 0, 1, 1),
		"cell 0 is degenerate: it has no area":       of(Triangle, 0, 1, 4),
		"cell 0 is degenerate: it has no volume":     of(Tetrahedron, 0, 1, 2, 3),
		"cell 0 is degenerate: two of its corners":   of(Quadrilateral, 0, 1, 2, 7),
		"cell 0 is twisted":                          of(Quadrilateral, 0, 1, 3, 8),
		"cell 0 is twisted: its corners":             twisted,
		"cell 0 is inverted":                         of(Triangle, 0, 2, 5, 0, 1, 2, 1, 4, 2),
		"cell 1 is inverted or repeated":             of(Tetrahedron, 0, 1, 2, 6, 0, 1, 2, 6),
		"cell 2 shares an edge with two other":       of(Triangle, 0, 1, 2, 0, 2, 3, 0, 2, 6),
		`edge 1 of the set "a" is not in the mesh`:   with(NamedSet{Name: "a", Edges: [][2]int{{1, 0}, {0, 2}}}),
		`face 0 of the set "a" is not in the mesh`:   with(NamedSet{Name: "a", Faces: [][]int{{0}}}),
		`cell 0 of the set "a" is not in the mesh`:   with(NamedSet{Name: "a", Cells: []int{1}}),
		`vertex 0 of the set "a" is not in the mesh`: with(NamedSet{Name: "a", Vertices: []int{-1}}),
		`two sets are named "a"`:                     with(NamedSet{Name: "a"}, NamedSet{Name: "a"}),
	} {
		_, err := New(d)
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
		if _, typed := errors.AsType[*Error](err); strings.HasPrefix(want, "cell") && !typed {
			t.Errorf("%v is not an *Error", err)
		}
	}
}

func TestSurface(t *testing.T) {
	// A roof, whose halves are listed opposite ways round, and a vertex that is not used.
	m := testkit.Must(New(Description{
		Points: []Vec3{{0, 0, 1}, {0, 1, 1}, {-1, 0, 0}, {1, 0, 0}, {5, 5, 5}},
		Shapes: []Shape{Triangle, Triangle}, Corners: []int{0, 1, 2, 0, 1, 3},
	}))
	ridge := m.Adjacent(Cells, Faces).Of(0)[0]
	if n := m.Normals()[ridge]; m.Planar() || math.Abs(n[0]-1) > 1e-15 || len(m.Adjacent(Vertices, Vertices).Of(4)) != 0 {
		t.Errorf("the normal of the ridge is %v", n)
	}
}

func TestRenumber(t *testing.T) {
	spread := func(m *Mesh) (sum float64) {
		for c := range m.Count(Cells) {
			for _, d := range m.Adjacent(Cells, Cells).Of(c) {
				sum += math.Abs(float64(c - int(d)))
			}
		}
		return sum
	}
	shuffled := irregular(rand.New(rand.NewPCG(2, 2)), Quadrilateral, 40, 0.1)
	r := shuffled.Renumber().Renumber()
	if spread(r) > spread(shuffled)/10 {
		t.Errorf("the distances between neighbours fell only from %v to %v", spread(shuffled), spread(r))
	}
	if !slices.Equal(testkit.Must(Restore(r, Cells, r.Centres(Cells))), shuffled.Centres(Cells)) || !slices.Equal(testkit.Must(Arrange(r, Vertices, shuffled.Points())), r.Points()) {
		t.Error("values do not follow their elements")
	}
	if _, err := Restore(r, Cells, []int{1}); err == nil {
		t.Error("too few values are accepted")
	}
	box := testkit.Must(New(unit(Tetrahedron, 3).Description())).Renumber()
	right := testkit.Must(box.Set("right", Vertices))
	if len(right) != 16 || slices.ContainsFunc(right, func(v int32) bool { return box.Points()[v][0] != 1 }) {
		t.Errorf("the right side has the vertices %v", right)
	}
}

func BenchmarkNew(b *testing.B) {
	for i, n := range []int{708, 1000, 56, 100} {
		b.Run(shapes[i].String(), func(b *testing.B) {
			d := unit(shapes[i], n).Description()
			for b.Loop() {
				testkit.Must(New(d))
			}
		})
	}
}
