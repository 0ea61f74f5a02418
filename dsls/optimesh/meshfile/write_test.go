package meshfile_test

import (
	"encoding/base64"
	"encoding/binary"
	"encoding/xml"
	"image"
	"image/color"
	"image/png"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/kiln-dsl/kiln/dsls/optimesh"
	"github.com/kiln-dsl/kiln/dsls/optimesh/meshfile"
	"github.com/kiln-dsl/kiln/internal/testkit"
)

type dataArray struct {
	Name  string `xml:",attr"`
	Width int    `xml:"NumberOfComponents,attr"`
	Text  string `xml:",chardata"`
}

type vtkFile struct {
	Points    dataArray   `xml:"UnstructuredGrid>Piece>Points>DataArray"`
	Cells     []dataArray `xml:"UnstructuredGrid>Piece>Cells>DataArray"`
	PointData []dataArray `xml:"UnstructuredGrid>Piece>PointData>DataArray"`
	CellData  []dataArray `xml:"UnstructuredGrid>Piece>CellData>DataArray"`
	Frames    []struct {
		Time float64 `xml:"timestep,attr"`
		File string  `xml:"file,attr"`
	} `xml:"Collection>DataSet"`
}

func readVTK(path string) (f vtkFile) {
	testkit.Must(0, xml.Unmarshal(testkit.Must(os.ReadFile(path)), &f))
	return f
}

// holds reports whether an array has exactly the bits of some values, after their size.
func (a dataArray) holds(values any) bool {
	want := testkit.Must(binary.Append(binary.LittleEndian.AppendUint64(nil, uint64(binary.Size(values))), binary.LittleEndian, values))
	return slices.Equal(testkit.Must(base64.StdEncoding.DecodeString(a.Text)), want)
}

func TestVTKHasTheUsersNumbering(t *testing.T) {
	const name = `<"température"> & ]]>`
	for shape, code := range map[optimesh.Shape]byte{optimesh.Triangle: 5, optimesh.Quadrilateral: 9, optimesh.Tetrahedron: 10, optimesh.Hexahedron: 12} {
		given, err := optimesh.Rectangle(shape, 5, 3, math.Pi, 1)
		if err != nil {
			given = testkit.Must(optimesh.Box(shape, 3, 2, 3, optimesh.Vec3{math.Pi, 1, 1}))
		}
		m, path := given.Renumber(), filepath.Join(t.TempDir(), "M.VTU")
		scalars := make([]float64, m.Count(optimesh.Cells))
		copy(scalars, []float64{math.NaN(), math.Inf(-1), math.Copysign(0, -1), 5e-324, 1.0 / 3})
		testkit.Must(0, meshfile.WriteVTKFile(path, m, meshfile.NewField("place", optimesh.Vertices, m.Points()),
			meshfile.NewField(name, optimesh.Cells, testkit.Must(optimesh.Arrange(m, optimesh.Cells, scalars)))))
		var corners, ends []int32
		for c := range scalars {
			corners = append(corners, given.Adjacent(optimesh.Cells, optimesh.Vertices).Of(c)...)
			ends = append(ends, int32(len(corners)))
		}
		f := readVTK(path)
		if !f.Points.holds(given.Points()) || !f.Cells[0].holds(corners) || !f.Cells[1].holds(ends) || !f.Cells[2].holds(slices.Repeat([]byte{code}, len(ends))) {
			t.Errorf("%v: the mesh differs", shape)
		}
		if !f.PointData[0].holds(given.Points()) || f.PointData[0].Width != 3 || !f.CellData[0].holds(scalars) || f.CellData[0].Name != name {
			t.Errorf("%v: the fields differ", shape)
		}
	}
}

func TestSeries(t *testing.T) {
	m, dir := testkit.Must(optimesh.Rectangle(optimesh.Quadrilateral, 1, 1, 1, 1)), t.TempDir()
	s := testkit.Must(meshfile.NewSeries(filepath.Join(dir, "a&b %d.pvd"), m))
	testkit.Must(0, s.Add(0, meshfile.NewField("v", optimesh.Cells, [][2]float64{{1, 2}})))
	testkit.Must(0, s.Add(1.0/3, meshfile.NewField("m", optimesh.Cells, [][2][2]float64{{{1, 2}, {3, 4}}})))
	testkit.Must(0, s.Add(1, meshfile.NewField("m", optimesh.Cells, [][3][3]float64{{{1, 2, 3}, {4, 5, 6}, {7, 8, 9}}})))
	if s.Add(1) == nil || s.Add(math.NaN()) == nil {
		t.Error("times need not rise")
	}
	frames := readVTK(filepath.Join(dir, "a&b %d.pvd")).Frames
	if len(frames) != 3 || frames[1].Time != 1.0/3 || len(testkit.Must(os.ReadDir(dir))) != 4 {
		t.Fatal(frames, testkit.Must(os.ReadDir(dir)))
	}
	for i, want := range [][]float64{{1, 2, 0}, {1, 2, 0, 3, 4, 0, 0, 0, 0}, {1, 2, 3, 4, 5, 6, 7, 8, 9}} {
		if a := readVTK(filepath.Join(dir, frames[i].File)).CellData[0]; !a.holds(want) || a.Width != len(want) {
			t.Errorf("frame %d is %v", i, a)
		}
	}
}

func TestRefusalsLeaveTheOldFile(t *testing.T) {
	m, dir := testkit.Must(optimesh.Rectangle(optimesh.Quadrilateral, 1, 1, 1, 1)), t.TempDir()
	path := filepath.Join(dir, "old.vtu")
	testkit.Must(0, os.WriteFile(path, []byte("old"), 0o600))
	field := func(name string, kind optimesh.Kind) meshfile.Field {
		return meshfile.NewField(name, kind, []float64{1})
	}
	good := field("u", optimesh.Cells)
	for want, err := range map[string]error{
		"has 1 values, but needs 4": meshfile.WriteVTKFile(path, m, field("u", optimesh.Vertices)),
		"has 0 values":              meshfile.WritePNGFile(path, m, meshfile.Field{}),
		"for each face":             meshfile.WriteVTKFile(path, m, field("u", optimesh.Faces)),
		"a line of UTF-8":           meshfile.WriteVTKFile(path, m, field("\x00", optimesh.Cells)),
		"two fields":                meshfile.WriteVTKFile(path, m, good, good),
		"must end in .vtu":          meshfile.WriteVTKFile(filepath.Join(dir, "m.vtk"), m),
		"cannot write":              meshfile.WriteVTKFile(filepath.Join(dir, "absent", "m.vtu"), m),
		"not a plain file":          meshfile.WritePNGFile(dir, m, good),
		"three dimensions":          meshfile.WritePNGFile(path, testkit.Must(optimesh.Box(optimesh.Hexahedron, 1, 1, 1, optimesh.Vec3{1, 1, 1})), good),
	} {
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
	if string(testkit.Must(os.ReadFile(path))) != "old" || len(testkit.Must(os.ReadDir(dir))) != 1 {
		t.Error("the folder has changed")
	}
}

func TestPNG(t *testing.T) {
	var (
		least, middle, greatest = color.RGBA{68, 1, 84, 255}, color.RGBA{33, 145, 140, 255}, color.RGBA{253, 231, 37, 255}
		red, white              = color.RGBA{255, 0, 0, 255}, color.RGBA{255, 255, 255, 255}
	)
	square, grid := testkit.Must(optimesh.Rectangle(optimesh.Triangle, 1, 1, 1, 1)), testkit.Must(optimesh.Rectangle(optimesh.Quadrilateral, 2, 2, 1, 1))
	for name, c := range map[string]struct {
		mesh  *optimesh.Mesh
		field meshfile.Field
		want  map[image.Point]color.RGBA // from the top left of the mesh
	}{
		"vertices": {square, meshfile.NewField("y", optimesh.Vertices, []float64{0, 0, 1, 1}), map[image.Point]color.RGBA{{9, 0}: greatest, {400, 400}: middle, {9, 799}: least}},
		"cells": {grid, meshfile.NewField("v", optimesh.Cells, [][2]float64{{0, 1}, {3, -4}, {3, 0}, {math.NaN(), 0}}),
			map[image.Point]color.RGBA{{9, 790}: least, {790, 790}: greatest, {9, 9}: middle, {790, 9}: red, {840, 0}: greatest, {840, 256}: least}},
		"a constant, on a dart": {testkit.Must(read("v 4 0 0\nv 1 1 0\nv 0 4 0\nv 0 0 0\nf 1 2 3 4")), meshfile.NewField("c", optimesh.Cells, []float64{7}),
			map[image.Point]color.RGBA{{100, 700}: middle, {300, 500}: white}},
		"the nearer of two": {testkit.Must(read("v 0 0 1\nv 9 0 1\nv 0 9 1\nv 0 0 0\nv 9 0 0\nv 0 9 0\nf 1 2 3\nf 4 5 6")), meshfile.NewField("z", optimesh.Cells, []float64{1, 0}),
			map[image.Point]color.RGBA{{100, 700}: greatest}},
	} {
		path := filepath.Join(t.TempDir(), "f.png")
		testkit.Must(0, meshfile.WritePNGFile(path, c.mesh, c.field))
		img := testkit.Must(png.Decode(strings.NewReader(string(testkit.Must(os.ReadFile(path))))))
		for p, want := range c.want {
			got := color.RGBAModel.Convert(img.At(32+p.X, 32+p.Y)).(color.RGBA)
			if near := func(a, b uint8) bool { return max(a, b)-min(a, b) <= 1 }; !near(got.R, want.R) || !near(got.G, want.G) || !near(got.B, want.B) {
				t.Errorf("%s: %v is %v, want %v", name, p, got, want)
			}
		}
	}
}
