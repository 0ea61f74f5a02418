package meshfile

import (
	"encoding/binary"
	"math"
	"strconv"
	"strings"
)

// A gmshReader reads versions 2.2 and 4.1 of Gmsh's format. The scanner hides whether the file is binary.
type gmshReader struct {
	*scanner
	*draft
	modern   bool // version 4.1
	nodes    tagIndex
	entities map[gmshTag][]*group // nil if the file lists none
	physical map[gmshTag]*group
}

// A gmshTag names an entity or a physical group.
type gmshTag struct{ dim, number int }

var entityKinds = [...]string{"point", "curve", "surface", "volume"}

const saveAs41 = "open it in Gmsh and export it as Version 4, or run: gmsh FILE -save -format msh41 -o NEW.msh"

// readGmsh starts with the scanner at the title of the first section.
func readGmsh(s *scanner, d *draft) {
	r := &gmshReader{scanner: s, draft: d, physical: map[gmshTag]*group{}}
	seen := map[string]bool{}
	for more := true; more; more = s.nextLine() {
		title := s.word()
		name, ok := strings.CutPrefix(title, "$")
		switch {
		case !ok || strings.HasPrefix(name, "End"):
			s.failf("%.40q is outside any section; want a title such as $Nodes", title)
		case name == "NOD":
			s.failf("the file has version 1 of Gmsh's format, and only 2.2 and 4.1 are read; %s", saveAs41)
		case name == "MeshFormat":
			r.header()
		case name == "PhysicalNames":
			r.names()
		case name == "Nodes" || name == "ParametricNodes" || name == "Elements" || name == "Entities" || name == "PartitionedEntities":
			if !seen["MeshFormat"] {
				s.failf("%s comes before $MeshFormat", title)
			} else if seen[name] && !r.modern { // 4.1 allows it
				s.failf("this is a second %s section", title)
			}
			r.data(name)
		default:
			r.skipSection("$End" + name)
			continue
		}
		seen[name] = true
		r.endSection("$End" + name)
	}
	if !seen["Elements"] {
		s.failf("the file ends without an $Elements section")
	}
	if len(d.elements[2].places)+len(d.elements[3].places) == 0 {
		s.failf("the file has no triangles, quadrangles or solids; if there are physical groups, Gmsh saves only their elements, so add a Physical Surface or Volume")
	}
	if !r.modern {
		d.mergeRepeats()
	}
}

func (r *gmshReader) endSection(end string) {
	r.binary = false
	if r.endLine(); !r.nextLine() {
		r.failf("the file ends; want %s", end)
	} else if word := r.word(); word != end {
		r.failf("%.40q follows all that the section promises; want %s", word, end)
	}
}

func (r *gmshReader) skipSection(end string) {
	for r.nextLine() {
		if r.word() == end {
			return
		}
	}
	r.failf("the file ends; want %.40q", end)
}

func (r *gmshReader) header() {
	r.record()
	version := r.need("the version")
	switch version {
	case "2", "2.0", "2.1", "2.2": // which differ only in sections that are skipped
	case "4.1":
		r.modern = true
	default:
		r.failf("the file has version %.40q of Gmsh's format, and only 2.2 and 4.1 are read; %s", version, saveAs41)
	}
	isBinary := r.int("the file type", 0, 1) == 1
	if r.sizeWidth = r.int("the data size", 1, 16); !isBinary {
		return
	}
	if r.sizeWidth != 8 && (r.sizeWidth != 4 || !r.modern) {
		r.failf("binary data of size %d cannot be read; save the mesh as ASCII", r.sizeWidth)
	}
	switch string(r.bytes(4)) {
	case "\x01\x00\x00\x00":
		r.order = binary.LittleEndian
	case "\x00\x00\x00\x01":
		r.order = binary.BigEndian
	default:
		r.failf("the header says that the file is binary, but no mark of the byte order follows")
	}
}

// names reads a section that is text even in a binary file.
func (r *gmshReader) names() {
	r.record()
	for range r.each(r.count("names"), "names") {
		r.record()
		g := r.group(r.dimension(), r.anyInt("a physical tag"))
		name := r.restOfLine()
		if quoted, ok := strings.CutPrefix(name, `"`); ok {
			if name, ok = strings.CutSuffix(quoted, `"`); !ok {
				r.failf("the name %.40q has no closing quote", quoted)
			}
		}
		if name != "" {
			g.name = name
		}
	}
}

// group returns a physical group. A negative number only turns the elements round.
func (r *gmshReader) group(dim, number int) *group {
	tag := gmshTag{dim, max(number, -number)}
	if r.physical[tag] == nil {
		r.physical[tag] = r.newGroup(entityKinds[dim]+strconv.Itoa(tag.number), dim)
	}
	return r.physical[tag]
}

func (r *gmshReader) dimension() int { return r.int("a dimension", 0, 3) }

func (r *gmshReader) data(section string) {
	r.binary = r.modern && r.order != nil
	if r.record(); !r.modern {
		r.oldData(section)
		return
	}
	switch section {
	case "Nodes":
		r.blocks("nodes", r.nodeBlock)
	case "Elements":
		r.blocks("elements", r.elementBlock)
	default:
		r.entityList(section == "PartitionedEntities")
	}
}

// oldData reads a section of version 2.2, whose count is always text.
func (r *gmshReader) oldData(section string) {
	if section == "Elements" {
		n := r.count("elements")
		r.binary = r.order != nil
		r.oldElements(n)
		return
	}
	n := r.count("nodes")
	r.binary = r.order != nil
	for range r.each(n, "nodes") {
		r.record()
		r.addNode(r.oldTag("a node tag"))
		r.addPoint(r.point(), r.place())
		if section == "ParametricNodes" {
			dim := r.dimension()
			r.anyInt("an entity tag")
			r.skipFloats(dim % 3) // a node inside a volume has none
		}
	}
}

func (r *gmshReader) oldTag(what string) int { return r.int(what, 0, math.MaxInt) }

func (r *gmshReader) oldElements(n int) {
	var shape gmshShape
	var tags, run int // a binary file gives the type and the number of tags once for a run of elements
	for i := range r.each(n, "elements") {
		if r.record(); r.binary && run == 0 {
			shape, run, tags = r.shape(), r.int("the length of a run of elements", 1, n-i), r.int("the number of tags", 0, maxCount)
		}
		r.oldTag("an element tag")
		if run--; !r.binary {
			shape, tags = r.shape(), r.int("the number of tags", 0, maxCount)
		}
		var groups []*group
		for k := range r.each(tags, "tags") {
			if number := r.anyInt("a tag"); k == 0 && number != 0 {
				groups = []*group{r.group(shape.dim, number)}
			}
		}
		r.element(shape, groups, r.oldTag)
	}
}

func (r *gmshReader) entityList(partitioned bool) {
	if partitioned {
		r.count("partitions")
		r.record()
		for range r.each(r.count("ghost entities"), "ghost entities") {
			r.recordIfDone()
			r.anyInt("an entity tag")
			r.anyInt("a partition")
		}
		r.record()
	}
	if r.entities == nil {
		r.entities = map[gmshTag][]*group{}
	}
	counts := [...]int{r.count("points"), r.count("curves"), r.count("surfaces"), r.count("volumes")}
	for dim, n := range counts {
		for range r.each(n, entityKinds[dim]+"s") {
			r.entity(dim, partitioned)
		}
	}
}

func (r *gmshReader) entity(dim int, partitioned bool) {
	r.record()
	tag, parentDim := gmshTag{dim, r.anyInt("an entity tag")}, dim
	if partitioned {
		parentDim = r.dimension()
		r.anyInt("an entity tag")
		r.tagList("partitions")
	}
	r.skipFloats(3 * min(dim+1, 2)) // its place, or its bounding box
	r.entities[tag] = nil
	for _, number := range r.tagList("physical tags") {
		if parentDim == dim { // and not a cut between partitions, which inherits the groups of what it cuts
			r.entities[tag] = append(r.entities[tag], r.group(dim, number))
		}
	}
	if len(r.entities[tag]) > maxGroups {
		r.failf("the %s is in more than the limit of %d groups", entityKinds[dim], maxGroups)
	}
	if dim > 0 {
		r.tagList("bounding entities")
	}
}

func (r *gmshReader) tagList(what string) (tags []int) {
	for range r.each(r.count(what), what) {
		tags = append(tags, r.anyInt("a tag"))
	}
	return tags
}

// blocks reads the nodes or the elements of version 4.1. Block returns how many it has read.
func (r *gmshReader) blocks(what string, block func() int) {
	blocks, total, promise := r.count("blocks"), r.count(what), r.place()
	r.size("the least tag")
	r.size("the greatest tag")
	found := 0
	for range r.each(blocks, "blocks") {
		r.record()
		found += block()
	}
	if found != total {
		r.failf("the blocks hold %d %s, but %v promises %d", found, what, promise, total)
	}
}

func (r *gmshReader) nodeBlock() int {
	dim, _, parametric, n := r.dimension(), r.anyInt("an entity tag"), r.int("the flag for parametric nodes", 0, 1), r.count("nodes")
	coordinates := r.each(n, "nodes")
	for range r.each(n, "nodes") {
		r.recordIfDone()
		r.addNode(r.size("a node tag"))
	}
	for range coordinates {
		r.record()
		r.addPoint(r.point(), r.place())
		r.skipFloats(parametric * dim)
	}
	return n
}

func (r *gmshReader) elementBlock() int {
	entity, shape, n := gmshTag{r.dimension(), r.anyInt("an entity tag")}, r.shape(), r.count("elements")
	if shape.dim != entity.dim {
		r.failf("a %s cannot hold elements of dimension %d", entityKinds[entity.dim], shape.dim)
	}
	groups := r.entities[entity]
	for range r.each(n, "elements") {
		r.record()
		r.size("an element tag")
		r.element(shape, groups, r.size)
	}
	return n
}

func (r *gmshReader) addNode(tag int) {
	if !r.nodes.add(tag) {
		r.failf("there is already a node with the tag %d", tag)
	}
}

// element reads the corners of an element.
func (r *gmshReader) element(shape gmshShape, groups []*group, readTag func(what string) int) {
	var corners [8]int32
	for k := range shape.corners {
		tag := readTag("a node tag")
		var known bool
		if corners[k], known = r.nodes.find(tag); !known {
			r.failf("the element has the node %d, which $Nodes has not listed", tag)
		}
	}
	r.add(shape.dim, corners[:shape.corners], r.place(), groups)
}

type gmshShape struct{ dim, corners int }

var gmshShapes = map[int]gmshShape{15: {0, 1}, 1: {1, 2}, 2: {2, 3}, 3: {2, 4}, 4: {3, 4}, 5: {3, 8}}

func (r *gmshReader) shape() gmshShape {
	code := r.anyInt("an element type")
	shape, ok := gmshShapes[code]
	switch {
	case ok:
	case code == 6 || code == 7:
		r.failf("the mesh has %s (element type %d), and the only solids read are tetrahedra and hexahedra; mesh it without Recombine, or set Mesh.SubdivisionAlgorithm = 2 for hexahedra alone",
			map[int]string{6: "prisms", 7: "pyramids"}[code], code)
	case 8 <= code && code <= 31 || 36 <= code && code <= 66 || code == 92 || code == 93:
		r.failf("element type %d is of higher order, and only the first is read; mesh it with gmsh -order 1, or choose Mesh > Set order 1 and save again", code)
	default:
		r.failf("element type %d is not read; save first-order points, lines, triangles, quadrangles, tetrahedra and hexahedra alone", code)
	}
	return shape
}

// A tagIndex numbers tags in the order of their coming. Its size follows their count, however large they are.
type tagIndex struct {
	count int32
	small []int32 // by tag, the number plus one
	large map[int]int32
}

// add reports whether the tag is new.
func (t *tagIndex) add(tag int) bool {
	if _, known := t.find(tag); known {
		return false
	}
	if tag/4 < int(t.count)+1024 {
		t.small = append(t.small, make([]int32, max(0, tag+1-len(t.small)))...)
		t.small[tag] = t.count + 1
	} else {
		if t.large == nil {
			t.large = map[int]int32{}
		}
		t.large[tag] = t.count
	}
	t.count++
	return true
}

func (t *tagIndex) find(tag int) (number int32, ok bool) {
	if tag < len(t.small) && t.small[tag] != 0 {
		return t.small[tag] - 1, true
	}
	number, ok = t.large[tag]
	return number, ok
}
