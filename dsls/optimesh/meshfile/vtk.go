package meshfile

import (
	"bufio"
	"encoding/base64"
	"encoding/binary"
	"encoding/xml"
	"fmt"
	"math"
	"path/filepath"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/kiln-dsl/kiln/dsls/optimesh"
)

// WriteVTKFile writes a mesh and its fields as an unstructured grid in VTK's XML format, whose extension is .vtu.
// Vertices and cells have the numbers that they had before any renumbering, and floats keep every bit.
func WriteVTKFile(path string, m *optimesh.Mesh, fields ...Field) error {
	if err := checkExtension(path, ".vtu"); err != nil {
		return err
	}
	for i, f := range fields {
		if err := f.check(m); err != nil {
			return err
		}
		if !isLabel(f.name) {
			return fmt.Errorf("the name of a field must be a line of UTF-8 text, and %q is not", f.name)
		}
		if slices.ContainsFunc(fields[:i], func(g Field) bool { return g.name == f.name && g.kind == f.kind }) {
			return fmt.Errorf("two fields are named %q", f.name)
		}
	}
	return replace(path, func(w *bufio.Writer) error { return writeGrid(w, m, fields) })
}

// checkExtension is strict because ParaView chooses its reader by the extension.
func checkExtension(path, want string) error {
	if !strings.EqualFold(filepath.Ext(path), want) {
		return fmt.Errorf("%s must end in %s for ParaView to open it", path, want)
	}
	return nil
}

// isLabel reports whether an attribute of XML can hold a name unchanged.
func isLabel(name string) bool {
	return name != "" && utf8.ValidString(name) &&
		!strings.ContainsFunc(name, func(c rune) bool { return unicode.IsControl(c) || c == 0xfffe || c == 0xffff })
}

// The elements of the two kinds of file. Their version is that of the format with 64-bit headers.
type (
	vtkFile struct {
		XMLName   xml.Name    `xml:"VTKFile"`
		Type      string      `xml:"type,attr"`
		Version   string      `xml:"version,attr"`
		ByteOrder string      `xml:"byte_order,attr"`
		Header    string      `xml:"header_type,attr"`
		Piece     *vtkPiece   `xml:"UnstructuredGrid>Piece"`
		Frames    *[]vtkFrame `xml:"Collection>DataSet"`
	}
	vtkPiece struct {
		Vertices  int `xml:"NumberOfPoints,attr"`
		CellCount int `xml:"NumberOfCells,attr"`
		PointData vtkData
		CellData  vtkData
		Points    vtkData
		Cells     vtkData
	}
	vtkData struct {
		Scalars string     `xml:",attr,omitempty"` // the field that ParaView colours by at first
		Arrays  []vtkArray `xml:"DataArray"`
	}
	vtkArray struct {
		Type   string `xml:"type,attr"`
		Name   string `xml:",attr"`
		Width  int    `xml:"NumberOfComponents,attr,omitempty"`
		Format string `xml:"format,attr"`
		Data   []byte `xml:",innerxml"`
	}
	vtkFrame struct {
		Time float64 `xml:"timestep,attr"`
		File string  `xml:"file,attr"`
	}
)

func (f vtkFile) write(w *bufio.Writer) error {
	f.Version, f.ByteOrder, f.Header = "1.0", "LittleEndian", "UInt64"
	_, _ = w.WriteString(xml.Header)
	out := xml.NewEncoder(w)
	out.Indent("", "  ")
	if err := out.Encode(f); err != nil {
		return err
	}
	return w.WriteByte('\n')
}

func newArray(typ, name string, data []byte) vtkArray {
	framed := slices.Concat(binary.LittleEndian.AppendUint64(nil, uint64(len(data))), data)
	return vtkArray{Type: typ, Name: name, Format: "binary", Data: base64.StdEncoding.AppendEncode(nil, framed)}
}

// add adds a field, with the values of the given elements in turn.
func (d *vtkData) add(f Field, order []int32) {
	data := make([]byte, 0, 8*len(f.values))
	for _, i := range order {
		for _, x := range f.at(int(i)) {
			data = binary.LittleEndian.AppendUint64(data, math.Float64bits(x))
		}
	}
	array := newArray("Float64", f.name, data)
	if f.width > 1 {
		array.Width = f.width
	} else if d.Scalars == "" {
		d.Scalars = f.name
	}
	d.Arrays = append(d.Arrays, array)
}

// userOrder returns the vertices or the cells in the order of their original numbers.
func userOrder(m *optimesh.Mesh, kind optimesh.Kind) []int32 {
	order := make([]int32, m.Count(kind))
	for i, original := range m.Original(kind) {
		order[original] = int32(i)
	}
	return order
}

var vtkTypes = [...]byte{optimesh.Triangle: 5, optimesh.Quadrilateral: 9, optimesh.Tetrahedron: 10, optimesh.Hexahedron: 12}

func writeGrid(w *bufio.Writer, m *optimesh.Mesh, fields []Field) error {
	vertices, cells := userOrder(m, optimesh.Vertices), userOrder(m, optimesh.Cells)
	piece := vtkPiece{Vertices: len(vertices), CellCount: len(cells)}
	piece.Points.add(NewField("Points", optimesh.Vertices, m.Points()), vertices)
	for _, f := range fields {
		if f.kind == optimesh.Vertices {
			piece.PointData.add(f, vertices)
		} else {
			piece.CellData.add(f, cells)
		}
	}
	var connectivity, ends, types []byte
	original, corners := m.Original(optimesh.Vertices), m.Adjacent(optimesh.Cells, optimesh.Vertices)
	for _, c := range cells {
		for _, v := range corners.Of(int(c)) {
			connectivity = binary.LittleEndian.AppendUint32(connectivity, uint32(original[v]))
		}
		ends = binary.LittleEndian.AppendUint32(ends, uint32(len(connectivity)/4))
		types = append(types, vtkTypes[m.Shapes()[c]])
	}
	piece.Cells.Arrays = []vtkArray{newArray("Int32", "connectivity", connectivity), newArray("Int32", "offsets", ends), newArray("UInt8", "types", types)}
	return vtkFile{Type: "UnstructuredGrid", Piece: &piece}.write(w)
}

// A Series is the fields of a mesh at several times, which ParaView opens as an animation.
type Series struct {
	path   string
	mesh   *optimesh.Mesh
	frames []vtkFrame
}

// NewSeries returns an empty series. Its index has the given path, such as run.pvd, and its frames
// lie beside that as run_0000.vtu and so on. Nothing is written before the first frame.
func NewSeries(path string, m *optimesh.Mesh) (*Series, error) {
	if err := checkExtension(path, ".pvd"); err != nil {
		return nil, err
	}
	if !isLabel(filepath.Base(path)) {
		return nil, fmt.Errorf("the name of a series must be a line of UTF-8 text, and %q is not", path)
	}
	return &Series{path: path, mesh: m}, nil
}

// Add writes a frame, as [WriteVTKFile] does, and then the index. So a run that stops early leaves a whole series.
// Times must rise.
func (s *Series) Add(time float64, fields ...Field) error {
	n := len(s.frames)
	if !finite(time) || n > 0 && time <= s.frames[n-1].Time {
		return fmt.Errorf("%s: the time of frame %d is %v, but times must be finite and rise", s.path, n, time)
	}
	path := fmt.Sprintf("%s_%04d.vtu", strings.TrimSuffix(s.path, filepath.Ext(s.path)), n)
	if err := WriteVTKFile(path, s.mesh, fields...); err != nil {
		return err
	}
	s.frames = append(s.frames, vtkFrame{time, filepath.Base(path)})
	return replace(s.path, vtkFile{Type: "Collection", Frames: &s.frames}.write)
}
