package meshfile

import (
	"errors"
	"fmt"
	"slices"

	"github.com/kiln-dsl/kiln/dsls/optimesh"
)

// A draft is what has been read of a mesh, and where. Which elements are cells is known only at the end.
type draft struct {
	points      []optimesh.Vec3
	pointPlaces []place
	elements    [4]elements // by dimension
	groups      []*group
}

type elements struct {
	corners []int32
	ends    []int // in corners
	places  []place
}

func (e *elements) of(i int) []int32 {
	if i == 0 {
		return e.corners[:e.ends[0]]
	}
	return e.corners[e.ends[i-1]:e.ends[i]]
}

func (e *elements) add(corners []int32, at place) {
	e.corners = append(e.corners, corners...)
	e.ends, e.places = append(e.ends, len(e.corners)), append(e.places, at)
}

// maxGroups of one element keeps memory in proportion to the file.
const maxGroups = 256

// A group is elements of one dimension. Groups of one name make one set.
type group struct {
	name    string
	dim     int
	members []int
}

func (d *draft) newGroup(name string, dim int) *group {
	g := &group{name: name, dim: dim}
	d.groups = append(d.groups, g)
	return g
}

func (d *draft) addPoint(p optimesh.Vec3, at place) {
	d.points, d.pointPlaces = append(d.points, p), append(d.pointPlaces, at)
}

func (d *draft) add(dim int, corners []int32, at place, groups []*group) {
	for _, g := range groups {
		g.members = append(g.members, len(d.elements[dim].places))
	}
	d.elements[dim].add(corners, at)
}

func (d *draft) dimension() int {
	if len(d.elements[3].places) > 0 {
		return 3
	}
	return 2
}

// mergeRepeats makes one cell of those that Gmsh 2.2 lists once for each of their groups, perhaps turned round.
func (d *draft) mergeRepeats() {
	dim := d.dimension()
	groups := slices.DeleteFunc(slices.Clone(d.groups), func(g *group) bool { return g.dim != dim })
	if len(groups) < 2 {
		return
	}
	listed := d.elements[dim]
	var merged elements
	numbers, known := make([]int, len(listed.places)), make(map[[8]int32]int32, len(listed.places))
	for i, at := range listed.places {
		key := [8]int32{-1, -1, -1, -1, -1, -1, -1, -1}
		slices.Sort(key[:copy(key[:], listed.of(i))])
		number, ok := known[key]
		if !ok {
			number = int32(len(merged.places))
			known[key] = number
			merged.add(listed.of(i), at)
		}
		numbers[i] = int(number)
	}
	d.elements[dim] = merged
	for _, g := range groups {
		for k, i := range g.members {
			g.members[k] = numbers[i]
		}
	}
}

var shapes = [4][9]optimesh.Shape{ // by dimension and corners
	2: {3: optimesh.Triangle, 4: optimesh.Quadrilateral},
	3: {4: optimesh.Tetrahedron, 8: optimesh.Hexahedron},
}

func widen(corners []int32) []int {
	wide := make([]int, len(corners))
	for k, v := range corners {
		wide[k] = int(v)
	}
	return wide
}

func (d *draft) mesh() (*optimesh.Mesh, error) {
	dim := d.dimension()
	cells := &d.elements[dim]
	description := optimesh.Description{Points: d.points, Corners: widen(cells.corners), Shapes: make([]optimesh.Shape, len(cells.places)), Sets: d.sets()}
	for c := range description.Shapes {
		description.Shapes[c] = shapes[dim][len(cells.of(c))]
	}
	m, err := optimesh.New(description)
	if fault, ok := errors.AsType[*optimesh.Error](err); ok {
		return nil, d.locate(fault)
	}
	return m, err
}

// kind returns what the members of a group are to the mesh.
func (d *draft) kind(g *group) optimesh.Kind {
	if g.dim == d.dimension() {
		return optimesh.Cells
	}
	return [...]optimesh.Kind{optimesh.Vertices, optimesh.Edges, optimesh.Faces, optimesh.Cells}[g.dim]
}

// sets leaves out groups that have no members, so that a condition on one is an error and not a silence.
func (d *draft) sets() (sets []optimesh.NamedSet) {
	numbers := map[string]int{}
	for _, g := range d.groups {
		if len(g.members) == 0 {
			continue
		}
		if _, ok := numbers[g.name]; !ok {
			numbers[g.name] = len(sets)
			sets = append(sets, optimesh.NamedSet{Name: g.name})
		}
		set, kind := &sets[numbers[g.name]], d.kind(g)
		for _, i := range g.members {
			switch corners := d.elements[g.dim].of(i); kind {
			case optimesh.Vertices:
				set.Vertices = append(set.Vertices, int(corners[0]))
			case optimesh.Edges:
				set.Edges = append(set.Edges, [2]int(widen(corners)))
			case optimesh.Faces:
				set.Faces = append(set.Faces, widen(corners))
			default:
				set.Cells = append(set.Cells, i)
			}
		}
	}
	return sets
}

// locate words a fault in terms of the file.
func (d *draft) locate(fault *optimesh.Error) error {
	if fault.Set == "" {
		places := d.elements[d.dimension()].places
		if fault.Kind == optimesh.Vertices {
			places = d.pointPlaces
		}
		return fmt.Errorf("%v: the %v %s", places[fault.Index], fault.Kind, fault.Problem)
	}
	k := fault.Index
	for _, g := range d.groups {
		if g.name != fault.Set || d.kind(g) != fault.Kind {
			continue
		}
		if k < len(g.members) {
			return fmt.Errorf("%v: this %v of the group %q belongs to no cell", d.elements[g.dim].places[g.members[k]], fault.Kind, g.name)
		}
		k -= len(g.members)
	}
	return fault
}
