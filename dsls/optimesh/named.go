package optimesh

import (
	"fmt"
	"slices"
)

// A namedSet holds the members that were given for each canonical kind.
type namedSet struct {
	name    string
	members [kinds][]int32
}

func (m *Mesh) takeSets(sets []NamedSet) error {
	seen := map[string]bool{}
	for i, given := range sets {
		switch {
		case given.Name == "":
			return fmt.Errorf("set %d has no name", i)
		case seen[given.Name]:
			return fmt.Errorf("two sets are named %q", given.Name)
		}
		seen[given.Name] = true
		s := namedSet{name: given.Name}
		for kind, n := range [...]int{Vertices: len(given.Vertices), Edges: len(given.Edges), Faces: len(given.Faces), Cells: len(given.Cells)} {
			members := &s.members[m.canonical(Kind(kind))]
			for k := range n {
				x, ok := m.member(given, Kind(kind), k)
				if !ok {
					return &Error{Kind: Kind(kind), Index: k, Set: given.Name, Problem: "is not in the mesh"}
				}
				*members = append(*members, x)
			}
			*members = distinct(*members)
		}
		m.sets = append(m.sets, s)
	}
	return nil
}

// member returns the number of the element at place k of one of the lists of s, if there is such an element.
func (m *Mesh) member(s NamedSet, kind Kind, k int) (int32, bool) {
	within := func(x int, kind Kind) (int32, bool) { return int32(x), x >= 0 && x < m.Count(kind) }
	var given []int
	switch kind {
	case Vertices:
		return within(s.Vertices[k], kind)
	case Cells:
		return within(s.Cells[k], kind)
	case Edges:
		given = s.Edges[k][:]
	default:
		given = s.Faces[k]
	}
	if len(given) < 2 || len(given) > 4 {
		return 0, false
	}
	corners := make([]int32, len(given))
	for i, v := range given {
		var ok bool
		if corners[i], ok = within(v, Vertices); !ok {
			return 0, false
		}
	}
	return m.parts[m.canonical(kind)]().find(corners)
}

func (m *Mesh) describe(s namedSet) NamedSet {
	d := NamedSet{Name: s.name, Vertices: widen(s.members[Vertices]), Cells: widen(s.members[Cells])}
	for _, e := range s.members[Edges] {
		d.Edges = append(d.Edges, [2]int(widen(m.Adjacent(Edges, Vertices).Of(int(e)))))
	}
	for _, f := range s.members[Faces] {
		d.Faces = append(d.Faces, widen(m.Adjacent(Faces, Vertices).Of(int(f))))
	}
	return d
}

// SetNames returns the names of the sets, in the order in which they were given.
func (m *Mesh) SetNames() (names []string) {
	for _, s := range m.sets {
		names = append(names, s.name)
	}
	return names
}

// Set returns, in rising order, the elements of a kind that are in the named set or are parts of its members.
// So a set of faces has edges and vertices too, but no cells. Its links are those between its vertices.
// Unless the mesh has a set of that name, "boundary" is the faces that have only one cell.
func (m *Mesh) Set(name string, kind Kind) ([]int32, error) {
	var s namedSet
	switch i := slices.IndexFunc(m.sets, func(s namedSet) bool { return s.name == name }); {
	case i >= 0:
		s = m.sets[i]
	case name == "boundary":
		s.members[Faces] = m.Boundary(Faces)
	default:
		return nil, fmt.Errorf("the mesh has no set %q, only %q", name, distinct(append(m.SetNames(), "boundary")))
	}
	if kind == Links {
		vertices, err := m.Set(name, Vertices)
		return m.linksAmong(vertices), err
	}
	kind = m.canonical(kind)
	members := slices.Clone(s.members[kind])
	for whole := kind + 1; whole <= Cells; whole++ {
		if len(s.members[whole]) > 0 {
			members = m.Adjacent(whole, kind).appendAll(members, s.members[whole])
		}
	}
	return distinct(members), nil
}
