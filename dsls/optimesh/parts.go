package optimesh

import (
	"cmp"
	"math"
	"slices"
	"sort"
)

// parts are the edges, the faces or the links of a mesh. They are numbered in the order of their keys,
// so they are as local as the vertices are. Each runs as the first of its cells has it.
type parts struct{ corners, ofCell Adjacency }

// A key is the corners of a part in rising order, two to a word.
type key struct{ high, low uint64 }

func keyOf(corners []int32) key {
	a, b, c, d := corners[0], corners[1], int32(math.MaxInt32), int32(math.MaxInt32)
	if len(corners) > 2 {
		c = corners[2]
	}
	if len(corners) > 3 {
		d = corners[3]
	}
	a, b, c, d = min(a, b), max(a, b), min(c, d), max(c, d)
	a, c, b, d = min(a, c), max(a, c), min(b, d), max(b, d)
	return key{uint64(a)<<32 | uint64(min(b, c)), uint64(max(b, c))<<32 | uint64(d)}
}

func (k key) compare(l key) int {
	if k.high != l.high {
		return cmp.Compare(k.high, l.high)
	}
	return cmp.Compare(k.low, l.low)
}

// find returns the part that has these two to four corners, in any order.
func (p parts) find(corners []int32) (int32, bool) {
	k := keyOf(corners)
	i, found := sort.Find(p.corners.Len(), func(i int) int { return k.compare(keyOf(p.corners.Of(i))) })
	return int32(i), found
}

// appendAt appends the corners at some places.
func appendAt(list, corners []int32, places []int) []int32 {
	for _, k := range places {
		list = append(list, corners[k])
	}
	return list
}

// deriveParts finds each part at its lowest vertex, where only a few need to be compared.
func (m *Mesh) deriveParts(kind Kind) parts {
	var places [len(templates)][][]int
	var atCorner [len(templates)][8][]int32
	for s := range templates {
		places[s] = templates[s].parts(kind)
		for j, part := range places[s] {
			for _, k := range part {
				atCorner[s][k] = append(atCorner[s][k], int32(j))
			}
		}
	}
	ofCell := Adjacency{starts: make([]int32, len(m.shapes)+1)}
	for c, s := range m.shapes {
		ofCell.starts[c+1] = ofCell.starts[c] + int32(len(places[s]))
	}
	ofCell.items = make([]int32, ofCell.starts[len(m.shapes)])

	type use struct {
		key
		cell, place int32
	}
	var uses []use
	corners, around := newAdjacency(len(ofCell.items)/2, len(ofCell.items)), m.Adjacent(Vertices, Cells)
	scratch := make([]int32, 0, 4)
	for v := range m.points {
		uses = uses[:0]
		for _, c := range around.Of(v) {
			s, own := m.shapes[c], m.corners.Of(int(c))
			for _, j := range atCorner[s][slices.Index(own, int32(v))] {
				if k := keyOf(appendAt(scratch, own, places[s][j])); int(k.high>>32) == v {
					uses = append(uses, use{k, c, j})
				}
			}
		}
		slices.SortStableFunc(uses, func(a, b use) int { return a.compare(b.key) })
		for i, u := range uses {
			if i == 0 || u.key != uses[i-1].key {
				corners.items = appendAt(corners.items, m.corners.Of(int(u.cell)), places[m.shapes[u.cell]][u.place])
				corners.endRow()
			}
			ofCell.items[ofCell.starts[u.cell]+u.place] = int32(corners.Len() - 1)
		}
	}
	return parts{corners, ofCell}
}

// checkFaces requires that a face has at most two cells, and, unless the mesh is a surface in space,
// that they lie on its two sides. It is told which cells were turned.
func (m *Mesh) checkFaces(turned []bool) error {
	faces, cellsOf := m.parts[Faces](), m.Adjacent(Faces, Cells)
	scratch := make([]int32, 0, 4)
	for f := range cellsOf.Len() {
		cells := cellsOf.Of(f)
		if len(cells) > 2 {
			side := map[int]string{2: "an edge", 3: "a face"}[m.dimension]
			return cellError(int(cells[2]), "shares %s with two other cells, so the mesh is not a manifold", side)
		}
		if len(cells) == 1 || m.dimension == 2 && !m.planar {
			continue
		}
		inside, outside := int(cells[0]), int(cells[1])
		places := templates[m.shapes[outside]].faces[slices.Index(faces.ofCell.Of(outside), int32(f))]
		if !opposed(faces.corners.Of(f), appendAt(scratch, m.corners.Of(outside), places)) {
			return cellError(oddOne(turned, inside, outside), "is inverted or repeated: it overlaps a neighbour")
		}
	}
	return nil
}

// opposed reports whether two lists of the same corners run in opposite directions.
func opposed(a, b []int32) bool {
	n, first := len(a), slices.Index(b, a[0])
	if n == 2 {
		return first == 1
	}
	return b[(first+1)%n] == a[n-1] && b[(first+n-1)%n] == a[1]
}

// oddOne returns a if it alone was listed the other way round from most cells, and otherwise b.
func oddOne(turned []bool, a, b int) int {
	count := 0
	for _, t := range turned {
		if t {
			count++
		}
	}
	if usual := 2*count > len(turned); turned[a] != usual && turned[b] == usual {
		return a
	}
	return b
}
