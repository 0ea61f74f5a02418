package meshfile

import (
	"slices"
	"strconv"
	"strings"
)

// Statements of OBJ other than v, f, g and o.
var (
	objIgnored = strings.Fields(`vt vn vp vc l p s mg usemtl mtllib usemap maplib bevel c_interp d_interp lod
		shadow_obj trace_obj ctech stech`)
	objFreeForm = strings.Fields("cstype deg bmat step curv curv2 surf parm trim hole scrv sp end con")
)

func isOBJStatement(word string) bool {
	return slices.Contains(slices.Concat([]string{"v", "f", "g", "o"}, objIgnored, objFreeForm), strings.ToLower(word))
}

type objReader struct {
	*scanner
	*draft
	named          map[string]*group
	object, groups []*group // in force
	faces          []objFace
	corners        []int32 // of all faces
}

// An objFace waits for the end of the file, since it may come before its vertices.
type objFace struct {
	corners int
	place   place
	groups  []*group
}

// readOBJ starts with the scanner at the first statement.
func readOBJ(s *scanner, d *draft) {
	r := &objReader{scanner: s, draft: d, named: map[string]*group{}}
	s.continues = true
	for more := true; more; more = s.nextLine() {
		if r.statement(); max(len(d.points), len(r.faces)) > maxCount {
			s.failf("the file has more than the limit of %d vertices or faces", maxCount)
		}
	}
	corners := r.corners
	for _, f := range r.faces {
		if s.err != nil {
			return
		}
		if last := int(slices.Max(corners[:f.corners])); last >= len(d.points) {
			s.failAt(f.place, "the face has the vertex %d, but the file has %d vertices", last+1, len(d.points))
		} else if err := d.addPolygon(corners[:f.corners], f.place, f.groups); err != nil {
			s.failAt(f.place, "%w", err)
		}
		corners = corners[f.corners:]
	}
}

func (r *objReader) statement() {
	switch word := r.word(); strings.ToLower(word) {
	case "v":
		r.addPoint(r.point(), r.place())
		r.skipNumbers() // a weight, or a colour
	case "f":
		r.face()
	case "g":
		r.groups = slices.Clone(r.object)
		for _, name := range r.words() {
			r.groups = append(r.groups, r.group(name))
		}
		if len(r.groups) > maxGroups {
			r.failf("the line names more than the limit of %d groups", maxGroups)
		}
	case "o":
		if r.object = nil; r.more() {
			r.object = []*group{r.group(strings.Join(r.words(), " "))}
		}
		r.groups = r.object
	default:
		if keyword := strings.ToLower(word); slices.Contains(objIgnored, keyword) {
			for r.word() != "" { // it may be continued
			}
		} else if slices.Contains(objFreeForm, keyword) {
			r.failf("%q belongs to a free-form curve or surface; export the model as polygons", word)
		} else {
			r.failf("%.40q is not a statement of OBJ", word)
		}
	}
}

func (r *objReader) group(name string) *group {
	if r.named[name] == nil {
		r.named[name] = r.newGroup(name, 2)
	}
	return r.named[name]
}

func (r *objReader) face() {
	f := objFace{place: r.place(), groups: r.groups}
	for corner := r.word(); corner != ""; corner = r.word() {
		vertex, _, _ := strings.Cut(corner, "/") // its texture and normal follow
		v, err := strconv.ParseInt(vertex, 10, 32)
		switch {
		case err != nil || v == 0:
			r.failf("the corner %.40q does not begin with the number of a vertex; those count from 1, or back from -1", corner)
		case v < -int64(len(r.points)):
			r.failf("the face has the vertex %d, but %d vertices come before it", v, len(r.points))
		case v < 0:
			v += int64(len(r.points)) + 1
		}
		r.corners = append(r.corners, int32(v-1))
		if f.corners++; f.corners > maxCorners {
			r.failf("the face has more than the limit of %d corners", maxCorners)
		}
	}
	if f.corners < 3 {
		r.failf("the face has %d corners; want at least 3", f.corners)
	}
	r.faces = append(r.faces, f)
}
