package meshfile_test

import (
	"context"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/kiln-dsl/kiln/dsls/optimesh"
	"github.com/kiln-dsl/kiln/dsls/optimesh/meshfile"
	"github.com/kiln-dsl/kiln/internal/testenv"
	"github.com/kiln-dsl/kiln/internal/testkit"
)

func read(text string) (*optimesh.Mesh, error) {
	return meshfile.Read(context.Background(), "m", strings.NewReader(text))
}

func sample(name string) string {
	return string(testkit.Must(os.ReadFile(filepath.Join("testdata", name))))
}

// summary gives the cells' corners and their total size, and each set's numbers of vertices, faces and cells.
func summary(m *optimesh.Mesh) string {
	text := fmt.Sprintf("%v %.9g", m.Description().Corners, floats.Sum(m.Measures(optimesh.Cells)))
	for _, name := range slices.Sorted(slices.Values(m.SetNames())) {
		size := func(kind optimesh.Kind) int { return len(testkit.Must(m.Set(name, kind))) }
		text += fmt.Sprintf(", %s %d/%d/%d", name, size(optimesh.Vertices), size(optimesh.Faces), size(optimesh.Cells))
	}
	return text
}

const (
	header22 = "$MeshFormat\n2.2 0 8\n$EndMeshFormat\n"
	header41 = "$MeshFormat\n4.1 0 8\n$EndMeshFormat\n"
	nodes22  = header22 + "$Nodes\n4\n1 0 0 0\n2 1 0 0\n3 0 1 0\n4 2 0 0\n$EndNodes\n" // ten lines
	nodes41  = header41 + "$Nodes\n1 4 1 4\n2 1 0 4\n1 2 3 4\n0 0 0\n1 0 0\n0 1 0\n2 0 0\n$EndNodes\n"
	objStart = "v 0 0 0\nv 1 0 0\nv 0 1 0\nv 2 0 0\n"
	offStart = "OFF\n4 2 0\n0 0 0\n1 0 0\n0 1 0\n2 0 0\n3 0 1 2\n"
	objFile  = "# two faces\no plate\n" + objStart + "g a b\nf 1 2 3\ng b\nf 2 4 3\n"
	offFile  = offStart + "3 1 3 2\n"
)

func elements22(lines ...string) string {
	return fmt.Sprintf("$Elements\n%d\n%s\n$EndElements\n", len(lines), strings.Join(lines, "\n"))
}

func TestPublicMeshes(t *testing.T) {
	dir := testenv.Data(t, "meshes")
	var cases map[string]map[string]any
	if err := json.Unmarshal(testkit.Must(os.ReadFile(filepath.Join(dir, "expected.json"))), &cases); err != nil || len(cases) < 11 {
		t.Fatal(len(cases), err)
	}
	for name, want := range cases {
		m, err := meshfile.ReadFile(t.Context(), filepath.Join(dir, name))
		if err != nil {
			t.Error(err)
			continue
		}
		got := facts(m)
		for key, value := range want {
			switch value := value.(type) {
			case float64:
				if x, ok := got[key]; !ok || math.Abs(x-value) > 1e-9*math.Abs(value) {
					t.Errorf("%s: %s is %v, want %v", name, key, x, value)
				}
			case map[string]any:
				for item, value := range value {
					if key == "elements" {
						if got[item] != value {
							t.Errorf("%s: %v of %s, want %v", name, got[item], item, value)
						}
					} else if cells, err := m.Set(item, optimesh.Cells); err != nil || (len(cells) > 0) != (value.(map[string]any)["dim"] == float64(m.Dimension())) {
						t.Errorf("%s: the set %s has %d cells, %v", name, item, len(cells), err)
					}
				}
			}
		}
	}
}

// facts has the names of expected.json, where a face is a polygon.
func facts(m *optimesh.Mesh) map[string]float64 {
	count := func(kind optimesh.Kind) float64 { return float64(m.Count(kind)) }
	size, boundary := floats.Sum(m.Measures(optimesh.Cells)), float64(len(m.Boundary(optimesh.Faces)))
	f := map[string]float64{"vertices": count(optimesh.Vertices), "edges": count(optimesh.Edges)}
	for _, shape := range m.Shapes() {
		f[[...]string{optimesh.Triangle: "triangle", optimesh.Quadrilateral: "quad", optimesh.Tetrahedron: "tetra"}[shape]]++
	}
	named := map[int32]bool{}
	for _, name := range m.SetNames() {
		if len(testkit.Must(m.Set(name, optimesh.Cells))) == 0 {
			for _, face := range testkit.Must(m.Set(name, optimesh.Faces)) {
				named[face] = true
			}
		}
	}
	if m.Dimension() == 3 {
		f["faces"], f["cells"], f["boundary_faces"], f["volume"], f["triangle"] = count(optimesh.Faces), count(optimesh.Cells), boundary, size, float64(len(named))
	} else {
		f["faces"], f["boundary_edges"], f["area"], f["line"] = count(optimesh.Cells), boundary, size, float64(len(named))
		for c := range m.Shapes() {
			corners, p := m.Adjacent(optimesh.Cells, optimesh.Vertices).Of(c), m.Points()
			for k := 2; k < len(corners); k++ {
				f["signed_volume"] += mat.Det(mat.NewDense(3, 3, slices.Concat(p[corners[0]][:], p[corners[k-1]][:], p[corners[k]][:]))) / 6
			}
		}
	}
	f["euler"] = f["vertices"] - f["edges"] + f["faces"] - f["cells"]
	return f
}

func TestFilesThatGmshSaved(t *testing.T) {
	const want = " 1, all 5/8/4, corner 1/0/0, curve40 2/1/0, left side 2/1/0, turned 5/8/4, walls 3/2/0"
	paths := testkit.Must(filepath.Glob("testdata/*.msh"))
	if len(paths) < 9 {
		t.Fatal(paths)
	}
	for _, path := range paths {
		m, err := meshfile.ReadFile(t.Context(), path)
		if err != nil {
			t.Error(err)
		} else if _, got, _ := strings.Cut(summary(m), "]"); got != want {
			t.Errorf("%s: got%s, want%s", path, got, want)
		}
	}
}

// packed joins strings, and numbers as big-endian bytes.
func packed(parts ...any) string {
	var data []byte
	for _, part := range parts {
		if text, ok := part.(string); ok {
			part = []byte(text)
		}
		data = testkit.Must(binary.Append(data, binary.BigEndian, part))
	}
	return string(data)
}

func TestForms(t *testing.T) {
	const one = "[0 1 2] 0.5"
	for name, c := range map[string]struct{ text, want string }{
		"gaps in tags":   {header22 + "$Nodes\n3\n1000000000000000 0 0 0\n7 1 0 0\n0 0 1 0\n$EndNodes\n" + elements22("9 2 0 1000000000000000 7 0"), one},
		"other sections": {"$Comments\n$Nodes\n$EndComments\n" + nodes22 + elements22("1 2 2 0 1 1 2 3") + "$NodeData\n1\n\"u\"\n$EndNodeData\n", one},
		"repeats apart": {nodes22 + elements22("1 2 1 5 1 2 3", "2 2 1 5 2 4 3", "3 2 1 6 3 2 1", "4 1 1 5 1 2"),
			"[0 1 2 1 3 2] 1, curve5 2/1/0, surface5 4/5/2, surface6 3/3/1"},
		"one name for two groups": {nodes22 + "$PhysicalNames\n3\n1 1 \"a # b\"\n0 1 \"a # b\"\n1 2 \"unused\"\n$EndPhysicalNames\n" +
			elements22("1 2 0 1 2 3", "2 1 1 1 1 2", "3 15 1 1 3"), one + ", a # b 3/1/0"},
		"no entities": {nodes41 + "$Elements\n1 1 1 1\n2 1 2 1\n1 1 2 3\n$EndElements", one},
		"hexahedron": {header22 + "$Nodes\n8\n1 0 0 0\n2 2 0 0\n3 2 1 0\n4 0 1 0\n5 0 0 1\n6 2 0 1\n7 2 1 1\n8 0 1 1\n$EndNodes\n" +
			elements22("1 3 1 1 1 2 3 4", "2 1 1 2 1 5", "3 5 0 1 2 3 4 5 6 7 8"), "[0 1 2 3 4 5 6 7] 2, curve2 2/0/0, surface1 4/1/0"},
		"big-endian, with short sizes and long data": {packed("$MeshFormat\n4.1 1 4\n", int32(1), "\n$EndMeshFormat\n$NodeData\n", make([]byte, 3<<20),
			"\n$EndNodeData\n$Nodes\n", []int32{1, 3, 1, 3, 2, 1, 0, 3, 1, 2, 3}, []float64{0, 0, 0, 1, 0, 0, 0, 1, 0},
			"\n$EndNodes\n$Elements\n", []int32{1, 1, 1, 1, 2, 1, 2, 1, 1, 1, 2, 3}, "\n$EndElements\n"), one},

		"groups":           {objFile, "[0 1 2 1 3 2] 1, a 3/3/1, b 4/5/2, plate 4/5/2"},
		"corners":          {objStart + "vt 0 0\nvn 0 0 1\nl 1 4\nf 1/1 2//1 3/1/1 # c:\\\n", one},
		"negative indices": {"v 0 0 0 1\nv 1 0 0 .5 .5 .5\nv 0 1 0\nf -3 -2 -1\nv 5 5 5\n", one},
		"continued lines":  {"# c:\\\n" + objStart + "vn 0 \\\n0 1\nf 1 \\ \n2\\\n3\n", one},
		"face comes first": {"f 1 2 3\n" + objStart, one},
		"convex polygon":   {"v 0 0 0\nv 2 0 0\nv 2 1 0\nv 1 2 0\nv 0 1 0\ng p\nf 1 2 3 4 5", "[0 1 2 0 2 3 0 3 4] 3, p 5/7/3"},

		"counts on the first line": {"OFF 3 1 0\n0 0 0\n1 0 0\n0 1 0\n3 0 1 2", one},
		"as in ModelNet":           {"OFF3 1 0\n0 0 0\n1 0 0\n0 1 0\n3 0 1 2", one},
		"colours":                  {"# made by\nCOFF\n\n3 2\n0 0 0 1 1 1 1\n1 0 0 1 1 1 1 # b\n0 1 0 1 1 1 1\n3 0 1 2 255 0 0\n2 0 1 0 0 1", one},
		"normals":                  {"NOFF\n3 1 3\n0 0 0 0 0 1\n1 0 0 0 0 1\n0 1 0 0 0 1\n3 0 1 2", one},
		"homogeneous, in a plane":  {"4nOFF\n2\n3 1 0\n0 0 1\n2 0 2\n0 4 4\n3 0 1 2", one},
	} {
		if m, err := read(c.text); err != nil {
			t.Errorf("%s: %v", name, err)
		} else if got := summary(m); got != c.want {
			t.Errorf("%s: got %s, want %s", name, got, c.want)
		}
	}
	if _, err := meshfile.Read(t.Context(), "BARE.OFF", strings.NewReader(offFile[4:])); err != nil {
		t.Errorf("without the keyword: %v", err)
	}
}

// A comb is concave and has corners in line. It must keep its area from any first corner, and on a slope.
func TestConcavePolygons(t *testing.T) {
	comb := [][2]float64{{0, 0}, {1, 0}, {2, 0}, {5, 0}, {5, 3}, {4, 3}, {4, 1}, {3, 1}, {3, 3}, {2, 3}, {2, 1}, {1, 1}, {1, 3}, {0, 3}, {0, 1}}
	for first := range comb {
		text, face := "", "f"
		for k := range comb {
			p := comb[(first+k)%len(comb)]
			text, face = text+fmt.Sprintln("v", 0.6*p[0], p[1], 0.8*p[0]), face+fmt.Sprint(" ", k+1)
		}
		m := testkit.Must(read(text + face))
		if area := floats.Sum(m.Measures(optimesh.Cells)); math.Abs(area-11) > 1e-12 || len(m.Boundary(optimesh.Faces)) != len(comb) {
			t.Errorf("from corner %d: %s", first, summary(m))
		}
	}
}

func TestAsPeopleSaveThem(t *testing.T) {
	for _, text := range []string{sample("22.msh"), sample("41.msh"), objFile, offFile} {
		want := testkit.Must(read(text)).Description()
		for name, variant := range map[string]string{
			"BOM":         "\ufeff" + text,
			"UTF-16":      testkit.Must(unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(text)),
			"CRLF":        strings.ReplaceAll(text, "\n", "\r\n"),
			"CR":          strings.ReplaceAll(text, "\n", "\r"),
			"blank lines": strings.ReplaceAll(text, "\n", " \t\n\n  "),
			"no newline":  strings.TrimSpace(text),
			"Ctrl-Z":      text + "\x1a",
			"gzip":        testkit.Gzip(text),
		} {
			if m, err := read(variant); err != nil || !reflect.DeepEqual(m.Description(), want) {
				t.Errorf("%.15q with %s is read otherwise: %v", text, name, err)
			}
		}
	}
}

func TestErrors(t *testing.T) {
	for text, want := range map[string]string{
		"":                     "unknown format: the file is empty",
		"ply\n":                `line 1: unknown format: the file begins with "ply"`,
		"$NOD\n":               "line 1: the file has version 1 .* -format msh41",
		"$MeshFormat\n4 0 8\n": `line 2: the file has version "4" .* -format msh41`,
		"$Nodes\n":             `line 1: \$Nodes comes before`,
		nodes22:                `line 10: the file ends without an \$Elements`,
		header22 + "$Nodes\n2\n1 0 0 0\n1 1 0 0\n":                        "line 7: there is already a node with the tag 1",
		header22 + "$Nodes\n1\n1 0 0 0\n2 1 0 0\n":                        `line 7: "2" follows all that the section promises`,
		header22 + "$Nodes\n1\n1 0,5 0 0\n":                               `line 6: the value "0,5" is not a number`,
		nodes22 + elements22("1 2 0 1 2 3", "2 2 0 1 2 4"):                "line 14: the cell is degenerate: it has no area",
		nodes22 + elements22("1 2 0 1 2 9"):                               "line 13: the element has the node 9,",
		nodes22 + elements22("1 2 0 1 2"):                                 "line 13: the line ends; want a node tag",
		nodes22 + elements22("1 2 0 1 2 3 4"):                             `line 13: the line has "4" too many`,
		nodes22 + elements22("1 9 0 1 2 3 1 2 3"):                         "line 13: element type 9 is of higher order.* -order 1",
		nodes22 + elements22("1 6 0 1 2 3 1 2 3"):                         "line 13: the mesh has prisms",
		nodes22 + elements22("1 1 1 1 1 2"):                               "line 14: the file has no triangles.* add a Physical Surface",
		nodes22 + elements22("1 2 0 1 2 3", "2 1 1 7 1 2", "3 1 1 7 2 4"): `line 15: this edge of the group "curve7" belongs to no cell`,
		nodes41 + "$Elements\n1 2 1 2\n2 1 2 1\n1 1 2 3\n$EndElements":    "line 16: the blocks hold 1 elements, but line 14 promises 2",
		nodes41 + "$Elements\n1 1 1 1\n2 1 2 1\n1 1 2 4\n$EndElements":    "line 16: the cell is degenerate",
		objStart:                        "the mesh has no cells",
		objStart + "f 1 2 2":            "line 5: the cell is degenerate",
		objStart + "f 1 2 5\ns off":     "line 5: the face has the vertex 5, but the file has 4",
		objStart + "f 1 2 -5":           "line 5: the face has the vertex -5, but 4",
		objStart + "f 0 1 2":            `line 5: the corner "0" .* count from 1`,
		objStart + "f 1 2":              "line 5: the face has 2 corners",
		objStart + "f 1 2 3 \\\n":       "line 5: the file ends too soon",
		objStart + "f 1 2 4 2 1":        "line 5: the polygon cannot be cut",
		objStart + "surf 0 1":           "line 5: .* export the model as polygons",
		objStart + "face 1 2 3":         `line 5: "face" is not a statement`,
		objStart + "v 0 nan 0\nf 1 2 3": "line 5: the vertex has the coordinate NaN",
		offStart + "3 0 1 3":            "line 8: the cell is degenerate",
		offStart + "3 0 1 4":            "line 8: a corner is 4; want from 0 to 3",
		offStart:                        "line 7: the file ends after 1 of the 2 faces that line 2 promises",
		offFile + "3 0 1 2":             `line 9: "3 0 1 2" follows all`,
		"OFF BINARY\n":                  "line 1: binary OFF is not read",
	} {
		if _, err := read(text); err == nil || !regexp.MustCompile("^m: "+want).MatchString(err.Error()) {
			t.Errorf("%q: got %v, want %s", text, err, want)
		} else if errors.Is(err, meshfile.ErrFormat) != strings.Contains(want, "unknown format") {
			t.Errorf("%q: %v is the wrong kind of error", text, err)
		}
	}
}

func TestTruncation(t *testing.T) {
	files := []string{offFile, testkit.Gzip(objFile)}
	for _, path := range testkit.Must(filepath.Glob("testdata/*.msh")) {
		files = append(files, string(testkit.Must(os.ReadFile(path))))
	}
	for _, text := range files {
		for n := range len(strings.TrimSpace(text)) {
			if _, err := read(text[:n]); err == nil || !strings.HasPrefix(err.Error(), "m: ") {
				t.Errorf("%q gave %v", text[:n], err)
			}
		}
	}
}

func TestClaimsCostNothing(t *testing.T) {
	const tooMany, many = "1000000000000", "60000000"
	binaryHeader := packed("$MeshFormat\n4.1 1 8\n", int32(1), "\n$EndMeshFormat\n$Nodes\n")
	cases := map[string]string{
		packed(binaryHeader, []int64{1, 1e12}):                                           "byte 47: the number of nodes is " + tooMany,
		packed(binaryHeader, []int64{1, 6e7, 1, 6e7}, []int32{2, 1, 0}, []int64{6e7, 1}): "the file ends after 1 of the " + many + " nodes",
		"v " + strings.Repeat("1", 5<<20):                                                "line 1: the line is longer than the limit",
		offStart + tooMany + " 0 1 2":                                                    "line 8: the number of corners is " + tooMany,
		objStart + "f" + strings.Repeat(" 1 2 3", 400):                                   "line 5: the face has more than the limit of 1000 corners",
		"g" + strings.Repeat(" a", 300):                                                  "line 1: the line names more than the limit of 256 groups",
		header41 + "$Entities\n1 0 0 0\n1 0 0 0 300" + strings.Repeat(" 1", 300):         "line 6: the point is in more than the limit of 256 groups",
	}
	for _, form := range []string{
		header22 + "$Nodes\n@\n1 0 0 0\n$EndNodes\n",
		header22 + "$PhysicalNames\n@\n$EndPhysicalNames\n",
		nodes22 + "$Elements\n@\n$EndElements\n",
		header41 + "$Entities\n0 @ 0 0\n$EndEntities\n",
		header41 + "$Nodes\n1 @ 1 @\n2 1 0 @\n1\n",
		nodes41 + "$Elements\n@ 1 1 1\n$EndElements\n",
		nodes41 + "$Elements\n1 1 1 1\n2 1 2 @\n1 1 2 3\n$EndElements\n",
		"OFF\n@ 1 0\n0 0 0\n",
		"OFF\n1 @ 0\n0 0 0\n",
	} {
		cases[strings.ReplaceAll(form, "@", tooMany)] = " is " + tooMany + "; want from 0 to 67108864"
		cases[strings.ReplaceAll(form, "@", many)] = " of the " + many + " "
	}
	for text, want := range cases {
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		_, err := read(text)
		runtime.ReadMemStats(&after)
		if spent := after.TotalAlloc - before.TotalAlloc; err == nil || !strings.Contains(err.Error(), want) || spent > 3<<20 {
			t.Errorf("%.200q: got %v for %d bytes, want %s", text, err, spent, want)
		}
	}
}

func TestCancelled(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	r := strings.NewReader(strings.Repeat(objStart, 1<<17))
	if _, err := meshfile.Read(ctx, "m", r); !errors.Is(err, context.Canceled) || r.Len() == 0 {
		t.Errorf("got %v with %d bytes left", err, r.Len())
	}
}

// fuzz requires an error that names the file, or a mesh whose cells all have a size, and which its description gives back.
func fuzz(f *testing.F, seeds ...string) {
	for _, seed := range seeds {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		var m *optimesh.Mesh
		var err error
		if testkit.InProportion(t, len(text), func() { m, err = read(text) }); err != nil {
			if !strings.HasPrefix(err.Error(), "m: ") {
				t.Error(err)
			}
		} else if least := slices.Min(m.Measures(optimesh.Cells)); !(least > 0) {
			t.Errorf("a cell has the size %v", least)
		} else if again, err := optimesh.New(m.Description()); err != nil || summary(again) != summary(m) {
			t.Errorf("%s is not made again from its description: %v", summary(m), err)
		}
	})
}

func FuzzGmsh22(f *testing.F) { fuzz(f, sample("22.msh"), sample("22-binary-parametric-parts.msh")) }
func FuzzGmsh41(f *testing.F) { fuzz(f, sample("41-parts.msh"), sample("41-binary.msh")) }
func FuzzOBJ(f *testing.F)    { fuzz(f, objFile, objStart+"v 2 2 0\nf 1/1 2 -2 \\\n5 3") }
func FuzzOFF(f *testing.F)    { fuzz(f, offFile, "4nOFF 2 3 1\n0 0 1\n2 0 2\n0 4 4\n3 0 1 2") }

func BenchmarkMillionCells(b *testing.B) {
	d := testkit.Must(optimesh.Rectangle(optimesh.Triangle, 1000, 500, math.Pi, math.E)).Description()
	var gmsh, obj, off strings.Builder
	fmt.Fprintf(&gmsh, "%s$Nodes\n%d\n", header22, len(d.Points))
	fmt.Fprintln(&off, "OFF", len(d.Points), len(d.Shapes), 0)
	for v, p := range d.Points {
		fmt.Fprintln(&gmsh, v+1, p[0], p[1], p[2])
		fmt.Fprintln(&obj, "v", p[0], p[1], p[2])
		fmt.Fprintln(&off, p[0], p[1], p[2])
	}
	fmt.Fprintf(&gmsh, "$EndNodes\n$Elements\n%d\n", len(d.Shapes))
	for c := range d.Shapes {
		v := d.Corners[3*c:]
		fmt.Fprintln(&gmsh, c+1, "2 2 1 1", v[0]+1, v[1]+1, v[2]+1)
		fmt.Fprintln(&obj, "f", v[0]+1, v[1]+1, v[2]+1)
		fmt.Fprintln(&off, 3, v[0], v[1], v[2])
	}
	for name, text := range map[string]string{"Gmsh": gmsh.String() + "$EndElements\n", "OBJ": obj.String(), "OFF": off.String()} {
		b.Run(name, func(b *testing.B) {
			b.SetBytes(int64(len(text)))
			for b.Loop() {
				testkit.Must(read(text))
			}
		})
	}
}

func TestDirectory(t *testing.T) {
	if _, err := meshfile.ReadFile(t.Context(), "testdata"); fmt.Sprint(err) != "read testdata: is a directory" {
		t.Errorf("got %v", err)
	}
}
