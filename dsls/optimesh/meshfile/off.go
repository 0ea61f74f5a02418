package meshfile

import (
	"regexp"
	"strings"
)

// offKeyword has letters for what follows each vertex, a 4 for homogeneous coordinates, and an n if the
// dimension is given. In ModelNet's files the first count follows without a space.
var offKeyword = regexp.MustCompile(`^(?i:(?:ST)?[CN]{0,2}?)(4?)(n?)(?i:OFF)(\s|\d|$)`)

// readOFF starts with the scanner at the keyword, or at the counts if there is none.
func readOFF(s *scanner, d *draft) {
	dim, homogeneous := 3, false
	if m := offKeyword.FindStringSubmatch(s.rest); m != nil {
		s.rest, homogeneous = s.rest[len(m[0])-len(m[3]):], m[1] != ""
		if s.more() && strings.HasPrefix(s.rest, "BINARY") {
			s.failf("binary OFF is not read; save the mesh as text")
		}
		if m[2] != "" {
			s.recordIfDone()
			dim = s.int("the dimension", 2, 3)
		}
	}
	s.recordIfDone()
	vertices, faces := s.each(s.count("vertices"), "vertices"), s.each(s.count("faces"), "faces")
	if s.more() {
		s.anyInt("the number of edges") // which need not be right
	}
	for range vertices {
		s.record()
		d.addPoint(offVertex(s, dim, homogeneous), s.place())
	}
	var corners []int32
	for range faces {
		s.record()
		corners = corners[:0]
		for range s.int("the number of corners", 1, maxCorners) {
			corners = append(corners, int32(s.int("a corner", 0, len(d.points)-1)))
		}
		if s.skipNumbers(); s.err == nil && len(corners) >= 3 { // shorter ones only colour a vertex or an edge
			if err := d.addPolygon(corners, s.place(), nil); err != nil {
				s.failf("%w", err)
			}
		}
	}
	if s.nextLine() {
		s.failf("%.40q follows all the vertices and faces that the header promises", s.rest)
	}
}

func offVertex(s *scanner, dim int, homogeneous bool) (p [3]float64) {
	for k := range dim {
		p[k] = s.coordinate()
	}
	if homogeneous {
		w := s.coordinate()
		p = [3]float64{p[0] / w, p[1] / w, p[2] / w}
	}
	s.skipNumbers() // a normal, a colour and a place in a texture
	return p
}
